"""Exhaustive search over all small subsets of a pool of features."""

from bisect import bisect_right
from collections.abc import Sequence
from math import comb
from typing import Annotated

import numpy as np
from pydantic import Field, StrictInt

from gingham import GinghamError
from gingham.backends import IntArray
from gingham.interfaces import Context
from gingham.plugins.selectors.wrappers.base import Wrapper, build_ranking_from_paths
from gingham.plugins.selectors.wrappers.fitness import TIE_TOLERANCE, Fitness
from gingham.selection import Folds, Ranking

_MAX_SUBSET_COUNT = 5_000_000
_DEFAULT_SUBSET_COUNT = 20_000  # Per subset size. It is also the chunk size of the enumeration.
# Above this size, a pool with `_DEFAULT_SUBSET_COUNT` subsets is less than twice the subset size.
_MAX_DEFAULT_SIZE = 8


class Exhaustive(Wrapper):
    """A search that evaluates all subsets of the features with the highest F statistics."""

    name = "exhaustive"
    summary = "The best of all subsets of each size, for very small panels."
    citation = (
        "Baggerly KA, Morris JS, Wang J, et al. (2003). A comprehensive approach to the analysis "
        "of matrix-assisted laser desorption/ionization-time of flight proteomics spectra from "
        "serum samples. Proteomics 3:1667-1672."
    )
    runs_on_gpu = True
    largest_default_size = 5

    shortlist: Annotated[StrictInt, Field(ge=1)] | None = Field(
        None,
        description="Search only this many features, those with the highest ANOVA F. The default "
        "yields up to 20,000 subsets per size: 200 features for size 2, 50 for size 3 and 20 for "
        "size 5.",
    )

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        pool_size = self._count_candidates(self.size or 1, feature_count)
        return (
            28 * row_count * pool_size
            + 16 * (self.size or _MAX_DEFAULT_SIZE) * _DEFAULT_SUBSET_COUNT
        )

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Find the best subset of each size, in one batch for folds of equal pool size."""
        if depth > _MAX_DEFAULT_SIZE and not (self.size or self.shortlist):
            depth = _MAX_DEFAULT_SIZE
            context.notes.append(
                f"exhaustive stopped at panel size {depth}; set size or shortlist to search larger "
                "panels."
            )
        pool = Ranking.from_explained_variance(
            folds, max(depth, self._count_candidates(self.size or 1, folds.feature_count))
        )
        pool_sizes = folds.backend.to_host(pool.lengths)
        self._check_subset_count(int(pool_sizes.max()), depth)
        fitness = self.create_fitness(folds, pool.features, context)
        paths: list[list[list[int]]] = [[] for _ in pool_sizes]
        for pool_size in np.unique(pool_sizes[pool_sizes > 0]).tolist():
            fold_indices = np.flatnonzero(pool_sizes == pool_size)
            for size in self._list_subset_sizes(pool_size, depth):
                best_subsets = _find_best_subsets(
                    fitness, fold_indices, self._count_candidates(size, pool_size), size
                )
                for fold_index, subset in zip(fold_indices, best_subsets.tolist(), strict=True):
                    paths[fold_index].append(subset)
        return build_ranking_from_paths(folds, pool, paths, is_nested=self.size is not None)

    def _list_subset_sizes(self, pool_size: int, top_k: int) -> range:
        """Return all sizes up to `top_k`, or only the largest if `size` is set."""
        max_size = min(pool_size, top_k)
        return range(max_size if self.size else 1, max_size + 1)

    def _count_candidates(self, subset_size: int, pool_size: int) -> int:
        """Return how many of the pool's top features the subsets of `subset_size` may contain."""
        if self.shortlist:
            return min(pool_size, max(self.shortlist, subset_size))
        return min(
            pool_size,
            max(
                _find_max_candidate_count([subset_size], _DEFAULT_SUBSET_COUNT, pool_size),
                2 * subset_size,
            ),
        )

    def _check_subset_count(self, pool_size: int, top_k: int) -> None:
        sizes = self._list_subset_sizes(pool_size, top_k)
        if (
            sum(comb(self._count_candidates(size, pool_size), size) for size in sizes)
            > _MAX_SUBSET_COUNT
        ):
            max_shortlist = _find_max_candidate_count(sizes, _MAX_SUBSET_COUNT, pool_size)
            raise GinghamError(
                f"exhaustive: panel size {sizes[-1]} with "
                f"{self._count_candidates(sizes[-1], pool_size)} candidate features exceeds the "
                f"limit of {_MAX_SUBSET_COUNT:,} subsets per fit; set a smaller size or a "
                f"shortlist of at most {max_shortlist}, or use genetic"
            )


def _find_max_candidate_count(sizes: Sequence[int], max_subset_count: int, pool_size: int) -> int:
    """Return the largest n <= `pool_size` with at most `max_subset_count` subsets of `sizes`."""
    return bisect_right(
        range(1, pool_size + 1), max_subset_count, key=lambda n: sum(comb(n, k) for k in sizes)
    )


def _find_best_subsets(
    fitness: Fitness, fold_indices: IntArray, candidate_count: int, subset_size: int
) -> IntArray:
    """Return the best subset of each fold, with shape (len(fold_indices), subset_size).

    A tie selects the first subset in colexicographic order, whose lowest F statistic is highest.
    """
    best_subsets = np.empty((len(fold_indices), subset_size), np.intp)
    best_scores = np.full(len(fold_indices), -np.inf)
    subset_count = comb(candidate_count, subset_size)
    for start in range(0, subset_count, _DEFAULT_SUBSET_COUNT):
        ranks = range(start, min(start + _DEFAULT_SUBSET_COUNT, subset_count))
        subsets = _unrank_combinations(ranks, candidate_count, subset_size)
        scores = fitness.evaluate_subsets(
            fold_indices.repeat(len(subsets)), np.tile(subsets, (len(fold_indices), 1))
        )
        scores = scores.reshape(len(fold_indices), -1)
        max_scores = scores.max(axis=1)
        is_improved = max_scores > best_scores + TIE_TOLERANCE
        best_indices = (scores >= max_scores[:, None] - TIE_TOLERANCE).argmax(axis=1)
        best_subsets[is_improved] = subsets[best_indices[is_improved]]
        best_scores[is_improved] = max_scores[is_improved]
    return best_subsets


def _unrank_combinations(ranks: range, candidate_count: int, subset_size: int) -> IntArray:
    """Return the subsets with `ranks` in the combinatorial number system.

    For example, the subset a < b < c has the rank C(a, 1) + C(b, 2) + C(c, 3).
    """
    remainders = np.arange(ranks.start, ranks.stop)
    subsets = np.empty((len(ranks), subset_size), np.intp)
    for k in reversed(range(subset_size)):
        binomials = np.array([comb(n, k + 1) for n in range(candidate_count - subset_size + k + 1)])
        subsets[:, k] = binomials.searchsorted(remainders, "right") - 1
        remainders -= binomials[subsets[:, k]]
    return subsets
