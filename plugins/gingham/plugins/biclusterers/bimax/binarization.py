"""Conversion of a matrix to the binary input of Bimax."""

from typing import Literal

import numpy as np

from gingham.backends import BoolArray, FloatArray
from gingham.plugins.biclusterers.discretization import compute_tie_tolerance, subtract_medians

Direction = Literal["high", "low", "either"]

_SIGNS = {"high": [1], "low": [-1], "either": [1, -1]}
_TARGET_DENSITY, _TAIL_FRACTION = 0.2, 0.05


def binarize_values(
    values: FloatArray, threshold: float | None, direction: Direction | None
) -> list[BoolArray]:
    """Return one mask per direction to search.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        A missing value is False in every mask.
    threshold : float or None
        None uses the midpoint of two-valued data, and otherwise a quantile of the centered values.
    direction : Direction or None
        None means `high` for an explicit threshold or two-valued data, and otherwise `either`.

    Returns
    -------
    list of BoolArray of shape (row_count, column_count)
    """
    if threshold is not None and direction == "either":
        return [sign * values > np.float64(abs(threshold)) for sign in _SIGNS[direction]]
    if threshold is None:
        threshold = _find_binary_midpoint(values)
    if threshold is not None:
        signs = _SIGNS[direction or "high"]
        return [sign * values > np.float64(sign * threshold) for sign in signs]
    deviations, tolerance = subtract_medians(values), compute_tie_tolerance(values)
    sorted_deviations = np.sort(deviations[~np.isnan(deviations)])
    return [
        sign * deviations > _compute_cutoff(sorted_deviations, sign) + tolerance
        for sign in _SIGNS[direction or "either"]
    ]


def _find_binary_midpoint(values: FloatArray) -> float | None:
    """Return the midpoint of two-valued data, or None if there are more distinct values."""
    min_value, max_value = np.nanmin(values), np.nanmax(values)
    if ((values > min_value) & (values < max_value)).any():
        return None
    return float(min_value) / 2 + float(max_value) / 2


def _compute_cutoff(sorted_deviations: FloatArray, sign: int) -> FloatArray:
    """Return the scalar cutoff for `_TARGET_DENSITY`, or half of the tail quantile if lower.

    The second rule avoids splitting a separate mode. In normal noise the two rules nearly agree.
    """
    density_cutoff, tail_quantile = (
        sign * sorted_deviations[::-sign][int(fraction * len(sorted_deviations))]
        for fraction in (_TARGET_DENSITY, _TAIL_FRACTION)
    )
    return min(density_cutoff, tail_quantile / 2)
