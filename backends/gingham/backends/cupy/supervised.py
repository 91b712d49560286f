"""The CUDA implementation of `SupervisedPrimitives`."""

from numpy.typing import DTypeLike

from gingham.backends.cupy.launcher import WARP_SIZE, KernelLauncher, get_typed_kernel_name
from gingham.backends.cupy.logistic import fit_logistic_regression
from gingham.backends.primitives.supervised import (
    MAX_MAGNITUDE_BY_ITEMSIZE,
    ClassMoments,
    KnnVotingInput,
    SortedColumns,
    SupervisedPrimitives,
)
from gingham.backends.types import Array, ArrayNamespace, FloatArray, IntArray

_PERMUTATIONS_PER_THREAD = 64


class CupySupervised(SupervisedPrimitives):
    """The supervised primitives of `CupyBackend`, which use CuPy operations and CUDA kernels."""

    def __init__(self, xp: ArrayNamespace, launcher: KernelLauncher) -> None:
        self._xp = xp
        self._launch_threads = launcher.launch_threads
        self._launch_cooperative = launcher.launch_cooperative

    def compute_class_moments(
        self,
        values: FloatArray,
        row_indices: IntArray,
        class_end_offsets: IntArray,
        has_missing: bool,
    ) -> ClassMoments:
        moments = self._xp.empty((3, *class_end_offsets.shape, values.shape[1]))
        self._launch_threads(
            "compute_class_moments",
            moments[0].size,
            *(
                values,
                values.shape[1],
                _make_contiguous_copy(row_indices, "q"),
                row_indices.shape[1],
            ),
            *(_make_contiguous_copy(class_end_offsets, "q"), class_end_offsets.shape[1], moments),
        )
        return ClassMoments(
            moments[0] if has_missing else moments[0, :, :, :1], moments[1], moments[2]
        )

    def gather_values(
        self,
        values: FloatArray,
        row_indices: IntArray,
        feature_indices: IntArray,
        transforms: FloatArray,
        dtype: type,
    ) -> FloatArray:
        xp, submatrices = self._xp, values[row_indices[:, :, None], feature_indices[:, None, :]]
        submatrices = (
            xp.where(xp.isnan(submatrices), transforms[:, :1], submatrices) - transforms[:, 1:2]
        ) * transforms[:, 2:]
        limit = MAX_MAGNITUDE_BY_ITEMSIZE[xp.dtype(dtype).itemsize]
        return _make_contiguous_copy(xp.clip(submatrices, -limit, limit), dtype)

    def compute_rank_sums(
        self,
        columns: SortedColumns,
        weights: FloatArray,
        class_weights: FloatArray,
        quantile: float | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        results = self._xp.empty((2, len(columns.row_indices), len(weights)))
        device_quantile = self._xp.full(1, -1.0 if quantile is None else quantile)
        self._launch_rank_kernel(
            "sum_ranks", columns, weights, class_weights, device_quantile, results[0], results[1]
        )
        return results[0].T, results[1].T

    def compute_ks_statistics(
        self, columns: SortedColumns, weights: FloatArray, class_weights: FloatArray
    ) -> FloatArray:
        statistics = self._xp.empty((len(columns.row_indices), len(weights)))
        self._launch_rank_kernel(
            "compute_ks_statistics", columns, weights, class_weights, statistics
        )
        return statistics.T

    def _launch_rank_kernel(
        self,
        name: str,
        columns: SortedColumns,
        weights: FloatArray,
        class_weights: FloatArray,
        *arguments: FloatArray,
    ) -> None:
        feature_count, row_count = columns.row_indices.shape
        transposed_weights = (
            _make_contiguous_copy(weights.T, "d"),
            _make_contiguous_copy(class_weights.T, "d"),
        )
        self._launch_threads(
            name,
            feature_count * len(weights),
            *columns,
            row_count,
            *transposed_weights,
            len(weights),
            *arguments,
        )

    def count_exceedances(
        self, null_statistics: FloatArray, order: IntArray, thresholds: FloatArray
    ) -> IntArray:
        xp, (permutation_count, feature_count) = self._xp, null_statistics.shape
        null_statistics = xp.ascontiguousarray(null_statistics)
        thresholds = thresholds.astype(null_statistics.dtype)
        maxima = xp.empty(null_statistics.shape, null_statistics.dtype)
        counts = xp.zeros((2, feature_count), "i")
        kernel_name = get_typed_kernel_name("accumulate_maxima", null_statistics)
        self._launch_cooperative(
            kernel_name,
            permutation_count,
            WARP_SIZE,
            null_statistics,
            feature_count,
            _make_contiguous_copy(order, "q"),
            maxima,
        )
        kernel_name = get_typed_kernel_name("count_exceedances", null_statistics)
        item_count = feature_count * -(-permutation_count // _PERMUTATIONS_PER_THREAD)
        self._launch_threads(
            kernel_name,
            item_count,
            null_statistics,
            null_statistics.size,
            feature_count,
            thresholds,
            counts[0],
        )
        self._launch_threads(
            kernel_name,
            item_count,
            maxima,
            null_statistics.size,
            feature_count,
            thresholds[order],
            counts[1],
        )
        counts[1, order] = counts[1].copy()
        return counts

    def solve_svm_dual(
        self,
        grams: FloatArray,
        signs: FloatArray,
        costs: FloatArray,
        tolerance: float,
        initial_duals: FloatArray | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        xp, (fold_count, problem_count, row_count), dtype = self._xp, signs.shape, grams.dtype
        duals = (
            xp.zeros(signs.shape, dtype)
            if initial_duals is None
            else _make_contiguous_copy(initial_duals, dtype)
        )
        residuals = _make_contiguous_copy(
            signs if initial_duals is None else signs - duals @ grams, dtype
        )
        intercepts = xp.empty((fold_count, problem_count), dtype)
        self._launch_cooperative(
            get_typed_kernel_name("solve_svms", grams),
            fold_count * problem_count,
            row_count // 8,
            *(
                xp.ascontiguousarray(grams),
                _make_contiguous_copy(grams.diagonal(0, 1, 2), dtype),
                row_count,
                problem_count,
            ),
            *(_make_contiguous_copy(signs * costs[:, None], dtype), xp.full(1, tolerance, dtype)),
            *(duals, residuals, intercepts),
        )
        return duals, intercepts

    def solve_svm_primal(
        self, values: FloatArray, signs: FloatArray, costs: FloatArray
    ) -> FloatArray:
        """Solve the dual problems, and convert the duals to weights."""
        values = values.astype("d")
        duals, intercepts = self.solve_svm_dual(values @ values.swapaxes(1, 2), signs, costs, 1e-5)
        return self._xp.concatenate([duals @ values, intercepts[:, :, None]], axis=2).swapaxes(1, 2)

    def solve_logistic_dual(
        self, operand: FloatArray, is_gram: bool, signs: FloatArray, costs: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        return fit_logistic_regression(self._xp, operand, is_gram, signs, costs)

    def compute_manhattan_distances(self, stack: FloatArray) -> FloatArray:
        fold_count, row_count, feature_count = stack.shape
        distances = self._xp.empty((fold_count, row_count, row_count))
        transposed = stack.swapaxes(1, 2)
        self._launch_threads(
            "compute_manhattan_distances",
            distances.size,
            _make_contiguous_copy(transposed, "f"),
            row_count,
            feature_count,
            distances,
        )
        return distances

    def sum_weighted_differences(
        self, stack: FloatArray, neighbor_indices: IntArray, weights: FloatArray
    ) -> FloatArray:
        fold_count, row_count, feature_count = stack.shape
        sums = self._xp.empty((fold_count, feature_count), "f")
        self._launch_threads(
            "sum_differences",
            sums.size,
            *(self._xp.ascontiguousarray(stack), row_count, feature_count),
            *(
                _make_contiguous_copy(neighbor_indices, "q"),
                _make_contiguous_copy(weights, "f"),
                neighbor_indices.shape[2],
                sums,
            ),
        )
        return sums

    def compute_mahalanobis(
        self,
        residuals: FloatArray,
        class_means: FloatArray,
        ridge: float,
        fold_indices: IntArray,
        subsets: IntArray,
    ) -> FloatArray:
        xp = self._xp
        subset_residuals, subset_means = (
            array[fold_indices[:, None], subsets] for array in (residuals, class_means)
        )
        scatter = subset_residuals @ subset_residuals.swapaxes(1, 2) + ridge * xp.eye(
            subsets.shape[1]
        )
        return (xp.linalg.solve(scatter, subset_means) * subset_means).sum(axis=(1, 2))

    def count_knn_correct(
        self, values: FloatArray, voting: KnnVotingInput, fold_indices: IntArray, subsets: IntArray
    ) -> IntArray:
        _, class_count, row_count = voting.weights.shape
        correct_counts = self._xp.zeros((len(subsets), class_count), "i")
        self._launch_threads(
            "count_knn_correct",
            len(subsets) * row_count,
            *(values, *values.shape[1:], *voting, class_count),
            *(
                _make_contiguous_copy(fold_indices, "q"),
                _make_contiguous_copy(subsets, "q"),
                subsets.shape[1],
                correct_counts,
            ),
        )
        return correct_counts


def _make_contiguous_copy(array: Array, dtype: DTypeLike) -> Array:
    """Return a C-contiguous copy of `array` with the type `dtype`."""
    return array.astype(dtype, order="C")
