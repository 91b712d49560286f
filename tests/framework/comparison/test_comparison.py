"""Comparison of selectors on the same cross-validation folds."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml

import gingham
from gingham.comparison.selectors.differences import (
    adjust_p_values_holm,
    compute_paired_differences,
)
from gingham.pipeline.schemas import render_schema
from gingham.selection.assessment import runtime_estimate
from support.selection import make_marker_data, make_xor_data

SIZES = {"sizes": [2, 5]}


@pytest.fixture
def data_path():
    values, labels, _ = make_marker_data()
    pd.DataFrame(values).add_prefix("f").assign(kind=labels).to_csv("data.csv", index=False)
    return "data.csv"


def test_each_panel_equals_a_separate_select_run():
    values, labels, _ = make_marker_data((12, 12), effect=1)
    values, labels, groups = (array.repeat(2, axis=0) for array in (values, labels, np.arange(24)))
    methods = ["anova", "pca", "shrunken-centroids", {"method": "anova", "size": 3}]
    comparison = gingham.compare(values, labels, methods, groups=groups, seed=4)
    assert list(comparison.panels) == ["anova", "pca", "shrunken-centroids", "anova 2"]
    table = comparison.to_frame().set_index("method")
    assert table.balanced_accuracy.is_monotonic_decreasing
    for label, method in zip(comparison.panels, methods, strict=True):
        expected = gingham.select(values, labels, method, groups=groups, seed=4, test=None)
        assert comparison[label].summary().splitlines()[:8] == expected.summary().splitlines()[:8]
        assert table.loc[label, "size"] == len(expected.features)
        assert comparison[label].predict(values).tolist() == expected.predict(values).tolist()
    expected_differences = table.balanced_accuracy - table.balanced_accuracy["anova"]
    np.testing.assert_allclose(table.difference.fillna(0), expected_differences, atol=1e-12)
    assert len(comparison.to_frame("differences")) == 6


def test_summary_names_only_significant_differences():
    methods = {"t": "t-test", "F": "anova", "joint": "relieff"}
    evaluate = SIZES | {"classifier": "knn"}
    comparison = gingham.compare(*make_xor_data()[:2], methods, evaluate=evaluate)
    expected = "Significantly better than t: joint. No other method differs significantly"
    assert expected in comparison.summary()


def make_predictions(is_correct, labels):
    return {"label": labels, "scores": np.eye(2)[np.where(is_correct, labels, 1 - labels)]}


def test_paired_interval_matches_its_formula_and_is_invariant_to_replicated_samples():
    labels = np.repeat([0, 1], [30, 10])
    first, second = np.random.default_rng(0).random((2, 40)) < 0.7
    predictions = {"a": make_predictions(first, labels), "b": make_predictions(second, labels)}
    (paired,) = compute_paired_differences(predictions, np.arange(40))
    by_class = [(1.0 * second - first)[labels == label] for label in (0, 1)]
    variance = sum(values.var() / len(values) + 1 / len(values) ** 2 for values in by_class) / 4
    assert paired.difference == pytest.approx(np.mean([values.mean() for values in by_class]))
    assert paired.high - paired.difference == pytest.approx(1.959964 * (2 * variance) ** 0.5)
    replicated_predictions = {
        method: make_predictions(np.tile(is_correct, 3), np.tile(labels, 3))
        for method, is_correct in (("a", first), ("b", second))
    }
    (replicated,) = compute_paired_differences(replicated_predictions, np.tile(np.arange(40), 3))
    assert replicated.high == pytest.approx(paired.high)


def test_holm_adjustment_matches_a_worked_example():
    adjusted = adjust_p_values_holm([0.01, 0.04, 0.03, 0.005])
    assert adjusted == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_null_scores_are_the_maximum_over_methods_on_permuted_labels():
    values, labels, _ = make_marker_data(effect=1)
    settings = {"evaluate": SIZES, "test": {"replicates": 19, "stop_early": False}}
    comparison = gingham.compare(values, labels, ["anova", "relieff"], **settings)
    panels = [gingham.select(values, labels, name, **settings) for name in comparison.panels]
    max_scores = np.max([panel.test.null_scores for panel in panels], axis=0)
    assert comparison.test.null_scores == max_scores.tolist()
    assert comparison.p_values["relieff"] == (1 + (max_scores >= panels[1].score - 1e-6).sum()) / 20


def test_cli_writes_a_loadable_and_reproducible_result(cli, data_path):
    exit_code, stdout, stderr = cli(
        *("compare", data_path, "--labels", "kind", "--method", "anova,svm-rfe"),
        *("--method", "{method: chain, steps: [pca, fisher-lda]}"),
        *("--set", "svm-rfe.step=0.5", "--set", "evaluate.sizes=2,5"),
    )
    assert (exit_code, stderr) == (0, "")
    assert "difference from anova" in stdout
    loaded, spec = gingham.load("results"), yaml.safe_load(Path("results/spec.yaml").read_text())
    assert spec["analyses"]["compare"]["compare"]["svm-rfe"]["step"] == 0.5
    jsonschema.validate(spec, json.loads(render_schema("spec")))
    result_json = json.loads(Path("results/result.json").read_text())
    jsonschema.validate(result_json, json.loads(render_schema("result")))
    assert "Paired differences from anova" in Path("results/report.html").read_text()
    assert len(loaded.plot().axes) == 5
    rerun = gingham.run("results/spec.yaml")["compare"]
    first, second = (result.to_frame().drop(columns="seconds") for result in (loaded, rerun))
    pd.testing.assert_frame_equal(first, second)
    loaded["chain"].save("single")
    assert gingham.run("single/spec.yaml")["compare"].performance == loaded["chain"].performance


def test_two_class_methods_are_skipped_with_a_note():
    comparison = gingham.compare(
        *make_marker_data((9, 9, 9))[:2], ["anova", "t-test", "pls"], evaluate=SIZES
    )
    assert list(comparison.panels) == ["anova", "pls"]
    assert "only two classes: t-test" in comparison.summary()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "anova"], "pass 2 to 200"),
        (["--method", "anova,lasoo"], "did you mean 'lasso'"),
        (["--method", "[]"], "should be a name"),
        (["--set", "size=5"], "prefix it with the method's name"),
        (["--set", "lasso.step=5"], "lasso: unknown parameter 'step'"),
    ],
)
def test_invalid_options_print_a_one_line_error(cli, data_path, options, message):
    exit_code, _, stderr = cli("compare", data_path, "--labels", "kind", *options)
    assert (exit_code, stderr.count("\n")) == (1, 1)
    assert message in stderr


def test_long_run_prints_a_runtime_estimate_and_the_panel_before_the_test(
    cli, data_path, monkeypatch
):
    command = "select", data_path, "--labels", "kind", "--replicates", "39"
    monkeypatch.setattr(runtime_estimate, "MIN_WARNING_SECONDS", np.inf)
    assert cli(*command)[2] == ""
    monkeypatch.setattr(runtime_estimate, "MIN_WARNING_SECONDS", 0)
    first, second, *_, last = cli(*command)[2].splitlines()
    assert first.startswith("anova will take about ")
    assert "each of 39 permutations" in first
    assert "--test none" in first
    assert second.startswith("anova selected")
    assert last.startswith("Running the permutation test")
    stderr = cli("compare", data_path, "--labels", "kind", "--method", "anova,pca")[2]
    assert stderr.startswith("The comparison will take about ")


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(0.234, "0.23 s"), (94, "94 s"), (1234, "21 minutes"), (9e4, "25 hours")],
)
def test_runtime_estimate_has_two_significant_digits(seconds, expected):
    assert runtime_estimate.format_duration(seconds) == expected
