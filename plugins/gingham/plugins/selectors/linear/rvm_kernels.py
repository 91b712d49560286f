"""Fast marginal likelihood maximization for sparse Bayesian logistic regression.

The objective is the log evidence (marginal likelihood) plus the log of an exponential hyperprior,
``-sum_j rate_j * variance_j / 2``, as a function of the coefficients' prior variances. It is
maximized one variance at a time (Tipping and Faul 2003).

Under the Laplace approximation at the posterior mode, the evidence depends on one feature's
variance only through its sparsity factor s and its quality factor q. The optimal variance then has
a closed form, also under the exponential hyperprior (Babacan, Molina and Katsaggelos 2010).
"""

import math
from typing import Self

import numpy as np

from gingham.backends import BoolArray, FloatArray
from gingham.backends.jit import helper, kernel
from gingham.plugins.selectors.linear.base import LinearTrainingSet
from gingham.plugins.selectors.linear.path_kernels import compute_dot

_TOLERANCE = 1e-4  # The smallest gain in log evidence that justifies an update.
_INTERCEPT_VARIANCE = 1e4
# As the mode moves, a feature can be added and removed alternately, so its additions are limited.
_MAX_ADDITIONS_PER_FEATURE = 3
# A variance can also oscillate between two values, so later sweeps take decreasing steps.
_UNDAMPED_SWEEP_COUNT = 10
_MAX_ITERATIONS, _MAX_NEWTON_STEPS = 5000, 100


class SparseBayesianModel:
    """A binary logistic model with a separate prior variance for each coefficient.

    Parameters
    ----------
    training_set : LinearTrainingSet
        Its `class_indicator` is not used.
    is_positive : BoolArray of shape (row_count,)
        The binary target.
    penalty : float
        The rate of the Laplace prior on a coefficient whose penalty factor is 1.

    Attributes
    ----------
    selected : IntArray of shape (selected_count,)
        The indices of the features in the model.
    basis : FloatArray of shape (1 + selected_count, row_count)
        A row of ones for the intercept, followed by the values of the selected features.
    variances, coefficients : FloatArray of shape (1 + selected_count,)
        The prior variance and the posterior mode for each row of `basis`.
    """

    def __init__(
        self, training_set: LinearTrainingSet, is_positive: BoolArray, penalty: float
    ) -> None:
        self._features = training_set.features
        self._rates = (penalty * training_set.penalty_factors) ** 2
        self._targets = is_positive.astype(float)
        self._sample_weights = training_set.sample_weights.astype(float)
        self._curvatures, self._residuals, self._logits = np.empty((3, len(is_positive)))
        self._addition_counts = np.zeros(len(self._rates), int)
        self.selected, self.basis = np.zeros(0, np.intp), np.ones((1, len(is_positive)))
        self.variances, self.coefficients = np.array([_INTERCEPT_VARIANCE]), np.zeros(1)

    def fit(self) -> Self:
        """Alternate between re-estimating the variances and adding a feature, and return `self`.

        After an addition, re-estimation ignores gains below a tenth of that addition's gain. The
        full tolerance applies once no feature is left to add.
        """
        min_gain, sweep_count = _TOLERANCE, 0
        for _ in range(_MAX_ITERATIONS):
            self._update_posterior()
            sweep_count += 1
            rates, step_size = (
                self._rates[self.selected],
                min(1.0, _UNDAMPED_SWEEP_COUNT / sweep_count),
            )
            if _reestimate_variances(
                self._covariance, self.coefficients, self.variances, rates, min_gain, step_size
            ):
                self._prune_features()
            elif gain := self._add_best_feature():
                min_gain, sweep_count = max(_TOLERANCE, gain / 10), 0
            elif min_gain > _TOLERANCE:
                min_gain = _TOLERANCE
            else:
                return self
        self._update_posterior()
        return self

    def expand_coefficients(self) -> FloatArray:
        """Return the coefficients of all features.

        Returns
        -------
        FloatArray of shape (feature_count,)
            The posterior mode, which is 0 for a feature outside the model.
        """
        coefficients = np.zeros(len(self._features))
        coefficients[self.selected] = self.coefficients[1:]
        return coefficients

    def compute_entry_ratios(self) -> FloatArray:
        """Compute how near each feature is to entering the model.

        Returns
        -------
        FloatArray of shape (feature_count,)
            ``q^2 / (s + rate)``. Adding a feature increases the objective if this exceeds 1.
        """
        return self._compute_quality_factors() ** 2 / (
            self._compute_sparsity_factors(self._features) + self._rates
        )

    def _update_posterior(self) -> None:
        size = len(self.coefficients)
        self._covariance = np.empty((size, size))
        sample_arrays = (
            self._targets,
            self._sample_weights,
            self._logits,
            self._curvatures,
            self._residuals,
        )
        buffers = np.empty((2, size))
        _find_posterior_mode(
            self.basis, self.variances, self.coefficients, self._covariance, sample_arrays, buffers
        )

    def _compute_quality_factors(self) -> FloatArray:
        return (self._features @ self._residuals.astype("f")).astype(float)

    def _compute_sparsity_factors(self, features: FloatArray) -> FloatArray:
        cross_products = features @ (self.basis * self._curvatures).astype("f").T
        squared_norms = features**2 @ self._curvatures.astype("f")
        explained = np.einsum("ij,ij->i", cross_products @ self._covariance, cross_products)
        return np.maximum(squared_norms - explained, 1e-6 * squared_norms + 1e-30)

    def _add_best_feature(self) -> float:
        """Add the feature with the highest gain and return the gain, or 0 if it is negligible."""
        quality_factors = self._compute_quality_factors()
        is_candidate = (quality_factors**2 > self._rates) & (
            self._addition_counts < _MAX_ADDITIONS_PER_FEATURE
        )
        is_candidate[self.selected] = False
        candidates = np.flatnonzero(is_candidate)
        sparsity_factors = self._compute_sparsity_factors(self._features[candidates])
        best_index, variance, gain = _find_best_addition(
            sparsity_factors, quality_factors[candidates], self._rates[candidates]
        )
        if gain <= _TOLERANCE:
            return 0.0
        feature = candidates[best_index]
        self._addition_counts[feature] += 1
        self.selected = np.append(self.selected, feature)
        self.basis = np.vstack([self.basis, self._features[feature]])
        self.variances, self.coefficients = (
            np.append(self.variances, variance),
            np.append(self.coefficients, 0),
        )
        return gain

    def _prune_features(self) -> None:
        """Remove the features whose variance is 0."""
        if not (keep_mask := self.variances > 0).all():
            self.selected, self.basis = self.selected[keep_mask[1:]], self.basis[keep_mask]
            self.variances, self.coefficients = (
                self.variances[keep_mask],
                self.coefficients[keep_mask],
            )


@helper
def _compute_optimal_variance(s: float, q: float, rate: float) -> float:
    return max(2 * q * q / (s + math.sqrt(s * s + 4 * rate * q * q)) - 1, 0.0) / s


@helper
def _compute_log_evidence(variance: float, s: float, q: float, rate: float) -> float:
    """Return the objective relative to that of the model without the feature."""
    return (q * q * variance / (1 + variance * s) - math.log1p(variance * s) - rate * variance) / 2


@kernel
def _find_best_addition(
    sparsity_factors: FloatArray, quality_factors: FloatArray, rates: FloatArray
) -> tuple[int, float, float]:
    """Return the index, variance and gain of the best candidate. The index is -1 if none gains."""
    best_index, best_variance, best_gain = -1, 0.0, 0.0
    for i in range(len(rates)):
        variance = _compute_optimal_variance(sparsity_factors[i], quality_factors[i], rates[i])
        gain = _compute_log_evidence(variance, sparsity_factors[i], quality_factors[i], rates[i])
        if gain > best_gain:
            best_index, best_variance, best_gain = i, variance, gain
    return best_index, best_variance, best_gain


@kernel
def _reestimate_variances(
    covariance: FloatArray,
    coefficients: FloatArray,
    variances: FloatArray,
    rates: FloatArray,
    min_gain: float,
    step_size: float,
) -> bool:
    """Update each variance whose optimum is 0 or gains more than `min_gain`.

    Each change is propagated to `covariance` and `coefficients` by a rank-one update. The return
    value is whether any variance changed.
    """
    has_changed = False
    for i in range(1, len(coefficients)):
        old_variance, posterior_variance, rate = variances[i], covariance[i, i], rates[i - 1]
        s, q = (
            max(1 / posterior_variance - 1 / old_variance, 1e-12),
            coefficients[i] / posterior_variance,
        )
        new_variance = _compute_optimal_variance(s, q, rate)
        if new_variance and (
            _compute_log_evidence(new_variance, s, q, rate)
            - _compute_log_evidence(old_variance, s, q, rate)
            <= min_gain
        ):
            continue
        new_variance = (
            old_variance + step_size * (new_variance - old_variance) if new_variance else 0.0
        )
        variances[i], has_changed = new_variance, True
        kappa = (old_variance - new_variance) / (
            posterior_variance * (old_variance - new_variance) + old_variance * new_variance
        )
        for j in range(len(coefficients)):
            if j != i:
                _subtract_multiple(covariance[j], kappa * covariance[i, j], covariance[i])
        _subtract_multiple(coefficients, kappa * coefficients[i], covariance[i])
        _subtract_multiple(covariance[i], kappa * posterior_variance, covariance[i])
    return has_changed


@kernel
def _find_posterior_mode(
    basis: FloatArray,
    variances: FloatArray,
    coefficients: FloatArray,
    covariance: FloatArray,
    sample_arrays: tuple[FloatArray, ...],
    buffers: FloatArray,
) -> None:
    """Move `coefficients` to the posterior mode by a damped Newton's method.

    On convergence, `covariance` and the curvatures and residuals in `sample_arrays` are those at
    the mode. The logits are not, because that array is also used as a buffer.
    """
    targets, sample_weights, logits, curvatures, residuals = sample_arrays
    gradient, step = buffers[0], buffers[1]
    for _ in range(_MAX_NEWTON_STEPS):
        _sum_weighted_rows(basis, coefficients, logits)
        for row in range(len(targets)):
            probability = 1 / (1 + math.exp(-logits[row]))
            curvatures[row] = sample_weights[row] * probability * (1 - probability)
            residuals[row] = sample_weights[row] * (targets[row] - probability)
        for i in range(len(coefficients)):
            gradient[i] = compute_dot(basis[i], residuals) - coefficients[i] / variances[i]
            for row in range(len(targets)):
                logits[row] = curvatures[row] * basis[i, row]
            for j in range(i + 1):
                covariance[i, j] = covariance[j, i] = compute_dot(logits, basis[j])
            covariance[i, i] += 1 / variances[i]
        _invert_matrix(covariance)
        _sum_weighted_rows(covariance, gradient, step)
        if compute_dot(step, gradient) < 1e-3 * _TOLERANCE:
            return
        _sum_weighted_rows(basis, step, logits)
        max_change = 0.0
        for logit_change in logits:
            max_change = max(max_change, abs(logit_change))
        # A curvature changes by a factor of at most exp(max_change), so the damped step is
        # guaranteed to increase the posterior density.
        _subtract_multiple(
            coefficients, -math.log1p(max_change) / max_change if max_change > 1 else -1.0, step
        )


@helper
def _invert_matrix(matrix: FloatArray) -> None:
    """Invert in place by Gauss-Jordan elimination. A positive definite matrix needs no pivoting."""
    for i in range(len(matrix)):
        pivot_row, pivot = matrix[i], matrix[i, i]
        pivot_row[i] = 1
        for column in range(len(pivot_row)):
            pivot_row[column] /= pivot
        for j in range(len(matrix)):
            if j != i:
                factor, matrix[j, i] = matrix[j, i], 0
                _subtract_multiple(matrix[j], factor, pivot_row)


@helper
def _sum_weighted_rows(matrix: FloatArray, factors: FloatArray, result: FloatArray) -> None:
    """Compute ``result[:] = factors @ matrix`` without allocating."""
    result[:] = 0
    for i in range(len(matrix)):
        _subtract_multiple(result, -factors[i], matrix[i])


@helper
def _subtract_multiple(target: FloatArray, factor: float, vector: FloatArray) -> None:
    """Compute ``target -= factor * vector`` without allocating."""
    for i in range(len(target)):
        target[i] -= factor * vector[i]
