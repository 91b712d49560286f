"""The weighted graph of QUBIC, and the blocks that grow from its edges."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gingham import Bicluster
from gingham.backends import IntArray
from gingham.biclusters import log_choices
from gingham.plugins.biclusterers.qubic import kernels


class PatternBlock(NamedTuple):
    """A pattern of levels, and the rows that match it or its negation.

    Attributes
    ----------
    signs : IntArray of shape (row_count,)
        1 for a row that matches the pattern, -1 for an opposite row, and 0 outside the block.
    pattern : IntArray of shape (column_count,)
        The level of every column, or 0 outside the block.
    score : float
        The significance of an expanded block.
    consistency : float
        The consistency level at which the block was expanded.
    """

    signs: IntArray
    pattern: IntArray
    score: float = -math.inf
    consistency: float = 1.0

    def has_all_columns(self, block: PatternBlock) -> bool:
        """Return whether this block includes all columns of `block`."""
        return bool(self.pattern[block.pattern != 0].all())

    def to_bicluster(self) -> Bicluster:
        """Return an unscored bicluster, oriented so that the majority of rows have weight 1."""
        rows, columns = self.signs.nonzero()[0], self.pattern.nonzero()[0]
        majority_sign = 1 if self.signs.sum() >= 0 else -1
        return Bicluster(
            rows,
            columns,
            row_weights=majority_sign * self.signs[rows].astype(np.float32),
            column_weights=majority_sign * np.sign(self.pattern[columns]).astype(np.float32),
            details={"consistency": self.consistency},
        )


class RowGraph:
    """The graph of rows, where an edge's weight is the number of equal nonzero levels.

    Weights are computed on demand, so memory is linear in the size of the matrix.

    Parameters
    ----------
    levels : IntArray of shape (row_count, column_count)
        int8 levels from `-rank_count` to `rank_count`.
    rank_count : int
    """

    def __init__(self, levels: IntArray, rank_count: int) -> None:
        row_count, column_count = levels.shape
        self._levels_by_axis = np.ascontiguousarray(levels), levels.T.copy()
        self._match_counts = np.zeros(
            (2, row_count), np.int16 if column_count < 2**15 else np.int32
        )
        self._level_counts = np.zeros((2 * rank_count + 1, column_count), np.int32)
        self._is_row_covered = np.zeros(row_count, bool)
        self._is_element_covered = np.zeros(levels.shape, bool)
        self._row_log_binomials = log_choices(row_count)
        self._column_log_binomials = log_choices(column_count)
        max_level_count = max(int(np.count_nonzero(levels == level)) for level in (1, -1))
        self._match_probability = (max_level_count + 1) / (levels.size + 2)

    def list_seed_edges(self) -> Iterator[tuple[int, int]]:
        """Return every row's heaviest edge once, by descending weight, if that is at least 2."""
        match_counts = self._match_counts[0]
        neighbors, weights = np.zeros(len(match_counts), np.int32), np.ones_like(match_counts)
        kernels.find_heaviest_edges(*self._levels_by_axis, match_counts, neighbors, weights)
        rows = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 1)]
        rows = rows[(rows < neighbors[rows]) | (neighbors[neighbors[rows]] != rows)]
        return zip(rows.tolist(), neighbors[rows].tolist(), strict=True)

    def mark_covered_elements(self, block: PatternBlock) -> None:
        """Record the rows and elements of `block`, for `is_edge_covered`."""
        rows = block.signs.nonzero()[0]
        self._is_row_covered[rows] = True
        self._is_element_covered[rows] |= block.pattern != 0

    def is_edge_covered(self, first_row: int, second_row: int) -> bool:
        """Return whether blocks cover both rows, or at least half of the edge's columns in one."""
        if self._is_row_covered[first_row] == self._is_row_covered[second_row]:
            return bool(self._is_row_covered[first_row])
        first_levels, second_levels = self._levels_by_axis[0][[first_row, second_row]]
        is_covered = (self._is_element_covered[first_row] | self._is_element_covered[second_row])[
            (first_levels == second_levels) & (first_levels != 0)
        ]
        return bool(2 * np.count_nonzero(is_covered) >= len(is_covered))

    def grow_core(self, first_row: int, second_row: int) -> PatternBlock:
        """Grow a seed edge into a block in which every row matches the full pattern."""
        signs, pattern = (np.empty(len(vectors), np.int8) for vectors in self._levels_by_axis)
        kernels.grow_core(
            *self._levels_by_axis, first_row, second_row, self._match_counts[0], signs, pattern
        )
        return PatternBlock(signs, pattern)

    def expand_core(self, core: PatternBlock, consistency: float, opposite: bool) -> PatternBlock:
        """Expand a block to the columns and rows that match it approximately.

        Parameters
        ----------
        core : PatternBlock
        consistency : float
            Minimum fraction of a row or column that must match the pattern.
        opposite : bool
            Whether to add the rows that match the negated pattern.

        Returns
        -------
        PatternBlock
        """
        signs, pattern = core.signs.copy(), core.pattern.copy()
        sizes = kernels.expand_block(
            *self._levels_by_axis,
            consistency,
            opposite,
            self._match_counts,
            self._level_counts,
            signs,
            pattern,
        )
        return PatternBlock(signs, pattern, self._score_block(*sizes), consistency)

    def _score_block(self, row_count: int, column_count: int, match_count: int) -> float:
        """Return the Chernoff bound on -log P(`match_count` matches) - log(number of blocks)."""
        if min(row_count, column_count) < 2:
            return -math.inf
        element_count = row_count * column_count
        outcomes = (
            (match_count, self._match_probability),
            (element_count - match_count, 1 - self._match_probability),
        )
        evidence = sum(
            count * math.log(count / element_count / probability)
            for count, probability in outcomes
            if count
        )
        return float(
            evidence - self._row_log_binomials[row_count] - self._column_log_binomials[column_count]
        )
