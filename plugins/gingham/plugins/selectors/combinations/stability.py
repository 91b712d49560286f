"""Stability selection, with complementary pairs of half-samples."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field, StrictInt

from gingham.interfaces import Context
from gingham.plugins.selectors.combinations.base import BaseSelector, Combination
from gingham.selection import Folds, Ranking, Resampling

# Below this `top`, the note suggests raising it. If there are more markers than `top`, they
# compete for selection in each half-sample and none reaches `threshold`.
_MIN_RECOMMENDED_TOP = 5


class StabilitySelection(Combination):
    """A selector that scores each feature by its selection frequency over half-samples."""

    name = "stability-selection"
    summary = "The features selected in most half-samples, with a bound on false selections."
    citation = (
        "Meinshausen N, Bühlmann P (2010). Stability selection. Journal of the Royal Statistical "
        "Society B 72:417-473."
    )
    base_selector_field = "selector"

    selector: BaseSelector = Field(
        "anova", validate_default=True, description="The selector to run on each half-sample."
    )
    pairs: StrictInt = Field(
        50, ge=1, le=1000, description="Number of random splits of the samples into two halves."
    )
    threshold: float = Field(
        0.6,
        gt=0.5,
        le=1,
        description="The minimum fraction of half-samples in which a feature must be selected.",
    )
    false_selections: float = Field(
        1, gt=0, description="The upper bound on the expected number of falsely selected features."
    )
    top: Annotated[StrictInt, Field(ge=1)] | None = Field(
        None,
        description="Number of features selected from each half-sample. Defaults to the selector's "
        "size, or else to the largest number that satisfies `false_selections`.",
    )

    @property
    def decides_size(self) -> bool:
        return True

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 16 * row_count * feature_count + super().estimate_fold_bytes(
            row_count, feature_count
        )

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank the features whose selection frequency is at least `threshold`."""
        frequencies = np.zeros((len(folds), folds.feature_count))
        for fold_index, fold_frequencies in enumerate(frequencies):
            if usable_count := int(folds.usable_mask[fold_index].sum()):
                top_k = self._resolve_top_k(usable_count, folds.feature_limit is not None, context)
                resampling = Resampling(folds[fold_index : fold_index + 1], context)
                panels = resampling.select_on_halves(self.selector, top_k, self.pairs)
                fold_frequencies[:] = np.bincount(
                    np.concatenate(panels), minlength=len(fold_frequencies)
                ) / len(panels)
        scores = np.where(frequencies >= self.threshold, frequencies, -np.inf)
        return Ranking.by_score(folds, folds.backend.to_device(scores), depth)

    def _resolve_top_k(self, feature_count: int, is_chained: bool, context: Context) -> int:
        """Return the panel size per half-sample, and record its error bound in `context`.

        By the paper's Theorem 1, the expected number of false selections is at most
        `top**2 / ((2 * threshold - 1) * feature_count)`.
        """
        denominator = (2 * self.threshold - 1) * feature_count
        max_top = max(1, math.floor(math.sqrt(self.false_selections * denominator) + 1e-9))
        top_k = min(self.top or self.selector.size or max_top, feature_count)
        # A preceding supervised filter retains the noise features that best resemble markers,
        # which invalidates the bound.
        bound = None if is_chained else min(feature_count, top_k**2 / denominator)
        context.details["stability_selection"] = {"top": top_k, "false_selections": bound}
        bound_text = (
            ". Its bound on false selections does not hold after another selector"
            if bound is None
            else f", so the expected number of false selections is at most {bound:.3g}"
        )
        context.notes.append(
            f"Stability selection selected {top_k} of {feature_count} features in each of "
            f"{2 * self.pairs} half-samples{bound_text}."
            + " Increase top or false_selections to select more."
            * (top_k < _MIN_RECOMMENDED_TOP)
        )
        return top_k
