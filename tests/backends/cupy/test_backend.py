"""The CuPy backend: kernel compilation, agreement with the CPU, and transfer counts."""

import sys

import numpy as np
import pytest

import gingham
from gingham.backends import Backend
from gingham.backends.cupy.launcher import COMPILER_OPTIONS, load_source
from gingham.backends.numpy import NumpyBackend
from gingham.interfaces import Context, NullModel
from gingham.registry import resolve_method
from gingham.testing._cupy_mock.kernels import parse_signatures
from support import to_index_lists

FAST_SETTINGS = {"starts": 6, "test": {"replicates": 19}}


@pytest.mark.parametrize("target", ["sm_90", "sm_75"])
def test_every_kernel_compiles_with_nvrtc(target):
    nvrtc = pytest.importorskip("cupy_backends.cuda.libs.nvrtc", reason="CuPy is not installed")
    program = nvrtc.createProgram(load_source(), "kernels.cu", [], [])
    nvrtc.compileProgram(program, [*COMPILER_OPTIONS, f"-arch={target}"])
    assert not nvrtc.getProgramLog(program)
    binary = nvrtc.getCUBIN(program)
    assert all(name.encode() in binary for name in parse_signatures(load_source()))


@pytest.mark.parametrize("missing_fraction", [0, 0.05])
@pytest.mark.parametrize("method", ["isa", "isa-abs", "isa-median"])
def test_biclustering_matches_cpu(device: Backend, planted, method, missing_fraction):
    # The offsets add row baselines.
    values = planted.matrix.values + np.linspace(0, 100 * missing_fraction, 300)[:, None]
    values[np.random.default_rng(0).random(values.shape) < missing_fraction] = np.nan
    cpu, gpu = (
        gingham.bicluster(values, method, backend=name, **FAST_SETTINGS)
        for name in ("numpy", "cupy")
    )
    assert (gpu.backend, gpu.provenance.device) == ("cupy", device.device)
    assert len(cpu) >= 2
    assert to_index_lists(gpu) == to_index_lists(cpu)
    assert [bicluster.score for bicluster in gpu] == pytest.approx(
        [bicluster.score for bicluster in cpu], rel=1e-4
    )
    assert [bicluster.p_value for bicluster in gpu] == [bicluster.p_value for bicluster in cpu]
    # On noise, rounding at a threshold occasionally changes the trajectory of a run.
    assert np.isclose(gpu.test.null_scores, cpu.test.null_scores, atol=1e-3).mean() >= 0.85


def test_gaussian_spread_matches_cpu(device: Backend, planted):
    cpu, gpu = (
        gingham.bicluster(planted.matrix, backend=name, spread="gaussian", starts=4, test=None)
        for name in ("numpy", "cupy")
    )
    assert to_index_lists(gpu[:2]) == to_index_lists(cpu[:2])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "model",
    [
        "within-rows",
        "within-columns",
        "all-cells",
        {"method": "within-rows", "equalize": True},
        {"method": "within-columns", "equalize": True},
    ],
    ids=str,
)
def test_null_matrices_are_identical_to_cpu(device: Backend, model, dtype):
    rng = np.random.default_rng(0)
    values = rng.poisson(np.linspace(1, 30, 90)[:, None], (90, 20)).astype(dtype)
    values[rng.random(values.shape) < 0.1] = np.nan
    cpu, gpu = (
        resolve_method(NullModel, model).sampler(gingham.Matrix(values), Context(backend, seed=3))
        for backend in (NumpyBackend(), device)
    )
    np.testing.assert_array_equal(device.to_host(gpu(range(2, 6))), cpu(range(6))[2:])


@pytest.mark.parametrize("model", ["within-rows", "within-columns", "all-cells"])
def test_sparse_shuffles_are_identical_to_cpu(device: Backend, model):
    matrix = gingham.Matrix(np.random.default_rng(0).random((40, 30)) < np.linspace(0, 0.6, 30))
    cpu, gpu = (
        resolve_method(NullModel, model).pattern_sampler(matrix, Context(backend, seed=3))
        for backend in (NumpyBackend(), device)
    )
    replicates = device.to_host(gpu(range(2, 6)).to_dense(float))
    np.testing.assert_array_equal(replicates, cpu(range(6)).to_dense(float)[2:])


def test_mock_rejects_implicit_transfers(mock_cupy):
    device_array = mock_cupy.arange(3)
    for operation in (
        np.asarray,
        list,
        np.sqrt,
        lambda a: a + np.ones(3),
        lambda a: a[np.arange(2)],
    ):
        with pytest.raises(TypeError):
            operation(device_array)


def test_device_operation_count_is_independent_of_start_count(mock_cupy, planted):
    def count_operations(starts):
        mock_cupy.counts.clear()
        gingham.bicluster(
            planted.matrix, backend="cupy", starts=starts, test=None, max_iterations=5
        )
        return sum(mock_cupy.counts[key] for key in ("uploads", "downloads", "waits", "launches"))

    assert count_operations(100) < 1.5 * count_operations(10) < 250


def test_replicates_are_sampled_on_device_and_searched_in_batches(mock_cupy, planted):
    settings = {"starts": 2, "row_threshold": 2, "column_threshold": 2, "max_iterations": 3}
    test = {"replicates": 400, "stop_early": False}
    gingham.bicluster(planted.matrix, backend="cupy", test=test, **settings)
    assert mock_cupy.counts["uploaded_bytes"] < 5 * planted.matrix.values.nbytes
    assert mock_cupy.counts["downloads"] < 50


def test_auto_selects_gpu_only_for_large_job_that_fits_in_memory(mock_cupy):
    from gingham.plugins.backends.factories import Auto

    assert Auto().open(10_000, 100).name == "numpy"
    assert Auto().open(1_000_000, 100).name == "cupy"
    assert Auto().open(10**9, 100).name == "numpy"


def test_matrix_exceeding_device_memory_raises(mock_cupy, planted):
    mock_cupy.cuda.runtime.memGetInfo = lambda: (1000, 1000)
    with pytest.raises(gingham.GinghamError, match=r"needs about .* use the numpy backend"):
        gingham.bicluster(planted.matrix, backend="cupy")


def test_missing_cupy_error_names_the_extra(monkeypatch, planted):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(gingham.GinghamError, match=r"CuPy is not installed.*cuda12.*numpy backend"):
        gingham.bicluster(planted.matrix, backend="cupy")


def test_missing_device_error_suggests_numpy_backend(mock_cupy, planted):
    def raise_no_device():
        raise RuntimeError("cudaErrorNoDevice")

    mock_cupy.cuda.runtime.getDevice = raise_no_device
    with pytest.raises(gingham.GinghamError, match=r"no usable GPU.*NoDevice.*numpy backend"):
        gingham.bicluster(planted.matrix, backend="cupy")
