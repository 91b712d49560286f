"""Numba kernels of the Cheng-Church search.

As in the paper, a node is a row or a column. `cross_*` names refer to the other axis, so the same
code handles columns when it receives the transpose.
"""

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.backends.jit import helper, kernel

BIN_COUNT = 128  # in the histogram of the differences between two nodes
BINS_PER_WINDOW = 3
BUCKET_COUNT = 2**16


@helper
def _compute_residue_norm(
    vector: FloatArray,
    node_sum: float,
    cross_nodes: IntArray,
    cross_sums: FloatArray,
    node_count: int,
) -> float:
    """Return the norm of one node's residues. `cross_sums` are sums over `node_count` nodes."""
    mean, reciprocal, total, sum_of_squares = node_sum / len(cross_nodes), 1 / node_count, 0.0, 0.0
    for cross_node in cross_nodes:
        deviation = vector[cross_node] - mean - cross_sums[cross_node] * reciprocal
        total += deviation
        sum_of_squares += deviation * deviation
    norm: float = np.sqrt(max(sum_of_squares - total * total / len(cross_nodes), 0.0))
    return norm


@helper
def _find_max_residue(
    values: FloatArray,
    nodes: IntArray,
    bounds: FloatArray,
    sums: FloatArray,
    cross_nodes: IntArray,
    cross_sums: FloatArray,
) -> int:
    """Return the index in `nodes` of the largest residue norm.

    Only nodes whose upper bound exceeds the running maximum are evaluated, highest bound first.
    """
    max_bound_index = 0
    for i in range(len(nodes)):
        if bounds[i] > bounds[max_bound_index]:
            max_bound_index = i
    max_index, max_norm = max_bound_index, -1.0
    for step in range(-1, len(nodes)):
        i = max_bound_index if step < 0 else step
        if bounds[i] > max_norm:
            node = nodes[i]
            bounds[i] = _compute_residue_norm(
                values[node], sums[node], cross_nodes, cross_sums, len(nodes)
            )
            if bounds[i] > max_norm:
                max_index, max_norm = i, bounds[i]
    return max_index


@helper
def _delete_node(
    values: FloatArray,
    index: int,
    nodes: IntArray,
    bounds: FloatArray,
    cross_nodes: IntArray,
    cross_bounds: FloatArray,
    cross_sums: FloatArray,
) -> float:
    """Overwrite `nodes[index]` with the last node, and return the decrease in squared residues."""
    vector, node_count = values[nodes[index]], len(nodes)
    norm: float = bounds[index]
    effect = 0.0
    for cross_node in cross_nodes:
        effect += (vector[cross_node] - cross_sums[cross_node] / node_count) / len(cross_nodes)
    for i in range(len(cross_nodes)):
        cross_node = cross_nodes[i]
        residue = vector[cross_node] - cross_sums[cross_node] / node_count - effect
        decrease = residue * residue * node_count / (node_count - 1)
        cross_bounds[i] = np.sqrt(max(cross_bounds[i] ** 2 - decrease, 0.0))
        cross_sums[cross_node] -= vector[cross_node]
    nodes[index], bounds[index] = nodes[node_count - 1], bounds[node_count - 1]
    for i in range(node_count):
        bounds[i] += norm / (node_count - 1)  # the distance by which the mean vector moved
    return norm * norm * node_count / (node_count - 1)


@kernel
def delete_single_nodes(
    values: tuple[FloatArray, ...],
    nodes: tuple[IntArray, ...],
    sums: tuple[FloatArray, ...],
    bounds: tuple[FloatArray, ...],
    sizes: IntArray,
    delta: float,
) -> None:
    """Delete the node of largest mean squared residue until the block's is at most `delta`.

    This is Algorithm 1, single node deletion. All arguments but `delta` are pairs, for rows and
    for columns, and all of those but `values` are modified in place.

    Parameters
    ----------
    values : tuple of FloatArray
        The residues, of shape (row_count, column_count), and their transpose.
    nodes : tuple of IntArray of shapes (row_count,) and (column_count,)
        The first `sizes[axis]` entries are the remaining nodes.
    sums : tuple of FloatArray of shapes (row_count,) and (column_count,)
        Every node's sum over the remaining nodes of the other axis.
    bounds : tuple of FloatArray of shapes (row_count,) and (column_count,)
        On entry the norms of the nodes' residues, and afterward upper bounds on them.
    sizes : IntArray of shape (2,)
    delta : float
    """
    sum_of_squares = 0.0
    for norm in bounds[0]:
        sum_of_squares += norm * norm
    while sum_of_squares > delta * sizes[0] * sizes[1] and min(sizes[0], sizes[1]) > 1:
        max_axis, max_index, max_mean_square = 0, 0, -1.0
        for axis in range(2):
            active_nodes, cross_nodes = (
                nodes[axis][: sizes[axis]],
                nodes[1 - axis][: sizes[1 - axis]],
            )
            index = _find_max_residue(
                values[axis], active_nodes, bounds[axis], sums[axis], cross_nodes, sums[1 - axis]
            )
            if bounds[axis][index] ** 2 / len(cross_nodes) > max_mean_square:
                max_axis, max_index, max_mean_square = (
                    axis,
                    index,
                    bounds[axis][index] ** 2 / len(cross_nodes),
                )
        active_nodes, cross_nodes = (
            nodes[max_axis][: sizes[max_axis]],
            nodes[1 - max_axis][: sizes[1 - max_axis]],
        )
        sum_of_squares -= _delete_node(
            values[max_axis],
            max_index,
            active_nodes,
            bounds[max_axis],
            cross_nodes,
            bounds[1 - max_axis],
            sums[1 - max_axis],
        )
        sizes[max_axis] -= 1


@kernel
def find_difference_peaks(
    vectors: FloatArray,
    first_indices: IntArray,
    second_indices: IntArray,
    bin_indices: IntArray,
    counts: IntArray,
    peak_z_scores: FloatArray,
    peak_centers: FloatArray,
) -> None:
    """Find the most prominent window of width 1 in the histogram of every pair's differences.

    Parameters
    ----------
    vectors : FloatArray of shape (vector_count, length)
    first_indices, second_indices : IntArray of shape (pair_count,)
        The differences are `vectors[second] - vectors[first]`.
    bin_indices : IntArray of shape (length,)
        A uint8 buffer.
    counts : IntArray of shape (BIN_COUNT,)
        A buffer for the cumulative histogram.
    peak_z_scores : FloatArray of shape (pair_count,)
        Output: the excess of the window's count over that of the adjacent windows, in SDs.
    peak_centers : FloatArray of shape (pair_count,)
        Output: the center of the window.
    """
    for pair in range(len(first_indices)):
        first, second = vectors[first_indices[pair]], vectors[second_indices[pair]]
        for i in range(len(first)):
            k = (second[i] - first[i]) * np.float32(BINS_PER_WINDOW) + np.float32(BIN_COUNT // 2)
            bin_indices[i] = np.uint8(k if (k > 0) & (k < BIN_COUNT) else np.float32(0))
        for k in range(BIN_COUNT):
            counts[k] = 0
        for k in bin_indices:
            counts[k] += 1
        for k in range(1, BIN_COUNT):
            counts[k] += counts[k - 1]
        max_squared_z, peak_start = 0.0, 0
        for start in range(BINS_PER_WINDOW, BIN_COUNT - 2 * BINS_PER_WINDOW):
            window_count = counts[start + BINS_PER_WINDOW] - counts[start]
            baseline = (
                counts[start + 2 * BINS_PER_WINDOW] - counts[start - BINS_PER_WINDOW] - window_count
            ) / 2
            excess = window_count - baseline
            if excess > 0 and excess * excess > max_squared_z * (window_count + baseline / 2 + 1):
                max_squared_z, peak_start = (
                    excess * excess / (window_count + baseline / 2 + 1),
                    start,
                )
        peak_z_scores[pair] = np.sqrt(max_squared_z)
        peak_centers[pair] = (
            peak_start + 1 + BINS_PER_WINDOW / 2 - BIN_COUNT // 2
        ) / BINS_PER_WINDOW


@helper
def _hash_bits(bits: np.uint64) -> np.uint64:
    """Return a bucket index below `BUCKET_COUNT`, by Fibonacci hashing."""
    mixed = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return mixed >> np.uint64(48)


@kernel
def count_ties(value_bits: IntArray, bucket_counts: IntArray, tie_counts: FloatArray) -> None:
    """Count, for every element, the other elements of its row that have the same bits.

    Unequal values collide with probability 1 / `BUCKET_COUNT`, which is negligible in any score.

    Parameters
    ----------
    value_bits : IntArray of shape (row_count, column_count)
        float64 values viewed as uint64.
    bucket_counts : IntArray of shape (BUCKET_COUNT,)
        A buffer of zeros.
    tie_counts : FloatArray of shape (row_count, column_count)
        Output.
    """
    for row in range(len(value_bits)):
        for bits in value_bits[row]:
            bucket_counts[_hash_bits(bits)] += 1
        for column in range(value_bits.shape[1]):
            tie_counts[row, column] = bucket_counts[_hash_bits(value_bits[row, column])] - 1
        for bits in value_bits[row]:
            bucket_counts[_hash_bits(bits)] = 0


@kernel
def accumulate_deviations(
    channels: FloatArray,
    cross_nodes: IntArray,
    cross_effects: FloatArray,
    log_sd: float,
    totals: FloatArray,
) -> None:
    """Accumulate every node's deviations from the effects of `cross_nodes`.

    Parameters
    ----------
    channels : FloatArray of shape (3, cross_axis_length, node_count)
        The values, their surprisals, and the maximum evidence per value.
    cross_nodes : IntArray of shape (cross_count,)
    cross_effects : FloatArray of shape (cross_count,)
    log_sd : float
        The logarithm of the residue's SD.
    totals : FloatArray of shape (4, node_count)
        Incremented by the number of observed values, the sum of their deviations, the sum of
        their squared deviations, and their evidence (capped surprisal minus `log_sd`).
    """
    counts, sums, square_sums, evidence = totals[0], totals[1], totals[2], totals[3]
    zero, one, offset = np.float32(0), np.float32(1), np.float32(log_sd)
    for i in range(len(cross_nodes)):
        cross_node, effect = cross_nodes[i], cross_effects[i]
        values, surprisals, max_evidence = (
            channels[0, cross_node],
            channels[1, cross_node],
            channels[2, cross_node],
        )
        for node in range(len(values)):
            deviation = values[node] - effect
            is_observed = deviation == deviation
            deviation = deviation if is_observed else zero
            counts[node] += one if is_observed else zero
            sums[node] += deviation
            square_sums[node] += np.float64(deviation) ** 2
            value_evidence = min(surprisals[node] - offset, max_evidence[node])
            evidence[node] += value_evidence if is_observed else zero
