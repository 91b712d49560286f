import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier

from gingham.plugins.classifiers.trees.classifiers import TreeEnsembleClassifier
from support.classifiers import compute_sklearn_weights, compute_tree_scores, make_tree_training_set
from support.selection import make_marker_data


def test_multiclass_boosting_is_one_versus_rest():
    values, labels, _ = make_marker_data((60, 40, 50), feature_count=10, effect=0.5)
    votes = compute_tree_scores({"method": "boosting", "rounds": 10}, values, labels, values)
    for label in range(3):
        estimator = AdaBoostClassifier(n_estimators=10).fit(
            values, labels == label, compute_sklearn_weights(labels)
        )
        expected = estimator.decision_function(values)
        np.testing.assert_allclose(4 * votes[:, label] - 2, expected, 0, 1e-5)


def test_balanced_forest_does_not_favor_the_majority_class():
    rng = np.random.default_rng(0)
    values, labels, new_values = (
        rng.normal(size=(200, 9)),
        np.arange(200) // 160,
        rng.normal(size=(300, 9)),
    )
    votes = compute_tree_scores("tree-ensemble", values, labels, new_values)
    assert votes.mean(axis=0) == pytest.approx([0.5, 0.5], abs=0.08)


def test_random_forest_bootstraps_entire_groups():
    rng, groups = np.random.default_rng(0), np.arange(40) // 2
    forest = TreeEnsembleClassifier(forest="random-forest", trees=20)
    trees = forest.fit_trees(
        make_tree_training_set(rng.normal(size=(40, 3)), np.arange(40) % 2, groups), rng
    )
    np.testing.assert_allclose(trees.votes[trees.roots], 0.5 / 20)  # Each group has both classes.


@pytest.mark.parametrize("classifier", ["decision-tree", "boosting", "tree-ensemble"])
def test_class_without_training_samples_is_never_predicted(classifier):
    values, labels, _ = make_marker_data(feature_count=5)
    scores = compute_tree_scores(classifier, values, 2 * labels, values, 3)
    assert set(scores.argmax(axis=1)) == {0, 2}
    scores = compute_tree_scores(classifier, values, 0 * labels + 1, values, 2)
    assert (scores.argmax(axis=1) == 1).all()
    assert np.isfinite(compute_tree_scores(classifier, 0 * values, labels, values)).all()
