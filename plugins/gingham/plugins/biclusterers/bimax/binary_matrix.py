"""A binary matrix, with the enumeration, greedy search and overlap filter of its blocks."""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.biclusters import log_choices
from gingham.plugins.biclusterers.bimax import kernels


class MaximalBlocks(NamedTuple):
    """Inclusion-maximal blocks of ones.

    Attributes
    ----------
    bitsets : IntArray of shape (block_count, byte_count)
        uint8 with one bit per column, in little-endian bit order.
    scores : FloatArray of shape (block_count,)
        -inf marks an unused entry.
    """

    bitsets: IntArray
    scores: FloatArray

    @classmethod
    def from_shape(cls, shape: tuple[int, ...], column_count: int) -> Self:
        """Allocate unused entries, with `shape` as the leading dimensions."""
        return cls(np.zeros((*shape, -(-column_count // 8)), np.uint8), np.full(shape, -np.inf))

    def take_blocks(self, indices: IntArray) -> MaximalBlocks:
        """Return the blocks at `indices`."""
        return MaximalBlocks(self.bitsets[indices], self.scores[indices])

    def select_top_blocks(self, max_count: int | None = None) -> MaximalBlocks:
        """Return up to `max_count` of the used entries, in descending order of score."""
        used_indices = np.flatnonzero(self.scores > -np.inf)
        return self.take_blocks(
            used_indices[np.argsort(-self.scores[used_indices], kind="stable")[:max_count]]
        )

    def merge_blocks(self, additional: MaximalBlocks) -> MaximalBlocks:
        """Return the union with the `additional` blocks, without duplicates."""
        bitsets = np.concatenate([self.bitsets, additional.bitsets])
        _, unique_indices = np.unique(bitsets.view(f"V{bitsets.shape[1]}"), return_index=True)
        return MaximalBlocks(bitsets, np.append(self.scores, additional.scores)).take_blocks(
            unique_indices
        )


class BinaryMatrix(kernels.KernelInput):
    """A binary matrix with its score tables, and the searches that run on it."""

    @classmethod
    def from_mask(cls, mask: BoolArray, min_rows: int, min_columns: int) -> Self:
        """Precompute the tables for `mask`, of shape (row_count, column_count)."""
        values, (row_count, column_count) = np.ascontiguousarray(mask, np.uint8), mask.shape
        row_densities, column_densities = (
            (values.sum(axis) + 0.5) / (values.shape[axis] + 1) for axis in (1, 0)
        )
        surprisals = -np.log(row_densities / row_densities.mean()), -np.log(column_densities)
        log_binomials = log_choices(row_count), log_choices(column_count)
        return cls(values, values.T.copy(), min_rows, min_columns, *surprisals, *log_binomials)

    def enumerate_blocks(self, max_steps: int) -> tuple[MaximalBlocks, bool]:
        """Return the maximal blocks reached within `max_steps`, and whether those are all."""
        row_count, column_count = self.values.shape
        blocks = MaximalBlocks.from_shape((max_steps,), column_count)
        row_counts, next_columns = np.zeros((2, column_count + 3), np.intp)
        counts = np.zeros((column_count + 3, column_count), np.int32)
        return blocks, kernels.enumerate_blocks(
            self, np.arange(row_count), row_counts, next_columns, counts, *blocks
        )

    def run_greedy_descents(self, descent_count: int) -> MaximalBlocks:
        """Return up to `descent_count` large maximal blocks through every column."""
        row_count, column_count = self.values.shape
        blocks = MaximalBlocks.from_shape(
            (column_count, min(descent_count, column_count)), column_count
        )
        is_visited, counts = np.eye(column_count, dtype=bool), np.zeros(column_count, np.int32)
        kernels.run_greedy_descents(
            self, self._rank_neighbors(), is_visited, np.arange(row_count), counts, *blocks
        )
        return MaximalBlocks(np.concatenate(blocks.bitsets), blocks.scores.ravel())

    def filter_overlapping_blocks(
        self, ranked: MaximalBlocks, max_overlap: float, max_count: int
    ) -> MaximalBlocks:
        """Select blocks greedily, skipping those that overlap earlier selections.

        Parameters
        ----------
        ranked : MaximalBlocks
            In descending order of score.
        max_overlap : float
            Maximum fraction of a block's elements that earlier selections may cover.
        max_count : int
            Maximum number of blocks to select.

        Returns
        -------
        MaximalBlocks
        """
        selected_indices, is_covered = np.empty(max_count, np.intp), np.zeros_like(self.transposed)
        row_mask = np.empty(len(self.values), np.uint8)
        selected_count = kernels.filter_overlapping_blocks(
            self.transposed, ranked.bitsets, max_overlap, row_mask, is_covered, selected_indices
        )
        return ranked.take_blocks(selected_indices[:selected_count])

    def decode_block(self, bitset: NDArray[np.uint8]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the row indices and column indices for a `bitset` of shape (byte_count,)."""
        columns = np.unpackbits(bitset, bitorder="little").nonzero()[0]
        return np.bitwise_and.reduce(self.transposed[columns]).nonzero()[0], columns

    def _rank_neighbors(self) -> IntArray:
        """Return, for every column, all columns in descending order of correlation with it."""
        indicators = self.values.astype(np.float32)
        similarity = indicators.T @ indicators
        column_sums = similarity.diagonal().copy()
        similarity -= np.outer(column_sums, column_sums / len(indicators))
        similarity /= np.sqrt(similarity.diagonal() + 1)
        return np.argsort(-similarity, axis=1, kind="stable")
