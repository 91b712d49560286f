"""Sequential forward, backward and floating forward selection (SFS, SBS and SFFS)."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StrictInt

from gingham.interfaces import Context
from gingham.plugins.selectors.wrappers.base import Wrapper, build_ranking_from_paths
from gingham.plugins.selectors.wrappers.fitness import TIE_TOLERANCE, StepEvaluator
from gingham.selection import Folds, Ranking

_DEFAULT_POOL_SIZE = 50


class Sequential(Wrapper):
    """A greedy search that adds or removes the one feature that maximizes the fitness."""

    name = "sequential"
    summary = "Add or remove one feature at a time, by Mahalanobis distance or by a classifier."
    citation = (
        "Pudil P, Novovicova J, Kittler J (1994). Floating search methods in feature selection. "
        "Pattern Recognition Letters 15:1119-1125."
    )
    largest_default_size = 20

    direction: Literal["forward", "backward", "floating"] = Field(
        "forward",
        description="The search direction. floating searches forward, and removes a feature "
        "whenever that improves on the best known subset of the smaller size.",
    )
    shortlist: Annotated[StrictInt, Field(ge=1)] | None = Field(
        None,
        description="Search only this many features, those with the highest ANOVA F. Defaults to "
        "50 if direction is backward or fitness is not mahalanobis, and otherwise to all.",
    )

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 12 * row_count * feature_count

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Search each fold's pool separately."""
        is_slow = self.fitness != "mahalanobis" or self.direction == "backward"
        requested_pool_size = self.shortlist or (
            _DEFAULT_POOL_SIZE if is_slow else folds.feature_count
        )
        pool, paths = Ranking.from_explained_variance(folds, max(requested_pool_size, depth)), []
        fitness = self.create_fitness(folds, pool.features, context)
        is_floating = self.direction == "floating"
        for fold_index, pool_size in enumerate(pool.lengths.tolist()):
            evaluator = fitness.create_step_evaluator(fold_index)
            if self.direction == "backward":
                paths.append(_search_backward(evaluator, pool_size)[:depth])
            else:
                paths.append(
                    _search_forward(evaluator, pool_size, min(depth, pool_size), is_floating)
                )
        return build_ranking_from_paths(folds, pool, paths, is_nested=not is_floating)


def _search_forward(
    evaluator: StepEvaluator, pool_size: int, max_size: int, is_floating: bool
) -> list[list[int]]:
    """Return the best subset that the search visits for each size from 1 to `max_size`."""
    best_by_size: dict[int, tuple[float, list[int]]] = {}
    subset: list[int] = []

    def update_best_subset(score: float, new_subset: list[int]) -> bool:
        """Store `new_subset` if it is the best of its size so far, and return whether it is."""
        new_size = len(new_subset)
        if new_size in best_by_size and score <= best_by_size[new_size][0] + 1e-6 * abs(score):
            return False
        best_by_size[new_size] = score, new_subset
        return True

    while len(subset) < max_size:
        candidates = np.delete(np.arange(pool_size), subset)
        scores = evaluator.evaluate_additions(subset, candidates)
        best_index = int(np.argmax(scores >= scores.max() - TIE_TOLERANCE))
        update_best_subset(scores[best_index], [*subset, int(candidates[best_index])])
        subset = best_by_size[len(subset) + 1][1]
        while (
            is_floating
            and len(subset) > 2
            and update_best_subset(*_find_best_removal(evaluator, subset))
        ):
            subset = best_by_size[len(subset) - 1][1]
    return [best_by_size[size][1] for size in range(1, max_size + 1)]


def _search_backward(evaluator: StepEvaluator, pool_size: int) -> list[list[int]]:
    """Return the nested subsets of sizes 1 to `pool_size` that backward elimination visits."""
    subset, order = list(range(pool_size)), list[int]()
    while subset:
        remaining = _find_best_removal(evaluator, subset)[1] if len(subset) > 1 else []
        order, subset = [*(set(subset) - set(remaining)), *order], remaining
    return [order[:size] for size in range(1, pool_size + 1)]


def _find_best_removal(evaluator: StepEvaluator, subset: list[int]) -> tuple[float, list[int]]:
    """Return the fitness and the features of the best subset with one feature removed.

    A tie removes the highest pool index, which is the feature with the lowest F statistic.
    """
    scores = evaluator.evaluate_removals(subset)
    removed_feature = max(np.array(subset)[scores >= scores.max() - TIE_TOLERANCE])
    return float(scores.max()), [feature for feature in subset if feature != removed_feature]
