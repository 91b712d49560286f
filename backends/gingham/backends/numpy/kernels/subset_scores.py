"""Scores of many small feature subsets, each evaluated in one fold."""

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.simd import (
    NARROW_LANES,
    full_like,
    has_true_lane,
    load_narrow,
    maximum,
    reduce_sum,
    store_vector,
    where,
)
from gingham.backends.primitives.supervised import KnnVotingInput
from gingham.backends.types import Array, FloatArray, IntArray


@kernel
def compute_mahalanobis(
    residuals: FloatArray,
    class_means: FloatArray,
    fold_indices: IntArray,
    subsets: IntArray,
    ridge: float,
    factor: FloatArray,
    scores: FloatArray,
) -> None:
    """Write each subset's Mahalanobis score to `scores`.

    In the work buffer `factor` the class means are stacked below the scatter matrix, so that the
    Cholesky factorization also performs the triangular solve.
    """
    subset_size = subsets.shape[1]
    for i in range(len(subsets)):
        fold_residuals = residuals[fold_indices[i]]
        means = class_means[fold_indices[i]]
        subset = subsets[i]
        sum_of_squares = 0.0
        for column in range(subset_size):
            scale = 1.0
            for row in range(column, len(factor)):
                if row < subset_size:
                    entry = compute_dot(fold_residuals[subset[row]], fold_residuals[subset[column]])
                else:
                    entry = means[subset[column], row - subset_size]
                for k in range(column):
                    entry -= factor[row, k] * factor[column, k]
                if row == column:
                    scale = 1 / np.sqrt(entry + ridge)
                factor[row, column] = entry * scale
                if row >= subset_size:
                    sum_of_squares += factor[row, column] ** 2
        scores[i] = sum_of_squares


@helper
def compute_dot(first: FloatArray, second: FloatArray) -> float:
    """Return the dot product of two one-dimensional arrays."""
    product = 0.0
    for i in range(len(first)):
        product += first[i] * second[i]
    return product


@kernel
def count_knn_correct(
    values: FloatArray,
    voting: KnnVotingInput,
    fold_indices: IntArray,
    subsets: IntArray,
    buffer: FloatArray,
    distances: FloatArray,
    nearest: FloatArray,
    correct_counts: IntArray,
) -> None:
    """Add the correctly classified rows to `correct_counts`, with one row per SIMD lane.

    The rows of `buffer` receive the features, labels, groups and vote weights, and are padded with
    -1. `distances` and `nearest` are also work buffers.
    """
    subset_size = subsets.shape[1]
    for i in range(len(subsets)):
        fold = fold_indices[i]
        for j in range(subset_size):
            _copy_values(values[fold, subsets[i, j]], buffer[j])
        if i == 0 or fold != fold_indices[i - 1]:
            _copy_values(voting.labels[fold], buffer[subset_size])
            _copy_values(voting.group_indices[fold], buffer[subset_size + 1])
            for label in range(correct_counts.shape[1]):
                _copy_values(voting.weights[fold, label], buffer[subset_size + 2 + label])
        for block in range(buffer.shape[1] // NARROW_LANES):
            _compute_distances(buffer, subset_size, block, distances)
            _find_nearest_neighbors(distances, buffer[subset_size], nearest[0], nearest[1])
            _count_correct_predictions(buffer, subset_size, block, nearest[1], correct_counts[i])


@helper
def _copy_values(source: Array, target: Array) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@helper
def _compute_distances(
    buffer: FloatArray, subset_size: int, block: int, distances: FloatArray
) -> None:
    """Compute squared distances from the rows of `block` to all rows; infinite within a group."""
    group_indices = buffer[subset_size + 1]
    block_values = load_narrow(buffer[subset_size + 1], block)
    zero, infinity = full_like(block_values, 0), full_like(block_values, np.inf)
    for other_row in range(len(distances)):
        store_vector(
            distances,
            other_row,
            where(
                block_values == full_like(block_values, group_indices[other_row]), infinity, zero
            ),
        )
    for j in range(subset_size):
        feature_values, block_values = buffer[j], load_narrow(buffer[j], block)
        for other_row in range(len(distances)):
            difference = block_values - full_like(block_values, feature_values[other_row])
            store_vector(
                distances, other_row, load_narrow(distances, other_row) + difference * difference
            )


@helper
def _find_nearest_neighbors(
    distances: FloatArray,
    labels: FloatArray,
    nearest_distances: FloatArray,
    neighbor_labels: FloatArray,
) -> None:
    """Insert each row that is near enough in any lane into the sorted lists of neighbors."""
    max_distance = full_like(load_narrow(distances, 0), np.inf)
    for rank in range(len(nearest_distances)):
        store_vector(nearest_distances, rank, max_distance)
        store_vector(neighbor_labels, rank, full_like(max_distance, -1))
    for other_row in range(len(distances)):
        distance = load_narrow(distances, other_row)
        if not has_true_lane(distance < max_distance):
            continue
        carried_distance, carried_label = distance, full_like(distance, labels[other_row])
        for rank in range(len(nearest_distances)):
            stored_distance = load_narrow(nearest_distances, rank)
            stored_label = load_narrow(neighbor_labels, rank)
            max_distance = where(
                carried_distance < stored_distance, carried_distance, stored_distance
            )
            store_vector(nearest_distances, rank, max_distance)
            store_vector(
                neighbor_labels,
                rank,
                where(distance < stored_distance, carried_label, stored_label),
            )
            carried_distance = maximum(stored_distance, distance)
            carried_label = where(distance < stored_distance, stored_label, carried_label)


@helper
def _count_correct_predictions(
    buffer: FloatArray,
    subset_size: int,
    block: int,
    neighbor_labels: FloatArray,
    correct_counts: IntArray,
) -> None:
    labels = load_narrow(buffer[subset_size], block)
    zero, one = full_like(labels, 0), full_like(labels, 1)
    max_votes, predicted = zero, full_like(zero, -2)
    for label in range(len(correct_counts)):
        candidate, votes = full_like(zero, label), zero
        for rank in range(len(neighbor_labels)):
            vote = full_like(zero, 1.0 if rank else 1.0001)
            votes = votes + where(load_narrow(neighbor_labels, rank) == candidate, vote, zero)
        votes = votes * load_narrow(buffer[subset_size + 2 + label], block)
        max_votes, predicted = (
            maximum(votes, max_votes),
            where(votes > max_votes, candidate, predicted),
        )
    is_correct = where(predicted == labels, one, zero)
    for label in range(len(correct_counts)):
        correct_counts[label] += int(
            reduce_sum(where(labels == full_like(zero, label), is_correct, zero))
        )
