"""Complete selection analyses: significance, backends, specs and the command line."""

import numpy as np
import pytest

import gingham
from support.selection import SELECTORS, load_real_dataset, make_marker_data


def count_significant_runs(run_count, make_arguments):
    settings = {
        "evaluate": {"sizes": [2, 10], "inner": 3},
        "test": {"replicates": 19, "alpha": 0.1},
    }
    argument_sets = (
        make_arguments(np.random.default_rng(seed)) | settings for seed in range(run_count)
    )
    return sum(gingham.select(**arguments, permutations=0).passed for arguments in argument_sets)


def test_p_value_is_calibrated_on_noise_with_30_samples():
    def make_noise(rng):
        return {"data": rng.normal(size=(30, 50)), "labels": np.arange(30) < 12}

    assert 3 <= count_significant_runs(100, make_noise) <= 17


def test_batch_effect_is_significant_only_if_batches_is_omitted():
    labels, batches = np.arange(40) < 20, np.roll(np.arange(40) < 20, 4)

    def make_batch_effect(rng):
        return {"data": rng.normal(size=(40, 50)) + 2 * batches[:, None], "labels": labels}

    assert count_significant_runs(10, make_batch_effect) >= 9
    assert (
        count_significant_runs(40, lambda rng: make_batch_effect(rng) | {"batches": batches}) <= 8
    )
    result = gingham.select(
        **make_batch_effect(np.random.default_rng(0)), batches=batches, test=None
    )
    assert result.batch_baseline["balanced_accuracy"] == pytest.approx(0.8)


def test_permutation_test_repeats_the_search_without_an_evaluation():
    values, labels, markers = make_marker_data(effect=2)
    assert gingham.select(values, labels, evaluate=None, size=4).p_value == 0.01
    noise = np.delete(values, markers, axis=1)
    assert not gingham.select(noise, labels, evaluate=None, size=4).passed


@pytest.mark.parametrize(
    ("name", "min_accuracy"),
    [("colon_alon", 0.82), ("golub", 0.94), ("srbct_khan", 0.95), ("arcene", 0.74)],
)
def test_defaults_reach_the_documented_accuracy(name, min_accuracy):
    data = load_real_dataset(name).drop(columns="split", errors="ignore")
    runs = [gingham.select(data, "class", test=None, seed=seed) for seed in range(5)]
    assert np.mean([run.performance["balanced_accuracy"] for run in runs]) >= min_accuracy


@pytest.mark.parametrize("method", ["anova", "wilcoxon", "svm-rfe", "lasso", "relieff"])
def test_result_is_independent_of_thread_count_and_batch_size(method):
    values, labels, _ = make_marker_data(effect=1)
    test = {"replicates": 4, "alpha": 0.2, "stop_early": False}
    first, second = (
        gingham.select(values, labels, method, test=test, backend={"method": "numpy", **settings})
        for settings in ({"threads": 1, "batch_megabytes": 0.01}, {"threads": 3})
    )
    assert first.test == second.test
    np.testing.assert_array_equal(first.held_out["scores"], second.held_out["scores"])


@pytest.mark.parametrize(
    "method",
    [
        name
        for name in SELECTORS
        if gingham.registry.get_catalog().find_class("selector", name).runs_on_gpu
    ],
)
def test_cupy_backend_matches_numpy(method, device):
    values, labels, _ = make_marker_data(effect=1)
    values[np.random.default_rng(0).random(values.shape) < 0.03] = np.nan
    base_methods = [{"method": "anova", "size": 45}, {"method": "svm-rfe", "tolerance": 1e-8}]
    settings = {
        "evaluate": {"sizes": [3, 40], "outer": 3, "inner": 2},
        "test": {"replicates": 4, "alpha": 0.2, "stop_early": False},
        "prepare": ["missing-filter", "impute", "variance-filter", "scale"]
        if method in ("moderated-t", "kruskal", "mrmr", "shrunken-centroids")
        else [],
        **({"tolerance": 1e-8} if method == "svm-rfe" else {}),
        **({"steps": base_methods} if method == "chain" else {}),
        **({"selectors": [*base_methods, "relieff"]} if method == "vote" else {}),
        **({"shortlist": 10} if method == "exhaustive" else {}),
    }
    cpu, gpu = (
        gingham.select(values, labels, method, backend=backend, **settings)
        for backend in ("numpy", "cupy")
    )
    assert gpu.backend == "cupy"
    assert gpu.feature_names == cpu.feature_names
    assert gpu.test.null_scores == pytest.approx(cpu.test.null_scores)
    np.testing.assert_allclose(gpu.held_out["scores"], cpu.held_out["scores"], atol=2e-3)


def test_device_transfers_do_not_grow_with_the_fold_count(mock_cupy):
    def count_transfers(repeats):
        mock_cupy.counts.clear()
        evaluate = {"sizes": [3, 9], "repeats": repeats, "classifier": "linear-svm"}
        gingham.select(
            *make_marker_data((25, 25))[:2], evaluate=evaluate, test=None, backend="cupy"
        )
        return (
            mock_cupy.counts["uploads"] + mock_cupy.counts["downloads"] + mock_cupy.counts["waits"]
        )

    assert count_transfers(8) <= count_transfers(1) + 5


def test_cli_matches_the_api_and_its_saved_spec_reproduces_the_result(frame, cli):
    frame.assign(patient=frame.groupby("class").cumcount(), site=[1, 2] * 20).to_csv("full.csv")
    exit_code, output, errors = cli(
        *("select", "full.csv", "--labels", "class", "--groups", "patient", "--batches", "site"),
        *("--method", "t-test", "--prepare", "scale", "--replicates", 19),
        *("--set", "evaluate.sizes=2,4", "--set", "evaluate.classifier=knn"),
        *("--set", "classifier.neighbors=3"),
    )
    assert (exit_code, errors) == (0, "")
    expected = gingham.select(
        *("full.csv", "class", "t-test"),
        groups="patient",
        batches="site",
        prepare="scale",
        test={"replicates": 19},
        evaluate={"sizes": [2, 4], "classifier": {"method": "knn", "neighbors": 3}},
    )
    assert "balanced accuracy with the batch alone:" in output
    assert gingham.load("results").summary() == expected.summary()
    assert gingham.run("results/spec.yaml")["select"].summary() == expected.summary()


@pytest.mark.parametrize(
    "settings", [["--set", "size=3"], ["--method", "cfs"], ["--set", "evaluate=none"]]
)
def test_saved_spec_reproduces_each_way_of_setting_the_size(frame, cli, settings):
    frame["class"].to_csv("labels.csv")
    assert (
        cli("select", "unlabeled.csv", "--labels", "labels.csv", "--test", "none", *settings)[0]
        == 0
    )
    assert gingham.run("results/spec.yaml")["select"].summary() == gingham.load("results").summary()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--labels is missing"),
        (["--labels", "Class"], "did you mean 'class'"),
        (["--labels", "data.csv"], "specify the labels column"),
        (["--labels", "class", "--transpose"], "omit transpose"),
        (["--labels", "class", "--set", "sizes=3,4"], "evaluate.sizes"),
    ],
)
def test_cli_reports_invalid_options_in_one_line(frame, cli, arguments, message):
    exit_code, _, errors = cli("select", "data.csv", *arguments)
    assert (exit_code, errors.count("\n")) == (1, 1)
    assert message in errors


def test_spec_with_a_generator_recovers_the_planted_markers():
    source = {"generator": {"method": "planted-markers", "features": 50}, "labels": "class"}
    run = gingham.run({"input": source, "analyses": {"a": {"select": {"size": 10}, "test": None}}})
    truth = gingham.datasets.planted_markers(features=50).truth
    assert sorted(run["a"].features) == truth.markers.tolist()
