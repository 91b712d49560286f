"""The half-samples and the error bound of stability selection."""

from collections import Counter

import numpy as np
import pytest

from gingham.interfaces import Selector
from support.selection import compute_z_scores, make_marker_data, select_without_evaluation


def test_stability_selection_uses_complementary_halves_without_splitting_groups():
    calls = []

    class RecordingSelector(Selector):
        name, summary = "recording", "Rank by the difference of class means."

        def rank(self, samples, labels, context):
            order = np.argsort(-abs((labels - labels.mean()) @ compute_z_scores(samples.values)))
            calls.append((Counter(samples.row_annotations["groups"]), order[:5]))
            return order

    values, labels, _ = make_marker_data((12, 12), effect=2)
    values, labels, groups = (array.repeat(2, axis=0) for array in (values, labels, np.arange(24)))
    settings = {"selector": RecordingSelector(), "pairs": 10, "top": 5, "groups": groups}
    result = select_without_evaluation(values, labels, "stability-selection", **settings)
    assert len(calls) == 20
    for (first, _), (second, _) in zip(calls[::2], calls[1::2], strict=True):
        assert first + second == Counter(map(str, groups))
        assert len(first) == len(second) == 12
    counts = Counter(np.concatenate([panel for _, panel in calls]))
    expected = {feature: count / 20 for feature, count in counts.items() if count >= 12}
    assert dict(zip(result.features, result.feature_scores, strict=True)) == expected
    assert result.details["stability_selection"]["false_selections"] == pytest.approx(25 / 12)


@pytest.mark.parametrize("bound", [0.5, 2])
def test_stability_selection_satisfies_its_false_selection_bound(bound):
    false_counts, true_counts = [], []
    for seed in range(20):
        values, labels, markers = make_marker_data((30, 30), feature_count=400, seed=seed)
        result = select_without_evaluation(
            values, labels, "stability-selection", false_selections=bound
        )
        assert result.details["stability_selection"]["false_selections"] <= bound
        false_counts.append(len(set(result.features) - set(markers)))
        true_counts.append(len(result.features) - false_counts[-1])
    assert np.mean(false_counts) <= bound
    assert np.mean(true_counts) > 3


def test_prior_may_name_a_feature_that_a_fold_has_dropped():
    values, labels, markers = make_marker_data((30, 30), effect=3)
    values[:, 0] = 1
    selector = {"method": "lasso", "prior": {"0": 2, str(markers[0]): 0}}
    result = select_without_evaluation(
        values, labels, "stability-selection", selector=selector, pairs=5
    )
    assert set(result.features) == set(markers[1:])


def test_stability_selection_reports_no_bound_after_a_filter():
    steps = [{"method": "anova", "size": 20}, "stability-selection"]
    result = select_without_evaluation(*make_marker_data()[:2], "chain", steps=steps)
    assert result.details["stability_selection"]["false_selections"] is None
