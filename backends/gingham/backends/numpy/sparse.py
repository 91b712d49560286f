"""The CPU implementation of `SparsePrimitives`."""

import numpy as np

from gingham.backends.numpy.kernels.sparse import CsrArrays, sum_sparse_rows, threshold_sparse_sums
from gingham.backends.numpy.layout import allocate_aligned_array, to_read_only
from gingham.backends.numpy.simd import WIDE_LANES
from gingham.backends.primitives.dense import ColumnReducer, IndexSetBatch, ThresholdRule
from gingham.backends.primitives.sparse import SparsePrimitives
from gingham.backends.types import FloatArray, IntArray, SparseArray


class NumpySparse(SparsePrimitives):
    """The sparse primitives of `NumpyBackend`, which allocate buffers and call the kernels."""

    def create_sum_reducer(
        self, matrix: SparseArray, means: FloatArray, scales: FloatArray
    ) -> ColumnReducer:
        return _ZScoreReducer(matrix, means, scales)

    def compute_column_sums(
        self, matrix: SparseArray, row_indices: IntArray, weights: FloatArray
    ) -> FloatArray:
        sums = np.empty(matrix.shape[1], np.float32)
        sum_sparse_rows(
            _to_csr_arrays(matrix), row_indices.astype(np.int32), weights.astype(np.float32), sums
        )
        return sums


class _ZScoreReducer(ColumnReducer):
    """A weighted-sum reducer that centers and scales each column after summing it."""

    def __init__(self, matrix: SparseArray, means: FloatArray, scales: FloatArray) -> None:
        self._inputs = _to_csr_arrays(matrix), means.astype(np.float32), scales.astype(np.float32)
        self._padded_column_count = -(-len(means) // WIDE_LANES) * WIDE_LANES

    def reduce_and_threshold(
        self,
        source: IndexSetBatch,
        target: IndexSetBatch,
        run_indices: IntArray,
        rule: ThresholdRule,
    ) -> FloatArray:
        scores = allocate_aligned_array((1, self._padded_column_count), np.float32)
        changes = np.empty(len(run_indices), np.float32)
        rule_fields = (rule.threshold, rule.side, rule.scale, int(rule.weighting))
        threshold_sparse_sums(
            *self._inputs, source, target, run_indices, rule_fields, scores, changes
        )
        return changes


def _to_csr_arrays(matrix: SparseArray) -> CsrArrays:
    offsets = matrix.indptr.astype(np.int64)
    column_indices = matrix.indices.astype(np.int32, copy=False)
    return offsets, to_read_only(column_indices), to_read_only(matrix.data)
