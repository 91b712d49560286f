"""Fisher's LDA, PLS and NCA, compared with libraries and closed forms."""

import numpy as np
import pytest
from scipy import linalg
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NeighborhoodComponentsAnalysis

import gingham
from support.selection import (
    assert_allclose_up_to_sign,
    compute_z_scores,
    make_marker_data,
    make_xor_data,
    normalize_columns,
    select_without_evaluation,
)

TALL_AND_WIDE = pytest.mark.parametrize("feature_count", [12, 90], ids=["tall", "wide"])


def test_fisher_lda_matches_scikit_learn_without_shrinkage():
    values, labels, _ = make_marker_data((20, 25, 30), feature_count=8)
    expected = LinearDiscriminantAnalysis().fit(compute_z_scores(values), labels).scalings_
    result = select_without_evaluation(values, labels, "fisher-lda", shrinkage=1e-6)
    assert_allclose_up_to_sign(result.derived.loadings, normalize_columns(expected), atol=1e-4)


def test_fisher_lda_solves_the_full_eigenproblem_with_more_features_than_samples():
    values, labels, _ = make_marker_data((8, 10, 12), feature_count=90)
    standardized = compute_z_scores(values)
    means = np.array([standardized[labels == label].mean(axis=0) for label in range(3)])[labels]
    within_scatter = (standardized - means).T @ (standardized - means)
    shrunk_scatter = 0.8 * within_scatter + 0.2 * np.trace(within_scatter) / 90 * np.eye(90)
    ratios, vectors = linalg.eigh(means.T @ means, shrunk_scatter)
    result = select_without_evaluation(values, labels, "fisher-lda")
    np.testing.assert_allclose(result.feature_scores, ratios[:-3:-1], rtol=1e-6)
    assert_allclose_up_to_sign(
        result.derived.loadings, normalize_columns(vectors[:, :-3:-1]), atol=1e-6
    )


@TALL_AND_WIDE
@pytest.mark.parametrize("class_sizes", [(20, 24), (12, 15, 18)])
def test_pls_matches_scikit_learn(feature_count, class_sizes):
    values, labels, _ = make_marker_data(class_sizes, feature_count=feature_count)
    expected = PLSRegression(5, scale=False, tol=1e-22, max_iter=10_000)
    expected.fit(compute_z_scores(values), np.eye(len(class_sizes))[labels])
    result = select_without_evaluation(values, labels, "pls", size=5)
    assert_allclose_up_to_sign(result.derived.loadings, expected.x_rotations_, atol=1e-5)


def test_nca_preserves_the_distances_of_scikit_learns_metric():
    values, labels, _ = make_marker_data(feature_count=5, marker_count=2)
    settings = {"iterations": 5, "components": 5}
    result = select_without_evaluation(values, labels, "nca", **settings)
    estimator = NeighborhoodComponentsAnalysis(init="identity", max_iter=5)
    expected = PCA().fit(estimator.fit_transform(compute_z_scores(values) / 5**0.5, labels))
    np.testing.assert_allclose(result.feature_scores, expected.explained_variance_ratio_, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_nca_finds_interacting_markers(seed):
    values, labels, markers = make_xor_data(feature_count=12, seed=seed)
    result = gingham.select(values, labels, "nca", components=2, test=None)
    assert set(np.argsort(-(result.derived.loadings**2).sum(axis=1))[:2]) == set(markers)
    assert result.performance["balanced_accuracy"] > 0.8
