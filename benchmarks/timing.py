"""Timing of function calls and of gingham commands."""

import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

SINGLE_THREAD_BACKEND = {"method": "numpy", "threads": 1}

# A child process inherits its parent's peak memory, so this small process starts the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start_time = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start_time, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class CommandUsage(NamedTuple):
    """The wall-clock time and peak resident memory of one command."""

    seconds: float
    peak_megabytes: float


def time_call(function, clock=time.perf_counter):
    """Call `function` once, and return the elapsed seconds on `clock` and the return value."""
    start_time = clock()
    result = function()
    return clock() - start_time, result


def measure_seconds(function, clock=time.perf_counter):
    """Return the seconds that one call of `function` takes on `clock`."""
    return time_call(function, clock)[0]


def measure_median_seconds(function, repeat_count=5, *, clock=time.perf_counter, warm_up=True):
    """Return the median seconds of `repeat_count` calls, after an untimed one if `warm_up`."""
    if warm_up:
        function()
    return statistics.median(measure_seconds(function, clock) for _ in range(repeat_count))


def measure_adaptive_seconds(function):
    """Return the median wall-clock seconds of as many calls as fit in about 5 s, at most 15.

    A function whose first call takes over 8 s is called only once.
    """
    first_seconds = measure_seconds(function)
    if first_seconds > 8:
        return first_seconds
    return measure_median_seconds(function, max(1, min(15, int(5 / first_seconds))))


def measure_adaptive_cpu_seconds(function):
    """Return the median CPU seconds of as many calls as fit in about 3 s, at most 10.

    The first call is a warm-up, unless it is the only one.
    """
    durations = []
    while sum(durations) < 3 and len(durations) < 10:
        durations.append(measure_seconds(function, time.process_time))
    return statistics.median(durations[1:] or durations)


def measure_command(*arguments):
    """Run `gingham ARGUMENTS` in a temporary directory, and return its `CommandUsage`."""
    command = [sys.executable, "-m", "gingham", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as directory:
        output = subprocess.check_output([sys.executable, "-c", _LAUNCHER, *command], cwd=directory)
    seconds, max_rss = map(float, output.split())
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return CommandUsage(seconds, max_rss * bytes_per_unit / 1e6)


def format_set_options(parameters):
    """Return the `--set=KEY=VALUE` options that pass `parameters` to a gingham command."""
    return [
        f"--set={key}={'null' if value is None else value}" for key, value in parameters.items()
    ]
