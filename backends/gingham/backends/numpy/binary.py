"""The CPU implementation of `BinaryPrimitives`."""

from collections.abc import Callable

import numpy as np

from gingham.backends.numpy.kernels import coordinates as coordinate_kernels
from gingham.backends.numpy.kernels import csr, curveball
from gingham.backends.numpy.simd import NARROW_LANES
from gingham.backends.numpy.threads import is_worker_thread, map_in_order
from gingham.backends.primitives.binary import (
    GRID_SIZE,
    OFFSET_BIN_COUNT,
    BinaryPrimitives,
    CoordinateWindows,
    CsrBatch,
)
from gingham.backends.types import FloatArray, IntArray

_MIN_NONZEROS_PER_THREAD = 300_000


class NumpyBinary(BinaryPrimitives):
    """The binary primitives of `NumpyBackend`, which allocate buffers and call the kernels."""

    def __init__(self, thread_count: int) -> None:
        self._thread_count = thread_count

    def transpose_batch(self, batch: CsrBatch) -> CsrBatch:
        matrix_count, major_size = batch.nonzero_counts.shape
        offsets = np.zeros(matrix_count * batch.minor_size + 2, np.int64)
        indices = np.empty_like(batch.indices)
        csr.transpose_batch(batch, offsets, indices)
        nonzero_counts = np.diff(offsets[:-1]).reshape(matrix_count, -1).astype(float)
        return CsrBatch(offsets[:-1], indices, nonzero_counts, major_size)

    def sum_values(self, batch: CsrBatch, values: FloatArray) -> FloatArray:
        sums, contiguous_values = np.empty(batch.nonzero_counts.size), np.ascontiguousarray(values)
        self._run_in_threads(
            batch, lambda start, stop: csr.sum_values(start, stop, batch, contiguous_values, sums)
        )
        return sums.reshape(batch.nonzero_counts.shape)

    def average_embeddings(self, batch: CsrBatch, embeddings: FloatArray) -> FloatArray:
        dimension_count = embeddings.shape[2]
        padded = np.zeros(
            (*embeddings.shape[:2], -(-dimension_count // NARROW_LANES) * NARROW_LANES)
        )
        if padded.shape == embeddings.shape:
            padded = np.ascontiguousarray(embeddings)
        else:
            padded[..., :dimension_count] = embeddings
        means = np.empty((*batch.nonzero_counts.shape, padded.shape[2]))
        self._run_in_threads(
            batch, lambda start, stop: csr.average_embeddings(start, stop, batch, padded, means)
        )
        return means[..., :dimension_count]

    def label_components(self, rows: CsrBatch) -> IntArray:
        matrix_count, major_size = rows.nonzero_counts.shape
        labels = np.tile(np.arange(major_size + rows.minor_size, dtype=np.int32), (matrix_count, 1))
        csr.label_components(rows, labels)
        return labels

    def count_offsets(
        self, batch: CsrBatch, coordinates: FloatArray, minor_coordinates: FloatArray
    ) -> IntArray:
        counts = np.zeros((len(coordinates), OFFSET_BIN_COUNT), np.int64)
        coordinate_kernels.count_offsets(
            batch,
            np.ascontiguousarray(coordinates),
            np.ascontiguousarray(minor_coordinates),
            counts,
        )
        return counts

    def estimate_coordinates(
        self,
        batch: CsrBatch,
        coordinates: FloatArray,
        minor_coordinates: FloatArray,
        windows: CoordinateWindows,
        iteration: int,
    ) -> FloatArray:
        estimates = np.empty(coordinates.shape)
        arguments = (
            batch,
            coordinates.ravel(),
            np.ascontiguousarray(minor_coordinates),
            windows,
            iteration,
        )

        def estimate_range(start: int, stop: int) -> None:
            buffer = np.empty(GRID_SIZE, np.float32)
            coordinate_kernels.estimate_coordinates(
                start, stop, *arguments, buffer, estimates.ravel()
            )

        self._run_in_threads(batch, estimate_range)
        return estimates

    def trade_bits(self, bits: IntArray, pairs: IntArray, keys: IntArray) -> None:
        curveball.trade_bits(bits, pairs, keys)

    def trade_lists(
        self, offsets: IntArray, indices: IntArray, pairs: IntArray, keys: IntArray
    ) -> IntArray:
        merged, traded = np.empty(indices.shape[1], np.int64), np.empty_like(indices)
        curveball.trade_lists(offsets, indices, pairs, keys, merged, traded)
        return traded

    def unpack_bits(self, bits: IntArray, offsets: IntArray, nonzero_count: int) -> IntArray:
        indices = np.empty((len(bits), nonzero_count), np.int32)
        curveball.unpack_bits(bits, indices)
        return indices

    def _run_in_threads(self, batch: CsrBatch, function: Callable[[int, int], None]) -> None:
        """Call `function(start, stop)` on one range of vectors per thread, balanced by nonzeros."""
        thread_count = (
            1
            if is_worker_thread()
            else min(self._thread_count, len(batch.indices) // _MIN_NONZEROS_PER_THREAD)
        )
        if thread_count <= 1:
            return function(0, batch.nonzero_counts.size)
        boundaries = np.searchsorted(
            batch.offsets, np.arange(thread_count) * (len(batch.indices) // thread_count)
        )
        chunks = map(range, boundaries, [*boundaries[1:], batch.nonzero_counts.size])
        list(map_in_order(lambda chunk: function(chunk.start, chunk.stop), chunks, thread_count))
        return None
