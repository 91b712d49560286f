"""Rank statistics in one pass over each sorted feature, with one fold per SIMD lane.

`weights` and `class_weights` have the shape (block_count, row_count, NARROW_LANES), and the outputs
have the shape (block_count, feature_count, NARROW_LANES).
"""

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.simd import Vector, full_like, load_narrow, maximum, store_vector, where
from gingham.backends.primitives.supervised import SortedColumns
from gingham.backends.types import FloatArray, IntArray


@helper
def _sum_rows(weights: FloatArray, row_indices: IntArray, start: int) -> Vector:
    """Sum `weights` over `row_indices[start:]`."""
    total = full_like(load_narrow(weights, 0), 0)
    for i in range(start, len(row_indices)):
        total = total + load_narrow(weights, row_indices[i])
    return total


@kernel
def sum_ranks(
    columns: SortedColumns,
    weights: FloatArray,
    class_weights: FloatArray,
    quantile: float,
    sums: FloatArray,
    tie_corrections: FloatArray,
) -> None:
    """Write the rank sums and tie corrections; a negative `quantile` requests midranks."""
    zero = full_like(load_narrow(weights, 0), 0)
    half = full_like(zero, 0.5)
    for block in range(len(weights)):
        block_weights, block_class_weights = weights[block], class_weights[block]
        fold_size = _sum_rows(block_weights, columns.row_indices[0], 0)
        for feature in range(len(columns.row_indices)):
            row_indices, is_tie_end = columns.row_indices[feature], columns.is_tie_end[feature]
            observed_count = fold_size - _sum_rows(
                block_weights, row_indices, columns.observed_counts[feature]
            )
            limit = observed_count * full_like(zero, quantile)
            preceding_count = total = cube_sum = tie_size = tie_class_size = zero
            for i in range(columns.observed_counts[feature]):
                tie_size = tie_size + load_narrow(block_weights, row_indices[i])
                tie_class_size = tie_class_size + load_narrow(block_class_weights, row_indices[i])
                if is_tie_end[i]:
                    midpoint = preceding_count + tie_size * half
                    if quantile < 0:
                        total = total + tie_class_size * (midpoint + half)
                        cube_sum = cube_sum + tie_size * tie_size * tie_size
                    else:
                        total = total + where(midpoint < limit, tie_class_size, zero)
                    preceding_count = preceding_count + tie_size
                    tie_size = zero
                    tie_class_size = zero
            store_vector(sums[block], feature, total)
            store_vector(tie_corrections[block], feature, cube_sum - preceding_count)


@kernel
def compute_ks_statistics(
    columns: SortedColumns, weights: FloatArray, class_weights: FloatArray, statistics: FloatArray
) -> None:
    """Write the maximum difference between the scaled empirical CDFs to `statistics`."""
    zero = full_like(load_narrow(weights, 0), 0)
    for block in range(len(weights)):
        block_weights, block_class_weights = weights[block], class_weights[block]
        fold_size = _sum_rows(block_weights, columns.row_indices[0], 0)
        class_size = _sum_rows(block_class_weights, columns.row_indices[0], 0)
        for feature in range(len(columns.row_indices)):
            row_indices, is_tie_end = columns.row_indices[feature], columns.is_tie_end[feature]
            observed_count = fold_size - _sum_rows(
                block_weights, row_indices, columns.observed_counts[feature]
            )
            class_observed_count = class_size - _sum_rows(
                block_class_weights, row_indices, columns.observed_counts[feature]
            )
            cdf_difference = max_difference = zero
            for i in range(columns.observed_counts[feature]):
                increment = (
                    load_narrow(block_class_weights, row_indices[i]) * observed_count
                    - load_narrow(block_weights, row_indices[i]) * class_observed_count
                )
                cdf_difference = cdf_difference + increment
                if is_tie_end[i]:
                    max_difference = maximum(
                        max_difference, maximum(cdf_difference, zero - cdf_difference)
                    )
            store_vector(statistics[block], feature, max_difference)
