"""Decompression and decoding of input files, and the errors that they can raise."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from gingham.errors import GinghamError

MAX_FILE_BYTES = 4 << 30
"""The limit on a file's size after decompression."""
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MAX_CACHED_BYTES = 1 << 28  # A gzip file is decompressed only once if its content fits.
_CHUNK_BYTES = 1 << 16


@contextmanager
def prefix_errors_with_path(path: Path) -> Iterator[None]:
    """Re-raise an `OSError` or a `GinghamError` as a `GinghamError` that starts with `path`."""
    try:
        yield
    except OSError as error:
        raise GinghamError(
            f"{path}: {error.strerror or error}; pass the path of a file (in a spec, relative to "
            "the spec's directory)"
        ) from None
    except GinghamError as error:
        raise GinghamError(f"{path}: {error}") from None


def make_corrupt_file_error(cause: object) -> GinghamError:
    """Return the error for a corrupt file, quoting `cause` on one line."""
    text = " ".join(str(cause).split()).rstrip(".")
    return GinghamError(f"the file is corrupt ({text[:200]}); download or save it again")


def check_decompressed_size(byte_count: int) -> None:
    """Raise `GinghamError` if `byte_count` exceeds `MAX_FILE_BYTES`."""
    if byte_count > MAX_FILE_BYTES:
        raise GinghamError(
            f"the uncompressed size exceeds the limit of {MAX_FILE_BYTES >> 30} GiB; keep fewer "
            "rows or columns, or save the matrix as npy"
        )


def iter_chunks(path: Path) -> Iterator[bytes]:
    """Yield the content of a file in chunks, decompressed if its extension is `.gz`.

    Raises
    ------
    GinghamError
        If the content exceeds `MAX_FILE_BYTES`, or if the gzip stream is corrupt.
    """
    try:
        with _open_binary(path) as file:
            check_decompressed_size(path.stat().st_size)
            for index, chunk in enumerate(iter(partial(file.read, _CHUNK_BYTES), b"")):
                check_decompressed_size(index * _CHUNK_BYTES + len(chunk))
                yield chunk
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise make_corrupt_file_error(error) from None


class TextSource(NamedTuple):
    """Text that can be opened repeatedly, without loading a large file into memory.

    Attributes
    ----------
    source : Path or bytes
        The file, or the content itself for a string, a pipe or a small gzip file.
    encoding : str
        The name of the Python codec.
    byte_count : int
        The size after decompression.
    max_line_count : int
        An upper bound on the number of lines. A CRLF line ending counts twice.
    """

    source: Path | bytes
    encoding: str
    byte_count: int
    max_line_count: int

    @classmethod
    def from_string(cls, text: str) -> "TextSource":
        """Wrap a string."""
        return cls(content := text.encode(), "utf_8", len(content), text.count("\n") + 1)

    @classmethod
    def from_file(cls, path: Path, encoding: str | None = None) -> "TextSource":
        """Scan a file for its size, line count and encoding. See `read_text` for the parameters."""
        byte_count, line_break_count, encoding_chunks, cached_chunks = 0, 0, [], []
        is_pipe = not path.is_file()
        for chunk in iter_chunks(path):
            byte_count += len(chunk)
            codes = np.frombuffer(chunk, np.uint8)
            line_break_count += sum(
                int(np.count_nonzero(codes == code)) for code in b"\n\r" if code in chunk
            )
            # ASCII chunks without NUL bytes do not distinguish the candidate encodings.
            if encoding or not chunk.isascii() or 0 in chunk:
                encoding_chunks.append(chunk)
                if bytes(8) in chunk:  # Eight NUL bytes prove that the file is binary.
                    break
            if is_pipe or (_is_gzip(path) and byte_count <= _MAX_CACHED_BYTES):
                cached_chunks.append(chunk)
        source = b"".join(cached_chunks) if sum(map(len, cached_chunks)) == byte_count else path
        return cls(
            source,
            _detect_encoding(b"".join(encoding_chunks), encoding),
            byte_count,
            line_break_count + 1,
        )

    def open(self) -> TextIO:
        """Open the text with universal newlines, skipping a UTF-8 byte order mark."""
        file = (
            io.BytesIO(self.source) if isinstance(self.source, bytes) else _open_binary(self.source)
        )
        return io.TextIOWrapper(file, "utf_8_sig" if self.encoding == "utf_8" else self.encoding)


def read_text(path: Path, encoding: str | None = None) -> str:
    """Read a text file, decompressing and decoding it.

    Parameters
    ----------
    path : Path
        The file. It is decompressed if its extension is `.gz`.
    encoding : str, optional
        By default, UTF-8, UTF-16 or Windows-1252 is detected.

    Returns
    -------
    str
        The content, with all line endings converted to LF.

    Raises
    ------
    GinghamError
        If the file is corrupt, too large, or not text in the encoding.
    """
    with TextSource.from_file(path, encoding).open() as file:
        return file.read()


def _open_binary(path: Path) -> gzip.GzipFile | io.BufferedReader:
    return gzip.open(path) if _is_gzip(path) else path.open("rb")


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _detect_encoding(content: bytes, requested_encoding: str | None) -> str:
    """Return the first candidate encoding that decodes all of `content`."""
    from charset_normalizer import from_bytes

    # These settings disable the natural-language heuristics, which do not apply to tables.
    match = from_bytes(
        content,
        cp_isolation=[requested_encoding] if requested_encoding else _ENCODINGS,
        steps=1,
        chunk_size=1,
        threshold=9,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise GinghamError(
            f"the file is not text in {requested_encoding or 'UTF-8, UTF-16 or Windows-1252'}; if "
            "it is a table, set reader.encoding; otherwise decompress it, or export it in a format "
            "that gingham methods lists, with that format's file extension"
        )
    return match.encoding
