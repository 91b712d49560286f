import numpy as np
import pytest
from scipy import stats

import gingham
from gingham.plugins.selectors.trees.boruta import compute_binomial_quantile, make_shadow_features
from support.classifiers import make_tree_training_set
from support.selection import make_marker_data, select_without_evaluation


@pytest.mark.parametrize("alpha", [0.2, 0.01, 1e-6])
def test_binomial_quantile_matches_scipy(alpha):
    for trial_count in (1, 7, 20, 50, 1000):
        cdf = stats.binom.cdf(np.arange(trial_count + 1), trial_count, 0.5)
        assert compute_binomial_quantile(trial_count, alpha) == (cdf < alpha).sum()


def test_feature_table_reports_decision_and_hit_rate():
    values, labels, markers = make_marker_data((30, 30), feature_count=20, effect=2)
    values[:, np.setdiff1d(range(20), markers)[0]] = 1
    result = select_without_evaluation(values, labels, "boruta")
    table = gingham.load(result.save("saved")).to_frame("features")
    is_confirmed = table["decision"] == "confirmed"
    assert set(np.flatnonzero(is_confirmed)) == set(result.features) == set(markers)
    assert table["hit_rate"][is_confirmed].min() > 0.9
    assert table["hit_rate"][table["decision"] == "rejected"].max() < 0.5
    assert len(select_without_evaluation(values, labels, "boruta", size=10).features) == 10


@pytest.mark.parametrize("shortlist", [None, 10])
def test_noise_features_are_rarely_confirmed(shortlist):
    labels, settings = np.arange(40) % 2, {"trees": 50, "shortlist": shortlist}
    datasets = np.random.default_rng(0).normal(size=(10, 40, 100))
    assert (
        sum(
            len(select_without_evaluation(values, labels, "boruta", **settings).features)
            for values in datasets
        )
        <= 4
    )


def test_replicates_cause_false_positives_only_without_groups():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(20), np.resize([3, 3, 5, 5], 20))
    datasets = rng.normal(size=(4, 20, 40))[:, groups] + rng.normal(0, 0.1, (4, len(groups), 40))
    grouped_count, ungrouped_count = (
        sum(
            len(
                select_without_evaluation(
                    values, groups % 2, "boruta", groups=declared_groups, trees=50
                ).features
            )
            for values in datasets
        )
        for declared_groups in (groups, "none")
    )
    assert grouped_count <= 2
    assert ungrouped_count > 20


def test_shadows_of_paired_samples_are_uncorrelated_with_the_class():
    labels, rng = np.arange(200) % 2, np.random.default_rng(0)
    shadows = make_shadow_features(
        make_tree_training_set(labels[:, None], labels, np.arange(200) // 2), 1, rng
    )
    assert len(shadows) == 5
    assert abs(np.corrcoef(labels, shadows)[0, 1:]).max() < 0.3


def test_too_few_rounds_for_any_decision_raises():
    message = r"boruta\.rounds: 12 .* set rounds to at least 13"
    with pytest.raises(gingham.GinghamError, match=message):
        select_without_evaluation(*make_marker_data()[:2], "boruta", rounds=12)
