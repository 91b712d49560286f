"""Small datasets and helpers for the tests of feature selection."""

import numpy as np
import pandas as pd

import gingham
from gingham.interfaces import Selector
from gingham.interfaces.feature_derivation import FeatureDeriver
from support import get_shared_path

SELECTORS = [entry.name for entry in gingham.methods("selector")]
DERIVING_SELECTORS = [
    entry.name for entry in gingham.methods("selector") if issubclass(entry.cls, FeatureDeriver)
]
DERIVING_SELECTORS.append("consensus-pca")
NON_DERIVING_SELECTORS = [name for name in SELECTORS if name not in DERIVING_SELECTORS]
"""The selectors whose panels consist of input features rather than derived features."""


class FixedOrderSelector(Selector):
    name, summary = "fixed-order", "Always rank the features in `order`."

    order: list[int]

    def rank(self, samples, labels, context):
        return np.array([samples.column_names.index(str(index)) for index in self.order])


def make_marker_data(class_sizes=(20, 20), feature_count=60, marker_count=4, effect=1.5, seed=0):
    """Return values with unequal feature scales, 0-based labels and the marker indices."""
    matrix, truth = gingham.datasets.planted_markers(
        samples=class_sizes,
        features=feature_count,
        markers=marker_count,
        effect=effect,
        correlation=0.3,
        seed=seed,
    )
    rng = np.random.default_rng(seed)
    values = matrix.values * rng.uniform(0.7, 1.4, feature_count) + rng.uniform(
        -5, 5, feature_count
    )
    return values, np.unique(truth.labels, return_inverse=True)[1], truth.markers


def make_xor_data(sample_count=120, feature_count=30, seed=0):
    """Return values, labels and marker indices of an XOR problem.

    The label is whether two markers have the same sign, so neither is informative by itself.
    """
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(sample_count, feature_count))
    markers = rng.choice(feature_count, 2, replace=False)
    signs = np.resize([[1, 1], [1, -1], [-1, -1], [-1, 1]], (sample_count, 2))
    values[:, markers] = signs + 0.4 * values[:, markers]
    return values, (signs.prod(axis=1) > 0).astype(int), np.sort(markers)


def select_without_evaluation(values, labels, method="anova", **parameters):
    """Run `gingham.select` without cross-validation or a significance test."""
    return gingham.select(values, labels, method, evaluate=None, test=None, **parameters)


def compute_z_scores(values, training_values=None):
    """Standardize `values` with the column means and standard deviations of `training_values`."""
    training_values = values if training_values is None else training_values
    return (values - training_values.mean(axis=0)) / training_values.std(axis=0)


def normalize_columns(columns):
    return columns / np.linalg.norm(columns, axis=0)


def assert_allclose_up_to_sign(actual, expected, atol=1e-8):
    """Assert that each column of `actual` is close to that of `expected` or to its negative."""
    signs = np.sign((actual * expected).sum(axis=0))
    np.testing.assert_allclose(actual * signs, expected, atol=atol)


def load_real_dataset(name):
    """Load a real dataset from the shared data directory."""
    return pd.read_csv(get_shared_path(f"data/select/{name}.csv.gz"), index_col=0)


def load_reference_table(name, **options):
    """Load a table of reference data or results from the shared directory."""
    return pd.read_csv(get_shared_path(f"reference/select/{name}.tsv"), sep="\t", **options)
