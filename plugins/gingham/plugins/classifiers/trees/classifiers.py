"""The tree classifiers. Each is the default for the selector of the same name."""

import numpy as np

from gingham.backends import Array, ArrayNamespace, FloatArray
from gingham.interfaces import Classifier, FittedModels, create_seeded_rng
from gingham.plugins.classifiers.trees.learners import (
    AdaBoostLearner,
    DecisionTreeLearner,
    ForestLearner,
    TreeLearner,
)
from gingham.plugins.classifiers.trees.structures import iterate_training_sets
from gingham.selection import Panel

_MODEL_KEYS = ("roots", "features", "thresholds", "children", "votes")


class TreeClassifier(Classifier, TreeLearner):
    """Base class of classifiers that sum the votes of trees.

    The fitted model contains the arrays of `TreeArrays`, stacked over the fits and padded with -1.
    """

    accepts_missing = thread_safe = True

    def fit(self, panel: Panel) -> FittedModels:
        """Fit the trees of each training set, all from the same seed."""
        ensembles = [
            self.fit_trees(training_set, create_seeded_rng(panel.seed, "trees"))
            for training_set in iterate_training_sets(panel, self.balanced)
        ]
        return {
            key: _stack_with_padding([getattr(trees, key) for trees in ensembles])
            for key in _MODEL_KEYS
        }

    def scores(self, fitted: FittedModels, values: FloatArray, xp: ArrayNamespace) -> FloatArray:
        """Sum the votes of the leaves that each sample reaches."""
        from gingham.plugins.classifiers.trees.builder_kernels import accumulate_votes

        scores = np.zeros((*values.shape[:2], fitted["votes"].shape[2]))
        accumulate_votes(
            np.array(values, "f", order="C"), scores, *(fitted[key] for key in _MODEL_KEYS)
        )
        return scores.astype("f")

    def estimate_fit_bytes(self, row_count: int, feature_count: int) -> int:
        # The trees and their padded copy.
        return 2 * self.estimate_builder_bytes(row_count, feature_count)


def _stack_with_padding(arrays: list[Array]) -> Array:
    """Stack `arrays` after padding their first axis with -1 to a common length."""
    shape = len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]
    stacked = np.full(shape, -1, arrays[0].dtype)
    for padded, array in zip(stacked, arrays, strict=True):
        padded[: len(array)] = array
    return stacked


class DecisionTreeClassifier(TreeClassifier, DecisionTreeLearner):
    """A classifier that scores the classes by their weighted fractions in a tree's leaf."""

    name = "decision-tree"
    summary = "A single decision tree."


class BoostingClassifier(TreeClassifier, AdaBoostLearner):
    """A classifier that scores the classes by the weighted vote of boosted trees."""

    name = "boosting"
    summary = "AdaBoost: a weighted vote of stumps, each fitted to the errors of the previous ones."


class TreeEnsembleClassifier(TreeClassifier, ForestLearner):
    """A classifier that scores the classes by the mean vote of a forest."""

    name = "tree-ensemble"
    summary = "The mean vote of extremely randomized trees, or of a random forest."

    def fit(self, panel: Panel) -> FittedModels:
        """Fit the forest, and multiply each class's votes by its mean sample weight.

        The class fractions of a pure leaf do not depend on the sample weights, so `balanced` would
        otherwise have no effect on its vote.
        """
        fitted, class_sizes = super().fit(panel), np.maximum(panel.members.sum(axis=1), 1)
        class_weights = (
            panel.compute_sample_weights(self.balanced)[:, :, None] * panel.members
        ).sum(axis=1)
        fitted["votes"] *= (class_weights / class_sizes)[:, None]
        return fitted
