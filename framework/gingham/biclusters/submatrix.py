"""The subsample of the searched matrix that a result stores for its heat maps."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gingham.backends import FloatArray, IntArray
from gingham.data.bicluster import Bicluster
from gingham.data.matrix import Matrix
from gingham.data.statistics import quantile
from gingham.results.formatting import shorten_name

_MAX_ROW_COUNT, _MAX_COLUMN_COUNT = 3000, 500
_LARGE_SAMPLE_SIZE, _SMALL_SAMPLE_SIZE = 100, 10  # Per bicluster and axis.
_MIN_CONTEXT_SIZE = 10
_MAX_NAME_WIDTH = 60  # Every element of a string array is padded to the longest.


class AxisSelection(NamedTuple):
    """The rows or columns of a bicluster's heat map, as indices into a `Submatrix`.

    Attributes
    ----------
    block_indices : IntArray of shape (block_size,)
        The bicluster's rows or columns, in descending order of weight if it has weights.
    context_indices : IntArray of shape (context_size,)
        A sample of the rows or columns outside the bicluster.
    """

    block_indices: IntArray
    context_indices: IntArray

    @property
    def indices(self) -> IntArray:
        """The block indices, followed by the context indices."""
        return np.concatenate([self.block_indices, self.context_indices])


class Submatrix(NamedTuple):
    """At most 3000 rows and 500 columns of the preprocessed matrix.

    The field names are the keys of the saved `.excerpt.npz` file.

    Attributes
    ----------
    values : FloatArray of shape (row_count, column_count)
        Dense float32 values.
    rows : IntArray of shape (row_count,)
        The index of each row in the input.
    columns : IntArray of shape (column_count,)
        The index of each column in the input.
    row_names : ndarray of str, of shape (row_count,)
    column_names : ndarray of str, of shape (column_count,)
    """

    values: FloatArray
    rows: IntArray
    columns: IntArray
    row_names: NDArray[np.str_]
    column_names: NDArray[np.str_]

    @classmethod
    def from_matrix(
        cls,
        matrix: Matrix,
        biclusters: list[Bicluster],
        input_rows: IntArray,
        input_columns: IntArray,
    ) -> Submatrix:
        """Subsample a matrix, with priority for the rows and columns of its biclusters.

        Parameters
        ----------
        matrix : Matrix
            The preprocessed matrix.
        biclusters : list of Bicluster
            In descending order of score, with indices into `matrix`.
        input_rows : IntArray of shape (matrix.shape[0],)
            The index in the input of each row of `matrix`.
        input_columns : IntArray of shape (matrix.shape[1],)
            The index in the input of each column of `matrix`.

        Returns
        -------
        Submatrix
        """
        row_sets = [bicluster.rows for bicluster in biclusters]
        column_sets = [bicluster.columns for bicluster in biclusters]
        rows = _select_stored_indices(matrix.shape[0], row_sets, _MAX_ROW_COUNT)
        columns = _select_stored_indices(matrix.shape[1], column_sets, _MAX_COLUMN_COUNT)
        subset = matrix.take(rows, columns).to_dense()
        return cls(
            subset.values.astype(np.float32),
            input_rows[rows],
            input_columns[columns],
            np.array([shorten_name(name, _MAX_NAME_WIDTH) for name in subset.row_names]),
            np.array([shorten_name(name, _MAX_NAME_WIDTH) for name in subset.column_names]),
        )

    def center_rows(self) -> FloatArray:
        """Return `values` minus the median of each row."""
        return np.asarray(self.values - quantile(np, self.values, 1, 0.5))

    def select_axes(
        self, bicluster: Bicluster, max_block_size: int | None = None
    ) -> tuple[AxisSelection, AxisSelection]:
        """Select the rows and columns of a bicluster's heat map.

        Parameters
        ----------
        bicluster : Bicluster
            With indices into the input.
        max_block_size : int, optional
            The maximum number of the bicluster's rows, and of its columns, to select.

        Returns
        -------
        rows, columns : AxisSelection
        """
        max_size = max_block_size or _MAX_ROW_COUNT
        return (
            _select_axis(self.rows, bicluster.rows, bicluster.row_weights, max_size),
            _select_axis(self.columns, bicluster.columns, bicluster.column_weights, max_size),
        )


def _subsample_evenly(indices: IntArray, max_count: int) -> IntArray:
    return indices[:: max(1, ceil(len(indices) / max_count))]


def _select_axis(
    stored_indices: IntArray, bicluster_indices: IntArray, weights: FloatArray | None, max_size: int
) -> AxisSelection:
    """Select the bicluster's indices by weight, and a context sample of about the same size."""
    _, block_indices, weight_indices = np.intersect1d(
        stored_indices, bicluster_indices, return_indices=True
    )
    context_indices = np.delete(np.arange(len(stored_indices)), block_indices)
    if weights is not None:
        block_indices = block_indices[np.argsort(-weights[weight_indices], kind="stable")]
    block_sample = _subsample_evenly(block_indices, max_size)
    context_size = max(_MIN_CONTEXT_SIZE, len(block_sample))
    return AxisSelection(block_sample, _subsample_evenly(context_indices, context_size))


def _select_stored_indices(
    length: int, index_sets: Sequence[IntArray], max_count: int
) -> NDArray[np.intp]:
    """Return at most `max_count` sorted indices of an axis of `length` rows or columns.

    In order of priority, they are an even sample of the axis for context, large samples of the best
    biclusters, a small sample of every bicluster, and large samples of the remaining biclusters.
    """
    if length <= max_count:
        return np.arange(length)
    context = _subsample_evenly(np.arange(length), max_count // 5)
    large_samples = [_subsample_evenly(indices, _LARGE_SAMPLE_SIZE) for indices in index_sets]
    small_samples = [_subsample_evenly(indices, _SMALL_SAMPLE_SIZE) for indices in large_samples]
    best_samples = large_samples[: max_count // (3 * _LARGE_SAMPLE_SIZE)]
    prioritized = np.concatenate([context, *best_samples, *small_samples, *large_samples])
    first_occurrences = np.sort(np.unique(prioritized, return_index=True)[1])
    return np.asarray(np.sort(prioritized[first_occurrences[:max_count]]))
