"""Sequential minimal optimization (SMO) of soft-margin SVMs.

The objective is a'Ka / 2 - y'a over the signed duals a, and the working set is selected by the
second-order rule of Fan, Chen and Lin (2005). The *residual* y - Ka is the negative gradient. At
the optimum, no row whose dual can increase has a larger residual than a row whose dual can
decrease. The rows are padded to a multiple of `NARROW_LANES`.
"""

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.simd import (
    NARROW_LANES,
    Vector,
    full_like,
    load_narrow,
    maximum,
    reduce_max,
    store_vector,
    where,
)
from gingham.backends.primitives.supervised import MAX_SVM_ITERATIONS, SVM_BOUND_PRECISION
from gingham.backends.types import FloatArray

DUAL, RESIDUAL, LOWER_BOUND, UPPER_BOUND, DIAGONAL, ROW_INDEX = range(6)
STATE_ROW_COUNT = 6


@kernel
def solve_svms(
    grams: FloatArray,
    signs: FloatArray,
    costs: FloatArray,
    tolerance: float,
    gram: FloatArray,
    state: FloatArray,
    duals: FloatArray,
    intercepts: FloatArray,
) -> None:
    """Solve every fold and binary problem, and write the results to `duals` and `intercepts`.

    `duals` initially contains the starting point. `gram` and `state` are zero-padded work buffers.
    """
    row_count = grams.shape[1]
    for fold in range(len(grams)):
        for row in range(row_count):
            state[DIAGONAL, row], state[ROW_INDEX, row] = grams[fold, row, row], row
            for column in range(row_count):
                gram[row, column] = grams[fold, row, column]
        for problem in range(signs.shape[1]):
            sign, dual = signs[fold, problem], duals[fold, problem]
            for row in range(row_count):
                bound = sign[row] * costs[fold, row]
                state[LOWER_BOUND, row], state[UPPER_BOUND, row] = min(bound, 0), max(bound, 0)
                state[DUAL, row], state[RESIDUAL, row] = dual[row], sign[row]
            for row in range(row_count):
                if dual[row] != 0:
                    for column in range(row_count):
                        state[RESIDUAL, column] -= dual[row] * gram[row, column]
            _optimize_duals(gram, state, tolerance)
            intercepts[fold, problem] = _compute_intercept(state, row_count)
            for row in range(row_count):
                dual[row] = state[DUAL, row]


@helper
def _optimize_duals(gram: FloatArray, state: FloatArray, tolerance: float) -> None:
    dual, lower_bounds, upper_bounds = state[DUAL], state[LOWER_BOUND], state[UPPER_BOUND]
    up_index, max_residual = _update_residuals(state, gram[0], gram[0], 0.0)
    for _ in range(MAX_SVM_ITERATIONS):
        if up_index < 0:
            break
        down_index, min_residual = _select_down_index(state, gram[up_index], up_index, max_residual)
        if down_index < 0 or max_residual - min_residual < tolerance:
            break
        curvature = (
            state[DIAGONAL, up_index] + state[DIAGONAL, down_index] - 2 * gram[up_index, down_index]
        )
        max_increase = upper_bounds[up_index] - dual[up_index]
        max_decrease = dual[down_index] - lower_bounds[down_index]
        step = min(
            (max_residual - state[RESIDUAL, down_index]) / max(curvature, 1e-12),
            max_increase,
            max_decrease,
        )
        dual[up_index] = upper_bounds[up_index] if step == max_increase else dual[up_index] + step
        dual[down_index] = (
            lower_bounds[down_index] if step == max_decrease else dual[down_index] - step
        )
        up_index, max_residual = _update_residuals(state, gram[up_index], gram[down_index], step)


@helper
def _compute_intercept(state: FloatArray, row_count: int) -> float:
    """Return the free rows' mean residual or, without free rows, the optimal range's midpoint."""
    bound_tolerance = 0.0
    free_count = 0
    residual_sum = 0.0
    max_residual = -np.inf
    min_residual = np.inf
    for row in range(row_count):
        bound_tolerance = max(bound_tolerance, abs(state[DUAL, row]) / SVM_BOUND_PRECISION)
    for row in range(row_count):
        dual, residual = state[DUAL, row], state[RESIDUAL, row]
        can_increase = dual < state[UPPER_BOUND, row] - bound_tolerance
        can_decrease = dual > state[LOWER_BOUND, row] + bound_tolerance
        max_residual = max(max_residual, residual) if can_increase else max_residual
        min_residual = min(min_residual, residual) if can_decrease else min_residual
        if can_increase and can_decrease:
            free_count, residual_sum = free_count + 1, residual_sum + residual
    if free_count:
        return residual_sum / free_count
    return (
        max(-1.0, min(1.0, max_residual))
        if np.isinf(max_residual - min_residual)
        else (max_residual + min_residual) / 2
    )


@helper
def _update_residuals(
    state: FloatArray, up_gram_row: FloatArray, down_gram_row: FloatArray, step: float
) -> tuple[int, float]:
    """Apply `step`, and return the argmax and max of the residuals whose dual can increase."""
    negative_infinity = full_like(load_narrow(up_gram_row, 0), -np.inf)
    steps = full_like(negative_infinity, step)
    max_residuals = negative_infinity
    best_indices = full_like(negative_infinity, -1)
    for block in range(len(up_gram_row) // NARROW_LANES):
        change = steps * (load_narrow(up_gram_row, block) - load_narrow(down_gram_row, block))
        residual = load_narrow(state[RESIDUAL], block) - change
        store_vector(state[RESIDUAL], block, residual)
        can_increase = load_narrow(state[DUAL], block) < load_narrow(state[UPPER_BOUND], block)
        residual = where(can_increase, residual, negative_infinity)
        best_indices = where(
            residual > max_residuals, load_narrow(state[ROW_INDEX], block), best_indices
        )
        max_residuals = maximum(residual, max_residuals)
    return _find_argmax(max_residuals, best_indices), reduce_max(max_residuals)


@helper
def _select_down_index(
    state: FloatArray, gram_row: FloatArray, up_index: int, max_residual: float
) -> tuple[int, float]:
    """Return the row whose dual decrease has the highest gain, and the minimum residual."""
    zero = full_like(load_narrow(gram_row, 0), 0)
    max_residuals = full_like(zero, max_residual)
    up_diagonal = full_like(zero, state[DIAGONAL, up_index])
    negative_infinity, min_curvature = full_like(zero, -np.inf), full_like(zero, 1e-12)
    max_gain, max_violation, best_indices = zero, negative_infinity, full_like(zero, -1)
    for block in range(len(gram_row) // NARROW_LANES):
        can_decrease = load_narrow(state[DUAL], block) > load_narrow(state[LOWER_BOUND], block)
        violation = where(
            can_decrease, max_residuals - load_narrow(state[RESIDUAL], block), negative_infinity
        )
        max_violation, violation = maximum(violation, max_violation), maximum(violation, zero)
        product = load_narrow(gram_row, block)
        curvature = up_diagonal + load_narrow(state[DIAGONAL], block) - product - product
        gain = violation * violation / maximum(curvature, min_curvature)
        best_indices = where(gain > max_gain, load_narrow(state[ROW_INDEX], block), best_indices)
        max_gain = maximum(gain, max_gain)
    return _find_argmax(max_gain, best_indices), max_residual - reduce_max(max_violation)


@helper
def _find_argmax(values: Vector, indices: Vector) -> int:
    is_max = values == full_like(values, reduce_max(values))
    return int(reduce_max(where(is_max, indices, full_like(indices, -1))))
