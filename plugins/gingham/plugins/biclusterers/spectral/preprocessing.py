"""Preprocessing for scikit-learn's spectral estimators, which accept no missing values."""

import numpy as np

from gingham.backends import FloatArray
from gingham.biclusters import quantile

_SAMPLE_SIZE = 200  # values per row or column that suffice to estimate a quantile
_OUTLIER_FACTOR = 2.5  # times the 95th percentile of |residual|, which is 5 SDs of normal noise


def compute_interactions(values: FloatArray) -> FloatArray:
    """Remove the row and column effects, clip outliers, and set missing values to 0.

    gingham's background model is unsuitable here: it fits groups of rows that differ in level,
    and so removes a checkerboard.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)

    Returns
    -------
    FloatArray of shape (row_count, column_count)
        float32 residuals, scaled to [-1, 1] before a final centering.
    """
    residuals = (values - _estimate_medians(values, axis=1)).astype(np.float32)
    residuals -= _estimate_medians(residuals, axis=0)
    is_missing = np.isnan(residuals)
    residuals[is_missing] = 0
    magnitudes = abs(residuals[:: max(1, len(residuals) // _SAMPLE_SIZE)])
    if limit := _OUTLIER_FACTOR * np.quantile(magnitudes, 0.95) or abs(residuals).max():
        np.clip(residuals, -limit, limit, out=residuals)
        residuals /= limit
    for axis in (1, 0):
        observed_counts = np.maximum(values.shape[axis] - is_missing.sum(axis, keepdims=True), 1)
        residuals -= residuals.sum(axis, keepdims=True) / observed_counts.astype(np.float32)
        residuals[is_missing] = 0
    return residuals


def impute_row_medians(values: FloatArray) -> FloatArray:
    """Replace every missing value with its row's median, estimated from a strided sample.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)

    Returns
    -------
    FloatArray of shape (row_count, column_count)
    """
    is_missing = np.isnan(values)
    return (
        np.where(is_missing, _estimate_medians(values, axis=1), values)
        if is_missing.any()
        else values
    )


def ensure_positive_sums(values: FloatArray) -> FloatArray:
    """Shift `values` if scikit-learn would otherwise divide by a row or column sum of 0.

    scikit-learn shifts a negative minimum to 0, and then divides by the row and column sums.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)

    Returns
    -------
    FloatArray of shape (row_count, column_count)
    """
    lower_bound = min(values.min(), 0)
    if all((values.max(axis) > lower_bound).all() for axis in (0, 1)):
        return values
    return values - lower_bound + 1e-3 * np.ptp(values)


def _estimate_medians(values: FloatArray, axis: int) -> FloatArray:
    """Return the medians of a strided sample along `axis`, or 0 where it has no observed value."""
    stride = slice(None, None, max(1, values.shape[axis] // _SAMPLE_SIZE) | 1)
    return np.nan_to_num(quantile(np, values[:, stride] if axis else values[stride], axis, 0.5))
