"""Greedy removal of redundant biclusters."""

from collections.abc import Iterable

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.biclusters.membership import Membership
from gingham.biclusters.scoring.dense import Scorer
from gingham.data.bicluster import Bicluster


def merge_overlapping(
    biclusters: Iterable[Bicluster], max_overlap: float, scorer: Scorer | None = None
) -> list[Bicluster]:
    """Select biclusters in order of decreasing score, skipping the redundant ones.

    The overlap of two biclusters is the number of their common elements divided by the size of the
    smaller one. A bicluster is skipped in any of these cases:

    - Its overlaps with the selected biclusters sum to more than `max_overlap`.
    - Two smaller biclusters that it contains have a higher combined score than it has.
    - `scorer` is passed, and its positive score is due to the selected biclusters.

    Parameters
    ----------
    biclusters : iterable of Bicluster
        Scored biclusters of one matrix.
    max_overlap : float
        The maximum total overlap of a bicluster with the higher-scoring selected ones.
    scorer : Scorer, optional
        The scorer of that matrix. It is modified: the signal of each selected bicluster is removed.

    Returns
    -------
    list of Bicluster
        The selected biclusters, unchanged and best first.
    """
    ranked = sorted(biclusters, key=lambda bicluster: -bicluster.score)
    overlap_index = _OverlapIndex(ranked)
    total_overlaps = np.zeros(len(ranked))
    pending, selected = np.arange(len(ranked)), []
    while len(pending):
        best_index, pending = pending[0], pending[1:]
        neighbors, overlaps = overlap_index.compute_overlaps(best_index, pending)
        if overlap_index.is_union(best_index, nested_indices=neighbors[overlaps > 0.9]):
            continue
        if scorer is not None and not scorer.try_remove_signal(ranked[best_index]):
            continue
        selected.append(ranked[best_index])
        total_overlaps[neighbors] += overlaps
        pending = pending[total_overlaps[pending] <= max_overlap]
    return selected


class _OverlapIndex:
    """Overlap queries on biclusters, which are identified by their index in `ranked`."""

    def __init__(self, ranked: list[Bicluster]) -> None:
        self._rows = Membership([bicluster.rows for bicluster in ranked])
        self._columns = Membership([bicluster.columns for bicluster in ranked])
        self._areas = self._rows.sizes * self._columns.sizes
        self._scores = np.array([bicluster.score for bicluster in ranked], float)

    def compute_overlaps(
        self, index: int, candidate_indices: IntArray
    ) -> tuple[IntArray, FloatArray]:
        """Return the candidates that have a column in common with `index`, and their overlaps."""
        column_counts = self._columns.count_intersections(index, candidate_indices)
        neighbors = candidate_indices[column_counts > 0]
        common_areas = (
            self._rows.count_intersections(index, neighbors) * column_counts[column_counts > 0]
        )
        return neighbors, common_areas / np.minimum(self._areas[neighbors], self._areas[index])

    def is_union(self, index: int, nested_indices: IntArray) -> bool:
        """Return whether two of the nested biclusters together outscore the one at `index`.

        The union of two adjacent biclusters can score slightly higher than either does alone. In
        contrast, the scores of two subsets of one true bicluster never sum to its score, because
        each includes a penalty for its shape.
        """
        subsets = nested_indices[
            (self._areas[nested_indices] < 0.6 * self._areas[index])
            & (self._scores[nested_indices] > 0)
        ]
        if len(subsets) < 2:
            return False
        best_index, remaining = subsets[0], subsets[1:]
        added_scores = self._scores[remaining]
        neighbors, overlaps = self.compute_overlaps(best_index, remaining)
        added_scores[np.searchsorted(remaining, neighbors)] *= 1 - overlaps
        return bool(self._scores[best_index] + added_scores.max() > self._scores[index])
