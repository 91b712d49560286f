"""Utilities that several readers use: optional imports, size checks and error translation."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from gingham import GinghamError
from gingham.backends import SparseArray
from gingham.data.text import make_corrupt_file_error

MAX_AXIS_LENGTH = 20_000_000
"""The limit on rows or columns. Each needs memory for its name, even if it has no values."""


def add_gzip_suffixes(*suffixes: str) -> tuple[str, ...]:
    """Return `suffixes`, followed by their `.gz` variants."""
    return (*suffixes, *(f"{suffix}.gz" for suffix in suffixes))


def import_optional_module(module_name: str, extra: str) -> ModuleType:
    """Import a module, or raise a `GinghamError` that names the `extra` to install."""
    try:
        return import_module(module_name)
    except ImportError:
        raise GinghamError(
            f"reading {extra} files needs {module_name.partition('.')[0]}; install gingham with "
            f'that extra (pip install ".[{extra}]" in its source directory)'
        ) from None


@contextmanager
def translate_library_errors() -> Iterator[None]:
    """Convert the arbitrary exceptions of a format library on a corrupt file to `GinghamError`."""
    try:
        yield
    except (GinghamError, FileNotFoundError, PermissionError, KeyboardInterrupt, SystemExit):
        raise
    except MemoryError:
        raise GinghamError(
            "the file declares more values than fit in memory; download it again if it should be "
            "small, or keep fewer rows or columns"
        ) from None
    except BaseException as error:  # A Rust panic does not derive from Exception.
        raise make_corrupt_file_error(str(error) or type(error).__name__) from None


def check_axis_lengths(row_count: int, column_count: int) -> None:
    """Raise `GinghamError` if either count exceeds `MAX_AXIS_LENGTH`."""
    if max(row_count, column_count) > MAX_AXIS_LENGTH:
        raise GinghamError(
            f"{row_count} x {column_count} is over the limit of {MAX_AXIS_LENGTH:,} rows or "
            "columns; remove the empty rows and columns"
        )


def validate_sparse_array(values: SparseArray) -> SparseArray:
    """Check the shape and the indices of a sparse array from a file, and return it.

    SciPy does not check stored indices, so invalid ones would cause out-of-bounds memory access.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)
        In any sparse format.
    """
    check_axis_lengths(*values.shape)
    if hasattr(values, "check_format"):
        values.check_format(full_check=True)
    return values
