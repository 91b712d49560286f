"""Calibration and resource use of the permutation test for bands."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import gingham
from gingham.interfaces import NullModel
from gingham.plugins.null_models.shuffles import WithinRows
from support.bands import make_noise_matrix, make_perfect_band, make_skewed_matrix, shuffle_axes


@pytest.mark.parametrize("method", ["multistart", "bpm"])
def test_presorted_or_skewed_noise_is_rarely_significant(method):
    significant_count = 0
    for seed in range(60):
        values = (
            make_skewed_matrix(40, 30, seed) if seed % 2 else make_noise_matrix(40, 30, 0.2, seed)
        )
        presorted = gingham.band(values, "spectral", test=None)
        values = values[presorted.row_order][:, presorted.column_order]
        significant_count += gingham.band(values, method, test={"replicates": 19}, seed=seed).passed
    assert significant_count <= 8


def test_band_and_two_clusters_have_minimum_p_value():
    clusters = (
        np.kron(np.eye(2), np.ones((20, 20))) * make_noise_matrix(40, 40, 0.5)
        + make_noise_matrix(40, 40, 0.02, 1)
        > 0
    )
    for values in (shuffle_axes(make_perfect_band(40, 30, 3))[0], clusters):
        result = gingham.band(values)
        assert result.p_value == result.test.smallest_p == 0.001
        assert "two unordered clusters pass too" in result.summary()


def test_null_scores_are_independent_of_threads_and_batch_size():
    test = {"replicates": 60, "stop_early": False}
    serial, parallel = (
        gingham.band(
            make_noise_matrix(50, 40, 0.06), test=test, backend={"method": "numpy", **settings}
        )
        for settings in ({"threads": 1, "batch_megabytes": 0.01}, {"threads": 3})
    )
    assert serial.test.null_scores == parallel.test.null_scores


def test_peak_memory_is_independent_of_replicate_count():
    def measure_peak_memory(replicate_count):
        backend = {"method": "numpy", "threads": 1, "batch_megabytes": 1}
        tracemalloc.start()
        gingham.band(
            make_noise_matrix(60, 60),
            "bpm",
            backend=backend,
            test={"replicates": replicate_count, "stop_early": False},
        )
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    measure_peak_memory(19)
    assert measure_peak_memory(1000) < 1.2 * measure_peak_memory(100)


def test_large_matrix_reduces_default_replicates_and_reports_it():
    result = gingham.band(make_noise_matrix(600, 600, 0.5), "bpm")
    assert result.test.smallest_p == 1 / 200
    assert "the default is 199 replicates" in result.summary()


@pytest.mark.parametrize("model", ["within-rows", "within-columns", "all-cells", "fixed-margins"])
def test_null_models_do_not_densify_sparse_input(model):
    values = sparse.eye_array(30_000) + sparse.eye_array(30_000, k=1)
    result = gingham.band(values, "rcm", test={"null_model": model, "replicates": 3, "alpha": 0.25})
    assert (result.notes, len(result.test.null_scores) > 0) == ([], True)


def test_null_model_with_only_dense_sampler_supports_bands():
    class DenseNullModel(NullModel):
        name = summary = "dense"

        def keeps(self):
            return "row totals"

        def sampler(self, matrix, context):
            return WithinRows().sampler(matrix, context)

    result = gingham.band(
        make_perfect_band(30, 30, 3), test={"null_model": DenseNullModel(), "replicates": 19}
    )
    assert result.p_value == 0.05


@pytest.mark.parametrize("method", ["bpm", "spectral", "rcm"])
@pytest.mark.parametrize("model", ["all-cells", "within-rows", "within-columns", "fixed-margins"])
def test_noise_with_many_empty_columns_is_rarely_significant(model, method):
    test = {"null_model": model, "replicates": 19}
    results = [
        gingham.band(make_noise_matrix(12, 90, 0.03, seed), method, test=test, seed=seed)
        for seed in range(15)
    ]
    assert sum(result.passed for result in results) <= 4
