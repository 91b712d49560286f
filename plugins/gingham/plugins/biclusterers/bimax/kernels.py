"""Numba kernels that search the inclusion-maximal blocks of ones.

A set of rows is a prefix of the permutation `row_order`, so that its subsets nest inside it.
`counts` contains every column's number of ones in those rows, and the block's columns are those
whose count equals the number of rows. A block is stored as a bitset of columns, which determines
its rows.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.backends.jit import helper, kernel

_ELEMENTS_PER_STEP = 10_000


class KernelInput(NamedTuple):
    """The input of the kernels. They branch on columns, so those should be the shorter axis.

    Attributes
    ----------
    values : IntArray of shape (row_count, column_count)
        Zeros and ones in uint8.
    transposed : IntArray of shape (column_count, row_count)
        A contiguous copy of the transpose.
    min_rows, min_columns : int
        The minimum size of a block.
    row_surprisals, column_surprisals : FloatArray of shapes (row_count,) and (column_count,)
        `row_surprisals[i] + column_surprisals[j]` approximates -log P(values[i, j] = 1).
    row_log_binomials : FloatArray of shape (row_count + 1,)
        Entry k is log C(row_count, k).
    column_log_binomials : FloatArray of shape (column_count + 1,)
        Entry k is log C(column_count, k).
    """

    values: IntArray
    transposed: IntArray
    min_rows: int
    min_columns: int
    row_surprisals: FloatArray
    column_surprisals: FloatArray
    row_log_binomials: FloatArray
    column_log_binomials: FloatArray


@helper
def _partition_rows(column_values: IntArray, row_order: IntArray, row_count: int) -> int:
    """Partition the first `row_count` rows so that those with a 1 are first; return their count."""
    nonzero_count = 0
    for i in range(row_count):
        row = row_order[i]
        row_order[i], row_order[nonzero_count] = row_order[nonzero_count], row
        nonzero_count += column_values[row]
    return nonzero_count


@helper
def _update_counts(values: IntArray, rows: IntArray, sign: int, counts: IntArray) -> None:
    for row in rows:
        for column in range(len(counts)):
            counts[column] += sign * values[row, column]


@helper
def _score_block(matrix: KernelInput, rows: IntArray, counts: IntArray) -> float:
    """Return -log(P(all ones) * number of blocks of that shape), or -inf for too few columns."""
    column_count, row_surprisal, column_surprisal = 0, 0.0, 0.0
    for column in range(len(counts)):
        if counts[column] == len(rows):
            column_count += 1
            column_surprisal += matrix.column_surprisals[column]
    if column_count < matrix.min_columns:
        return -math.inf
    for row in rows:
        row_surprisal += matrix.row_surprisals[row]
    penalty: float = matrix.row_log_binomials[len(rows)] + matrix.column_log_binomials[column_count]
    return len(rows) * column_surprisal + column_count * row_surprisal - penalty


@helper
def _encode_columns(counts: IntArray, row_count: int, bitset: IntArray) -> None:
    for column in range(len(counts)):
        bitset[column >> 3] |= (counts[column] == row_count) << (column & 7)


@helper
def _get_bit(bitset: IntArray, column: int) -> int:
    bit: int = bitset[column >> 3] >> (column & 7) & 1
    return bit


@kernel
def enumerate_blocks(
    matrix: KernelInput,
    row_order: IntArray,
    row_counts: IntArray,
    next_columns: IntArray,
    counts: IntArray,
    bitsets: IntArray,
    scores: FloatArray,
) -> bool:
    """Enumerate the maximal blocks by depth-first divide and conquer.

    At every depth, the blocks divide into those with the column `next_columns[depth]` and those
    without it. Depth 0 is a sentinel, whose only child is the full matrix with no column selected.

    Parameters
    ----------
    matrix : KernelInput
    row_order : IntArray of shape (row_count,)
        A permutation, modified in place.
    row_counts, next_columns : IntArray of shape (column_count + 3,)
        Zeroed stacks, indexed by depth.
    counts : IntArray of shape (column_count + 3, column_count)
        A zeroed stack of column counts.
    bitsets : IntArray of shape (max_steps, byte_count)
        Output, zeroed on entry. Its length is the step limit.
    scores : FloatArray of shape (max_steps,)
        Output, -inf on entry.

    Returns
    -------
    bool
        Whether the enumeration finished within the step limit.
    """
    column_count = counts.shape[1]
    depth, column, row_count, block_count, step_count = 0, 0, len(row_order), 0, 0
    while True:
        step_count += 1 + row_count * column_count // _ELEMENTS_PER_STEP
        if step_count > len(bitsets):
            return False
        parent_counts, child_counts = counts[depth], counts[depth + 1]
        child_counts[:] = 0
        _update_counts(matrix.values, row_order[:row_count], 1, child_counts)
        duplicate_count, max_block_columns = 0, 0
        for j in range(column_count):
            is_full = child_counts[j] == row_count
            # If an earlier column becomes full, that column's branch contains the same block.
            duplicate_count += (j < column) & is_full & (parent_counts[j] < row_counts[depth])
            max_block_columns += is_full | ((j >= column) & (child_counts[j] >= matrix.min_rows))
        if not duplicate_count and max_block_columns >= matrix.min_columns:
            depth += 1
            row_counts[depth], next_columns[depth] = row_count, column
            scores[block_count] = _score_block(matrix, row_order[:row_count], child_counts)
            if scores[block_count] > -math.inf:
                _encode_columns(child_counts, row_count, bitsets[block_count])
                block_count += 1
        while depth:
            column = next_columns[depth]
            next_columns[depth] += 1
            if column == column_count:
                depth -= 1
            elif matrix.min_rows <= counts[depth, column] < row_counts[depth]:
                break
        if not depth:
            return True
        row_count = _partition_rows(matrix.transposed[column], row_order, row_counts[depth])


@helper
def _select_next_column(matrix: KernelInput, counts: IntArray, row_count: int) -> int:
    """Return the column that maximizes the block's surprisal, or -1 if all leave too few rows."""
    block_surprisal, best_column, max_gain = 0.0, -1, -1.0
    for column in range(len(counts)):
        block_surprisal += (counts[column] == row_count) * matrix.column_surprisals[column]
    for column in range(len(counts)):
        gain = counts[column] * (block_surprisal + matrix.column_surprisals[column])
        if gain > max_gain and matrix.min_rows <= counts[column] < row_count:
            best_column, max_gain = column, gain
    return best_column


@kernel
def run_greedy_descents(
    matrix: KernelInput,
    neighbors: IntArray,
    is_visited: BoolArray,
    row_order: IntArray,
    counts: IntArray,
    bitsets: IntArray,
    scores: FloatArray,
) -> None:
    """Add columns greedily to pairs of correlated columns, and store every descent's best block.

    Parameters
    ----------
    matrix : KernelInput
    neighbors : IntArray of shape (column_count, column_count)
        For every column, the second columns to try, in order.
    is_visited : BoolArray of shape (column_count, column_count)
        The pairs to skip, modified in place.
    row_order : IntArray of shape (row_count,)
        A permutation, modified in place.
    counts : IntArray of shape (column_count,)
        A buffer.
    bitsets : IntArray of shape (column_count, descent_count, byte_count)
        Output, zeroed on entry.
    scores : FloatArray of shape (column_count, descent_count)
        Output, -inf on entry.
    """
    for first in range(len(counts)):
        support, descent = _partition_rows(matrix.transposed[first], row_order, len(row_order)), 0
        for second in neighbors[first]:
            if descent == bitsets.shape[1]:
                break
            if is_visited[first, second]:
                continue
            is_visited[second, first] = True
            bitset = bitsets[first, descent]
            row_count = _partition_rows(matrix.transposed[second], row_order, support)
            counts[:] = 0
            _update_counts(matrix.values, row_order[:row_count], 1, counts)
            while row_count >= matrix.min_rows:
                score = _score_block(matrix, row_order[:row_count], counts)
                if score > scores[first, descent]:
                    scores[first, descent], bitset[:] = score, 0
                    _encode_columns(counts, row_count, bitset)
                column = _select_next_column(matrix, counts, row_count)
                if column < 0:
                    break
                old_row_count = row_count
                row_count = _partition_rows(matrix.transposed[column], row_order, row_count)
                _update_counts(matrix.values, row_order[row_count:old_row_count], -1, counts)
            if scores[first, descent] > 0:  # The block's other columns would lead to it again.
                for column in range(len(counts)):
                    is_visited[first, column] |= _get_bit(bitset, column) > 0
            descent += 1


@helper
def _count_intersection(first: IntArray, second: IntArray) -> np.int32:
    count = np.int32(0)  # A wider accumulator would use fewer SIMD lanes.
    for i in range(len(first)):
        count = np.int32(count + (first[i] & second[i]))
    return count


@kernel
def filter_overlapping_blocks(
    transposed: IntArray,
    bitsets: IntArray,
    max_overlap: float,
    row_mask: IntArray,
    is_covered: IntArray,
    selected_indices: IntArray,
) -> int:
    """Select blocks in order, skipping those that earlier selections cover by over `max_overlap`.

    Parameters
    ----------
    transposed : IntArray of shape (column_count, row_count)
    bitsets : IntArray of shape (block_count, byte_count)
    max_overlap : float
        A fraction of a block's elements.
    row_mask : IntArray of shape (row_count,)
        A buffer.
    is_covered : IntArray of shape (column_count, row_count)
        A buffer of zeros.
    selected_indices : IntArray of shape (max_count,)
        Output. The selection stops when it is full.

    Returns
    -------
    int
        The number of selected blocks.
    """
    selected_count = 0
    for index in range(len(bitsets)):
        row_mask[:] = 1
        for column in range(len(transposed)):
            if _get_bit(bitsets[index], column):
                for row in range(len(row_mask)):
                    row_mask[row] &= transposed[column, row]
        overlap_count: np.int32 | int
        row_count, column_count, overlap_count = _count_intersection(row_mask, row_mask), 0, 0
        for column in range(len(transposed)):
            if _get_bit(bitsets[index], column):
                column_count += 1
                overlap_count += _count_intersection(row_mask, is_covered[column])
        if overlap_count > max_overlap * row_count * column_count:
            continue
        for column in range(len(transposed)):
            if _get_bit(bitsets[index], column):
                for row in range(len(row_mask)):
                    is_covered[column, row] |= row_mask[row]
        selected_indices[selected_count] = index
        selected_count += 1
        if selected_count == len(selected_indices):
            break
    return selected_count
