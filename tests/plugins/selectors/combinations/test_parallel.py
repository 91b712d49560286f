"""Parallel combinations, compared with their base selectors run separately."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB

import gingham
from gingham.plugins.selectors.wrappers.accuracy import assign_inner_folds
from support.selection import (
    FixedOrderSelector,
    compute_z_scores,
    make_marker_data,
    select_without_evaluation,
)

BASE_SELECTORS = ["anova", "relieff", "svm-rfe"]


def select_panels(values, labels, size):
    return [
        select_without_evaluation(values, labels, name, size=size).features.tolist()
        for name in BASE_SELECTORS
    ]


def test_error_names_the_two_class_base_selector():
    with pytest.raises(gingham.GinghamError, match="t-test compares two classes"):
        select_without_evaluation(
            *make_marker_data((9, 9, 9))[:2], "vote", selectors=["anova", "t-test"]
        )


@pytest.mark.parametrize("at_least", [1, 2, 3, None])
def test_vote_keeps_features_selected_by_k_of_m_selectors(at_least):
    values, labels, _ = make_marker_data(effect=1)
    votes = Counter(feature for panel in select_panels(values, labels, 10) for feature in panel)
    result = select_without_evaluation(
        values, labels, "vote", selectors=BASE_SELECTORS, top=10, at_least=at_least
    )
    expected = {feature: count for feature, count in votes.items() if count >= (at_least or 2)}
    assert dict(zip(result.features, result.feature_scores, strict=True)) == expected
    assert result.feature_scores == sorted(result.feature_scores, reverse=True)


def test_at_least_above_the_selector_count_raises():
    with pytest.raises(
        gingham.GinghamError, match=r"at_least=4 exceeds the number of selectors \(3\)"
    ):
        select_without_evaluation(
            *make_marker_data()[:2], "vote", selectors=BASE_SELECTORS, at_least=4
        )


def test_transformation_votes_for_its_input_features():
    values, labels, markers = make_marker_data((40, 40), effect=2.5)
    result = select_without_evaluation(
        values, labels, "vote", selectors=["fisher-lda", "pls"], top=4
    )
    assert set(result.features) == set(markers)


def test_rank_aggregation_returns_the_stationary_distribution_of_mc4():
    values, labels, _ = make_marker_data(effect=1)
    panels = select_panels(values, labels, 8)
    union = sorted({feature for panel in panels for feature in panel})
    rank_tables = [
        {feature: panel.index(feature) if feature in panel else 99 for feature in union}
        for panel in panels
    ]
    transitions = np.zeros((len(union), len(union)))
    for i, source in enumerate(union):
        for j, destination in enumerate(union):
            margin = sum(np.sign(ranks[source] - ranks[destination]) for ranks in rank_tables)
            transitions[i, j if margin > 0 else i] += 1 / len(union)
    expected = np.linalg.matrix_power(0.95 * transitions + 0.05 / len(union), 4096)[0]
    result = select_without_evaluation(
        values, labels, "rank-aggregation", selectors=BASE_SELECTORS, top=8, size=60
    )
    assert dict(zip(result.features, result.feature_scores, strict=True)) == pytest.approx(
        dict(zip(union, expected, strict=True))
    )


def test_rank_aggregation_follows_the_majority_and_not_the_mean_rank():
    orders = [[0, 1, 2, 3, 4], [0, 1, 2, 3, 4], [1, 2, 3, 4, 0]]
    selectors = [FixedOrderSelector(order=order) for order in orders]
    result = select_without_evaluation(
        *make_marker_data()[:2], "rank-aggregation", selectors=selectors, size=5
    )
    assert result.features.tolist() == [0, 1, 2, 3, 4]


def test_weighted_score_matches_chans_formula():
    values, labels, _ = make_marker_data(effect=1)
    selectors = [{"method": "anova", "size": 4}, "relieff", "svm-rfe"]
    panels = [
        select_without_evaluation(values, labels, size=4).features,
        *select_panels(values, labels, 8)[1:],
    ]
    folds = PredefinedSplit(assign_inner_folds(labels, np.arange(40), 2, 5, seed=0))
    estimators = GaussianNB(), LogisticRegression(alpha=5)
    expected = Counter()
    for panel, estimator in product(panels, estimators):
        predicted = cross_val_predict(
            estimator, compute_z_scores(values)[:, panel], labels, cv=folds
        )
        expected.update(dict.fromkeys(panel, (predicted == labels).mean() / len(panel)))
    classifiers = [{"method": "naive-bayes", "smoothing": 1e-9}, "logistic"]
    settings = {"selectors": selectors, "top": 8, "classifiers": classifiers, "size": 60}
    result = select_without_evaluation(values, labels, "weighted-score", **settings)
    assert dict(zip(result.features, result.feature_scores, strict=True)) == pytest.approx(expected)


def test_consensus_pca_is_pca_of_the_union():
    values, labels, _ = make_marker_data(effect=1)
    union = sorted({feature for panel in select_panels(values, labels, 10) for feature in panel})
    variance_ratios = PCA().fit(compute_z_scores(values[:, union])).explained_variance_ratio_
    result = select_without_evaluation(
        values, labels, "consensus-pca", selectors=BASE_SELECTORS, top=10, least_share=0.03
    )
    np.testing.assert_allclose(result.feature_scores, variance_ratios[variance_ratios >= 0.03])
    assert result.derived.sources == list(map(str, union))


@pytest.mark.parametrize("selector", ["fisher-lda", "nca", {"method": "pca", "size": 2}], ids=str)
def test_transformation_votes_for_top_features_regardless_of_its_size(selector):
    assert (
        len(
            select_without_evaluation(
                *make_marker_data()[:2], "vote", selectors=[selector], top=5
            ).features
        )
        == 5
    )


def test_empty_panel_of_derived_features_casts_no_votes():
    empty_chain = {"method": "chain", "steps": ["pca", {"method": "lasso", "penalty": 5}]}
    assert not len(
        select_without_evaluation(*make_marker_data()[:2], "vote", selectors=[empty_chain]).features
    )


def test_vote_caps_top_when_there_are_few_features():
    values, labels, markers = make_marker_data(feature_count=16, effect=3)
    assert set(select_without_evaluation(values, labels, "vote").features) == set(markers)
