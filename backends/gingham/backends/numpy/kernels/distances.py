"""Absolute differences between the rows of a matrix, computed in cache-sized tiles of columns."""

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.simd import (
    NARROW_LANES,
    WIDE_LANES,
    full_like,
    load_narrow,
    load_wide,
    maximum,
    reduce_sum,
    store_vector,
)
from gingham.backends.types import FloatArray, IntArray


@helper
def _copy_tile(matrix: FloatArray, first_column: int, tile: FloatArray) -> None:
    for row in range(len(matrix)):
        source, target = matrix[row, first_column : first_column + tile.shape[1]], tile[row]
        for i in range(len(source)):
            target[i] = source[i]
        for i in range(len(source), len(target)):
            target[i] = 0


@kernel
def sum_maxima(stack: FloatArray, tile: FloatArray, sums: FloatArray) -> None:
    """Add the sum of the elementwise maxima of each pair of rows to the upper triangle of `sums`.

    `tile` is a work buffer with an even number of rows, which are processed two at a time.
    """
    zero = full_like(load_narrow(tile, 0), 0)
    for fold in range(len(stack)):
        for first_column in range(0, stack.shape[2], tile.shape[1]):
            _copy_tile(stack[fold], first_column, tile)
            for row in range(0, len(tile), 2):
                for other_row in range(row, len(tile), 2):
                    aa = ab = ba = bb = zero
                    for block in range(tile.shape[1] // NARROW_LANES):
                        a, b = load_narrow(tile[row], block), load_narrow(tile[row + 1], block)
                        x = load_narrow(tile[other_row], block)
                        y = load_narrow(tile[other_row + 1], block)
                        aa, ab = aa + maximum(a, x), ab + maximum(a, y)
                        ba, bb = ba + maximum(b, x), bb + maximum(b, y)
                    sums[fold, row, other_row] += reduce_sum(aa)
                    sums[fold, row, other_row + 1] += reduce_sum(ab)
                    sums[fold, row + 1, other_row] += reduce_sum(ba)
                    sums[fold, row + 1, other_row + 1] += reduce_sum(bb)


@kernel
def sum_differences(
    stack: FloatArray,
    neighbor_indices: IntArray,
    weights: FloatArray,
    tile: FloatArray,
    sums: FloatArray,
) -> None:
    """Write each column's weighted sum of |row - neighbor| to `sums`; `tile` is a work buffer."""
    for fold in range(len(stack)):
        for first_column in range(0, stack.shape[2], WIDE_LANES):
            _copy_tile(stack[fold], first_column, tile)
            tile_sums = full_like(tile, 0)
            for row in range(len(tile)):
                for i in range(neighbor_indices.shape[2]):
                    values = load_wide(tile, row)
                    neighbor_values = load_wide(tile, neighbor_indices[fold, row, i])
                    differences = maximum(values - neighbor_values, neighbor_values - values)
                    tile_sums = tile_sums + full_like(tile, weights[fold, row, i]) * differences
            store_vector(sums[fold], first_column // WIDE_LANES, tile_sums)
