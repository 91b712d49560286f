"""Subset search with ant colony optimization (ACO)."""

import numpy as np
from pydantic import Field

from gingham.backends import FloatArray, IntArray
from gingham.plugins.selectors.wrappers.stochastic import (
    CachedFitness,
    StochasticSearch,
    take_individuals,
)

_ELITE_COUNT = 3  # The number of best ants that deposit pheromone.
_MAX_INTEGER_WEIGHT = 1 << 30


class AntColony(StochasticSearch):
    """Ant colony optimization with Bullnheimer's rank-based pheromone update."""

    name = "ant-colony"
    summary = "The most frequent features in the best subsets of ant colony optimization."
    citation = (
        "Ressom HW, Varghese RS, Drake SK, et al. (2007). Peak selection from MALDI-TOF mass "
        "spectra using ant colony optimization. Bioinformatics 23:619-626."
    )

    evaporation: float = Field(
        0.1,
        gt=0,
        lt=1,
        description="The fraction of the pheromone that is replaced per generation.",
    )
    pheromone_power: float = Field(
        1,
        ge=0,
        le=10,
        description="The paper's alpha: the exponent of the pheromone in the sampling weights.",
    )
    prior_power: float = Field(
        0.5,
        ge=0,
        le=10,
        description="The paper's beta: the exponent of the prior, which favors a high ANOVA F.",
    )

    def search_subsets(
        self, evaluate: CachedFitness, shape: tuple[int, int, int], rng: np.random.Generator
    ) -> IntArray:
        """Sample features with weights `pheromone**alpha * prior**beta`, retaining the best ant."""
        (fold_count, pool_size), (run_count, _, subset_size) = (
            evaluate.explained_variance.shape,
            shape,
        )
        # The prior approximates |t|. It is at least 1, so that features that are informative only
        # jointly can still be sampled.
        prior_weights = (1 + evaluate.row_count * evaluate.explained_variance[:, None]) ** (
            self.prior_power / 2
        )
        pheromone = np.full((fold_count, run_count, pool_size), 1 / pool_size)
        best_subsets = np.empty((fold_count, run_count, 0, subset_size), np.intp)
        best_scores: FloatArray = np.empty((fold_count, run_count, 0))
        for _ in range(self.generations):
            sampled = sample_subsets(
                pheromone**self.pheromone_power * prior_weights, rng.random(shape)
            )
            ants = np.concatenate([best_subsets, sampled], axis=2)
            scores = np.concatenate([best_scores, evaluate(sampled)], axis=2)
            elite_indices = np.argsort(-scores, kind="stable")[..., :_ELITE_COUNT]
            elite = take_individuals(ants, elite_indices)
            self._update_pheromone(pheromone, elite)
            best_subsets, best_scores = elite[:, :, :1], scores.max(axis=2, keepdims=True)
        return best_subsets[:, :, 0]

    def _update_pheromone(self, pheromone: FloatArray, elite: IntArray) -> None:
        """Evaporate and deposit in place. Deposits depend on rank, not on the fitness scale."""
        _, _, ant_count, subset_size = elite.shape
        deposits = np.arange(ant_count, 0, -1) * (
            2 * self.evaporation / (ant_count * (ant_count + 1) * subset_size)
        )
        pheromone *= 1 - self.evaporation
        fold_indices, run_indices, ranks, _ = np.indices(elite.shape, sparse=True)
        np.add.at(pheromone, (fold_indices, run_indices, elite), deposits[ranks])


def sample_subsets(weights: FloatArray, uniform_draws: FloatArray) -> IntArray:
    """Sample a population by roulette-wheel selection without replacement.

    One cumulative sum concatenates the wheels of all runs. The weights are quantized to integers,
    so that the rounding error of one run cannot affect another.

    Parameters
    ----------
    weights : FloatArray of shape (fold_count, run_count, pool_size)
        Unnormalized sampling weights.
    uniform_draws : FloatArray of shape (run_count, population_size, subset_size)
        Random numbers in [0, 1).

    Returns
    -------
    IntArray of shape (fold_count, run_count, population_size, subset_size)
        Pool indices, in ascending order along the last axis.
    """
    scale = _MAX_INTEGER_WEIGHT / weights.max(axis=2, keepdims=True)
    integer_weights = 1 + (weights * scale).astype(np.int64)
    upper_bounds = integer_weights.cumsum()
    lower_bounds = upper_bounds - integer_weights.ravel()
    remaining_weight = integer_weights.sum(axis=2, keepdims=True)
    start_offsets = np.arange(0, integer_weights.size, integer_weights.shape[2]).reshape(
        remaining_weight.shape
    )
    selected: list[IntArray] = []  # Flat indices, in elementwise ascending order.
    for draw in np.moveaxis(uniform_draws, 2, 0):
        point = lower_bounds[start_offsets] + (draw * remaining_weight).astype(np.int64)
        for index in selected:  # Skip the intervals of the features that are already selected.
            point += (point >= lower_bounds[index]) * integer_weights.take(index)
        new_index = upper_bounds.searchsorted(point, "right")
        remaining_weight = remaining_weight - integer_weights.take(new_index)
        for i, index in enumerate(selected):  # One pass of insertion sort.
            selected[i], new_index = np.minimum(index, new_index), np.maximum(index, new_index)
        selected.append(new_index)
    return np.stack(selected, axis=-1) - start_offsets[..., None]
