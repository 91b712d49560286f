"""Curveball trades on bit-packed vectors and on index lists.

The *pool* of a trade is the set of nonzeros that exactly one of the two vectors has.
"""

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.simd import Scalar, count_set_bits, count_trailing_zeros
from gingham.backends.primitives.binary import REJECTION_SAMPLING_THRESHOLD
from gingham.backends.random import GOLDEN_GAMMA, mix_bits
from gingham.backends.types import IntArray

_mix_bits = helper(mix_bits)
_ONE, _HALF_WORD_BITS = np.uint64(1), np.uint64(32)


@helper
def _to_bounded_integer(bits: Scalar, limit: int) -> Scalar:
    """Map random `bits` to an integer in [0, limit)."""
    return np.int64(((bits >> _HALF_WORD_BITS) * np.uint64(limit)) >> _HALF_WORD_BITS)


@helper
def _move_ranked_bit(source: IntArray, target: IntArray, rank: int) -> None:
    """Move the bit with index `rank`, among those set only in `source`, to `target`."""
    word = np.uint64(0)
    while rank >= count_set_bits(source[word] & ~target[word]):
        rank -= count_set_bits(source[word] & ~target[word])
        word += _ONE
    exclusive_bits = source[word] & ~target[word]
    for _ in range(rank):
        exclusive_bits &= exclusive_bits - _ONE
    bit = exclusive_bits & (~exclusive_bits + _ONE)
    source[word] ^= bit
    target[word] ^= bit


@helper
def _try_move_bit(source: IntArray, target: IntArray, bit_index: int) -> Scalar:
    """Move the bit at `bit_index` if it is set only in `source`, and return whether it was."""
    word = bit_index >> 6
    bit = source[word] & ~target[word] & (_ONE << np.uint64(bit_index & 63))
    source[word] ^= bit
    target[word] ^= bit
    return bit != 0


@helper
def _trade_words(
    smaller: IntArray, larger: IntArray, quota: int, pool_size: int, state: Scalar
) -> None:
    """Assign the pool by Bernoulli draws, then move random bits until `smaller` has `quota`.

    Both steps are symmetric in the bits of the pool, so all outcomes are equally likely.
    """
    # A bit is assigned to `smaller` with the probability numerator / 2^precision. The precision is
    # increased until the expected count is within sampling error of `quota`.
    precision, numerator, assigned_count = 1, 1, 0
    while (quota - (pool_size * numerator >> precision)) ** 2 > quota + 4:
        precision += 1
        numerator = ((quota << (precision + 1)) + pool_size) // (2 * pool_size)
    for word in range(len(smaller)):
        common_bits = smaller[word] & larger[word]
        pool_bits = smaller[word] ^ larger[word]
        assigned_bits: Scalar = np.uint64(0)
        for digit in range(precision):
            state += GOLDEN_GAMMA
            assigned_bits = (
                assigned_bits | _mix_bits(state)
                if numerator >> digit & 1
                else assigned_bits & _mix_bits(state)
            )
        assigned_bits &= pool_bits
        smaller[word], larger[word] = (
            common_bits | assigned_bits,
            common_bits | (pool_bits ^ assigned_bits),
        )
        assigned_count += count_set_bits(assigned_bits)
    source, target = (smaller, larger) if assigned_count > quota else (larger, smaller)
    source_count, source_quota = (
        (assigned_count, quota)
        if assigned_count > quota
        else (pool_size - assigned_count, pool_size - quota)
    )
    while source_count > source_quota:
        state += GOLDEN_GAMMA
        if source_count > REJECTION_SAMPLING_THRESHOLD:
            source_count -= _try_move_bit(
                source, target, _to_bounded_integer(_mix_bits(state), 64 * len(smaller))
            )
        else:
            _move_ranked_bit(source, target, _to_bounded_integer(_mix_bits(state), source_count))
            source_count -= 1


@kernel
def trade_bits(bits: IntArray, pairs: IntArray, keys: IntArray) -> None:
    """Perform the trades of `BinaryPrimitives.trade_bits`."""
    for matrix in range(len(bits)):
        for pair in range(pairs.shape[1] // 2):
            first = bits[matrix, pairs[matrix, 2 * pair]]
            second = bits[matrix, pairs[matrix, 2 * pair + 1]]
            first_only_count = pool_size = 0
            for word in range(len(first)):
                first_only_count += count_set_bits(first[word] & ~second[word])
                pool_size += count_set_bits(first[word] ^ second[word])
            if 0 < first_only_count < pool_size:
                state = _mix_bits(keys[matrix] + np.uint64(pair) * GOLDEN_GAMMA)
                smaller, larger = (
                    (first, second) if 2 * first_only_count <= pool_size else (second, first)
                )
                _trade_words(
                    smaller,
                    larger,
                    min(first_only_count, pool_size - first_only_count),
                    pool_size,
                    state,
                )


@helper
def _merge_indices(
    indices: IntArray, offsets: IntArray, first: int, second: int, merged: IntArray
) -> Scalar:
    """Write the sorted union of two vectors to `merged`, and return its length.

    An entry is twice the minor index, plus 1 if both vectors contain it.
    """
    a, a_stop = np.uint64(offsets[first]), np.uint64(offsets[first + 1])
    b, b_stop = np.uint64(offsets[second]), np.uint64(offsets[second + 1])
    count = np.uint64(0)
    while a < a_stop and b < b_stop:
        x = np.int64(indices[a])
        # Sign masks replace branches, which would be mispredicted.
        difference = indices[b] - x
        merged[count] = 2 * (x + (difference & (difference >> 63))) + (difference == 0)
        a = a + np.uint64(1 + (difference >> 63))
        b = b + np.uint64(1 + (-difference >> 63))
        count = count + _ONE
    for index in indices[a:a_stop] if a < a_stop else indices[b:b_stop]:
        merged[count], count = 2 * index, count + _ONE
    return np.int64(count)


@helper
def _distribute_pool(
    merged: IntArray, traded: IntArray, offsets: IntArray, first: int, second: int, state: Scalar
) -> None:
    """Assign each pool entry to `first` with the probability remaining quota / remaining pool."""
    a, b = offsets[first], offsets[second]
    quota = len(merged) - (offsets[second + 1] - b)
    pool_size = quota + len(merged) - (offsets[first + 1] - a)
    for code in merged:
        if code & 1:
            traded[np.uint64(a)] = traded[np.uint64(b)] = code >> 1
            a, b = a + 1, b + 1
            continue
        state += GOLDEN_GAMMA
        to_first = (_to_bounded_integer(_mix_bits(state), pool_size) - quota) >> 63  # -1 or 0
        traded[np.uint64(b + (to_first & (a - b)))] = code >> 1
        a, b, quota, pool_size = a - to_first, b + 1 + to_first, quota + to_first, pool_size - 1


@kernel
def trade_lists(
    offsets: IntArray,
    indices: IntArray,
    pairs: IntArray,
    keys: IntArray,
    merged: IntArray,
    traded: IntArray,
) -> None:
    """Write the traded `indices` to `traded`; `merged` is a work buffer."""
    for matrix in range(len(indices)):
        for pair in range((pairs.shape[1] + 1) // 2):
            # An unpaired last vector trades with itself, which copies it.
            first = pairs[matrix, 2 * pair]
            second = pairs[matrix, min(2 * pair + 1, pairs.shape[1] - 1)]
            state = _mix_bits(keys[matrix] + np.uint64(pair) * GOLDEN_GAMMA)
            count = _merge_indices(indices[matrix], offsets, first, second, merged)
            _distribute_pool(merged[:count], traded[matrix], offsets, first, second, state)


@kernel
def unpack_bits(bits: IntArray, indices: IntArray) -> None:
    """Write the minor index of each set bit to `indices`."""
    for matrix in range(len(bits)):
        output_index = np.uint64(0)
        for major_index in range(bits.shape[1]):
            for word in range(bits.shape[2]):
                remaining_bits = bits[matrix, major_index, word]
                while remaining_bits:
                    indices[matrix, output_index] = 64 * word + count_trailing_zeros(remaining_bits)
                    output_index = output_index + _ONE
                    remaining_bits = remaining_bits & (remaining_bits - _ONE)
