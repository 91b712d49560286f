"""The regularization path of the L1-norm SVM, by the revised simplex method with column generation.

With signs y, sample weights v that sum to 1 and penalty factors f, the linear program is::

    minimize    penalty * sum_j f_j * |w_j| + sum_i v_i * max(slack_i, 0)
    subject to  y_i * (w . x_i + b) + slack_i = 1    for each row i

Every variable is free and has a piecewise linear cost with a breakpoint at 0, except that the
intercept b has no cost. No variable is split into a positive and a negative part, so one pivot can
pass many breakpoints (Barrodale and Roberts 1973).

Variables are numbered in this order: the coefficients w, the intercept, and the slacks.
"""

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

_TOLERANCE = 1e-5  # Relative to a variable's cost. Pricing has only float32 precision.
_MIN_PIVOT = 1e-6
# An entire class initially lies on the margin, and such degeneracy could make the method cycle.
_PERTURBATION = 1e-9
_MAX_PIVOTS_PER_ROW = 50


class _LinearProgram(NamedTuple):
    """The data x, f, y and v of the linear program in the module docstring."""

    features: FloatArray
    penalty_factors: FloatArray
    signs: FloatArray
    sample_weights: FloatArray


class _Basis(NamedTuple):
    """The simplex basis, which has one slot for a basic variable per row of the training set.

    Attributes
    ----------
    variables : IntArray of shape (row_count,)
        The basic variable in each slot.
    values : FloatArray of shape (row_count,)
        The value of each basic variable.
    value_signs : FloatArray of shape (row_count,)
        +1 or -1: the linear piece of its cost that each basic variable is on. A value of 0 would
        leave that ambiguous.
    slots : IntArray of shape (variable_count,)
        The slot of each variable, or -1 if it is nonbasic.
    inverse : FloatArray of shape (row_count, row_count)
        The inverse of the basis matrix, indexed by (row, slot). A row whose slack is basic is the
        unit vector of that slack's slot.
    cost_slopes : FloatArray of shape (row_count,)
        The slope of each basic variable's cost.
    direction : FloatArray of shape (row_count,)
        The decrease in each basic variable per unit increase in the entering variable.
    duals : FloatArray of shape (row_count,)
    signed_duals : FloatArray of shape (row_count,)
        ``duals * y``, in float32.
    """

    variables: IntArray
    values: FloatArray
    value_signs: FloatArray
    slots: IntArray
    inverse: FloatArray
    cost_slopes: FloatArray
    direction: FloatArray
    duals: FloatArray
    signed_duals: FloatArray


def compute_l1_svm_path(
    training_set: LinearTrainingSet,
    is_positive: BoolArray,
    final_penalty: float | None,
    max_features: int,
) -> RegularizationPath:
    """Compute the regularization path of a binary L1-norm SVM.

    Parameters
    ----------
    training_set : LinearTrainingSet
        Its `class_indicator` is not used.
    is_positive : BoolArray of shape (row_count,)
        The binary target.
    final_penalty : float or None
        The penalty whose solution is required, or None for the default grid.
    max_features : int
        The path ends early once this many features have entered.

    Returns
    -------
    RegularizationPath
    """
    features, penalty_factors, _, sample_weights = training_set
    feature_count, row_count = features.shape
    weights = sample_weights.astype(float) / sample_weights.sum(dtype=float)
    program = _LinearProgram(features, penalty_factors, np.where(is_positive, 1.0, -1.0), weights)
    # While all coefficients are 0, the optimal duals are the sample weights, scaled so that both
    # classes sum to the smaller class total.
    class_totals = np.where(is_positive, weights[is_positive].sum(), weights[~is_positive].sum())
    gradient = features @ (program.signs * weights * class_totals.min() / class_totals).astype("f")
    penalties = make_penalty_grid(np.abs(gradient), penalty_factors, final_penalty)
    path = RegularizationPath.from_shape(1, feature_count)
    is_active, active_set = np.zeros(feature_count, np.bool_), np.empty(feature_count, np.intp)
    basis = _create_slack_basis(feature_count, row_count)
    _solve_path(program, basis, penalties, max_features, gradient, is_active, active_set, path)
    return zero_small_coefficients(path)


def _create_slack_basis(feature_count: int, row_count: int) -> _Basis:
    slots = np.concatenate([np.full(feature_count + 1, -1), np.arange(row_count)])
    return _Basis(
        variables=np.flatnonzero(slots >= 0),
        values=1 + _PERTURBATION * np.sin(np.arange(row_count) ** 2.0),
        value_signs=np.ones(row_count),
        slots=slots,
        inverse=np.eye(row_count),
        cost_slopes=np.empty(row_count),
        direction=np.empty(row_count),
        duals=np.empty(row_count),
        signed_duals=np.empty(row_count, "f"),
    )


@kernel
def _solve_path(
    program: _LinearProgram,
    basis: _Basis,
    penalties: FloatArray,
    max_features: int,
    gradient: FloatArray,
    is_active: BoolArray,
    active_set: IntArray,
    path: RegularizationPath,
) -> None:
    coefficients, entered_count = path.coefficients[0], 0
    for step in range(1, len(penalties)):
        penalty, active_count, is_solved = penalties[step], 0, False
        # The first threshold is that of the sequential strong rule.
        threshold, is_active[:] = 2 * penalty - penalties[step - 1], False
        while True:
            previous_count = active_count
            active_count = extend_active_set(
                coefficients,
                gradient,
                program.penalty_factors,
                threshold,
                is_active,
                active_set,
                active_count,
            )
            if is_solved and active_count == previous_count:
                break
            _run_simplex(program, basis, active_set[:active_count], penalty)
            for feature in range(len(gradient)):
                gradient[feature] = compute_dot(program.features[feature], basis.signed_duals)
            threshold, is_solved = penalty, True
        for feature in active_set[:active_count]:
            slot = basis.slots[feature]
            coefficients[feature] = basis.values[slot] if slot >= 0 else 0
        entered_count += record_entries(path, coefficients, active_set[:active_count], penalty)
        if entered_count >= max_features:
            break


@helper
def _run_simplex(
    program: _LinearProgram, basis: _Basis, active_set: IntArray, penalty: float
) -> None:
    """Pivot until `basis` is optimal for the program restricted to the features in `active_set`."""
    for _ in range(_MAX_PIVOTS_PER_ROW * len(basis.values)):
        _update_duals(program, basis, penalty)
        entering, sign, descent_rate = _select_entering_variable(
            program, basis, active_set, penalty
        )
        if entering < 0:
            return
        _update_direction(program, basis, entering)
        leaving_slot, step_length = _run_ratio_test(program, basis, sign, descent_rate, penalty)
        if leaving_slot < 0:
            return
        _pivot_basis(basis, leaving_slot, entering, sign, step_length)


@helper
def _get_cost_slope(program: _LinearProgram, variable: int, sign: float, penalty: float) -> float:
    """Return the slope of the cost of `variable` where its value has the given `sign`."""
    row = variable - len(program.penalty_factors) - 1
    if row < -1:
        return float(sign * penalty * program.penalty_factors[variable])
    return float(program.sample_weights[row]) if row >= 0 and sign > 0 else 0.0


@helper
def _update_duals(program: _LinearProgram, basis: _Basis, penalty: float) -> None:
    for slot, variable in enumerate(basis.variables):
        basis.cost_slopes[slot] = _get_cost_slope(
            program, variable, basis.value_signs[slot], penalty
        )
    for row, slot in enumerate(basis.slots[len(program.penalty_factors) + 1 :]):
        dual = (
            basis.cost_slopes[slot]
            if slot >= 0
            else compute_dot(basis.inverse[row], basis.cost_slopes)
        )
        basis.duals[row], basis.signed_duals[row] = dual, dual * program.signs[row]


@helper
def _select_entering_variable(
    program: _LinearProgram, basis: _Basis, active_set: IntArray, penalty: float
) -> tuple[int, float, float]:
    """Price the nonbasic variables by Dantzig's rule.

    Return the entering variable (-1 if the basis is optimal), the sign of its change, and the rate
    at which that change decreases the objective.
    """
    intercept, best_candidate = len(program.penalty_factors), (-1, 0.0, 0.0)
    if basis.slots[intercept] < 0:  # The intercept has no breakpoint, so it never leaves again.
        price = compute_dot(basis.duals, program.signs)
        return intercept, 1.0 if price > 0 else -1.0, float(abs(price)) + 1e-300
    for feature in active_set:
        if basis.slots[feature] < 0:
            price, cost = (
                compute_dot(program.features[feature], basis.signed_duals),
                program.penalty_factors[feature] * penalty,
            )
            if abs(price) - cost > max(best_candidate[2], _TOLERANCE * cost):
                best_candidate = feature, 1.0 if price > 0 else -1.0, abs(price) - cost
    for row, dual in enumerate(basis.duals):
        descent_rate = max(-dual, dual - program.sample_weights[row])
        if descent_rate > max(
            best_candidate[2], _TOLERANCE * penalty * program.sample_weights[row]
        ):
            best_candidate = intercept + 1 + row, 1.0 if dual > 0 else -1.0, descent_rate
    return best_candidate


@helper
def _update_direction(program: _LinearProgram, basis: _Basis, entering: int) -> None:
    """Set `basis.direction` to the basis inverse times the constraint column of `entering`."""
    intercept, direction = len(program.penalty_factors), basis.direction
    direction[:] = 0
    for row, slack_slot in enumerate(basis.slots[intercept + 1 :]):
        if entering > intercept:
            element = 1.0 if entering == intercept + 1 + row else 0.0
        else:
            element = program.signs[row] * (
                program.features[entering, row] if entering < intercept else 1.0
            )
        if slack_slot >= 0:
            direction[slack_slot] += element
        elif element:
            inverse_row = basis.inverse[row]
            for slot in range(len(direction)):
                direction[slot] += element * inverse_row[slot]


@helper
def _run_ratio_test(
    program: _LinearProgram, basis: _Basis, sign: float, descent_rate: float, penalty: float
) -> tuple[int, float]:
    """Return the leaving slot (or -1) and the step length, by the long-step ratio test.

    The step ends at the breakpoint where the objective stops decreasing. The variables of the
    breakpoints that it passes change sign.
    """
    leaving_slot, step_length, intercept = -1, 0.0, len(program.penalty_factors)
    while descent_rate > 0:
        nearest_slot, min_ratio = -1, np.inf
        for slot in range(len(basis.values)):
            approach_rate = sign * basis.direction[slot] * basis.value_signs[slot]
            distance = basis.values[slot] * basis.value_signs[slot]
            if (
                approach_rate > _MIN_PIVOT
                and distance < min_ratio * approach_rate
                and basis.variables[slot] != intercept
            ):
                nearest_slot, min_ratio = slot, distance / approach_rate
        if nearest_slot < 0:  # The remaining descent_rate is only rounding error.
            break
        leaving_slot, step_length, variable = (
            nearest_slot,
            max(min_ratio, 0.0),
            basis.variables[nearest_slot],
        )
        slope_change = _get_cost_slope(program, variable, 1.0, penalty) - _get_cost_slope(
            program, variable, -1.0, penalty
        )
        descent_rate -= slope_change * abs(basis.direction[leaving_slot])
        basis.value_signs[leaving_slot] *= -1
    return leaving_slot, step_length


@helper
def _pivot_basis(
    basis: _Basis, leaving_slot: int, entering: int, sign: float, step_length: float
) -> None:
    """Apply the step, store `entering` in `leaving_slot`, and update the basis inverse."""
    direction, first_slack = basis.direction, len(basis.slots) - len(basis.values)
    for slot in range(len(direction)):
        basis.values[slot] -= sign * step_length * direction[slot]
    basis.slots[basis.variables[leaving_slot]], basis.slots[entering] = -1, leaving_slot
    basis.variables[leaving_slot], basis.value_signs[leaving_slot] = entering, sign
    basis.values[leaving_slot] = sign * step_length
    for row, slack_slot in enumerate(basis.slots[first_slack:]):
        inverse_row = basis.inverse[row]
        if slack_slot == leaving_slot:
            inverse_row[:] = 0
            inverse_row[leaving_slot] = 1
        elif slack_slot < 0:
            factor = inverse_row[leaving_slot] / direction[leaving_slot]
            for slot in range(len(inverse_row)):
                inverse_row[slot] -= factor * direction[slot]
            inverse_row[leaving_slot] = factor
