"""Seed blocks for the search, which the paper does not have.

Over the rows of an additive block, the difference between any two of its columns is nearly
constant. The block is therefore a peak in the histogram of that difference over all rows.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gingham.backends import FloatArray, IntArray
from gingham.biclusters import quantile
from gingham.plugins.biclusterers.cheng_church.kernels import BIN_COUNT, find_difference_peaks
from gingham.plugins.biclusterers.cheng_church.nodes import Block

_MAX_PAIRS_PER_COLUMN = 100  # This keeps the time linear in the number of elements.
_MIN_SEED_COLUMNS, _MAX_SEED_COLUMNS = 5, 9
_CONVERGED_FRACTION = 0.7  # A seed is complete once a new column retains this fraction of its rows.
_PEAK_RADIUS = 0.6  # in window widths


def generate_seeds(
    values: FloatArray, window_width: float, rng: np.random.Generator
) -> Iterator[Block]:
    """Yield sets of rows that are additive over a few columns, highest peak first.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        The caller may set elements to NaN between seeds. Peaks that contain many of those are
        skipped. A wide matrix is searched as its transpose.
    window_width : float
        The expected width of a peak, in the units of `values`.
    rng : np.random.Generator

    Yields
    ------
    Block
    """
    if values.shape[1] > len(values):
        yield from (
            (rows, columns) for columns, rows in generate_seeds(values.T, window_width, rng)
        )
        return
    column_vectors = np.divide(values.T, window_width, order="C", dtype=np.float32)
    column_vectors -= np.nan_to_num(quantile(np, column_vectors, 1, 0.5))
    first_columns, second_columns = _sample_column_pairs(len(column_vectors), rng)
    z_scores, centers = _find_peaks(column_vectors, first_columns, second_columns)
    for pair in np.argsort(-z_scores, kind="stable"):
        seed_columns = [first_columns[pair], second_columns[pair]]
        offsets = column_vectors[seed_columns[1]] - column_vectors[seed_columns[0]] - centers[pair]
        is_in_peak = abs(offsets) < _PEAK_RADIUS
        rows = np.flatnonzero(is_in_peak & ~np.isnan(values[:, seed_columns]).any(axis=1))
        if len(rows) > 0.9 * is_in_peak.sum():
            yield _grow_seed(column_vectors, rows, seed_columns)


def _grow_seed(column_vectors: FloatArray, rows: NDArray[np.intp], columns: list[int]) -> Block:
    """Repeatedly add the column with the highest peak over `rows`, and keep the rows in it."""
    all_columns = np.arange(len(column_vectors))
    while len(columns) < min(_MAX_SEED_COLUMNS, len(column_vectors)):
        vectors = column_vectors.take(rows, axis=1)
        # The mean of the seed's columns replaces its first column as the reference.
        vectors[columns[0]] += (vectors[columns] - vectors[columns[0]]).mean(axis=0)
        z_scores, centers = _find_peaks(vectors, np.full_like(all_columns, columns[0]), all_columns)
        z_scores[columns] = -1
        best_column = int(z_scores.argmax())
        is_in_peak = (
            abs(vectors[best_column] - vectors[columns[0]] - centers[best_column]) < _PEAK_RADIUS
        )
        rows, columns = rows[is_in_peak], [*columns, best_column]
        if len(columns) >= _MIN_SEED_COLUMNS and (
            is_in_peak.sum() >= _CONVERGED_FRACTION * len(is_in_peak)
        ):
            break
    return rows, np.sort(columns)


def _sample_column_pairs(column_count: int, rng: np.random.Generator) -> tuple[IntArray, IntArray]:
    """Pair every column with its successors in a random cycle: all pairs, for few columns."""
    pair_count = min(_MAX_PAIRS_PER_COLUMN * column_count, column_count * (column_count - 1) // 2)
    lags, positions = np.divmod(np.arange(pair_count), column_count)
    cycle = rng.permutation(column_count)
    return cycle[positions], cycle[(positions + lags + 1) % column_count]


def _find_peaks(
    vectors: FloatArray, first_indices: IntArray, second_indices: IntArray
) -> FloatArray:
    """Return the z-scores and centers of the pairs' peaks, with shape (2, pair_count)."""
    peaks = np.empty((2, len(first_indices)))
    bin_indices, counts = np.empty(vectors.shape[1], np.uint8), np.empty(BIN_COUNT, np.int32)
    find_difference_peaks(vectors, first_indices, second_indices, bin_indices, counts, *peaks)
    return peaks
