"""Boruta, an all-relevant feature selection that compares features with shuffled shadow copies."""

import math
from itertools import accumulate
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, StrictInt

from gingham import GinghamError
from gingham.backends import Array, FloatArray, IntArray
from gingham.interfaces import Context
from gingham.plugins.classifiers.trees.learners import MAX_TREES
from gingham.plugins.classifiers.trees.structures import TreeTrainingSet
from gingham.plugins.selectors.trees.importance import ForestSelector, iterate_folds
from gingham.selection import Design, Folds, Ranking

_DECISION_NAMES = np.array(["rejected", "tentative", "confirmed"])
_REJECTED, _TENTATIVE, _CONFIRMED = range(3)
_MIN_SHADOWS = 5


class _BorutaResult(NamedTuple):
    """Arrays of shape (feature_count,). The means are over the rounds that included the feature."""

    decisions: IntArray
    hit_rates: FloatArray
    mean_importances: FloatArray


class Boruta(ForestSelector):
    """Selection of the features that are consistently more important than all shadow features.

    Each round fits a forest to the features that are not yet rejected and to new shadow features.
    A feature scores a hit if its importance exceeds that of every shadow. Binomial tests of its
    hit count against a probability of 0.5 then confirm or reject it.
    """

    name = "boruta"
    summary = "The features that are consistently more important in forests than any shuffled copy."
    citation = (
        "Kursa MB, Rudnicki WR (2010). Feature selection with the Boruta package. Journal of "
        "Statistical Software 36(11):1-13."
    )

    trees: StrictInt = Field(
        200, ge=1, le=MAX_TREES, description="The number of trees in each round's forest."
    )
    rounds: StrictInt = Field(
        50,
        ge=2,
        le=1000,
        description="The maximum number of rounds. Features that remain undecided are tentative.",
    )
    alpha: float = Field(
        0.01,
        ge=1e-12,
        lt=0.5,
        description="The significance level of the binomial tests, before Bonferroni correction.",
    )

    shortlist: Annotated[StrictInt, Field(ge=1)] | None = Field(
        500,
        description="Test only this many features, those with the highest F statistic, against "
        "the same number of shadow features, which are chosen likewise. null tests all features.",
    )

    @property
    def decides_size(self) -> bool:
        return self.size is None

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return super().estimate_fold_bytes(row_count, 3 * feature_count + 2 * _MIN_SHADOWS)

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank the confirmed features by mean importance, or all features if a size is given."""
        has_requested_size = not self.is_size_automatic(folds, depth)
        if folds.feature_limit is not None:
            context.notes.append(
                "Boruta confirms more noise features when it follows another selector; "
                "use its shortlist parameter instead."
            )
        scores = np.full((len(folds), folds.feature_count), -np.inf)
        for fold_index, features, training_set in iterate_folds(folds, self.balanced):
            result = self._run_rounds(training_set, context)
            is_ranked = has_requested_size | (result.decisions == _CONFIRMED)
            scores[fold_index, features[is_ranked]] = result.mean_importances[is_ranked]
        return Ranking.by_score(folds, scores, depth)

    def describe(
        self, folds: Folds, design: Design, is_tested: bool, context: Context
    ) -> dict[str, Array]:
        """Return each feature's decision and hit rate, from the same seed as `rank_folds`."""
        decisions = np.full(folds.feature_count, _REJECTED)
        hit_rates = np.zeros(folds.feature_count)
        for _, features, training_set in iterate_folds(folds, self.balanced):
            decisions[features], hit_rates[features], _ = self._run_rounds(training_set, context)
        return {"decision": _DECISION_NAMES[decisions], "hit_rate": hit_rates}

    def _run_rounds(self, training_set: TreeTrainingSet, context: Context) -> _BorutaResult:
        feature_count, rng = len(training_set.values), context.rng("trees")
        tested_count = min(feature_count, self.shortlist or feature_count)
        alpha = self._compute_corrected_alpha(tested_count)
        decisions = np.full(feature_count, _TENTATIVE)
        hit_counts, importance_sums, round_counts = np.zeros((3, feature_count))
        # The features are sorted by decreasing F statistic, so the shortlist is a prefix.
        decisions[tested_count:], round_counts[tested_count:] = _REJECTED, 1
        for round_count in range(1, self.rounds + 1):
            active_indices = np.flatnonzero(decisions != _REJECTED)
            values = np.concatenate(
                [
                    training_set.values[active_indices],
                    make_shadow_features(training_set, tested_count, rng),
                ]
            )
            trees = self.fit_trees(training_set._replace(values=values), rng)
            importances = trees.compute_importances(len(values))
            real_importances = importances[: len(active_indices)]
            hit_counts[active_indices] += (
                real_importances > importances[len(active_indices) :].max()
            )
            importance_sums[active_indices] += real_importances
            round_counts[active_indices] = round_count
            is_tentative = decisions == _TENTATIVE
            critical_count = compute_binomial_quantile(round_count, alpha)
            decisions[is_tentative & (hit_counts < critical_count)] = _REJECTED
            decisions[is_tentative & (round_count - hit_counts < critical_count)] = _CONFIRMED
            if not (decisions == _TENTATIVE).any():
                break
        return _BorutaResult(decisions, hit_counts / round_counts, importance_sums / round_counts)

    def _compute_corrected_alpha(self, feature_count: int) -> float:
        """Return the Bonferroni-corrected `alpha`, and raise if `rounds` can never reach it."""
        alpha = self.alpha / feature_count
        if not compute_binomial_quantile(self.rounds, alpha):
            raise GinghamError(
                f"boruta.rounds: {self.rounds} is too few to confirm or reject any of "
                f"{feature_count} features at alpha={self.alpha}; "
                f"set rounds to at least {math.floor(-math.log2(alpha)) + 1}"
            )
        return alpha


def compute_binomial_quantile(trial_count: int, alpha: float) -> int:
    """Return the smallest k with ``P(X <= k) >= alpha``, where X is Binomial(trial_count, 0.5).

    A count below k is significantly low at the level `alpha`.
    """
    cumulative_counts = accumulate(math.comb(trial_count, k) for k in range(trial_count + 1))
    return next(k for k, count in enumerate(cumulative_counts) if count >= alpha * 2.0**trial_count)


def make_shadow_features(
    training_set: TreeTrainingSet, max_count: int, rng: np.random.Generator
) -> FloatArray:
    """Return copies of the features in which the samples are shuffled.

    The paper copies only the features that are not yet rejected. Those have the highest chance
    association with the labels, so noise among them would outscore such shadows too easily. This
    function copies all features.

    Parameters
    ----------
    training_set : TreeTrainingSet
    max_count : int
        If there are more copies than this, only those with the highest F statistic are returned.
    rng : numpy.random.Generator

    Returns
    -------
    FloatArray of shape (shadow_count, row_count)
        At least `_MIN_SHADOWS` shadow features, regardless of `max_count`.
    """
    repeats = range(math.ceil(_MIN_SHADOWS / len(training_set.values)))
    values = np.concatenate(
        [training_set.values.take(_draw_source_rows(training_set.groups, rng), 1) for _ in repeats]
    )
    if len(values) <= (max_count := max(max_count, _MIN_SHADOWS)):
        return values
    indicator = training_set.labels == np.unique(training_set.labels)[:, None]
    contrasts = (indicator - indicator.mean(axis=1)[:, None]) / np.sqrt(indicator.sum(axis=1))[
        :, None
    ]
    explained_variances = (np.einsum("fr,cr->cf", values, contrasts.astype("f")) ** 2).sum(axis=0)
    return values[np.sort(np.argpartition(-explained_variances, max_count)[:max_count])]


def _draw_source_rows(groups: IntArray, rng: np.random.Generator) -> IntArray:
    """Return, for each row, the index of the row whose values it takes in a shadow feature.

    All rows of a group take their values from one source group, in random order. A shadow's
    replicates are therefore as correlated as a real feature's, and overfit the labels as easily.
    """
    group_sizes = np.bincount(groups)
    start_offsets = np.cumsum(group_sizes) - group_sizes
    indices_in_group = np.argsort(np.argsort(groups, kind="stable")) - start_offsets[groups]
    shuffled_rows = np.argsort(groups + rng.random(len(groups)))
    source_groups = rng.permutation(len(group_sizes))[groups]
    return shuffled_rows[
        start_offsets[source_groups] + indices_in_group % group_sizes[source_groups]
    ]
