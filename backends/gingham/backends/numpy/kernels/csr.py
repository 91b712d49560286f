"""Sums, transposes and connected components of sparse binary matrices.

Indices are cast to unsigned types, so that numba omits its check for negative indices.
"""

import numpy as np

from gingham.backends.jit import helper, inline_view_kernel, kernel
from gingham.backends.numpy.simd import NARROW_LANES, full_like, load_narrow, store_vector
from gingham.backends.primitives.binary import CsrBatch
from gingham.backends.types import FloatArray, IntArray


@inline_view_kernel
def get_indices(batch: CsrBatch, major_index: int) -> IntArray:
    """Return the minor indices of one vector, viewed as unsigned integers."""
    return batch.indices[batch.offsets[major_index] : batch.offsets[major_index + 1]].view(
        np.uint32
    )


@kernel
def transpose_batch(batch: CsrBatch, offsets: IntArray, indices: IntArray) -> None:
    """Write the CSR arrays of the transposed matrices to `offsets` and `indices`, by counting sort.

    `offsets` is zero-initialized and has one extra element.
    """
    matrix_count, major_size = batch.nonzero_counts.shape
    for matrix in range(matrix_count):
        counts = offsets[matrix * batch.minor_size + 2 :]
        for i in range(
            batch.offsets[matrix * major_size], batch.offsets[(matrix + 1) * major_size]
        ):
            counts[np.uint32(batch.indices[np.uint64(i)])] += 1
    for i in range(1, len(offsets)):
        offsets[i] += offsets[i - 1]
    for matrix in range(matrix_count):
        cursors = offsets[matrix * batch.minor_size + 1 :]
        for major_index in range(major_size):
            for minor_index in get_indices(batch, matrix * major_size + major_index):
                indices[np.uint64(cursors[minor_index])] = major_index
                cursors[minor_index] += 1


@kernel
def sum_values(
    start: int, stop: int, batch: CsrBatch, values: FloatArray, sums: FloatArray
) -> None:
    """Write the sum of `values` over the nonzeros of the vectors `start:stop` to `sums`."""
    for major_index in range(start, stop):
        matrix_values, total = values[major_index // batch.nonzero_counts.shape[1]], 0.0
        for minor_index in get_indices(batch, major_index):
            total += matrix_values[minor_index]
        sums[major_index] = total


@kernel
def average_embeddings(
    start: int, stop: int, batch: CsrBatch, embeddings: FloatArray, means: FloatArray
) -> None:
    """Write the mean of `embeddings` over the nonzeros of the vectors `start:stop` to `means`.

    The last axis of both arrays is padded to a multiple of `NARROW_LANES`.
    """
    block_count = embeddings.shape[2] // NARROW_LANES
    for major_index in range(start, stop):
        matrix_embeddings = embeddings[major_index // batch.nonzero_counts.shape[1]]
        vector_indices = get_indices(batch, major_index)
        for block in range(block_count):
            total = full_like(load_narrow(matrix_embeddings, 0), 0)
            for minor_index in vector_indices:
                total = total + load_narrow(matrix_embeddings, minor_index * block_count + block)
            store_vector(
                means,
                major_index * block_count + block,
                total * full_like(total, 1 / max(1, len(vector_indices))),
            )


@helper
def _find_root(parents: IntArray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def label_components(rows: CsrBatch, labels: IntArray) -> None:
    """Label the components by union-find; `labels` initially contains each node's index.

    Once all columns and preceding rows form one component, a row needs only its first nonzero.
    """
    matrix_count, row_count = rows.nonzero_counts.shape
    for matrix in range(matrix_count):
        parents, component_count = labels[matrix], labels.shape[1]
        for row in range(row_count):
            vector_indices, root = get_indices(rows, matrix * row_count + row), row
            for minor_index in (
                vector_indices[:1] if component_count == row_count - row + 1 else vector_indices
            ):
                other_root = _find_root(parents, row_count + minor_index)
                if other_root != root:
                    parents[max(root, other_root)] = min(root, other_root)
                    root, component_count = min(root, other_root), component_count - 1
        for node in range(len(parents)):
            parents[node] = parents[parents[node]]
