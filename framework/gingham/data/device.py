"""Operations on arrays that may be on the host or on a GPU.

CuPy is looked up in `sys.modules` and never imported: no CuPy array exists before that import.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gingham.backends import GOLDEN_GAMMA, ArrayNamespace, FloatArray, mix_bits

_BLOCK_ELEMENT_COUNT = 1 << 24


def is_on_device(array: object) -> bool:
    """Return whether `array` is a CuPy array."""
    return "cupy" in sys.modules and isinstance(array, getattr(sys.modules["cupy"], "ndarray", ()))


def get_namespace(array: object) -> ArrayNamespace:
    """Return the `cupy` module for a CuPy array, and `numpy` for any other object."""
    return sys.modules["cupy"] if is_on_device(array) else np


def to_numpy(array: Any) -> NDArray[Any]:
    """Convert an array-like to a NumPy array, including a CuPy array, which `asarray` rejects."""
    return np.asarray(array.get() if hasattr(array, "__cuda_array_interface__") else array)


def compute_min_max(values: FloatArray, axis: int | None) -> tuple[FloatArray, FloatArray]:
    """Compute the minimum and the maximum along an axis, ignoring missing values.

    Parameters
    ----------
    values : FloatArray
        On the host or the device.
    axis : int or None
        The axis to reduce. None reduces all axes.

    Returns
    -------
    minimum, maximum : FloatArray with the shape of `values` without `axis`
        On the host. They are NaN where all values are missing.
    """
    if not is_on_device(values):
        minimum, maximum = (
            ufunc.reduce(values, axis, initial=np.nan) for ufunc in (np.fmin, np.fmax)
        )
        return minimum, maximum
    xp = get_namespace(values)
    # CuPy's nanmin and nanmax warn about all-NaN slices, so replace NaN with an infinity.
    minimum, maximum = (
        xp.fmin(values, np.inf).min(axis).get(),
        xp.fmax(values, -np.inf).max(axis).get(),
    )
    return (
        np.where(minimum <= maximum, minimum, np.nan),
        np.where(minimum <= maximum, maximum, np.nan),
    )


def split_row_blocks(values: FloatArray) -> list[FloatArray]:
    """Split a dense array into blocks of consecutive rows, to bound the size of temporaries.

    Parameters
    ----------
    values : FloatArray of shape (row_count, ...)

    Returns
    -------
    list of FloatArray
        Views of about 2**24 elements, with at least one row each.
    """
    step = max(1, _BLOCK_ELEMENT_COUNT * len(values) // max(values.size, 1))
    return [values[start : start + step] for start in range(0, len(values), step)]


def compute_row_checksums(values: FloatArray) -> NDArray[np.uint64]:
    """Compute a 64-bit checksum of each row of a CuPy array.

    SHA-256 does not run on the device, so a matrix on the device is hashed through its checksums.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)

    Returns
    -------
    ndarray of uint64 of shape (row_count,)
        On the host.
    """
    xp, checksums = get_namespace(values), []
    for block in split_row_blocks(values):
        bits = block.view(xp.uint32).astype(xp.uint64)
        bits += xp.arange(bits.shape[1], dtype=xp.uint64) * GOLDEN_GAMMA
        checksums.append(mix_bits(bits).sum(axis=1))
    return np.asarray(xp.concatenate(checksums).get())
