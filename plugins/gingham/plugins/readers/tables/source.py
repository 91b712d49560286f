"""Table input from a text file or a workbook, and the parameter types of table readers."""

import codecs
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StrictInt

from gingham.data.text import TextSource, iter_chunks
from gingham.plugins.readers.tables.tokenizer import Tokenizer
from gingham.plugins.readers.tables.workbook import has_numeric_rows, is_workbook, read_sheet_text

_PREFIX_LENGTH = 1 << 16


def _validate_encoding(name: str | None) -> str | None:
    """Return the canonical name of a text encoding."""
    try:
        b" ".decode(name or "utf-8", "ignore")
    except LookupError:
        raise ValueError(
            f"{name!r} is not a text encoding; use a name such as cp1251 or mac-roman"
        ) from None
    return name and codecs.lookup(name).name.removesuffix("-sig")


Encoding = Annotated[
    str | None,
    AfterValidator(_validate_encoding),
    Field(description="The text encoding. By default, UTF-8, UTF-16 or Windows-1252 is detected."),
]
Sheet = Annotated[
    StrictInt | str | None,
    Field(
        description="The name or 1-based number of a workbook's sheet. Required if several sheets "
        "contain numbers."
    ),
]
DecimalSeparator = Annotated[
    Literal[".", ","] | None, Field(description="The decimal separator. Detected by default.")
]
HasRowNames = Annotated[
    bool | None,
    Field(description="Whether the first column contains the row names. Detected by default."),
]


def open_table(
    path: Path,
    notes: list[str],
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | int | None = None,
) -> Tokenizer:
    """Open a delimited text file or a sheet of a workbook.

    Parameters
    ----------
    path : Path
    notes : list of str
        Messages about what was inferred are appended to it.
    encoding, separator, decimal : str, optional
        For a text file. They are detected by default.
    sheet : str or int, optional
        For a workbook: a name or a 1-based number. The default is the only numeric sheet.

    Returns
    -------
    Tokenizer
    """
    if not is_workbook(path):
        source = TextSource.from_file(path, encoding)
        if source.encoding == "cp1252" and not encoding:
            notes.append(
                "The text was decoded as Windows-1252; set reader.encoding if names are garbled."
            )
        return Tokenizer(source, separator, decimal)
    text, sheet_notes = _read_sheet_cached(path, path.stat().st_mtime_ns, sheet)
    _read_sheet_cached.cache_clear()
    notes += sheet_notes
    return Tokenizer(TextSource.from_string(text), "\t")


def read_prefix(path: Path, sheet: str | int | None = None) -> str:
    """Return the first 64 KiB of a text file or a sheet, for format detection."""
    if is_workbook(path):
        return _read_sheet_cached(path, path.stat().st_mtime_ns, sheet)[0][:_PREFIX_LENGTH]
    # Format signatures are ASCII. Dropping NUL and non-ASCII bytes recovers them in any supported
    # encoding, even if the chunk ends inside a character.
    return next(iter_chunks(path), b"").replace(b"\0", b"").decode("ascii", "ignore")


@lru_cache(maxsize=1)
def _read_sheet_cached(path: Path, mtime_ns: int, sheet: str | int | None) -> tuple[str, list[str]]:
    """Return a sheet's text and notes, cached from `read_prefix` until `open_table`."""
    notes: list[str] = []
    return read_sheet_text(path, sheet, notes, has_numeric_rows, "set reader.sheet"), notes
