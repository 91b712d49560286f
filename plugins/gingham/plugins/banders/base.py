"""Base class of the banders that order a batch of matrices at once."""

from abc import abstractmethod

from gingham import Matrix
from gingham.backends import FloatArray, IntArray, Patterns
from gingham.bands import (
    Orders,
    argsort_keys,
    by_component,
    compute_positions,
    create_identity_order,
)
from gingham.interfaces import Bander, Context


class BatchBander(Bander):
    """A bander that orders a batch of binary matrices on the device.

    A single matrix is a batch of size 1. Each connected component is ordered separately.
    """

    accepts_sparse = runs_on_gpu = thread_safe = True

    @abstractmethod
    def order_both_axes(self, patterns: Patterns, context: Context) -> Orders:
        """Order the rows and the columns of connected matrices.

        Parameters
        ----------
        patterns : Patterns of shape (matrix_count, row_count, column_count)
            Connected matrices. Empty rows and columns come last.
        context : Context
            The backend and the random streams.

        Returns
        -------
        row_order : IntArray of shape (matrix_count, row_count)
        column_order : IntArray of shape (matrix_count, column_count)
        """

    def order_rows(self, patterns: Patterns, context: Context) -> IntArray:
        """Order the rows while the column order is fixed.

        The default sorts the rows by the mean column position of their nonzeros.

        Parameters
        ----------
        patterns : Patterns of shape (matrix_count, row_count, column_count)
            The matrices.
        context : Context
            The backend and the random streams.

        Returns
        -------
        IntArray of shape (matrix_count, row_count)
        """
        positions = compute_positions(
            context.xp, create_identity_order(context.xp, patterns.columns)
        )
        return argsort_keys(context.xp, compute_row_means(patterns, positions))

    def order(self, matrix: Matrix, context: Context) -> Orders:
        """Order `matrix` as a batch of size 1, and return the orders on the host."""
        backend = context.backend
        row_order, column_order = self.order_stack(
            Patterns.from_matrices(backend, [matrix.values]), context
        )
        return backend.to_host(row_order)[0], backend.to_host(column_order)[0]

    def order_stack(self, patterns: Patterns, context: Context) -> Orders:
        """Order the free axis if `fixed` is set, and otherwise each connected component."""
        if self.fixed == "columns":
            return self.order_rows(patterns, context), create_identity_order(
                context.xp, patterns.columns
            )
        if self.fixed == "rows":
            column_order = self.order_rows(patterns.transpose_matrices(), context)
            return create_identity_order(context.xp, patterns.rows), column_order
        return by_component(patterns, lambda components: self.order_both_axes(components, context))


def compute_row_means(patterns: Patterns, column_values: FloatArray) -> FloatArray:
    """Average `column_values` over the nonzero columns of each row.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        The matrices.
    column_values : FloatArray of shape (matrix_count, column_count)
        One value per column.

    Returns
    -------
    FloatArray of shape (matrix_count, row_count)
        The means. An empty row has mean 0.
    """
    backend, rows = patterns.backend, patterns.rows
    return backend.binary.sum_values(rows, column_values) / backend.xp.maximum(
        rows.nonzero_counts, 1
    )
