"""The elastic-net path of logistic regression, by coordinate descent (Friedman et al. 2010).

With sample weights v that sum to 1 and penalty factors f, the objective at each penalty is::

    sum_i v_i * log_loss(y_i, w . x_i + b)
        + penalty * sum_j f_j * (l1_ratio * |w_j| + (1 - l1_ratio) * w_j^2 / 2)

A proximal Newton method minimizes it: each quadratic approximation of the loss is solved by cyclic
coordinate descent with soft thresholding. A multinomial model updates one class at a time, with
the coefficients of the other classes fixed.
"""

import math
from typing import NamedTuple

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.backends.jit import helper, kernel
from gingham.plugins.selectors.linear.base import LinearTrainingSet
from gingham.plugins.selectors.linear.path_kernels import (
    RegularizationPath,
    compute_dot,
    extend_active_set,
    make_penalty_grid,
    record_entries,
    zero_small_coefficients,
)

_TOLERANCE = 1e-8  # Converged when no coordinate update decreases the loss by this much.
_MAX_SWEEPS, _MAX_NEWTON_STEPS = 10_000, 50
_WARM_START_STRIDE = 7  # The stride through the penalty grid when `final_penalty` is set.


class _SampleState(NamedTuple):
    """The solver's per-sample arrays.

    Attributes
    ----------
    targets, logits, residuals : FloatArray of shape (class_count, row_count)
        A residual is the negative gradient of the loss with respect to the logit. A binary model
        has a single row, which is compared with a fixed logit of 0.
    weights : FloatArray of shape (row_count,)
        The sample weights, which sum to 1.
    curvatures : FloatArray of shape (row_count,)
        The second derivatives of the loss with respect to the logits of the current class.
    """

    targets: FloatArray
    logits: FloatArray
    residuals: FloatArray
    weights: FloatArray
    curvatures: FloatArray


class _FeatureState(NamedTuple):
    """The solver's per-feature arrays.

    Attributes
    ----------
    values : FloatArray of shape (feature_count, row_count)
    penalty_factors : FloatArray of shape (feature_count,)
    hessian_diagonal : FloatArray of shape (feature_count,)
        Computed on demand for the current quadratic approximation, and -1 until then.
    coefficients, negative_gradient : FloatArray of shape (class_count, feature_count)
    is_active : BoolArray of shape (class_count, feature_count)
    active_sets : IntArray of shape (class_count, feature_count)
        The first ``active_counts[label]`` elements of a row are that class's active features.
    active_counts : IntArray of shape (class_count,)
    """

    values: FloatArray
    penalty_factors: FloatArray
    hessian_diagonal: FloatArray
    coefficients: FloatArray
    negative_gradient: FloatArray
    is_active: BoolArray
    active_sets: IntArray
    active_counts: IntArray


def compute_logistic_path(
    training_set: LinearTrainingSet, l1_ratio: float, final_penalty: float | None, max_features: int
) -> RegularizationPath:
    """Compute the regularization path of one model of all classes in `training_set`.

    Parameters
    ----------
    training_set : LinearTrainingSet
        The model is binary if `class_indicator` has one row, and multinomial otherwise.
    l1_ratio : float
        The fraction of the penalty that is L1.
    final_penalty : float or None
        The penalty whose solution is required, or None for the default grid.
    max_features : int
        The path ends early once this many features have entered.

    Returns
    -------
    RegularizationPath
    """
    values, penalty_factors, class_indicator, sample_weights = training_set
    shape = len(class_indicator), len(values)
    weights = (sample_weights / sample_weights.sum()).astype("f")
    path = RegularizationPath.from_shape(*shape)
    class_fractions = [float(weights @ is_in_class) for is_in_class in class_indicator]
    residuals = (weights * (class_indicator - np.array(class_fractions)[:, None])).astype("f")
    negative_gradient = np.stack([values @ class_residuals for class_residuals in residuals])
    penalties = make_penalty_grid(
        np.abs(negative_gradient).max(axis=0) / np.float64(l1_ratio), penalty_factors, final_penalty
    )
    if final_penalty:  # The earlier penalties then serve only as warm starts, so fewer suffice.
        penalties = np.append(penalties[:-1:_WARM_START_STRIDE], penalties[-1:])
    logits = np.empty(class_indicator.shape, "f")
    logits.T[:] = np.log(np.divide(class_fractions, 1 - class_fractions[0]))
    samples = _SampleState(
        class_indicator.astype("f"), logits, residuals, weights, np.zeros_like(weights)
    )
    features = _FeatureState(
        values=values,
        penalty_factors=penalty_factors,
        hessian_diagonal=np.empty(len(values)),
        coefficients=path.coefficients,
        negative_gradient=negative_gradient,
        is_active=np.zeros(shape, np.bool_),
        active_sets=np.empty(shape, np.intp),
        active_counts=np.zeros(len(class_indicator), np.intp),
    )
    _run_coordinate_descent(features, samples, penalties, l1_ratio, max_features, path)
    return zero_small_coefficients(path)


@kernel
def _run_coordinate_descent(
    features: _FeatureState,
    samples: _SampleState,
    penalties: FloatArray,
    l1_ratio: float,
    max_features: int,
    path: RegularizationPath,
) -> None:
    entered_count = 0
    for step in range(1, len(penalties)):
        l1, l2 = penalties[step] * l1_ratio, penalties[step] * (1 - l1_ratio)
        threshold = 2 * l1 - penalties[step - 1] * l1_ratio  # The sequential strong rule.
        features.is_active[:], features.active_counts[:] = False, 0
        while _extend_active_sets(features, threshold):
            _run_proximal_newton(features, samples, l1, l2)
            for label in range(len(samples.targets)):
                negative_gradient, residuals = (
                    features.negative_gradient[label],
                    samples.residuals[label],
                )
                for feature in range(len(negative_gradient)):
                    negative_gradient[feature] = compute_dot(features.values[feature], residuals)
            threshold = l1  # Later passes add the features that violate the KKT conditions.
        for label in range(len(samples.targets)):
            active_set = features.active_sets[label, : features.active_counts[label]]
            entered_count += record_entries(
                path, features.coefficients[label], active_set, penalties[step]
            )
        if entered_count >= max_features:
            break


@helper
def _extend_active_sets(features: _FeatureState, threshold: float) -> bool:
    """Extend the active set of every class, and return whether any of them grew."""
    has_grown = False
    for label, previous_count in enumerate(features.active_counts):
        features.active_counts[label] = extend_active_set(
            features.coefficients[label],
            features.negative_gradient[label],
            features.penalty_factors,
            threshold,
            features.is_active[label],
            features.active_sets[label],
            previous_count,
        )
        has_grown |= features.active_counts[label] > previous_count
    return has_grown


@helper
def _run_proximal_newton(
    features: _FeatureState, samples: _SampleState, l1: float, l2: float
) -> None:
    """Minimize the objective over the active sets. A final pass makes the residuals exact."""
    is_final_pass = False
    for step in range(_MAX_NEWTON_STEPS + 1):
        max_decrease = 0.0
        for label in range(len(samples.targets)):
            _update_quadratic_model(samples, label)
            if not is_final_pass:
                max_decrease = max(
                    max_decrease, _solve_quadratic_model(features, samples, label, l1, l2)
                )
        if is_final_pass:
            return
        is_final_pass = max_decrease < _TOLERANCE or step + 1 == _MAX_NEWTON_STEPS


@helper
def _update_quadratic_model(samples: _SampleState, label: int) -> None:
    """Recompute the residuals and curvatures of the loss in the logits of class `label`."""
    logits, is_binary = samples.logits, len(samples.logits) == 1
    for row in range(len(samples.weights)):
        odds_against = math.exp(-logits[0, row]) if is_binary else np.float32(0)
        for other_label in range(len(logits)):
            if other_label != label:
                odds_against += math.exp(logits[other_label, row] - logits[label, row])
        probability = 1 / (1 + odds_against)
        samples.curvatures[row] = samples.weights[row] * max(probability * (1 - probability), 1e-5)
        samples.residuals[label, row] = samples.weights[row] * (
            samples.targets[label, row] - probability
        )


@helper
def _solve_quadratic_model(
    features: _FeatureState, samples: _SampleState, label: int, l1: float, l2: float
) -> float:
    """Sweep until convergence, and return the largest loss decrease in the first sweep."""
    for feature in features.active_sets[label, : features.active_counts[label]]:
        features.hessian_diagonal[feature] = -1
    first_decrease = 0.0
    for sweep in range(_MAX_SWEEPS):
        decrease = _sweep_coordinates(features, samples, label, l1, l2, sweep == 0)
        first_decrease = first_decrease if sweep else decrease
        if decrease < max(_TOLERANCE, 1e-3 * first_decrease):
            break
    return first_decrease


@helper
def _sweep_coordinates(
    features: _FeatureState,
    samples: _SampleState,
    label: int,
    l1: float,
    l2: float,
    includes_zeros: bool,
) -> float:
    """Update each active coefficient and then the intercept, and return the largest decrease.

    Coefficients that are 0 are skipped unless `includes_zeros` is true. The decrease of the loss is
    measured as the second derivative times the squared change.
    """
    logits, curvatures, residuals = (
        samples.logits[label],
        samples.curvatures,
        samples.residuals[label],
    )
    coefficients, hessian_diagonal, max_decrease = (
        features.coefficients[label],
        features.hessian_diagonal,
        0.0,
    )
    for feature in features.active_sets[label, : features.active_counts[label]]:
        if not includes_zeros and coefficients[feature] == 0:
            continue
        values, penalty_factor = features.values[feature], features.penalty_factors[feature]
        negative_gradient = compute_dot(values, residuals)
        if coefficients[feature] == 0 and abs(negative_gradient) <= l1 * penalty_factor:
            continue
        if hessian_diagonal[feature] < 0:
            curvature = np.float32(0)
            for row in range(len(values)):
                curvature += curvatures[row] * values[row] * values[row]
            hessian_diagonal[feature] = curvature
        numerator = negative_gradient + hessian_diagonal[feature] * coefficients[feature]
        soft_thresholded = math.copysign(max(abs(numerator) - l1 * penalty_factor, 0.0), numerator)
        coefficient = soft_thresholded / (hessian_diagonal[feature] + l2 * penalty_factor)
        change, coefficients[feature] = np.float32(coefficient - coefficients[feature]), coefficient
        for row in range(len(values)):
            logits[row] += change * values[row]
            residuals[row] -= change * values[row] * curvatures[row]
        max_decrease = max(max_decrease, hessian_diagonal[feature] * change * change)
    # The intercept is unpenalized and stored only in the logits. Its step is numerator / curvature.
    numerator = curvature = np.float32(0)
    for row in range(len(logits)):
        numerator, curvature = numerator + residuals[row], curvature + curvatures[row]
    for row in range(len(logits)):
        logits[row] += numerator / curvature
        residuals[row] -= numerator / curvature * curvatures[row]
    return float(max(max_decrease, numerator * numerator / curvature))
