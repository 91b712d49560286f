"""Application of a `ThresholdRule`, which follows every column reduction.

NaN marks a column without a score, including the padding of the last tile.
"""

import numpy as np

from gingham.backends.jit import helper
from gingham.backends.numpy.simd import (
    WIDE_LANES,
    Scalar,
    count_trailing_zeros,
    full_like,
    load_wide,
    reduce_sum,
    to_bits,
    where,
)
from gingham.backends.primitives.dense import HASH_MULTIPLIER, IndexSetBatch, Weighting
from gingham.backends.types import FloatArray, IntArray

type RuleFields = tuple[FloatArray, IntArray, FloatArray, int]
"""The fields of a `ThresholdRule`, with `weighting` as a plain integer."""

_SIGNED, _UNIT = int(Weighting.SIGNED), int(Weighting.UNIT)


@helper
def _compute_shifted_moments(
    scores: FloatArray, origin: Scalar, complete_tile_count: int
) -> tuple[Scalar, Scalar, Scalar]:
    """Return the count, sum and sum of squares of `scores - origin`, ignoring NaN.

    The first `complete_tile_count` tiles are not checked for NaN.
    """
    zero = sums = sum_of_squares = counts = full_like(scores, 0)
    shift = full_like(scores, origin)
    for tile in range(complete_tile_count):
        deviations = load_wide(scores, tile) - shift
        sums, sum_of_squares = sums + deviations, sum_of_squares + deviations * deviations
    for tile in range(complete_tile_count, len(scores) // WIDE_LANES):
        deviations = load_wide(scores, tile) - shift
        counts = counts + where(deviations == deviations, full_like(scores, 1), zero)
        deviations = where(deviations == deviations, deviations, zero)
        sums, sum_of_squares = sums + deviations, sum_of_squares + deviations * deviations
    return (
        np.float64(reduce_sum(counts)) + complete_tile_count * WIDE_LANES,
        reduce_sum(sums),
        reduce_sum(sum_of_squares),
    )


@helper
def _compute_mean_and_sd(scores: FloatArray) -> tuple[Scalar, Scalar]:
    origin, complete_tile_count = np.float32(0), len(scores) // WIDE_LANES - 1
    for _ in range(3):
        count, sums, sum_of_squares = _compute_shifted_moments(scores, origin, complete_tile_count)
        offset = sums / count
        mean, variance = origin + offset, (sum_of_squares - sums * offset) / (count - 1)
        if np.isnan(offset):
            complete_tile_count = 0
        elif offset * offset > variance:
            # Cancellation lost precision, so repeat with the mean as the origin.
            origin = np.float32(mean)
        else:
            break
    return mean, np.sqrt(variance)


@helper
def _select_columns(scores: FloatArray, low: Scalar, high: Scalar, indices: IntArray) -> int:
    """Write the columns that score outside [low, high] to `indices`, and return their number.

    Their scores are compacted to the front of `scores`.
    """
    size = 0
    lower_bounds, upper_bounds = full_like(scores, low), full_like(scores, high)
    for tile in range(len(scores) // WIDE_LANES):
        values = load_wide(scores, tile)
        bits = to_bits((values < lower_bounds) | (values > upper_bounds))
        while bits:
            column = np.uintp(tile * WIDE_LANES + count_trailing_zeros(bits))
            indices[np.uintp(size)], scores[np.uintp(size)] = column, scores[column]
            size += 1
            bits &= bits - np.uint64(1)
    return size


@helper
def _to_magnitude_bits(value: Scalar) -> Scalar:
    """Return an integer that orders as `abs(value)` does: only an integer maximum vectorizes."""
    return np.uint32(np.float32(value).view(np.uint32) & np.uint32(0x7FFFFFFF))


@helper
def _assign_weights(
    target: IndexSetBatch, run: int, size: int, scores: FloatArray, weighting: int
) -> Scalar:
    """Store the weights of `run` in `target`, and return their maximum absolute change."""
    indices, weights = target.indices[run], target.weights[run]
    max_magnitude = _to_magnitude_bits(1e-30)
    for i in range(size):
        max_magnitude = max(max_magnitude, _to_magnitude_bits(scores[i]))
    divisor = np.uint32(max_magnitude).view(np.float32)
    l1_norm, max_change, set_hash = np.float32(0), np.uint32(0), np.uint64(0)
    for i in range(size):
        weight = np.float32(1) if weighting == _UNIT else scores[i] / divisor
        weight = weight if weighting == _SIGNED else abs(weight)
        max_change = max(max_change, _to_magnitude_bits(weight - weights[i]))
        weights[i] = weight
        l1_norm += abs(weight)
        code = np.uint32(np.uint32(2 * indices[i] + 1 + (weight < 0)) * HASH_MULTIPLIER)
        set_hash += np.uint64(code) * np.uint32(code ^ (code >> np.uint32(15)))
    target.sizes[run], target.l1_norms[run], target.hashes[run] = size, l1_norm, set_hash
    return np.uint32(max_change).view(np.float32)


@helper
def apply_threshold_rule(
    group_scores: FloatArray,
    target: IndexSetBatch,
    run_indices: IntArray,
    start: int,
    stop: int,
    rule: RuleFields,
    changes: FloatArray,
) -> None:
    """Apply `rule` to `run_indices[start:stop]`, whose scores are the rows of `group_scores`.

    The selected columns are written to `target`, and the weight changes to `changes[start:stop]`.
    """
    threshold, side, scale, weighting = rule
    for i in range(start, stop):
        scores = group_scores[i - start]
        mean, sd = _compute_mean_and_sd(scores)
        radius = threshold[i] * (sd if np.isnan(scale[i]) else scale[i])
        low = -np.inf if side[i] > 0 else mean - radius
        high = np.inf if side[i] < 0 else mean + radius
        size = _select_columns(scores, low, high, target.indices[run_indices[i]])
        changes[i] = _assign_weights(target, run_indices[i], size, scores, weighting)
