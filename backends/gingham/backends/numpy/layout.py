"""The memory layouts that the kernels read."""

import math

import numpy as np
from numpy.typing import DTypeLike

from gingham.backends.numpy.simd import WIDE_LANES
from gingham.backends.types import Array, FloatArray

_CACHE_LINE_BYTES = 64


def allocate_aligned_array(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Allocate as `np.empty` does, aligned so that no vector load straddles two cache lines."""
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = np.empty(byte_count + _CACHE_LINE_BYTES, np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[start : start + byte_count].view(dtype).reshape(shape)


def to_tiles(stack: FloatArray, padding: float) -> FloatArray:
    """Split `stack` into contiguous tiles of `WIDE_LANES` columns, so that a tile stays in cache.

    Parameters
    ----------
    stack : FloatArray of shape (matrix_count, row_count, column_count)
        The values.
    padding : float
        Fills the unused columns of the last tile.

    Returns
    -------
    FloatArray of shape (matrix_count, tile_count, row_count, WIDE_LANES)
        The tiles.
    """
    matrix_count, row_count, column_count = stack.shape
    tiles = allocate_aligned_array(
        (matrix_count, -(-column_count // WIDE_LANES), row_count, WIDE_LANES), stack.dtype
    )
    tiles[:, -1] = padding
    for tile in range(tiles.shape[1]):
        columns = stack[:, :, tile * WIDE_LANES : (tile + 1) * WIDE_LANES]
        tiles[:, tile, :, : columns.shape[2]] = columns
    return tiles


def to_read_only(array: Array) -> Array:
    """Return a C-contiguous read-only view of `array`.

    numba compiles separate specializations for writable and read-only arrays; this avoids one.
    """
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
