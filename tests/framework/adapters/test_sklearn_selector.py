"""scikit-learn selectors used as gingham selectors."""

from pathlib import Path

import numpy as np
import pytest
import skrebate
from sklearn import feature_selection as fs
from sklearn.base import BaseEstimator, clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as Lda
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GroupKFold, KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler
from sklearn.tree import ExtraTreeClassifier

import gingham
from gingham import GinghamError
from gingham.adapters.estimators import clone_with_seed
from gingham.sklearn import GinghamSelector
from support.estimators import (
    ANOVA_RANKING,
    FRAME,
    GROUPS,
    ByDeviation,
    X,
    Y,
)
from support.selection import select_without_evaluation

SKLEARN_SELECTORS = [
    fs.SelectKBest(k=6),
    fs.SelectFdr(),
    fs.SelectFromModel(RidgeClassifier()),
    fs.RFE(RidgeClassifier(), n_features_to_select=5, step=5),
    fs.RFECV(RidgeClassifier(), step=10, cv=2),
    fs.SequentialFeatureSelector(GaussianNB(), n_features_to_select=1, cv=2),
    fs.VarianceThreshold(1.5),
    skrebate.ReliefF(n_features_to_select=5, n_neighbors=5),
]


@pytest.mark.parametrize(
    "estimator", SKLEARN_SELECTORS, ids=lambda estimator: type(estimator).__name__
)
def test_panel_equals_the_support(estimator):
    panel = select_without_evaluation(X, Y, estimator)
    assert not hasattr(estimator, "n_features_in_")
    support = clone(estimator).fit(X, Y).transform(np.arange(30)[None])[0]
    assert sorted(panel.features) == sorted(support)
    assert panel.method == type(estimator).__name__


def test_size_truncates_or_extends_the_support_by_ranking():
    for size in (3, 12, 30):
        panel = select_without_evaluation(X, Y, fs.SelectKBest(k=6), size=size)
        assert panel.features.tolist() == ANOVA_RANKING[:size]
        assert np.allclose(panel.feature_scores, fs.f_classif(X, Y)[0][ANOVA_RANKING[:size]])
    relief = skrebate.ReliefF(n_features_to_select=2, n_neighbors=5)
    assert np.array_equal(
        select_without_evaluation(X, Y, relief, size=9).features, relief.fit(X, Y).top_features_[:9]
    )
    by_variance = select_without_evaluation(X, Y, fs.VarianceThreshold(), size=5).features
    assert np.array_equal(by_variance, np.argsort(-X.var(axis=0))[:5])


def test_select_from_model_ranks_by_coefficients_of_all_classes():
    labels = np.arange(40) % 3
    weights = abs(RidgeClassifier().fit(X, labels).coef_).sum(axis=0)
    panel = select_without_evaluation(X, labels, fs.SelectFromModel(RidgeClassifier()), size=25)
    assert np.array_equal(panel.features, np.argsort(-weights)[:25])


def test_rfe_keeps_its_order_and_sequential_search_receives_the_size():
    values = X[:, :8]
    order = np.argsort(fs.RFE(Lda(), n_features_to_select=1).fit(values, Y).ranking_)
    full_ranking = select_without_evaluation(
        values, Y, fs.RFE(Lda(), n_features_to_select=1), size=6
    )
    assert np.array_equal(full_ranking.features, order[:6])
    assert set(select_without_evaluation(values, Y, fs.RFE(Lda()), size=2).features) == set(
        order[:2]
    )
    selected = select_without_evaluation(values, Y, fs.RFE(Lda())).features
    assert (np.diff(abs(Lda().fit(values[:, selected], Y).coef_[0])) < 0).all()
    search = fs.SequentialFeatureSelector(GaussianNB(), n_features_to_select=1, cv=2)
    expected = clone(search).set_params(n_features_to_select=2).fit(values, Y).get_support(True)
    assert (
        sorted(select_without_evaluation(values, Y, search, size=2).features) == expected.tolist()
    )


def test_evaluation_sizes_may_exceed_the_support():
    evaluate = {"sizes": [2, 10, 1000]}
    panel = gingham.select(X, Y, fs.SelectKBest(k=5), evaluate=evaluate, test=None)
    assert panel.size_curve == gingham.select(X, Y, evaluate=evaluate, test=None).size_curve


def test_pipeline_features_are_input_column_indices():
    values = np.where(np.eye(*X.shape), np.nan, X)
    values[:, 0] = 1
    pipeline = make_pipeline(
        SimpleImputer(strategy="constant", fill_value=20),
        FunctionTransformer(np.cbrt),
        make_pipeline(fs.VarianceThreshold(0.2), "passthrough", MinMaxScaler()),
        fs.SelectKBest(fs.chi2, k=3),
        StandardScaler(),
    )
    panel = select_without_evaluation(values, Y, pipeline)
    prefiltered = pipeline.fit(values, Y)[2][0].get_support(True)
    assert sorted(panel.features) == prefiltered[pipeline[3].get_support()].tolist()


def test_empty_support_yields_an_empty_panel():
    with pytest.warns(UserWarning, match="No features were selected"):
        assert not len(
            select_without_evaluation(
                X, Y, make_pipeline(fs.SelectFpr(alpha=0), fs.RFE(Lda()))
            ).features
        )


def test_every_fold_fits_a_new_clone_without_held_out_samples():
    training_sets = []

    class Spy(fs.SelectorMixin, BaseEstimator):
        def fit(self, values, labels):
            assert not hasattr(self, "n_features_in_")
            self.n_features_in_ = values.shape[1]
            training_sets.append(frozenset(np.flatnonzero(np.isin(X[:, 0], values[:, 0])).tolist()))
            return self

        def _get_support_mask(self):
            return np.arange(self.n_features_in_) < 3

    held_out = gingham.select(X, Y, Spy(), groups=GROUPS, test=None).held_out
    folds = [
        set(held_out["sample"][held_out["split"] == split].astype(int).tolist())
        for split in range(5)
    ]
    assert set(training_sets) == {frozenset(range(40)) - fold for fold in [set(), *folds]}


def test_seed_sets_random_state_of_models_functions_and_splitters():
    tree = fs.SelectFromModel(ExtraTreeClassifier())
    first, repeated, reseeded = (
        select_without_evaluation(X, Y, tree, seed=seed).features.tolist() for seed in (1, 1, 2)
    )
    assert first == repeated != reseeded
    original = make_pipeline(
        fs.SelectKBest(fs.mutual_info_classif),
        fs.RFECV(ExtraTreeClassifier(random_state=4), cv=KFold(shuffle=True)),
    )
    seeded = clone_with_seed(original, 7)
    assert seeded[0].score_func.keywords == {"random_state": 7}
    assert (seeded[1].cv.random_state, seeded[1].estimator.random_state) == (7, 4)
    assert original[1].cv.random_state is None


def test_group_splitter_receives_the_groups():
    search = fs.RFECV(RidgeClassifier(), step=10, cv=GroupKFold(2))
    expected = clone(search).fit(X, Y, groups=GROUPS).get_support(True)
    assert (
        sorted(select_without_evaluation(X, Y, search, groups=GROUPS).features) == expected.tolist()
    )


def test_estimator_works_in_a_chain_a_vote_and_a_comparison():
    select_k_best = fs.SelectKBest(k=6)
    chain = select_without_evaluation(X, Y, "chain", steps=[select_k_best, ByDeviation(size=2)])
    assert (
        chain.features.tolist()
        == sorted(ANOVA_RANKING[:6], key=lambda index: -X[:, index].std())[:2]
    )
    assert (
        select_without_evaluation(X, Y, "chain", steps=["anova", select_k_best]).features.tolist()
        == ANOVA_RANKING[:6]
    )
    vote = select_without_evaluation(
        X, Y, "vote", selectors=[select_k_best, {"method": select_k_best, "size": 3}]
    )
    assert vote.features.tolist() == ANOVA_RANKING[:3]
    panels = gingham.compare(X, Y, [{"method": "anova", "size": 6}, select_k_best]).panels
    assert panels["SelectKBest"].performance == panels["anova"].performance


def test_result_round_trips_but_its_spec_is_not_repeatable():
    estimator = make_pipeline(StandardScaler(), fs.SelectKBest(fs.f_regression, k=4))
    panel = gingham.select(FRAME, Y, estimator, evaluate={"outer": 2}, test={"replicates": 19})
    loaded = gingham.load(panel.save("saved"))
    assert (loaded.method, loaded.p_value) == ("StandardScaler+SelectKBest", 0.05)
    assert np.array_equal(loaded.predict(FRAME), panel.predict(FRAME))
    assert "StandardScaler+SelectKBest" in Path("saved/report.html").read_text("utf-8")
    assert "score_func=f_regression" in Path("saved/spec.yaml").read_text("utf-8")
    with pytest.raises(GinghamError, match="cannot be repeated"):
        gingham.run("saved/spec.yaml")
    for name in ("scikit-learn", "SelectKBest", "sklearn.feature_selection.SelectKBest"):
        with pytest.raises(GinghamError, match="unknown selector"):
            select_without_evaluation(X, Y, {"method": name})


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (fs.SelectKBest, r"pass an instance, SelectKBest\(\)"),
        (GaussianNB(), r"GaussianNB\(\) is not a selector"),
        (make_pipeline(fs.SelectKBest(), GaussianNB()), "evaluate.classifier"),
        (StandardScaler(), "StandardScaler selects nothing"),
        (make_pipeline(PCA(), fs.SelectKBest()), "PCA derives features"),
        (GinghamSelector("pca"), "GinghamSelector derives features"),
        (fs.SelectKBest(fs.chi2), "SelectKBest failed on 40 samples x 30 features .*non-negative"),
        (fs.SelectFromModel(Lda().fit(X, Y), prefit=True), "fitted already"),
        (fs.SelectFromModel(FrozenEstimator(Lda().fit(X, Y))), "fitted already"),
        (FrozenEstimator(fs.SelectKBest().fit(X, Y)), "fitted already"),
    ],
)
def test_non_selectors_and_prefitted_estimators_are_rejected(estimator, message):
    with pytest.raises(GinghamError, match=message):
        select_without_evaluation(X, Y, estimator)


def test_frozen_classifier_is_rejected():
    with pytest.raises(GinghamError, match="fitted already"):
        gingham.select(X, Y, evaluate={"classifier": FrozenEstimator(Lda().fit(X, Y))})
