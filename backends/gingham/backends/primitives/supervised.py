"""Primitives on labeled samples, batched over many training sets.

A *fold* is one training set, given as row indices. No primitive reads any other row for that fold.
"""

from typing import NamedTuple, Protocol

from gingham.backends.types import BoolArray, FloatArray, IntArray

MAX_SVM_ITERATIONS = 5_000_000
SVM_BOUND_PRECISION = 10_000
"""A dual within max(|duals|) / SVM_BOUND_PRECISION of a bound is at that bound up to rounding."""
MAX_NEIGHBORS = 32
MAX_MAGNITUDE_BY_ITEMSIZE = {4: 1e9, 8: float("inf")}
"""The clipping limit of gathered values, so that products of new samples do not overflow."""


class ClassMoments(NamedTuple):
    """The float64 moments of the observed values of each class.

    `means` and `squared_deviations` are 0 where `counts` is 0.

    Attributes
    ----------
    counts : FloatArray of shape (fold_count, class_count, feature_count)
        The number of observed values. The last axis has length 1 if no value is missing.
    means : FloatArray of shape (fold_count, class_count, feature_count)
        The class means.
    squared_deviations : FloatArray of shape (fold_count, class_count, feature_count)
        The sums of squared deviations from the class means.
    """

    counts: FloatArray
    means: FloatArray
    squared_deviations: FloatArray


class SortedColumns(NamedTuple):
    """The sort order of each feature, ascending, with missing values last.

    Attributes
    ----------
    row_indices : IntArray of shape (feature_count, row_count)
        The int32 argsort of each feature.
    is_tie_end : BoolArray of shape (feature_count, row_count)
        Whether the next value in sorted order differs.
    observed_counts : IntArray of shape (feature_count,)
        The number of non-missing values, as int32.
    """

    row_indices: IntArray
    is_tie_end: BoolArray
    observed_counts: IntArray


class KnnVotingInput(NamedTuple):
    """The input of k-nearest-neighbor voting among the rows of each fold.

    Attributes
    ----------
    labels : IntArray of shape (fold_count, row_count)
        The int32 class of each row.
    group_indices : IntArray of shape (fold_count, row_count)
        The int32 group of each row. Rows of the same group are never neighbors.
    weights : FloatArray of shape (fold_count, class_count, row_count)
        The float32 weight of a vote for each class when each row is classified.
    neighbor_count : int
        The number of neighbors, at most `MAX_NEIGHBORS`.
    """

    labels: IntArray
    group_indices: IntArray
    weights: FloatArray
    neighbor_count: int


class SupervisedPrimitives(Protocol):
    """The primitives on labeled samples."""

    def compute_class_moments(
        self,
        values: FloatArray,
        row_indices: IntArray,
        class_end_offsets: IntArray,
        has_missing: bool,
    ) -> ClassMoments:
        """Compute the count, mean and sum of squared deviations per fold, class and feature.

        A feature's result is independent of its column index, and a constant feature has a sum of
        squared deviations of exactly 0.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, feature_count)
            The float64 data.
        row_indices : IntArray of shape (fold_count, row_count)
            The rows of each fold, sorted by class.
        class_end_offsets : IntArray of shape (fold_count, class_count)
            The exclusive end of each class in `row_indices`.
        has_missing : bool
            Whether `values` may contain NaN.

        Returns
        -------
        ClassMoments
            The moments of each fold.
        """

    def gather_values(
        self,
        values: FloatArray,
        row_indices: IntArray,
        feature_indices: IntArray,
        transforms: FloatArray,
        dtype: type,
    ) -> FloatArray:
        """Gather, impute, center and scale one submatrix per fold.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, feature_count)
            The data.
        row_indices : IntArray of shape (fold_count, row_count)
            The rows of each fold.
        feature_indices : IntArray of shape (fold_count, selected_count)
            The features of each fold.
        transforms : FloatArray of shape (fold_count, 3, selected_count)
            For each feature: the fill for missing values, the center and the multiplier.
        dtype : type
            The floating-point type of the result.

        Returns
        -------
        FloatArray of shape (fold_count, row_count, selected_count)
            The transformed values, clipped to `MAX_MAGNITUDE_BY_ITEMSIZE`.
        """

    def compute_rank_sums(
        self,
        columns: SortedColumns,
        weights: FloatArray,
        class_weights: FloatArray,
        quantile: float | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        """Compute the rank sum of one class and the tie correction, per fold and feature.

        Parameters
        ----------
        columns : SortedColumns
            The sort order of each feature.
        weights : FloatArray of shape (fold_count, sample_count)
            The multiplicity of each sample in the fold.
        class_weights : FloatArray of shape (fold_count, sample_count)
            The multiplicity of each sample in the class.
        quantile : float, optional
            Instead of summing ranks, count the samples of the class whose tie group has its
            midpoint below this quantile.

        Returns
        -------
        rank_sums : FloatArray of shape (fold_count, feature_count)
            The sum of the class's midranks.
        tie_corrections : FloatArray of shape (fold_count, feature_count)
            The sum of t^3 - t over the tie groups, where t is the size of a group.
        """

    def compute_ks_statistics(
        self, columns: SortedColumns, weights: FloatArray, class_weights: FloatArray
    ) -> FloatArray:
        """Compute the two-sample Kolmogorov-Smirnov statistic of one class against the rest.

        Parameters
        ----------
        columns, weights, class_weights
            As in `compute_rank_sums`.

        Returns
        -------
        FloatArray of shape (fold_count, feature_count)
            The statistic, multiplied by both sample sizes.
        """

    def count_exceedances(
        self, null_statistics: FloatArray, order: IntArray, thresholds: FloatArray
    ) -> IntArray:
        """Count the permutations whose statistic is at least each feature's threshold.

        Parameters
        ----------
        null_statistics : FloatArray of shape (permutation_count, feature_count)
            The statistics under permutation.
        order : IntArray of shape (feature_count,)
            The order in which the running maximum visits the features.
        thresholds : FloatArray of shape (feature_count,)
            The threshold of each feature.

        Returns
        -------
        IntArray of shape (2, feature_count)
            Row 0 counts the feature's statistic alone. Row 1 counts the maximum over the feature
            and those that precede it in `order`, as the step-down max-T procedure requires.
        """

    def solve_svm_dual(
        self,
        grams: FloatArray,
        signs: FloatArray,
        costs: FloatArray,
        tolerance: float,
        initial_duals: FloatArray | None = None,
    ) -> tuple[FloatArray, FloatArray]:
        """Solve soft-margin SVMs in the dual, in the precision of `grams`.

        Sequential minimal optimization minimizes a'Ka / 2 - y'a subject to sum(a) = 0 and
        0 <= y a <= C, where K is `grams`, y is `signs` and C is `costs`.

        Parameters
        ----------
        grams : FloatArray of shape (fold_count, row_count, row_count)
            The Gram matrices.
        signs : FloatArray of shape (fold_count, problem_count, row_count)
            The labels of each binary problem, +1 or -1.
        costs : FloatArray of shape (fold_count, row_count)
            The upper bound on the magnitude of each dual.
        tolerance : float
            The maximum violation of the KKT conditions at convergence.
        initial_duals : FloatArray of shape (fold_count, problem_count, row_count), optional
            A feasible warm start. The default is 0.

        Returns
        -------
        duals : FloatArray of shape (fold_count, problem_count, row_count)
            The signed duals a.
        intercepts : FloatArray of shape (fold_count, problem_count)
            The intercepts.
        """

    def solve_svm_primal(
        self, values: FloatArray, signs: FloatArray, costs: FloatArray
    ) -> FloatArray:
        """Return the primal solutions of linear soft-margin SVMs with few features.

        Parameters
        ----------
        values : FloatArray of shape (fold_count, row_count, feature_count)
            The samples.
        signs, costs : FloatArray
            As in `solve_svm_dual`.

        Returns
        -------
        FloatArray of shape (fold_count, feature_count + 1, problem_count)
            The weights, followed by the intercept.
        """

    def solve_logistic_dual(
        self, operand: FloatArray, is_gram: bool, signs: FloatArray, costs: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Fit L2-regularized logistic regressions by Newton's method.

        The objective is |w|^2 / 2 + sum(C log(1 + exp(-y (Xw + b)))), with w = X'a.

        Parameters
        ----------
        operand : FloatArray
            The float32 samples X, of shape (fold_count, row_count, feature_count), or their Gram
            matrices, of shape (fold_count, row_count, row_count).
        is_gram : bool
            Whether `operand` contains Gram matrices.
        signs, costs : FloatArray
            y and C, as in `solve_svm_dual`.

        Returns
        -------
        duals : FloatArray of shape (fold_count, problem_count, row_count)
            The duals a.
        intercepts : FloatArray of shape (fold_count, problem_count)
            The intercepts b.
        """

    def compute_manhattan_distances(self, stack: FloatArray) -> FloatArray:
        """Compute the pairwise Manhattan distances between the rows of each matrix.

        Parameters
        ----------
        stack : FloatArray of shape (fold_count, row_count, feature_count)
            The float32 samples.

        Returns
        -------
        FloatArray of shape (fold_count, row_count, row_count)
            The float64 distances.
        """

    def sum_weighted_differences(
        self, stack: FloatArray, neighbor_indices: IntArray, weights: FloatArray
    ) -> FloatArray:
        """Sum weight * |row - neighbor| over all rows and their neighbors, per feature.

        Parameters
        ----------
        stack : FloatArray of shape (fold_count, row_count, feature_count)
            The float32 samples.
        neighbor_indices : IntArray of shape (fold_count, row_count, neighbor_count)
            The neighbors of each row.
        weights : FloatArray of shape (fold_count, row_count, neighbor_count)
            The weight of each pair.

        Returns
        -------
        FloatArray of shape (fold_count, feature_count)
            The sums.
        """

    def compute_mahalanobis(
        self,
        residuals: FloatArray,
        class_means: FloatArray,
        ridge: float,
        fold_indices: IntArray,
        subsets: IntArray,
    ) -> FloatArray:
        """Compute trace(M' (R R' + ridge I)^-1 M) on each subset of the features.

        Parameters
        ----------
        residuals : FloatArray of shape (fold_count, feature_count, row_count)
            R, the float64 within-class residuals.
        class_means : FloatArray of shape (fold_count, feature_count, class_count)
            M, the float64 offsets of the class means from the overall mean.
        ridge : float
            The regularization of the within-class scatter R R'.
        fold_indices : IntArray of shape (subset_count,)
            The fold in which each subset is scored.
        subsets : IntArray of shape (subset_count, subset_size)
            The feature indices of each subset.

        Returns
        -------
        FloatArray of shape (subset_count,)
            The summed squared Mahalanobis norms of the columns of M.
        """

    def count_knn_correct(
        self, values: FloatArray, voting: KnnVotingInput, fold_indices: IntArray, subsets: IntArray
    ) -> IntArray:
        """Count the rows that k-nearest-neighbor voting classifies correctly, per subset.

        Ties in distance select the lower row index. The nearest neighbor's vote has the weight
        1.0001, which breaks tied votes.

        Parameters
        ----------
        values : FloatArray of shape (fold_count, feature_count, row_count)
            The float32 samples.
        voting : KnnVotingInput
            The labels, groups and vote weights.
        fold_indices, subsets : IntArray
            As in `compute_mahalanobis`.

        Returns
        -------
        IntArray of shape (subset_count, class_count)
            The number of correctly classified rows of each class.
        """
