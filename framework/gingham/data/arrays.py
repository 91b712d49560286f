"""Row and column indexing of dense and sparse arrays."""

import sys

import numpy as np

from gingham.backends import Array, ArrayNamespace, FloatArray, IntArray, SparseArray
from gingham.data.device import get_namespace


def is_sparse_array(values: object) -> bool:
    """Return whether `values` is a SciPy sparse array or matrix, without importing SciPy."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(values)


def is_identity_permutation(indices: IntArray) -> bool:
    """Return whether `indices` equals `0, 1, ..., len(indices) - 1`."""
    return bool((indices == np.arange(len(indices))).all())


def take_dense_submatrix(
    values: FloatArray, rows: IntArray | slice, columns: IntArray | slice
) -> FloatArray:
    """Select rows and columns of a dense array, on its device.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
    rows, columns : IntArray or slice
        Two index arrays select their outer product, as with `numpy.ix_`.

    Returns
    -------
    FloatArray of shape (selected_row_count, selected_column_count)
    """
    xp = get_namespace(values)
    row_index, column_index = (_to_device_index(xp, index) for index in (rows, columns))
    has_slice = isinstance(row_index, slice) or isinstance(column_index, slice)
    return values[row_index if has_slice else row_index[:, None], column_index]


def _to_device_index(xp: ArrayNamespace, index: IntArray | slice) -> Array:
    return index if isinstance(index, slice) else xp.asarray(index)


def take_sparse_submatrix(values: SparseArray, rows: IntArray, columns: IntArray) -> SparseArray:
    """Select rows and columns of a CSR array.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)
    rows, columns : IntArray
        The indices to select, in output order.

    Returns
    -------
    SparseArray of shape (len(rows), len(columns))
        It shares `data` and `indices` with `values` if only empty rows are removed.
    """
    if (np.diff(rows) > 0).all() and np.diff(values.indptr)[rows].sum() == values.nnz:
        indptr = np.append(values.indptr[rows], values.indptr[-1:])
        values = type(values)((values.data, values.indices, indptr), (len(rows), values.shape[1]))
    else:
        values = values[rows]
    return (
        values
        if len(columns) == values.shape[1] and is_identity_permutation(columns)
        else values[:, columns]
    )
