"""The `Matrix` type: a numeric matrix with row and column names and annotations."""

from __future__ import annotations

import copy
import hashlib
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Array, Backend, BoolArray, IntArray
from gingham.data.arrays import (
    is_identity_permutation,
    is_sparse_array,
    take_dense_submatrix,
    take_sparse_submatrix,
)
from gingham.data.conversion import (
    get_frame_values,
    is_float_convertible,
    load_anndata_layer,
    to_annotations,
    to_array,
)
from gingham.data.device import (
    compute_min_max,
    compute_row_checksums,
    get_namespace,
    is_on_device,
    to_numpy,
)
from gingham.data.name_patterns import expand_name_patterns
from gingham.data.names import take_names, validate_names
from gingham.errors import GinghamError, format_unknown_name, format_value

if TYPE_CHECKING:
    import pandas as pd

Annotations = Mapping[str, Sequence[str]]

MAX_MAGNITUDE = 1e37
"""The largest absolute value in a matrix, so that the difference of two values fits float32."""
MAX_DENSE_ELEMENTS = 500_000_000
"""The largest number of elements for which a dense matrix is allocated."""
PROTEIN_INTENSITIES = "protein intensities"
"""The prefix of `Matrix.quantity` for data from a proteomics table."""


class Matrix:
    """A dense or sparse matrix of real numbers, with unique row and column names.

    Parameters
    ----------
    values : array-like, SciPy sparse array or CuPy array of shape (row_count, column_count)
        NaN is a missing value. float32 is preserved, and any other dtype becomes float64. The array
        is not copied unless it must be converted, and a CuPy array stays on its device.
    row_names, column_names : iterable, optional
        Unique names, converted to strings. The default is the indices "0", "1", ...
    row_annotations, column_annotations : mapping of str to sequence of str, optional
        Metadata by name, such as class labels, with one string per row or per column.
    column_members : mapping of str to sequence of str, optional
        For each merged column, the names of the input columns that it combines.
    samples : {"rows", "columns"}, optional
        The axis of the samples, if the file format defines it.
    quantity : str, optional
        The measured quantity, if the file format defines it.
    notes : iterable of str
        Messages about what the reader had to infer.

    Attributes
    ----------
    values : ndarray or scipy.sparse.csr_array of shape (row_count, column_count)
    row_names, column_names : list of str
    row_annotations, column_annotations, column_members : dict of str to sequence of str
    samples, quantity : str or None
    notes : list of str

    Raises
    ------
    GinghamError
        If `values` is empty, not two-dimensional, not numeric or not finite, or if names are
        duplicated or do not match its shape.
    """

    def __init__(
        self,
        values: Any,
        row_names: Iterable[object] | None = None,
        column_names: Iterable[object] | None = None,
        *,
        row_annotations: Annotations | None = None,
        column_annotations: Annotations | None = None,
        column_members: Annotations | None = None,
        samples: Literal["rows", "columns"] | None = None,
        quantity: str | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        array = values if is_sparse_array(values) or is_on_device(values) else to_array(values)
        if array.ndim != 2:
            defect = f"has shape {array.shape}" if array.ndim else f"is a {type(values).__name__}"
            raise GinghamError(
                f"the data {defect}; pass rows x columns, as an array or a DataFrame"
            )
        if 0 in array.shape:
            raise GinghamError(
                f"the matrix is empty ({array.shape[0]} x {array.shape[1]}); "
                "pass a matrix with at least one row and one column"
            )
        self.row_names = validate_names(row_names, array.shape[0], "row")
        self.column_names = validate_names(column_names, array.shape[1], "column")
        self.row_annotations = dict(row_annotations or {})
        self.column_annotations = dict(column_annotations or {})
        self.column_members = dict(column_members or {})
        self.samples, self.quantity, self.notes = samples, quantity, list(notes)
        self._set_values(array)

    def _set_values(self, array: Array) -> None:
        self._array: Array = self._to_float_array(array)
        # A list of at most one array, so that shallow copies share a lazily created host copy.
        self._host_cache = [] if is_on_device(array) else [self._array]
        # A bounded sum of squares rules out both missing and infinite values in one pass.
        flat = self.device_data.ravel()
        sum_of_squares = flat @ flat if is_on_device(array) else np.einsum("i,i->", flat, flat)
        self._is_complete = float(sum_of_squares) <= MAX_MAGNITUDE**2
        if not self._is_complete:
            self._check_finite()

    @classmethod
    def of(cls, data: Any, layer: str | None = None) -> Matrix:
        """Convert in-memory data to a `Matrix`.

        Parameters
        ----------
        data : array-like, SciPy sparse array, CuPy array, DataFrame, AnnData or Matrix
            A DataFrame supplies names, and AnnData also annotations. A `Matrix` is returned as is.
        layer : str, optional
            For AnnData only: a layer, or "raw", to use instead of `X`.

        Returns
        -------
        Matrix
        """
        if "anndata" in sys.modules and isinstance(data, sys.modules["anndata"].AnnData):
            values, var = load_anndata_layer(data, layer)
            return create_annotated_matrix(values, data.obs, var)
        if layer is not None:
            raise GinghamError("only AnnData has layers; remove the layer argument")
        if isinstance(data, Matrix):
            return data
        if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
            return cls(get_frame_values(data), data.index, data.columns)
        return cls(data.get() if type(data).__module__.startswith("cupyx.") else data)

    @property
    def values(self) -> Array:
        """The values on the host: a read-only NumPy array or a SciPy CSR array.

        The values of a matrix on a GPU are copied on first access.
        """
        if not self._host_cache:
            self._host_cache.append(self._to_float_array(self._array.get()))
        return self._host_cache[0]

    @property
    def device_values(self) -> Array:
        """The values on their current device, without a transfer."""
        return self._array

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and the number of columns."""
        return len(self.row_names), len(self.column_names)

    @property
    def is_sparse(self) -> bool:
        """Whether `values` is a CSR array."""
        return is_sparse_array(self._array)

    @property
    def host_data(self) -> NDArray[Any]:
        """The stored elements on the host: `values.data` if sparse, and otherwise `values`."""
        data: NDArray[Any] = self.values.data if self.is_sparse else self.values
        return data

    @property
    def device_data(self) -> NDArray[Any]:
        """The elements of `host_data` on their current device, without a transfer."""
        data: NDArray[Any] = self._array.data if self.is_sparse else self._array
        return data

    @property
    def missing_count(self) -> int:
        """The number of missing values."""
        xp = get_namespace(self._array)
        return 0 if self._is_complete else int(xp.count_nonzero(xp.isnan(self.device_data)))

    def to_device(self, backend: Backend) -> Matrix:
        """Return a copy with its values on the device of `backend`, unless it is sparse."""
        result = copy.copy(self)
        if not self.is_sparse:
            result._array = backend.to_device(self._array if backend.is_gpu else self.values)
        return result

    def get_submatrix(
        self, rows: IntArray | slice = slice(None), columns: IntArray | slice = slice(None)
    ) -> NDArray[Any]:
        """Return a submatrix of a dense matrix on the host, transferring only those values.

        Parameters
        ----------
        rows, columns : IntArray or slice, default all

        Returns
        -------
        ndarray of shape (selected_row_count, selected_column_count)
        """
        array = self._host_cache[0] if self._host_cache else self._array
        return to_numpy(take_dense_submatrix(array, rows, columns))

    def replace(self, **changes: Any) -> Matrix:
        """Return a copy in which `changes` override the constructor's arguments."""
        if changes.keys() <= {"row_annotations", "column_annotations", "samples", "notes"}:
            result = copy.copy(self)  # These arguments need no validation.
            vars(result).update({key: copy.copy(value) for key, value in changes.items()})
            return result
        values: Any = changes.get("values")
        is_array = type(values) is np.ndarray or is_sparse_array(values)
        if len(changes) == 1 and is_array and values.shape == self.shape:
            result = copy.copy(self)  # Skip the validation of the names.
            result._set_values(values)
            return result
        arguments = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        return Matrix(**{"values": self._array} | arguments | changes)

    def __getstate__(self) -> dict[str, Any]:
        # Pickle the host copy, as the receiving process may have no GPU.
        return vars(self) | {"_array": self.values}

    def __copy__(self) -> Matrix:
        # The default would call __getstate__, which transfers the values to the host.
        result = object.__new__(type(self))
        vars(result).update(vars(self))
        return result

    def take(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Matrix:
        """Select or reorder rows and columns, with their names and annotations.

        Parameters
        ----------
        rows, columns : ndarray of int
            Distinct indices, in output order.

        Returns
        -------
        Matrix of shape (len(rows), len(columns))
            It is `self` if all rows and columns are selected in their current order.
        """
        if (
            (len(rows), len(columns)) == self.shape
            and is_identity_permutation(rows)
            and is_identity_permutation(columns)
        ):
            return self
        take_submatrix = take_sparse_submatrix if self.is_sparse else take_dense_submatrix
        return self.replace(
            values=take_submatrix(self._array, rows, columns),
            row_names=take_names(self.row_names, rows),
            column_names=take_names(self.column_names, columns),
            row_annotations={
                name: take_names(texts, rows) for name, texts in self.row_annotations.items()
            },
            column_annotations={
                name: take_names(texts, columns) for name, texts in self.column_annotations.items()
            },
        )

    def transpose(self) -> Matrix:
        """Return the transpose, with names, annotations and the sample axis swapped."""
        return Matrix(
            self._array.T,
            self.column_names,
            self.row_names,
            row_annotations=self.column_annotations,
            column_annotations=self.row_annotations,
            samples=self.samples and ("columns" if self.samples == "rows" else "rows"),
            quantity=self.quantity,
            notes=self.notes,
        )

    def set_aside(self, names: Iterable[str]) -> Matrix:
        """Move columns from the values to the row annotations.

        Parameters
        ----------
        names : iterable of str
            Column names or glob patterns. The exact name of a column matches only that column.
            Names of existing annotations are skipped.

        Returns
        -------
        Matrix
            The remaining columns, with the moved columns as text in `row_annotations`.

        Raises
        ------
        GinghamError
            If a name or pattern matches neither a column nor an annotation.
        """
        annotations = {**self.row_annotations, **self.column_annotations}
        names = expand_name_patterns(names, [*annotations, *self.column_names])
        if not (requested_names := set(names) - annotations.keys()):
            return self
        if unknown_names := requested_names.difference(self.column_names):
            valid_names = (
                annotations if self.samples and annotations else [*annotations, *self.column_names]
            )
            raise GinghamError(format_unknown_name("column", min(unknown_names), valid_names))
        rows = np.arange(self.shape[0])
        is_moved = np.array([name in requested_names for name in self.column_names])
        annotation_matrix = self.take(rows, np.flatnonzero(is_moved)).to_dense()
        new_annotations = dict(
            zip(
                annotation_matrix.column_names,
                annotation_matrix.values.T.astype(str).tolist(),
                strict=True,
            )
        )
        remaining = self.take(rows, np.flatnonzero(~is_moved))
        return remaining.replace(row_annotations={**self.row_annotations, **new_annotations})

    def to_dense(self) -> Matrix:
        """Return the matrix in dense format, regardless of its size."""
        return self.replace(values=self.values.toarray()) if self.is_sparse else self

    def to_dense_checked(self, caller_name: str) -> Matrix:
        """Return the matrix in dense format, unless the conversion needs too much memory.

        Parameters
        ----------
        caller_name : str
            The method or step that requires a dense matrix, for the error message.

        Raises
        ------
        GinghamError
            If the matrix is sparse and has more than `MAX_DENSE_ELEMENTS` elements.
        """
        row_count, column_count = self.shape
        if self.is_sparse and row_count * column_count > MAX_DENSE_ELEMENTS:
            raise GinghamError(
                f"{caller_name} needs a dense matrix, and {row_count} x {column_count} is over the "
                f"limit of {MAX_DENSE_ELEMENTS:,} elements; keep fewer rows or columns"
            )
        return self.to_dense()

    def compute_sha256(self) -> str:
        """Compute the hexadecimal SHA-256 digest of the names and the values."""
        digest = hashlib.sha256(json.dumps([self.row_names, self.column_names]).encode())
        index_arrays = (self.values.indptr, self.values.indices) if self.is_sparse else ()
        for array in (
            *index_arrays,
            compute_row_checksums(self._array) if is_on_device(self._array) else self.host_data,
        ):
            digest.update(array.data)
        return digest.hexdigest()

    def describe_first_match(self, mask: BoolArray) -> str:
        """Describe the first element at which `mask` is true, for an error message.

        Parameters
        ----------
        mask : BoolArray with the shape of `host_data`

        Returns
        -------
        str
            The location and the value, such as "row 'g1', column 's2' contains -3".
        """
        index = int(np.argmax(mask))
        if self.is_sparse:
            row = int(np.searchsorted(self.values.indptr, index, side="right")) - 1
            location = self._format_location(row, self.values.indices[index])
        else:
            location = self._format_location(*divmod(index, self.shape[1]))
        return f"{location} contains {self.host_data.flat[index]:g}"

    def __repr__(self) -> str:
        size = f"{self.shape[0]} x {self.shape[1]}{', sparse' if self.is_sparse else ''}"
        return f"<Matrix {'. '.join([size, *(note.rstrip('.') for note in self.notes)])}>"

    def _format_location(self, row: int, column: int) -> str:
        row_name, column_name = self.row_names[row], self.column_names[column]
        return f"row {format_value(row_name)}, column {format_value(column_name)}"

    def _to_float_array(self, array: Array) -> Array:
        """Convert to float32 or float64, in canonical CSR format or in C order."""
        if array.dtype.kind not in "biufOUS":
            raise GinghamError(f"the data has dtype {array.dtype}; pass real numbers")
        dtype = np.float32 if array.dtype == np.float32 else np.float64
        if is_sparse_array(array):
            csr = sys.modules["scipy.sparse"].csr_array(array, dtype=dtype)
            if not csr.has_canonical_format:
                csr = csr.copy()  # It may still share its buffers with the caller's array.
                csr.sum_duplicates()
            return csr
        if is_on_device(array):
            return array.astype(dtype, order="C", copy=False)
        try:
            floats = np.ascontiguousarray(array, dtype).view()
        except (TypeError, ValueError):
            row, column = next(
                index for index, value in np.ndenumerate(array) if not is_float_convertible(value)
            )
            raise GinghamError(
                f"{self._format_location(row, column)} contains "
                f"{format_value(str(array[row, column]))}, which is not a number; correct it, "
                "replace it with NaN, or remove the column"
            ) from None
        floats.flags.writeable = False  # Only the view; the caller's array stays writable.
        return floats

    def _check_finite(self) -> None:
        if any(
            abs(float(bound)) > MAX_MAGNITUDE for bound in compute_min_max(self.device_data, None)
        ):
            description = self.describe_first_match(
                np.abs(self.host_data, dtype=np.float64) > MAX_MAGNITUDE
            )
            raise GinghamError(
                f"{description}, and values must be finite (at most {MAX_MAGNITUDE:g} in "
                "magnitude); replace it with a number, or mark it as missing"
            )


def create_annotated_matrix(values: Array, obs: pd.DataFrame, var: pd.DataFrame) -> Matrix:
    """Create a host matrix with samples in rows from the components of an AnnData object.

    Parameters
    ----------
    values : Array or SparseArray of shape (sample_count, feature_count)
    obs, var : pandas.DataFrame
        The sample and feature metadata. The index supplies names, and the columns annotations.
    """
    return Matrix(
        values.get() if type(values).__module__.startswith("cupy") else values,
        obs.index,
        var.index,
        row_annotations=to_annotations(obs),
        column_annotations=to_annotations(var),
        samples="rows",
    )
