"""The inputs and the output of the tree builder. This module does not import numba."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.selection import Panel


class TreeTrainingSet(NamedTuple):
    """The training data of one fit.

    Attributes
    ----------
    values : FloatArray of shape (feature_count, row_count)
        C-contiguous float32 values.
    labels : IntArray of shape (row_count,)
    class_count : int
    sample_weights : FloatArray of shape (row_count,)
    groups : IntArray of shape (row_count,)
        The group of each row, numbered consecutively from 0.
    """

    values: FloatArray
    labels: IntArray
    class_count: int
    sample_weights: FloatArray
    groups: IntArray

    @property
    def independent_sample_count(self) -> int:
        """The number of rows, where a single-class group counts once, as it contains replicates."""
        counts = np.zeros((self.groups.max() + 1, self.class_count), int)
        np.add.at(counts, (self.groups, self.labels), 1)
        group_sizes = counts.sum(axis=1)
        return int(np.where(counts.max(axis=1) == group_sizes, 1, group_sizes).sum())


def iterate_training_sets(panel: Panel, balanced: bool) -> Iterator[TreeTrainingSet]:
    """Yield the training set of each fit in `panel`.

    Parameters
    ----------
    panel : Panel
        Without a `source`, each row is a separate group.
    balanced : bool
        Whether the sample weights have the same total in each class.

    Yields
    ------
    TreeTrainingSet
    """
    fit_count, row_count, class_count = panel.members.shape
    groups = np.broadcast_to(np.arange(row_count), (fit_count, row_count))
    if panel.source is not None:
        groups = panel.source[0].samples.units[panel.source[0].row_indices]
    labels = panel.members.argmax(axis=2)
    weights = panel.compute_sample_weights(balanced).astype(float)
    for fit_index in range(fit_count):
        values = np.ascontiguousarray(panel.values[fit_index].T, np.float32)
        group_codes = np.unique(groups[fit_index], return_inverse=True)[1]
        yield TreeTrainingSet(
            values, labels[fit_index], class_count, weights[fit_index], group_codes
        )


class TreeParameters(NamedTuple):
    """The hyperparameters of the tree builder.

    Attributes
    ----------
    max_depth : int
    max_features : int
        The number of features sampled at each node. 0 evaluates all features, in order.
    uses_random_thresholds : bool
        Whether to evaluate one random threshold per feature (extremely randomized trees) instead
        of all thresholds.
    uses_gini : bool
        Whether the impurity is the Gini index instead of the entropy.
    min_samples_leaf : int
    uses_boosting : bool
        Whether to train the trees sequentially by AdaBoost.
    split_penalty : float
        Subtracted from each split's weighted gain. A node whose weighted entropy does not exceed
        it stays a leaf.
    """

    max_depth: int
    max_features: int = 0
    uses_random_thresholds: bool = False
    uses_gini: bool = False
    min_samples_leaf: int = 1
    uses_boosting: bool = False
    split_penalty: float = 0.0

    def compute_max_node_count(self, row_count: int) -> int:
        """Return an upper bound on the number of nodes in a tree of `row_count` rows."""
        return 2 * min(row_count, 1 << min(self.max_depth, row_count.bit_length())) - 1


class TreeArrays(NamedTuple):
    """The nodes of one or more binary trees, in flat arrays.

    Attributes
    ----------
    roots : IntArray of shape (tree_count,)
        The node index of each tree's root.
    features : IntArray of shape (node_count,)
        The feature that each node splits on, or -1 for a leaf.
    thresholds : FloatArray of shape (node_count,)
        A sample is assigned to the right child if its value is above the threshold.
    children : IntArray of shape (node_count,)
        The index of the left child. The right child has the next index.
    votes : FloatArray of shape (node_count, class_count)
        A sample's class scores are the sum of the votes of the leaves that it reaches.
    gains : FloatArray of shape (node_count,)
        The impurity decrease, times the node's fraction of the sample weight and its tree's
        fraction of the estimator weight.
    """

    roots: IntArray
    features: IntArray
    thresholds: FloatArray
    children: IntArray
    votes: FloatArray
    gains: FloatArray

    @classmethod
    def from_ensembles(cls, ensembles: list[Self]) -> Self:
        """Concatenate `ensembles`, offsetting their node indices."""
        shifted, offset = [], 0
        for ensemble in ensembles:
            shifted.append(
                ensemble._replace(
                    roots=ensemble.roots + offset, children=ensemble.children + offset
                )
            )
            offset += len(ensemble.features)
        return cls(*map(np.concatenate, zip(*shifted, strict=True)))

    def compute_importances(self, feature_count: int) -> FloatArray:
        """Compute the mean decrease in impurity of each feature.

        Parameters
        ----------
        feature_count : int

        Returns
        -------
        FloatArray of shape (feature_count,)
            The sum of `gains` over the nodes that split on each feature.
        """
        return np.bincount(self.features + 1, self.gains, feature_count + 1)[1:]
