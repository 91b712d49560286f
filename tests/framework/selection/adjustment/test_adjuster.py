"""The removal of batch and covariate effects inside the folds."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import gingham
from gingham.backends.numpy import NumpyBackend
from gingham.folds.samples import Samples
from gingham.selection import Design, Folds
from gingham.selection.adjustment.adjuster import Adjuster
from support.confounded import MARKER_COUNT, get_design_arguments, make_confounded_study
from support.selection import select_without_evaluation
from support.selection_analysis import FAST_SETTINGS


def make_arrays(missing_fraction=0.0, effect=2.0):
    features, sheet = make_confounded_study(effect=effect, feature_count=12)
    values = features.to_numpy(copy=True)
    values[np.random.default_rng(0).random(values.shape) < missing_fraction] = np.nan
    labels, batches = (
        sheet["class"].to_numpy(copy=True),
        (sheet["site"] == "south").to_numpy(np.intp),
    )
    ages = stats.zscore(sheet[["age"]].to_numpy())
    return values, Design(["0", "1"], labels, np.arange(80), batches, covariates=ages)


def adjust_values(values, design, rows, backend):
    """Return each fold's adjusted matrix, for the training `rows` of shape (folds, rows)."""
    samples = Samples(backend, gingham.Matrix(values), design.units)
    folds = Folds.from_samples(samples, *map(backend.to_device, (rows, design.labels[rows])), 2)
    is_test = ~(np.arange(len(values))[:, None] == rows[:, None]).any(axis=2)
    adjusted = Adjuster.from_design(design).adjust_folds(folds, is_test)
    return backend.to_host(adjusted.samples.values).reshape(len(rows), *values.shape)


@pytest.mark.parametrize("missing_fraction", [0, 0.2])
def test_effects_equal_least_squares_on_the_observed_values(missing_fraction):
    values, design = make_arrays(missing_fraction, effect=50)
    fold = Folds.from_matrix(gingham.Matrix(values), design.labels, NumpyBackend())
    adjusted, adjustment = Adjuster.from_design(design).adjust_final_fold(fold)
    predictors = np.column_stack([np.ones(80), design.batches, design.covariates, design.labels])
    for feature, column in enumerate(values.T):
        # The class effect of a strong marker is hardly shrunk, and any other is held fixed.
        class_effect, is_observed = np.diff(adjustment.class_effects[:, feature]), ~np.isnan(column)
        if feature < MARKER_COUNT:
            expected = np.linalg.lstsq(predictors[is_observed], column[is_observed])[0][3]
            assert class_effect == pytest.approx(expected, rel=1e-3)
        targets = (column - class_effect * design.labels)[is_observed]
        _, shift, slope = np.linalg.lstsq(predictors[is_observed, :3], targets)[0]
        assert np.diff(adjustment.shifts[:, feature]) == pytest.approx(shift)
        assert adjustment.slopes[0, feature] == pytest.approx(slope)
    expected = adjustment.apply(values, design.batches, design.covariates)
    np.testing.assert_allclose(adjusted.samples.values, expected)
    assert (np.isnan(expected) == np.isnan(values)).all()


@pytest.mark.parametrize("missing_fraction", [0, 0.2])
def test_batched_folds_equal_single_folds_on_every_backend(backend, missing_fraction):
    values, design = make_arrays(missing_fraction)
    rows = np.stack(
        [np.arange(40), np.arange(40, 80), np.flatnonzero(design.batches)[np.arange(40) % 30]]
    )
    expected = [adjust_values(values, design, row[None], NumpyBackend())[0] for row in rows]
    np.testing.assert_allclose(adjust_values(values, design, rows, backend), expected, rtol=1e-7)


def test_fit_is_independent_of_held_out_values_and_labels():
    (values, design), rows = make_arrays(0.1), np.arange(60)[None]
    expected = adjust_values(values, design, rows, NumpyBackend())[0]
    values[60:-1], design.labels[60:] = 1e6, 1 - design.labels[60:]
    adjusted = adjust_values(values, design, rows, NumpyBackend())[0]
    np.testing.assert_array_equal(adjusted[np.r_[:60, -1]], expected[np.r_[:60, -1]])


@pytest.mark.parametrize("method", ["anova", "wilcoxon", "svm-rfe", "mrmr"])
def test_selectors_rank_true_markers_first(method):
    features, sheet = make_confounded_study(effect=3)
    result = gingham.select(
        features, method=method, size=4, test=None, **get_design_arguments(sheet)
    )
    assert set(result.features) < set(range(MARKER_COUNT))
    assert result.performance["auc"] > 0.95


def test_derived_features_and_preprocessing_are_reproduced_for_new_samples():
    features, sheet = make_confounded_study(effect=3)
    features = (2**features).mask(np.random.default_rng(0).random(features.shape) < 0.02)
    result = gingham.select(
        features,
        method="pca",
        size=2,
        test=None,
        prepare=["log2", "impute"],
        **get_design_arguments(sheet),
    )
    assert result.performance["auc"] > 0.95
    new_features, new_sheet = make_confounded_study(1, effect=3, alignment=0.5)
    predicted = gingham.load(result.save("saved")).predict(2**new_features, sample_sheet=new_sheet)
    assert (predicted == new_sheet["class"]).mean() > 0.9


def test_held_out_auc_is_at_chance_without_markers():
    aucs = []
    for seed in range(4):
        features, sheet = make_confounded_study(seed, 120, effect=0, feature_count=200)
        result = gingham.select(features, size=20, test=None, **get_design_arguments(sheet))
        aucs.append(result.performance["auc"])
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.1)


def test_weak_markers_have_the_same_auc_in_confounded_and_unconfounded_cohorts():
    cohorts, aucs = (
        [make_confounded_study(99, 600, 0.8, alignment, 200) for alignment in (0.8, 0.5)],
        [],
    )
    for seed in range(5):
        features, sheet = make_confounded_study(seed, 120, 0.8, feature_count=200)
        result = select_without_evaluation(features, size=10, **get_design_arguments(sheet))
        for new_features, new_sheet in cohorts:
            margins = result.margins(new_features.join(new_sheet))
            aucs.append(roc_auc_score(new_sheet["class"], margins[:, 1]))
    assert np.mean(aucs[::2]) == pytest.approx(np.mean(aucs[1::2]), abs=0.05)


def test_batch_specific_variance_does_not_reveal_the_class():
    features, sheet = make_confounded_study(sample_count=200, effect=0, alignment=0.9)
    noise = np.random.default_rng(0).normal(0, 2, features.shape)
    features += noise * (sheet[["site"]] == "south").to_numpy()
    evaluate = {"classifier": "naive-bayes", "sizes": [60]}
    result = gingham.select(features, evaluate=evaluate, test=None, **get_design_arguments(sheet))
    assert result.performance["auc"] < 0.65


def test_feature_that_copies_a_covariate_is_not_selectable():
    features, sheet = make_confounded_study()
    features["copy"] = stats.zscore(sheet["age"])
    result = gingham.select(
        features, size=61, evaluate=None, test=None, **get_design_arguments(sheet)
    )
    assert len(result.features) == 60
    assert "copy" not in result.feature_names


def test_per_feature_p_values_are_uniform_under_confounding():
    features, sheet = make_confounded_study(effect=0, feature_count=1000)
    statistics = select_without_evaluation(
        features, permutations=199, **get_design_arguments(sheet)
    ).statistics
    assert 0.03 < (statistics["p_value"] <= 0.05).mean() < 0.07
    assert statistics["p_max_t"].min() > 0.05


def test_adjustment_is_reported_and_can_be_turned_off():
    features, sheet = make_confounded_study(effect=1)
    arguments = get_design_arguments(sheet)
    result = gingham.select(features, **arguments, **FAST_SETTINGS)
    directory = result.save("saved")
    assert "adjusted for batch (site) and age" in gingham.load(directory).summary()
    assert "adjusted for batch (site) and age with" in (directory / "report.html").read_text()
    comparison = gingham.compare(
        features, methods=["anova", "wilcoxon"], **arguments, **FAST_SETTINGS
    )
    assert "adjusted for batch (site) and age" in comparison.summary()
    assert comparison["anova"].performance == result.performance
    unadjusted = gingham.select(
        features, evaluate={"adjust": False, "sizes": [4]}, test=None, **arguments
    )
    assert unadjusted.adjusted_for == []
    assert (
        unadjusted.feature_names
        == select_without_evaluation(features, sheet["class"], size=4).feature_names
    )


def test_adjusted_analysis_is_the_same_on_a_device(device):
    features, sheet = make_confounded_study(sample_count=40, feature_count=12)
    arguments = get_design_arguments(sheet) | {"prepare": ["scale"], "size": 3, "test": None}
    arguments |= {"evaluate": {"scheme": "leave-one-batch-out"}, "permutations": 19}
    expected, result = (
        gingham.select(features, backend=name, **arguments) for name in ("numpy", "cupy")
    )
    assert result.feature_names == expected.feature_names
    np.testing.assert_allclose(result.held_out["scores"], expected.held_out["scores"], atol=1e-3)
    np.testing.assert_allclose(result.statistics["p_max_t"], expected.statistics["p_max_t"])
