"""The estimation of batch, covariate and class effects in a batch of training sets.

Each feature follows the linear model::

    value = location[batch] + covariates @ slopes + class_effect[class] + scale[batch] * noise

The class is in the model, so that a class effect is not mistaken for a batch effect. Its least
squares estimate cannot be used as it is, however: its error reappears with the opposite sign in the
batch and covariate effects, so the features that a selector finds by chance would reveal the batch
after adjustment, and with it the class. The class effect is therefore replaced by its empirical
Bayes posterior mean, whose expected error is 0 for selected features too. The other effects are the
least squares estimates given that value.

The last axis of each array is the feature axis. It has length 1 in arrays that depend only on which
values are missing, if none is.
"""

from __future__ import annotations

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from gingham.backends import ArrayNamespace, Backend, BoolArray, FloatArray

# The prior variances of a class effect, in units of its sampling variance (Zellner's g).
_PRIOR_VARIANCES = np.array([0.0, 1, 4, 16, 64, 256, 4096])
_INITIAL_NULL_WEIGHT, _NULL_PSEUDOCOUNT, _EM_ITERATIONS = 0.9, 2, 20
_MIN_PIVOT = 1e-9  # A smaller within-batch sum of squares marks a collinear predictor.
_MIN_RELATIVE_SD = 1e-10  # A smaller residual, relative to the values, is rounding error.
_MIN_VARIANCE_RATIO = 0.04  # The limit for a batch in which a feature is nearly constant.


class TrainingDesign(NamedTuple):
    """The predictors of a batch of training sets, on the device.

    Attributes
    ----------
    class_weights : FloatArray of shape (fold_count, class_count, sample_count)
        How often each sample is a training row of each class. With a single class, the effects
        are estimated without the labels.
    batch_indicator : FloatArray of shape (batch_count, sample_count)
    covariates : FloatArray of shape (covariate_count, sample_count)
        Centered, and without missing values.
    block_size : float
        The effective number of replicates per subject, which divides the degrees of freedom.
    """

    class_weights: FloatArray
    batch_indicator: FloatArray
    covariates: FloatArray
    block_size: float


class Effects(NamedTuple):
    """The estimated effects in each fold, on the device. `Adjustment` describes the fields.

    Attributes
    ----------
    center, residual_sd : FloatArray of shape (fold_count, feature_count)
    shifts, factors : FloatArray of shape (fold_count, batch_count, feature_count)
    slopes : FloatArray of shape (fold_count, covariate_count, feature_count)
    class_effects : FloatArray of shape (fold_count, class_count, feature_count)
    evidence : FloatArray of shape (fold_count, feature_count)
        The score statistic of the class effect, after shrinkage.
    keep_mask : BoolArray of shape (fold_count, feature_count)
        The usable features that batches and covariates do not explain completely.
    """

    center: FloatArray
    shifts: FloatArray
    factors: FloatArray
    slopes: FloatArray
    class_effects: FloatArray
    residual_sd: FloatArray
    evidence: FloatArray
    keep_mask: BoolArray


def estimate_effects(
    values: FloatArray,
    has_missing: bool,
    usable_mask: BoolArray,
    design: TrainingDesign,
    backend: Backend,
) -> Effects:
    """Fit the model to the observed training values of each feature in each fold.

    Parameters
    ----------
    values : FloatArray of shape (fold_count or 1, sample_count, feature_count)
        The preprocessed values of all samples. Held-out rows have the weight 0.
    has_missing : bool
        Whether `values` may contain NaN.
    usable_mask : BoolArray of shape (fold_count, feature_count)
    design : TrainingDesign
    backend : Backend

    Returns
    -------
    Effects
    """
    xp, (class_weights, batch_indicator, covariates, block_size) = backend.xp, design
    (fold_count, class_count, sample_count), covariate_count = class_weights.shape, len(covariates)
    observed = xp.ones((1, sample_count, 1))
    if has_missing:
        is_observed = ~xp.isnan(values)
        observed, values = is_observed.astype(float), xp.where(is_observed, values, 0)
    weights = class_weights.sum(axis=1)[:, None]
    batch_weights = weights * batch_indicator
    # The predictors are the covariates, then the indicators of all classes but the first.
    predictors = xp.concatenate(
        [xp.tile(covariates, (fold_count, 1, 1)), xp.minimum(class_weights[:, 1:], 1)], axis=1
    )

    weighted_predictors = predictors * weights
    batch_class_weights = batch_indicator[:, None] * class_weights[:, None]
    class_counts, predictor_sums, gram = _sum_over_samples(
        observed,
        [
            batch_class_weights,
            predictors[:, :, None] * batch_weights[:, None],
            predictors[:, :, None] * weighted_predictors[:, None],
        ],
        xp,
    )
    batch_sums, products = _sum_over_samples(values, [batch_weights, weighted_predictors], xp)

    # Centering within batches eliminates the batch indicators from the normal equations.
    counts = class_counts.sum(axis=2)
    divisors = xp.maximum(counts, 1)
    batch_means, predictor_means = batch_sums / divisors, predictor_sums / divisors[:, None]
    for index in range(predictors.shape[1]):
        gram[:, index] -= (predictor_sums[:, index, None] * predictor_means).sum(axis=2)
        products[:, index] -= (predictor_sums[:, index] * batch_means).sum(axis=1)

    # The regression without the class, whose residuals contain the class effect and the noise.
    covariate_rank = _eliminate_predictors(gram, products, covariate_count, xp)
    slopes, class_products = products[:, :covariate_count], products[:, covariate_count:]
    locations = batch_means - _compute_linear_combinations(
        predictor_means[:, :covariate_count], slopes
    )
    regressors = xp.concatenate([batch_indicator, covariates]).T
    residuals = regressors @ xp.concatenate([locations, slopes], axis=1)
    xp.subtract(values, residuals, out=residuals)
    if has_missing:
        residuals *= observed
    (class_sums,) = _sum_over_samples(residuals, [batch_class_weights], xp)
    batch_squares = batch_weights @ xp.square(residuals, out=residuals)
    total_squares = batch_squares.sum(axis=1)
    fitted_squares = (counts * (locations**2 + batch_means**2)).sum(axis=1)
    fitted_squares += weights.sum(axis=2) * (slopes**2).sum(axis=1)
    keep_mask = usable_mask & (total_squares > _MIN_RELATIVE_SD**2 * fitted_squares)
    total_squares = xp.where(keep_mask, total_squares, 1)

    contrasts = class_products.copy()
    class_gram = gram[:, covariate_count:, covariate_count:].copy()
    class_rank = _eliminate_predictors(class_gram, contrasts, class_count - 1, xp)
    explained = xp.clip((contrasts * class_products).sum(axis=1) / total_squares, 0, 1 - 1e-12)
    dof = counts.sum(axis=1) - (counts > 0).sum(axis=1) - covariate_rank
    effective_dof = xp.maximum(dof / block_size, class_rank)
    shrinkage = _compute_shrinkage(explained, effective_dof, class_rank, keep_mask, backend)
    contrasts *= shrinkage[:, None]
    explained *= shrinkage

    # Return to the class what the regression without it attributed to the other predictors.
    slopes = slopes - _compute_linear_combinations(
        gram[:, :covariate_count, covariate_count:].swapaxes(1, 2), contrasts
    )
    locations = batch_means - _compute_linear_combinations(
        predictor_means, xp.concatenate([slopes, contrasts], axis=1)
    )
    mean_contrast = contrasts.sum(axis=1)[:, None] / class_count
    locations += mean_contrast
    center = (counts * locations).sum(axis=1) / xp.maximum(counts.sum(axis=1), 1)
    return Effects(
        center,
        xp.where(counts > 0, locations - center[:, None], 0),
        _estimate_scale_factors(
            batch_squares - (class_sums**2 / xp.maximum(class_counts, 1)).sum(axis=2),
            counts - (class_counts > 0).sum(axis=2),
            keep_mask,
            xp,
        ),
        slopes,
        xp.concatenate([xp.zeros_like(mean_contrast), contrasts], axis=1) - mean_contrast,
        xp.sqrt(total_squares * (1 - explained) / xp.maximum(dof, 1)),
        explained * dof,
        keep_mask,
    )


def _sum_over_samples(
    values: FloatArray, weight_arrays: list[FloatArray], xp: ArrayNamespace
) -> list[FloatArray]:
    """Return `weights @ values` for each of `weight_arrays`, in one pass over `values`.

    `values` has the shape (fold_count or 1, sample_count, feature_count), and each array of
    weights has the shape (fold_count, ..., sample_count).
    """
    fold_count, (sample_count, feature_count) = len(weight_arrays[0]), values.shape[1:]
    row_counts = [math.prod(array.shape[1:-1]) for array in weight_arrays]
    pairs = list(zip(weight_arrays, row_counts, strict=True))
    weights = xp.concatenate(
        [array.reshape(fold_count, count, sample_count) for array, count in pairs], axis=1
    )
    sums = weights.reshape(len(values), -1, sample_count) @ values
    sums = sums.reshape(fold_count, -1, feature_count)
    return [
        sums[:, stop - count : stop].reshape(*array.shape[:-1], feature_count)
        for (array, count), stop in zip(pairs, accumulate(row_counts), strict=True)
    ]


def _compute_linear_combinations(vectors: FloatArray, coefficients: FloatArray) -> FloatArray:
    """Return the sum over k of `vectors[f, k, i, p] * coefficients[f, k, p]`."""
    if vectors.shape[3] == 1:
        return vectors[..., 0].swapaxes(1, 2) @ coefficients
    return (vectors * coefficients[:, :, None]).sum(axis=1)


def _eliminate_predictors(
    gram: FloatArray, products: FloatArray, count: int, xp: ArrayNamespace
) -> FloatArray:
    """Run Gauss-Jordan elimination in place on the first `count` predictors, and return their rank.

    Their rows of `gram` and `products` become regression coefficients, which are 0 for a collinear
    predictor. The remaining rows become the normal equations of the residuals.
    """
    rank = xp.zeros((len(gram), gram.shape[3]))
    for index in range(count):
        is_estimable = gram[:, index, index] > _MIN_PIVOT
        reciprocals = (is_estimable / xp.maximum(gram[:, index, index], _MIN_PIVOT))[:, None]
        multipliers = gram[:, :, index].copy()
        gram_row, product_row = gram[:, index] * reciprocals, products[:, index] * reciprocals[:, 0]
        gram -= multipliers[:, :, None] * gram_row[:, None]
        products -= multipliers * product_row[:, None]
        gram[:, index], products[:, index] = gram_row, product_row
        rank += is_estimable
    return rank


def _compute_shrinkage(
    explained: FloatArray,
    dof: FloatArray,
    class_rank: FloatArray,
    keep_mask: BoolArray,
    backend: Backend,
) -> FloatArray:
    """Return each class effect's posterior mean, as a fraction of its least squares estimate.

    The prior is a mixture of Zellner's g-priors, whose weights are fitted to a fold's features by
    expectation-maximization. `explained` is the partial R squared of the class, and `dof` the
    residual degrees of freedom without the class.
    """
    xp, variances = backend.xp, backend.to_device(_PRIOR_VARIANCES[:, None])
    likelihoods = xp.log1p(variances * (1 - explained[:, None]))
    likelihoods *= -dof[:, None] / 2
    likelihoods += (dof - class_rank)[:, None] / 2 * xp.log1p(variances)
    likelihoods -= likelihoods.max(axis=1, keepdims=True)
    likelihoods = xp.exp(xp.maximum(likelihoods, -100, out=likelihoods), out=likelihoods)
    is_null = (variances.T == 0).astype(float)
    weights = _INITIAL_NULL_WEIGHT * is_null + (1 - _INITIAL_NULL_WEIGHT) / len(variances)
    feature_weights = keep_mask[:, None].astype(float)
    for _ in range(_EM_ITERATIONS):  # The update does not need `weights` to be normalized.
        responsibilities = (feature_weights / (weights @ likelihoods)) @ likelihoods.swapaxes(1, 2)
        weights = weights * responsibilities + _NULL_PSEUDOCOUNT * is_null
    fractions = (variances / (1 + variances)).T
    return (feature_weights * ((weights * fractions) @ likelihoods) / (weights @ likelihoods))[:, 0]


def _estimate_scale_factors(
    sums_of_squares: FloatArray, dof: FloatArray, keep_mask: BoolArray, xp: ArrayNamespace
) -> FloatArray:
    """Return the factors that equalize the batches' within-class variances.

    As in ComBat, a batch's variance ratio for one feature is shrunk toward its mean over the
    features. `sums_of_squares` and `dof` have the shape (fold_count, batch_count, feature_count).
    """
    if sums_of_squares.shape[1] == 1:
        return xp.ones(sums_of_squares.shape)
    sums_of_squares = xp.maximum(sums_of_squares, 0)
    pooled = sums_of_squares.sum(axis=1, keepdims=True) / xp.maximum(
        dof.sum(axis=1, keepdims=True), 1
    )
    dof = dof * (keep_mask[:, None] & (pooled > 0))
    ratios = sums_of_squares / xp.maximum(xp.maximum(dof, 1) * pooled, 1e-300) * (dof > 0)
    total_dof = xp.maximum(dof.sum(axis=2, keepdims=True), 1)
    mean_ratios = (dof * ratios).sum(axis=2, keepdims=True) / total_dof
    # A ratio with `dof` degrees of freedom has the sampling variance `noise / dof`.
    noise = 2 * mean_ratios**2
    excess = (dof * (ratios - mean_ratios) ** 2 - noise * (dof > 0)).sum(axis=2, keepdims=True)
    signal = dof * xp.maximum(excess / total_dof, 0)
    ratios = mean_ratios + (ratios - mean_ratios) * signal / xp.maximum(signal + noise, 1e-300)
    # One pseudo-observation of the pooled variance stabilizes a very small batch.
    ratios = (dof * ratios + 1) / (dof + 1)
    return 1 / xp.sqrt(xp.maximum(ratios, _MIN_VARIANCE_RATIO))
