"""Time each analysis type on a Dask scheduler with one and two single-threaded local workers.

    pip install distributed

Times are for `gingham.run` with a connected client and warm workers, without the report. Runs on
one worker and on two alternate, and the pair with the median speedup is shown. Each result is also
compared with that of a single process, including after a worker is killed.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

import gingham
from benchmarks.peers import has_python_peer
from benchmarks.scale.runs import (
    ANALYSES,
    read_reproducible_content,
    read_result_json,
    start_run,
    wait_for_run,
    write_spec,
)
from benchmarks.tables import print_header, print_row
from benchmarks.timing import measure_seconds
from gingham.interfaces import Context, Tasks
from gingham.pipeline.executors import open_executors
from gingham.pipeline.loading import read_spec
from gingham.pipeline.planner import plan_jobs

LOOPBACK_OPTIONS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def start_dask(*arguments):
    """Run `dask ARGUMENTS` on the loopback interface for the duration of the context."""
    command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK_OPTIONS]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def start_worker(scheduler_file):
    return start_dask("worker", "--scheduler-file", scheduler_file, "--nthreads", 1, "--no-nanny")


@contextmanager
def add_second_worker(scheduler_file, client):
    with start_worker(scheduler_file) as process:
        client.wait_for_workers(2)
        yield process
    while len(client.nthreads()) > 1:
        time.sleep(0.1)


def time_analysis(analysis, directory, client):
    def run_spec(**overrides):
        spec = {"analyses": {"timed": analysis | overrides}, "report": False}
        gingham.run(spec, out=Path(directory, "timed"), scheduler=client)

    run_spec(test={"replicates": 3, "alpha": 0.25})  # A new worker loads libraries and kernels.
    return measure_seconds(run_spec)


def measure_scaling(analysis, directory, scheduler_file, client):
    """Return the seconds on one worker and on two, for the median speedup of three pairs."""
    pairs = []
    for _ in range(3):
        serial_seconds = time_analysis(analysis, directory, client)
        with add_second_worker(scheduler_file, client):
            pairs.append((serial_seconds, time_analysis(analysis, directory, client)))
    print("speedups:", *(f"{serial / parallel:.2f}" for serial, parallel in pairs), file=sys.stderr)
    return sorted(pairs, key=lambda pair: pair[0] / pair[1])[1]


def print_overhead(spec_path, client, batch_count=300):
    """Print the scheduling overhead of an empty batch, and the time to send 100 MB to a worker."""
    from gingham.execution.dask import executor as dask_executor  # It requires distributed.

    spec = read_spec(spec_path).apply_overrides(scheduler=client)
    jobs = plan_jobs(spec)
    ((name, job),) = jobs.items()

    def read_clocks():
        scheduler_cpu_time = client.run_on_scheduler(time.process_time)
        return np.array([time.perf_counter(), time.process_time(), scheduler_cpu_time])

    def time_per_batch(executor, tasks):
        start_times = read_clocks()
        batches = list(executor(tasks, 0, Context(job.plan.backend)))
        return (read_clocks() - start_times) / len(batches)

    payload = np.random.default_rng(0).random(12_500_000)
    empty_tasks = Tasks("", lambda context: len, batch_count, 1)
    payload_task = Tasks("", lambda context: lambda batch: len(payload), 1, 1)
    with open_executors(spec, jobs) as executors:
        executor = executors.by_analysis[name]
        with patch.object(dask_executor, "_TARGET_BATCH_SECONDS", 0):  # One task per batch.
            wall_ms, client_ms, scheduler_ms = 1e3 * time_per_batch(executor, empty_tasks)
        transfer_seconds = time_per_batch(executor, payload_task)[0]
    print(
        f"Per batch: {wall_ms:.1f} ms of wall-clock time, {client_ms:.1f} ms of client CPU and "
        f"{scheduler_ms:.1f} ms of scheduler CPU. Sending 100 MB: {transfer_seconds:.2f} s."
    )


def benchmark_analysis(name, directory, scheduler_file, client):
    """Print the speedup of one analysis, and whether its distributed results are identical."""
    spec_path = write_spec(directory, {name: ANALYSES[name]})
    local_output, distributed_output, interrupted_output = (
        Path(directory, f"{name}-{mode}") for mode in ("local", "distributed", "interrupted")
    )
    scheduler_options = "--scheduler", json.loads(scheduler_file.read_text())["address"]
    wait_for_run(start_run(spec_path, local_output))
    serial_seconds, parallel_seconds = measure_scaling(
        ANALYSES[name], directory, scheduler_file, client
    )
    with add_second_worker(scheduler_file, client) as worker:
        wait_for_run(start_run(spec_path, distributed_output, *scheduler_options))
        process = start_run(spec_path, interrupted_output, *scheduler_options)
        time.sleep(1.5 + parallel_seconds / 2)
        worker.kill()
        wait_for_run(process)
    outputs = distributed_output, interrupted_output
    expected = read_reproducible_content(local_output)
    assert all(read_result_json(output)["provenance"]["workers"] == 2 for output in outputs)
    print_row(
        name,
        f"{serial_seconds:.1f} s",
        f"{parallel_seconds:.1f} s",
        f"{serial_seconds / parallel_seconds:.2f}x",
        *(read_reproducible_content(output) == expected for output in outputs),
    )


def run_benchmark(options):
    if not has_python_peer("distributed"):
        return
    from distributed import Client

    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        scheduler_file = Path(directory, "scheduler.json")
        stack.enter_context(
            start_dask("scheduler", "--port", 0, "--scheduler-file", scheduler_file)
        )
        stack.enter_context(start_worker(scheduler_file))
        client = stack.enter_context(Client(scheduler_file=scheduler_file))
        client.wait_for_workers(1)
        print_overhead(write_spec(directory, {"band": ANALYSES["band"]}), client)
        print_header(
            "analysis", "1 worker", "2 workers", "speedup", "identical", "identical after a kill"
        )
        for name in ANALYSES:
            benchmark_analysis(name, directory, scheduler_file, client)
