"""Separate seriation of each connected component of a binary matrix."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gingham.backends import ArrayNamespace, CsrBatch, IntArray, Patterns
from gingham.bands.permutations import (
    Orders,
    argsort_keys,
    compute_positions,
    create_identity_order,
)


def estimate_seriation_bytes(nnz: int, vector_count: int) -> int:
    """Estimate the memory needed to order a matrix with `vector_count` rows plus columns."""
    return 40 * nnz + 600 * vector_count + 10_000


def by_component(patterns: Patterns, order: Callable[[Patterns], Orders]) -> Orders:
    """Order each connected component of each matrix separately, and concatenate the orders.

    A component is a set of rows and columns that are linked by ones. The components of a matrix are
    concatenated in order of decreasing number of ones.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        The binary matrices.
    order : callable
        Accepts a `Patterns` batch and returns its `Orders`. Each matrix that it receives is one
        component of at least 2 x 2, possibly padded with trailing empty rows and columns.

    Returns
    -------
    row_orders : IntArray of shape (matrix_count, row_count)
        A permutation of each matrix's rows, on the device.
    column_orders : IntArray of shape (matrix_count, column_count)
        A permutation of each matrix's columns, on the device.
    """
    backend, (matrix_count, row_count, column_count) = patterns.backend, patterns.shape
    xp = backend.xp
    if min(row_count, column_count) < 2:
        return create_identity_order(xp, patterns.rows), create_identity_order(xp, patterns.columns)
    labels = backend.binary.label_components(patterns.rows)
    if not labels.any():
        return order(patterns)
    # Make the labels unique across the batch.
    labels = labels + xp.arange(0, labels.size, row_count + column_count)[:, None]
    axes = (
        _ComponentAxis(xp, labels[:, :row_count], labels.size),
        _ComponentAxis(xp, labels[:, row_count:], labels.size),
    )
    rows, columns = axes
    components = xp.flatnonzero(xp.minimum(rows.sizes, columns.sizes) > 1)
    # Pad to a power of 4, so that components of similar size form one batch, and a component's
    # padded shape does not depend on the other components.
    max_sizes = backend.to_host(xp.maximum(rows.sizes, columns.sizes)[components])
    padded_sizes = (4 ** np.ceil(np.log2(max_sizes) / 2)).astype(int)
    # Each vector's position within its component. The extra last element receives the padding.
    positions = [xp.zeros(matrix_count * row_count + 1), xp.zeros(matrix_count * column_count + 1)]

    def order_batch(group: IntArray, padded_size: int, batch: range) -> None:
        row_indices = rows.get_padded_indices(
            group[batch.start : batch.stop], min(padded_size, row_count)
        )
        column_indices = columns.get_padded_indices(
            group[batch.start : batch.stop], min(padded_size, column_count)
        )
        submatrices = Patterns(
            backend,
            _extract_submatrices(
                xp, patterns.rows, row_indices, columns.local_indices, column_indices.shape[1]
            ),
        )
        for axis_positions, indices, axis_order in zip(
            positions, (row_indices, column_indices), order(submatrices), strict=True
        ):
            axis_positions[indices] = compute_positions(xp, axis_order)

    for padded_size in np.unique(padded_sizes).tolist():
        group = components[backend.to_device(padded_sizes == padded_size)]
        task = partial(order_batch, group, padded_size)
        vector_count = min(padded_size, row_count) + min(padded_size, column_count)
        list(
            backend.map_batches(
                task, len(group), estimate_seriation_bytes(0, vector_count), concurrent=False
            )
        )

    component_nnz = xp.bincount(
        rows.labels, patterns.rows.nonzero_counts.ravel(), labels.size
    ).reshape(matrix_count, -1)
    component_offsets = compute_positions(xp, argsort_keys(xp, -component_nnz)).ravel() * (
        row_count + column_count
    )
    row_keys, column_keys = (
        (component_offsets[axis.labels] + axis_positions[:-1]).reshape(matrix_count, -1)
        for axis, axis_positions in zip(axes, positions, strict=True)
    )
    return xp.argsort(row_keys, 1, "stable"), xp.argsort(column_keys, 1, "stable")


class _ComponentAxis:
    """The rows, or the columns, of all matrices of a batch, grouped by component.

    Attributes
    ----------
    labels : IntArray of shape (matrix_count * axis_size,)
        The component of each vector.
    sizes : IntArray of shape (label_count,)
        The number of vectors in each component.
    local_indices : IntArray of shape (matrix_count, axis_size)
        The index of each vector within its component.
    """

    def __init__(self, xp: ArrayNamespace, labels: IntArray, label_count: int) -> None:
        self._xp, self.labels = xp, labels.ravel()
        self.sizes = xp.bincount(self.labels, minlength=label_count)
        self._offsets = xp.cumsum(self.sizes) - self.sizes
        self._sort_order = xp.argsort(self.labels, kind="stable")
        local_indices = xp.empty(labels.size, xp.int32)
        local_indices[self._sort_order] = (
            xp.arange(labels.size) - self._offsets[self.labels[self._sort_order]]
        )
        self.local_indices = local_indices.reshape(labels.shape)

    def get_padded_indices(self, components: IntArray, padded_size: int) -> IntArray:
        """Return the flat indices of each component's vectors, padded with `len(labels)`."""
        xp, local_indices, sentinel = self._xp, self._xp.arange(padded_size), len(self.labels)
        indices = self._sort_order[
            xp.minimum(self._offsets[components][:, None] + local_indices, sentinel - 1)
        ]
        return xp.where(local_indices < self.sizes[components][:, None], indices, sentinel)


def _extract_submatrices(
    xp: ArrayNamespace,
    rows: CsrBatch,
    row_indices: IntArray,
    local_column_indices: IntArray,
    column_count: int,
) -> CsrBatch:
    """Build one matrix per row of `row_indices`, in which the padding index is an empty row."""
    nonzero_counts = rows.nonzero_counts.ravel()[row_indices % rows.nonzero_counts.size] * (
        row_indices < rows.nonzero_counts.size
    )
    submatrices = CsrBatch.from_counts(
        xp, nonzero_counts, xp.empty(int(nonzero_counts.sum()), xp.int32), column_count
    )
    major_indices = submatrices.compute_major_indices(xp)
    source_indices = (
        xp.arange(len(major_indices))
        + (rows.offsets[row_indices.ravel()] - submatrices.offsets[:-1])[major_indices]
    )
    matrix_offsets = row_indices.ravel() // rows.nonzero_counts.shape[1] * rows.minor_size
    return submatrices._replace(
        indices=local_column_indices.ravel()[
            matrix_offsets[major_indices] + rows.indices[source_indices]
        ]
    )
