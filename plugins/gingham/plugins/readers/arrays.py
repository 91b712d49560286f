"""Reader for the `.npy` and `.npz` files of NumPy and SciPy. It never loads pickled arrays."""

from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile
from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.backends import Array
from gingham.data.text import check_decompressed_size, make_corrupt_file_error
from gingham.errors import format_names, format_unknown_name, format_value
from gingham.interfaces import Reader
from gingham.plugins.readers.common import (
    check_axis_lengths,
    translate_library_errors,
    validate_sparse_array,
)

_NAME_KEYS = ("row_names", "column_names")


class Npy(Reader):
    """Reader for a dense array, a sparse array, or an archive of arrays.

    In an archive, the arrays `row_names` and `column_names` supply the names. Any other
    one-dimensional array becomes an annotation of each axis that has its length.
    """

    name = "npy"
    summary = "An array from numpy.save, numpy.savez or scipy.sparse.save_npz."
    suffixes = (".npy", ".npz")

    array: str | None = Field(
        None, description="The array to read from an npz file. Required if it has several matrices."
    )

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Read the file, after checking its magic bytes and its declared size."""
        with path.open("rb") as file, translate_library_errors():
            prefix = file.read(256)
            if not prefix.startswith((b"\x93NUMPY", b"PK")):
                raise make_corrupt_file_error(
                    "it is not a NumPy file, and gingham does not load pickles"
                )
            if b"'|O'" in prefix:
                raise GinghamError(_format_pickle_error("the array"))
            # Memory mapping checks the shape in the header against the file size.
            content = np.load(path, "r", allow_pickle=False)
            if isinstance(content, np.ndarray):
                check_axis_lengths(*(*content.shape, 0, 0)[:2])
                return Matrix(np.array(content)).set_aside(set_aside)
            with content:
                decompressed_size = sum(entry.file_size for entry in content.zip.infolist())
                check_decompressed_size(decompressed_size - path.stat().st_size)
                return self._read_archive(path, content).set_aside(set_aside)

    def _read_archive(self, path: Path, archive: NpzFile) -> Matrix:
        if {"format", "shape", "data"} <= set(archive):
            from scipy.sparse import load_npz

            return Matrix(validate_sparse_array(load_npz(path)))
        arrays = {
            name: array for name in archive if (array := _load_array(archive, name)) is not None
        }
        pickled_names = sorted(set(archive) - set(arrays))
        has_matrix = any(array.ndim == 2 for array in arrays.values())
        if required_names := [
            name for name in pickled_names if name in (self.array, *_NAME_KEYS) or not has_matrix
        ]:
            raise GinghamError(_format_pickle_error(format_value(required_names[0])))
        values = arrays[self._select_array_name(arrays)]
        check_axis_lengths(*(*values.shape, 0, 0)[:2])
        vectors = {name: _to_strings(array) for name, array in arrays.items() if array.ndim == 1}
        matrix = Matrix(values, *(vectors.pop(name, None) for name in _NAME_KEYS))
        row_annotations = {
            name: vector for name, vector in vectors.items() if len(vector) == matrix.shape[0]
        }
        column_annotations = {
            name: vector for name, vector in vectors.items() if len(vector) == matrix.shape[1]
        }
        return matrix.replace(
            row_annotations=row_annotations,
            column_annotations=column_annotations,
            notes=[
                f"The array {format_value(name)} is pickled, and was not loaded."
                for name in pickled_names
            ],
        )

    def _select_array_name(self, arrays: dict[str, Array]) -> str:
        if self.array is not None and self.array not in arrays:
            raise GinghamError(format_unknown_name("array", self.array, arrays))
        matrix_names = [name for name, array in arrays.items() if array.ndim == 2]
        if self.array is None and len(matrix_names) != 1:
            raise GinghamError(
                f"{len(matrix_names)} of its arrays ({format_names(arrays)}) are two-dimensional; "
                "set reader.array to the name of the matrix"
            )
        return self.array or matrix_names[0]


def _load_array(archive: NpzFile, name: str) -> Array | None:
    """Load an array, or return None if it is pickled."""
    try:
        return np.asarray(archive[name])
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        return None


def _format_pickle_error(array_description: str) -> str:
    return (
        f"{array_description} contains pickled Python objects, which gingham never loads; "
        "save it after astype(float), or astype(str) for names"
    )


def _to_strings(array: Array) -> list[str]:
    return [value.decode() if isinstance(value, bytes) else str(value) for value in array.tolist()]
