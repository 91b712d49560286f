"""Subset search with particle swarm optimization (PSO)."""

import numpy as np
from pydantic import Field

from gingham.backends import FloatArray, IntArray
from gingham.plugins.selectors.wrappers.stochastic import (
    CachedFitness,
    StochasticSearch,
    repair_subsets,
    take_fittest_individuals,
)


class ParticleSwarm(StochasticSearch):
    """Global-best particle swarm optimization over continuous pool indices."""

    name = "particle-swarm"
    summary = "The most frequent features in the best subsets of particle swarm optimization."
    citation = (
        "Ressom HW, Varghese RS, Abdel-Hamid M, et al. (2005). Analysis of mass spectral serum "
        "profiles for biomarker selection. Bioinformatics 21:4039-4045."
    )

    # The defaults are Clerc and Kennedy's constriction coefficients.
    inertia: float = Field(
        0.73, ge=0, le=1, description="The fraction of a velocity that is retained per generation."
    )
    own_pull: float = Field(
        1.5,
        ge=0,
        le=4,
        description="The cognitive weight: acceleration toward the particle's best position.",
    )
    swarm_pull: float = Field(
        1.5,
        ge=0,
        le=4,
        description="The social weight: acceleration toward the swarm's best position.",
    )

    def search_subsets(
        self, evaluate: CachedFitness, shape: tuple[int, int, int], rng: np.random.Generator
    ) -> IntArray:
        """Move particles whose coordinates are indices into the pool, which is sorted by F."""
        fold_count, pool_size = evaluate.explained_variance.shape
        positions = np.tile(pool_size * rng.random(shape), (fold_count, 1, 1, 1))
        velocities = (pool_size * rng.random(shape) - positions) / 2
        best_positions, best_scores = positions.copy(), evaluate(_to_subsets(positions, pool_size))
        for _ in range(self.generations - 1):
            global_best = take_fittest_individuals(best_positions, best_scores)
            velocities *= self.inertia
            velocities += self.own_pull * rng.random(shape) * (best_positions - positions)
            velocities += self.swarm_pull * rng.random(shape) * (global_best - positions)
            positions = _reflect_at_bounds(
                positions + velocities.clip(-pool_size, pool_size, out=velocities), pool_size
            )
            scores = evaluate(_to_subsets(positions, pool_size))
            is_improved = scores > best_scores
            best_positions[is_improved] = positions[is_improved]
            best_scores[is_improved] = scores[is_improved]
        return _to_subsets(take_fittest_individuals(best_positions, best_scores), pool_size)[
            :, :, 0
        ]


def _to_subsets(positions: FloatArray, pool_size: int) -> IntArray:
    return repair_subsets(positions.astype(np.intp), pool_size)


def _reflect_at_bounds(positions: FloatArray, pool_size: int) -> FloatArray:
    """Reflect `positions` into [0, pool_size]. Clipping would favor the first and last features."""
    return pool_size - abs(pool_size - abs(positions))
