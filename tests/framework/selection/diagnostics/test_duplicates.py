"""The detection of replicates and near-duplicate samples."""

import numpy as np
import pandas as pd
import pytest
import yaml

import gingham
from support.selection import make_marker_data, select_without_evaluation
from support.selection_analysis import FAST_SETTINGS, summarize_result


def test_one_near_duplicate_pair_is_detected_among_many_samples():
    values, labels, _ = make_marker_data((150, 150), feature_count=60)
    values = np.vstack([values, values[200] + 0.01])
    notes = " ".join(gingham.select(values, [*labels, labels[200]], **FAST_SETTINGS).notes)
    assert "2 samples appear to be replicates, in 1 group(s): '200', '300'." in notes


def test_ungrouped_replicates_are_reported():
    values, labels, _ = make_marker_data()
    frame = pd.DataFrame(np.repeat(values, 2, axis=0)).assign(
        mouse=[f"m{i // 2}" for i in range(80)]
    )
    notes = " ".join(gingham.select(frame, np.repeat(labels, 2), **FAST_SETTINGS).notes)
    assert "'mouse' looks like groups" in notes
    assert "80 samples appear to be replicates, in 40 group(s)" in notes
    assert not gingham.select(frame, np.repeat(labels, 2), groups="mouse", **FAST_SETTINGS).notes


def test_unbalanced_replicates_in_few_pairs_are_not_treated_as_independent():
    blocks, min_p_values = np.repeat(np.arange(14), [3, 2] * 7), []
    for rng in map(np.random.default_rng, range(10)):
        values = rng.normal(size=(14, 200))[blocks] + rng.normal(0, 0.7, (35, 200))
        result = select_without_evaluation(values, blocks % 2, groups=blocks // 2, permutations=99)
        min_p_values.append(result.statistics["p_max_t"].min())
    assert sum(p <= 0.05 for p in min_p_values) <= 2


def test_independent_samples_of_few_sites_are_permuted_individually():
    values, labels, _ = make_marker_data((30, 30), feature_count=200, effect=2)
    evaluate = {"scheme": "leave-one-group-out", "sizes": [4]}
    assert (
        gingham.select(values, labels, groups=np.arange(60) % 3, evaluate=evaluate).p_value == 0.01
    )


def make_replicated_noise(subject_count=30):
    """Return the values, labels and subjects of shuffled triplicates without a class effect."""
    rng = np.random.default_rng(0)
    subjects = rng.permutation(3 * subject_count) // 3
    noise = rng.normal(0, 0.5, (len(subjects), 200))
    return rng.normal(size=(subject_count, 200))[subjects] + noise, subjects % 2, subjects


def test_inferred_groups_yield_the_result_of_declared_groups():
    values, labels, subjects = make_replicated_noise()
    inferred, declared, ungrouped = (
        gingham.select(values, labels, groups=groups, test={"replicates": 19}, permutations=0)
        for groups in (None, subjects, "none")
    )
    assert summarize_result(inferred) == summarize_result(declared)
    assert inferred.p_value == declared.p_value > 0.05
    assert ungrouped.passed


def test_inferred_groups_are_joined_with_declared_groups():
    values, labels, subjects = make_replicated_noise()
    # Subjects 0 and 2 are declared as one group, but only through one sample of each.
    groups = np.arange(90)
    groups[np.argmax(subjects == 2)] = np.argmax(subjects == 0)
    joined, expected = (
        gingham.select(values, labels, groups=group_argument, **FAST_SETTINGS)
        for group_argument in (groups, np.where(subjects == 2, 0, subjects))
    )
    assert summarize_result(joined) == summarize_result(expected)


@pytest.mark.parametrize(
    ("requested", "equivalent"),
    [
        ({"scheme": "leave-one-out"}, {"scheme": "leave-one-group-out"}),
        ({"outer": 20}, {"outer": 12}),
    ],
)
def test_explicit_splits_hold_out_inferred_groups(requested, equivalent):
    values, labels, subjects = make_replicated_noise(12)
    inferred, declared = (
        gingham.select(values, labels, groups=groups, evaluate={"sizes": [2], **splits}, test=None)
        for groups, splits in ((None, requested), (subjects, equivalent))
    )
    assert summarize_result(inferred) == summarize_result(declared)


def test_class_of_two_clusters_is_analyzed_with_a_warning():
    values, _, subjects = make_replicated_noise()
    notes = " ".join(gingham.select(values, subjects < 2, **FAST_SETTINGS).notes)
    assert "form fewer than 3 clusters" in notes
    assert "84 samples appear to be replicates, in 28 group(s)" in notes


@pytest.mark.parametrize("search", ["select", "bicluster"])
def test_saved_spec_lists_the_inferred_groups_and_repeats_the_run(search):
    values, labels, subjects = make_replicated_noise()
    frame = pd.DataFrame(values).add_prefix("g").add_prefix("s", axis="index")
    if search == "select":
        frame.assign(label=["", *labels[1:]]).to_csv("study.csv")
        result = gingham.select("study.csv", "label", **FAST_SETTINGS)
    else:
        frame.T.to_csv("study.csv")
        result = gingham.bicluster("study.csv", starts=5, test=None)
    groups = yaml.safe_load((result.save("saved") / "spec.yaml").read_text())["input"]["groups"]
    assert list(groups) == list(frame.index)
    assert len(set(zip(list(groups.values())[1:], subjects[1:], strict=True))) == 30
    (repeated,) = gingham.run("saved/spec.yaml").values()
    pd.testing.assert_frame_equal(repeated.to_frame(), result.to_frame())
