"""The paper's qualitative representation, which discretizes every row into signed levels."""

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.plugins.biclusterers.discretization import compute_tie_tolerance, subtract_medians


def discretize_rows(
    values: FloatArray, tail_fraction: float, rank_count: int, center: bool
) -> IntArray:
    """Classify every value as unchanged, up-regulated or down-regulated within its row.

    A value is regulated if it is as far from the row median as the nearer of the row's two
    quantiles. The longer tail can therefore contain more than `tail_fraction` of the values.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
    tail_fraction : float
        The paper's q.
    rank_count : int
        The paper's r, the number of levels per sign.
    center : bool
        Whether to subtract the row and column medians first.

    Returns
    -------
    IntArray of shape (row_count, column_count)
        int8 levels: 0 for unchanged or missing, 1 to `rank_count` for up, and negative for down.
    """
    tolerance = compute_tie_tolerance(values)
    values = subtract_medians(values) if center else values
    sorted_values = np.sort(values, axis=1)  # NaN sorts last.
    observed_counts = (~np.isnan(values)).sum(axis=1, keepdims=True)
    last_index, tail_index = observed_counts - 1, (observed_counts * tail_fraction).astype(np.intp)
    low_quantile, low_median, high_median, high_quantile = (
        np.take_along_axis(sorted_values, index, axis=1)
        for index in (tail_index, last_index // 2, (last_index + 1) // 2, last_index - tail_index)
    )
    median = (low_median + high_median) / 2
    cutoff, deviations = np.minimum(median - low_quantile, high_quantile - median), values - median
    up_levels, down_levels = (
        _rank_upper_tail(signed_deviations, cutoff, tolerance, rank_count)
        for signed_deviations in (deviations, -deviations)
    )
    return up_levels - down_levels


def _rank_upper_tail(
    deviations: FloatArray, cutoff: FloatArray, tolerance: FloatArray, rank_count: int
) -> IntArray:
    """Split every row's upper tail into `rank_count` levels of equal size, with 1 the highest."""
    is_in_tail = (deviations >= cutoff - tolerance) & (deviations > tolerance)
    levels = is_in_tail.astype(np.int8)
    if rank_count > 1:
        descending = -np.sort(-deviations, axis=1)
        tail_sizes = is_in_tail.sum(axis=1, keepdims=True)
        for rank in range(1, rank_count):
            boundary = np.take_along_axis(descending, (tail_sizes * rank - 1) // rank_count, axis=1)
            levels += is_in_tail & (deviations < boundary - tolerance)
    return levels
