"""Validation of plugin return values that would otherwise yield wrong results silently."""

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Array
from gingham.data.device import to_numpy
from gingham.errors import PluginError, format_value


def validate_scores(raw_scores: Array, matrix_count: int, source: str) -> NDArray[np.float64]:
    """Validate the scores that a plugin returned for a batch of matrices.

    NaN is rejected because such a replicate would never count against a finding.

    Parameters
    ----------
    raw_scores : array-like
        The return value, on the host or the device.
    matrix_count : int
        The expected number of scores.
    source : str
        The name of the function that returned them, for the error message.

    Returns
    -------
    FloatArray of shape (matrix_count,)
        The scores as float64, on the host.

    Raises
    ------
    PluginError
        If the shape is wrong, the dtype is not numeric, or a score is NaN.
    """
    scores = to_numpy(raw_scores)
    if scores.shape != (matrix_count,) or scores.dtype.kind not in "iuf" or np.isnan(scores).any():
        raise PluginError(
            f"{source} returned {format_value(scores)}; return one score for each of the "
            f"{matrix_count} matrices: a number, or minus infinity if nothing was found, and "
            "never NaN"
        )
    return scores.astype(float)
