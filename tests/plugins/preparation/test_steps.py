"""Imputation, scaling, filters and normalization, alone and within selection."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import StandardScaler

import gingham
from gingham.interfaces import Preparation
from gingham.registry import resolve_method
from support.selection import make_marker_data, select_without_evaluation


@pytest.fixture
def incomplete_values():
    values = np.exp(make_marker_data()[0] / 4)
    values[np.random.default_rng(0).random(values.shape) < np.linspace(0, 0.7, 60)] = np.nan
    return values


def apply_step(step, values):
    return resolve_method(Preparation, step).apply(gingham.Matrix(values), [])


@pytest.mark.parametrize("using", ["mean", "median"])
def test_impute_matches_scikit_learn(incomplete_values, using):
    expected = SimpleImputer(strategy=using).fit_transform(incomplete_values)
    np.testing.assert_allclose(
        apply_step({"method": "impute", "using": using}, incomplete_values).values, expected
    )


def test_half_minimum_impute_and_scale_match_references(incomplete_values):
    imputed = apply_step({"method": "impute", "using": "half-minimum"}, incomplete_values).values
    np.testing.assert_allclose(
        imputed,
        np.where(
            np.isnan(incomplete_values), np.nanmin(incomplete_values, axis=0) / 2, incomplete_values
        ),
    )
    np.testing.assert_allclose(
        apply_step("scale", incomplete_values).values,
        StandardScaler().fit_transform(incomplete_values),
    )


def test_filters_keep_expected_columns(incomplete_values):
    low_missing_indices = np.flatnonzero(np.isnan(incomplete_values).mean(axis=0) <= 0.5)
    assert apply_step("missing-filter", incomplete_values).column_names == list(
        map(str, low_missing_indices)
    )
    high_variance_indices = np.sort(np.argsort(-np.nanvar(incomplete_values, axis=0))[:30])
    assert apply_step("variance-filter", incomplete_values).column_names == list(
        map(str, high_variance_indices)
    )


def test_normalize_equalizes_row_totals_or_medians(incomplete_values):
    values = np.nan_to_num(incomplete_values, nan=1)
    np.testing.assert_allclose(apply_step("normalize", values).values.sum(axis=1), 1e6)
    for by, expected_median in (("median", 1), ("center", 0)):
        normalized = apply_step({"method": "normalize", "by": by}, incomplete_values).values
        np.testing.assert_allclose(np.nanmedian(normalized, axis=1), expected_median, atol=1e-12)
    with pytest.raises(gingham.GinghamError, match="the row '0' has no positive total"):
        apply_step("normalize", -values)


def test_quantile_normalize_maps_rows_to_mean_quantiles():
    values = make_marker_data()[0]
    expected = np.sort(values, axis=1).mean(axis=0)[values.argsort(axis=1).argsort(axis=1)]
    np.testing.assert_allclose(apply_step("quantile-normalize", values).values, expected)


def test_quantile_normalize_uses_midranks_and_preserves_missing_values():
    values = np.array([[1, 2, 3], [5, 5, 8], [6, np.nan, 0], [np.nan] * 3])
    expected = np.array([[6, 10, 17], [8, 8, 17], [17, np.nan, 6], [np.nan] * 3]) / 3
    np.testing.assert_allclose(apply_step("quantile-normalize", values).values, expected)


@pytest.mark.parametrize("method", ["moderated-t", "kruskal", "shrunken-centroids", "mrmr"])
@pytest.mark.parametrize(
    "steps",
    [
        ["log2", "missing-filter", {"method": "scale", "by": "pareto"}, "impute"],
        ["missing-filter", "impute", "normalize", "log2", "variance-filter"],
        ["quantile-normalize", {"method": "impute", "using": "minimum"}, "scale"],
    ],
    ids=str,
)
def test_steps_in_final_fit_match_steps_applied_beforehand(incomplete_values, steps, method):
    labels, matrix = make_marker_data()[1], gingham.Matrix(incomplete_values)
    for step in steps:
        matrix = resolve_method(Preparation, step).apply(matrix, [])
    fitted = select_without_evaluation(incomplete_values, labels, method, prepare=steps, size=6)
    preprocessed = select_without_evaluation(matrix, labels, method, size=6)
    assert fitted.feature_names == preprocessed.feature_names
    np.testing.assert_allclose(fitted.feature_scores, preprocessed.feature_scores, 1e-5)
    for result in (fitted, gingham.load(fitted.save("saved"))):
        np.testing.assert_allclose(
            result.margins(incomplete_values), preprocessed.margins(matrix), atol=1e-4
        )


def test_predict_requires_all_features_only_for_cross_feature_steps(incomplete_values):
    frame, labels = pd.DataFrame(incomplete_values).add_prefix("f"), make_marker_data()[1]
    result = select_without_evaluation(frame, labels, prepare=["log2", "impute"], size=3)
    assert (result.predict(frame[result.feature_names]) == result.predict(frame)).all()
    with pytest.raises(gingham.GinghamError, match="a step or transformation needs"):
        select_without_evaluation(frame, labels, prepare="normalize", size=3).predict(
            frame[result.feature_names]
        )


def test_note_names_column_with_dominant_scale(planted):
    values = np.column_stack([planted.matrix.values, 1000 + np.arange(300)])
    note = gingham.bicluster(values, starts=1, test=None).notes[0]
    assert "The values in '60' are more than 50 times as large" in note
