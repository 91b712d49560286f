"""The CUDA implementation of `DensePrimitives`."""

from abc import ABC, abstractmethod

from gingham.backends.cupy.launcher import KernelLauncher, get_typed_kernel_name
from gingham.backends.primitives.dense import (
    ColumnReducer,
    DensePrimitives,
    IndexSetBatch,
    ThresholdRule,
)
from gingham.backends.types import Array, ArrayNamespace, FloatArray, IntArray

# (quads per tile, threads per block), where a quad is four adjacent columns. With at most
# _MAX_CACHED_ROWS rows, a narrow tile stays in cache across many runs. With more rows no tile does,
# so each warp processes one run.
# A block of 1024 threads would allow 64 registers per thread, and the kernel uses up to 62.
_MAX_CACHED_ROWS = 2000
_TILING_BY_IS_CACHED = {True: (8, 512), False: (32, 256)}


class CupyDense(DensePrimitives):
    """The dense primitives of `CupyBackend`, which allocate buffers and launch the kernels."""

    xp: ArrayNamespace
    _launcher: KernelLauncher

    def compute_z_scores(self, stack: FloatArray, axis: int) -> FloatArray:
        stack, z_scores = self.xp.ascontiguousarray(stack), self.xp.empty(stack.shape, "f")
        length, stride = stack.shape[axis], stack.shape[2] if axis == 1 else 1
        kernel_name = get_typed_kernel_name("standardize_vectors", stack)
        vector_count = stack.size // length
        self._launcher.launch_cooperative(
            kernel_name, vector_count, length // 16, stack, length, stride, z_scores
        )
        return z_scores

    def shuffle_segments(self, values: Array, bounds: IntArray, keys: IntArray) -> Array:
        copies = self.xp.empty((len(keys), len(values)), values.dtype)
        copies[:] = values
        kernel_name = get_typed_kernel_name("shuffle_segments", values)
        segment_count = len(bounds) - 1
        self._launcher.launch_threads(
            kernel_name, len(keys) * segment_count, copies, len(values), bounds, segment_count, keys
        )
        return copies

    def create_sum_reducer(self, stack: FloatArray) -> ColumnReducer:
        return _SumReducer(self.xp, self._launcher, stack)

    def create_median_reducer(self, stack: FloatArray) -> ColumnReducer:
        return _MedianReducer(self.xp, self._launcher, stack)

    def compute_column_sums(
        self, stack: FloatArray, rows: IndexSetBatch, columns: IndexSetBatch
    ) -> tuple[FloatArray, IntArray]:
        xp, shape = self.xp, columns.indices.shape
        sums, observed_counts = xp.empty(shape, xp.float32), xp.empty(shape, xp.int32)
        self._launcher.launch_threads(
            "sum_columns",
            sums.size,
            *(stack, *stack.shape[1:], rows.matrix_indices),
            *(rows.indices, rows.weights, rows.sizes, rows.capacity),
            *(columns.indices, columns.sizes, columns.capacity),
            *(sums, observed_counts),
        )
        return sums, observed_counts.sum(axis=1)


class _ReducerBase(ColumnReducer, ABC):
    """A reducer that launches one kernel for the scores and another for the threshold rule."""

    def __init__(self, xp: ArrayNamespace, launcher: KernelLauncher, stack: FloatArray) -> None:
        self._xp = xp
        self._launcher = launcher
        (_, self._row_count, self._column_count) = stack.shape

    @abstractmethod
    def _compute_scores(self, run_indices: IntArray, *source_fields: object) -> FloatArray:
        """Return the scores, of shape (len(run_indices), column_count) plus optional padding."""

    def reduce_and_threshold(
        self,
        source: IndexSetBatch,
        target: IndexSetBatch,
        run_indices: IntArray,
        rule: ThresholdRule,
    ) -> FloatArray:
        scores = self._compute_scores(run_indices, *source[:4], source.capacity)
        changes = self._xp.empty(len(run_indices), "f")
        self._launcher.launch_cooperative(
            "apply_threshold_rule",
            len(run_indices),
            self._column_count // 8,
            *(scores, self._column_count, scores.shape[1], *rule, run_indices),
            *(target.indices, target.weights, target.capacity),
            *(target.sizes, target.l1_norms, target.hashes, changes),
        )
        return changes


class _SumReducer(_ReducerBase):
    def __init__(self, xp: ArrayNamespace, launcher: KernelLauncher, stack: FloatArray) -> None:
        super().__init__(xp, launcher, stack)
        # The kernel loads four values at a time.
        if padding := -self._column_count % 4:
            stack = xp.concatenate([stack, xp.zeros((*stack.shape[:2], padding), "f")], axis=2)
        self._values = xp.ascontiguousarray(stack)
        self._has_missing = bool(xp.isnan(self._values.sum()))

    def _compute_scores(self, run_indices: IntArray, *source_fields: object) -> FloatArray:
        quad_count = self._values.shape[2] // 4
        scores = self._xp.empty((len(run_indices), 4 * quad_count), "f")
        quads_per_tile, block_size = _TILING_BY_IS_CACHED[self._row_count <= _MAX_CACHED_ROWS]
        self._launcher.launch_blocks(
            "compute_weighted_sums",
            -(-quad_count // quads_per_tile) * -(-len(run_indices) * quads_per_tile // block_size),
            block_size,
            *(self._values, self._row_count, quad_count, self._has_missing, quads_per_tile),
            *(run_indices, len(run_indices), *source_fields, scores),
        )
        return scores


class _MedianReducer(_ReducerBase):
    def __init__(self, xp: ArrayNamespace, launcher: KernelLauncher, stack: FloatArray) -> None:
        super().__init__(xp, launcher, stack)
        # argsort orders NaN last.
        order, self._ranks = xp.argsort(stack, axis=1), xp.empty(stack.shape, "i")
        self._sorted_values = xp.ascontiguousarray(xp.take_along_axis(stack, order, axis=1))
        ranks = xp.where(
            xp.isnan(self._sorted_values), self._row_count, xp.arange(self._row_count)[:, None]
        )
        xp.put_along_axis(self._ranks, order, ranks.astype("i"), axis=1)

    def _compute_scores(self, run_indices: IntArray, *source_fields: object) -> FloatArray:
        scores = self._xp.empty((len(run_indices), self._column_count), "f")
        inputs = self._sorted_values, self._ranks, self._row_count, self._column_count
        self._launcher.launch_threads(
            "compute_medians", scores.size, *inputs, run_indices, *source_fields, scores
        )
        return scores
