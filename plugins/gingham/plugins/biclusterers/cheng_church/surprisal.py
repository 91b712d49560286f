"""The surprisal of every value under the background model, which the coherence score uses.

Overestimating the background variance makes any block appear coherent. This model is therefore
more flexible than the default score's: it allows a floor or dropout value, a gain per row, and
columns whose distribution is more peaked than the normal.
"""

from typing import NamedTuple, Self

import numpy as np

from gingham.backends import FloatArray
from gingham.biclusters import Background, fit_background, quantile
from gingham.plugins.biclusterers.cheng_church.kernels import BUCKET_COUNT, count_ties

_MAX_Z_SCORE = 2.0  # This caps the surprisal, so that it does not depend on the noise's tails.
# An element whose row and column both have low levels ties more often than the tie fraction of
# either one indicates.
_TIE_FRACTION_FACTOR = 3.0
_MIN_COLUMN_LEVEL_SD = 0.4  # in SDs; one large block can make the column levels vary this much
_NORMAL_IQR = 1.349  # the shortest interval that contains half of a normal distribution, in SDs
_MIN_PEAK_WIDTH = 0.25  # relative to a normal peak; a narrower peak consists of ties
# Bounds on the fraction of values in a point mass. A smaller mass does not bias the fit, and a
# larger one leaves too few values to fit.
_POINT_MASS_FRACTIONS = 0.01, 0.9
_MAX_CONTINUOUS_TIE_FRACTION = 0.05
_MIN_SD = 1e-9  # relative to the range of the values


class Surprisal(NamedTuple):
    """The information content of every value if the matrix has no bicluster.

    Attributes
    ----------
    unit : float
        The typical SD of the background.
    value_surprisals : FloatArray of shape (row_count, column_count)
        The negative log density, relative to the density at the mode for an SD of `unit`.
    tie_surprisals : FloatArray of shape (row_count, column_count)
        The negative log fraction of equal values, which is an upper limit on a value's evidence.
    """

    unit: float
    value_surprisals: FloatArray
    tie_surprisals: FloatArray

    @classmethod
    def from_values(cls, values: FloatArray) -> Self:
        """Fit the background model to `values`, of shape (row_count, column_count)."""
        tie_fractions = np.maximum(
            _compute_tie_fractions(values), _compute_tie_fractions(values.T).T
        )
        unit, residuals, sds = _fit_background(_mask_point_mass(values, tie_fractions))
        median_sd = float(np.median(sds[:: len(sds) // 64 + 1]))
        sds = sds * _estimate_peak_widths(residuals / sds)
        z_scores = np.fmin(abs(residuals) / sds, _MAX_Z_SCORE)
        tie_surprisals = -np.log(np.clip(_TIE_FRACTION_FACTOR * tie_fractions, 1e-30, 1))
        return cls(unit * median_sd, np.log(sds / median_sd) + z_scores**2 / 2, tie_surprisals)


def _fit_background(values: FloatArray) -> tuple[float, FloatArray, FloatArray]:
    """Return a unit, and every value's residual and SD in that unit.

    Every row uses the stratified model or the gain model, whichever has the smaller mean SD.
    """
    fit = fit_background(np, values[None])
    residuals, sds = _center_within_strata(fit)
    gain_residuals = _remove_row_gains(values, fit)
    gain_sds = _estimate_sds(gain_residuals, fit)
    has_gain = gain_sds.mean(axis=1) < sds.mean(axis=1)
    residuals[has_gain], sds[has_gain] = gain_residuals[has_gain], gain_sds[has_gain]
    return fit.unit.item(), residuals, np.maximum(sds, _MIN_SD)


def _center_within_strata(fit: Background) -> tuple[FloatArray, FloatArray]:
    """Return residuals and SDs. Near a floor, a column's level differs between row strata."""
    residuals, sds = fit.residuals[0].copy(), (fit.row_scales * fit.column_scales)[0]
    if fit.strata.any():
        z_scores, strata = fit.compute_clipped_z_scores(np)[0], fit.strata[0]
        for rows in (strata == stratum for stratum in range(strata.max() + 1)):
            observed_counts = np.maximum(np.count_nonzero(~np.isnan(z_scores[rows]), axis=0), 1)
            residuals[rows] -= sds[rows] * (np.nansum(z_scores[rows], axis=0) / observed_counts)
    return residuals, sds


def _remove_row_gains(values: FloatArray, fit: Background) -> FloatArray:
    """Return the residuals of every row's weighted regression on the column levels."""
    row_scales, column_scales = fit.row_scales[0], fit.column_scales[0, 0]
    residuals = ((values - quantile(np, values, 1, 0.5)) / fit.unit.item()).astype(np.float32)
    levels = np.nan_to_num(quantile(np, residuals, 0, 0.5)[0])
    if levels.std() <= _MIN_COLUMN_LEVEL_SD * np.median(row_scales) * np.median(column_scales):
        return residuals
    outliers = fit.residuals[0] - fit.compute_clipped_z_scores(np)[0] * row_scales * column_scales
    winsorized = np.nan_to_num(residuals - outliers)
    weights = ~np.isnan(residuals) / column_scales**2
    weights /= weights.sum(axis=1, keepdims=True)
    centered_levels = levels - (weights @ levels)[:, None]
    # The lower bound is for a row with a single observed value.
    level_variances = np.maximum((weights * centered_levels) @ levels, 1e-3 * levels.var())
    gains = np.einsum("ij,ij,ij->i", weights, centered_levels, winsorized) / level_variances
    residuals -= (
        np.einsum("ij,ij->i", weights, winsorized)[:, None] + gains[:, None] * centered_levels
    )
    return residuals


def _estimate_sds(residuals: FloatArray, initial_fit: Background) -> FloatArray:
    """Fit SD = row scale * column scale by alternating updates, clipping residuals at 3 SDs."""
    is_observed, squares = ~np.isnan(residuals), np.fmax(np.square(residuals), 0)
    variances = np.maximum(initial_fit.row_scales * initial_fit.column_scales, _MIN_SD)[0] ** 2
    for axis in (1, 0, 1):
        totals = np.minimum(squares / variances, 9).sum(axis, keepdims=True)
        counts = is_observed.sum(axis, keepdims=True, dtype=np.float32)
        variances *= np.maximum(totals / np.maximum(counts - 1, 1), 1e-2)
    return np.sqrt(variances)


def _mask_point_mass(values: FloatArray, tie_fractions: FloatArray) -> FloatArray:
    """Replace a floor or dropout value, one frequent value in continuous data, with NaN."""
    is_mode = values == values.flat[tie_fractions.argmax()]
    is_continuous = ~is_mode & ~np.isnan(values)
    min_fraction, max_fraction = _POINT_MASS_FRACTIONS
    if (
        min_fraction < is_mode.mean() < max_fraction
        and is_continuous.any()
        and np.median(tie_fractions[is_continuous]) < _MAX_CONTINUOUS_TIE_FRACTION
    ):
        has_enough_values = (is_continuous.sum(axis=1, keepdims=True) >= 3) & (
            is_continuous.sum(axis=0) >= 3
        )
        return np.where(is_mode & has_enough_values, np.nan, values)
    return values


def _estimate_peak_widths(z_scores: FloatArray) -> FloatArray:
    """Return every column's shortest half relative to the normal's, if significantly below 1."""
    sorted_columns = np.sort(z_scores.T, axis=1)
    counts = np.count_nonzero(sorted_columns == sorted_columns, axis=1)
    widths = np.full(len(sorted_columns), _NORMAL_IQR, np.float32)
    for column, count in enumerate(counts):
        if count > 1:
            observed, half = sorted_columns[column, :count], count // 2
            widths[column] = (observed[half:] - observed[:-half]).min() * (1 + 2 / count**0.5)
    widths /= _NORMAL_IQR
    return widths.clip(_MIN_PEAK_WIDTH, 1)


def _compute_tie_fractions(values: FloatArray) -> FloatArray:
    """Return, for every element, the fraction of its row that ties with it, excluding itself."""
    bits = np.add(values, 0.0, dtype=float, order="C").view(np.uint64)  # -0.0 becomes 0.0
    fractions = np.empty(values.shape, np.float32)
    count_ties(bits, np.zeros(BUCKET_COUNT, np.int32), fractions)
    is_observed = values == values
    fractions *= is_observed / np.maximum(is_observed.sum(axis=1, keepdims=True), 1)
    return fractions
