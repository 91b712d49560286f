"""Subset search with a genetic algorithm."""

import numpy as np
from pydantic import Field

from gingham.backends import FloatArray, IntArray
from gingham.plugins.selectors.wrappers.stochastic import (
    CachedFitness,
    StochasticSearch,
    repair_subsets,
    take_fittest_individuals,
    take_individuals,
)

_TOURNAMENT_SIZE = 3


class Genetic(StochasticSearch):
    """A genetic algorithm with tournament selection, crossover, mutation and elitism."""

    name = "genetic"
    summary = "The most frequent features in the best subsets of a genetic algorithm."
    citation = (
        "Li L, Umbach DM, Terry P, Taylor JA (2004). Application of the GA/KNN method to SELDI "
        "proteomics data. Bioinformatics 20:1638-1640."
    )

    crossover: float = Field(
        0.8, ge=0, le=1, description="The probability that a child is a crossover of two parents."
    )
    mutation: float = Field(
        0.2,
        ge=0,
        le=1,
        description="The probability that each feature of a child is replaced by a random one.",
    )

    def search_subsets(
        self, evaluate: CachedFitness, shape: tuple[int, int, int], rng: np.random.Generator
    ) -> IntArray:
        """Evolve random subsets, copying each generation's best subset into the next."""
        fold_count, pool_size = evaluate.explained_variance.shape
        population = np.tile(
            repair_subsets(rng.integers(pool_size, size=shape), pool_size), (fold_count, 1, 1, 1)
        )
        scores = evaluate(population)
        for _ in range(self.generations - 1):
            first_parents, second_parents = (
                take_individuals(population, _run_tournaments(scores, rng)) for _ in range(2)
            )
            is_crossed = rng.random((*shape[:2], 1)) < self.crossover
            children = _apply_crossover(
                first_parents, np.where(is_crossed, second_parents, first_parents), rng
            )
            is_mutated = rng.random(shape) < self.mutation
            children = np.where(is_mutated, rng.integers(pool_size, size=shape), children)
            children[:, :, :1] = take_fittest_individuals(population, scores)
            population = repair_subsets(children, pool_size)
            scores = evaluate(population)
        return take_fittest_individuals(population, scores)[:, :, 0]


def _run_tournaments(scores: FloatArray, rng: np.random.Generator) -> IntArray:
    """Return, for each child, the index of the best of `_TOURNAMENT_SIZE` random individuals."""
    _, run_count, population_size = scores.shape
    ranks = rng.integers(population_size, size=(_TOURNAMENT_SIZE, run_count, population_size)).min(
        axis=0
    )
    return np.argsort(-scores, kind="stable")[:, np.arange(run_count)[:, None], ranks]


def _apply_crossover(
    first_parents: IntArray, second_parents: IntArray, rng: np.random.Generator
) -> IntArray:
    """Return children with their parents' common features and a random half of the rest."""
    features = np.sort(np.concatenate([first_parents, second_parents], axis=-1))
    is_common = features[..., 1:] == features[..., :-1]
    # A sort key has a random priority in its high 32 bits and the feature in its low 32 bits, so
    # one sort draws the sample. A common feature's first copy sorts first, and its duplicate last.
    sort_keys = features + (rng.integers(1, 1 << 20, features.shape[1:]) << 32)
    np.copyto(sort_keys[..., :-1], features[..., :-1], where=is_common)
    np.copyto(sort_keys[..., 1:], 1 << 60, where=is_common)
    return np.sort(sort_keys)[..., : first_parents.shape[-1]] & 0xFFFFFFFF
