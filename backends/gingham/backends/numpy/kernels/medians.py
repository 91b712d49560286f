"""Medians over sets of rows, selected from precomputed ranks, 64 columns at a time."""

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.kernels.threshold import RuleFields, apply_threshold_rule
from gingham.backends.numpy.simd import (
    WIDE_LANES,
    Vector,
    full_like,
    increment_where,
    load_wide,
    store_vector,
    to_bits,
    where,
)
from gingham.backends.primitives.dense import IndexSetBatch
from gingham.backends.types import FloatArray, IntArray

_SIGN_BIT = np.uint64(0x80000000)
_INFINITY = np.uint64(0x7F800000)
_ALL_BITS = np.uint64(0xFFFFFFFF)
_LANES_PER_CACHE_LINE = 16


@kernel
def pack_pairs(float_bits: IntArray, pairs: IntArray) -> None:
    """Pack each (value, row) of a tile into a uint64 that sorts by value, with NaN last."""
    for first_lane in range(0, WIDE_LANES, _LANES_PER_CACHE_LINE):
        for row in range(len(float_bits)):
            for lane in range(first_lane, first_lane + _LANES_PER_CACHE_LINE):
                bits = np.uint64(float_bits[row, lane])
                sort_key = bits ^ (_ALL_BITS if bits & _SIGN_BIT else _SIGN_BIT)
                sort_key = _ALL_BITS if bits & ~_SIGN_BIT > _INFINITY else sort_key
                pairs[lane, row] = sort_key << np.uint64(32) | np.uint64(row)


@kernel
def unpack_pairs(pairs: IntArray, float_bits: IntArray, ranks: IntArray, missing_rank: int) -> None:
    """Unpack sorted `pairs` into the sorted values `float_bits` and the `ranks` of the rows."""
    for first_lane in range(0, WIDE_LANES, _LANES_PER_CACHE_LINE):
        for rank in range(len(float_bits)):
            for lane in range(first_lane, first_lane + _LANES_PER_CACHE_LINE):
                sort_key, row = pairs[lane, rank] >> np.uint64(32), pairs[lane, rank] & _ALL_BITS
                float_bits[rank, lane] = sort_key ^ (
                    _SIGN_BIT if sort_key & _SIGN_BIT else _ALL_BITS
                )
                ranks[row, lane] = missing_rank if sort_key == _ALL_BITS else rank


@helper
def _count_ranks_below(
    ranks: IntArray, tile_offset: int, sets: IndexSetBatch, run: int, limit: Vector
) -> Vector:
    count = full_like(ranks, 0)
    for i in range(sets.sizes[run]):
        count = increment_where(count, load_wide(ranks, tile_offset + sets.indices[run, i]) < limit)
    return count


@helper
def _find_next_rank(
    ranks: IntArray,
    tile_offset: int,
    sets: IndexSetBatch,
    run: int,
    floor: Vector,
    missing_rank: Vector,
) -> Vector:
    """Return the smallest rank above `floor` in the set, if there is one.

    Adding `shift` makes exactly those ranks overflow to negative numbers.
    """
    minimum, shift = missing_rank, missing_rank - floor
    for i in range(sets.sizes[run]):
        shifted = load_wide(ranks, tile_offset + sets.indices[run, i]) + shift
        minimum = where(shifted < minimum, shifted, minimum)
    return minimum - shift


@helper
def _find_middle_ranks(
    ranks: IntArray,
    tile_offset: int,
    sets: IndexSetBatch,
    run: int,
    missing_rank: Vector,
    bit_count: int,
) -> tuple[Vector, Vector]:
    """Return the two middle ranks of each column, which are equal for an odd count."""
    observed_count = _count_ranks_below(ranks, tile_offset, sets, run, missing_rank)
    step_count = (sets.sizes[run] + 1) // 2
    if step_count < bit_count:
        # A linear scan from the minimum rank needs fewer passes than bisection.
        lower = upper = full_like(ranks, -1)
        for step in range(sets.sizes[run] // 2 + 1):
            next_rank = _find_next_rank(ranks, tile_offset, sets, run, upper, missing_rank)
            lower = where(full_like(ranks, 2 * step) < observed_count, next_rank, lower)
            upper = where(full_like(ranks, 2 * step - 1) < observed_count, next_rank, upper)
        return lower, upper
    lower = lower_count = full_like(ranks, 0)
    for bit in range(bit_count - 1, -1, -1):
        candidate = lower + full_like(ranks, 1 << bit)
        below_count = _count_ranks_below(ranks, tile_offset, sets, run, candidate)
        is_in_lower_half = below_count < observed_count - below_count
        lower = where(is_in_lower_half, candidate, lower)
        lower_count = where(is_in_lower_half, below_count, lower_count)
    is_odd = observed_count - lower_count - lower_count == full_like(ranks, 1)
    return lower, where(
        is_odd, lower, _find_next_rank(ranks, tile_offset, sets, run, lower, missing_rank)
    )


@helper
def _gather_medians(
    sorted_values: FloatArray, middle_ranks: IntArray, has_even_count: bool, out: FloatArray
) -> None:
    for lane in range(WIDE_LANES):
        out[lane] = sorted_values[np.uint32(middle_ranks[1, lane]), lane]
    for lane in range(WIDE_LANES if has_even_count else 0):
        out[lane] = np.float32(0.5) * (
            out[lane] + sorted_values[np.uint32(middle_ranks[0, lane]), lane]
        )


@kernel
def threshold_medians(
    sorted_values: FloatArray,
    ranks: IntArray,
    missing_rank: int,
    source: IndexSetBatch,
    target: IndexSetBatch,
    run_indices: IntArray,
    rule: RuleFields,
    scores: FloatArray,
    middle_ranks: IntArray,
    changes: FloatArray,
) -> None:
    """Score the columns by medians and apply `rule`, for `len(scores)` runs at a time.

    `scores` and `middle_ranks` are work buffers.
    """
    _, tile_count, row_count, _ = ranks.shape
    bit_count = int(np.ceil(np.log2(row_count)))
    missing_ranks, last_rank = full_like(ranks, missing_rank), full_like(ranks, row_count - 1)
    for start in range(0, len(run_indices), len(scores)):
        stop = min(len(run_indices), start + len(scores))
        for tile in range(tile_count):
            for i in range(start, stop):
                run = run_indices[i]
                matrix = source.matrix_indices[run]
                tile_offset = (matrix * tile_count + tile) * row_count
                lower, upper = _find_middle_ranks(
                    ranks, tile_offset, source, run, missing_ranks, bit_count
                )
                # A column without an observed value in the set has NaN at its last rank.
                store_vector(middle_ranks, 0, where(upper == missing_ranks, last_rank, lower))
                store_vector(middle_ranks, 1, where(upper == missing_ranks, last_rank, upper))
                out = scores[i - start, tile * WIDE_LANES :]
                if source.sizes[run]:
                    _gather_medians(
                        sorted_values[matrix, tile], middle_ranks, to_bits(lower < upper) != 0, out
                    )
                else:
                    store_vector(out, 0, full_like(out, np.nan))
        apply_threshold_rule(scores, target, run_indices, start, stop, rule, changes)
