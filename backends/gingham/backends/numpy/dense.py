"""The CPU implementation of `DensePrimitives`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from gingham.backends.device import Device
from gingham.backends.numpy.kernels import dense, medians, weighted_sums
from gingham.backends.numpy.layout import allocate_aligned_array, to_read_only, to_tiles
from gingham.backends.numpy.simd import WIDE_LANES
from gingham.backends.primitives.dense import (
    ColumnReducer,
    DensePrimitives,
    IndexSetBatch,
    ThresholdRule,
)
from gingham.backends.types import Array, FloatArray, IntArray

_MAX_RUNS_PER_GROUP = 192
"""The maximum number of runs that are processed in one pass over the matrix."""


class NumpyDense(Device, DensePrimitives):
    """The dense primitives of `NumpyBackend`, which allocate buffers and call the kernels."""

    def compute_z_scores(self, stack: FloatArray, axis: int) -> FloatArray:
        z_scores = np.empty(stack.shape, np.float32)
        for matrix, out in zip(to_read_only(stack), z_scores, strict=True):
            if axis == 1:
                dense.standardize_columns(matrix, out, *np.zeros((3, stack.shape[2])))
            else:
                dense.standardize_rows(matrix, out)
        return z_scores

    def shuffle_segments(self, values: Array, bounds: IntArray, keys: IntArray) -> Array:
        copies = np.tile(values, (len(keys), 1))
        dense.shuffle_segments(copies, bounds, keys)
        return copies

    def create_sum_reducer(self, stack: FloatArray) -> ColumnReducer:
        has_missing = bool(np.isnan(stack.min()))
        return _TiledReducer(
            weighted_sums.threshold_sums,
            (to_tiles(stack, np.nan), has_missing),
            (_MAX_RUNS_PER_GROUP, np.intp),
        )

    def create_median_reducer(self, stack: FloatArray) -> ColumnReducer:
        """Sort and rank each column once, so that a median needs no further sorting."""
        dtype = np.int16 if stack.shape[1] < np.iinfo(np.int16).max else np.int32
        missing_rank = np.iinfo(dtype).max
        sorted_values = to_tiles(stack, np.nan)
        ranks = allocate_aligned_array(sorted_values.shape, dtype)
        value_tiles = sorted_values.view(np.uint32).reshape(-1, *sorted_values.shape[2:])
        rank_tiles = ranks.reshape(value_tiles.shape)

        def sort_tiles(tile_indices: range) -> None:
            # Sorting (value, row) pairs as integers is over twice as fast as an argsort.
            pairs = np.empty((WIDE_LANES, stack.shape[1]), np.uint64)
            for tile in tile_indices:
                medians.pack_pairs(value_tiles[tile], pairs)
                pairs.sort()
                medians.unpack_pairs(pairs, value_tiles[tile], rank_tiles[tile], missing_rank)

        list(self.map_batches(sort_tiles, len(value_tiles), value_tiles[0].nbytes))
        return _TiledReducer(
            medians.threshold_medians,
            (sorted_values, ranks, missing_rank),
            ((2, WIDE_LANES), dtype),
        )

    def compute_column_sums(
        self, stack: FloatArray, rows: IndexSetBatch, columns: IndexSetBatch
    ) -> tuple[FloatArray, IntArray]:
        sums = np.zeros((len(columns.sizes), columns.sizes.max()), np.float32)
        observed_counts = np.empty(len(sums), np.int64)
        dense.sum_columns(stack, rows, columns, sums, observed_counts)
        return sums, observed_counts


class _TiledReducer(ColumnReducer):
    """A reducer that passes the runs to a kernel in groups that fit in the cache.

    Parameters
    ----------
    kernel : callable
        `threshold_sums` or `threshold_medians`.
    inputs : tuple
        The kernel's leading arguments, of which the first is the tiled stack.
    buffer_spec : tuple
        The shape and dtype of the kernel's work buffer.
    """

    def __init__(
        self,
        kernel: Callable[..., None],
        inputs: tuple[Array, ...],
        buffer_spec: tuple[int | tuple[int, ...], DTypeLike],
    ) -> None:
        self._kernel, self._inputs, self._buffer_spec = kernel, inputs, buffer_spec
        self._padded_column_count = inputs[0].shape[1] * WIDE_LANES

    def reduce_and_threshold(
        self,
        source: IndexSetBatch,
        target: IndexSetBatch,
        run_indices: IntArray,
        rule: ThresholdRule,
    ) -> FloatArray:
        group_count = len(run_indices) // _MAX_RUNS_PER_GROUP + 1
        scores = allocate_aligned_array(
            (len(run_indices) // group_count + 1, self._padded_column_count), np.float32
        )
        weight_changes = np.empty(len(run_indices), np.float32)
        rule_fields = (rule.threshold, rule.side, rule.scale, int(rule.weighting))
        buffer = np.empty(*self._buffer_spec)
        self._kernel(
            *self._inputs, source, target, run_indices, rule_fields, scores, buffer, weight_changes
        )
        return weight_changes
