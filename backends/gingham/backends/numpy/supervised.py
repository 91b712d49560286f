"""The CPU implementation of `SupervisedPrimitives`."""

import numpy as np

from gingham.backends.numpy.kernels import (
    distances,
    folds,
    logistic,
    ranks,
    subset_scores,
    svm_interior_point,
    svm_smo,
)
from gingham.backends.numpy.layout import allocate_aligned_array, to_read_only
from gingham.backends.numpy.simd import NARROW_LANES, WIDE_LANES
from gingham.backends.primitives.supervised import (
    MAX_MAGNITUDE_BY_ITEMSIZE,
    ClassMoments,
    KnnVotingInput,
    SortedColumns,
    SupervisedPrimitives,
)
from gingham.backends.types import FloatArray, IntArray

# The cube of a tie group's size must be exactly representable.
_MAX_FLOAT32_ROWS = 256
# A distance matrix is symmetrized in place, in blocks that fit in the cache.
_SYMMETRIZE_BLOCK_ROWS = 64
# A power of two would map all rows of a tile to the same cache sets.
_TILE_COLUMNS = 21 * NARROW_LANES


class NumpySupervised(SupervisedPrimitives):
    """The supervised primitives of `NumpyBackend`, which allocate buffers and call the kernels."""

    def compute_class_moments(
        self,
        values: FloatArray,
        row_indices: IntArray,
        class_end_offsets: IntArray,
        has_missing: bool,
    ) -> ClassMoments:
        row_count, feature_count = values.shape
        moments = allocate_aligned_array(
            (2 + has_missing, *class_end_offsets.shape, _round_up(feature_count, NARROW_LANES)),
            float,
        )
        tile = allocate_aligned_array((8, row_count, NARROW_LANES), float)
        values, row_indices, class_end_offsets = map(
            to_read_only, (values, row_indices, class_end_offsets)
        )
        folds.compute_class_moments(
            values, row_indices, class_end_offsets, has_missing, tile, moments
        )
        means, squared_deviations, *counts = moments[..., :feature_count]
        class_sizes = np.diff(class_end_offsets, axis=1, prepend=0)[:, :, None].astype(float)
        return ClassMoments(counts[0] if has_missing else class_sizes, means, squared_deviations)

    def gather_values(
        self,
        values: FloatArray,
        row_indices: IntArray,
        feature_indices: IntArray,
        transforms: FloatArray,
        dtype: type,
    ) -> FloatArray:
        out: FloatArray = np.empty((*row_indices.shape, feature_indices.shape[1]), dtype)
        limit, row_buffer = MAX_MAGNITUDE_BY_ITEMSIZE[out.itemsize], np.empty(out.shape[2])
        values, row_indices, feature_indices, transforms = map(
            to_read_only, (values, row_indices, feature_indices, transforms)
        )
        output_indices = np.argsort(feature_indices, axis=1).astype(np.uint32)
        sorted_indices = np.take_along_axis(feature_indices, output_indices, axis=1).astype(
            np.uint32
        )
        folds.gather_values(
            values, row_indices, sorted_indices, output_indices, transforms, limit, row_buffer, out
        )
        return out

    def compute_rank_sums(
        self,
        columns: SortedColumns,
        weights: FloatArray,
        class_weights: FloatArray,
        quantile: float | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        blocks = _to_lane_blocks(weights), _to_lane_blocks(class_weights)
        sums, tie_corrections = np.empty(
            (2, len(blocks[0]), len(columns.row_indices), NARROW_LANES), blocks[0].dtype
        )
        ranks.sum_ranks(
            columns, *blocks, -1.0 if quantile is None else quantile, sums, tie_corrections
        )
        return _from_lane_blocks(sums, len(weights)), _from_lane_blocks(
            tie_corrections, len(weights)
        )

    def compute_ks_statistics(
        self, columns: SortedColumns, weights: FloatArray, class_weights: FloatArray
    ) -> FloatArray:
        blocks = _to_lane_blocks(weights), _to_lane_blocks(class_weights)
        statistics = np.empty(
            (len(blocks[0]), len(columns.row_indices), NARROW_LANES), blocks[0].dtype
        )
        ranks.compute_ks_statistics(columns, *blocks, statistics)
        return _from_lane_blocks(statistics, len(weights))

    def count_exceedances(
        self, null_statistics: FloatArray, order: IntArray, thresholds: FloatArray
    ) -> IntArray:
        counts, ordered_counts = np.zeros((2, 2, len(order)), np.int32)
        buffer = np.empty(counts.shape, null_statistics.dtype)
        thresholds = thresholds[order].astype(null_statistics.dtype)
        folds.count_exceedances(
            to_read_only(null_statistics), to_read_only(order), thresholds, buffer, ordered_counts
        )
        counts[:, order] = ordered_counts
        return counts

    def solve_svm_dual(
        self,
        grams: FloatArray,
        signs: FloatArray,
        costs: FloatArray,
        tolerance: float,
        initial_duals: FloatArray | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        row_count, dtype = grams.shape[1], grams.dtype
        buffer = allocate_aligned_array(
            (row_count + svm_smo.STATE_ROW_COUNT, _round_up(row_count, NARROW_LANES)), dtype
        )
        buffer[:, row_count:] = 0
        gram, state = buffer[:row_count], buffer[row_count:]
        duals = np.zeros(signs.shape, dtype) if initial_duals is None else initial_duals.copy()
        intercepts = np.empty(signs.shape[:2], dtype)
        grams = to_read_only(grams)
        signs = signs.astype(dtype, "C")
        costs = costs.astype(dtype, "C")
        svm_smo.solve_svms(grams, signs, costs, tolerance, gram, state, duals, intercepts)
        return duals, intercepts

    def solve_svm_primal(
        self, values: FloatArray, signs: FloatArray, costs: FloatArray
    ) -> FloatArray:
        """Solve the SVMs by an interior-point method, without forming Gram matrices."""
        fold_count, row_count, feature_count = values.shape
        coefficients = np.zeros((fold_count, signs.shape[1], feature_count + 1))
        svm_interior_point.solve_svms(
            to_read_only(values.swapaxes(1, 2)),
            signs.astype(float, "C"),
            costs.astype(float, "C"),
            np.empty((feature_count + 1, row_count)),
            np.empty((svm_interior_point.STATE_ROW_COUNT, row_count)),
            np.zeros((4, row_count)),
            np.empty((feature_count + 2, feature_count + 1)),
            coefficients,
        )
        return coefficients.swapaxes(1, 2)

    def solve_logistic_dual(
        self, operand: FloatArray, is_gram: bool, signs: FloatArray, costs: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        row_count = signs.shape[2]
        duals, intercepts = np.empty(signs.shape), np.empty(signs.shape[:2])
        logistic.solve_logistic(
            to_read_only(operand if is_gram else operand.swapaxes(1, 2)),
            is_gram,
            signs.astype(float, "C"),
            costs.astype(float, "C"),
            np.empty((logistic.POINT_COUNT, 2, row_count + 1)),
            np.empty(row_count),
            np.empty((2, row_count), np.float32),
            duals,
            intercepts,
        )
        return duals, intercepts

    def compute_manhattan_distances(self, stack: FloatArray) -> FloatArray:
        """Use |a - b| = 2 max(a, b) - a - b, which saves one operation per pair of values."""
        fold_count, row_count, feature_count = stack.shape
        tile = allocate_aligned_array(
            (_round_up(row_count, 2), min(_round_up(feature_count, NARROW_LANES), _TILE_COLUMNS)),
            "f",
        )
        tile[row_count:] = 0
        sums = np.zeros((fold_count, len(tile), len(tile)))
        distances.sum_maxima(to_read_only(stack), tile, sums)
        sums = sums[:, :row_count, :row_count]
        row_sums = sums.diagonal(axis1=1, axis2=2).copy()
        for start in range(0, row_count, _SYMMETRIZE_BLOCK_ROWS):
            rows = slice(start, start + _SYMMETRIZE_BLOCK_ROWS)
            upper = 2 * sums[:, rows, start:] - row_sums[:, rows, None] - row_sums[:, None, start:]
            diagonal_block = np.triu(upper[:, :, :_SYMMETRIZE_BLOCK_ROWS], 1)
            upper[:, :, :_SYMMETRIZE_BLOCK_ROWS] = diagonal_block + diagonal_block.swapaxes(1, 2)
            sums[:, rows, start:], sums[:, start:, rows] = upper, upper.swapaxes(1, 2)
        return sums

    def sum_weighted_differences(
        self, stack: FloatArray, neighbor_indices: IntArray, weights: FloatArray
    ) -> FloatArray:
        fold_count, row_count, feature_count = stack.shape
        sums = np.empty((fold_count, _round_up(feature_count, WIDE_LANES)), np.float32)
        stack, neighbor_indices, weights = map(
            to_read_only, (stack, neighbor_indices, weights.astype(np.float32))
        )
        tile = allocate_aligned_array((row_count, WIDE_LANES), np.float32)
        distances.sum_differences(stack, neighbor_indices, weights, tile, sums)
        return sums[:, :feature_count]

    def compute_mahalanobis(
        self,
        residuals: FloatArray,
        class_means: FloatArray,
        ridge: float,
        fold_indices: IntArray,
        subsets: IntArray,
    ) -> FloatArray:
        scores, subset_size = np.empty(len(subsets)), subsets.shape[1]
        factor = np.empty((subset_size + class_means.shape[2], subset_size))
        residuals, class_means, fold_indices, subsets = map(
            to_read_only, (residuals, class_means, fold_indices, subsets)
        )
        subset_scores.compute_mahalanobis(
            residuals, class_means, fold_indices, subsets, float(ridge), factor, scores
        )
        return scores

    def count_knn_correct(
        self, values: FloatArray, voting: KnnVotingInput, fold_indices: IntArray, subsets: IntArray
    ) -> IntArray:
        _, class_count, row_count = voting.weights.shape
        buffer = allocate_aligned_array(
            (subsets.shape[1] + 2 + class_count, _round_up(row_count, NARROW_LANES)), np.float32
        )
        buffer[:] = -1
        distance_buffer = allocate_aligned_array((row_count, NARROW_LANES), np.float32)
        nearest = allocate_aligned_array((2, voting.neighbor_count, NARROW_LANES), np.float32)
        correct_counts = np.zeros((len(subsets), class_count), np.int32)
        values, fold_indices, subsets = map(to_read_only, (values, fold_indices, subsets))
        subset_scores.count_knn_correct(
            values, voting, fold_indices, subsets, buffer, distance_buffer, nearest, correct_counts
        )
        return correct_counts


def _round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def _to_lane_blocks(weights: FloatArray) -> FloatArray:
    """Convert (fold_count, row_count) to (block_count, row_count, NARROW_LANES)."""
    fold_count, row_count = weights.shape
    padded = np.zeros(
        (_round_up(fold_count, NARROW_LANES), row_count),
        "f" if row_count <= _MAX_FLOAT32_ROWS else "d",
    )
    padded[:fold_count] = weights
    blocks = allocate_aligned_array(
        (len(padded) // NARROW_LANES, row_count, NARROW_LANES), padded.dtype
    )
    blocks[:] = padded.reshape(-1, NARROW_LANES, row_count).swapaxes(1, 2)
    return blocks


def _from_lane_blocks(blocks: FloatArray, fold_count: int) -> FloatArray:
    """Convert (block_count, feature_count, NARROW_LANES) to float64 (fold_count, feature_count)."""
    return (
        blocks[:, :, :fold_count]
        .swapaxes(1, 2)
        .astype(float, "C")
        .reshape(-1, blocks.shape[1])[:fold_count]
    )
