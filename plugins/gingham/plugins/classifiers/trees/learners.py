"""The tree learners: a single tree, AdaBoost and a forest.

Each is a mixin that contains the parameters common to a classifier and the selector of the same
name.
"""

import math
from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, StrictInt

from gingham.backends import FloatArray
from gingham.interfaces import Method
from gingham.plugins.classifiers.trees.structures import TreeArrays, TreeParameters, TreeTrainingSet

MAX_TREES = 100_000
_UNLIMITED_DEPTH = 1 << 30
_BYTES_PER_NODE = 48  # Includes the votes of up to 8 classes.
_PositiveInt = Annotated[StrictInt, Field(ge=1, le=1_000_000)]


class TreeLearner(Method):
    """Base class that translates a method's parameters into a call of the tree builder."""

    balanced: bool = Field(
        True, description="Assign each class the same total weight, regardless of its size."
    )

    @property
    @abstractmethod
    def _tree_count(self) -> int: ...

    @abstractmethod
    def _make_parameters(self, feature_count: int) -> TreeParameters: ...

    def _compute_split_penalty(self, training_set: TreeTrainingSet) -> float:
        return 0.0

    def _make_sample_weights(
        self, training_set: TreeTrainingSet, rng: np.random.Generator
    ) -> FloatArray:
        """Return the sample weights of each tree, with shape (tree_count, row_count)."""
        return np.tile(training_set.sample_weights, (self._tree_count, 1))

    def fit_trees(self, training_set: TreeTrainingSet, rng: np.random.Generator) -> TreeArrays:
        """Fit the learner's trees.

        Parameters
        ----------
        training_set : TreeTrainingSet
        rng : numpy.random.Generator
            The source of the bootstrap samples and of the tree builder's seed.

        Returns
        -------
        TreeArrays
        """
        from gingham.plugins.classifiers.trees.builder_kernels import build_trees

        parameters = self._make_parameters(len(training_set.values))._replace(
            split_penalty=self._compute_split_penalty(training_set)
        )
        return build_trees(
            training_set,
            self._make_sample_weights(training_set, rng),
            parameters,
            int(rng.integers(1 << 63)),
        )

    def estimate_builder_bytes(self, row_count: int, feature_count: int) -> int:
        """Return the memory that `fit_trees` needs for a training set of this shape."""
        parameters = self._make_parameters(feature_count)
        data_bytes = (4 if parameters.uses_random_thresholds else 20) * row_count * feature_count
        return data_bytes + self._tree_count * (
            24 * row_count + _BYTES_PER_NODE * parameters.compute_max_node_count(row_count)
        )


class DecisionTreeLearner(TreeLearner):
    """A single unpruned classification tree (CART)."""

    citation = (
        "Breiman L, Friedman JH, Olshen RA, Stone CJ (1984). Classification and Regression Trees. "
        "Wadsworth."
    )

    impurity: Literal["entropy", "gini"] = Field(
        "entropy",
        description="The split criterion: entropy as in C4.5, or the Gini index as in CART.",
    )
    depth: _PositiveInt | None = Field(
        None, description="The maximum number of splits from the root to a leaf."
    )
    smallest_leaf: _PositiveInt = Field(
        2, description="The minimum number of training samples in a leaf."
    )

    @property
    def _tree_count(self) -> int:
        return 1

    def _make_parameters(self, feature_count: int) -> TreeParameters:
        max_depth, uses_gini = self.depth or _UNLIMITED_DEPTH, self.impurity == "gini"
        return TreeParameters(max_depth, uses_gini=uses_gini, min_samples_leaf=self.smallest_leaf)


class AdaBoostLearner(TreeLearner):
    """Discrete AdaBoost, which minimizes the exponential loss by adding one tree at a time."""

    citation = (
        "Freund Y, Schapire RE (1996). Experiments with a new boosting algorithm. International "
        "Conference on Machine Learning, 148-156."
    )

    rounds: StrictInt = Field(
        100,
        ge=1,
        le=MAX_TREES,
        description="The maximum number of trees. Boosting stops at a tree with no training error.",
    )
    depth: _PositiveInt = Field(
        1, description="The maximum depth of each tree. 1 produces decision stumps."
    )

    @property
    def _tree_count(self) -> int:
        return self.rounds

    def _make_parameters(self, feature_count: int) -> TreeParameters:
        return TreeParameters(self.depth, uses_gini=True, uses_boosting=True)

    def fit_trees(self, training_set: TreeTrainingSet, rng: np.random.Generator) -> TreeArrays:
        """Fit one ensemble per class, one-versus-rest, if there are more than two classes.

        A stump predicts at most two classes, so multiclass boosting (SAMME) enters short cycles.
        """
        if training_set.class_count == 2:
            return super().fit_trees(training_set, rng)
        ensembles = []
        for label, one_hot in enumerate(np.eye(training_set.class_count, dtype="f")):
            trees = super().fit_trees(
                training_set._replace(labels=training_set.labels == label, class_count=2), rng
            )
            votes, gains = trees.votes[:, 1:] * one_hot, trees.gains / training_set.class_count
            ensembles.append(trees._replace(votes=votes, gains=gains))
        return TreeArrays.from_ensembles(ensembles)


class ForestLearner(TreeLearner):
    """An ensemble of extremely randomized trees, or a random forest, with the entropy criterion."""

    citation = (
        "Geurts P, Fillet M, de Seny D, et al. (2005). Proteomic mass spectra classification using "
        "decision tree based ensemble methods. Bioinformatics 21:3138-3145."
    )

    forest: Literal["extra-trees", "random-forest"] = Field(
        "extra-trees",
        description="extra-trees evaluates one random threshold per sampled feature, on all "
        "samples. random-forest finds the best threshold, on a bootstrap sample of entire groups.",
    )
    trees: StrictInt = Field(100, ge=1, le=MAX_TREES, description="The number of trees.")
    tried: _PositiveInt | None = Field(
        None,
        description="The number of features sampled at each node, scikit-learn's max_features. "
        "Defaults to the square root of the number of features.",
    )

    @property
    def _tree_count(self) -> int:
        return self.trees

    def _make_parameters(self, feature_count: int) -> TreeParameters:
        max_features = self.tried or max(1, round(math.sqrt(feature_count)))
        return TreeParameters(
            _UNLIMITED_DEPTH, max_features, uses_random_thresholds=self.forest == "extra-trees"
        )

    def _make_sample_weights(
        self, training_set: TreeTrainingSet, rng: np.random.Generator
    ) -> FloatArray:
        if self.forest == "extra-trees":
            return super()._make_sample_weights(training_set, rng)
        group_count = int(training_set.groups.max()) + 1
        bootstrap_counts = rng.multinomial(
            group_count, np.full(group_count, 1 / group_count), self.trees
        )
        return bootstrap_counts.take(training_set.groups, axis=1) * training_set.sample_weights
