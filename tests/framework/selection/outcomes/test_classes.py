"""The order of the classes, and samples without a label."""

import numpy as np
import pytest

import gingham
from gingham.selection.outcomes.classes import order_classes
from support.selection import make_marker_data, select_without_evaluation
from support.selection_analysis import BINARY_LABELS, FAST_SETTINGS, summarize_result


def test_positive_sets_the_class_that_sensitivity_refers_to(frame):
    default = gingham.select(frame, "class", size=1, test=None)
    flipped = gingham.select(frame, "class", size=1, test=None, evaluate={"positive": "Normal"})
    assert flipped.classes == ["tumor", "Normal"]
    assert flipped.performance["sensitivity"] == default.performance["specificity"]
    highest_mean_class = frame.groupby("class")[default.feature_names[0]].mean().idxmax()
    assert default.higher_in == flipped.higher_in == [highest_mean_class]


@pytest.mark.parametrize(
    "classes", [("non-cancer", "cancer"), ("-", "+"), ("pre", "post"), ("HC", "AD"), ("no", "yes")]
)
def test_control_name_is_the_negative_class_by_default(classes):
    assert select_without_evaluation(
        make_marker_data()[0], np.array(classes)[BINARY_LABELS * 1]
    ).classes == list(classes)


def test_unlabeled_samples_are_excluded_and_reported(frame):
    expected = gingham.select(frame.iloc[3:], "class", **FAST_SETTINGS)
    frame.iloc[:3, 0] = [None, "NA", ""]
    frame.to_csv("missing_labels.csv")
    for data in (frame, "missing_labels.csv"):
        result = gingham.select(data, "class", **FAST_SETTINGS)
        assert summarize_result(result) == summarize_result(expected)
        assert "3 sample(s) have no label and were excluded: s0, s1, s2." in result.notes


@pytest.mark.parametrize(
    ("control", "case"),
    [
        ("healthy control", "AD"),
        ("Solid Tissue Normal", "Primary Tumor"),
        ("DMSO", "cisplatin"),
        ("HealthyControl", "Asthma"),
        ("healthycontrols", "asthma"),
        ("non-tumor", "HCC"),
        ("nontumor", "HCC"),
        ("ctrl_1", "case_1"),
        ("siCtrl", "siBRCA1"),
        ("normal", "abnormal"),
        ("control", "uncontrolled"),
        ("normal", "non-small cell carcinoma"),
        ("tumor-adjacent", "non-small cell carcinoma"),
        ("normal", "triple negative"),
        ("older controls", "normal pressure hydrocephalus"),
        ("normotensive", "pre-eclampsia"),
        ("healthy", "not healthy"),
        ("WT vehicle", "WT drug"),
        ("negative control", "positive control"),
        ("ER-", "ER+"),
        ("untreated", "treated"),
        ("WT", "-/-"),
    ],
)
def test_label_with_a_control_word_is_not_positive_unless_requested(control, case):
    labels = [case, control] * 3
    assert order_classes(labels, None) == [control, case]
    assert order_classes(labels, control) == [case, control]
