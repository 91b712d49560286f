"""The multistart bander, which maximizes the log-likelihood ratio of a noisy band.

It refines four initial layouts: the first axis of correspondence analysis, the angle on the first
two axes, and two cluster paths. The result is the consensus of the axis-based layouts, unless a
cluster path scores clearly higher or the first axis already yields a perfect band.
"""

import numpy as np
from pydantic import Field

from gingham.backends import BoolArray, FloatArray, IntArray, Patterns
from gingham.bands import Orders, compute_coordinates, create_identity_order
from gingham.interfaces import Context
from gingham.plugins.banders.base import BatchBander, compute_row_means
from gingham.plugins.banders.correspondence import CorrespondenceAxes, compute_leading_axes
from gingham.plugins.banders.multistart.breadth_first import compute_breadth_first_keys
from gingham.plugins.banders.multistart.cluster_path import compute_cluster_path_keys
from gingham.plugins.banders.multistart.consensus import (
    compute_consensus,
    has_consecutive_ones,
    order_rows_by_keys,
)
from gingham.plugins.banders.multistart.layout import (
    Layout,
    create_layout,
    select_best_layout,
    select_layout,
)
from gingham.plugins.banders.multistart.refinement import refine_layout
from gingham.plugins.banders.multistart.segments import reorder_segments
from gingham.plugins.banders.spectral import HILL_1974

_INITIAL_SWEEPS = 2
# A node is a nonempty row or column. Random matrices score below this, and skip the second stage.
_MIN_BAND_SCORE_PER_NODE = 2
_MAX_SMALL_COMPONENT_NODES, _LARGE_COMPONENT_NNZ = 150, 500_000
_FINE_AXIS_COUNT, _FINE_RESOLUTION, _MAX_SEGMENT_REORDERINGS = 32, 3, 8


class Multistart(BatchBander):
    """Seriation from several initial orders, each refined, of which the best is returned."""

    name = "multistart"
    summary = "Refine four initial orders, and select by the likelihood of a noisy band."
    citation = HILL_1974

    sweeps: int = Field(
        4,
        ge=0,
        le=1000,
        description="Refinement sweeps beyond the two that each initial order gets. They apply to "
        "a competitive cluster-path order, and when an axis is fixed.",
    )

    def order_both_axes(self, patterns: Patterns, context: Context) -> Orders:
        """Refine the initial layouts, and return the order of the selected one."""
        xp, (_, row_count, column_count) = context.xp, patterns.shape
        # Axes and clusters are computed on the columns, so make them the shorter axis.
        if row_count < column_count:
            return self.order_both_axes(patterns.transpose_matrices(), context)[::-1]
        axes = compute_leading_axes(patterns, context.rng(), exact=False)
        first_axis_layout = create_layout(patterns, axes.rows[..., 0], axes.columns[..., 0])
        for index in _find_true_indices(axes.is_unconverged, context):
            matrix = patterns.slice_matrix(index)
            bfs_layout = create_layout(matrix, *compute_breadth_first_keys(matrix))
            first_axis_layout.set_matrix_layout(
                index,
                select_layout(
                    xp,
                    has_consecutive_ones(matrix, bfs_layout),
                    bfs_layout,
                    select_best_layout(
                        xp, [first_axis_layout.get_matrix_layout(index), bfs_layout]
                    ),
                ),
            )
        axis_layouts = [
            first_axis_layout,
            create_layout(patterns, *_compute_arch_angles(patterns, axes)),
        ]
        axis_layouts += [
            refine_layout(patterns, layout, _INITIAL_SWEEPS) for layout in axis_layouts
        ]
        path_layout = _create_path_layout(patterns, axes, resolution=1)

        # Fitting one coordinate per node gains about 1/2 per node by overfitting. Layouts within
        # that margin of the best are equally plausible, and their mean is closer to the true order
        # than any single layout.
        best_layout, node_count = (
            select_best_layout(xp, axis_layouts),
            patterns.count_nonempty_vectors(),
        )
        result = compute_consensus(
            patterns, axis_layouts, best_layout, best_layout.score - node_count / 2
        )

        path_threshold = best_layout.score + node_count / 4
        is_perfect = has_consecutive_ones(patterns, first_axis_layout)
        is_candidate = (path_layout.score > path_threshold) | (
            best_layout.score > _MIN_BAND_SCORE_PER_NODE * node_count
        )
        for index in _find_true_indices(
            is_candidate & ~is_perfect & (node_count > _MAX_SMALL_COMPONENT_NODES), context
        ):
            path_layout.set_matrix_layout(
                index,
                self._optimize_path_layout(
                    patterns.slice_matrix(index), path_layout.get_matrix_layout(index), context
                ),
            )
        result = select_layout(
            xp,
            is_perfect,
            first_axis_layout,
            select_layout(xp, path_layout.score > path_threshold, path_layout, result),
        )
        row_order = order_rows_by_keys(patterns, result.rows, context)
        return row_order, order_rows_by_keys(patterns.transpose_matrices(), result.columns, context)

    def order_rows(self, patterns: Patterns, context: Context) -> IntArray:
        """Refine the rows from their barycenters, unless those already yield a perfect band."""
        column_coordinates = compute_coordinates(
            context.xp, create_identity_order(context.xp, patterns.columns), patterns.columns
        )
        initial_layout = create_layout(
            patterns, compute_row_means(patterns, column_coordinates), column_coordinates
        )
        refined_layout = refine_layout(
            patterns, initial_layout, _INITIAL_SWEEPS + self.sweeps, move_columns=False
        )
        result = select_layout(
            context.xp,
            has_consecutive_ones(patterns, initial_layout),
            initial_layout,
            refined_layout,
        )
        return order_rows_by_keys(patterns, result.rows, context)

    def _optimize_path_layout(
        self, patterns: Patterns, path_layout: Layout, context: Context
    ) -> Layout:
        """Run the second stage on the cluster-path layout of a single matrix.

        After more sweeps, a large matrix without breakpoints is returned. Any other matrix is also
        clustered at a finer resolution, and the segments of both layouts are reordered.
        """
        path_layout = refine_layout(
            patterns, path_layout, self.sweeps, first_iteration=_INITIAL_SWEEPS
        )
        if (
            len(patterns.rows.indices) > _LARGE_COMPONENT_NNZ
            and reorder_segments(patterns, path_layout) is None
        ):
            return path_layout
        axes = compute_leading_axes(
            patterns, context.rng("closer"), exact=False, block_size=_FINE_AXIS_COUNT
        )
        fine_layout = _create_path_layout(patterns, axes, resolution=_FINE_RESOLUTION)
        fine_layout = refine_layout(
            patterns, fine_layout, self.sweeps, first_iteration=_INITIAL_SWEEPS
        )
        return select_best_layout(
            context.xp,
            [
                self._optimize_segment_order(patterns, layout)
                for layout in (path_layout, fine_layout)
            ],
        )

    def _optimize_segment_order(self, patterns: Patterns, layout: Layout) -> Layout:
        """Alternate segment reordering and refinement while the score increases."""
        for attempt in range(_MAX_SEGMENT_REORDERINGS):
            if (reordered := reorder_segments(patterns, layout)) is None:
                break
            reordered = refine_layout(
                patterns, reordered, self.sweeps, first_iteration=attempt * self.sweeps
            )
            if (reordered.score <= layout.score).all():
                break
            layout = reordered
        return layout


def _find_true_indices(mask: BoolArray, context: Context) -> list[int]:
    return list(map(int, np.flatnonzero(context.backend.to_host(mask))))


def _create_path_layout(patterns: Patterns, axes: CorrespondenceAxes, resolution: int) -> Layout:
    """Return the better of the two cluster-path layouts after the initial sweeps."""
    layouts = (
        create_layout(patterns, *keys)
        for keys in compute_cluster_path_keys(patterns, axes, resolution)
    )
    return select_best_layout(
        patterns.backend.xp,
        (refine_layout(patterns, layout, _INITIAL_SWEEPS) for layout in layouts),
    )


def _compute_arch_angles(
    patterns: Patterns, axes: CorrespondenceAxes
) -> tuple[FloatArray, FloatArray]:
    """Return the row and column angles along the arch that a gradient forms on two axes."""
    xp = patterns.backend.xp
    first_axis, second_axis = axes.columns[..., 0], axes.columns[..., 1]
    curvature = (patterns.columns.nonzero_counts * first_axis**2 * second_axis).sum(
        axis=1, keepdims=True
    )
    sign = xp.where(curvature < 0, 1, -1)
    row_angles, column_angles = (
        xp.arctan2(coordinates[..., 0], sign * coordinates[..., 1])
        for coordinates in (axes.rows, axes.columns)
    )
    return row_angles, column_angles
