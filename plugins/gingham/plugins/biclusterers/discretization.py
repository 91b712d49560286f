"""Preprocessing shared by Bimax and QUBIC, which search discrete levels instead of values."""

import numpy as np

from gingham.backends import FloatArray
from gingham.biclusters import quantile


def subtract_medians(values: FloatArray) -> FloatArray:
    """Subtract the row medians and then the column medians, so that no baseline becomes a level.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        NaN marks a missing value.

    Returns
    -------
    FloatArray of shape (row_count, column_count)
    """
    for axis in (1, 0):
        values = values - quantile(np, values, axis, 0.5)
    return values


def compute_tie_tolerance(values: FloatArray) -> FloatArray:
    """Return, per row, a bound on the rounding error of the centered values.

    Values within this tolerance count as tied, so that ties do not depend on the data's units.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        The values before centering.

    Returns
    -------
    FloatArray of shape (row_count, 1)
    """
    return 4 * np.finfo(values.dtype).eps * np.fmax.reduce(abs(values), axis=1, keepdims=True)
