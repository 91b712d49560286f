"""Ensemble scoring of features by the accuracy of the panels that contain them."""

from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field, StrictInt

from gingham.backends import FloatArray, IntArray
from gingham.interfaces import Classifier, Context
from gingham.plugins.selectors.combinations.base import BaseSelectorList
from gingham.plugins.selectors.combinations.parallel import TOP_DESCRIPTION, ParallelCombination
from gingham.plugins.selectors.wrappers.accuracy import create_accuracy_fitness
from gingham.plugins.submethod_fields import coerce_to_list, create_submethods_field
from gingham.registry import ByName
from gingham.selection import Folds, wrap_estimator

_ClassifierField = Annotated[Classifier, ByName(Classifier), BeforeValidator(wrap_estimator)]


class WeightedScore(ParallelCombination):
    """Chan's weighted score, which favors the features of small, accurate panels."""

    name = "weighted-score"
    summary = "Accuracy divided by panel size, summed over the panels that contain a feature."
    citation = (
        "Chan D, Bridges SM, Burgess S (2007). An ensemble method for identifying robust features "
        "for biomarker identification. In: Computational Methods of Feature Selection, 377-392."
    )
    runs_on_gpu = False

    selectors: BaseSelectorList = create_submethods_field(
        ["anova", "kruskal", "relieff", "cfs", "svm-rfe"], "The selectors to combine."
    )
    top: StrictInt = Field(20, ge=1, le=100_000, description=TOP_DESCRIPTION)
    classifiers: Annotated[list[_ClassifierField], BeforeValidator(coerce_to_list)] = Field(
        ["naive-bayes", "logistic"],
        min_length=1,
        validate_default=True,
        description="The classifiers to cross-validate on each panel.",
    )
    folds: StrictInt = Field(
        5, ge=2, le=100, description="Number of cross-validation folds for the classifiers."
    )

    def aggregate_ranks(
        self, ranks: FloatArray, feature_indices: IntArray, fold: Folds, context: Context
    ) -> FloatArray:
        """Sum balanced accuracy / panel size over all classifiers and each feature's panels."""
        is_in_panel = np.isfinite(ranks)
        panel_sizes, panel_weights = is_in_panel.sum(axis=1), np.zeros(len(is_in_panel))
        for classifier in self.classifiers:
            fitness = create_accuracy_fitness(
                fold, feature_indices[None], context, classifier, self.folds
            )
            for size in np.unique(panel_sizes[panel_sizes > 0]).tolist():
                subsets = np.nonzero(is_in_panel[panel_sizes == size])[1].reshape(-1, size)
                panel_weights[panel_sizes == size] += (
                    fitness.evaluate_subsets(0 * subsets[:, 0], subsets) / size
                )
        return panel_weights @ is_in_panel
