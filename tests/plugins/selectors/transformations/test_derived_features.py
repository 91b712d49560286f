"""Loadings, prediction, persistence and evaluation of panels of derived features."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

import gingham
from gingham.selection.model.derived_features import match_derived_features
from support.selection import (
    DERIVING_SELECTORS,
    compute_z_scores,
    make_marker_data,
    select_without_evaluation,
)


@pytest.mark.parametrize(
    "method",
    [
        *(name for name in DERIVING_SELECTORS if name not in ("kernel-pca", "fourier", "wavelet")),
        {"method": "fourier", "standardize": True},
        {"method": "wavelet", "standardize": True},
        {"method": "chain", "steps": [{"method": "anova", "size": 30}, "pca", "fisher-lda"]},
        {"method": "chain", "steps": [{"method": "wavelet", "standardize": True}, "anova"]},
    ],
    ids=str,
)
def test_loadings_reproduce_the_derived_values(method):
    values, labels, _ = make_marker_data(feature_count=77)
    result = select_without_evaluation(values, labels, method, size=3)
    loadings = result.to_frame("loadings").set_index("name")
    assert list(loadings) == result.feature_names
    actual = compute_z_scores(values)[:, loadings.index.astype(int)] @ loadings.to_numpy()
    np.testing.assert_allclose(actual, result.to_frame("derived")[result.feature_names], atol=1e-8)
    assert next(iter(result.loadings[0])) == loadings.iloc[:, 0].abs().idxmax()


@pytest.mark.parametrize("method", DERIVING_SELECTORS)
def test_transformation_predicts_and_round_trips_through_save(method):
    values, labels, _ = make_marker_data((40, 40), feature_count=40, marker_count=10, effect=2)
    values[3, 5], values[:, 7] = np.nan, 1
    frame = pd.DataFrame(values).add_prefix("f")
    result = gingham.select(frame[:60], labels[:60], method, test=None, prepare=["impute"])
    assert result.performance["balanced_accuracy"] > 0.85
    assert (result.predict(frame[60:]) == labels[60:]).mean() > 0.85
    loaded = gingham.load(output_directory := result.save("saved"))
    np.testing.assert_array_equal(loaded.margins(frame.iloc[:, ::-1]), result.margins(frame))
    pd.testing.assert_frame_equal(loaded.to_frame("derived"), result.to_frame("derived"))
    assert loaded.summary() == result.summary()
    assert "derived features" in loaded.summary()
    assert re.search(
        r"A panel of \d+ derived feature", (output_directory / "report.html").read_text()
    )
    assert result.stability is result.frequencies is None


def test_held_out_scores_match_a_pipeline_fitted_to_the_training_rows():
    values, labels, _ = make_marker_data()
    result = gingham.select(values, labels, "pca", size=5, test=None)
    is_first_split = result.held_out["split"] == 0
    is_held_out = np.isin(np.arange(40), result.held_out["sample"][is_first_split].astype(int))
    scores = compute_z_scores(values, values[~is_held_out])
    scores = PCA(5).fit(scores[~is_held_out]).transform(scores)
    scores = compute_z_scores(scores, scores[~is_held_out])
    model = LogisticRegression(alpha=5, class_weight="balanced", tol=1e-9)
    expected = model.fit(scores[~is_held_out], labels[~is_held_out]).decision_function(
        scores[is_held_out]
    )
    np.testing.assert_allclose(result.held_out["scores"][is_first_split, 1], expected, atol=1e-3)


def test_derived_features_are_matched_across_folds_by_value():
    final_values, noise = np.random.default_rng(0).normal(size=(2, 50, 3))
    folds = [
        np.column_stack([-final_values[:, 2], noise[:, 0]]),
        final_values[:, [0, 0]] + 0.1 * noise[:, :2],
    ]
    feature_ids, id_count = match_derived_features(folds, final_values)
    assert (feature_ids[0].tolist(), sorted(feature_ids[1]), id_count) == ([2, 3], [0, 4], 5)


@pytest.mark.parametrize(
    "method",
    ["pca", "consensus-pca", {"method": "best-of", "selectors": ["anova", "pls"]}],
    ids=str,
)
def test_gene_sets_are_rejected_for_derived_features(method, tmp_path):
    (tmp_path / "sets.gmt").write_text("a\t\t" + "\t".join(f"f{index}" for index in range(20)))
    matrix, truth = gingham.datasets.planted_markers(features=60)
    with pytest.raises(gingham.GinghamError, match="derives new features"):
        select_without_evaluation(matrix, truth.labels, method, gene_sets="sets.gmt")
    vote_result = select_without_evaluation(
        matrix, truth.labels, "vote", selectors=[method], gene_sets="sets.gmt"
    )
    assert vote_result.enrichment.sets == 1
