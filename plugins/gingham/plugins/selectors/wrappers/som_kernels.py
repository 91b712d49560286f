"""Numba kernels for Kohonen's batch training of self-organizing maps."""

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.backends.jit import helper, kernel


@kernel
def count_classes_per_node(
    batch: FloatArray,
    labels: IntArray,
    initial_rows: IntArray,
    neighborhoods: FloatArray,
    node_buffers: FloatArray,
    row_buffers: FloatArray,
    best_matching_units: IntArray,
    class_counts: IntArray,
) -> None:
    """Train one map per subset, and count the rows of each class that map to each node.

    Parameters
    ----------
    batch : FloatArray of shape (subset_count, subset_size, row_count)
        The z-scores of each subset.
    labels : IntArray of shape (subset_count, row_count)
        Class indices.
    initial_rows : IntArray of shape (node_count,)
        The row whose values initialize each node.
    neighborhoods : FloatArray of shape (epoch_count, node_count, node_count)
        The neighborhood weight of each pair of nodes.
    node_buffers : FloatArray of shape (2, subset_size + 1, node_count)
    row_buffers : FloatArray of shape (2, row_count)
    best_matching_units : IntArray of shape (row_count,)
        These three arrays are scratch buffers.
    class_counts : IntArray of shape (subset_count, node_count, class_count)
        The output, which must be initialized to 0.
    """
    codebook, sums = node_buffers[0], node_buffers[1]
    for subset_index in range(len(batch)):
        values = batch[subset_index]
        for feature in range(len(values)):
            for node in range(len(initial_rows)):
                codebook[feature, node] = values[feature, initial_rows[node]]
        for epoch in range(len(neighborhoods)):
            _assign_rows(values, codebook, row_buffers[0], row_buffers[1], best_matching_units)
            _update_codebook(values, best_matching_units, neighborhoods[epoch], sums, codebook)
        _assign_rows(values, codebook, row_buffers[0], row_buffers[1], best_matching_units)
        for row in range(len(best_matching_units)):
            class_counts[subset_index, best_matching_units[row], labels[subset_index, row]] += 1


@helper
def _assign_rows(
    values: FloatArray,
    codebook: FloatArray,
    distances: FloatArray,
    min_distances: FloatArray,
    best_matching_units: IntArray,
) -> None:
    """Write each row's nearest node, by squared Euclidean distance, to `best_matching_units`."""
    for row in range(len(best_matching_units)):
        min_distances[row], distances[row] = np.inf, 0
    for node in range(codebook.shape[1]):
        for feature in range(len(values)):
            column, center = values[feature], codebook[feature, node]
            for row in range(len(best_matching_units)):
                distances[row] += (column[row] - center) * (column[row] - center)
        for row in range(len(best_matching_units)):
            best_matching_units[row] = (
                np.uint32(node) if distances[row] < min_distances[row] else best_matching_units[row]
            )
            min_distances[row], distances[row] = min(distances[row], min_distances[row]), 0


@helper
def _update_codebook(
    values: FloatArray,
    best_matching_units: IntArray,
    neighborhood: FloatArray,
    sums: FloatArray,
    codebook: FloatArray,
) -> None:
    """Set each node to the mean of the rows, weighted by `neighborhood[node, row's unit]`."""
    feature_count, node_count = len(values), len(neighborhood)
    # Index `feature_count` of `sums` and `codebook` contains the total weights.
    for i in range(feature_count + 1):
        for node in range(node_count):
            sums[i, node] = codebook[i, node] = 0
    for row in range(len(best_matching_units)):
        sums[feature_count, best_matching_units[row]] += np.float32(1)
        for feature in range(feature_count):
            sums[feature, best_matching_units[row]] += values[feature, row]
    for i in range(feature_count, -1, -1):
        for node in range(node_count):
            total = np.float32(0)
            for neighbor in range(node_count):
                total += neighborhood[node, neighbor] * sums[i, neighbor]
            codebook[i, node] = (
                total if i == feature_count else total / codebook[feature_count, node]
            )
