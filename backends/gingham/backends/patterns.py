"""Batches of sparse binary matrices on a device."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from gingham.backends.primitives.binary import CsrBatch
from gingham.backends.protocol import Backend
from gingham.backends.types import Array, IntArray, SparseArray


class Patterns:
    """Binary matrices of one shape, stored on a device in sparse form.

    At least one of `rows` and `columns` is required. The other is computed on first use.

    Parameters
    ----------
    backend : Backend
        The backend that stores the arrays.
    rows, columns : CsrBatch, optional
        The matrices, with the rows or the columns as the major axis.
    """

    def __init__(
        self, backend: Backend, rows: CsrBatch | None = None, columns: CsrBatch | None = None
    ) -> None:
        self.backend, self._axes = backend, [rows, columns]

    @classmethod
    def from_matrices(cls, backend: Backend, matrices: Iterable[Array | SparseArray]) -> Patterns:
        """Upload the nonzero patterns of host matrices.

        Parameters
        ----------
        backend : Backend
            The backend that stores the arrays.
        matrices : iterable of Array or SparseArray, each of shape (row_count, column_count)
            NumPy or SciPy arrays, in which every nonzero value counts as 1.

        Returns
        -------
        Patterns of shape (matrix_count, row_count, column_count)
            The batch.
        """
        from scipy import sparse

        csr_matrices = [sparse.csr_array(matrix.astype(bool)) for matrix in matrices]
        stacked = (
            sparse.vstack(csr_matrices, format="csr") if len(csr_matrices) > 1 else csr_matrices[0]
        )
        stacked.eliminate_zeros()
        stacked.sort_indices()
        nonzero_counts = np.diff(stacked.indptr).reshape(len(csr_matrices), -1)
        *arrays, column_count = CsrBatch.from_counts(
            np, nonzero_counts, stacked.indices, int(stacked.shape[1])
        )
        return cls(backend, CsrBatch._make([*map(backend.to_device, arrays), column_count]))

    @property
    def rows(self) -> CsrBatch:
        """The matrices with the rows as the major axis."""
        return self._get_axis(0)

    @property
    def columns(self) -> CsrBatch:
        """The matrices with the columns as the major axis."""
        return self._get_axis(1)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The tuple (matrix_count, row_count, column_count)."""
        rows = self._axes[0]
        if rows is not None:
            return len(rows.nonzero_counts), rows.nonzero_counts.shape[1], rows.minor_size
        return (
            len(self.columns.nonzero_counts),
            self.columns.minor_size,
            self.columns.nonzero_counts.shape[1],
        )

    def transpose_matrices(self) -> Patterns:
        """Return the batch of the transposed matrices."""
        return Patterns(self.backend, self.columns, self.rows)

    def count_nonempty_vectors(self) -> IntArray:
        """Return the number of nonempty rows plus nonempty columns, with shape (matrix_count,)."""
        return (self.rows.nonzero_counts > 0).sum(axis=1) + (self.columns.nonzero_counts > 0).sum(
            axis=1
        )

    def slice_matrix(self, matrix_index: int) -> Patterns:
        """Return a batch that contains only the matrix at `matrix_index`."""
        rows, row_count = self.rows, self.shape[1]
        offsets = rows.offsets[matrix_index * row_count : (matrix_index + 1) * row_count + 1]
        indices = rows.indices[int(offsets[0]) : int(offsets[-1])]
        nonzero_counts = rows.nonzero_counts[matrix_index : matrix_index + 1]
        return Patterns(
            self.backend, CsrBatch(offsets - offsets[0], indices, nonzero_counts, rows.minor_size)
        )

    def to_dense(self, dtype: DTypeLike) -> Array:
        """Return a dense device array of shape (matrix_count, row_count, column_count)."""
        xp, rows = self.backend.xp, self.rows
        values = xp.zeros((rows.nonzero_counts.size, rows.minor_size), dtype)
        values[rows.compute_major_indices(xp), rows.indices] = 1
        return values.reshape(self.shape)

    def to_host(self, dtype: DTypeLike = float) -> list[SparseArray]:
        """Return one SciPy CSR array per matrix."""
        from scipy import sparse

        offsets, indices = map(self.backend.to_host, self.rows[:2])
        matrix_count, row_count, column_count = self.shape
        matrix_offsets = [
            offsets[i * row_count : (i + 1) * row_count + 1] for i in range(matrix_count)
        ]
        return [
            sparse.csr_array(
                (
                    np.ones(indptr[-1] - indptr[0], dtype),
                    indices[indptr[0] : indptr[-1]],
                    indptr - indptr[0],
                ),
                (row_count, column_count),
                copy=True,
            )
            for indptr in matrix_offsets
        ]

    def _get_axis(self, axis: int) -> CsrBatch:
        batch, opposite_batch = self._axes[axis], self._axes[1 - axis]
        if batch is None:
            assert opposite_batch is not None
            batch = self._axes[axis] = self.backend.binary.transpose_batch(opposite_batch)
        return batch
