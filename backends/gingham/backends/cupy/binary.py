"""The CUDA implementation of `BinaryPrimitives`."""

from gingham.backends.cupy.launcher import THREADS_PER_BLOCK, KernelLauncher
from gingham.backends.primitives.binary import (
    OFFSET_BIN_COUNT,
    BinaryPrimitives,
    CoordinateWindows,
    CsrBatch,
)
from gingham.backends.types import ArrayNamespace, FloatArray, IntArray

_BLOCKS_FOR_FULL_OCCUPANCY = 4096


class CupyBinary(BinaryPrimitives):
    """The binary primitives of `CupyBackend`, which allocate buffers and launch the kernels."""

    def __init__(self, xp: ArrayNamespace, launcher: KernelLauncher) -> None:
        self._xp = xp
        self._launch_threads = launcher.launch_threads
        self._to_contiguous = xp.ascontiguousarray
        self._launch_cooperative = launcher.launch_cooperative

    def transpose_batch(self, batch: CsrBatch) -> CsrBatch:
        xp = self._xp
        matrix_count, major_size = batch.nonzero_counts.shape
        nonzero_count = len(batch.indices)
        # More stripes raise the occupancy, but each needs one cursor per output vector.
        stripe_count = max(
            1,
            min(
                _BLOCKS_FOR_FULL_OCCUPANCY // matrix_count,
                nonzero_count // (matrix_count * batch.minor_size),
            ),
        )
        counts = xp.zeros((matrix_count, batch.minor_size, stripe_count), "q")
        indices = xp.empty(nonzero_count, "i")
        arguments = (
            "transpose_batch",
            matrix_count * stripe_count,
            nonzero_count // (matrix_count * major_size),
            *_to_kernel_arguments(batch),
            stripe_count,
        )
        self._launch_cooperative(*arguments, False, counts, indices)
        self._launch_cooperative(*arguments, True, xp.cumsum(counts) - counts.ravel(), indices)
        return CsrBatch.from_counts(xp, counts.sum(axis=2), indices, major_size)

    def sum_values(self, batch: CsrBatch, values: FloatArray) -> FloatArray:
        sums = self._xp.empty(batch.nonzero_counts.shape)
        self._launch_threads(
            "sum_values",
            sums.size,
            *_to_kernel_arguments(batch),
            self._to_contiguous(values),
            1,
            0,
            sums,
        )
        return sums

    def average_embeddings(self, batch: CsrBatch, embeddings: FloatArray) -> FloatArray:
        dimension_count = embeddings.shape[2]
        means = self._xp.empty((*batch.nonzero_counts.shape, dimension_count))
        arguments = (
            *_to_kernel_arguments(batch),
            self._to_contiguous(embeddings),
            dimension_count,
            1,
        )
        self._launch_threads("sum_values", means.size, *arguments, means)
        return means

    def label_components(self, rows: CsrBatch) -> IntArray:
        xp, (matrix_count, major_size) = self._xp, rows.nonzero_counts.shape
        node_count = major_size + rows.minor_size
        labels = xp.tile(xp.arange(node_count, dtype=xp.int32), (matrix_count, 1))
        has_changed = xp.ones(1, xp.int32)
        while has_changed.any():
            has_changed[:] = 0
            self._launch_threads(
                "merge_components",
                rows.nonzero_counts.size,
                *_to_kernel_arguments(rows),
                labels,
                has_changed,
            )
            self._launch_threads("flatten_components", labels.size, labels, node_count)
        return labels

    def count_offsets(
        self, batch: CsrBatch, coordinates: FloatArray, minor_coordinates: FloatArray
    ) -> IntArray:
        counts = self._xp.zeros((len(coordinates), OFFSET_BIN_COUNT), self._xp.uint64)
        blocks_per_matrix = -(-coordinates.shape[1] // THREADS_PER_BLOCK)
        arguments = (
            *_to_kernel_arguments(batch),
            blocks_per_matrix,
            self._to_contiguous(coordinates),
            self._to_contiguous(minor_coordinates),
        )
        self._launch_cooperative(
            "count_offsets",
            len(coordinates) * blocks_per_matrix,
            coordinates.shape[1],
            *arguments,
            counts,
        )
        return counts.view(self._xp.int64)

    def estimate_coordinates(
        self,
        batch: CsrBatch,
        coordinates: FloatArray,
        minor_coordinates: FloatArray,
        windows: CoordinateWindows,
        iteration: int,
    ) -> FloatArray:
        estimates = self._xp.empty(coordinates.shape)
        arguments = (
            *_to_kernel_arguments(batch),
            self._to_contiguous(coordinates),
            self._to_contiguous(minor_coordinates),
            *windows,
            iteration,
        )
        self._launch_threads("estimate_coordinates", coordinates.size, *arguments, estimates)
        return estimates

    def trade_bits(self, bits: IntArray, pairs: IntArray, keys: IntArray) -> None:
        matrix_count, major_size, word_count = bits.shape
        self._launch_threads(
            "trade_bits",
            matrix_count * (major_size // 2),
            bits,
            major_size,
            word_count,
            pairs,
            keys,
        )

    def trade_lists(
        self, offsets: IntArray, indices: IntArray, pairs: IntArray, keys: IntArray
    ) -> IntArray:
        traded = self._xp.empty(indices.shape, indices.dtype)
        matrix_count, major_size = pairs.shape
        arguments = (offsets, indices, major_size, indices.shape[1], pairs, keys)
        self._launch_threads(
            "trade_lists", matrix_count * ((major_size + 1) // 2), *arguments, traded
        )
        return traded

    def unpack_bits(self, bits: IntArray, offsets: IntArray, nonzero_count: int) -> IntArray:
        matrix_count, major_size, word_count = bits.shape
        indices = self._xp.empty((matrix_count, nonzero_count), self._xp.int32)
        self._launch_threads(
            "unpack_bits",
            matrix_count * major_size,
            bits,
            major_size,
            word_count,
            offsets,
            nonzero_count,
            indices,
        )
        return indices


def _to_kernel_arguments(batch: CsrBatch) -> tuple[IntArray, IntArray, int, int]:
    return batch.offsets, batch.indices, batch.nonzero_counts.shape[1], batch.minor_size
