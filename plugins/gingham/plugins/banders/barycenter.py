"""The barycenter heuristic."""

from pydantic import Field

from gingham.backends import IntArray, Patterns
from gingham.bands import Orders, compute_positions, create_identity_order, reorder_by_keys
from gingham.interfaces import Context
from gingham.plugins.banders.base import BatchBander, compute_row_means


class Barycenter(BatchBander):
    """The barycenter heuristic for seriation."""

    name = "barycenter"
    summary = "Sort columns and rows by the mean position of their nonzeros until convergence."
    citation = (
        "Makinen E, Siirtola H (2005). The barycenter heuristic and the reorderable matrix. "
        "Informatica 29:357-363."
    )

    max_iterations: int = Field(100, ge=1, le=100_000, description="Maximum number of iterations.")

    def order_both_axes(self, patterns: Patterns, context: Context) -> Orders:
        """Sort the columns and the rows alternately until the row order stops changing."""
        row_order = create_identity_order(context.xp, patterns.rows)
        column_order = create_identity_order(context.xp, patterns.columns)
        for _ in range(self.max_iterations):
            column_order = _sort_rows(patterns.transpose_matrices(), column_order, row_order)
            previous_order, row_order = row_order, _sort_rows(patterns, row_order, column_order)
            if (row_order == previous_order).all():
                break
        return row_order, column_order


def _sort_rows(patterns: Patterns, row_order: IntArray, column_order: IntArray) -> IntArray:
    """Sort `row_order` stably by barycenter, with empty rows last."""
    xp = patterns.backend.xp
    barycenters = compute_row_means(patterns, compute_positions(xp, column_order))
    return reorder_by_keys(
        xp,
        row_order,
        xp.where(patterns.rows.nonzero_counts > 0, barycenters, patterns.rows.minor_size + 1),
    )
