"""Feature selection from raw spectra, with the peak table fitted within each fold."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gingham
from gingham.backends.numpy import NumpyBackend
from gingham.folds.samples import Samples
from gingham.interfaces import Classifier, Context, Selector
from gingham.registry import resolve_method
from gingham.selection import Design, Splits, Splitter
from gingham.selection.evaluation.nested_cv import NestedCrossValidation
from gingham.selection.evaluation.procedure import Procedure
from gingham.selection.evaluation.settings import Evaluation
from support import get_shared_path
from support.spectra import (
    PROFILE_STEPS,
    compute_nearest_distances,
    create_step,
    make_raw_spectra,
    parse_mz,
)

PIPELINES = [("peaks", "anova"), ("peak-presence", "shrunken-centroids"), ("bin-spectra", "anova")]


def score_last_sample(matrix, labels, step_name):
    """Train on the first 22 of 30 rows, and return the selected sizes and the last row's scores."""
    design = Design(["0", "1"], np.arange(30) % 2, np.arange(30), 0 * labels)
    methods = resolve_method(Selector, "anova"), resolve_method(Classifier, "logistic")
    backend, is_training = NumpyBackend(), (np.arange(30) < 22)[None]
    nested = NestedCrossValidation(
        Procedure([create_step(step_name)], *methods, [2, 4, 7], 2),
        Evaluation(inner=3),
        Splitter(design, 0),
        Samples(backend, matrix, design.units),
    )
    held_out = nested.run(
        Splits(labels[None], is_training.astype("h"), ~is_training), Context(backend), True
    )
    return held_out.size_indices.tolist(), held_out.scores[-1].tolist()


@pytest.mark.parametrize("name", dict(PIPELINES))
def test_held_out_spectra_do_not_affect_fitted_state(name):
    matrix, replacement = (
        gingham.prepare(make_raw_spectra(seed=seed).matrix, PROFILE_STEPS) for seed in (0, 1)
    )
    values, labels = matrix.values.copy(), np.arange(30) % 2
    expected = score_last_sample(matrix, labels, name)
    values[22:-1], labels[22:] = replacement.values[22:-1], 1 - labels[22:]
    assert score_last_sample(matrix.replace(values=values), labels, name) == expected
    values[:6] = replacement.values[:6]
    assert score_last_sample(matrix.replace(values=values), labels, name) != expected


def test_split_points_on_permuted_labels_score_at_chance_only_if_fitted_in_folds():
    preprocessed, accuracies = gingham.prepare(make_raw_spectra().matrix, PROFILE_STEPS), []
    for seed in range(12):
        labels = np.random.default_rng(seed).permutation(30) % 2
        prefitted = gingham.prepare(preprocessed, "peak-presence", labels=labels)
        runs = (
            gingham.select(data, labels, "shrunken-centroids", prepare=steps, size=50, test=None)
            for data, steps in [(preprocessed, "peak-presence"), (prefitted, [])]
        )
        accuracies.append([run.performance["balanced_accuracy"] for run in runs])
    nested_accuracy, leaked_accuracy = np.mean(accuracies, axis=0)
    assert nested_accuracy == pytest.approx(0.5, abs=0.08)
    assert leaked_accuracy > 0.75


@pytest.mark.parametrize(("name", "selector"), PIPELINES[:2])
@pytest.mark.parametrize("seed", range(3))
def test_planted_peaks_are_selected_despite_drift_and_baselines(name, selector, seed):
    matrix, truth = make_raw_spectra(class_size=25, drift=0.0015, seed=seed)
    steps = [*PROFILE_STEPS, name]
    panel = gingham.select(matrix, truth.labels, selector, prepare=steps, size=4, test=None)
    assert compute_nearest_distances(truth.markers, parse_mz(panel.feature_names)).max() < 5e-4
    assert panel.performance["balanced_accuracy"] > 0.85
    # Stability matches features across folds by value, and split points differ between folds.
    assert panel.stability > (0.9 if name == "peaks" else 0.5)


@pytest.mark.parametrize(("name", "selector"), PIPELINES)
def test_loaded_result_predicts_from_raw_spectra(name, selector):
    matrix, truth = make_raw_spectra(class_size=25, fold_change=3)
    training, held_out = (
        matrix.take(rows, np.arange(3000)) for rows in np.split(np.arange(50), [34])
    )
    steps = [*PROFILE_STEPS, name]
    panel = gingham.select(training, truth.labels[:34], selector, prepare=steps, size=4, test=None)
    panel.save("results")
    loaded = gingham.load("results")
    np.testing.assert_array_equal(loaded.margins(held_out), panel.margins(held_out))
    assert (loaded.predict(held_out) == truth.labels[34:]).mean() > 0.9


def test_cli_transposes_raw_spectra_and_applies_default_steps(cli):
    matrix, truth = make_raw_spectra(points=8000)
    frame = pd.DataFrame(matrix.values.T, matrix.column_names, matrix.row_names)
    frame.to_csv("spectra.csv", index_label="mz")
    pd.DataFrame({"class": truth.labels}, matrix.row_names).to_csv("samples.tsv", sep="\t")
    arguments = "--labels", "samples.tsv:class", "--replicates", 19, "--set", "size=4"
    exit_code, output, _ = cli("select", "spectra.csv", *arguments)
    assert exit_code == 0
    assert "sqrt, smooth, subtract-baseline, normalize, peaks were" in " ".join(output.split())
    saved = json.loads(Path("results/result.json").read_text())["analyses"]["select"]
    assert compute_nearest_distances(truth.markers, parse_mz(saved["feature_names"])).max() < 5e-4
    assert saved["p_value"] == 0.05


def test_fiedler_raw_spectra_discriminate_labs():
    metadata_path = get_shared_path("data/select/fiedler_samples.tsv")
    spectra_path = get_shared_path("data/select/fiedler_raw_spectra.csv.gz")
    panel = gingham.select(
        spectra_path, f"{metadata_path}:lab", groups=f"{metadata_path}:patient", test=None
    )
    assert all(name.startswith("mz") for name in panel.feature_names)
    assert panel.performance["auc"] > 0.9
