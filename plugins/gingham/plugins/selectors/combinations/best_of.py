"""Model selection among selectors, by cross-validation within each training set."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import PrivateAttr

from gingham.interfaces import Context
from gingham.plugins.selectors.base import StagedSelector
from gingham.plugins.selectors.combinations.base import BaseSelectorList, Combination
from gingham.plugins.submethod_fields import create_submethods_field
from gingham.selection import Evaluation, Folds, Ranked, Ranking, Resampling, reduced


class BestOf(Combination, StagedSelector):
    """A selector that tunes the choice of selector and panel size in the inner folds."""

    name = "best-of"
    summary = "The selector and panel size that score best in each training set's inner folds."

    selectors: BaseSelectorList = create_submethods_field(
        ["anova", "relieff", "mrmr", "svm-rfe"], "The candidate selectors. A tie selects the first."
    )

    _evaluation: Evaluation | None = PrivateAttr(None)

    @property
    def decides_size(self) -> bool:
        return True

    @property
    def makes_features(self) -> bool:
        return any(selector.makes_features for selector in self.base_selectors)

    @property
    def runs_inner_folds(self) -> bool:
        return True

    def bind_evaluation(self, evaluation: Evaluation) -> Self:
        """Return a copy that compares the candidates with the settings of `evaluation`."""
        configured = self.model_copy()
        configured._evaluation = evaluation
        return configured

    def reduce(self, folds: Folds, depth: int, context: Context) -> Iterator[Ranked]:
        """Cross-validate all candidates in each fold, and refit the best on the entire fold."""
        evaluation = self._evaluation or Evaluation(sizes=[self.size] if self.size else None)
        for fold_index in range(len(folds)):
            fold, fold_indices = folds[fold_index : fold_index + 1], np.array([fold_index])
            if not fold.usable_mask.any():
                yield Ranked(fold_indices, fold, Ranking.from_explained_variance(fold, 1), [])
                continue
            resampling = Resampling(fold, context)
            results = [
                resampling.evaluate_selector(selector, evaluation) for selector in self.selectors
            ]
            best_index = int(np.argmax(np.round([result.accuracy for result in results], 9)))
            best_selector, size = self.selectors[best_index], min(depth, results[best_index].size)
            accuracy_text = ", ".join(
                f"{selector.name} {result.accuracy:.2f}"
                for selector, result in zip(self.selectors, results, strict=True)
            )
            context.details["best_of"] = {"position": best_index, **best_selector.to_spec()}
            context.notes.append(
                f"best-of selected {best_selector.name} for the final panel. The inner-fold "
                f"accuracies ({accuracy_text}) are optimistic; the held-out estimates account for "
                "this selection."
            )
            for ranked in reduced(best_selector, fold, size, context):
                classifier = ranked.classifier or results[best_index].classifier
                yield ranked._replace(classifier=classifier).prepend_stages(fold_indices, [])
