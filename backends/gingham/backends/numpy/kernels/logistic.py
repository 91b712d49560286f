"""L2-regularized logistic regression by the Newton-CG method, in the dual representation.

The objective is |w|^2 / 2 + sum(C log(1 + exp(-y (Xw + b)))), but w = X'a is never formed. A
*point* has the shape (2, row_count + 1). Row 0 contains the duals a and the intercept, and row 1
contains Gram @ a and the intercept, so that inner products need no further pass over the data.
"""

import math

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.types import FloatArray

POINT, STEP, RESIDUAL, DIRECTION, HESSIAN_PRODUCT = range(5)
POINT_COUNT = 5
# Relative to the initial gradient norm; the Gram products are float32.
_TOLERANCE = 1e-5
_MAX_ITERATIONS = 50


@kernel
def solve_logistic(
    operands: FloatArray,
    is_gram: bool,
    signs: FloatArray,
    costs: FloatArray,
    points: FloatArray,
    hessian_diagonal: FloatArray,
    float32_buffer: FloatArray,
    duals: FloatArray,
    intercepts: FloatArray,
) -> None:
    """Fit every fold and binary problem, and write the results to `duals` and `intercepts`.

    An operand is a Gram matrix or has the shape (feature_count, row_count). The work buffers are
    `points` (POINT_COUNT, 2, row_count + 1), `hessian_diagonal` (row_count,) and `float32_buffer`
    (2, row_count).
    """
    row_count = signs.shape[2]
    for fold in range(len(signs)):
        for problem in range(signs.shape[1]):
            _minimize_loss(
                operands[fold],
                is_gram,
                signs[fold, problem],
                costs[fold],
                points,
                hessian_diagonal,
                float32_buffer,
            )
            for row in range(row_count):
                duals[fold, problem, row] = points[POINT, 0, row]
            intercepts[fold, problem] = points[POINT, 0, row_count]


@helper
def _minimize_loss(
    operand: FloatArray,
    is_gram: bool,
    signs: FloatArray,
    costs: FloatArray,
    points: FloatArray,
    hessian_diagonal: FloatArray,
    float32_buffer: FloatArray,
) -> None:
    point, step, residual = points[POINT], points[STEP], points[RESIDUAL]
    row_count, max_norm_squared = len(signs), 0.0
    point[:] = 0
    for _ in range(_MAX_ITERATIONS):
        residual[0, row_count] = 0
        for row in range(row_count):
            error_probability = 1 / (
                1 + math.exp(signs[row] * (point[1, row] + point[1, row_count]))
            )
            hessian_diagonal[row] = costs[row] * error_probability * (1 - error_probability)
            residual[0, row] = costs[row] * signs[row] * error_probability - point[0, row]
            residual[0, row_count] += costs[row] * signs[row] * error_probability
        _multiply_by_gram(operand, is_gram, residual, float32_buffer)
        gradient_norm_squared = _compute_inner_product(residual, residual)
        max_norm_squared = max(max_norm_squared, gradient_norm_squared)
        if not gradient_norm_squared > _TOLERANCE**2 * max_norm_squared:
            return
        _solve_newton_system(
            operand, is_gram, points, hessian_diagonal, float32_buffer, gradient_norm_squared
        )
        step_size = _find_step_size(signs, costs, point, step)
        if step_size == 0:
            return
        _add_scaled_vector(point, 1.0, step, step_size)


@helper
def _solve_newton_system(
    operand: FloatArray,
    is_gram: bool,
    points: FloatArray,
    hessian_diagonal: FloatArray,
    float32_buffer: FloatArray,
    gradient_norm_squared: float,
) -> None:
    """Compute `points[STEP]` by truncated conjugate gradients."""
    step, residual = points[STEP], points[RESIDUAL]
    direction, hessian_product = points[DIRECTION], points[HESSIAN_PRODUCT]
    row_count, norm_squared, beta = len(hessian_diagonal), gradient_norm_squared, 0.0
    step[:] = 0
    direction[:] = 0
    for _ in range(row_count + 10):
        _add_scaled_vector(direction, beta, residual, 1.0)
        total = 0.0
        for row in range(row_count):
            weighted_product = hessian_diagonal[row] * (direction[1, row] + direction[1, row_count])
            hessian_product[0, row], total = (
                direction[0, row] + weighted_product,
                total + weighted_product,
            )
        hessian_product[0, row_count] = total
        _multiply_by_gram(operand, is_gram, hessian_product, float32_buffer)
        curvature = _compute_inner_product(direction, hessian_product)
        if not curvature > 0:
            return
        _add_scaled_vector(step, 1.0, direction, norm_squared / curvature)
        _add_scaled_vector(residual, 1.0, hessian_product, -norm_squared / curvature)
        new_norm_squared = _compute_inner_product(residual, residual)
        if new_norm_squared < 0.01 * gradient_norm_squared:
            return
        beta, norm_squared = new_norm_squared / norm_squared, new_norm_squared


@helper
def _find_step_size(
    signs: FloatArray, costs: FloatArray, point: FloatArray, step: FloatArray
) -> float:
    """Halve the step size until the loss decreases or no margin changes by 1 or more.

    A step that small always decreases the loss.
    """
    row_count, max_margin_change = len(signs), 0.0
    for row in range(row_count):
        max_margin_change = max(max_margin_change, abs(step[1, row] + step[1, row_count]))
    if max_margin_change < 1:
        return 1.0 if max_margin_change > 1e-7 else 0.0
    initial_loss, step_size = _compute_loss(signs, costs, point, step, 0.0), 1.0
    while (
        step_size * max_margin_change >= 1
        and not _compute_loss(signs, costs, point, step, step_size) < initial_loss
    ):
        step_size /= 2
    return step_size


@helper
def _compute_loss(
    signs: FloatArray, costs: FloatArray, point: FloatArray, step: FloatArray, step_size: float
) -> float:
    row_count, total = len(signs), 0.0
    intercept = point[0, row_count] + step_size * step[0, row_count]
    for row in range(row_count):
        product = point[1, row] + step_size * step[1, row]
        margin = signs[row] * (product + intercept)
        total += costs[row] * (max(-margin, 0.0) + math.log1p(math.exp(-abs(margin))))
        total += (point[0, row] + step_size * step[0, row]) * product / 2
    return total


@helper
def _multiply_by_gram(
    operand: FloatArray, is_gram: bool, point: FloatArray, float32_buffer: FloatArray
) -> None:
    """Compute row 1 of `point` from row 0."""
    duals, product = float32_buffer[0], float32_buffer[1]
    row_count = len(duals)
    for row in range(row_count):
        duals[row], product[row] = point[0, row], 0
    for i in range(len(operand)):
        operand_row, weight = operand[i], np.float32(0)
        for row in range(row_count):
            weight += operand_row[row] * duals[row]
        if is_gram:
            product[i] = weight
        else:
            for row in range(row_count):
                product[row] += weight * operand_row[row]
    for row in range(row_count):
        point[1, row] = product[row]
    point[1, row_count] = point[0, row_count]


@helper
def _compute_inner_product(first: FloatArray, second: FloatArray) -> float:
    total = 0.0
    for i in range(first.shape[1]):
        total += first[0, i] * second[1, i]
    return total


@helper
def _add_scaled_vector(
    target: FloatArray, target_factor: float, source: FloatArray, source_factor: float
) -> None:
    for k in range(2):
        for i in range(target.shape[1]):
            target[k, i] = target_factor * target[k, i] + source_factor * source[k, i]
