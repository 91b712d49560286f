"""Cooperative kernels, at sizes that need several warps, compared with the CPU backend."""

import numpy as np
import pytest

from gingham.backends import Backend, IndexSetBatch, Patterns, ThresholdRule, Weighting
from gingham.backends.numpy import NumpyBackend
from gingham.testing._cupy_mock import kernels
from support import ROOT

LAUNCHER_TEMPLATE = """
extern "C" void launch_{name}(unsigned block_count, unsigned block_size, const u64* words) {{
    blockDim.x = block_size;
    for (blockIdx.x = 0; blockIdx.x < block_count; ++blockIdx.x)
        run_block([=] {{ {name}({arguments}); }});
}}
"""
BUILD_ARGUMENTS = (
    kernels.PRELUDE + (ROOT / "tests/support/thread_block.cpp").read_text(),
    LAUNCHER_TEMPLATE,
)


@pytest.fixture
def run_on_both_backends(device: Backend, monkeypatch):
    """A function that runs `function(backend, *arrays)` on the device and on the CPU.

    The mock is compiled with emulated thread blocks, so all threads of a block are active.
    """
    compile_library = kernels.compile_library
    monkeypatch.setattr(
        kernels, "compile_library", lambda source: compile_library(source, *BUILD_ARGUMENTS)
    )

    def run_function(function, *arrays):
        return [
            [backend.to_host(array) for array in function(backend, *map(backend.to_device, arrays))]
            for backend in (device, NumpyBackend())
        ]

    return run_function


def assert_arrays_match(actual, expected, tolerance=0):
    for actual_array, expected_array in zip(actual, expected, strict=True):
        if actual_array.dtype.kind == "f":
            np.testing.assert_allclose(actual_array, expected_array, tolerance, tolerance)
        else:
            np.testing.assert_array_equal(actual_array, expected_array)


def sample_normal_values(*shape, missing_fraction=0):
    rng = np.random.default_rng(0)
    return np.where(rng.random(shape) < missing_fraction, np.nan, rng.normal(size=shape)).astype(
        "f"
    )


@pytest.mark.parametrize(("column_count", "missing_fraction"), [(70, 0), (900, 0.3), (5001, 0)])
def test_threshold_rule_matches_cpu(run_on_both_backends, column_count, missing_fraction):
    def apply_rule(backend: Backend, stack, sides):
        xp, matrix_indices = backend.xp, backend.xp.zeros(3, "i")
        source = IndexSetBatch.create_empty(xp, matrix_indices, 2)
        target = IndexSetBatch.create_empty(xp, matrix_indices, column_count)
        source.assign_indices(xp.arange(6).reshape(3, 2), xp.full(3, 2))
        target.indices[:], target.weights[:] = 0, 0.5
        rule = ThresholdRule(xp.full(3, 0.4, "f"), sides, xp.full(3, xp.nan, "f"), Weighting.SIGNED)
        return backend.create_sum_reducer(stack).reduce_and_threshold(
            source, target, xp.arange(3), rule
        ), *target

    stack = sample_normal_values(1, 6, column_count, missing_fraction=missing_fraction)
    assert_arrays_match(*run_on_both_backends(apply_rule, stack, np.array([1, -1, 0], "i1")), 1e-5)


@pytest.mark.parametrize(("shape", "axis"), [((2, 1700, 3), 1), ((2, 2, 5000), 2)])
def test_z_scores_match_cpu(run_on_both_backends, shape, axis):
    def standardize_stack(backend: Backend, stack):
        return [backend.compute_z_scores(stack, axis)]

    stack = sample_normal_values(*shape, missing_fraction=0.1) + 100
    assert_arrays_match(*run_on_both_backends(standardize_stack, stack), 1e-5)


def test_transpose_and_offset_counts_match_cpu(run_on_both_backends):
    rng = np.random.default_rng(0)
    stack = rng.random((2, 300, 12)) < 0.6

    def compute_transposed_counts(backend: Backend, row_coordinates, column_coordinates):
        patterns = Patterns.from_matrices(backend, stack)
        round_trip = backend.binary.transpose_batch(patterns.columns)
        counts = backend.binary.count_offsets(patterns.rows, row_coordinates, column_coordinates)
        return *patterns.columns[:3], *round_trip[:3], counts

    assert_arrays_match(
        *run_on_both_backends(compute_transposed_counts, rng.random((2, 300)), rng.random((2, 12)))
    )


@pytest.mark.parametrize("dtype", "fd")
def test_exceedance_counts_match_cpu(run_on_both_backends, dtype):
    def count_exceedances(backend: Backend, *arrays):
        return [backend.supervised.count_exceedances(*arrays)]

    null_statistics, thresholds = sample_normal_values(70, 75).astype(dtype), np.linspace(-1, 3, 75)
    order = np.random.default_rng(0).permutation(75)
    assert_arrays_match(
        *run_on_both_backends(count_exceedances, null_statistics, order, thresholds)
    )


@pytest.mark.parametrize(("row_count", "dtype"), [(20, "d"), (70, "f"), (520, "f")])
def test_svm_solutions_match_cpu(run_on_both_backends, row_count, dtype):
    signs = np.tile(np.resize([1, -1], row_count), (2, 1, 1)).astype(dtype)
    values = (sample_normal_values(2, row_count, 4) + signs.swapaxes(1, 2)).astype(dtype)

    def solve_svms(backend: Backend, values, signs, costs):
        grams = values @ values.swapaxes(1, 2)
        duals, intercepts = backend.supervised.solve_svm_dual(grams, signs, costs, 1e-4)
        return duals @ values, intercepts

    assert_arrays_match(
        *run_on_both_backends(solve_svms, values, signs, np.full((2, row_count), 0.1, dtype)), 1e-3
    )
