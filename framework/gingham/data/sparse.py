"""Operations on large CSR arrays that never convert them to dense arrays."""

from collections.abc import Iterator

import numpy as np

from gingham.backends import Array, BoolArray, FloatArray, SparseArray
from gingham.data.matrix import Matrix

_MIN_ELEMENT_COUNT, _MAX_DENSITY = 1_000_000, 0.25
_BLOCK_NNZ = 1 << 20


def is_large_sparse(matrix: Matrix) -> bool:
    """Return whether `matrix` should be analyzed in sparse format.

    That requires a sparse matrix with over 1,000,000 elements, a density of at most 0.25, and no
    negative or missing values. A smaller or denser matrix costs little more in dense format, and
    the sparse algorithms assume non-negative amounts with a baseline of 0.
    """
    element_count = matrix.shape[0] * matrix.shape[1]
    is_large = matrix.is_sparse and element_count > _MIN_ELEMENT_COUNT
    is_mostly_zero = is_large and matrix.device_data.size <= _MAX_DENSITY * element_count
    return is_mostly_zero and bool(matrix.device_data.min(initial=0) >= 0)  # False for NaN too.


def replace_csr_data(values: SparseArray, data: FloatArray) -> SparseArray:
    """Return a CSR array with the sparsity pattern of `values` and new stored values.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)
    data : FloatArray of shape (values.nnz,)

    Returns
    -------
    SparseArray of shape (row_count, column_count)
        It shares `indices` and `indptr` with `values`.
    """
    return type(values)((data, values.indices, values.indptr), values.shape)


def compact_csr(values: SparseArray) -> SparseArray:
    """Convert a CSR array to float32 without explicit zeros, copying only where necessary.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)

    Returns
    -------
    SparseArray of shape (row_count, column_count)
        Its indices are int32 unless it has 2**31 or more stored values.
    """
    index_dtype = np.int32 if values.nnz < 2**31 else np.int64
    arrays: tuple[Array, ...] = (
        values.data.astype(np.float32, copy=False),
        values.indices,
        values.indptr,
    )
    result = type(values)(
        (arrays[0], *(array.astype(index_dtype, copy=False) for array in arrays[1:])), values.shape
    )
    if not result.data.all():
        result = result.copy()
        result.eliminate_zeros()
    return result


def iter_row_blocks(values: SparseArray) -> Iterator[tuple[slice, SparseArray]]:
    """Iterate over blocks of consecutive rows of a CSR array, to bound the size of temporaries.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)

    Yields
    ------
    rows : slice
    block : SparseArray of shape (block_row_count, column_count)
        `values[rows]`, with about 2**20 stored values.
    """
    split_rows = np.searchsorted(values.indptr, range(_BLOCK_NNZ, values.nnz, _BLOCK_NNZ))
    bounds = np.unique([0, *split_rows, values.shape[0]])
    for rows in map(slice, bounds[:-1], bounds[1:]):
        yield rows, values[rows]


def compute_row_mean_std(values: SparseArray) -> tuple[FloatArray, FloatArray]:
    """Compute the mean and the standard deviation of each row, including its implicit zeros.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)

    Returns
    -------
    means, standard_deviations : FloatArray of shape (row_count,)
        The standard deviations use `ddof=1`.
    """
    column_count, (means, sums_of_squares) = values.shape[1], np.empty((2, values.shape[0]))
    for rows, block in iter_row_blocks(values):
        means[rows], row_nnz = block.sum(axis=1, dtype=float) / column_count, np.diff(block.indptr)
        deviations = block.data - means[rows].repeat(row_nnz)
        sums_of_squares[rows] = replace_csr_data(block, deviations**2).sum(axis=1)
        sums_of_squares[rows] += (column_count - row_nnz) * means[rows] ** 2
    return means, np.sqrt(sums_of_squares / (column_count - 1))


def compute_nonconstant_mask(values: SparseArray, axis: int) -> BoolArray:
    """Find the rows or columns of a CSR array that are not constant.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)
        Without explicit zeros, as returned by `compact_csr`.
    axis : int
        The axis to reduce: 1 tests each row, and 0 each column.

    Returns
    -------
    BoolArray of shape (row_count,) or (column_count,)
    """
    nonzero_counts = np.diff(values.indptr) if axis else np.zeros(values.shape[1], np.intp)
    for _, block in () if axis else iter_row_blocks(values):
        nonzero_counts += np.bincount(block.indices, minlength=len(nonzero_counts))
    is_nonconstant = nonzero_counts > 0
    # A row or column with both zeros and nonzeros varies, so compare values only in full ones.
    if len(full_indices := np.flatnonzero(nonzero_counts == values.shape[axis])):
        is_nonconstant[full_indices] = (
            np.ptp((values[full_indices] if axis else values[:, full_indices]).toarray(), axis) > 0
        )
    return is_nonconstant
