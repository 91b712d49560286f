"""2D Banded Pattern Mining: Algorithm 1 of Abdullahi and Coenen.

The algorithm minimizes the global banding score (GBS) by sorting the two axes alternately.
"""

from pydantic import Field

from gingham.backends import FloatArray, IntArray, Patterns
from gingham.bands import (
    Orders,
    compute_axis_gbs,
    compute_banding_scores,
    compute_positions,
    create_identity_order,
    reorder_by_keys,
)
from gingham.interfaces import Context
from gingham.plugins.banders.base import BatchBander

ABDULLAHI_COENEN = (
    "Abdullahi FB, Coenen F. Statistical significance testing for banded patterns using Gaussian "
    "distribution."
)


class Bpm(BatchBander):
    """Two-dimensional banded pattern mining (2D-BPM)."""

    name = "bpm"
    summary = "Sort columns and rows by their banding scores while the GBS decreases."
    citation = ABDULLAHI_COENEN
    keeps_direction = True  # The paper's banding scores increase along each axis.

    max_iterations: int = Field(1000, ge=1, le=100_000, description="Maximum number of iterations.")

    def order_both_axes(self, patterns: Patterns, context: Context) -> Orders:
        """Sort the columns and the rows alternately until the GBS stops decreasing."""
        xp, transposed = context.xp, patterns.transpose_matrices()
        row_order, column_order = (
            create_identity_order(xp, patterns.rows),
            create_identity_order(xp, patterns.columns),
        )
        row_positions, best_gbs = compute_positions(xp, row_order), xp.full(len(row_order), xp.inf)
        for _ in range(self.max_iterations):
            new_column_order, positions, column_gbs = _sort_rows(
                transposed, column_order, row_positions
            )
            new_row_order, positions, row_gbs = _sort_rows(patterns, row_order, positions)
            gbs = (column_gbs + row_gbs) / 2
            is_improved = gbs < best_gbs
            if not is_improved.any():
                break
            # best_gbs = -1 marks a converged matrix, because no GBS is lower.
            best_gbs, is_improved = xp.where(is_improved, gbs, -1), is_improved[:, None]
            row_order = xp.where(is_improved, new_row_order, row_order)
            column_order = xp.where(is_improved, new_column_order, column_order)
            row_positions = positions
        return row_order, column_order

    def order_rows(self, patterns: Patterns, context: Context) -> IntArray:
        """Sort the rows once by their banding scores."""
        row_order = create_identity_order(context.xp, patterns.rows)
        column_order = create_identity_order(context.xp, patterns.columns)
        return _sort_rows(patterns, row_order, compute_positions(context.xp, column_order))[0]


def _sort_rows(
    patterns: Patterns, row_order: IntArray, column_positions: FloatArray
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Sort the rows by ascending banding score, and return their order, positions and GBS."""
    xp = patterns.backend.xp
    nonempty_row_count, nonempty_column_count = (
        (axis.nonzero_counts > 0).sum(axis=1)[:, None] for axis in (patterns.rows, patterns.columns)
    )
    scores = compute_banding_scores(
        patterns.backend, patterns.rows, column_positions, nonempty_column_count
    )
    row_order = reorder_by_keys(xp, row_order, scores)
    row_positions = compute_positions(xp, row_order)
    return row_order, row_positions, compute_axis_gbs(xp, scores, row_positions, nonempty_row_count)
