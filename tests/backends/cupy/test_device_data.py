"""CuPy arrays as input: results equal those of host arrays, and data stays on the device."""

import pickle

import numpy as np
import pytest

import gingham
from gingham import GinghamError, Matrix, datasets
from gingham.backends import Backend
from support import to_index_lists

SINGLE_THRESHOLD_SETTINGS = {"starts": 8, "row_threshold": 2.5, "column_threshold": 2}


@pytest.mark.parametrize("backend_name", ["numpy", "cupy"])
@pytest.mark.parametrize("method", ["isa", "plaid"])
def test_biclusters_match_host_input(device: Backend, planted, method, backend_name):
    values = np.pad(planted.matrix.values, ((1, 1), (1, 0)))
    values[5, 7] = values[-1] = np.nan
    settings = {"backend": backend_name, "test": {"replicates": 19}} | (
        SINGLE_THRESHOLD_SETTINGS if method == "isa" else {}
    )
    actual, expected = (
        gingham.bicluster(array, method, **settings) for array in (device.to_device(values), values)
    )
    assert len(expected)
    assert to_index_lists(actual) == to_index_lists(expected)
    assert actual.notes == expected.notes
    assert actual.provenance.inputs["bicluster"].missing == 1 + values.shape[1]


def test_count_data_is_detected_on_device(device: Backend):
    counts = np.random.default_rng(0).poisson(np.geomspace(10, 5000, 30)[:, None], (30, 8))
    result = gingham.bicluster(device.to_device(counts), test=None, **SINGLE_THRESHOLD_SETTINGS)
    assert "log-cpm was applied" in result.notes[0]


def test_band_order_matches_host_input(device: Backend):
    binary_matrix = (
        datasets.planted_band(rows=40, columns=30, width=0.3).matrix.to_dense().values > 0
    )
    actual, expected = (
        gingham.band(array, "bpm", test=None)
        for array in (device.to_device(binary_matrix), binary_matrix)
    )
    np.testing.assert_array_equal(actual.row_order, expected.row_order)


def test_only_submatrices_are_downloaded(mock_cupy):
    values = np.random.default_rng(0).normal(size=(16_000, 50)).astype("f")
    device_data = mock_cupy.asarray(values)
    mock_cupy.counts.clear()
    gingham.bicluster(
        device_data, backend="cupy", test=None, max_iterations=2, **SINGLE_THRESHOLD_SETTINGS
    )
    assert mock_cupy.counts["downloaded_bytes"] < values.nbytes / 2
    assert mock_cupy.counts["uploaded_bytes"] < values.nbytes / 50


def test_panel_matches_host_input_without_full_download(device: Backend):
    samples, truth = datasets.planted_markers(samples=(40, 40), features=8000, effect=2)
    settings = {"size": 5, "evaluate": {"repeats": 1}, "test": None, "backend": "cupy"}
    device_data = Matrix(device.to_device(samples.values))
    actual, expected = (
        gingham.select(array, truth.labels, **settings) for array in (device_data, samples)
    )
    assert actual.features.tolist() == expected.features.tolist()
    assert actual.performance == expected.performance
    assert not device_data._host_cache


def test_host_array_is_uploaded_once_for_search_and_scoring(mock_cupy, planted):
    gingham.bicluster(planted.matrix, backend="cupy", test=None, **SINGLE_THRESHOLD_SETTINGS)
    assert mock_cupy.counts["uploaded_bytes"] < 1.2 * planted.matrix.values.nbytes


@pytest.mark.parametrize(
    ("value", "search", "message"),
    [(np.inf, gingham.bicluster, "must be finite"), (2, gingham.band, "needs 0s and 1s")],
)
def test_invalid_value_error_names_row_and_column(device: Backend, value, search, message):
    values = np.eye(4)
    values[1, 2] = value
    with pytest.raises(GinghamError, match=f"row '1', column '2' contains .*{message}"):
        search(device.to_device(values))


def test_hash_depends_on_values_and_order_and_pickle_preserves_values(device: Backend):
    values = np.arange(12.0).reshape(3, 4)
    variants = values, values.copy(), values[::-1], values[:, ::-1], values + (values == 5) * 1e-12
    first_hash, duplicate, *other_hashes = (
        Matrix(device.to_device(array)).compute_sha256() for array in variants
    )
    assert first_hash == duplicate
    assert len({first_hash, *other_hashes}) == 4
    unpickled = pickle.loads(pickle.dumps(Matrix(device.to_device(values)).transpose()))
    np.testing.assert_array_equal(unpickled.device_values, values.T)


def make_test_settings(replicate_count):
    return {"test": {"replicates": replicate_count, "stop_early": False}, "backend": "cupy"}


def run_banding(replicate_count, method, model):
    binary_matrix = np.random.default_rng(0).random((12, 12)) < 0.6
    settings = make_test_settings(replicate_count)
    settings["test"]["null_model"] = model
    gingham.band(binary_matrix, method, **settings)


def run_selection(*method, **settings):
    samples, truth = datasets.planted_markers(samples=(10, 10), features=20, markers=3)
    gingham.select(samples, truth.labels, *method, **settings)


JOBS = {
    "fixed-margins": lambda n: run_banding(n, "bpm", {"method": "fixed-margins", "trades": 60}),
    "within-rows": lambda n: run_banding(n, "barycenter", "within-rows"),
    "all-cells": lambda n: run_banding(n, "spectral", "all-cells"),
    "max-T": lambda n: run_selection(
        "t-test", permutations=n, evaluate=None, test=None, backend="cupy"
    ),
    "nested": lambda n: run_selection(
        evaluate={"sizes": [2, 4], "repeats": 1}, **make_test_settings(n)
    ),
    "relieff": lambda n: run_selection(
        "relieff", evaluate={"sizes": [3], "repeats": 1}, **make_test_settings(n)
    ),
}


@pytest.mark.parametrize("job", JOBS)
def test_transfers_and_synchronizations_are_not_per_replicate(mock_cupy, job):
    def count_operations(replicate_count):
        mock_cupy.counts.clear()
        JOBS[job](replicate_count)
        return sum(mock_cupy.counts[key] for key in ("uploads", "downloads", "waits"))

    # Both replicate counts end on a batch boundary, and 256 needs one more batch than 64.
    assert count_operations(256) < 1.6 * count_operations(64)
