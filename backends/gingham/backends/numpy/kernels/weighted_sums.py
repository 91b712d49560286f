"""Weighted sums over sets of rows.

A set contains a few percent of the rows, so this is faster than a dense BLAS product.
"""

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.kernels.threshold import RuleFields, apply_threshold_rule
from gingham.backends.numpy.simd import (
    Vector,
    compute_sqrt,
    full_like,
    load_wide,
    store_vector,
    where,
)
from gingham.backends.primitives.dense import IndexSetBatch
from gingham.backends.types import FloatArray, IntArray

# A block of one tile occupies 192 KB, which fits in the L2 cache.
_ROWS_PER_BLOCK = 768


@helper
def _add_rows(
    sums: Vector,
    tiles: FloatArray,
    tile_offset: int,
    sets: IndexSetBatch,
    run: int,
    position: int,
    row_limit: int,
) -> tuple[Vector, int]:
    """Add the rows of `run` from `position` up to `row_limit`, and return the next position too."""
    while position < sets.sizes[run]:
        row = sets.indices[run, np.uintp(position)]
        if row >= row_limit:
            break
        sums = sums + load_wide(tiles, tile_offset + row) * full_like(
            tiles, sets.weights[run, np.uintp(position)]
        )
        position += 1
    return sums, position


@helper
def _sum_observed_values(
    tiles: FloatArray, tile_offset: int, sets: IndexSetBatch, run: int
) -> Vector:
    """Sum the observed values, scaled by |weights| / |weights of the observed values|."""
    zero = sums = observed_sum_of_squares = full_like(tiles, 0)
    total_sum_of_squares = np.float32(0)
    for position in range(sets.sizes[run]):
        values = load_wide(tiles, tile_offset + sets.indices[run, position])
        weight = sets.weights[run, position]
        sums = sums + where(values == values, values * full_like(tiles, weight), zero)
        observed_sum_of_squares = observed_sum_of_squares + where(
            values == values, full_like(tiles, weight * weight), zero
        )
        total_sum_of_squares += weight * weight
    return sums * compute_sqrt(full_like(tiles, total_sum_of_squares) / observed_sum_of_squares)


@kernel
def threshold_sums(
    tiles: FloatArray,
    has_missing: bool,
    source: IndexSetBatch,
    target: IndexSetBatch,
    run_indices: IntArray,
    rule: RuleFields,
    scores: FloatArray,
    positions: IntArray,
    changes: FloatArray,
) -> None:
    """Score the columns by weighted sums and apply `rule`, for `len(scores)` runs at a time.

    `scores` is a work buffer, and `positions` stores each run's progress between blocks of rows.
    """
    _, tile_count, row_count, _ = tiles.shape
    for start in range(0, len(run_indices), len(scores)):
        stop = min(len(run_indices), start + len(scores))
        for tile in range(tile_count):
            for first_row in range(0, row_count, row_count if has_missing else _ROWS_PER_BLOCK):
                for i in range(stop - start):
                    run, vector_index = run_indices[start + i], i * tile_count + tile
                    tile_offset = (source.matrix_indices[run] * tile_count + tile) * row_count
                    if has_missing:
                        sums = _sum_observed_values(tiles, tile_offset, source, run)
                    else:
                        sums = (
                            load_wide(scores, vector_index) if first_row else full_like(scores, 0)
                        )
                        position = positions[i] if first_row else 0
                        row_limit = first_row + _ROWS_PER_BLOCK
                        sums, positions[i] = _add_rows(
                            sums, tiles, tile_offset, source, run, position, row_limit
                        )
                    store_vector(scores, vector_index, sums)
        apply_threshold_rule(scores, target, run_indices, start, stop, rule, changes)
