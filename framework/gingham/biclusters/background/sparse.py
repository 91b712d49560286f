"""The background model of a sparse matrix, which describes it in the absence of biclusters.

The nonzeros are first divided by the mean nonzero of their row and of their column. Each row's mean
is then modeled as a function of the column's depth, which is its number of nonzeros: the mean of a
rare gene increases with depth, and that of a common gene saturates. The functions are linear
splines with a few knots, so no array needs more memory than the nonzeros do.
"""

from typing import NamedTuple

import numpy as np

from gingham.backends import FloatArray, SparseArray
from gingham.data.sparse import iter_row_blocks, replace_csr_data

_MAX_SCALED_VALUE = 4.0  # In multiples of the mean nonzero.
_KNOT_QUANTILES = np.array([0, 0.01, 0.08, 0.25, 0.5, 0.75, 0.92, 0.99, 1])  # Of the depth.
_SCALE_PSEUDOCOUNT = 5  # The weight, in nonzeros, with which a column's scale is shrunk toward 1.
# A spline that is steeper than this power of the average row's spline would absorb a bicluster.
_MAX_SPLINE_EXPONENT = 1.5
_MAX_RELATIVE_MEAN = 100


class SparseBackground(NamedTuple):
    """The fitted background model of a sparse matrix.

    The expected value of an element is `means[row] @ basis[column]`, and its variance is
    `variances[row] @ basis[column]`.

    Attributes
    ----------
    values : SparseArray of shape (row_count, column_count)
        The scaled and clipped matrix.
    basis : FloatArray of shape (column_count, knot_count)
        Each column's interpolation weights of the two knots around its depth.
    means, variances : FloatArray of shape (row_count, knot_count)
        Each row's moments at the knots.
    jump_sizes : FloatArray of shape (row_count,)
        The jump size of a Poisson process whose tails are as heavy as the row's.
    """

    values: SparseArray
    basis: FloatArray
    means: FloatArray
    variances: FloatArray
    jump_sizes: FloatArray


def fit_sparse_background(values: SparseArray) -> SparseBackground:
    """Fit the background model to non-negative `values` of shape (row_count, column_count)."""
    scaled, depths = _scale_nonzeros(values)
    basis = _create_spline_basis(np.log(depths + 1))
    knot_weights = basis / basis.sum(axis=0)
    sums, mean_squares = np.empty((2, scaled.shape[0], basis.shape[1]))
    jump_sizes = np.empty(scaled.shape[0])
    for rows, block in iter_row_blocks(scaled):
        sums[rows] = block @ basis
        mean_squares[rows] = replace_csr_data(block, block.data**2) @ knot_weights
        jump_sizes[rows] = _estimate_jump_sizes(block)
    means = _fit_splines(sums, basis)
    variances = np.maximum(mean_squares - (sums / basis.sum(axis=0)) ** 2, 0)
    # Bound the variances below: few columns are near the outer knots, so a rare row may have no
    # nonzero there.
    row_variances = variances @ basis.mean(axis=0)
    variances = np.maximum(variances, row_variances[:, None] / 2)
    return SparseBackground(
        scaled, basis, *(array.astype(np.float32) for array in (means, variances, jump_sizes))
    )


def _scale_nonzeros(values: SparseArray) -> tuple[SparseArray, FloatArray]:
    """Return the matrix scaled by row and by column and clipped, and each column's depth."""
    scaled = replace_csr_data(values, np.empty(values.nnz, np.float32))
    column_count = values.shape[1]
    column_sums, depths = np.zeros((2, column_count))
    for rows, block in iter_row_blocks(values):
        nonzero_counts = np.diff(block.indptr)
        nonzero_means = block.sum(axis=1, dtype=float) / np.maximum(nonzero_counts, 1)
        block_data = scaled.data[values.indptr[rows.start] : values.indptr[rows.stop]]
        block_data[:] = block.data / nonzero_means.repeat(nonzero_counts)
        column_sums += np.bincount(
            block.indices, np.minimum(block_data, _MAX_SCALED_VALUE), column_count
        )
        depths += np.bincount(block.indices, minlength=column_count)
    scales = ((depths + _SCALE_PSEUDOCOUNT) / (column_sums + _SCALE_PSEUDOCOUNT)).astype(np.float32)
    for rows, block in iter_row_blocks(scaled):
        block_data = scaled.data[scaled.indptr[rows.start] : scaled.indptr[rows.stop]]
        np.minimum(block_data * scales[block.indices], _MAX_SCALED_VALUE, out=block_data)
    return scaled, depths


def _create_spline_basis(log_depths: FloatArray) -> FloatArray:
    """Evaluate the linear B-spline of each knot at `log_depths`."""
    knots = np.unique(np.quantile(log_depths, _KNOT_QUANTILES, method="nearest"))
    splines = [np.interp(log_depths, knots, indicator) for indicator in np.eye(len(knots))]
    return np.column_stack(splines).astype(np.float32)


def _fit_splines(sums: FloatArray, basis: FloatArray) -> FloatArray:
    """Fit each row's spline by least squares, limit its steepness, and restore the row's mean.

    The limit derives from the average row's spline. A large bicluster determines the depth of its
    columns by itself, but in that case the other rows do not vary with the depth.
    """
    gram, mean_basis = basis.T.astype(float) @ basis, basis.mean(axis=0, dtype=float)
    row_means = sums.sum(axis=1, keepdims=True) / len(basis)
    splines = np.linalg.solve(gram, sums.T).T
    relative_means = np.divide(splines, row_means, out=np.ones_like(splines), where=row_means != 0)
    average_spline = relative_means.clip(0, _MAX_RELATIVE_MEAN).mean(axis=0)
    ratio_limits = np.maximum(average_spline, 1 / _MAX_RELATIVE_MEAN) ** _MAX_SPLINE_EXPONENT
    lower, upper = np.sort([row_means / ratio_limits, row_means * ratio_limits], axis=0)
    splines = splines.clip(lower, upper)
    return splines + (row_means - splines @ mean_basis[:, None])


def _estimate_jump_sizes(block: SparseArray) -> FloatArray:
    """Return each row's sqrt(fourth cumulant / variance), the jump size of a scaled Poisson."""
    m1, m2, m3, m4 = (  # The raw moments.
        replace_csr_data(block, block.data**power).sum(axis=1, dtype=float) / block.shape[1]
        for power in (1, 2, 3, 4)
    )
    variances = np.maximum(m2 - m1**2, 1e-12)
    central_m4 = m4 - 4 * m3 * m1 + 6 * m2 * m1**2 - 3 * m1**4
    return np.sqrt(np.clip(central_m4 / variances - 3 * variances, 0, _MAX_SCALED_VALUE**2))
