"""The fixed-margins null model and its curveball chain."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse, stats

import gingham
from gingham.backends.numpy import NumpyBackend
from gingham.interfaces import Context, NullModel
from gingham.plugins.null_models.curveball import Curveball
from gingham.registry import resolve_method
from support import get_shared_path
from support.bands import make_noise_matrix, make_skewed_matrix


def count_matrices_with_same_margins(values):
    row_candidates = [
        combinations(range(values.shape[1]), int(size)) for size in values.sum(axis=1)
    ]
    column_totals = values.sum(axis=0).tolist()
    return sum(
        np.bincount(sum(rows, ()), minlength=len(column_totals)).tolist() == column_totals
        for rows in product(*row_candidates)
    )


MATRICES = {
    "bits": make_noise_matrix(31, 150, 0.3),
    "bits by column": make_noise_matrix(150, 31, 0.8),
    "lists": make_noise_matrix(801, 900, 0.003),
    "long bits": make_noise_matrix(5, 5000, np.linspace(0.1, 0.5, 5)[:, None]),
    "skewed": make_skewed_matrix(60, 40),
}


@pytest.mark.parametrize("name", MATRICES)
def test_fixed_margins_preserves_row_and_column_totals(name):
    values = MATRICES[name]
    for replicate in gingham.null_matrices(values, replicates=5):
        assert set(np.unique(replicate)) == {0, 1}
        assert (replicate != values).any()
        np.testing.assert_equal(
            [replicate.sum(0), replicate.sum(1)], [values.sum(0), values.sum(1)]
        )


@pytest.mark.parametrize("name", MATRICES)
def test_replicates_are_independent_of_backend_and_batch(backend, name):
    assert Curveball(sparse.csr_array(MATRICES[name]), backend)._is_packed == (name != "lists")
    sample_reference, sample_actual = (
        resolve_method(NullModel, "fixed-margins").sampler(
            gingham.Matrix(MATRICES[name]), Context(sampler_backend, seed=3)
        )
        for sampler_backend in (NumpyBackend(), backend)
    )
    np.testing.assert_array_equal(
        backend.to_host(sample_actual(range(2, 5))), sample_reference(range(5))[2:]
    )


@pytest.mark.parametrize("padding", [0, 3000], ids=["bits", "lists"])
@pytest.mark.parametrize(
    "values",
    [
        [[0, 1, 0], [1, 0, 1], [0, 1, 0]],
        [[1, 1, 1, 1, 0], [1, 0, 0, 0, 1], [1, 1, 0, 0, 0], [0, 0, 1, 0, 0]],
        [[1, 0, 0, 0, 0, 0, 0, 0, 0], [0, 1, 1, 1, 1, 1, 1, 1, 1]],
    ],
    ids=["five matrices", "uneven totals", "extreme totals"],
)
def test_fixed_margins_samples_uniformly(values, padding):
    padded = sparse.csr_array(np.array(values))
    padded.resize(np.add(padded.shape, padding))
    context = Context(NumpyBackend())
    sample_patterns = resolve_method(NullModel, "fixed-margins").pattern_sampler(
        gingham.Matrix(padded), context
    )
    batches = (
        sample_patterns(range(start, start + 500)).rows.indices.reshape(500, -1)
        for start in range(0, 6000, 500)
    )
    counts = Counter(replicate.tobytes() for batch in batches for replicate in batch)
    assert len(counts) == count_matrices_with_same_margins(np.array(values))
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_darwins_finches_reproduce_published_p_value():
    def compute_mean_squared_cooccurrence(values):
        return np.mean((values @ values.T)[~np.eye(len(values), dtype=bool)] ** 2)

    result = gingham.null_test(
        get_shared_path("data/band/finches.csv"),
        compute_mean_squared_cooccurrence,
        replicates=100_000,
    )
    assert result.statistic == pytest.approx(53.115, abs=1e-3)
    assert result.p_value == pytest.approx(4.7e-4, abs=2.1e-4)  # Three standard errors.


def test_default_trades_mix_skewed_margins():
    values = make_skewed_matrix(300, 120)
    default_overlap, converged_overlap = (
        np.mean(
            [(replicate * values).sum() for replicate in gingham.null_matrices(values, model, 60)]
        )
        for model in ("fixed-margins", {"method": "fixed-margins", "trades": 200_000})
    )
    assert default_overlap == pytest.approx(converged_overlap, rel=0.003)


def test_p_value_is_valid_with_unmixed_chain():
    test = {"null_model": {"method": "fixed-margins", "trades": 1}, "replicates": 19}
    results = [
        gingham.band(make_noise_matrix(20, 20, 0.3, seed), "bpm", test=test, seed=seed)
        for seed in range(100)
    ]
    assert sum(result.passed for result in results) <= 12


def test_fixed_margins_supports_biclustering():
    values = make_noise_matrix(120, 40, 0.1)
    values[:15, :8] = 1
    result = gingham.bicluster(
        values, starts=20, test={"null_model": "fixed-margins", "replicates": 19}
    )
    assert set(range(15)) <= set(result[0].rows)


@pytest.mark.parametrize("row_totals", [(1, 5999), (700, 5300), (2000, 4000)])
def test_trade_between_two_long_rows_is_uniform(row_totals):
    values = np.repeat(np.eye(2), row_totals, axis=1)
    chain = Curveball(sparse.csr_array(values), NumpyBackend())
    state = chain.run_rounds(chain.initial_state, np.arange(3000, dtype=np.uint64), round_count=1)
    first_rows = chain.to_patterns(state).to_dense(bool)[:, 0]
    assert (chain.trades_per_round, set(first_rows.sum(axis=1))) == (1, {row_totals[0]})
    assert stats.chisquare(first_rows.sum(axis=0).reshape(60, -1).sum(axis=1)).pvalue > 0.001
