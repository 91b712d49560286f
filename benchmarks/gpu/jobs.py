"""The GPU's target jobs on generated data, each with a lower bound on its work."""

from collections.abc import Callable
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

import gingham
from gingham.plugins.biclusterers.isa.iteration import Stage


class Workload(NamedTuple):
    """The minimum work of any implementation of an algorithm."""

    upload_bytes: float
    device_memory_bytes: float  # Bytes read and written on the device.
    operation_count: float


class Job(NamedTuple):
    """A job with a target time on the GPU.

    Attributes
    ----------
    run : callable
        Accepts a backend name and the fraction of the replicates to run, and returns the result.
    estimate_workload : callable
        Accepts the result of a run on the numpy backend, and returns the full job's `Workload`.
    cpu_fraction : float
        The fraction of the replicates that is timed on the CPU.
    """

    title: str
    target_seconds: float
    run: Callable
    estimate_workload: Callable
    cpu_fraction: float = 1


@cache
def generate_expression_matrix(row_count, column_count):
    """Return standard normal float32 noise with 20 blocks shifted by +2."""
    rng = np.random.default_rng(0)
    values = rng.standard_normal((row_count, column_count), np.float32)
    for _ in range(20):
        block_indices = (
            rng.choice(length, max(2, int(length * rng.uniform(0.01, 0.05))), False)
            for length in values.shape
        )
        values[np.ix_(*block_indices)] += 2
    return values


@contextmanager
def count_isa_elements():
    """Yield a list that receives the number of elements read by each ISA half-step on the CPU."""
    element_counts, select_indices = [], Stage.select_indices

    def count_selections(stage, xp, source, target, runs):
        if xp is np:
            element_counts.append(int(source.sizes[runs].sum()) * target.capacity)
        return select_indices(stage, xp, source, target, runs)

    with patch.object(Stage, "select_indices", count_selections):
        yield element_counts


def create_test_spec(replicate_count, fraction):
    """Return a permutation test that runs `fraction` of `replicate_count` and never stops early."""
    scaled_count = max(1, int(replicate_count * fraction))
    return {"replicates": scaled_count, "stop_early": False, "alpha": 0.5}


def create_isa_job(
    title, target_seconds, shape, method="isa", replicate_count=0, cpu_fraction=1, **parameters
):
    """Return a `Job` that runs `method` with `parameters` on a generated matrix of `shape`."""
    element_count = None

    def run_search(backend, fraction):
        nonlocal element_count
        test = create_test_spec(replicate_count, fraction) if replicate_count else None
        with count_isa_elements() as element_counts:
            values = generate_expression_matrix(*shape)
            result = gingham.bicluster(values, method, test=test, backend=backend, **parameters)
        if element_counts:
            search_count = 1 + replicate_count * fraction
            element_count = sum(element_counts) * (1 + replicate_count) / search_count
        return result

    def estimate_workload(result):
        # Each search reads its matrix, writes two normalized copies, and reads those.
        matrix_bytes = generate_expression_matrix(*shape).nbytes
        return Workload(matrix_bytes, 5 * matrix_bytes * (1 + replicate_count), 2 * element_count)

    return Job(title, target_seconds, run_search, estimate_workload, cpu_fraction)


def create_band_job(size, replicate_count):
    values = np.random.default_rng(0).random((size, size)) < 0.1

    def run_search(backend, fraction):
        test = create_test_spec(replicate_count, fraction)
        return gingham.band(values, "bpm", test=test, backend=backend)

    def estimate_workload(result):
        # Each round of trades reads and writes the bit matrix. The nonzeros' indices are then
        # written once, and read along each axis.
        round_count, nnz = result.details["trades"] / (size // 2), values.sum()
        replicate_bytes = 2 * round_count * values.size / 8 + 3 * 4 * nnz
        replicate_operations = round_count * values.size / 64 + 2 * nnz
        return Workload(
            4 * nnz, replicate_count * replicate_bytes, replicate_count * replicate_operations
        )

    title = f"{replicate_count:,} fixed-margin replicates of {size} x {size}, banded by `bpm`"
    return Job(title, 3, run_search, estimate_workload, cpu_fraction=0.2)


def generate_selection_jobs(feature_count, permutation_count, replicate_count):
    matrix, truth = gingham.datasets.planted_markers(
        samples=(100, 100), features=feature_count, effect=1
    )
    x, y = matrix.values, truth.labels

    def run_max_t(backend, fraction):
        parameters = {"permutations": int(permutation_count * fraction), "backend": backend}
        return gingham.select(x, y, "t-test", evaluate=None, test=None, **parameters)

    def run_nested_cv(backend, fraction):
        evaluate = {"classifier": "linear-svm", "outer": 5, "inner": 5, "repeats": 1}
        test = create_test_spec(replicate_count, fraction)
        return gingham.select(x, y, evaluate=evaluate, test=test, backend=backend)

    # The class sums are one matrix product. Each statistic is then written once and read once.
    max_t_workload = Workload(
        x.nbytes, 8 * feature_count * permutation_count, 2 * x.size * permutation_count
    )
    title = f"max-T, 200 x {feature_count:,}, {permutation_count:,} permutations"
    yield Job(title, 0.5, run_max_t, lambda result: max_t_workload)

    fit_count = 30 * (1 + replicate_count)
    workload = Workload(x.nbytes, 8 * feature_count * fit_count, 3 * 0.64 * x.size * fit_count)
    title = (
        f"nested F filter and linear SVM, 200 x {feature_count:,}, {replicate_count} permutations"
    )
    yield Job(title, 10, run_nested_cv, lambda result: workload, cpu_fraction=0.2)


def generate_jobs(divisor=1):
    """Yield all jobs, with their shapes and counts divided by `divisor` for a smoke test."""
    medium_shape = 20_000 // divisor, 500 // min(divisor, 10)
    large_shape = 50_000 // divisor, 20_000 // divisor

    def create_untested_job(method, target_seconds, shape, full_start_count):
        start_count = full_start_count // divisor
        title = f"`{method}`, {shape[0]:,} x {shape[1]:,}, {start_count:,} starts at thresholds 2/2"
        parameters = {"starts": start_count, "row_threshold": 2, "column_threshold": 2}
        return create_isa_job(title, target_seconds, shape, method, **parameters)

    yield create_untested_job("isa", 0.5, medium_shape, 10_000)
    yield create_isa_job(
        "`isa`, {:,} x {:,}, default thresholds, with its test".format(*medium_shape),
        10,
        medium_shape,
        replicate_count=max(9, 99 // divisor),
        cpu_fraction=1 / 9,
        starts=max(1, 100 // divisor),
    )
    yield create_untested_job("isa", 5, large_shape, 1000)
    yield create_untested_job("isa-median", 1, medium_shape, 1000)
    yield create_band_job(1000 // min(divisor, 10), 9999 // divisor)
    yield from generate_selection_jobs(
        10_000 // divisor, 100_000 // divisor, max(9, 999 // divisor)
    )
