"""The model of the class as a function of the covariates, which weights label permutations."""

import numpy as np

from gingham.backends import FloatArray
from gingham.folds.design import Design

# A weak ridge penalty keeps the coefficients finite if a covariate separates the classes.
_PENALTY = 0.02
_MAX_ITERATIONS, _TOLERANCE = 100, 1e-9


def fit_class_logits(design: Design) -> FloatArray:
    """Fit a multinomial logistic regression of each block's class on its covariates and batch.

    A numeric covariate also enters with its square, since the classes may differ in its variance.

    Parameters
    ----------
    design : Design

    Returns
    -------
    FloatArray of shape (block_count, class_count)
        The log probabilities of the classes, up to a term for each block and a term for each
        combination of batch and class. Neither changes the weight of a permutation.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    covariates = design.centered_covariates
    is_numeric = np.array([len(np.unique(column)) > 3 for column in covariates.T], bool)
    columns = np.column_stack([covariates, covariates[:, is_numeric] ** 2 / 4])
    predictors = np.zeros((design.blocks.max() + 1, columns.shape[1]))
    np.add.at(predictors, design.blocks, columns / np.bincount(design.blocks)[design.blocks, None])
    first_rows = np.unique(design.blocks, return_index=True)[1]
    targets = np.eye(len(design.class_names))[design.labels[first_rows]]
    intercepts = np.eye(design.batches.max() + 1)[design.batches[first_rows]]
    regressors = np.column_stack([predictors, intercepts])

    def compute_loss(flat_coefficients: FloatArray) -> tuple[float, FloatArray]:
        coefficients = flat_coefficients.reshape(regressors.shape[1], -1)
        log_probabilities = log_softmax(regressors @ coefficients, axis=1)
        loss = _PENALTY / 2 * (coefficients**2).sum() - (targets * log_probabilities).sum()
        gradient = _PENALTY * coefficients + regressors.T @ (np.exp(log_probabilities) - targets)
        return float(loss), gradient.ravel()

    solution = minimize(
        compute_loss,
        np.zeros(regressors.shape[1] * targets.shape[1]),
        method="L-BFGS-B",
        jac=True,
        options={"maxiter": _MAX_ITERATIONS, "ftol": _TOLERANCE},
    )
    return predictors @ solution.x.reshape(regressors.shape[1], -1)[: predictors.shape[1]]
