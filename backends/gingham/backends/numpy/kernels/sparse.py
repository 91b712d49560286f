"""Sums over rows of a CSR array, in time proportional to the nonzeros of those rows."""

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.kernels.threshold import RuleFields, apply_threshold_rule
from gingham.backends.primitives.dense import IndexSetBatch
from gingham.backends.types import FloatArray, IntArray

type CsrArrays = tuple[IntArray, IntArray, FloatArray]
"""The `indptr`, `indices` and `data` of a CSR array."""


@helper
def _add_rows(
    matrix: CsrArrays, row_indices: IntArray, weights: FloatArray, row_count: int, sums: FloatArray
) -> None:
    offsets, column_indices, values = matrix
    for column in range(len(sums)):
        sums[column] = 0
    for position in range(row_count):
        row, weight = row_indices[position], weights[position]
        for entry in range(np.uintp(offsets[row]), np.uintp(offsets[row + 1])):
            sums[np.uint32(column_indices[entry])] += weight * values[entry]


@kernel
def sum_sparse_rows(
    matrix: CsrArrays, row_indices: IntArray, weights: FloatArray, sums: FloatArray
) -> None:
    """Write the weighted sum of the rows `row_indices` to `sums`."""
    _add_rows(matrix, row_indices, weights, len(row_indices), sums)


@kernel
def threshold_sparse_sums(
    matrix: CsrArrays,
    means: FloatArray,
    scales: FloatArray,
    source: IndexSetBatch,
    target: IndexSetBatch,
    run_indices: IntArray,
    rule: RuleFields,
    scores: FloatArray,
    changes: FloatArray,
) -> None:
    """Score the columns of `(matrix - means) * scales` by weighted sums, and apply `rule`."""
    sums = scores[0]
    for i in range(len(run_indices)):
        weights, size = source.weights[run_indices[i]], source.sizes[run_indices[i]]
        _add_rows(matrix, source.indices[run_indices[i]], weights, size, sums)
        weight_sum = np.float32(0)
        for position in range(size):
            weight_sum += weights[position]
        for column in range(len(means)):
            sums[column] = (sums[column] - weight_sum * means[column]) * scales[column]
        for column in range(len(means), len(sums)):
            sums[column] = np.nan
        apply_threshold_rule(scores, target, run_indices, i, i + 1, rule, changes)
