"""Primitives on one large sparse matrix, stored as a float32 SciPy CSR array."""

from typing import Protocol

from gingham.backends.primitives.dense import ColumnReducer
from gingham.backends.types import FloatArray, IntArray, SparseArray


class SparsePrimitives(Protocol):
    """The primitives on a sparse matrix."""

    def create_sum_reducer(
        self, matrix: SparseArray, means: FloatArray, scales: FloatArray
    ) -> ColumnReducer:
        """Return a weighted-sum reducer of `(matrix - means) * scales`, without densifying it.

        Parameters
        ----------
        matrix : SparseArray of shape (row_count, column_count)
            The float32 values.
        means, scales : FloatArray of shape (column_count,)
            The center and the multiplier of each column.

        Returns
        -------
        ColumnReducer
            Equivalent to `DensePrimitives.create_sum_reducer` of the dense z-scores.
        """

    def compute_column_sums(
        self, matrix: SparseArray, row_indices: IntArray, weights: FloatArray
    ) -> FloatArray:
        """Compute the weighted sum of some rows.

        Parameters
        ----------
        matrix : SparseArray of shape (row_count, column_count)
            The float32 values.
        row_indices : IntArray of shape (selected_count,)
            The rows to add.
        weights : FloatArray of shape (selected_count,)
            The weight of each of these rows.

        Returns
        -------
        FloatArray of shape (column_count,)
            The dense sum.
        """
