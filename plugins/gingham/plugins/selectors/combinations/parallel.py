"""Parallel combination, in which each selector produces a panel and a rule aggregates them."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
from pydantic import Field, StrictInt, model_validator

from gingham.backends import FloatArray, IntArray
from gingham.interfaces import Context
from gingham.plugins.selectors.base import StagedSelector
from gingham.plugins.selectors.combinations.base import (
    BaseSelectorList,
    Combination,
    resolve_panel_size,
)
from gingham.plugins.selectors.combinations.chain import run_chain
from gingham.plugins.selectors.transformations.base import STANDARDIZE_DESCRIPTION
from gingham.plugins.selectors.transformations.unsupervised import Pca
from gingham.plugins.submethod_fields import create_submethods_field
from gingham.selection import Folds, Ranked, Ranking, ranking_of

TOP_DESCRIPTION = "The panel size of each selector that does not set `size`."
_UNIVARIATE_SELECTORS = ["anova", "kruskal", "mutual-info"]
_MAX_MARKOV_STATES = 3000  # Solving for the stationary distribution takes cubic time.
_DUTKOWSKI_CITATION = (
    "Dutkowski J, Gambin A (2007). On consensus biomarker selection. BMC Bioinformatics "
    "8(Suppl 5):S5."
)


class ParallelCombination(Combination):
    """A selector that runs its base selectors independently and aggregates their panels."""

    selectors: BaseSelectorList = create_submethods_field(
        [*_UNIVARIATE_SELECTORS, "relieff", "svm-rfe"], "The selectors to combine."
    )
    top: StrictInt = Field(100, ge=1, le=100_000, description=TOP_DESCRIPTION)

    @property
    def max_default_size(self) -> int:
        return max(selector.size or self.top for selector in self.selectors)

    def _resolve_top_k(self, feature_count: int) -> int:
        """Return the default panel size of a base selector, for `feature_count` usable features."""
        return self.top

    @abstractmethod
    def aggregate_ranks(
        self, ranks: FloatArray, feature_indices: IntArray, fold: Folds, context: Context
    ) -> FloatArray:
        """Score the union of the panels in one fold, on the host.

        Parameters
        ----------
        ranks : FloatArray of shape (selector_count, union_size)
            Each feature's 0-based rank in each panel, or infinity if it is not in that panel.
        feature_indices : IntArray of shape (union_size,)
            The feature that each column of `ranks` refers to.
        fold : Folds
            The single fold that the panels were selected from.
        context : Context

        Returns
        -------
        FloatArray of shape (union_size,)
            A higher score ranks first, and negative infinity excludes the feature.
        """

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank the union of the base selectors' panels by `aggregate_ranks`."""
        panels_by_selector = []
        for selector in self.selectors:
            # If `selector` derives features, its `size` counts those and not input features.
            derives_features = selector.makes_features
            top_k = self._resolve_top_k(folds.max_usable_count)
            size = (
                top_k
                if derives_features
                else resolve_panel_size(selector, top_k, folds.feature_count)
            )
            ranking = ranking_of(selector, folds, size, context.without_reporting())
            panels_by_selector.append(ranking.to_host(folds.backend).list_panels(size))
        orders, ranked_scores = [], []
        for fold_index, panels in enumerate(zip(*panels_by_selector, strict=True)):
            feature_indices, ranks = _build_rank_table(panels)
            fold = folds[fold_index : fold_index + 1]
            scores = (
                self.aggregate_ranks(ranks, feature_indices, fold, context)
                if len(feature_indices)
                else np.empty(0)
            )
            # Scores that are equal in float32 count as ties.
            order = np.argsort(-scores.astype("f"), kind="stable")
            order = order[scores[order] > -np.inf][:depth]
            orders.append(feature_indices[order])
            ranked_scores.append(scores[order])
        return Ranking.from_lists(folds, orders, ranked_scores)


def _build_rank_table(panels: tuple[IntArray, ...]) -> tuple[IntArray, FloatArray]:
    """Return the `feature_indices` and `ranks` arguments of `aggregate_ranks`.

    The features are in tie-breaking order: by rank sum, and then by first occurrence in `panels`.
    """
    feature_indices, first_occurrences = np.unique(np.concatenate(panels), return_index=True)
    ranks = np.full((len(panels), len(feature_indices)), np.inf)
    for panel_ranks, panel in zip(ranks, panels, strict=True):
        panel_ranks[np.searchsorted(feature_indices, panel)] = np.arange(len(panel))
    order = np.lexsort((first_occurrences, np.minimum(ranks, max(map(len, panels))).sum(axis=0)))
    return feature_indices[order], ranks[:, order]


class Vote(ParallelCombination):
    """A k-of-m vote, which scores each feature by the number of panels that contain it."""

    name = "vote"
    summary = "The features that are in the panels of at least k of m selectors."
    citation = (
        "Yanagisawa K, Shyr Y, Xu BJ, et al. (2003). Proteomic patterns of tumour subsets in "
        "non-small-cell lung cancer. Lancet 362:433-439."
    )

    top: StrictInt = Field(
        50,
        ge=1,
        le=100_000,
        description=f"{TOP_DESCRIPTION} It is capped at `largest_share` of the features.",
    )
    largest_share: float = Field(
        0.25,
        gt=0,
        le=1,
        description="The maximum of `top` as a fraction of the features. Without this cap, all "
        "features of a narrow matrix would pass the vote.",
    )
    at_least: Annotated[StrictInt, Field(ge=1)] | None = Field(
        None, description="The minimum number of votes per feature. Defaults to a strict majority."
    )

    @model_validator(mode="after")
    def _validate_at_least(self) -> Self:
        if (self.at_least or 0) > len(self.selectors):
            raise ValueError(
                f"at_least={self.at_least} exceeds the number of selectors "
                f"({len(self.selectors)}); lower it"
            )
        return self

    @property
    def decides_size(self) -> bool:
        return True

    def _resolve_top_k(self, feature_count: int) -> int:
        return min(self.top, math.ceil(self.largest_share * feature_count))

    def aggregate_ranks(
        self, ranks: FloatArray, feature_indices: IntArray, fold: Folds, context: Context
    ) -> FloatArray:
        """Count the votes, and exclude features with fewer than `at_least`."""
        votes = np.isfinite(ranks).sum(axis=0)
        return np.where(votes >= (self.at_least or len(ranks) // 2 + 1), votes, -np.inf)


class RankAggregation(ParallelCombination):
    """Markov chain rank aggregation, by Dwork's MC4 with random restarts."""

    name = "rank-aggregation"
    summary = "Merge rankings with a Markov chain that moves to majority-preferred features."
    citation = _DUTKOWSKI_CITATION

    top: StrictInt = Field(100, ge=1, le=1000, description=TOP_DESCRIPTION)
    restart: float = Field(
        0.05,
        ge=0.001,
        lt=1,
        description="The probability per step of a jump to a uniformly random feature.",
    )

    def aggregate_ranks(
        self, ranks: FloatArray, feature_indices: IntArray, fold: Folds, context: Context
    ) -> FloatArray:
        """Return the stationary distribution of the chain.

        A step draws a feature uniformly, and moves to it if more panels rank it above the current
        feature than below. Features beyond the first `_MAX_MARKOV_STATES` are excluded.
        """
        state_count = min(len(feature_indices), _MAX_MARKOV_STATES)
        # Both square matrices are indexed by [destination, source].
        preference_counts = np.zeros((state_count, state_count), np.int8)
        for panel_ranks in ranks[:, :state_count]:
            preference_counts += panel_ranks[:, None] < panel_ranks
        transitions = (preference_counts > preference_counts.T) / state_count
        np.fill_diagonal(transitions, 1 - transitions.sum(axis=0))
        restart_probabilities = np.full(state_count, self.restart / state_count)
        stationary_distribution = np.linalg.solve(
            np.eye(state_count) - (1 - self.restart) * transitions, restart_probabilities
        )
        return np.append(
            stationary_distribution, np.full(len(feature_indices) - state_count, -np.inf)
        )


class ConsensusPca(Combination, StagedSelector):
    """Principal component analysis of the union of the base selectors' panels."""

    name = "consensus-pca"
    summary = "The principal components of the union of several selectors' panels."
    citation = _DUTKOWSKI_CITATION
    runs_on_gpu = False
    largest_default_size = 50

    selectors: BaseSelectorList = create_submethods_field(
        [*_UNIVARIATE_SELECTORS, "relieff"], "The selectors to combine."
    )
    top: StrictInt = Field(30, ge=1, le=100_000, description=TOP_DESCRIPTION)
    least_share: float = Field(
        0.001, ge=0, lt=1, description=Pca.model_fields["least_share"].description
    )
    standardize: bool = Field(True, description=STANDARDIZE_DESCRIPTION)

    def reduce(self, folds: Folds, depth: int, context: Context) -> Iterator[Ranked]:
        union = Vote(selectors=self.selectors, top=self.top, largest_share=1, at_least=1)
        pca = Pca(least_share=self.least_share, standardize=self.standardize)
        return run_chain([union, pca], folds, depth, context)
