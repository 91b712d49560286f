"""Comparisons of sequential selection with reference implementations."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector, f_classif

import gingham
from gingham.selection import Design, Splits, Splitter
from support.selection import compute_z_scores, make_marker_data, select_without_evaluation


def compute_separation(values, labels, subset):
    """Return the ridge-regularized Mahalanobis criterion, trace(inv(within) @ between)."""
    standardized = compute_z_scores(values[:, list(subset)])
    means = np.array([standardized[labels == label].mean(axis=0) for label in labels])
    residuals = standardized - means
    within_scatter = residuals.T @ residuals + 0.1 * len(labels) * np.eye(len(subset))
    return np.trace(np.linalg.solve(within_scatter, means.T @ means))


@pytest.mark.parametrize("class_sizes", [(20, 25), (15, 15, 15)])
def test_mahalanobis_searches_match_reference_implementations(class_sizes):
    values, labels, _ = make_marker_data(class_sizes, feature_count=12, effect=1)
    added_features, remaining = [], set(range(12))
    while len(added_features) < 6:
        added_features.append(
            max(
                remaining - set(added_features),
                key=lambda feature: compute_separation(values, labels, [*added_features, feature]),
            )
        )
    while len(remaining) > 6:
        remaining.remove(
            max(
                remaining,
                key=lambda feature: compute_separation(values, labels, remaining - {feature}),
            )
        )
    assert (
        select_without_evaluation(values, labels, "sequential", size=6).features.tolist()
        == added_features
    )
    backward = select_without_evaluation(values, labels, "sequential", size=6, direction="backward")
    assert set(backward.features) == remaining


def test_floating_search_removes_a_feature_that_a_pair_makes_redundant():
    rng, labels = np.random.default_rng(0), np.arange(200) % 2
    values, common_noise = rng.normal(size=(200, 8)), rng.normal(0, 2, 200)
    values[:, 0] += 1.3 * labels
    values[:, 1], values[:, 2] = values[:, 1:3].T / 10 + common_noise + np.outer([1, -1], labels)
    best_pair = max(
        combinations(range(8), 2), key=lambda pair: compute_separation(values, labels, pair)
    )
    results = {
        direction: gingham.select(
            values, labels, "sequential", direction=direction, evaluate={"sizes": [2, 4]}, test=None
        )
        for direction in ("forward", "floating")
    }
    assert 0 in results["forward"].features
    assert set(results["floating"].features) == set(best_pair) == {1, 2}


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_lda_wrapper_matches_scikit_learn_on_the_same_folds(direction):
    values, labels, _ = make_marker_data((100, 100), feature_count=7, effect=0.6, seed=2)
    # Order the features so that both searches break ties in the same way.
    values = compute_z_scores(values)[:, np.argsort(-f_classif(values, labels)[0])]
    values = values if direction == "forward" else values[:, ::-1]
    design = Design(["0", "1"], labels, np.arange(200), 0 * labels)
    test_masks = Splitter(design, 0).create_inner_splits(Splits.from_labels(labels[None]), 5).test
    expected = SequentialFeatureSelector(
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.2),
        n_features_to_select=3,
        direction=direction,
        cv=[(np.flatnonzero(~is_test), np.flatnonzero(is_test)) for is_test in test_masks],
    ).fit(values, labels)
    result = select_without_evaluation(
        values, labels, "sequential", fitness="lda", direction=direction, size=3
    )
    assert sorted(result.features) == np.flatnonzero(expected.support_).tolist()
