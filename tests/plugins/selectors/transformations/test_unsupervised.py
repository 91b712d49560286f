"""PCA, kernel PCA and random projection, compared with libraries."""

import numpy as np
import pytest
from scipy import spatial
from sklearn.decomposition import PCA, KernelPCA

from support.selection import (
    assert_allclose_up_to_sign,
    compute_z_scores,
    make_marker_data,
    select_without_evaluation,
)

TALL_AND_WIDE = pytest.mark.parametrize("feature_count", [12, 90], ids=["tall", "wide"])


@TALL_AND_WIDE
@pytest.mark.parametrize("standardize", [True, False])
def test_pca_matches_scikit_learn(feature_count, standardize):
    values, labels, _ = make_marker_data(feature_count=feature_count)
    pca_input = compute_z_scores(values) if standardize else values
    expected = PCA(6, svd_solver="full").fit(pca_input)
    result = select_without_evaluation(values, labels, "pca", size=6, standardize=standardize)
    assert result.feature_names == [f"PC{index}" for index in range(1, 7)]
    np.testing.assert_allclose(result.feature_scores, expected.explained_variance_ratio_)
    assert_allclose_up_to_sign(result.derived.values, expected.transform(pca_input))
    assert_allclose_up_to_sign(result.derived.loadings, expected.components_.T)


def test_pca_retains_the_requested_fraction_of_variance():
    values, labels, _ = make_marker_data()
    expected = PCA(0.9, svd_solver="full").fit(compute_z_scores(values)).n_components_
    assert len(select_without_evaluation(values, labels, "pca", explained=0.9).features) == expected


@pytest.mark.parametrize(("kernel", "sklearn_kernel"), [("rbf", "rbf"), ("polynomial", "poly")])
def test_kernel_pca_matches_scikit_learn_on_new_samples(kernel, sklearn_kernel):
    values, labels, _ = make_marker_data()
    result = select_without_evaluation(
        values[:30], labels[:30], "kernel-pca", size=4, kernel=kernel
    )
    expected = KernelPCA(4, kernel=sklearn_kernel).fit(compute_z_scores(values[:30]))
    (stage,) = result._predictor.stages
    assert_allclose_up_to_sign(
        stage.apply(values), expected.transform(compute_z_scores(values, values[:30]))
    )


def test_truncated_kernel_pca_matches_the_dense_solver():
    values, labels, _ = make_marker_data((220, 230), feature_count=12)
    result = select_without_evaluation(values, labels, "kernel-pca", size=4)
    expected = KernelPCA(kernel="rbf", eigen_solver="dense").fit(compute_z_scores(values))
    np.testing.assert_allclose(
        result.feature_scores, expected.eigenvalues_[:4] / expected.eigenvalues_.sum()
    )
    assert_allclose_up_to_sign(
        result.derived.values, expected.transform(compute_z_scores(values))[:, :4]
    )
    assert not len(select_without_evaluation(values, labels, "kernel-pca", gamma=1e-300).features)


def test_random_projection_preserves_distances():
    values, labels, _ = make_marker_data(feature_count=3000)
    projected = (
        select_without_evaluation(values, labels, "random-projection", size=1000).derived.values
        / 1000**0.5
    )
    ratios = spatial.distance.pdist(projected) / spatial.distance.pdist(compute_z_scores(values))
    assert abs(ratios - 1).max() < 0.1
