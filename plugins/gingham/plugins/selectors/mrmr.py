"""Minimum redundancy, maximum relevance (mRMR) feature selection."""

from pydantic import Field

from gingham.interfaces import Context
from gingham.plugins.selectors.base import BatchSelector
from gingham.plugins.selectors.univariate.parametric import compute_f_statistic
from gingham.selection import Folds, Ranking


class Mrmr(BatchSelector):
    """Greedy mRMR with the F-test correlation quotient (FCQ) criterion.

    Each step adds the feature with the highest ratio of its F statistic to its mean absolute
    correlation with the features that are already selected.
    """

    name = "mrmr"
    summary = "Minimum redundancy, maximum relevance: F statistic divided by mean correlation."
    citation = (
        "Ding C, Peng H (2005). Minimum redundancy feature selection from microarray gene "
        "expression data. Journal of Bioinformatics and Computational Biology 3:185-205."
    )
    runs_on_gpu = True
    largest_default_size = 50

    least_correlation: float | None = Field(
        None,
        gt=0,
        le=1,
        description="A lower bound on the absolute correlations. Without one, a noise feature that "
        "is uncorrelated by chance would score highest. Defaults to the standard error of a "
        "correlation, 1 / sqrt(samples).",
    )

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        # An overestimate, so that a batch fits in the CPU cache.
        return 12 * row_count * feature_count

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank features in order of addition, scored by the criterion at that step."""
        xp, candidates = folds.xp, Ranking.from_explained_variance(folds)
        fold_indices = xp.arange(len(folds))
        values = folds.standardized(candidates.features)
        relevance = folds.take_per_fold(
            xp.where(folds.usable_mask, compute_f_statistic(folds.moments), -1), candidates.features
        )
        redundancy, criterion = xp.zeros(relevance.shape), relevance
        selected, scores = [], []
        for selected_count in range(1, depth + 1):
            best_indices = criterion.argmax(axis=1)
            selected.append(best_indices)
            scores.append(criterion[fold_indices, best_indices])
            relevance[fold_indices, best_indices] = -xp.inf
            best_values = values[fold_indices, :, best_indices]
            correlations = (best_values[:, None] @ values)[:, 0] / folds.row_count
            redundancy += xp.maximum(
                abs(correlations), self.least_correlation or folds.row_count**-0.5
            )
            criterion = relevance * selected_count / redundancy
        ranking = Ranking(
            xp.stack(selected, axis=1), xp.full(len(folds), depth), xp.stack(scores, axis=1)
        )
        return ranking.map_to_features(folds, candidates)
