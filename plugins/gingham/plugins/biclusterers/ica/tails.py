"""Conversion of an independent component to the rows and columns of its biclusters."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gingham.backends import BoolArray, FloatArray

_TAIL_THRESHOLD = 2.0  # in SDs
_COLUMN_THRESHOLD = 2.5  # in SDs; a column sum beyond this is not noise
_NORMAL_QUARTILE = 0.6745
_MIN_RELATIVE_SCALE = 0.3  # relative to the SD; it applies when the majority of values tie


def threshold_tails(
    z_scores: FloatArray, source: FloatArray, thresholds: FloatArray
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp], FloatArray]]:
    """Yield a candidate bicluster for both tails of `source`, at every threshold.

    A source contains the noise of all columns, so the rows are rescored twice, using only the
    columns that the tail's rows have in common.

    Parameters
    ----------
    z_scores : FloatArray of shape (row_count, column_count)
    source : FloatArray of shape (row_count,)
    thresholds : FloatArray of shape (threshold_count,)
        In robust SDs.

    Yields
    ------
    rows : IntArray of shape (block_row_count,)
    columns : IntArray of shape (block_column_count,)
        Empty if the candidate has too few rows or columns.
    column_weights : FloatArray of shape (block_column_count,)
    """
    for signed_source in (source, -source):
        row_scores = _score_rows(
            z_scores, _compute_robust_z_scores(signed_source) > _TAIL_THRESHOLD
        )
        row_scores = _score_rows(z_scores, row_scores > _TAIL_THRESHOLD)
        for threshold in thresholds:
            rows = np.flatnonzero(row_scores > threshold)
            yield rows, *_select_columns(z_scores[rows])


def _select_columns(block: FloatArray) -> tuple[NDArray[np.intp], FloatArray]:
    """Return the indices and weights of the columns in which the rows of `block` deviate.

    A column's sum must exceed the noise, and be nonzero in the least-squares fit by {-c, 0, c}.
    """
    sums = block.sum(axis=0)
    # Rows sum to 0, so a module biases its other columns to the opposite sign. Subtract the median.
    sums -= np.sort(sums)[[(len(sums) - 1) // 2, len(sums) // 2]].mean()
    candidates = np.flatnonzero(abs(sums) > _COLUMN_THRESHOLD * len(block) ** 0.5)
    if min(len(block), len(candidates)) < 2:
        return candidates[:0], sums[:0]
    order = candidates[np.argsort(-abs(sums[candidates]), kind="stable")]
    explained_sum_of_squares = np.cumsum(abs(sums[order])) ** 2 / np.arange(1, len(order) + 1)
    columns = np.sort(order[: explained_sum_of_squares.argmax() + 1])
    return columns, sums[columns] / abs(sums).max()


def _score_rows(z_scores: FloatArray, is_in_tail: BoolArray) -> FloatArray:
    """Project every row on the column profile of the tail's rows, in robust SDs."""
    columns, weights = _select_columns(z_scores[is_in_tail])
    return _compute_robust_z_scores(z_scores[:, columns] @ weights)


def _compute_robust_z_scores(values: FloatArray) -> FloatArray:
    """Center on the median and scale by the lower quartile, which ignores a long upper tail."""
    quartile, median = np.sort(values)[[len(values) // 4, len(values) // 2]]
    scale = max((median - quartile) / _NORMAL_QUARTILE, _MIN_RELATIVE_SCALE * values.std())
    return (values - median) / (scale or 1)
