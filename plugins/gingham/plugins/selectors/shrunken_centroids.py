"""Nearest shrunken centroids (PAM): a selector and its default classifier."""

from typing import Any

from pydantic import Field

from gingham import GinghamError
from gingham.backends import FloatArray
from gingham.interfaces import Context, FittedModels
from gingham.plugins.classifiers.base import LinearClassifier
from gingham.plugins.selectors.base import BatchSelector
from gingham.selection import Folds, Panel, Ranking

_CITATION = (
    "Tibshirani R, Hastie T, Narasimhan B, Chu G (2002). Diagnosis of multiple cancer types by "
    "shrunken centroids of gene expression. PNAS 99:6567-6572."
)


class _CentroidStatistics:
    """The standardized class centroids, in the paper's notation.

    Attributes
    ----------
    d : FloatArray of shape (fold_count, class_count, feature_count)
        ``(class mean - overall mean) / (m * (s + s0))``, where s is the feature's pooled standard
        deviation and s0 is the median of s over the usable features.
    m : FloatArray of shape (fold_count, class_count, 1)
        ``sqrt(1 / class size - 1 / row_count)``.
    inverse_scale : FloatArray of shape (fold_count, feature_count)
        ``1 / (s + s0)`` per unit of the raw values, or 0 for an unusable feature.
    max_abs_d : FloatArray of shape (fold_count, feature_count)
        The maximum of ``abs(d)`` over the classes: the threshold that eliminates the feature.
    """

    def __init__(self, folds: Folds) -> None:
        xp, moments = folds.xp, folds.moments
        s = xp.sqrt(moments.ss_within / moments.degrees_of_freedom) * moments.scale_factor
        sorted_s = xp.sort(xp.where(folds.usable_mask, s, xp.inf), axis=1)
        usable_counts = xp.maximum(folds.usable_mask.sum(axis=1), 1)
        s0 = folds.take_per_fold(
            sorted_s, xp.stack([(usable_counts - 1) // 2, usable_counts // 2], axis=1)
        ).mean(axis=1)
        self.inverse_scale = xp.where(
            folds.usable_mask, moments.scale_factor / (s + s0[:, None]), 0
        )
        m_squared = 1 / xp.maximum(moments.counts, 1) - 1 / folds.row_count
        self.m = xp.sqrt(xp.maximum(m_squared, 1e-30))
        offsets = (moments.means - moments.grand_mean[:, None]) * (moments.counts > 0)
        self.d = offsets * self.inverse_scale[:, None] / self.m
        self.max_abs_d = abs(self.d).max(axis=1)


class ShrunkenCentroids(BatchSelector):
    """A ranking by the soft threshold at which a feature's class centroids all coincide."""

    name = "shrunken-centroids"
    summary = "The features whose class centroids are the last to shrink to the overall centroid."
    citation = _CITATION
    runs_on_gpu = True

    threshold: float | None = Field(
        None,
        ge=0,
        description="The shrinkage threshold, with the class frequencies as priors, as in the "
        "paper. By default the panel size determines the threshold, and the priors are equal.",
    )

    @property
    def decides_size(self) -> bool:
        return self.threshold is not None

    def classifier(self) -> dict[str, Any]:
        parameters = {"threshold": self.threshold, "balanced": self.threshold is None}
        return {"method": ShrunkenCentroidClassifier.name, **parameters}

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank features by their largest ``abs(d)``, omitting those that `threshold` eliminates."""
        scores = _CentroidStatistics(folds).max_abs_d
        if self.threshold is not None:
            scores = folds.xp.where(scores > self.threshold, scores, -folds.xp.inf)
        return Ranking.by_score(folds, scores, depth)


class ShrunkenCentroidClassifier(LinearClassifier):
    """A nearest-centroid classifier with soft-thresholded class centroids."""

    name = "shrunken-centroids"
    summary = "The nearest centroid after shrinkage. The default for the selector of this name."
    citation = _CITATION

    threshold: float | None = Field(
        None,
        ge=0,
        description="The shrinkage threshold. Defaults to the smallest one that eliminates every "
        "feature weaker than those of the panel.",
    )

    def fit(self, panel: Panel) -> FittedModels:
        """Shrink the centroids. This needs `panel.source`, since s0 depends on all features."""
        if panel.source is None:
            raise GinghamError(
                f"{self.name} cannot score the candidate subsets of a wrapper search; "
                "use nearest-centroid"
            )
        xp, (folds, features) = panel.xp, panel.source
        centroids, fold_indices = _CentroidStatistics(folds), xp.arange(len(folds))[:, None]
        threshold: FloatArray | float | None = self.threshold
        if threshold is None:
            # Exclude ties with the panel's weakest feature, which would be eliminated with them.
            panel_minimum = centroids.max_abs_d[fold_indices, features].min(axis=1, keepdims=True)
            is_weaker = centroids.max_abs_d < (1 - 1e-9) * panel_minimum
            threshold = (centroids.max_abs_d * is_weaker).max(axis=1)[:, None, None]
        d = centroids.d[fold_indices, :, features]
        shrunken = xp.sign(d) * xp.maximum(abs(d) - threshold, 0) * centroids.m.swapaxes(1, 2)
        z_score_scale = centroids.inverse_scale * xp.sqrt(folds.moments.ss_total / folds.row_count)
        weights = shrunken * folds.take_per_fold(z_score_scale, features)[:, :, None]
        intercepts = self.compute_log_priors(panel) - (shrunken**2).sum(axis=1, keepdims=True) / 2
        return {"weights": weights.astype("f"), "intercepts": intercepts.astype("f")}
