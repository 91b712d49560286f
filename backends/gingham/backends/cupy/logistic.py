"""L2-regularized logistic regression by Newton's method, with batched linear solves."""

from gingham.backends.types import ArrayNamespace, FloatArray

_MAX_ITERATIONS = 50


def fit_logistic_regression(
    xp: ArrayNamespace, operand: FloatArray, is_gram: bool, signs: FloatArray, costs: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the duals and intercepts that `SupervisedPrimitives.solve_logistic_dual` specifies.

    Each iteration evaluates four step sizes at once and selects the one with the lowest loss.
    """
    samples, (fold_count, problem_count, row_count) = operand.astype("d"), signs.shape
    if is_gram:
        # Any factor of the Gram matrix can serve as the samples. The jitter compensates for
        # negative eigenvalues from float32 rounding.
        jitter = 1e-7 * xp.trace(samples, axis1=1, axis2=2)[:, None, None] + 1e-12
        samples = xp.linalg.cholesky(samples + jitter * xp.eye(row_count))
    design = xp.concatenate([samples, xp.ones((fold_count, row_count, 1))], axis=2)[:, None]
    ridge = xp.concatenate([xp.ones(samples.shape[2]), xp.full(1, 1e-10)])
    signs, costs = signs[..., None], costs[:, None, :, None].astype("d")
    step_sizes = 0.25 ** xp.arange(4)
    coefficients = xp.zeros((fold_count, problem_count, len(ridge), 1))
    for _ in range(_MAX_ITERATIONS):
        error_probabilities = 1 / (1 + xp.exp(signs * (design @ coefficients)))
        duals = costs * signs * error_probabilities
        hessian = (design * (costs * error_probabilities * (1 - error_probabilities))).swapaxes(
            2, 3
        ) @ design + xp.diag(ridge)
        step = xp.linalg.solve(
            hessian, design.swapaxes(2, 3) @ duals - ridge[:, None] * coefficients
        )
        if bool(abs(step).max() < 1e-7):
            break
        candidates = coefficients + step * step_sizes
        losses = (costs * xp.logaddexp(0, -signs * (design @ candidates))).sum(axis=2)
        losses += (ridge[:, None] * candidates**2).sum(axis=2) / 2
        # Near convergence the losses differ only by rounding, so prefer the full Newton step.
        best_indices = (losses * (1 - 1e-12 * step_sizes)).argmin(axis=2)
        coefficients = coefficients + step * step_sizes[best_indices][:, :, None, None]
    return duals[..., 0], coefficients[:, :, -1, 0]
