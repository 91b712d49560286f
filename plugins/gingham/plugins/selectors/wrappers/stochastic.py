"""The base class of population-based searches, which rank features by selection frequency.

A population is an IntArray of shape (fold_count, run_count, population_size, subset_size). It
contains pool indices, in ascending order along the last axis. The searches run on the host, and all
folds use the same random draws.
"""

from abc import abstractmethod
from typing import Annotated

import numpy as np
from pydantic import Field, StrictInt

from gingham.backends import Array, FloatArray, IntArray, derive_replicate_keys
from gingham.interfaces import Context
from gingham.plugins.selectors.wrappers.base import Wrapper
from gingham.plugins.selectors.wrappers.fitness import (
    TIE_TOLERANCE,
    Fitness,
    build_leave_one_out_subsets,
)
from gingham.selection import Folds, Ranking

_MAX_ACCURACY_GAP = 0.1  # A run whose accuracy is further below the best is not counted.


class CachedFitness:
    """A callable that scores populations, for folds whose pools have the same size.

    Parameters
    ----------
    fitness : Fitness
        The fitness to evaluate. Its values are cached if it is an accuracy.
    fold_indices : IntArray of shape (fold_count,)
        The folds of `fitness` that axis 0 of a population refers to.
    explained_variance : FloatArray of shape (fold_count, pool_size)
        The between-class fraction of each candidate feature's variance.
    row_count : int
        The number of training rows per fold.
    """

    def __init__(
        self,
        fitness: Fitness,
        fold_indices: IntArray,
        explained_variance: FloatArray,
        row_count: int,
    ) -> None:
        self.explained_variance = explained_variance
        self.row_count = row_count
        self.fitness, self._fold_indices = fitness, fold_indices
        self._cache: dict[int, float] = {}
        hashes = derive_replicate_keys(0, range(sum(explained_variance.shape)))
        self._fold_hashes, self._feature_hashes = np.split(hashes, [len(fold_indices)])

    def __call__(self, population: IntArray) -> FloatArray:
        """Score each subset. Equal accuracies are ordered by the mean `explained_variance`.

        Parameters
        ----------
        population : IntArray of shape (fold_count, ..., subset_size)

        Returns
        -------
        FloatArray of shape (fold_count, ...)
        """
        subsets = population.reshape(-1, population.shape[-1])
        local_fold_indices = np.arange(len(self._fold_indices)).repeat(
            len(subsets) // len(self._fold_indices)
        )
        if self.fitness.is_accuracy:
            scores = self._evaluate_with_cache(local_fold_indices, subsets)
            scores += TIE_TOLERANCE * self.explained_variance[
                local_fold_indices[:, None], subsets
            ].mean(axis=1)
        else:
            scores = self.fitness.evaluate_subsets(self._fold_indices[local_fold_indices], subsets)
        return scores.reshape(population.shape[:-1])

    def _evaluate_with_cache(self, local_fold_indices: IntArray, subsets: IntArray) -> FloatArray:
        """Evaluate only uncached subsets, since a converging search mostly revisits subsets.

        The cache key is the sum of the random hashes of the fold and of the subset's features.
        """
        keys = (
            self._fold_hashes[local_fold_indices] + self._feature_hashes[subsets].sum(axis=1)
        ).tolist()
        cache_misses = {key: index for index, key in enumerate(keys) if key not in self._cache}
        miss_indices = np.fromiter(cache_misses.values(), np.intp)
        scores = self.fitness.evaluate_subsets(
            self._fold_indices[local_fold_indices[miss_indices]], subsets[miss_indices]
        )
        self._cache.update(zip(cache_misses, scores.tolist(), strict=True))
        return np.fromiter(map(self._cache.get, keys), float)


class StochasticSearch(Wrapper):
    """A selector that ranks features by their frequency in the best subsets of independent runs."""

    runs_on_gpu = True
    largest_default_size = 50

    subset_size: StrictInt = Field(5, ge=1, le=100, description="Number of features per subset.")
    runs: StrictInt = Field(
        20,
        ge=1,
        le=10_000,
        description="Number of independent runs. Each run contributes its best subset.",
    )
    population: StrictInt = Field(
        30, ge=2, le=10_000, description="Number of subsets per generation."
    )
    generations: StrictInt = Field(
        15, ge=1, le=10_000, description="Number of generations per run, including the first."
    )
    shortlist: Annotated[StrictInt, Field(ge=1)] | None = Field(
        200,
        description="Search only this many features, those with the highest ANOVA F; null "
        "searches all. Features that are informative only jointly may have a low F.",
    )

    @abstractmethod
    def search_subsets(
        self, evaluate: CachedFitness, shape: tuple[int, int, int], rng: np.random.Generator
    ) -> IntArray:
        """Run the search in all folds, and return the best subset of each run.

        Parameters
        ----------
        evaluate : CachedFitness
            Scores a population.
        shape : tuple of int
            (run_count, population_size, subset_size).
        rng : numpy.random.Generator
            The source of the random draws, whose shapes must not depend on `fold_count`.

        Returns
        -------
        IntArray of shape (fold_count, run_count, subset_size)
        """

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        pool_size = min(self.shortlist or feature_count, feature_count)
        individual_count = self.runs * self.population
        cache_bytes = 0 if self.fitness == "mahalanobis" else 120 * self.generations
        return (28 * row_count + 48 * self.runs) * pool_size + (
            120 * self.subset_size + cache_bytes
        ) * individual_count

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank by selection frequency, then by the fitness lost on removal, then by ANOVA F."""
        to_host = folds.backend.to_host
        pool = Ranking.from_explained_variance(
            folds, max(self.shortlist or folds.feature_count, depth)
        )
        candidates = pool.features[:, : self.shortlist]
        pool_sizes = np.minimum(to_host(pool.lengths), candidates.shape[1])
        explained_variance = to_host(
            folds.take_per_fold(folds.moments.explained_variance_ratio, candidates)
        )
        fitness = self.create_fitness(folds, candidates, context)
        frequencies, losses = np.zeros((2, *pool.features.shape))
        for pool_size in np.unique(pool_sizes[pool_sizes > 0]).tolist():
            fold_indices = np.flatnonzero(pool_sizes == pool_size)
            evaluate = CachedFitness(
                fitness, fold_indices, explained_variance[fold_indices, :pool_size], folds.row_count
            )
            best_subsets = self._find_best_subsets(evaluate, context)
            frequencies[fold_indices, :pool_size], losses[fold_indices, :pool_size] = (
                _aggregate_runs(evaluate, best_subsets)
            )
        # The pool is sorted by F and lexsort is stable, so F breaks the remaining ties.
        orders = np.lexsort((-losses, -frequencies))[:, :depth]
        scores = np.take_along_axis(frequencies, orders, axis=1)
        return Ranking.from_lists(folds, list(orders), list(scores)).map_to_features(folds, pool)

    def _find_best_subsets(self, evaluate: CachedFitness, context: Context) -> IntArray:
        """Call `search_subsets`, unless the entire pool fits in one subset."""
        fold_count, pool_size = evaluate.explained_variance.shape
        if pool_size <= self.subset_size:
            return np.tile(np.arange(pool_size), (fold_count, 1, 1))
        return self.search_subsets(
            evaluate, (self.runs, self.population, self.subset_size), context.rng()
        )


def _aggregate_runs(
    evaluate: CachedFitness, best_subsets: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Return each feature's frequency in `best_subsets`, and the summed loss from removing it.

    Both have shape (fold_count, pool_size). An accuracy can detect feature interactions, which
    only a few runs may find. The remaining runs would agree on the same noise features and
    outnumber them, so runs more than `_MAX_ACCURACY_GAP` below the best are excluded.
    """
    is_included = np.ones((*best_subsets.shape[:2], 1))
    removal_losses = np.zeros(best_subsets.shape)
    if evaluate.fitness.is_accuracy:
        scores = evaluate(best_subsets)[..., None]
        is_included = scores >= scores.max(axis=1, keepdims=True) - _MAX_ACCURACY_GAP
        if best_subsets.shape[2] > 1:
            removal_losses = scores - evaluate(build_leave_one_out_subsets(best_subsets))
    selection_counts, total_losses = np.zeros((2, *evaluate.explained_variance.shape))
    indices = np.arange(len(best_subsets))[:, None, None], best_subsets
    np.add.at(selection_counts, indices, is_included)
    np.add.at(total_losses, indices, is_included * removal_losses)
    return selection_counts / is_included.sum(axis=1), total_losses


def repair_subsets(indices: IntArray, pool_size: int) -> IntArray:
    """Sort each subset, and replace each duplicate index with the next unused one.

    Parameters
    ----------
    indices : IntArray of shape (..., subset_size)
        Pool indices in any order, possibly with duplicates.
    pool_size : int
        The exclusive upper bound of the result. Indices shift down where they would reach it.

    Returns
    -------
    IntArray of shape (..., subset_size)
        Strictly ascending along the last axis.
    """
    positions = np.arange(indices.shape[-1])
    offsets = np.maximum.accumulate(np.sort(indices) - positions, axis=-1)
    return np.minimum(offsets, pool_size - len(positions)) + positions


def take_individuals(population: Array, indices: IntArray) -> Array:
    """Gather individuals from each run of a population.

    Parameters
    ----------
    population : Array of shape (fold_count, run_count, population_size, subset_size)
        Subsets, or particle positions.
    indices : IntArray of shape (fold_count, run_count, selected_count)
        Indices along axis 2 of `population`.

    Returns
    -------
    Array of shape (fold_count, run_count, selected_count, subset_size)
    """
    fold_count, run_count, population_size, subset_size = population.shape
    start_offsets = population_size * np.arange(fold_count * run_count).reshape(
        fold_count, run_count, 1
    )
    return population.reshape(-1, subset_size).take(start_offsets + indices, axis=0)


def take_fittest_individuals(population: Array, scores: FloatArray) -> Array:
    """Return the highest-scoring individual of each run.

    Parameters
    ----------
    population : Array of shape (fold_count, run_count, population_size, subset_size)
    scores : FloatArray of shape (fold_count, run_count, population_size)

    Returns
    -------
    Array of shape (fold_count, run_count, 1, subset_size)
    """
    return take_individuals(population, scores.argmax(axis=2)[..., None])
