"""No fitted value may depend on a held-out row or on the order of the columns."""

import numpy as np
import pytest

import gingham
from gingham.backends.numpy import NumpyBackend
from gingham.folds.samples import Samples
from gingham.interfaces import Classifier, Context, Preparation, SampleStep, Selector
from gingham.registry import resolve_method
from gingham.selection import Design, Splits, Splitter
from gingham.selection.evaluation.nested_cv import NestedCrossValidation
from gingham.selection.evaluation.procedure import Procedure
from gingham.selection.evaluation.settings import Evaluation
from support.selection import SELECTORS, load_real_dataset, make_marker_data

CLASSIFIERS = [entry.name for entry in gingham.methods("classifier")]
SELECTOR_SPECS = [
    *(name for name in SELECTORS if name != "stability-selection"),
    {"method": "stability-selection", "top": 8},  # By default its panel here would be empty.
    {"method": "sequential", "direction": "floating"},
    {"method": "sequential", "direction": "backward", "fitness": "knn", "shortlist": 8},
    {"method": "chain", "steps": [{"method": "pca", "size": 9}, "fisher-lda"]},
    {"method": "best-of", "selectors": ["pls", "wilcoxon"]},
]
ORDER_DEPENDENT_SELECTORS = ["fourier", "wavelet"]
STEP_SPECS = [
    ["impute"],
    [{"method": "impute", "using": "half-minimum"}, "scale"],
    ["missing-filter", "variance-filter", {"method": "scale", "by": "pareto"}],
    ["quantile-normalize"],
    ["variance-filter", {"method": "normalize", "by": "center"}, "impute"],
]


def make_edge_case_data(seed=0):
    """Return data with ties, missing values, a constant column and duplicate columns."""
    values, labels, _ = make_marker_data((16, 19), feature_count=45, effect=1, seed=seed)
    values[:, :20] = values[:, :20].round()
    values[:, 20:30] = values[:, 20:30] > values[:, 20:30].mean(axis=0)
    values[np.random.default_rng(seed).random(values.shape) < 0.05] = np.nan
    values[:, 30], values[:, 31:34] = 3, values[:, 34:37]
    return values, labels


def fit_on_first_rows(values, labels, selector, classifier=None, steps=()):
    """Train on 27 rows, and return the ranking, the chosen size and the last row's scores."""
    selector, backend = resolve_method(Selector, selector), NumpyBackend()
    classifier = resolve_method(Classifier, classifier or selector.classifier())
    steps = [resolve_method(Preparation, step) for step in steps]
    design = Design(["0", "1"], make_edge_case_data()[1], np.arange(35), 0 * labels)
    nested_cv = NestedCrossValidation(
        Procedure(steps, selector, classifier, [2, 4, 7], 2),
        Evaluation(inner=3),
        Splitter(design, 0),
        Samples(backend, gingham.Matrix(values), design.units),
    )
    train = (np.arange(35) < 27)[None]
    held_out = nested_cv.run(
        Splits(labels[None], train.astype("h"), ~train), Context(backend), True
    )
    ranking = held_out.rankings[0].ranking
    return (
        ranking.get_panel_features(ranking.lengths[0]).tolist(),
        held_out.size_indices.tolist(),
        held_out.scores[-1].tolist(),
    )


def assert_no_leak(**procedure):
    values, labels = make_edge_case_data()
    expected = fit_on_first_rows(values, labels, **procedure)
    values[27:-1] = np.random.default_rng(1).normal(0, 1e6, (7, 45))
    values[27, ::3] = np.nan
    labels[27:] = 1 - labels[27:]
    assert fit_on_first_rows(values, labels, **procedure) == expected
    values[5] += np.arange(45)
    assert fit_on_first_rows(values, labels, **procedure) != expected


@pytest.mark.parametrize("selector", SELECTOR_SPECS, ids=str)
def test_selector_fit_is_independent_of_held_out_rows(selector):
    assert_no_leak(selector=selector)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_classifier_fit_is_independent_of_held_out_rows(classifier):
    assert_no_leak(selector="t-test", classifier=classifier)


@pytest.mark.parametrize("selector", ["moderated-t", "wilcoxon"])
@pytest.mark.parametrize("steps", STEP_SPECS, ids=str)
def test_step_fit_is_independent_of_held_out_rows(selector, steps):
    assert_no_leak(selector=selector, steps=steps)


def test_rank_only_selector_and_cross_sample_step_cannot_leak():
    class CovarianceSelector(Selector):
        name, summary = "covariance", "By covariance with the label."

        def rank(self, samples, labels, context):
            assert len(labels) == samples.shape[0] <= 27
            return np.argsort(-abs((labels - labels.mean()) @ samples.values))

    class CenterColumns(SampleStep):
        name, summary = "center-columns", "Subtracts the column means of its input rows."

        def transform(self, values, learned):
            return values - np.nan_to_num(values).mean(axis=0)

    assert_no_leak(selector=CovarianceSelector())
    values, labels = make_edge_case_data()
    expected = fit_on_first_rows(values, labels, "anova", steps=[CenterColumns()])[0]
    values[27:] *= 1000
    assert fit_on_first_rows(values, labels, "anova", steps=[CenterColumns()])[0] == expected


@pytest.mark.parametrize("step", ["log-cpm", "average-groups"])
def test_step_that_cannot_be_fitted_in_folds_is_rejected(step):
    with pytest.raises(gingham.GinghamError, match="could leak"):
        gingham.select(*make_marker_data()[:2], prepare=step)


# Fourier and wavelet transforms depend on the order of the columns.
@pytest.mark.parametrize(
    "selector", [spec for spec in SELECTOR_SPECS if spec not in ORDER_DEPENDENT_SELECTORS], ids=str
)
def test_panel_is_invariant_to_column_order(selector):
    values, labels = make_edge_case_data(seed=3)
    order, names = (
        np.random.default_rng(0).permutation(45),
        np.char.add("f", np.arange(45).astype(str)),
    )
    settings = {"evaluate": {"sizes": [3, 8], "outer": 3, "inner": 2}, "test": None}
    first, second = (
        gingham.select(
            gingham.Matrix(values[:, columns], None, names[columns]), labels, selector, **settings
        )
        for columns in (np.arange(45), order)
    )
    assert first.feature_names == second.feature_names
    assert first.performance == second.performance
    assert "f30" not in first.feature_names
    unnamed = gingham.select(values[:, order], labels, selector, **settings)
    if first.derived:
        np.testing.assert_array_equal(unnamed.derived.values, first.derived.values)
        return
    np.testing.assert_array_equal(values[:, order][:, unnamed.features], values[:, first.features])


def test_colon_accuracy_is_at_chance_with_permuted_labels():
    result = gingham.select(
        load_real_dataset("colon_alon"),
        "class",
        evaluate={"sizes": [5, 20, 50]},
        test={"stop_early": False},
    )
    assert np.mean(result.test.null_scores) == pytest.approx(0.5, abs=0.03)


def test_prostate_accuracy_with_labels_permuted_by_pair_is_at_chance_only_with_groups():
    data, accuracies = load_real_dataset("prostate_seldi_adam"), []
    pairs, labels = data.pop("pair_inferred"), data.pop("class")
    pair_labels, settings = labels.groupby(pairs).first(), {"size": 264, "test": None}
    for seed in range(4):
        pair_labels[:] = np.random.default_rng(seed).permutation(pair_labels)
        runs = (
            gingham.select(data, pairs.map(pair_labels), groups=groups, **settings)
            for groups in (pairs, None, "none")
        )
        accuracies.append([run.performance["balanced_accuracy"] for run in runs])
    declared, inferred, ungrouped = np.mean(accuracies, axis=0)
    assert [declared, inferred] == pytest.approx([1 / 3] * 2, abs=0.03)
    assert ungrouped > 0.45
