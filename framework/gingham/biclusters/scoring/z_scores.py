"""The z-score of each element against the background model, which the default score sums."""

from gingham.backends import ArrayNamespace, Backend, FloatArray, IntArray
from gingham.biclusters.background.dense import MAX_STRATA, Background, fit_background
from gingham.data.statistics import quantile

_PRIOR_COLUMN_COUNT = 6  # The weight of the median row scale in a moderated scale, in columns.
# The prior precision of a row's gain, so that column levels within the noise have little effect.
_GAIN_PENALTY = 10
_LOW_VARIANCE_RATIO = 3  # A low-variance row's scale is below the median by at least this factor.


def robust_z_scores(stack: FloatArray, backend: Backend) -> FloatArray:
    """Compute the z-scores that the default bicluster score sums.

    They are the clipped residuals of `fit_background`, standardized within each row. Rows with
    heavy tails are shrunk, so that normal tail probabilities do not overstate the evidence.

    Parameters
    ----------
    stack : FloatArray of shape (matrix_count, row_count, column_count)
        The matrices, on the backend's device, with NaN for missing values.
    backend : Backend
        The backend that computes the z-scores.

    Returns
    -------
    FloatArray of shape (matrix_count, row_count, column_count)
        The z-scores, on the device, with NaN for missing values.

    See Also
    --------
    search_z_scores : The variant to use as the input of a search.
    """
    return _compute_z_scores(fit_background(backend.xp, stack), backend)


def search_z_scores(stack: FloatArray, backend: Backend) -> FloatArray:
    """Compute z-scores for a biclusterer to search, free of row and column levels and scales.

    A search of `robust_z_scores` would converge on any lack of fit of the background model, which
    null replicates do not have. This function therefore also removes the three common kinds:
    row-specific gains, errors in the column levels, and heavy-tailed columns.

    Parameters
    ----------
    stack : FloatArray of shape (matrix_count, row_count, column_count)
        The matrices, on the backend's device, with NaN for missing values.
    backend : Backend
        The backend that computes the z-scores.

    Returns
    -------
    FloatArray of shape (matrix_count, row_count, column_count)
        The z-scores, on the device, with 0 for missing values.
    """
    xp, background = backend.xp, fit_background(backend.xp, stack)
    z_scores = _compute_z_scores(background, backend)
    is_missing = xp.isnan(z_scores)
    xp.copyto(z_scores, 0, where=is_missing)
    transposed, median_scale = z_scores.swapaxes(1, 2), quantile(xp, background.row_scales, 1, 0.5)

    # Each row responds to the column levels with a different gain.
    levels = background.column_levels - background.column_levels.mean(axis=2, keepdims=True)
    levels /= median_scale * background.column_scales
    z_scores -= _fit_ridge(xp, z_scores, levels - levels.mean(axis=2, keepdims=True), _GAIN_PENALTY)
    # Errors in the column levels appear in all low-variance rows.
    log_ratios = xp.maximum(
        xp.log(median_scale / background.row_scales / _LOW_VARIANCE_RATIO), 0
    ).swapaxes(1, 2)
    transposed -= _fit_ridge(xp, transposed, xp.concatenate([log_ratios, log_ratios**2], axis=1), 1)
    # Some columns have heavier tails than the rest.
    transposed *= _compute_kurtosis_shrinkage(xp, transposed)
    xp.copyto(z_scores, 0, where=is_missing)
    return z_scores


def _fit_ridge(
    xp: ArrayNamespace, vectors: FloatArray, basis: FloatArray, penalty: float
) -> FloatArray:
    """Return the fitted values of a ridge regression of each row of `vectors` on `basis` rows."""
    basis = basis.astype(xp.float64)
    gram = basis @ basis.swapaxes(1, 2) + penalty * xp.eye(basis.shape[1])
    coefficients = vectors @ xp.linalg.solve(gram, basis).astype(xp.float32).swapaxes(1, 2)
    return coefficients @ basis.astype(xp.float32)


def _compute_z_scores(background: Background, backend: Backend) -> FloatArray:
    """Standardize the residuals of `background`, which are overwritten."""
    xp = backend.xp
    clipped = background.compute_clipped_z_scores(xp, out=background.residuals)
    inverse_scales = quantile(xp, background.row_scales, 1, 0.5) / background.row_scales
    if background.strata.any():
        # Lack of fit is largest in the low-variance rows, so a second pass weights them higher.
        for weights in (xp.ones_like(inverse_scales), xp.minimum(inverse_scales, 4) ** 2):
            clipped -= _fit_within_strata(xp, clipped, background.strata, weights)
    z_scores = backend.compute_z_scores(clipped, axis=2)
    del background, clipped
    z_scores *= _compute_kurtosis_shrinkage(xp, z_scores) * _compute_moderation_factors(
        xp, inverse_scales, z_scores.shape[2]
    )
    return z_scores


def _fit_within_strata(
    xp: ArrayNamespace, z_scores: FloatArray, strata: IntArray, weights: FloatArray
) -> FloatArray:
    """Return the fitted values of a regression of each column on `weights` within each stratum.

    They are 0 for a matrix that has no strata.
    """
    basis = (strata[:, None, :] == xp.arange(MAX_STRATA)[:, None]) * weights.swapaxes(1, 2)
    is_observed = z_scores == z_scores
    coefficients = basis @ xp.where(is_observed, z_scores, 0) * strata.any(axis=1)[:, None, None]
    coefficients /= xp.maximum(basis**2 @ is_observed.astype(xp.float32), 1e-12)
    return basis.swapaxes(1, 2) @ coefficients


def _compute_kurtosis_shrinkage(xp: ArrayNamespace, z_scores: FloatArray) -> FloatArray:
    """Return factors that shrink the rows whose kurtosis exceeds that of a normal distribution.

    Normal tail probabilities are too small for such rows. For example, the ones of a sparse binary
    row have large z-scores but are not improbable.
    """
    powers = z_scores * z_scores
    xp.fmax(powers, 0, out=powers)  # Replaces NaN with 0.
    sums_of_squares = powers.sum(axis=2, keepdims=True)
    powers *= powers
    kurtosis = powers.sum(axis=2, keepdims=True) / xp.maximum(sums_of_squares, 1)
    return xp.sqrt(3 / xp.maximum(kurtosis, 3))


def _compute_moderation_factors(
    xp: ArrayNamespace, inverse_scales: FloatArray, column_count: int
) -> FloatArray:
    """Return z-score factors that shrink high row variances toward the median variance.

    This is the moderation of a moderated t-test. With few columns, a bicluster accounts for most of
    the variance of its rows, which would mask it. `inverse_scales` is the median row scale divided
    by each row's scale.
    """
    variance_ratios = xp.minimum(inverse_scales, 1) ** 2
    return xp.sqrt(
        (column_count + _PRIOR_COLUMN_COUNT)
        / (column_count + _PRIOR_COLUMN_COUNT * variance_ratios)
    )
