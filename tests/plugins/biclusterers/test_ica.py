"""FastICA and the truncated SVD, compared with libraries, and recovery of planted blocks."""

import numpy as np
import pytest
from scipy.linalg import qr
from sklearn.decomposition import FastICA

import gingham
from gingham import Bicluster, datasets, s1
from gingham.plugins.biclusterers import svd
from gingham.plugins.biclusterers.ica.fastica import initialize_unmixing, run_fastica


@pytest.fixture(scope="module")
def mixture():
    """Four sources, and a whitened mixture of them."""
    rng = np.random.default_rng(0)
    sources = rng.exponential(size=(4, 3000)) ** 1.5
    mixed = rng.standard_normal((4, 4)) @ (sources - sources.mean(axis=1, keepdims=True))
    return sources, np.linalg.svd(mixed, full_matrices=False)[2] * 3000**0.5


def compute_max_correlations(first, second):
    return abs(np.corrcoef(first, second)[: len(first), len(first) :]).max(axis=1)


@pytest.mark.parametrize("contrast", ["cube", "logcosh"])
def test_sources_match_scikit_learn(mixture, contrast):
    _, whitened = mixture
    start = initialize_unmixing(whitened)
    expected = FastICA(whiten=False, fun=contrast, w_init=start).fit_transform(whitened.T).T
    np.testing.assert_allclose(run_fastica(whitened, start, contrast, 200), expected, atol=1e-6)


def test_cumulant_contrast_unmixes_known_sources(mixture):
    sources, whitened = mixture
    result = run_fastica(whitened, initialize_unmixing(whitened), "cumulants", 100)
    assert compute_max_correlations(sources, result).min() > 0.99


def test_initialization_matches_pivoted_qr(mixture):
    _, whitened = mixture
    pivots = qr(whitened, mode="r", pivoting=True)[1]
    np.testing.assert_array_equal(initialize_unmixing(whitened), whitened[:, pivots[:4]].T)


@pytest.mark.parametrize("max_gram_size", [1000, 10])
@pytest.mark.parametrize("shape", [(200, 40), (40, 200)])
def test_truncated_svd_matches_numpy(shape, max_gram_size, monkeypatch):
    monkeypatch.setattr(svd, "_MAX_GRAM_SIZE", max_gram_size)
    rng = np.random.default_rng(0)
    signal = rng.standard_normal((shape[0], 3)) * [30, 3, 1] @ rng.standard_normal((3, shape[1]))
    values = (signal + rng.standard_normal(shape)).astype(np.float32)
    left, singular_values, right = np.linalg.svd(values, full_matrices=False)
    result = svd.compute_truncated_svd(values, 6, rng)
    np.testing.assert_allclose(result.singular_values[:3], singular_values[:3], rtol=1e-3)
    assert compute_max_correlations(left.T[:3], result.left.T).min() > 0.999
    assert compute_max_correlations(right[:3], result.right.T).min() > 0.999
    assert svd.estimate_signal_rank(values, result.singular_values) == 3


def test_blocks_that_partition_rows_are_all_recovered():
    data = datasets.constant_biclusters()
    assert s1(data.truth, gingham.bicluster(data.matrix, "ica", test=None)) == 1


def test_block_with_zero_excess_kurtosis_is_recovered():
    data = datasets.planted_biclusters(
        rows=500, columns=60, blocks=1, block_rows=(105, 105), block_columns=(14, 14)
    )
    assert s1(data.truth, gingham.bicluster(data.matrix, "ica", test=None)) > 0.95


def test_mixed_sign_module_has_signed_column_weights():
    values = np.random.default_rng(0).standard_normal((300, 60))
    signs = np.repeat([1, -1], 5)
    values[:25, :10] += 3 * signs
    best_bicluster = gingham.bicluster(values, "ica", test=None).candidates[0]
    assert s1([best_bicluster], [Bicluster(range(25), range(10))]) == 1
    np.testing.assert_array_equal(np.sign(best_bicluster.column_weights), signs)
