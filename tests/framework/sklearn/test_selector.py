"""`GinghamSelector`, which exposes a selector as a scikit-learn transformer."""

import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn import config_context
from sklearn import feature_selection as fs
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import gingham
from gingham import GinghamError
from gingham.sklearn import GinghamSelector, selector
from support.estimators import (
    ANOVA_RANKING,
    FRAME,
    GROUPS,
    MARKERS,
    ByDeviation,
    X,
    Y,
    collect_check_failures,
)
from support.selection import compute_z_scores, make_marker_data, select_without_evaluation


@pytest.mark.parametrize("method", ["anova", "t-test", "pca"])
def test_selector_passes_the_estimator_checks(method):
    assert not collect_check_failures(GinghamSelector(method))


@pytest.mark.parametrize("method", ["anova", "pca"])
@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_selector_passes_the_feature_name_and_set_output_checks(method):
    for check in (
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ):
        check("GinghamSelector", GinghamSelector(method, 2))


def test_defaults_match_select_k_best_with_20_features():
    fitted, reference = GinghamSelector().fit(X, Y), fs.SelectKBest(k=20).fit(X, Y)
    assert np.array_equal(fitted.transform(X), reference.transform(X))
    assert np.allclose(fitted.feature_scores_, reference.scores_[fitted.features_])
    assert np.array_equal(
        fitted.inverse_transform(X[:, :20]), reference.inverse_transform(X[:, :20])
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "mrmr", "size": 5},
        {"method": "cfs"},
        {"method": "genetic", "size": 3, "runs": 2, "generations": 2},
        {"method": {"method": "stability-selection", "pairs": 5, "top": 6}},
        {"method": ByDeviation(), "size": 4, "sign": -1},
        {"method": "anova", "evaluate": {}},
        {"method": "mrmr", "evaluate": {"sizes": [1, 2, 3, 4, 6], "rule": "best", "inner": 3}},
    ],
)
def test_features_match_gingham_select(settings):
    values, labels, _ = make_marker_data(feature_count=30, effect=0.9)
    for seed in (0, 5):
        arguments = {"evaluate": None, "test": None, **settings}
        panel = gingham.select(values, labels, groups=GROUPS, seed=seed, **arguments)
        fitted = GinghamSelector(random_state=seed, **settings).fit(values, labels, GROUPS)
        assert fitted.features_.tolist() == panel.features.tolist()


def test_default_fit_calls_rank_once():
    calls = []

    class CallRecorder(ByDeviation):
        def rank(self, samples, labels, context):
            calls.append(samples.shape)
            return super().rank(samples, labels, context)

    GinghamSelector(CallRecorder()).fit(X, Y)
    assert calls == [X.shape]


def test_pandas_output_preserves_column_names():
    fitted = GinghamSelector(size=4).set_output(transform="pandas").fit(FRAME, pd.Series(Y))
    assert fitted.transform(FRAME).equals(FRAME.iloc[:, np.sort(MARKERS)])


def test_transform_preserves_sparsity_and_missing_values():
    incomplete = np.where(np.eye(*X.shape), np.nan, X)
    transformed = GinghamSelector(size=4).fit_transform(incomplete, Y)
    assert np.array_equal(transformed, incomplete[:, np.sort(MARKERS)], equal_nan=True)
    assert scipy.sparse.issparse(GinghamSelector().fit_transform(scipy.sparse.csr_array(X), Y))


def test_derived_features_of_new_samples_match_a_pipeline():
    train, test = X[::2], X[1::2]
    chain = GinghamSelector("chain", 3, steps=[{"method": "anova", "size": 8}, "pca"])
    fitted = pickle.loads(pickle.dumps(chain.fit(train, Y[::2])))
    reference = make_pipeline(fs.SelectKBest(k=8), StandardScaler(), PCA(3)).fit(train, Y[::2])
    assert np.allclose(abs(fitted.transform(test)), abs(reference.transform(test)))
    assert np.array_equal(fitted.get_support(), reference[0].get_support())
    with pytest.raises(GinghamError, match="does not support preprocessed or derived features"):
        fitted.inverse_transform(test[:, :3])


@pytest.mark.parametrize("method", ["pls", "wavelet", "fisher-lda"])
def test_derived_features_match_gingham_select(method):
    panel, fitted = (
        select_without_evaluation(FRAME, Y, method, size=3),
        GinghamSelector(method, 3).fit(FRAME, Y),
    )
    assert fitted.get_feature_names_out().tolist() == panel.feature_names
    assert np.allclose(fitted.transform(FRAME), panel.derived.values[:, panel.features])


def test_transform_applies_the_preprocessing_steps():
    fitted = GinghamSelector(size=4, prepare=["log2", "scale"]).fit(2 ** X[::2], Y[::2])
    expected = compute_z_scores(X[1::2], X[::2])[:, fitted.get_support()]
    assert np.allclose(fitted.transform(2 ** X[1::2]), expected)


def test_grid_search_sets_size_and_method_parameters():
    values = X * np.where(np.isin(np.arange(30), MARKERS), 0.1, 1)
    pipeline = make_pipeline(GinghamSelector(ByDeviation()), GaussianNB())
    assert pipeline.get_params()["ginghamselector__sign"] == 1
    grid = {"ginghamselector__sign": [1, -1], "ginghamselector__size": [4]}
    best_selector = GridSearchCV(pipeline, grid, cv=2).fit(values, Y).best_estimator_[0]
    assert set(best_selector.features_) == set(MARKERS)
    assert "sign=-1" in repr(clone(best_selector))
    assert "sign" in best_selector._repr_html_()


def test_set_params_accepts_nested_estimator_parameters():
    wrapper = GinghamSelector(fs.SelectKBest()).set_params(method__k=3)
    assert clone(wrapper).fit(X, Y).features_.tolist() == ANOVA_RANKING[:3]


def test_groups_are_passed_as_fit_parameter_or_by_metadata_routing():
    pipeline = make_pipeline(GinghamSelector(ByDeviation()), GaussianNB())
    assert pipeline.fit(X, Y, ginghamselector__groups=GROUPS)[0].details_["groups"] == 20
    with config_context(enable_metadata_routing=True):
        results = cross_validate(
            pipeline, X, Y, cv=GroupKFold(2), params={"groups": GROUPS}, return_estimator=True
        )
    assert [fitted[0].details_["groups"] for fitted in results["estimator"]] == [10, 10]


@pytest.mark.parametrize(
    ("settings", "labels", "message"),
    [
        ({"method": "anvoa"}, Y, "did you mean 'anova'"),
        ({"method": "svm-rfe", "cots": 1}, Y, "did you mean 'cost'"),
        ({"size": 0}, Y, "size: should be greater"),
        ({"random_state": -1}, Y, "seed: should be greater"),
        ({"method": "t-test"}, np.arange(40) % 3, "t-test compares two classes"),
        ({}, X[:, 0], "Unknown label type"),
    ],
)
def test_fit_rejects_invalid_settings(settings, labels, message):
    estimator = clone(GinghamSelector(**settings))
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, labels)


def test_docstring_example_runs():
    results = doctest.testmod(selector, extraglobs={"gingham": gingham})
    assert (results.failed, results.attempted > 0) == (0, True)
