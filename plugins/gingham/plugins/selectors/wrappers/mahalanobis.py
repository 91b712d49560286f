"""The Mahalanobis distance between classes, a subset fitness that needs no classifier."""

from functools import cached_property

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.interfaces import Context
from gingham.plugins.selectors.wrappers.fitness import Fitness, StepEvaluator, to_feature_major
from gingham.selection import Folds


class MahalanobisFitness(Fitness):
    """The mean squared Mahalanobis distance of the class means from the grand mean.

    The fitness is `trace(inv(W + ridge * I) @ B)`, where `W` and `B` are the within-class and
    between-class covariances of the subset's z-scores. For two classes it is proportional to the
    squared distance between the two means.

    Parameters
    ----------
    folds, pool, context
        See `Fitness`.
    ridge : float
        The regularization of the within-class covariance.
    """

    is_accuracy = False

    def __init__(self, folds: Folds, pool: IntArray, context: Context, ridge: float) -> None:
        super().__init__(folds, pool, context)
        self._ridge = ridge

    def create_step_evaluator(self, fold_index: int) -> StepEvaluator:
        """Create an evaluator that uses rank-one updates, on the host."""
        values, class_indicator = self._values[fold_index], self._folds.class_indicator[fold_index]
        residuals, offsets = map(
            self._backend.to_host, _compute_covariance_factors(values, class_indicator)
        )
        return _RankOneStepEvaluator(residuals, offsets, self._ridge)

    def _evaluate_batch(self, fold_indices: IntArray, subsets: IntArray) -> FloatArray:
        backend, (residuals, offsets) = self._backend, self._covariance_factors
        device_indices = backend.to_device(fold_indices), backend.to_device(subsets)
        return backend.to_host(
            backend.supervised.compute_mahalanobis(residuals, offsets, self._ridge, *device_indices)
        )

    @cached_property
    def _covariance_factors(self) -> list[FloatArray]:
        """The feature-major residuals and offsets of all folds.

        They are float64, because float32 rounding would make a search diverge between backends.
        """
        factors = _compute_covariance_factors(
            self._values.astype("d"), self._folds.class_indicator.astype("d")
        )
        return [to_feature_major(self._backend.xp, factor) for factor in factors]


def _compute_covariance_factors(
    values: FloatArray, class_indicator: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Factor the covariances of centered `values`, for one fold or a batch of folds.

    Return `residuals` of shape (..., row_count, feature_count) and `offsets` of shape
    (..., class_count, feature_count). The within-class covariance is `residuals.T @ residuals`,
    and the between-class covariance is `offsets.T @ offsets`.
    """
    row_count, transposed_indicator = values.shape[-2], class_indicator.swapaxes(-1, -2)
    class_sizes = transposed_indicator.sum(axis=-1, keepdims=True)
    class_means = transposed_indicator @ values / (class_sizes + (class_sizes == 0))
    return (
        (values - class_indicator @ class_means) / row_count**0.5,
        class_means * (class_sizes / row_count) ** 0.5,
    )


class _RankOneStepEvaluator:
    """A `StepEvaluator` that scores all candidates with one matrix product.

    Adding or removing a feature is a rank-one update of the inverse covariance.
    """

    def __init__(self, residuals: FloatArray, offsets: FloatArray, ridge: float) -> None:
        self._residuals, self._offsets, self._ridge = residuals, offsets.T.astype(float), ridge
        self._variances = np.einsum("ij,ij->j", residuals, residuals) + float(ridge)
        self._covariance_rows: dict[int, FloatArray] = {}

    def evaluate_additions(self, subset: list[int], candidates: IntArray) -> FloatArray:
        """Compute each gain as squared offsets / variance, both conditional on `subset`."""
        covariances, precision = self._invert_covariance(subset)
        coefficients = precision @ self._offsets[subset]
        conditional_offsets = self._offsets.T - coefficients.T @ covariances
        conditional_variances = self._variances - np.einsum(
            "ij,ij->j", covariances, precision @ covariances
        )
        gains = (conditional_offsets**2).sum(axis=0) / np.maximum(
            conditional_variances, self._ridge
        )
        return (coefficients * self._offsets[subset]).sum() + gains[candidates]

    def evaluate_removals(self, subset: list[int]) -> FloatArray:
        precision = self._invert_covariance(subset)[1]
        coefficients = precision @ self._offsets[subset]
        return (coefficients * self._offsets[subset]).sum() - (coefficients**2).sum(
            axis=1
        ) / np.diag(precision)

    def _invert_covariance(self, subset: list[int]) -> tuple[FloatArray, FloatArray]:
        """Return the subset's covariances with the pool, and its regularized inverse covariance."""
        for feature in subset:
            if feature not in self._covariance_rows:
                self._covariance_rows[feature] = self._residuals[:, feature] @ self._residuals
        covariances = np.array([self._covariance_rows[feature] for feature in subset], float)
        covariances = covariances.reshape(len(subset), len(self._variances))
        return covariances, np.linalg.inv(
            covariances[:, subset] + self._ridge * np.eye(len(subset))
        )
