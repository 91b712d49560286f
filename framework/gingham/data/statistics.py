"""Statistics that several analyses use. Functions that accept `xp` run on any backend."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gingham.backends import ArrayNamespace, FloatArray, IntArray


def quantile[ArrayT: FloatArray](
    xp: ArrayNamespace, stack: ArrayT, axis: int, share: float
) -> ArrayT:
    """Compute a quantile along an axis, ignoring missing values.

    This equals `numpy.nanquantile` with `keepdims=True`, but uses one batched sort.

    Parameters
    ----------
    xp : ArrayNamespace
        The module of `stack`.
    stack : FloatArray
        The values, of any shape.
    axis : int
        The axis to reduce.
    share : float
        The quantile level, from 0 to 1.

    Returns
    -------
    FloatArray
        It has the shape of `stack`, but length 1 along `axis`. It is NaN where all values are
        missing.
    """
    sorted_values = xp.moveaxis(stack, axis, -1).copy()
    sorted_values.sort(axis=-1)  # NaN sorts last.
    observed_counts = sorted_values.shape[-1] - xp.isnan(sorted_values).sum(axis=-1, keepdims=True)
    position = share * xp.maximum(observed_counts - 1, 0)
    lower, upper = (
        xp.take_along_axis(sorted_values, round_position(position).astype(xp.int64), axis=-1)
        for round_position in (xp.floor, xp.ceil)
    )
    interpolated = lower + (upper - lower) * (position % 1).astype(stack.dtype)
    result: ArrayT = xp.moveaxis(interpolated, -1, axis)
    return result


def select_k_smallest(
    xp: ArrayNamespace, values: FloatArray, count: int
) -> tuple[IntArray, FloatArray]:
    """Select the `count` smallest values along the last axis, by repeated `argmin`.

    Parameters
    ----------
    xp : ArrayNamespace
        The module of `values`.
    values : FloatArray of shape (..., length)
        It is modified in place: the selected values become infinite.
    count : int
        It should be small, as each selected value costs one pass over `values`.

    Returns
    -------
    indices : IntArray of shape (..., min(count, length))
        In ascending order of value. Ties are ordered by index.
    minima : FloatArray of shape (..., min(count, length))
    """
    rows = values.reshape(-1, values.shape[-1])
    row_indices, indices, minima = xp.arange(len(rows)), [], []
    for _ in range(min(count, rows.shape[1])):
        indices.append(rows.argmin(axis=1))
        minima.append(rows[row_indices, indices[-1]])
        rows[row_indices, indices[-1]] = xp.inf
    shape = (*values.shape[:-1], -1)
    return xp.stack(indices, axis=1).reshape(shape), xp.stack(minima, axis=1).reshape(shape)


def log_choices(total: ArrayLike, chosen: ArrayLike | None = None) -> NDArray[np.float64] | Any:
    """Compute the natural logarithm of a binomial coefficient, on the host.

    Parameters
    ----------
    total : int or array-like of int
        The size of the set.
    chosen : int or array-like of int, optional
        The size of the subset. The default is all sizes from 0 to `total`, which must be a scalar.

    Returns
    -------
    float or ndarray of float64
        It has the broadcast shape of `total` and `chosen`.
    """
    total = np.asarray(total, np.intp)
    chosen = np.arange(total + 1) if chosen is None else np.asarray(chosen, np.intp)
    # The table's length is rounded up to a power of two, so that few tables are cached.
    log_factorials = _compute_log_factorials(2 ** int(total.max(initial=0)).bit_length())
    return log_factorials[total] - log_factorials[chosen] - log_factorials[total - chosen]


@cache
def _compute_log_factorials(count: int) -> FloatArray:
    """Return log(k!) for k in `range(count)`."""
    return np.append(0, np.log(np.arange(1, count)).cumsum())
