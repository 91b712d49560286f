import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier

import gingham
from gingham.selection import Design, Splits, Splitter
from support.classifiers import compute_sklearn_weights, compute_tree_scores
from support.selection import make_marker_data, make_xor_data, select_without_evaluation

METHODS = ["decision-tree", "boosting", "tree-ensemble", "boruta"]


def compute_importances(values, labels, method, **parameters):
    """Return the selector's score of every feature, which is 0 for an unranked feature."""
    result, importances = (
        select_without_evaluation(values, labels, method, size=values.shape[1], **parameters),
        0 * values[0],
    )
    importances[result.features] = result.feature_scores
    return importances


@pytest.mark.parametrize("impurity", ["entropy", "gini"])
@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize(
    ("class_sizes", "decimals"), [((170, 110), 9), ((90, 140, 70), 0)], ids=str
)
def test_decision_tree_matches_scikit_learn(class_sizes, decimals, balanced, impurity):
    values, labels, _ = make_marker_data(class_sizes, feature_count=12, effect=0.6)
    values = values.round(decimals)
    # The limits avoid small nodes, whose tied splits scikit-learn chooses between at random.
    estimator = DecisionTreeClassifier(criterion=impurity, max_depth=4, min_samples_leaf=20)
    estimator.fit(values, labels, compute_sklearn_weights(labels, balanced))
    settings = {"impurity": impurity, "depth": 4, "smallest_leaf": 20, "balanced": balanced}
    expected = estimator.tree_.compute_feature_importances(normalize=False)
    actual = compute_importances(values, labels, "decision-tree", **settings)
    np.testing.assert_allclose(actual, expected, atol=1e-6)
    new_values = values + np.random.default_rng(0).normal(size=values.shape)
    votes = compute_tree_scores({"method": "decision-tree", **settings}, values, labels, new_values)
    np.testing.assert_allclose(votes, estimator.predict_proba(new_values), atol=1e-6)


def test_importances_of_fully_grown_trees_sum_to_the_class_entropy():
    values, labels, _ = make_marker_data((50, 30, 20), effect=0.5)
    for method, settings in [
        ("decision-tree", {"smallest_leaf": 1}),
        ("tree-ensemble", {"discount": False, "trees": 5}),
    ]:
        total = compute_importances(values, labels, method, balanced=False, **settings).sum()
        assert total == pytest.approx(stats.entropy([50, 30, 20], base=2), abs=1e-5)


@pytest.mark.parametrize("depth", [1, 2])
def test_boosting_matches_scikit_learn_adaboost(depth):
    values, labels, _ = make_marker_data((150, 100), feature_count=10, effect=0.5)
    estimator = AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=depth), n_estimators=30 // depth**2
    )
    estimator.fit(values, labels, compute_sklearn_weights(labels))
    settings = {"rounds": estimator.n_estimators, "depth": depth}
    actual = compute_importances(values, labels, "boosting", **settings)
    np.testing.assert_allclose(actual, estimator.feature_importances_, atol=1e-5)
    votes = compute_tree_scores({"method": "boosting", **settings}, values, labels, values + 0.3)
    margins = 2 * (votes[:, 1] - votes[:, 0])
    np.testing.assert_allclose(margins, estimator.decision_function(values + 0.3), atol=1e-5)


@pytest.mark.parametrize(
    ("forest", "estimator_type"),
    [("extra-trees", ExtraTreesClassifier), ("random-forest", RandomForestClassifier)],
)
def test_forests_match_scikit_learn_in_expectation(forest, estimator_type):
    values, labels, _ = make_marker_data((45, 35), feature_count=16, effect=1)
    estimator = estimator_type(400, criterion="entropy", random_state=0).fit(values, labels)
    tree_importances = np.array(
        [tree.tree_.compute_feature_importances(normalize=False) for tree in estimator]
    )
    settings = {"forest": forest, "trees": 4000, "balanced": False}
    actual = compute_importances(values, labels, "tree-ensemble", discount=False, **settings)
    assert abs((actual - tree_importances.mean(axis=0)) / stats.sem(tree_importances)).max() < 3.5
    new_values = values + np.random.default_rng(0).normal(size=values.shape)
    votes = compute_tree_scores({"method": "tree-ensemble", **settings}, values, labels, new_values)
    assert abs(votes - estimator.predict_proba(new_values)).mean() < 0.025


def test_discount_is_log2_of_the_independent_sample_count():
    labels = np.arange(32) % 2
    for groups, sample_count in [(None, 32), (np.arange(32) % 8, 8), (np.arange(32) // 8, 32)]:
        result = select_without_evaluation(
            labels[:, None] * 1.0, labels, "tree-ensemble", groups=groups, trees=3
        )
        assert result.feature_scores == pytest.approx([1 - np.log2(sample_count) / sample_count])


@pytest.mark.parametrize("method", METHODS[:3])
def test_panel_size_follows_the_one_standard_error_rule(method):
    """Geurts et al. choose the smallest panel within one standard error of the best accuracy."""
    values, labels, _ = make_marker_data(
        (40, 40), feature_count=30, marker_count=10, effect=0.9, seed=1
    )
    sizes, design = [1, 2, 4, 8, 16], Design(["0", "1"], labels, np.arange(80), 0 * labels)
    inner_splits = Splitter(design, 0).create_inner_splits(Splits.from_labels(labels[None]), 5)

    def compute_accuracy(is_test, size):
        result = select_without_evaluation(values[~is_test], labels[~is_test], method, size=size)
        return balanced_accuracy_score(labels[is_test], result.predict(values[is_test]))

    accuracies = np.array(
        [[compute_accuracy(is_test, size) for size in sizes] for is_test in inner_splits.test]
    )
    means = accuracies.mean(axis=0)
    size_index = np.argmax(means >= means.max() - stats.sem(accuracies[:, means.argmax()]) - 1e-9)
    result = gingham.select(
        values, labels, method, evaluate={"sizes": sizes, "outer": 2}, test=None
    )
    assert result.classifier == method
    expected = select_without_evaluation(values, labels, method, size=sizes[size_index])
    assert result.feature_names == expected.feature_names


@pytest.mark.parametrize("seed", range(3))
def test_forests_recover_interacting_markers_and_stumps_do_not(seed):
    values, labels, markers = make_xor_data(seed=seed)
    assert set(select_without_evaluation(values, labels, "tree-ensemble", size=2).features) == set(
        markers
    )
    assert set(select_without_evaluation(values, labels, "boruta").features) == set(markers)
    for method in ("t-test", "boosting"):
        assert not set(select_without_evaluation(values, labels, method, size=2).features) & set(
            markers
        )


def test_forest_predicts_from_interacting_markers():
    values, labels, markers = make_xor_data()
    result = gingham.select(values, labels, "tree-ensemble", test=None)
    assert set(result.features) == set(markers)
    assert result.performance["balanced_accuracy"] > 0.9


@pytest.mark.parametrize("method", METHODS)
def test_held_out_scores_are_independent_of_the_thread_count(method):
    values, labels, _ = make_marker_data((9, 12, 10), feature_count=8, effect=2)
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    settings = {"evaluate": {"scheme": "bootstrap", "repeats": 4}, "size": 3, "test": None}
    settings |= {"trees": 20, "forest": "random-forest"} if method in METHODS[2:] else {}
    serial, parallel = (
        gingham.select(
            values, labels, method, backend={"method": "numpy", "threads": thread_count}, **settings
        )
        for thread_count in (1, 2)
    )
    np.testing.assert_array_equal(serial.held_out["scores"], parallel.held_out["scores"])
