"""Reduction of several layouts to the final order."""

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray, Patterns
from gingham.bands import argsort_keys, compute_positions
from gingham.interfaces import Context
from gingham.plugins.banders.multistart.layout import Layout

_MIN_CORRELATION = 0.95


def compute_consensus(
    patterns: Patterns, layouts: list[Layout], best_layout: Layout, min_score: FloatArray
) -> Layout:
    """Average the layouts that score at least `min_score` and correlate with `best_layout`.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        The matrices.
    layouts : list of Layout
        The candidates. One that correlates negatively with `best_layout` is reversed first.
    best_layout : Layout
        The highest-scoring candidate of each matrix.
    min_score : FloatArray of shape (matrix_count,)
        The lowest score that is included.

    Returns
    -------
    Layout
        `best_layout` with the summed coordinates, which are valid only as sort keys.
    """
    xp, row_totals = patterns.backend.xp, patterns.rows.nonzero_counts

    def compute_inner_product(left: Layout, right: Layout) -> FloatArray:
        return (row_totals * (left.rows - 0.5) * (right.rows - 0.5)).sum(axis=1)

    # These small initial terms let best_layout break ties.
    row_keys, column_keys = 1e-3 * best_layout.rows, 1e-3 * best_layout.columns
    for layout in layouts:
        inner_product = compute_inner_product(layout, best_layout)
        squared_norm = compute_inner_product(best_layout, best_layout)
        is_included = (layout.score >= min_score) & (
            abs(inner_product) >= _MIN_CORRELATION * squared_norm
        )
        weight = (is_included * xp.sign(inner_product))[:, None]
        row_keys = row_keys + weight * (layout.rows - 0.5)
        column_keys = column_keys + weight * (layout.columns - 0.5)
    return best_layout._replace(rows=row_keys, columns=column_keys)


def has_consecutive_ones(patterns: Patterns, layout: Layout) -> BoolArray:
    """Test whether the rows or the columns of `layout` have the consecutive-ones property.

    k distinct integers are consecutive if and only if their squared deviations from their mean sum
    to (k^3 - k) / 12.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        The matrices.
    layout : Layout
        The coordinates that define the orders.

    Returns
    -------
    BoolArray of shape (matrix_count,)
    """
    xp, compute_sums, is_consecutive_by_axis = (
        patterns.backend.xp,
        patterns.backend.binary.sum_values,
        [],
    )
    for major_axis, minor_axis, minor_coordinates in (
        (patterns.rows, patterns.columns, layout.columns),
        (patterns.columns, patterns.rows, layout.rows),
    ):
        positions = compute_positions(
            xp, argsort_keys(xp, xp.where(minor_axis.nonzero_counts > 0, minor_coordinates, 1))
        )
        k, position_sums = major_axis.nonzero_counts, compute_sums(major_axis, positions)
        square_sums = compute_sums(major_axis, positions**2)
        sum_of_squares = square_sums - position_sums**2 / xp.maximum(k, 1)
        is_consecutive_by_axis.append((sum_of_squares < (k**3 - k) / 12 + 0.25).all(axis=1))
    return is_consecutive_by_axis[0] | is_consecutive_by_axis[1]


def order_rows_by_keys(patterns: Patterns, keys: FloatArray, context: Context) -> IntArray:
    """Sort the rows by `keys`, and make identical rows adjacent.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        The matrices.
    keys : FloatArray of shape (matrix_count, row_count)
        Sort keys. Identical rows are moved to their mean position.
    context : Context
        The backend and the random streams.

    Returns
    -------
    IntArray of shape (matrix_count, row_count)
    """
    xp, backend, rows = context.xp, context.backend, patterns.rows
    # Integers sum exactly in float64 below 2**53, so identical rows have identical hashes.
    column_hashes = (
        context.rng("marks")
        .integers(2**53 // rows.minor_size, size=rows.minor_size)
        .astype(np.float64)
    )
    hashes = backend.binary.sum_values(
        rows, xp.tile(backend.to_device(column_hashes), (len(keys), 1))
    )
    hash_order = xp.argsort(hashes, axis=1, kind="stable")
    hashes = xp.take_along_axis(hashes, hash_order, axis=1)
    is_group_start = xp.ones(keys.shape, bool)
    is_group_start[:, 1:] = hashes[:, 1:] != hashes[:, :-1]
    groups = xp.cumsum(is_group_start.ravel()) - 1
    positions = xp.take_along_axis(
        compute_positions(xp, argsort_keys(xp, keys)), hash_order, axis=1
    )
    mean_positions = xp.bincount(groups, positions.ravel()) / xp.bincount(groups)
    return xp.take_along_axis(
        hash_order, argsort_keys(xp, mean_positions[groups].reshape(keys.shape)), axis=1
    )
