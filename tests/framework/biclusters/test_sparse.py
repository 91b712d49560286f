"""Biclustering of large sparse matrices, from preprocessing to the null models."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse, stats

import gingham
from gingham import Bicluster, Matrix, s1
from gingham.backends.numpy import NumpyBackend
from gingham.biclusters import scorer_for
from gingham.data import sparse as sparse_module
from gingham.data.sparse import compact_csr, compute_nonconstant_mask, is_large_sparse
from gingham.interfaces import Context, NullModel
from gingham.registry import resolve_method
from support import to_index_lists

FAST_ISA_PARAMETERS = {"starts": 12, "row_threshold": [2, 3], "column_threshold": [1.5, 2]}


@pytest.fixture
def low_sparse_threshold(monkeypatch):
    """Make small matrices use the sparse code path, with several row blocks."""
    monkeypatch.setattr(sparse_module, "_MIN_ELEMENT_COUNT", 0)
    monkeypatch.setattr(sparse_module, "_BLOCK_NNZ", 2000)


def make_counts(seed, gene_count=600, cell_count=1800, fold_change=1):
    """Simulate single-cell counts, with `fold_change` in the first 40 genes and 150 cells.

    The genes differ in their mean expression, and the cells in their sequencing depth.
    """
    rng = np.random.default_rng(seed)
    means = rng.lognormal(-4, 1.5, (gene_count, 1))
    means[:40], means[-1] = 0.1, 40
    means = means * rng.lognormal(0, 0.6, cell_count)
    means[:40, :150] *= fold_change
    return sparse.csr_array(rng.poisson(means * rng.gamma(3, 1 / 3, means.shape)))


@pytest.mark.parametrize("method", ["isa", "isa-abs"])
def test_sparse_and_dense_isa_find_the_same_biclusters(low_sparse_threshold, monkeypatch, method):
    monkeypatch.setattr("gingham.plugins.biclusterers.isa.base._MAX_SPARSE_CHANCE_BLOCKS", None)
    rng = np.random.default_rng(0)
    values = rng.exponential(1, (150, 200)) * (rng.random((150, 200)) < 0.1)
    values[:15, :20] += 3
    settings = {"test": None, "max_overlap": None, **FAST_ISA_PARAMETERS}
    sparse_result, dense_result = (
        gingham.bicluster(data, method, **settings) for data in (sparse.csr_array(values), values)
    )
    assert len(dense_result) > 10
    assert sorted(to_index_lists(sparse_result)) == sorted(to_index_lists(dense_result))


def test_cell_type_is_recovered_from_counts_without_a_dense_copy():
    counts = make_counts(0, gene_count=2000, cell_count=5000, fold_change=20)
    gingham.bicluster(counts, starts=1, test=None)  # Compile first, because that allocates too.
    tracemalloc.start()
    backend = {"method": "numpy", "threads": 1, "batch_megabytes": 1}
    result = gingham.bicluster(
        counts, test={"replicates": 19}, backend=backend, **FAST_ISA_PARAMETERS
    )
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 4 * 2000 * 5000
    truth = [Bicluster(range(40), range(150))]
    assert min(s1(truth, result), s1(result, truth)) > 0.85
    assert "log-normalize" in result.notes[0]
    assert "each column's number of nonzeros" in result.test.description
    assert len(gingham.load(result.save("out"))) == len(result)


@pytest.mark.parametrize("prepare", [None, [], "log2"])
def test_unequal_gene_means_and_depths_do_not_cause_a_positive_score(prepare):
    result = gingham.bicluster(make_counts(1), prepare=prepare, test=None, **FAST_ISA_PARAMETERS)
    assert 0 < len(result) <= 10
    assert result[0].score < 0


def test_bicluster_that_dominates_the_depth_of_its_columns_is_reported_once():
    rng = np.random.default_rng(0)
    values = rng.random((600, 1800)) < 0.03
    values[:90, :500] = True
    result = gingham.bicluster(sparse.csr_array(values), test=None, starts=4)
    assert [bicluster.shape for bicluster in result if bicluster.score > 0] == [(90, 500)]


def test_score_of_binary_data_approximates_the_poisson_tail(low_sparse_threshold):
    rng = np.random.default_rng(0)
    values = rng.random((1000, 1000)) < 0.02
    values[:20, :30] = rng.random((20, 30)) < 0.4
    scorer = scorer_for(Matrix(sparse.csr_array(values)), NumpyBackend())
    (score,) = scorer.score_biclusters([Bicluster(range(20), range(30))])
    expected_count = values[:20].sum() * values[:, :30].sum() / values.sum()
    penalty = np.log(stats.binom.pmf([20, 30], 1000, 0.5)).sum() + 2000 * np.log(2)
    exact_surprisal = -stats.poisson.logsf(values[:20, :30].sum() - 1, expected_count)
    assert 0.5 * exact_surprisal < score + penalty < exact_surprisal


@pytest.mark.parametrize("name", ["within-rows", "within-columns", "all-cells"])
def test_sparse_replicates_preserve_the_invariants_of_their_null_model(name):
    counts = compact_csr(make_counts(2, gene_count=200, cell_count=300))
    model = resolve_method(NullModel, name, **({} if name == "all-cells" else {"equalize": True}))
    sampler = model.sparse_sampler(Matrix(counts), Context(NumpyBackend()))
    replicates = np.array([replicate.toarray() for replicate in sampler(range(30))])
    np.testing.assert_array_equal(sampler(range(7, 8))[0].toarray(), replicates[7])
    axis = {"within-rows": 1, "within-columns": 0, "all-cells": None}[name]
    for replicate in replicates:
        np.testing.assert_array_equal(np.sort(replicate, axis), np.sort(counts.toarray(), axis))
    assert (replicates[0] != replicates[1]).sum() > counts.nnz / 2
    if axis is not None:
        depths = (replicates > 0).sum(axis=2 - axis).mean(axis=0), (counts > 0).sum(axis=1 - axis)
        assert np.corrcoef(*depths)[0, 1] > 0.95


def test_sparse_shuffle_is_uniform_over_the_permutations_of_a_row():
    matrix = Matrix(compact_csr(sparse.csr_array(np.tile([1, 2, 0, 0, 0], (3000, 1)))))
    sampler = resolve_method(NullModel, "within-rows").sparse_sampler(
        matrix, Context(NumpyBackend())
    )
    _, frequencies = np.unique(sampler(range(1))[0].toarray(), axis=0, return_counts=True)
    assert len(frequencies) == 20
    assert stats.chisquare(frequencies).pvalue > 0.001


@pytest.mark.parametrize("array_type", [np.array, sparse.csr_array])
def test_log_normalize_scales_each_sample_to_the_median_total(array_type):
    values = np.array([[1, 0, 6, 0], [1, 4, 2, 0]])
    logs = gingham.prepare(array_type(values), "log-normalize")
    assert logs.is_sparse == (array_type is not np.array)
    np.testing.assert_allclose(logs.to_dense().values, np.log2([[3, 1, 4, 1], [3, 5, 2, 1]]), 1e-6)


def test_sparse_search_falls_back_to_the_cpu_with_a_note(mock_cupy):
    result = gingham.bicluster(make_counts(1), test=None, backend="cupy", starts=1)
    assert result.backend == "numpy"
    assert "sparse matrix has no GPU path" in result.notes[-1]


@pytest.mark.parametrize("value", [-1, np.nan])
def test_negative_or_missing_values_select_the_dense_model(value):
    counts = make_counts(1).astype(float)
    assert is_large_sparse(Matrix(counts))
    counts.data[0] = value
    assert not is_large_sparse(Matrix(counts))


def test_fixed_margins_are_sampled_without_a_dense_copy(monkeypatch):
    monkeypatch.delattr(Matrix, "to_dense")
    values = compact_csr(make_counts(2, gene_count=50, cell_count=60) > 0)
    model = resolve_method(NullModel, "fixed-margins")
    (replicate,) = model.sparse_sampler(Matrix(values), Context(NumpyBackend()))(range(1))
    assert (replicate != values).nnz
    assert all((replicate.sum(axis) == values.sum(axis)).all() for axis in (0, 1))


def test_nonconstant_mask_matches_the_dense_computation(low_sparse_threshold):
    values = make_counts(3, gene_count=100, cell_count=80).toarray()
    values[5], values[:, 9] = 2, 0
    values[5, 9] = 2
    expected = [np.ptp(values, axis) > 0 for axis in (0, 1)]
    actual = [
        compute_nonconstant_mask(compact_csr(sparse.csr_array(values)), axis) for axis in (0, 1)
    ]
    assert [mask.tolist() for mask in actual] == [mask.tolist() for mask in expected]
