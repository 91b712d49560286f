"""Numba kernels of QUBIC, which count the columns in which rows have equal levels.

A block is the pair `signs` and `pattern`, as in `graph.PatternBlock`. `transposed` is a contiguous
copy of the transpose of `levels`.
"""

import math

import numpy as np

from gingham.backends import IntArray
from gingham.backends.jit import helper, kernel

_MAX_EXPANSION_ROUNDS = 8


@helper
def _count_matches(
    transposed: IntArray, pattern: IntArray, sign: int, first_row: int, match_counts: IntArray
) -> int:
    """Count the matches with `sign * pattern` of every row from `first_row` on.

    Return the number of nonzero columns of `pattern`.
    """
    match_counts[:] = 0
    column_count = 0
    for column in range(len(pattern)):
        if pattern[column]:
            column_count += 1
            levels, expected = transposed[column][first_row:], np.int8(sign * pattern[column])
            for i in range(len(match_counts)):
                match_counts[i] += levels[i] == expected
    return column_count


@kernel
def find_heaviest_edges(
    levels: IntArray,
    transposed: IntArray,
    match_counts: IntArray,
    neighbors: IntArray,
    weights: IntArray,
) -> None:
    """Find every row's neighbor of maximum edge weight, breaking ties by the lowest index.

    Parameters
    ----------
    levels : IntArray of shape (row_count, column_count)
    transposed : IntArray of shape (column_count, row_count)
    match_counts : IntArray of shape (row_count,)
        A buffer.
    neighbors, weights : IntArray of shape (row_count,)
        Output. On entry, `weights` contains the weight that an edge must exceed.
    """
    for row in range(len(levels) - 1):
        counts, later_weights, later_neighbors = (
            match_counts[row + 1 :],
            weights[row + 1 :],
            neighbors[row + 1 :],
        )
        _count_matches(transposed, levels[row], 1, row + 1, counts)
        max_weight = weights[row]
        for i in range(len(counts)):  # branchless, so that it vectorizes
            later_neighbors[i] += (counts[i] > later_weights[i]) * (row - later_neighbors[i])
            later_weights[i] = max(later_weights[i], counts[i])
            max_weight = max(max_weight, counts[i])
        if max_weight > weights[row]:
            i = 0
            while counts[i] < max_weight:
                i += 1
            weights[row], neighbors[row] = max_weight, row + 1 + i


@kernel
def grow_core(
    levels: IntArray,
    transposed: IntArray,
    first_row: int,
    second_row: int,
    match_counts: IntArray,
    signs: IntArray,
    pattern: IntArray,
) -> None:
    """Add the row with the most matches, while min(row count, column count) does not decrease.

    Parameters
    ----------
    levels : IntArray of shape (row_count, column_count)
    transposed : IntArray of shape (column_count, row_count)
    first_row, second_row : int
        The seed edge.
    match_counts : IntArray of shape (row_count,)
        A buffer.
    signs, pattern : IntArray of shapes (row_count,) and (column_count,)
        Output.
    """
    signs[:], signs[first_row] = 0, 1
    for column in range(len(pattern)):
        pattern[column] = levels[first_row, column]
    row, row_count = second_row, 1
    while row >= 0:
        signs[row] = 1
        row_count += 1
        for column in range(len(pattern)):
            pattern[column] *= pattern[column] == levels[row, column]
        column_count = _count_matches(transposed, pattern, 1, 0, match_counts)
        row, max_count = -1, min(row_count, column_count) - 1
        for candidate in range(len(match_counts)):
            if match_counts[candidate] > max_count and not signs[candidate]:
                row, max_count = candidate, match_counts[candidate]


@kernel
def expand_block(
    levels: IntArray,
    transposed: IntArray,
    consistency: float,
    opposite: bool,
    match_counts: IntArray,
    level_counts: IntArray,
    signs: IntArray,
    pattern: IntArray,
) -> tuple[int, int, int]:
    """Select the consistent columns and then the consistent rows, until the rows do not change.

    Parameters
    ----------
    levels : IntArray of shape (row_count, column_count)
    transposed : IntArray of shape (column_count, row_count)
    consistency : float
        Minimum fraction of a row or column that must match the pattern.
    opposite : bool
        Whether to select rows that match the negated pattern.
    match_counts : IntArray of shape (2, row_count)
        A buffer. Its second row must be zero if `opposite` is false.
    level_counts : IntArray of shape (2 * rank_count + 1, column_count)
        A buffer.
    signs, pattern : IntArray of shapes (row_count,) and (column_count,)
        The block, modified in place.

    Returns
    -------
    tuple of int
        The block's numbers of rows, of columns, and of elements that match the pattern.
    """
    rank_count = len(level_counts) // 2
    row_count = column_count = match_total = 0
    for _ in range(_MAX_EXPANSION_ROUNDS):
        row_count = _count_levels(levels, signs, level_counts)
        for column in range(len(pattern)):
            pattern[column], max_count = 0, _compute_min_matches(consistency, row_count) - 1
            for k in range(len(level_counts)):
                if level_counts[k, column] > max_count:
                    pattern[column], max_count = k - rank_count, level_counts[k, column]
        column_count = _count_matches(transposed, pattern, 1, 0, match_counts[0])
        if opposite:
            _count_matches(transposed, pattern, -1, 0, match_counts[1])
        min_matches = _compute_min_matches(consistency, column_count)
        row_count, match_total, change_count = 0, 0, 0
        for row in range(len(signs)):
            positive_count, negative_count = match_counts[0, row], match_counts[1, row]
            max_count = max(positive_count, negative_count)
            sign = (max_count >= min_matches) * (1 if positive_count >= negative_count else -1)
            change_count += sign != signs[row]
            row_count += sign != 0
            match_total += max_count * (sign != 0)
            signs[row] = sign
        if not change_count or not row_count:
            break
    return row_count, column_count, match_total


@helper
def _count_levels(levels: IntArray, signs: IntArray, level_counts: IntArray) -> int:
    """Count the block's rows per nonzero level and column, and return its number of rows."""
    rank_count, row_count = len(level_counts) // 2, 0
    level_counts[:] = 0
    for row in range(len(signs)):
        if signs[row]:
            row_count += 1
            for k in range(len(level_counts)):
                expected = np.int8(signs[row] * (k - rank_count))
                if expected != 0:
                    for column in range(level_counts.shape[1]):
                        level_counts[k, column] += levels[row, column] == expected
    return row_count


@helper
def _compute_min_matches(consistency: float, count: int) -> int:
    """Return the minimum match count, which is at least 2. 1e-9 is a rounding tolerance."""
    return max(2, math.ceil(consistency * count - 1e-9))
