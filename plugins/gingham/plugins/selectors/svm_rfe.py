"""Recursive feature elimination with a linear SVM (SVM-RFE)."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, StrictInt

from gingham.backends import FloatArray, IntArray
from gingham.interfaces import Context
from gingham.plugins.classifiers.svm import SVM_TOLERANCE
from gingham.plugins.selectors.base import BatchSelector
from gingham.selection import Folds, Panel, Ranking

_CACHED_FEATURE_COUNT = 512  # The number of columns in a `_LowWeightCache`.


class SvmRfe(BatchSelector):
    """Backward elimination by the squared weights of a soft-margin linear SVM.

    Each iteration solves the SVM's dual problem from the previous duals, and downdates the Gram
    matrix by the eliminated features. With more than two classes, the squared weights are summed
    over the one-versus-rest problems.
    """

    name = "svm-rfe"
    summary = "Fit a linear SVM, eliminate the features with the smallest weights, and repeat."
    citation = (
        "Guyon I, Weston J, Barnhill S, Vapnik V (2002). Gene selection for cancer classification "
        "using support vector machines. Machine Learning 46:389-422."
    )
    runs_on_gpu = True

    step: Annotated[StrictInt, Field(ge=1)] | Annotated[float, Field(gt=0, lt=1)] = Field(
        0.1,
        description="The features to eliminate in each iteration: a count, or a fraction of the "
        "remaining features.",
    )
    cost: float = Field(
        1, gt=0, le=1000, description="The inverse regularization strength, scikit-learn's C."
    )
    balanced: bool = Field(
        True, description="Assign each class the same total weight, regardless of its size."
    )
    tolerance: float = Field(
        SVM_TOLERANCE,
        ge=1e-10,
        le=0.1,
        description="The stopping tolerance of the SVM solver. With a small step, a tighter "
        "tolerance can change the ranking.",
    )

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 12 * row_count * feature_count + 32 * row_count**2

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank features in reverse order of elimination."""
        xp, candidates = folds.xp, Ranking.from_explained_variance(folds)
        solve_svm = folds.backend.supervised.solve_svm_dual
        is_float32_sufficient = self.tolerance >= SVM_TOLERANCE and self.cost <= 10
        targets = Panel(folds.backend, None, folds.class_indicator)
        signs = targets.compute_signs()
        costs = self.cost * targets.compute_sample_weights(self.balanced)
        features, duals, eliminated = candidates.features, None, []
        while features.shape[1]:
            # Rebuild the active set whenever it has halved. That shrinks the matrix products, and
            # discards the rounding error that downdates accumulate in the Gram matrix.
            active_set = _ActiveSet(
                folds, features, np.float32 if is_float32_sufficient else np.float64
            )
            while 2 * active_set.size > features.shape[1]:
                duals, _ = solve_svm(
                    active_set.downdate_gram(), signs, costs, self.tolerance, duals
                )
                count = (
                    self.step if isinstance(self.step, int) else int(self.step * active_set.size)
                )
                eliminated.append(
                    active_set.eliminate_features(duals, max(1, min(count, active_set.size)))
                )
            features = active_set.get_remaining_features()
        order = xp.concatenate(eliminated, axis=1)[:, ::-1][:, :depth]
        return Ranking(order, xp.minimum(candidates.lengths, depth))


class _LowWeightCache(NamedTuple):
    """The columns with the smallest weights under the `duals` of an earlier iteration.

    The squared weight of every other column was then at least `lower_bound`.
    """

    columns: IntArray
    values: FloatArray
    duals: FloatArray
    lower_bound: FloatArray


class _ActiveSet:
    """The `size` features of each fold that are not yet eliminated, with their Gram matrix.

    A column is an index into the `features` that the set was created with.
    """

    def __init__(self, folds: Folds, features: IntArray, dtype: type) -> None:
        self.size, self._folds, self._features = features.shape[1], folds, features
        self._values = folds.standardized(features, dtype=dtype)
        self._fold_indices = folds.xp.arange(len(folds))[:, None]
        self._gram = self._values @ self._values.swapaxes(1, 2)
        # Added to the squared weights. It is -1 for an unusable feature, which is eliminated
        # first, and becomes infinite for an eliminated feature, which is not chosen again.
        self._offsets = folds.take_per_fold(folds.usable_mask, features).astype(dtype) - 1
        self._pending_columns: IntArray | None = None
        self._cache: _LowWeightCache | None = None

    def downdate_gram(self) -> FloatArray:
        """Subtract the most recently eliminated columns from the Gram matrix, and return it."""
        if self._pending_columns is not None:
            removed_values = self._values[self._fold_indices, :, self._pending_columns]
            self._pending_columns = None
            transposed = removed_values.swapaxes(1, 2)
            # Broadcasting is faster than BLAS for the outer product of a single column.
            self._gram -= (
                transposed * removed_values
                if removed_values.shape[1] == 1
                else transposed @ removed_values
            )
        return self._gram

    def get_remaining_features(self) -> IntArray:
        columns = self._folds.xp.argsort(self._offsets == np.inf, axis=1, kind="stable")
        return self._features[self._fold_indices, columns[:, : self.size]]

    def eliminate_features(self, duals: FloatArray, count: int) -> IntArray:
        """Remove and return the `count` features with the smallest weights, smallest first."""
        columns = self._find_minimum_in_cache(duals) if self._cache else None
        if columns is None:
            squared_weights = _compute_squared_weights(duals, self._values) + self._offsets
            columns = self._find_smallest_columns(squared_weights, count)
            if count == 1 and squared_weights.shape[1] > 4 * _CACHED_FEATURE_COUNT:
                cached_columns = self._folds.xp.sort(
                    self._find_smallest_columns(squared_weights, _CACHED_FEATURE_COUNT), axis=1
                )
                lower_bound = squared_weights[self._fold_indices, cached_columns].max(axis=1)
                values = self._values[self._fold_indices, :, cached_columns].swapaxes(1, 2)
                self._cache = _LowWeightCache(cached_columns, values, duals, lower_bound)
        self._offsets[self._fold_indices, columns], self._pending_columns = np.inf, columns
        self.size -= count
        return self._features[self._fold_indices, columns]

    def _find_minimum_in_cache(self, duals: FloatArray) -> IntArray | None:
        """Return each fold's column with the smallest weight, or None if it may be uncached.

        By the Cauchy-Schwarz inequality, a weight changes by at most the norm of the change in
        `duals` times the norm of a column of z-scores, which is ``sqrt(row_count)``.
        """
        assert self._cache is not None
        columns, values, cached_duals, lower_bound = self._cache
        squared_weights = (
            _compute_squared_weights(duals, values) + self._offsets[self._fold_indices, columns]
        )
        max_change = (((duals - cached_duals) ** 2).sum(axis=(1, 2)) * self._folds.row_count) ** 0.5
        is_global_minimum = (
            abs(squared_weights.min(axis=1)) ** 0.5 + max_change
        ) ** 2 < lower_bound
        if not is_global_minimum.all():
            return None
        return columns[self._fold_indices, self._find_smallest_columns(squared_weights, 1)]

    def _find_smallest_columns(self, weights: FloatArray, count: int) -> IntArray:
        """Return the indices of the `count` smallest `weights` of each fold, in ascending order."""
        if count == 1:
            return weights.argmin(axis=1)[:, None]
        xp, fold_indices = self._folds.xp, self._fold_indices
        columns = xp.argpartition(weights, count - 1, axis=1)[:, :count]
        return columns[fold_indices, xp.argsort(weights[fold_indices, columns], axis=1)]


def _compute_squared_weights(duals: FloatArray, values: FloatArray) -> FloatArray:
    """Return each feature's squared primal weight, summed over the one-versus-rest problems."""
    squares = (duals @ values) ** 2
    return squares[:, 0] if duals.shape[1] == 1 else squares.sum(axis=1)
