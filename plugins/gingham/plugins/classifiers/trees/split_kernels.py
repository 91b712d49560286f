"""The search for a node's best split: sample features, propose thresholds, and compare gains."""

from typing import NamedTuple, Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from gingham.backends import GOLDEN_GAMMA, FloatArray, IntArray, mix_bits
from gingham.backends.jit import helper
from gingham.plugins.classifiers.trees.impurity_kernels import (
    compute_entropy_gains,
    compute_gini_gains,
)
from gingham.plugins.classifiers.trees.structures import TreeParameters

GAIN_TOLERANCE = np.float32(1e-6)
"""Gains that differ by less than this are tied, and the first split is chosen."""
_SPLITS_PER_BATCH = 1024
# Batches are padded to a multiple of this: scoring a few stale splits is faster than the scalar
# remainder of a vectorized loop.
_SIMD_WIDTH = 8
_mix_bits = helper(mix_bits)

type Split = tuple[np.float32, int | np.intp, np.float32]
"""The gain, the feature index and the threshold of a split."""


class SortedFeatures(NamedTuple):
    """The training values, presorted by feature.

    Attributes
    ----------
    values : FloatArray of shape (feature_count, row_count)
    order : IntArray of shape (feature_count, row_count)
        The row indices that sort each feature. Empty with random thresholds, which need no order.
    ranks : IntArray of the shape of `order`
        The inverse permutations of `order`. Uninitialized until `fill_ranks` is called.
    """

    values: FloatArray
    order: IntArray
    ranks: IntArray

    @classmethod
    def from_values(cls, values: FloatArray, parameters: TreeParameters) -> Self:
        """Sort `values` of shape (feature_count, row_count), if `parameters` require it."""
        order = np.argsort(
            values[:0] if parameters.uses_random_thresholds else values, axis=1
        ).astype(np.uint32)
        return cls(values, order, np.empty_like(order))


class NodeSamples(NamedTuple):
    """The training samples in one node.

    Attributes
    ----------
    rows : IntArray of shape (node_row_count,)
        Row indices, sorted by class.
    class_offsets : IntArray of shape (class_count,)
        The end of each class in `rows`.
    class_weights : IntArray of shape (class_count,)
        The total weight of each class in the node.
    sample_weights : IntArray of shape (class_count, row_count)
        The fixed-point weight of every training row under its class, and 0 under other classes.
    """

    rows: IntArray
    class_offsets: IntArray
    class_weights: IntArray
    sample_weights: IntArray


class SplitBuffers(NamedTuple):
    """The preallocated arrays of the split search, which scores a batch of splits at a time.

    Attributes
    ----------
    features : IntArray of shape (capacity,)
        The features of the current batch.
    thresholds : FloatArray of shape (capacity,)
        With random thresholds, the threshold of each split.
    boundary_rows : IntArray of shape (capacity,)
        With an exhaustive search, the row with the highest value that each split sends left.
    left_weights : IntArray of shape (class_count, capacity)
        The weight of each class that each split sends left.
    left_totals : IntArray of shape (capacity,)
    gains : FloatArray of shape (capacity,)
    node_values : FloatArray of shape (row_count,)
        One feature's values in the node.
    rank_bitset : IntArray of shape (row_count // 64 + 1,)
        The buffer of `_sort_rows`, which is all zeros between calls.
    feature_permutation : IntArray of shape (feature_count,)
        All feature indices, with those that the current node has sampled at the front.
    random_state : IntArray of shape (1,)
        The state of the SplitMix64 generator.
    """

    features: IntArray
    thresholds: FloatArray
    boundary_rows: IntArray
    left_weights: IntArray
    left_totals: IntArray
    gains: FloatArray
    node_values: FloatArray
    rank_bitset: IntArray
    feature_permutation: IntArray
    random_state: IntArray

    @classmethod
    def from_shape(cls, feature_count: int, row_count: int, class_count: int, seed: int) -> Self:
        """Allocate the buffers for a training set, and seed the random generator."""
        capacity = _SPLITS_PER_BATCH + row_count + _SIMD_WIDTH
        return cls(
            features=np.empty(capacity, np.uint32),
            thresholds=np.empty(capacity, np.float32),
            boundary_rows=np.empty(capacity, np.uint32),
            left_weights=np.zeros((class_count, capacity), np.int32),
            left_totals=np.empty(capacity, np.int32),
            gains=np.empty(capacity, np.float32),
            node_values=np.empty(row_count, np.float32),
            rank_bitset=np.zeros(row_count // 64 + 1, np.uint64),
            feature_permutation=np.arange(feature_count, dtype=np.uint32),
            random_state=np.array([seed], np.uint64),
        )


@helper
def fill_ranks(data: SortedFeatures) -> None:
    """Compute `data.ranks` from `data.order`."""
    for feature in range(len(data.order)):
        for rank in range(data.order.shape[1]):
            data.ranks[feature, data.order[feature, rank]] = rank


@helper
def find_best_split(
    data: SortedFeatures, node: NodeSamples, parameters: TreeParameters, buffers: SplitBuffers
) -> Split:
    """Find the split of `node` with the largest impurity decrease.

    Parameters
    ----------
    data : SortedFeatures
    node : NodeSamples
    parameters : TreeParameters
        A feature that is constant in the node does not count toward `max_features`.
    buffers : SplitBuffers

    Returns
    -------
    gain : numpy.float32
    feature : int
        -1 if the node has no valid split.
    threshold : numpy.float32
    """
    best_split: Split = np.float32(-1), -1, np.float32(0)
    splits_per_feature = 1 if parameters.uses_random_thresholds else len(node.rows)
    feature_count, sampled_count = len(buffers.feature_permutation), 0
    # All splits of two rows have the same gain, so one feature suffices.
    remaining_count = 1 if len(node.rows) == 2 else parameters.max_features or feature_count
    while remaining_count and sampled_count < feature_count:
        batch_size = 0  # In features.
        while (
            batch_size < remaining_count
            and sampled_count < feature_count
            and batch_size * splits_per_feature < _SPLITS_PER_BATCH
        ):
            feature = buffers.features[batch_size] = (
                _sample_feature(buffers, sampled_count)
                if parameters.max_features
                else buffers.feature_permutation[sampled_count]
            )
            sampled_count += 1
            if parameters.uses_random_thresholds:
                batch_size += _propose_random_split(data.values[feature], node, buffers, batch_size)
            else:
                batch_size += _propose_all_splits(
                    data, feature, node, buffers, batch_size * splits_per_feature
                )
        remaining_count -= batch_size
        gains = buffers.gains[: -(-batch_size * splits_per_feature // _SIMD_WIDTH) * _SIMD_WIDTH]
        if parameters.uses_gini:
            compute_gini_gains(buffers.left_weights, node.class_weights, buffers.left_totals, gains)
        else:
            compute_entropy_gains(
                buffers.left_weights, node.class_weights, buffers.left_totals, gains
            )
        if parameters.uses_random_thresholds:
            best_split = _select_random_split(best_split, buffers, batch_size)
        else:
            best_split = _select_exhaustive_split(
                best_split,
                data.values,
                buffers,
                batch_size,
                splits_per_feature,
                parameters.min_samples_leaf,
            )
    return best_split


@helper
def _draw_random_bits(buffers: SplitBuffers) -> np.uint64:
    """Return a uniform random integer in [0, 2**32)."""
    buffers.random_state[0] += GOLDEN_GAMMA
    return np.uint64(_mix_bits(buffers.random_state[0]) >> np.uint64(32))


@helper
def _sample_feature(buffers: SplitBuffers, sampled_count: int) -> np.uint32:
    """Sample a feature without replacement, by one step of a Fisher-Yates shuffle."""
    permutation, i = buffers.feature_permutation, np.uint64(sampled_count)
    j = i + (
        _draw_random_bits(buffers) * np.uint64(len(permutation) - sampled_count) >> np.uint64(32)
    )
    permutation[i], permutation[j] = permutation[j], permutation[i]
    return np.uint32(permutation[i])


@helper
def _propose_random_split(
    values: FloatArray, node: NodeSamples, buffers: SplitBuffers, split_index: int
) -> bool:
    """Store a split whose threshold is uniform on the range of `values` in `node`.

    Return whether the feature varies in the node. If not, the caller discards the split.
    """
    low = high = values[node.rows[0]]
    for i in range(len(node.rows)):
        value = buffers.node_values[i] = values[node.rows[i]]
        low, high = value if value < low else low, value if value > high else high
    threshold = buffers.thresholds[split_index] = _interpolate_threshold(
        low, high, np.float32(_draw_random_bits(buffers) * 2.0**-32)
    )
    start = np.uint64(0)
    for label in range(len(node.class_offsets)):
        weights, left_weight = node.sample_weights[label], 0
        for i in range(start, node.class_offsets[label]):
            left_weight += weights[node.rows[i]] * (buffers.node_values[i] <= threshold)
        buffers.left_weights[label, split_index], start = left_weight, node.class_offsets[label]
    return bool(low < high)


@helper
def _propose_all_splits(
    data: SortedFeatures, feature: np.uint32, node: NodeSamples, buffers: SplitBuffers, offset: int
) -> bool:
    """Store one split after each row of `node`, in order of `feature`, starting at `offset`.

    Return whether the feature varies in the node. If not, the caller discards the splits.
    """
    rows = buffers.boundary_rows[offset : offset + len(node.rows)]
    _sort_rows(node.rows, data.order[feature], data.ranks[feature], buffers.rank_bitset, rows)
    for label in range(len(node.class_weights)):
        weights, left_weights, cumulative_weight = (
            node.sample_weights[label],
            buffers.left_weights[label, offset:],
            0,
        )
        for i in range(len(rows)):
            cumulative_weight += weights[rows[i]]
            left_weights[i] = cumulative_weight
    return bool(data.values[feature, rows[0]] < data.values[feature, rows[-1]])


@helper
def _sort_rows(
    rows: IntArray, order: IntArray, ranks: IntArray, bitset: IntArray, result: IntArray
) -> None:
    """Sort `rows` into `result` in linear time: set their `ranks` in `bitset`, then scan it."""
    if len(rows) == len(order):
        for i in range(len(order)):
            result[i] = order[i]
        return
    one, output_index = np.uint64(1), np.uint64(0)
    for i in range(len(rows)):
        rank = np.uint64(ranks[rows[i]])
        bitset[rank >> np.uint64(6)] |= one << (rank & np.uint64(63))
    for word_index in range(len(bitset)):
        bits, bitset[word_index] = bitset[word_index], 0
        while bits:
            result[output_index] = order[np.uint64(64 * word_index) + trailing_zeros(bits)]
            bits, output_index = bits & (bits - one), output_index + one


@helper
def _select_random_split(best_split: Split, buffers: SplitBuffers, batch_size: int) -> Split:
    """Return the best of `best_split` and a batch with one random split per feature."""
    for i in range(batch_size):
        if buffers.gains[i] > best_split[0] + GAIN_TOLERANCE:
            best_split = buffers.gains[i], np.intp(buffers.features[i]), buffers.thresholds[i]
    return best_split


@helper
def _select_exhaustive_split(
    best_split: Split,
    values: FloatArray,
    buffers: SplitBuffers,
    batch_size: int,
    splits_per_feature: int,
    min_samples_leaf: int,
) -> Split:
    """Return the best of `best_split` and a batch with all splits of each feature.

    A split between equal values is invalid. Only the few that improve on `best_split` are checked.
    """
    for batch_index in range(batch_size):
        start, feature = (
            batch_index * splits_per_feature + min_samples_leaf - 1,
            np.intp(buffers.features[batch_index]),
        )
        gains, rows, min_gain = (
            buffers.gains[start:],
            buffers.boundary_rows[start:],
            best_split[0] + GAIN_TOLERANCE,
        )
        for i in range(splits_per_feature - 2 * min_samples_leaf + 1):
            if gains[i] > min_gain:
                low, high = values[feature, rows[i]], values[feature, rows[i + 1]]
                if low < high:
                    best_split = (
                        gains[i],
                        feature,
                        _interpolate_threshold(low, high, np.float32(0.5)),
                    )
                    min_gain = gains[i] + GAIN_TOLERANCE
    return best_split


@helper
def _interpolate_threshold(low: np.float32, high: np.float32, fraction: np.float32) -> np.float32:
    """Return a threshold that is below `high` even after rounding, so that no child is empty."""
    threshold = low + fraction * (high - low)
    return threshold if threshold < high else low
