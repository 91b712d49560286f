"""Linear SVMs with few features, by Mehrotra's interior-point method (Ferris and Munson 2002).

The objective is |w|^2 / 2 + sum(cost * slack). About ten Newton steps, each linear in the number of
rows, replace hundreds of SMO passes over a Gram matrix. A row's margin is 1 + surplus - slack, and
`slack_dual` = cost - dual is the multiplier of its slack. The steps drive the complementarity
products dual * surplus and slack_dual * slack to 0 together.
"""

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.kernels.subset_scores import compute_dot
from gingham.backends.types import FloatArray

DUAL, SLACK_DUAL, SURPLUS, SLACK, WEIGHT, INVERSE_DUAL, INVERSE_SLACK_DUAL, BUFFER = range(8)
STATE_ROW_COUNT = 8
_MAX_ITERATIONS = 60
_GAP_TOLERANCE = 1e-7  # per unit of cost
_FRACTION_TO_BOUNDARY = 0.995


@kernel
def solve_svms(
    stack: FloatArray,
    signs: FloatArray,
    costs: FloatArray,
    signed_features: FloatArray,
    state: FloatArray,
    direction: FloatArray,
    system: FloatArray,
    out: FloatArray,
) -> None:
    """Solve every fold and binary problem, and write the weights and then the intercept to `out`.

    `stack` has the shape (fold_count, feature_count, row_count), and `out` has the shape
    (fold_count, problem_count, feature_count + 1) and is zero-initialized. `signed_features`,
    `state`, `direction` and `system` are work buffers.
    """
    feature_count = stack.shape[1]
    for fold in range(len(stack)):
        for problem in range(signs.shape[1]):
            sign, coefficients = signs[fold, problem], out[fold, problem]
            for feature in range(feature_count):
                for row in range(len(sign)):
                    signed_features[feature, row] = sign[row] * stack[fold, feature, row]
            for row in range(len(sign)):
                signed_features[feature_count, row] = sign[row]
            # All rows have the same label.
            if abs(_sum_values(sign)) == len(sign):
                coefficients[feature_count] = sign[0]
                continue
            _optimize_coefficients(
                signed_features, costs[fold], state, direction, system, coefficients
            )
            coefficients[feature_count] += _compute_intercept_shift(sign, costs[fold], state)


@helper
def _optimize_coefficients(
    signed_features: FloatArray,
    costs: FloatArray,
    state: FloatArray,
    direction: FloatArray,
    system: FloatArray,
    coefficients: FloatArray,
) -> None:
    row_count, coefficient_step = len(costs), system[-1]
    for row in range(row_count):
        state[DUAL, row] = state[SLACK_DUAL, row] = costs[row] / 2
        state[SURPLUS, row], state[SLACK, row] = 1, 2
    for _ in range(_MAX_ITERATIONS):
        duality_gap = compute_dot(state[DUAL], state[SURPLUS]) + compute_dot(
            state[SLACK_DUAL], state[SLACK]
        )
        if duality_gap < _GAP_TOLERANCE * min(_sum_values(costs), row_count):
            break
        _factorize_system(signed_features, state, system)
        for row in range(row_count):
            direction[DUAL, row] = 0
        _compute_direction(signed_features, state, system, coefficients, 0.0, direction)
        target_gap = (1 - _compute_max_step(state, direction)) ** 3 * duality_gap / (2 * row_count)
        _compute_direction(signed_features, state, system, coefficients, target_gap, direction)
        step = _FRACTION_TO_BOUNDARY * _compute_max_step(state, direction)
        for i in range(len(coefficients)):
            coefficients[i] += step * coefficient_step[i]
        for variable in range(len(direction)):
            _add_scaled_vector(state[variable], step, direction[variable])


@helper
def _factorize_system(signed_features: FloatArray, state: FloatArray, system: FloatArray) -> None:
    """Compute the Cholesky factor of the Newton system, storing the inverses of its diagonal."""
    weight, weighted = state[WEIGHT], state[BUFFER]
    for row in range(len(weight)):
        inverse_dual, inverse_slack_dual = 1 / state[DUAL, row], 1 / state[SLACK_DUAL, row]
        state[INVERSE_DUAL, row], state[INVERSE_SLACK_DUAL, row] = inverse_dual, inverse_slack_dual
        weight[row] = 1 / (
            state[SURPLUS, row] * inverse_dual + state[SLACK, row] * inverse_slack_dual
        )
    for i in range(len(signed_features)):
        for row in range(len(weight)):
            weighted[row] = weight[row] * signed_features[i, row]
        for j in range(i + 1):
            entry = compute_dot(weighted, signed_features[j])
            for k in range(j):
                entry -= system[i, k] * system[j, k]
            if j < i:
                system[i, j] = entry * system[j, j]
            else:
                ridge = 1.0 if i < len(signed_features) - 1 else 1e-12
                system[i, i] = 1 / np.sqrt(max(entry, 0) + ridge)


@helper
def _compute_direction(
    signed_features: FloatArray,
    state: FloatArray,
    system: FloatArray,
    coefficients: FloatArray,
    target_gap: float,
    direction: FloatArray,
) -> None:
    """Compute the Newton direction toward complementarity products of `target_gap`.

    The products of the incoming `direction` are Mehrotra's second-order correction.
    """
    dual = direction[DUAL]
    surplus = direction[SURPLUS]
    slack = direction[SLACK]
    coefficient_step = system[-1]
    for row in range(len(dual)):
        surplus[row] = (target_gap - dual[row] * surplus[row]) * state[INVERSE_DUAL, row] - state[
            SURPLUS, row
        ]
    for row in range(len(dual)):
        slack[row] = (target_gap + dual[row] * slack[row]) * state[INVERSE_SLACK_DUAL, row] - state[
            SLACK, row
        ]
    for row in range(len(dual)):
        dual[row] = surplus[row] - slack[row]
        state[BUFFER, row] = state[DUAL, row] + state[WEIGHT, row] * dual[row]
    for i in range(len(coefficients)):
        coefficient_step[i] = compute_dot(signed_features[i], state[BUFFER]) - (
            coefficients[i] if i < len(coefficients) - 1 else 0
        )
    _solve_cholesky(system, coefficient_step)
    for i in range(len(coefficients)):
        _add_scaled_vector(dual, -coefficient_step[i], signed_features[i])
    for row in range(len(dual)):
        dual[row] *= state[WEIGHT, row]
        direction[SLACK_DUAL, row] = -dual[row]
    for row in range(len(dual)):
        surplus[row] -= dual[row] * state[SURPLUS, row] * state[INVERSE_DUAL, row]
    for row in range(len(dual)):
        slack[row] += dual[row] * state[SLACK, row] * state[INVERSE_SLACK_DUAL, row]


@helper
def _solve_cholesky(system: FloatArray, values: FloatArray) -> None:
    for i in range(len(values)):
        for j in range(i):
            values[i] -= system[i, j] * values[j]
        values[i] *= system[i, i]
    for i in range(len(values) - 1, -1, -1):
        values[i] *= system[i, i]
        for j in range(i):
            values[j] -= system[i, j] * values[i]


@helper
def _compute_max_step(state: FloatArray, direction: FloatArray) -> float:
    """Return the largest step size, at most 1, that keeps all variables non-negative."""
    decrease_rates = state[BUFFER]
    for row in range(len(decrease_rates)):
        decrease_rates[row] = -min(
            min(
                direction[DUAL, row] * state[INVERSE_DUAL, row],
                direction[SLACK_DUAL, row] * state[INVERSE_SLACK_DUAL, row],
            ),
            min(
                direction[SURPLUS, row] / state[SURPLUS, row],
                direction[SLACK, row] / state[SLACK, row],
            ),
        )
    max_rate = 1.0
    for row in range(len(decrease_rates)):
        max_rate = max(max_rate, decrease_rates[row])
    return 1 / max_rate


@helper
def _compute_intercept_shift(sign: FloatArray, costs: FloatArray, state: FloatArray) -> float:
    """Return the shift to the midpoint of the optimal intercepts, which LIBSVM also chooses.

    The intercept is ambiguous only if no row lies on its margin.
    """
    min_shift, max_shift = -np.inf, np.inf
    for row in range(len(sign)):
        shift_to_margin = sign[row] * (state[SLACK, row] - state[SURPLUS, row])
        is_outside = state[DUAL, row] < costs[row] * state[SURPLUS, row]
        is_inside = state[SLACK_DUAL, row] < costs[row] * state[SLACK, row]
        if not (is_inside or is_outside):
            return 0.0
        if is_outside == (sign[row] > 0):
            min_shift = max(min_shift, shift_to_margin)
        else:
            max_shift = min(max_shift, shift_to_margin)
    return (min_shift + max_shift) / 2 if np.isfinite(min_shift + max_shift) else 0.0


@helper
def _sum_values(values: FloatArray) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@helper
def _add_scaled_vector(target: FloatArray, factor: float, values: FloatArray) -> None:
    for i in range(len(target)):
        target[i] += factor * values[i]
