"""The log-size-factor step, and selection on data with unequal depth."""

import numpy as np
import pytest
from scipy import optimize, sparse, stats

import gingham
from gingham import GinghamError, Matrix
from gingham.plugins.preparation.size_factors import LogSizeFactor, _compute_count_log
from gingham.sklearn import GinghamSelector

LABELS = np.arange(60) % 2


def make_counts(depth_ratio, fold_change=1, log_mean=1):
    rng = np.random.default_rng(0)
    means = rng.lognormal(log_mean, 1.5, 300) * depth_ratio ** LABELS[:, None]
    means[:, :10] = 30 * (depth_ratio * fold_change) ** LABELS[:, None]
    return rng.poisson(means * rng.lognormal(0, 0.2, means.shape))


def test_size_factor_matches_a_bracketing_solver():
    sample = np.random.default_rng(0).lognormal(5, 2, 200)
    size_factor = optimize.brentq(lambda factor: np.log2(1 + sample / factor).mean() - 0.2, 1, 1e9)
    actual = LogSizeFactor(reference=1000).transform(sample[None], {})[0]
    np.testing.assert_allclose(actual, np.log2(1 + 1000 * sample / size_factor), rtol=1e-4)


def test_dominant_feature_barely_shifts_the_other_features():
    values = np.tile(np.random.default_rng(0).lognormal(5, 1.5, 300), (2, 1))
    values[1, values[0].argmax()] *= 30
    shifts = np.diff(LogSizeFactor().apply(Matrix(values), []).values, axis=0)
    assert values[1].sum() > 2 * values[0].sum()
    assert abs(np.median(shifts)) < 0.25


def test_detection_limit_removes_the_effect_of_loading_on_zeros():
    values = np.random.default_rng(0).lognormal(5, 1.5, 2000) * np.resize([1, 3], (10, 1))
    result = LogSizeFactor().apply(Matrix(values * (values > 20)), []).values
    np.testing.assert_allclose(result[0], result[1], atol=0.05)


@pytest.mark.parametrize("mean", [0.1, 1, 10, 300])
def test_expected_count_log_is_independent_of_depth(mean):
    counts = np.arange(5000.0)
    low_depth, high_depth = (
        stats.poisson.pmf(counts, mean * depth) @ _compute_count_log(counts, 1 / depth)
        for depth in (0.5, 5)
    )
    assert low_depth == pytest.approx(high_depth)
    assert low_depth == pytest.approx(np.log2(1 + mean), abs=0.35)


@pytest.mark.parametrize("counts", [False, True])
def test_missing_values_and_empty_samples_are_preserved(counts):
    values = make_counts(1).astype(float)
    values[0], values[1], values[2, :5] = 0, np.nan, np.nan
    result = LogSizeFactor(counts=counts).apply(Matrix(values), []).values
    np.testing.assert_array_equal(np.isnan(result), np.isnan(values))
    assert not result[0].any()


def test_error_locates_negative_value():
    with pytest.raises(GinghamError, match="row '0', column '1' contains -2, and counts"):
        gingham.prepare([[1, -2]], "log-size-factor")


def test_unequal_depth_passes_only_without_the_default_step():
    settings = {"data": make_counts(3), "labels": LABELS, "test": {"replicates": 19}}
    result = gingham.select(**settings)
    assert not result.passed
    assert "Sequencing depth differs 3.0-fold" in result.notes[1]
    assert gingham.select(**settings, prepare=[]).passed


def test_counts_are_not_thinned_at_equal_depth():
    notes = []
    matrix = Matrix(make_counts(1), row_annotations={"labels": LABELS.astype(str).tolist()})
    assert LogSizeFactor(counts=True).settled(matrix, notes).thinning_target == 0
    assert notes == []


def test_saved_panel_finds_markers_and_predicts_samples_of_another_depth():
    counts = make_counts(2, fold_change=3)
    result = gingham.select(counts, LABELS, size=5, test=None)
    assert set(result.features) <= set(range(10))
    loaded = gingham.load(result.save("out"))
    np.testing.assert_allclose(loaded.margins(counts[7]), result.margins(counts)[7:8], rtol=1e-5)
    assert np.mean(loaded.predict(make_counts(0.5, fold_change=3)) == LABELS) > 0.9


@pytest.mark.parametrize("array_type", [np.array, sparse.csr_array])
def test_sklearn_selector_transforms_with_the_default_step(array_type):
    counts = make_counts(2, fold_change=3)
    selector = GinghamSelector(size=5).fit(array_type(counts), LABELS)
    expected = gingham.prepare(counts, labels=LABELS).values[:, selector.get_support()]
    np.testing.assert_allclose(selector.transform(array_type(counts)), expected)
