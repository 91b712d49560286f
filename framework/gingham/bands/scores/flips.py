"""The minimum number of elements to flip so that an ordered binary matrix is a perfect band.

In a perfect band, the ones of each row form a contiguous run, and neither the start nor the stop of
the run decreases from one row to the next (Garriga, Junttila and Mannila 2011). The gain of a run
is its number of ones minus its number of zeros. The flip count is the matrix's number of ones minus
the maximum total gain, which dynamic programming finds.
"""

import numba
import numpy as np

from gingham.backends import IntArray, SparseArray

_BASE_STEPS, _STEPS_PER_NONZERO = 300_000_000, 50
_MAX_TABLE_ELEMENTS = 1 << 24


def compute_min_flips(values: SparseArray) -> tuple[int, bool]:
    """Compute the number of flips that convert a matrix to a perfect band in its current order.

    If the exact computation exceeds its limit of steps or memory, it is repeated with the columns
    grouped into bins of 2, 4, ..., which yields an upper bound.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)
        The ordered binary matrix.

    Returns
    -------
    flip_count : int
    is_exact : bool
        Whether `flip_count` is the minimum, as opposed to an upper bound.
    """
    if values.shape[0] < values.shape[1]:
        values = values.T.tocsr()
    values = values.sorted_indices()
    envelope_zero_count = _count_zeros_in_envelope(values)
    if envelope_zero_count <= 1:
        return envelope_zero_count, True
    offsets, indices = values.indptr.astype(np.int64), values.indices.astype(np.int64)
    max_steps, bin_width = _BASE_STEPS + _STEPS_PER_NONZERO * values.nnz, 1
    while True:
        bin_sizes = np.diff(np.r_[0 : values.shape[1] : bin_width, values.shape[1]])
        bin_count = len(bin_sizes)
        table = np.zeros(
            (bin_count, min(bin_count, _MAX_TABLE_ELEMENTS // bin_count) + 1), np.int32
        )
        gain = _compute_max_gain(offsets, indices // bin_width, -bin_sizes, table, max_steps)
        if gain >= 0:
            return min(envelope_zero_count, int(values.nnz - gain)), bin_width == 1
        bin_width *= 2


def _count_zeros_in_envelope(values: SparseArray) -> int:
    """Return the flip count if only zeros may be flipped, or an upper bound if rows are empty."""
    is_nonempty = np.diff(values.indptr) > 0
    starts, stops = np.full(len(is_nonempty), values.shape[1]), np.zeros(len(is_nonempty), int)
    starts[is_nonempty] = values.indices[values.indptr[:-1][is_nonempty]]
    stops[is_nonempty] = values.indices[values.indptr[1:][is_nonempty] - 1] + 1
    widths = np.maximum.accumulate(stops) - np.minimum.accumulate(starts[::-1])[::-1]
    return int(np.maximum(widths, 0).sum() - values.nnz)


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def _compute_max_gain(
    offsets: IntArray, indices: IntArray, column_gains: IntArray, table: IntArray, max_steps: int
) -> int:
    """Return the maximum total gain, or -1 if `max_steps` or the width of `table` is insufficient.

    After each row, `table[start, width]` is the maximum gain of the bands whose last run starts no
    later than `start` and stops no later than `start + width`. Most entries equal the maximum gain
    of the bands that stop no later than `start`, which the Fenwick tree `prefix_maxima` contains.
    Only the `active_starts` exceed that value, and they are stored up to their `stored_widths`.

    `offsets` and `indices` are the CSR structure. On entry, `column_gains` is the gain of each
    column in a row of zeros.
    """
    column_count, row_count, step_count = len(column_gains), len(offsets) - 1, 0
    prefix_maxima, stored_widths, max_run_gains = np.zeros((3, column_count + 1), np.int64)
    active_starts, next_active_starts, seeds = np.zeros((3, column_count + 1), np.int64)
    active_count = 0
    for row in range(row_count):
        nonzero_columns = indices[offsets[row] : offsets[row + 1]]
        for column in nonzero_columns:
            column_gains[column] += 2
        seed_count = _find_seeds(nonzero_columns, column_gains, max_run_gains, seeds)
        active_starts[active_count] = column_count  # A sentinel.
        active_index, pending_seed_count, next_active_count = 0, seed_count, 0
        start, inherited_width = -1, 0
        while True:
            # The next start is active, or is a seed, or lies within the run of the previous start.
            seed = seeds[pending_seed_count - 1] if pending_seed_count else column_count
            start = start + 1 if inherited_width else min(active_starts[active_index], seed)
            if start == column_count:
                break
            active_index += active_starts[active_index] == start
            pending_seed_count -= seed == start
            max_gain = previous_gain = _query_prefix_max(prefix_maxima, start)
            run_gain = width = 0
            new_stored_width = 0
            while start + width < column_count:
                if (
                    width >= max(stored_widths[start], inherited_width)
                    and previous_gain + run_gain + max_run_gains[start + width] <= max_gain
                ):
                    break
                run_gain, width = run_gain + column_gains[start + width], width + 1
                if width == table.shape[1]:
                    return -1
                if width <= stored_widths[start]:
                    previous_gain = max(previous_gain, table[start, width])
                gain = previous_gain + run_gain
                if width <= inherited_width:
                    gain = max(gain, table[start - 1, width + 1])
                if gain > max_gain:
                    max_gain, new_stored_width = gain, width
                table[start, width] = max_gain
            step_count += width + 8
            stored_widths[start], inherited_width = new_stored_width, max(0, new_stored_width - 1)
            if new_stored_width:
                next_active_starts[next_active_count] = start
                next_active_count += 1
        active_starts, next_active_starts = next_active_starts, active_starts
        active_count = next_active_count
        for start in active_starts[:next_active_count]:
            _update_prefix_max(prefix_maxima, start + 1, table[start, 1])
        for column in nonzero_columns:
            column_gains[column] -= 2
        max_run_gains[seeds[:seed_count]] = 0
        if step_count > max_steps * min(1.0, 0.05 + 3 * row / row_count):
            return -1
    return int(_query_prefix_max(prefix_maxima, column_count))


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def _find_seeds(
    nonzero_columns: IntArray, column_gains: IntArray, max_run_gains: IntArray, seeds: IntArray
) -> int:
    """Find the columns at which a run of positive gain can start, and return their number.

    They are written to `seeds` in descending order, and their maximum gains to `max_run_gains`.
    """
    seed_count, last_seed = 0, len(column_gains)
    for column in nonzero_columns[::-1]:
        start = column if column < last_seed else -1
        while start >= 0 and column_gains[start] + max_run_gains[start + 1] > 0:
            max_run_gains[start] = column_gains[start] + max_run_gains[start + 1]
            seeds[seed_count] = start
            seed_count, last_seed, start = seed_count + 1, start, start - 1
    return seed_count


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def _query_prefix_max(tree: IntArray, index: int) -> int:
    """Return the maximum of the elements 1 to `index` of a Fenwick tree, and at least 0."""
    maximum = 0
    while index:
        maximum, index = max(maximum, tree[index]), index & (index - 1)
    return maximum


@numba.njit(nogil=True)  # type: ignore[untyped-decorator]
def _update_prefix_max(tree: IntArray, index: int, value: int) -> None:
    """Increase the element `index` of a Fenwick tree to at least `value`."""
    while index < len(tree) and tree[index] < value:
        tree[index], index = value, index + (index & -index)
