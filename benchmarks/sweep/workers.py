"""Timing in child processes, which can be killed at a timeout and have separate peak memory."""

import ctypes
import math
import multiprocessing
import os
import re
import signal
import subprocess
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from benchmarks.datasets import parse_mz
from gingham.pipeline import runner

TARGET_SECONDS = 0.05
MAX_RUN_COUNT = 5
SINGLE_RUN_SECONDS = 1


class Timing(NamedTuple):
    """The measurement of one side of a comparison on one case.

    Attributes
    ----------
    seconds : float
        The time of the fastest run, or the timeout if `timed_out` is true.
    seconds_without_postprocess : float
        The same, excluding `Comparison.postprocess`.
    timed_out : bool
    peak_bytes : float
        The size of the input plus the increase in resident memory during the first run.
    estimated_bytes : float
        gingham's own memory estimate, excluding the interpreter.
    error : str or None
    """

    seconds: float
    seconds_without_postprocess: float = math.nan
    timed_out: bool = False
    peak_bytes: float = math.nan
    estimated_bytes: float = math.nan
    error: str | None = None


def _read_memory_bytes(field):
    """Return a memory field of /proc/self/status, or NaN on a system without that file."""
    with suppress(OSError):
        return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return math.nan


def _reset_peak_memory():
    """Reset this process's peak resident memory, and return its current resident bytes."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    return _read_memory_bytes("VmRSS")


def _record_memory_estimates():
    """Patch gingham's planner, and return a list that contains the estimates of the latest plan."""
    estimates, plan_jobs = [], runner.plan_jobs

    def record_planned_jobs(spec):
        jobs = plan_jobs(spec)
        estimates[:] = [sum(job.resource_request.memory_estimate) for job in jobs.values()]
        return jobs

    runner.plan_jobs = record_planned_jobs
    return estimates


def _has_enough_runs(durations):
    """Return whether the (total seconds, seconds without postprocessing) of each run suffice.

    The first run allocates new memory and may compile, so it suffices alone only if it is long.
    """
    threshold = SINGLE_RUN_SECONDS if len(durations) == 1 else TARGET_SECONDS
    return len(durations) >= MAX_RUN_COUNT or sum(total for total, _ in durations) > threshold


def _serve_requests(connection, comparisons, is_gingham):
    """Answer each (comparison index, case) with None twice and then a `Timing`.

    The two None messages mark the start and the end of the first run, to which the timeout applies.
    """
    os.setsid()  # Killing the process group then also kills a peer's subprocesses.
    estimates, thread_pools, warmed_up_cases = (
        _record_memory_estimates(),
        ThreadpoolController(),
        set(),
    )
    while True:
        index, case = connection.recv()
        comparison, durations = comparisons[index], []
        run = comparison.run_gingham if is_gingham else comparison.run_peer
        postprocess = None if is_gingham else comparison.postprocess
        try:
            if comparison.peer_module and not is_gingham:
                import_module(comparison.peer_module)
            needs_warm_up = is_gingham or comparison.peer_compiles
            if needs_warm_up and (index, case.has_missing) not in warmed_up_cases:
                run(comparison.generate_data(case._replace(size="small")))
                warmed_up_cases.add((index, case.has_missing))
            data = comparison.generate_data(case)
            estimates.clear()
            input_bytes = getattr(data.x, "data", data.x).nbytes
            initial_bytes = _reset_peak_memory()
            connection.send(None)
            while not _has_enough_runs(durations):
                # A peer's runs alternate between one thread and all threads.
                with thread_pools.limit(limits=None if is_gingham or len(durations) % 2 else 1):
                    start_time = time.perf_counter()
                    result = run(data)
                    run_seconds = time.perf_counter() - start_time
                    if postprocess:
                        postprocess(data, result)
                    durations.append((time.perf_counter() - start_time, run_seconds))
                del result
                if len(durations) == 1:
                    peak_bytes = input_bytes + _read_memory_bytes("VmHWM") - initial_bytes
                    connection.send(None)
            estimated_bytes = max(estimates, default=math.nan)
            connection.send(Timing(*np.min(durations, axis=0), False, peak_bytes, estimated_bytes))
        except Exception as error:
            connection.send(Timing(math.nan, error=f"{type(error).__name__}: {error}"[:200]))


class PythonWorker:
    """A forked process that times gingham's side of `comparisons`, or else the peers' side."""

    def __init__(self, comparisons, is_gingham):
        self._arguments = comparisons, is_gingham
        self._process = self._connection = None

    def measure_case(self, comparison_index, case, timeout):
        """Return the `Timing` of one case, whose first run may take `timeout` seconds."""
        if self._process is None:
            self._connection, child_connection = multiprocessing.Pipe()
            self._process = multiprocessing.get_context("fork").Process(
                target=_serve_requests, args=(child_connection, *self._arguments)
            )
            self._process.start()
            child_connection.close()
        self._connection.send((comparison_index, case))
        try:
            for phase_timeout in (None, timeout, None):  # Setup, first run, remaining runs.
                if not self._connection.poll(phase_timeout):
                    self.close()
                    return Timing(timeout, timed_out=True)
                if timing := self._connection.recv():
                    return timing
        except EOFError:
            self.close()
        return Timing(math.nan, error="the worker process exited unexpectedly")

    def close(self):
        """Kill the process. The next measurement starts a new one."""
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.join()
        self._process = None


class RWorkerPool:
    """One server.R process per R installation. A job runs in the first that has its package."""

    def __init__(self, rscripts):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        script = Path(__file__).with_name("server.R")
        self._processes = [
            subprocess.Popen([rscript, script], text=True, **pipes) for rscript in rscripts
        ]

    def find_process(self, package):
        """Return the first process that can load `package`, or None."""
        matches = (process for process in self._processes if _send_request(process, package))
        return next(matches, None)

    def measure_expression(self, expression, data, directory, timeout):
        """Return the `Timing` of an `RExpression`, passing `data` through a file in `directory`."""
        x, path = data.to_dense(), directory / "r_input"
        mz = parse_mz(data.matrix.column_names) if data.matrix else np.zeros(x.shape[1])
        np.concatenate([x.T.ravel(), mz, [] if data.y is None else data.y]).tofile(path)
        process = self.find_process(expression.package)
        seconds = _send_request(process, *expression, path, *x.shape, timeout, TARGET_SECONDS)
        error = "the expression failed in R" if math.isnan(seconds) else None
        return Timing(min(seconds, timeout), timed_out=seconds == math.inf, error=error)

    def close(self):
        """End the processes by closing their standard input."""
        for process in self._processes:
            process.communicate()


def _send_request(process, *fields):
    print(*fields, sep="\t", file=process.stdin, flush=True)
    return float(process.stdout.readline())
