"""Helpers for the tests of the classifiers and the tree selectors."""

import numpy as np
from sklearn.utils.class_weight import compute_sample_weight

from gingham.backends.numpy import NumpyBackend
from gingham.interfaces import Classifier
from gingham.plugins.classifiers.trees.structures import TreeTrainingSet
from gingham.registry import resolve_method
from gingham.selection import Panel


def compute_tree_scores(method_spec, values, labels, new_values, class_count=None):
    """Fit a tree classifier to `values` and `labels`, and return its scores of `new_values`."""
    class_indicator = np.eye(class_count or labels.max() + 1, dtype="f")[labels]
    classifier = resolve_method(Classifier, method_spec)
    fitted = classifier.fit(Panel(NumpyBackend(), values.astype("f")[None], class_indicator[None]))
    return classifier.scores(fitted, new_values[None], np)[0]


def make_tree_training_set(values, labels, groups):
    """Return a training set with equal sample weights."""
    transposed = np.ascontiguousarray(values.T, "f")
    return TreeTrainingSet(transposed, labels, labels.max() + 1, np.ones(len(labels)), groups)


def compute_sklearn_weights(labels, balanced=True):
    return compute_sample_weight("balanced" if balanced else None, labels)
