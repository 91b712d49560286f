"""The local search of LAS, which alternates between the best rows and the best columns.

The paper's two phases search at a fixed block size and then with the size free. Many starts
advance together, as matrix products.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gingham.backends import Backend, FloatArray, IntArray
from gingham.biclusters import log_choices

_MIN_SIZE = 2  # A single row or column is no evidence of a common pattern.
# A block that spans a larger fraction of an axis is a row or column offset, such as one that
# remains after subtracting an earlier block's average.
_MAX_AXIS_FRACTION = 0.75
_FIXED_SIZE_ITERATIONS = 4
_MAX_FREE_SIZE_ITERATIONS = 30


class BlockBatch(NamedTuple):
    """One block per start, as 0/1 indicators, so that a matrix product sums over the block.

    Attributes
    ----------
    rows : FloatArray of shape (start_count, row_count)
    columns : FloatArray of shape (start_count, column_count)
    signs : FloatArray of shape (start_count, 1)
        1 for a high block and -1 for a low block.
    """

    rows: FloatArray
    columns: FloatArray
    signs: FloatArray

    def copy_block(self, index: int) -> BlockBatch:
        """Return a copy of the block at `index`, as a batch of one."""
        return BlockBatch(*(array[index : index + 1].copy() for array in self))


class LocalSearch:
    """Alternating maximization of the LAS score.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        Not copied, so in-place changes apply to later searches.
    backend : Backend
        The backend that stores `values`.
    """

    def __init__(self, values: FloatArray, backend: Backend) -> None:
        self._values, self._xp = values, backend.xp
        self._row_selector, self._column_selector = (
            _AxisSelector(length, backend) for length in values.shape
        )

    def search_fixed_size(
        self, columns: FloatArray, signs: FloatArray, rng: np.random.Generator
    ) -> BlockBatch:
        """Draw a random block size for every start, and maximize the signed sum at that size.

        Parameters
        ----------
        columns : FloatArray of shape (start_count, column_count)
            Indicators of the initial columns.
        signs : FloatArray of shape (start_count, 1)
        rng : np.random.Generator

        Returns
        -------
        BlockBatch
        """
        row_counts, column_counts = (
            selector.sample_sizes(len(signs), rng)
            for selector in (self._row_selector, self._column_selector)
        )
        for _ in range(_FIXED_SIZE_ITERATIONS):
            rows = self._row_selector.select_top_k(signs * columns @ self._values.T, row_counts)
            columns = self._column_selector.select_top_k(rows @ self._values * signs, column_counts)
        return BlockBatch(rows, columns, signs)

    def search_free_size(self, blocks: BlockBatch) -> BlockBatch:
        """Update `blocks` in place until no other row set or column set scores higher."""
        active_indices = self._xp.arange(len(blocks.signs))
        for _ in range(_MAX_FREE_SIZE_ITERATIONS):
            old_columns, signs = blocks.columns[active_indices], blocks.signs[active_indices]
            rows = self._row_selector.select_by_score(
                signs * old_columns @ self._values.T, old_columns
            )
            columns = self._column_selector.select_by_score(rows @ self._values * signs, rows)
            blocks.rows[active_indices], blocks.columns[active_indices] = rows, columns
            if not len(active_indices := active_indices[(columns != old_columns).any(axis=1)]):
                break
        return blocks


class _AxisSelector:
    """Selection of rows, or of columns, by `sums` of shape (start_count, length)."""

    def __init__(self, length: int, backend: Backend) -> None:
        self._length, self._backend, self._xp = length, backend, backend.xp
        sizes = np.arange(1, max(_MIN_SIZE, int(_MAX_AXIS_FRACTION * length)) + 1)
        penalties = np.where(sizes < _MIN_SIZE, np.inf, log_choices(length, sizes))
        self._sizes, self._penalties = (
            backend.to_device(array.astype(np.float32)) for array in (sizes, penalties)
        )

    def sample_sizes(self, count: int, rng: np.random.Generator) -> IntArray:
        """Draw sizes up to half of the axis, log-uniformly so that small sizes are covered."""
        log_sizes = rng.uniform(np.log(_MIN_SIZE), np.log(self._length / 2 + 1), count)
        return self._backend.to_device(np.exp(log_sizes).astype(np.intp))

    def select_top_k(self, sums: FloatArray, sizes: IntArray) -> FloatArray:
        """Return indicators of the `sizes[i]` largest sums of start i."""
        return self._threshold_sums(sums, self._xp.sort(sums)[:, ::-1], sizes)

    def select_by_score(self, sums: FloatArray, cross_indicators: FloatArray) -> FloatArray:
        """Return indicators of the k largest sums, for the k that maximizes the score.

        `cross_indicators` is the current selection on the other axis.
        """
        descending = self._xp.sort(sums)[:, ::-1]
        # z^2 / 2 is the leading term of -log P(Z > z), and is much faster to compute.
        scores = descending[:, : len(self._sizes)].cumsum(axis=1)
        scores *= abs(scores)
        scores /= 2 * cross_indicators.sum(axis=1, keepdims=True)
        scores /= self._sizes
        scores -= self._penalties
        return self._threshold_sums(sums, descending, scores.argmax(axis=1) + 1)

    def _threshold_sums(
        self, sums: FloatArray, descending: FloatArray, sizes: IntArray
    ) -> FloatArray:
        """Return indicators of the `sizes` largest sums, including ties with the last."""
        cutoffs = self._xp.take_along_axis(descending, sizes[:, None] - 1, axis=1)
        return (sums >= cutoffs).astype(np.float32)
