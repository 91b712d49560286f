"""Iterative refinement of a layout under the noisy-band model.

Each sweep moves the columns and then the rows to their expected coordinates under the best-fitting
band profile, and refits the profile. The objective is the log-likelihood ratio of `fit_band`.
"""

from functools import cache

import numpy as np

from gingham.backends import (
    GRID_SIZE,
    CoordinateWindows,
    FloatArray,
    IntArray,
    Patterns,
    get_device_constant,
)
from gingham.bands import PROFILES, argsort_keys, compute_coordinates, fit_band
from gingham.plugins.banders.multistart.layout import Layout, select_best_layout

# A grid over the full axis cannot resolve a band this narrow, so it uses a local window.
_MAX_NARROW_WIDTH = 1 / 40
_BAND_WIDTHS_PER_WINDOW = 12
_SMOOTHING_SPAN_FRACTION = 1 / 4
_TIE_BREAK_WEIGHT = 1e-5


def refine_layout(
    patterns: Patterns,
    initial_layout: Layout,
    sweep_count: int,
    *,
    first_iteration: int = 0,
    move_columns: bool = True,
) -> Layout:
    """Run refinement sweeps, and return the best layout visited for each matrix.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        The matrices.
    initial_layout : Layout
        The starting point, which is also a candidate for the result.
    sweep_count : int
        Number of sweeps.
    first_iteration : int
        Iteration number of the first sweep. The backend uses the iteration number to select the
        alternative windows that it tries.
    move_columns : bool
        If false, the column coordinates stay fixed.

    Returns
    -------
    Layout
    """
    backend, xp = patterns.backend, patterns.backend.xp
    tables = get_device_constant(backend, _compute_likelihood_tables)
    spans = get_device_constant(backend, _compute_profile_spans)

    best_layout = row_coordinates, column_coordinates, _, profile = initial_layout
    for iteration in range(first_iteration, first_iteration + sweep_count):
        windows = CoordinateWindows(tables, profile, spans[profile])
        if move_columns:
            _, order = _order_by_expected_coordinates(
                patterns.transpose_matrices(),
                column_coordinates,
                row_coordinates,
                windows,
                iteration,
            )
            column_coordinates = compute_coordinates(xp, order, patterns.columns)
        keys, order = _order_by_expected_coordinates(
            patterns, row_coordinates, column_coordinates, windows, iteration
        )
        row_coordinates = compute_coordinates(xp, order, patterns.rows)
        if (is_narrow := windows.spans < 1).any():
            row_coordinates = xp.where(
                is_narrow[:, None],
                _align_rows_to_columns(patterns, keys, order, windows.spans),
                row_coordinates,
            )
        score, profile = fit_band(patterns, row_coordinates, column_coordinates)
        best_layout = select_best_layout(
            xp, [best_layout, Layout(row_coordinates, column_coordinates, score, profile)]
        )
    return best_layout


def _order_by_expected_coordinates(
    patterns: Patterns,
    row_coordinates: FloatArray,
    column_coordinates: FloatArray,
    windows: CoordinateWindows,
    iteration: int,
) -> tuple[FloatArray, IntArray]:
    """Return the rows' expected coordinates and their sort order, with empty rows last."""
    backend, xp = patterns.backend, patterns.backend.xp
    expected = backend.binary.estimate_coordinates(
        patterns.rows, row_coordinates, column_coordinates, windows, iteration
    )
    keys = xp.where(
        patterns.rows.nonzero_counts > 0,
        expected + _TIE_BREAK_WEIGHT * (row_coordinates - expected),
        2,
    )
    return keys, argsort_keys(xp, keys)


def _align_rows_to_columns(
    patterns: Patterns, keys: FloatArray, order: IntArray, span: FloatArray
) -> FloatArray:
    """Return row coordinates on the columns' scale: a moving average of the sorted `keys`.

    Off-band noise makes the cumulative fractions of nonzeros on the two axes drift apart by more
    than the width of a narrow band. The true order would then score below a wrong order in which
    the drifts cancel.
    """
    xp, (matrix_count, row_count) = patterns.backend.xp, keys.shape
    prefix_sums = xp.zeros((matrix_count, row_count + 1))
    prefix_sums[:, 1:] = xp.cumsum(xp.take_along_axis(keys, order, 1), axis=1)
    ranks, max_rank = (
        xp.arange(row_count),
        (patterns.rows.nonzero_counts > 0).sum(axis=1, keepdims=True) - 1,
    )
    radius = (_SMOOTHING_SPAN_FRACTION * span[:, None] * max_rank).astype(int) + 1
    radius = xp.maximum(xp.minimum(radius, xp.minimum(ranks, max_rank - ranks)), 0)
    window_sums = xp.take_along_axis(prefix_sums, ranks + radius + 1, 1) - xp.take_along_axis(
        prefix_sums, ranks - radius, 1
    )
    coordinates = xp.empty(keys.shape)
    xp.put_along_axis(coordinates, order, window_sums / (2 * radius + 1), 1)
    return coordinates


def _compute_window_span(band_width: FloatArray) -> FloatArray:
    return np.where(band_width > _MAX_NARROW_WIDTH, 1, _BAND_WIDTHS_PER_WINDOW * band_width)


def _compute_profile_spans() -> FloatArray:
    return _compute_window_span(PROFILES.flat_widths)


@cache
def _compute_likelihood_tables() -> FloatArray:
    """Return the log-likelihood ratio against noise of a nonzero, by profile, bin and coordinate.

    The shape is (profile_count, GRID_SIZE, GRID_SIZE). If the window spans the full axis, the band
    is reflected at both boundaries, because coordinates there have as many nonzeros as those in
    the interior.
    """
    grid, span = np.arange(GRID_SIZE), _compute_window_span(PROFILES.width)
    density_by_offset = PROFILES.evaluate_shapes(np.arange(GRID_SIZE + 1) * span / GRID_SIZE)[
        ..., 0, :
    ].astype(np.float32)
    reflected_offsets = np.minimum(
        grid[:, None] + grid + 1, 2 * GRID_SIZE - 1 - grid[:, None] - grid
    )
    density = (
        density_by_offset[..., abs(grid[:, None] - grid)]
        + (span == 1) * density_by_offset[..., reflected_offsets]
    )
    mean_density = density[..., GRID_SIZE // 2, None, :].mean(axis=-1, keepdims=True) * span
    ratios = ((1 - PROFILES.noise) / PROFILES.noise / mean_density).astype(np.float32) * density
    ratios += 1
    return np.log(ratios, out=ratios).reshape(-1, GRID_SIZE, GRID_SIZE)
