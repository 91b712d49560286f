"""Spectral biclustering, compared with scikit-learn and planted checkerboards."""

import numpy as np
import pytest
from sklearn import cluster
from threadpoolctl import threadpool_limits

import gingham
from gingham import GinghamError, datasets, s1

METHOD_NAME = "spectral-biclustering"
SCIKIT_LEARN_SETTINGS = {"center": False, "starts": 10, "test": None, "prepare": []}


def to_tile_set(pairs):
    return {(tuple(rows), tuple(columns)) for rows, columns in pairs if len(rows) and len(columns)}


def assert_same_tiles(result, estimator, values):
    with threadpool_limits(1):
        fitted = estimator.fit(values)
    expected = map(fitted.get_indices, range(len(fitted.rows_)))
    assert to_tile_set((bicluster.rows, bicluster.columns) for bicluster in result) == to_tile_set(
        expected
    )


@pytest.fixture(scope="module")
def noise():
    """Pure noise, whose clusters are sensitive to every setting and to the seed."""
    return np.random.default_rng(0).standard_normal((60, 30))


@pytest.mark.parametrize("normalization", ["bistochastic", "scale", "log"])
def test_checkerboard_matches_scikit_learn(noise, normalization):
    settings = {"components": 6, "best_components": 3, "normalization": normalization}
    result = gingham.bicluster(
        noise, METHOD_NAME, clusters=(4, 3), seed=5, **settings, **SCIKIT_LEARN_SETTINGS
    )
    estimator = cluster.SpectralBiclustering((4, 3), method=normalization, random_state=5)
    assert_same_tiles(result, estimator, noise)


def test_diagonal_matches_scikit_learn(noise):
    result = gingham.bicluster(
        noise, METHOD_NAME, structure="diagonal", clusters=4, **SCIKIT_LEARN_SETTINGS
    )
    assert_same_tiles(result, cluster.SpectralCoclustering(4, random_state=0), noise)


@pytest.mark.parametrize("clusters", [(2, 2), (4, 3), (3, 5)])
def test_cluster_counts_are_estimated_from_data(clusters):
    data = datasets.checkerboard(rows=200, columns=150, clusters=clusters, baseline_sd=2)
    result = gingham.bicluster(data.matrix, METHOD_NAME, test=None)
    assert tuple(result.details["clusters"]) == clusters
    assert s1(data.truth, result) > 0.99


def test_noise_yields_no_tiles_and_a_note(noise):
    result = gingham.bicluster(noise, METHOD_NAME, test=None)
    assert not result.candidates
    assert any("No singular value" in note for note in result.notes)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"clusters": (3, 31)}, "at most 60 for rows and 30 for columns"),
        ({"clusters": (3, 2), "structure": "diagonal"}, "pass one number"),
    ],
)
def test_invalid_clusters_raise(noise, settings, message):
    with pytest.raises(GinghamError, match=message):
        gingham.bicluster(noise, METHOD_NAME, **settings)


def test_complement_of_block_within_its_rows_is_not_significant():
    values = np.random.default_rng(1).normal(size=(80, 24))
    values[:14, :7] += 4
    result = gingham.bicluster(values, METHOD_NAME, test={"replicates": 19})
    assert [bicluster.shape for bicluster in result] == [(14, 7)]


@pytest.mark.parametrize("structure", ["checkerboard", "diagonal"])
def test_replicate_with_all_zero_row_is_searched(structure):
    values = np.random.default_rng(1).random((80, 24)) < 0.03
    values[:14, :7] = True
    test = {"replicates": 19, "stop_early": False}
    result = gingham.bicluster(
        values, METHOD_NAME, center=False, structure=structure, clusters=2, test=test
    )
    assert len(result.test.null_scores) == 19
