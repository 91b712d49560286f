"""Chains, compared with their steps run separately."""

import pytest

import gingham
from support.selection import make_marker_data, select_without_evaluation


@pytest.mark.parametrize("second_step", ["svm-rfe", "relieff", "lasso", "sequential", "wilcoxon"])
def test_chain_equals_its_second_step_on_the_first_steps_panel(second_step):
    values, labels, _ = make_marker_data(feature_count=120, effect=1)
    first_panel = select_without_evaluation(values, labels, "t-test", size=25).features
    expected = first_panel[
        select_without_evaluation(values[:, first_panel], labels, second_step, size=6).features
    ]
    steps = [{"method": "t-test", "size": 25}, {"method": second_step, "size": 6}]
    assert (
        select_without_evaluation(values, labels, "chain", steps=steps).features.tolist()
        == expected.tolist()
    )


def test_chain_evaluates_no_size_above_the_intermediate_panel_size():
    steps = [{"method": "anova", "size": 25}, "svm-rfe"]
    result = gingham.select(*make_marker_data()[:2], "chain", steps=steps, test=None)
    assert result.size_curve["size"] == [2, 5, 10, 20]
    assert not any("constant" in note for note in result.notes)
