"""Selectors that rank features by their mean decrease in impurity, as in Geurts et al. (2005).

The paper's rule for the panel size needs no code here. The evaluation refits the same type of
trees at each panel size, and chooses the smallest size within one standard error of the best.
"""

import math
from collections.abc import Iterator
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, StrictInt

from gingham import Matrix
from gingham.backends import IntArray
from gingham.interfaces import Context
from gingham.plugins.classifiers.trees.classifiers import (
    BoostingClassifier,
    DecisionTreeClassifier,
    TreeClassifier,
    TreeEnsembleClassifier,
)
from gingham.plugins.classifiers.trees.learners import (
    MAX_TREES,
    AdaBoostLearner,
    DecisionTreeLearner,
    ForestLearner,
    TreeLearner,
)
from gingham.plugins.classifiers.trees.structures import TreeTrainingSet, iterate_training_sets
from gingham.plugins.selectors.base import BatchSelector
from gingham.selection import Folds, Panel, Ranking


class TreeSelector(BatchSelector, TreeLearner):
    """Base class of selectors that fit trees to each fold and rank by feature importance."""

    _classifier_type: ClassVar[type[TreeClassifier]]

    def settled(self, matrix: Matrix) -> Self:
        """Import the tree builder now, so that worker threads do not import it concurrently."""
        import_module("gingham.plugins.classifiers.trees.builder_kernels")
        return self

    def classifier(self) -> dict[str, Any]:
        """Return the matching tree classifier, with the parameters that the two have in common."""
        parameters = self.model_dump(include=set(self._classifier_type.model_fields))
        return {"method": self._classifier_type.name, **parameters}

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 4 * row_count * feature_count + self.estimate_builder_bytes(row_count, feature_count)

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank features by importance, omitting those that no tree splits on."""
        scores = np.full((len(folds), folds.feature_count), -np.inf)
        for fold_index, features, training_set in iterate_folds(folds, self.balanced):
            importances = self.fit_trees(training_set, context.rng("trees")).compute_importances(
                len(features)
            )
            scores[fold_index, features[importances > 0]] = importances[importances > 0]
        return Ranking.by_score(folds, scores, depth)


def iterate_folds(folds: Folds, balanced: bool) -> Iterator[tuple[int, IntArray, TreeTrainingSet]]:
    """Yield the training set of each fold that has usable features.

    Parameters
    ----------
    folds : Folds
    balanced : bool
        Whether the sample weights have the same total in each class.

    Yields
    ------
    fold_index : int
    features : IntArray of shape (usable_count,)
        The indices of the fold's usable features, by decreasing F statistic.
    training_set : TreeTrainingSet
        The standardized values of `features`, in that order.
    """
    candidates = Ranking.from_explained_variance(folds)
    for fold_index in np.flatnonzero(candidates.lengths).tolist():
        fold = folds[fold_index : fold_index + 1]
        features = candidates.features[
            fold_index : fold_index + 1, : candidates.lengths[fold_index]
        ]
        values = fold.standardized(features)
        panel = Panel(fold.backend, values, fold.class_indicator, source=(fold, features))
        yield fold_index, features[0], next(iterate_training_sets(panel, balanced))


class DecisionTree(TreeSelector, DecisionTreeLearner):
    """A ranking by the feature importances of a single decision tree."""

    name = "decision-tree"
    summary = "The features of one decision tree, ranked by their decrease in impurity."
    largest_default_size = 50
    _classifier_type = DecisionTreeClassifier


class Boosting(TreeSelector, AdaBoostLearner):
    """A ranking by the feature importances of an AdaBoost ensemble."""

    name = "boosting"
    summary = "The features of boosted decision stumps, ranked by their fraction of the vote."
    largest_default_size = 100
    _classifier_type = BoostingClassifier


class ForestSelector(TreeSelector, ForestLearner):
    """Base class of selectors that use the feature importances of a forest."""

    _classifier_type = TreeEnsembleClassifier

    trees: StrictInt = Field(
        500,
        ge=1,
        le=MAX_TREES,
        description="The number of trees for the ranking. The classifier has a separate setting.",
    )
    discount: bool = Field(
        True,
        description="Subtract log2(samples) bits, about the gain expected by chance, from each "
        "split's gain. Otherwise the many small gains of noise features mask interacting features.",
    )

    def classifier(self) -> dict[str, Any]:
        """Omit `trees`, because votes converge with fewer trees than importances do."""
        return {key: value for key, value in super().classifier().items() if key != "trees"}

    def _compute_split_penalty(self, training_set: TreeTrainingSet) -> float:
        sample_count = training_set.independent_sample_count
        return math.log2(sample_count) / sample_count if self.discount else 0.0


class TreeEnsemble(ForestSelector):
    """A ranking by the feature importances of extremely randomized trees or a random forest."""

    name = "tree-ensemble"
    summary = "Forest feature importance: the decrease in entropy, summed over a feature's splits."
