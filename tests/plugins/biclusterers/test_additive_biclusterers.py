"""Behavior that las, ica and spectral-biclustering have in common."""

import numpy as np
import pytest

import gingham
from gingham import datasets, s1
from gingham.biclusters import robust_z_scores, search_z_scores

FAST_TEST = {"replicates": 19}
parametrize_methods = pytest.mark.parametrize("method", ["las", "ica", "spectral-biclustering"])


def generate_model_data(method):
    if method == "spectral-biclustering":
        return datasets.checkerboard(rows=300, columns=90, seed=1)
    return datasets.planted_biclusters(
        rows=500, columns=100, blocks=4, block_rows=(25, 40), block_columns=(10, 14), seed=1
    )


def generate_row_gain_noise(rng):
    noise = rng.standard_normal((800, 150)) * rng.lognormal(0, 0.5, 150)
    gains, levels = rng.lognormal(0, 0.5, (800, 1)), rng.normal(0, 2, (800, 1))
    return levels + gains * (rng.standard_normal(150) + noise)


def generate_lognormal_noise(rng):
    levels = rng.normal(5, 1.5, (800, 1)) + rng.normal(0, 0.3, 150)
    return np.exp(levels + rng.normal(0, 0.3, (800, 150)))


@parametrize_methods
def test_defaults_recover_planted_model_in_any_units(method):
    data = generate_model_data(method)
    result = gingham.bicluster(1000 * data.matrix.values + 50, method, test=FAST_TEST)
    assert min(s1(data.truth, result), s1(result, data.truth)) > 0.9


@parametrize_methods
def test_wide_matrix_with_missing_values_and_constant_vectors_is_recovered(method):
    data = generate_model_data(method)
    values = np.pad(data.matrix.values.T, (0, 2))
    values[np.random.default_rng(0).random(values.shape) < 0.05] = np.nan
    values[:, -2:] = values[-2:] = 7
    truth = [gingham.Bicluster(bicluster.columns, bicluster.rows) for bicluster in data.truth]
    assert s1(truth, gingham.bicluster(values, method, test=None)) > 0.9


@parametrize_methods
@pytest.mark.parametrize("generate_noise", [generate_row_gain_noise, generate_lognormal_noise])
def test_misspecified_background_yields_no_biclusters(method, generate_noise):
    assert not len(
        gingham.bicluster(generate_noise(np.random.default_rng(0)), method, test=FAST_TEST)
    )


@pytest.mark.parametrize("generate_noise", [generate_row_gain_noise, generate_lognormal_noise])
def test_search_z_scores_of_noise_stay_below_marchenko_pastur_edge(generate_noise, backend):
    stack = backend.to_device(generate_noise(np.random.default_rng(0))[None])
    robust_norm, search_norm = (
        np.linalg.norm(backend.to_host(compute_z_scores(stack, backend))[0], 2)
        for compute_z_scores in (robust_z_scores, search_z_scores)
    )
    assert search_norm < 1.02 * (800**0.5 + 150**0.5) < robust_norm


@parametrize_methods
@pytest.mark.parametrize(
    "values",
    [np.eye(3), np.add.outer(range(5), range(4)), np.indices((3, 40)).sum(axis=0) % 2],
    ids=["3 x 3", "exactly additive", "two distinct columns"],
)
def test_tiny_and_tied_matrices_yield_finite_scores(method, values):
    result = gingham.bicluster(values, method, test=None)
    assert all(np.isfinite(bicluster.score) for bicluster in result)
