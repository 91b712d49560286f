"""Layouts: candidate row and column coordinates, with the score of the best-fitting band."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from gingham.backends import ArrayNamespace, BoolArray, FloatArray, IntArray, Patterns
from gingham.bands import argsort_keys, compute_coordinates, fit_band


class Layout(NamedTuple):
    """One candidate solution for each matrix of a batch.

    Attributes
    ----------
    rows : FloatArray of shape (matrix_count, row_count)
        Row coordinates, from 0 to 1.
    columns : FloatArray of shape (matrix_count, column_count)
        Column coordinates, from 0 to 1.
    score : FloatArray of shape (matrix_count,)
        Log-likelihood ratio of the best-fitting band profile.
    profile : IntArray of shape (matrix_count,)
        Index of that profile in `PROFILES`.
    """

    rows: FloatArray
    columns: FloatArray
    score: FloatArray
    profile: IntArray

    def get_matrix_layout(self, matrix_index: int) -> Layout:
        """Return a view of one matrix's layout, as a batch of size 1."""
        return Layout(*(field[matrix_index : matrix_index + 1] for field in self))

    def set_matrix_layout(self, matrix_index: int, layout: Layout) -> None:
        """Overwrite one matrix's layout with `layout`, a batch of size 1."""
        for field, new_field in zip(self, layout, strict=True):
            field[matrix_index : matrix_index + 1] = new_field


def create_layout(patterns: Patterns, row_keys: FloatArray, column_keys: FloatArray) -> Layout:
    """Sort both axes by their keys, and fit a band to the resulting coordinates.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        The matrices.
    row_keys : FloatArray of shape (matrix_count, row_count)
        Sort keys of the rows.
    column_keys : FloatArray of shape (matrix_count, column_count)
        Sort keys of the columns.

    Returns
    -------
    Layout
    """
    xp = patterns.backend.xp
    row_coordinates = compute_coordinates(xp, argsort_keys(xp, row_keys), patterns.rows)
    column_coordinates = compute_coordinates(xp, argsort_keys(xp, column_keys), patterns.columns)
    return Layout(
        row_coordinates,
        column_coordinates,
        *fit_band(patterns, row_coordinates, column_coordinates),
    )


def select_layout(
    xp: ArrayNamespace, condition: BoolArray, if_true: Layout, if_false: Layout
) -> Layout:
    """Select between two layouts per matrix, as `xp.where` does per element.

    Parameters
    ----------
    xp : ArrayNamespace
        The array module.
    condition : BoolArray of shape (matrix_count,)
        True for the matrices that use `if_true`.
    if_true, if_false : Layout
        Layouts of the same batch.

    Returns
    -------
    Layout
    """
    field_pairs = zip(if_true, if_false, strict=True)
    return Layout(
        *(xp.where(condition[:, None] if x.ndim > 1 else condition, x, y) for x, y in field_pairs)
    )


def select_best_layout(xp: ArrayNamespace, layouts: Iterable[Layout]) -> Layout:
    """Select the highest-scoring layout per matrix. A tie selects the first layout."""
    return reduce(
        lambda best, candidate: select_layout(xp, candidate.score > best.score, candidate, best),
        layouts,
    )
