"""Run the CPU/GPU parity tests, and time the GPU against its targets and the CPU.

It needs CuPy, pytest and pytest-xdist. Times cover complete calls on host arrays, so transfers are
included; the GPU's is the faster of two calls after a warm-up. A * marks a CPU time that is
extrapolated from a fraction of the replicates. The lower bound is the upload time plus the larger
of the memory-bound and compute-bound times, at the rates measured on this GPU.
"""

import sys
import time

import numpy as np

from benchmarks.gpu.device import open_gpu, run_parity_tests
from benchmarks.gpu.jobs import Workload, generate_expression_matrix, generate_jobs
from benchmarks.tables import print_header, print_row
from benchmarks.timing import measure_seconds, time_call
from gingham.backends.resources import count_usable_cpus
from gingham.testing._cupy_mock.array import mock_cupy

# No job starts after this many seconds, which keeps a complete run under about ten minutes.
START_DEADLINE_SECONDS = 420


def measure_gpu_seconds(function, cupy, repeat_count):
    """Return the minimum seconds of `repeat_count` calls, including device synchronization."""

    def run_synchronized_call():
        result = function()
        cupy.cuda.Device().synchronize()
        return result

    return min(measure_seconds(run_synchronized_call) for _ in range(repeat_count))


def measure_peak_rates(cupy):
    """Return the `Workload` that the GPU completes per second, in float32."""
    size = 8192
    host_array = np.ones((size, size), np.float32)
    device_array = cupy.asarray(host_array)
    operations = (
        lambda: cupy.asarray(host_array),
        device_array.copy,
        lambda: device_array @ device_array,
    )
    durations = [measure_gpu_seconds(operation, cupy, 4) for operation in operations]
    return Workload(*np.divide([host_array.nbytes, 2 * host_array.nbytes, 2 * size**3], durations))


def measure_peak_bytes(function, cupy):
    """Return the peak use of CuPy's memory pool during one call of `function`."""
    pool, peak_bytes = cupy.get_default_memory_pool(), 0

    class PeakMemoryHook(cupy.cuda.MemoryHook):
        def malloc_postprocess(self, **details):
            nonlocal peak_bytes
            peak_bytes = max(peak_bytes, pool.used_bytes())

    with PeakMemoryHook():
        function()
    return peak_bytes


def time_job(job, cupy, peak_rates):
    """Print the table row of one job."""
    peak_bytes = measure_peak_bytes(lambda: job.run("cupy", 1), cupy)
    gpu_seconds = measure_gpu_seconds(lambda: job.run("cupy", 1), cupy, 2)
    cpu_seconds, result = time_call(lambda: job.run("numpy", job.cpu_fraction))
    is_extrapolated = job.cpu_fraction < 1
    if is_extrapolated:  # A second, shorter run separates the fixed cost, which is not scaled.
        short_seconds = measure_seconds(lambda: job.run("numpy", job.cpu_fraction / 3))
        cpu_seconds += (cpu_seconds - short_seconds) * 1.5 * (1 / job.cpu_fraction - 1)
    upload_seconds, *kernel_seconds = np.divide(job.estimate_workload(result), peak_rates)
    print_row(
        job.title,
        f"{gpu_seconds:.2f} s",
        f"{job.target_seconds} s",
        f"{cpu_seconds:.1f} s{'*' if is_extrapolated else ''}",
        f"{cpu_seconds / gpu_seconds:.1f}x",
        f"{upload_seconds + max(kernel_seconds):.3f} s",
        f"{peak_bytes / 1e9:.1f} GB",
    )


def time_jobs(cupy, deadline, job_numbers):
    """Time the jobs in `job_numbers` (all if None) that can start before the monotonic deadline."""
    peak_rates = measure_peak_rates(cupy)
    for job in generate_jobs(divisor=100):  # Compile the CPU kernels.
        job.run("numpy", 1)
    cpu_column = f"numpy, {count_usable_cpus()} cores"
    print_header("job", "GPU", "target", cpu_column, "speedup", "lower bound", "GPU memory")
    for job_number, job in enumerate(generate_jobs(), 1):
        if job_numbers and job_number not in job_numbers:
            continue
        if time.monotonic() > deadline:
            print_row(job.title, f"skipped after the deadline; run it with --job {job_number}")
        else:
            time_job(job, cupy, peak_rates)
            generate_expression_matrix.cache_clear()


def count_mock_operations():
    """Print the transfers, synchronizations and launches of small jobs on the CuPy mock."""
    counter_names = "uploads", "downloads", "waits", "launches"
    print_header("job", *counter_names, "minimum operations")
    for job in generate_jobs(divisor=100):
        workload = job.estimate_workload(job.run("numpy", 1))
        with mock_cupy() as cupy:
            job.run("cupy", 1)
            counts = (cupy.counts[name] for name in counter_names)
            print_row(job.title, *counts, f"{workload.operation_count:.2g}")


def add_arguments(parser):
    parser.add_argument(
        "--job", type=int, action="append", help="time only this job, from 1, and skip the tests"
    )
    parser.add_argument(
        "--mock", action="store_true", help="count the operations of small jobs, without a GPU"
    )


def run_benchmark(options):
    deadline = time.monotonic() + START_DEADLINE_SECONDS
    if options.mock:
        return count_mock_operations()
    cupy = open_gpu()
    exit_code = 0 if options.job else run_parity_tests([sys.executable, "-m", "pytest"])
    time_jobs(cupy, deadline, options.job)
    return exit_code
