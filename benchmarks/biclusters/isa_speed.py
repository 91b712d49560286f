"""Time ISA against R's isa2 and a plain NumPy median loop.

    micromamba create -p DIRECTORY -c conda-forge r-isa2

isa2 is timed inside R, excluding startup, reading and normalization, at the faster of one thread
and all threads. gingham's Python times cover the complete call, and its command times include
startup, reading and writing.
"""

import os
import statistics
import tempfile
from pathlib import Path

import numpy as np

import gingham
from benchmarks.datasets import GASCH_PATH, generate_large_matrix, write_tsv
from benchmarks.peers import add_rscript_argument, find_rscript, report_skip, run_r_script
from benchmarks.tables import print_command_timing, print_timing, print_timing_header
from benchmarks.timing import (
    format_set_options,
    measure_command,
    measure_median_seconds,
    measure_seconds,
)

SINGLE_THRESHOLD_PAIR = {
    "row_threshold": 2,
    "column_threshold": 2,
    "row_direction": "high",
    "column_direction": "high",
}
START_COUNT = 1000


def time_isa2(rscript, job_name, path):
    """Return isa2's seconds for a job of isa2.R, or None if `rscript` is None."""
    if rscript is None:
        return None
    script = Path(__file__).with_name("isa2.R")
    return min(
        float(run_r_script(rscript, script, job_name, path, thread_count=thread_count))
        for thread_count in (1, os.cpu_count())
    )


def run_median_loop(values, starts):
    """Run isa-median with `SINGLE_THRESHOLD_PAIR` in plain NumPy, one start at a time.

    Parameters
    ----------
    values : array of shape (row_count, column_count)
    starts : iterable of int arrays
        The initial row indices. Each iteration stops at its first repeated column set.
    """
    values = values - np.median(values, axis=1, keepdims=True)

    def select_high_medians(medians):
        return np.flatnonzero(medians - medians.mean() > 2 * medians.std(ddof=1))

    for rows in starts:
        visited = set()
        while len(rows) and len(visited) < 100:
            columns = select_high_medians(np.median(values[rows], axis=0))
            if not len(columns) or columns.tobytes() in visited:
                break
            visited.add(columns.tobytes())
            rows = select_high_medians(np.median(values[:, columns], axis=1))


def time_untested_search(name, matrix, path, rscript):
    """Print the times of `START_COUNT` starts at one threshold pair, without a test."""

    def time_search(method, starts):
        return measure_median_seconds(
            lambda: gingham.bicluster(
                matrix, method, starts=starts, test=None, backend="numpy", **SINGLE_THRESHOLD_PAIR
            )
        )

    isa2_seconds = time_isa2(rscript, "starts", path)
    seconds = time_search("isa", START_COUNT)
    print_timing(f"{name}: isa, {START_COUNT} starts, merged", seconds, "isa2", isa2_seconds)
    set_options = format_set_options({"starts": START_COUNT, **SINGLE_THRESHOLD_PAIR})
    usage = measure_command("bicluster", path, "--backend=numpy", "--test=none", *set_options)
    print_command_timing(f"{name}: the same as a command", usage, "isa2", isa2_seconds)

    rng = np.random.default_rng(0)
    starts = [rng.choice(matrix.shape[0], 3, replace=False) for _ in range(START_COUNT)]
    loop_seconds = measure_seconds(lambda: run_median_loop(matrix.values, starts))
    seconds = time_search("isa-median", starts)
    job_name = f"{name}: isa-median, {START_COUNT} starts"
    print_timing(job_name, seconds, "np.median loop", loop_seconds)


def time_default_command(name, path, method, rscript=None):
    """Print the time of `gingham bicluster` with its default test, and of isa2's default."""
    isa2_seconds = time_isa2(rscript, "default", path)
    usage = measure_command("bicluster", path, "--backend=numpy", "--method", method)
    job_name = f"{name}: default command, {method}, 99 replicates"
    print_command_timing(job_name, usage, "isa2, 1 replicate" if rscript else "", isa2_seconds)


def add_arguments(parser):
    add_rscript_argument(parser, packages="isa2")
    parser.add_argument("--gasch", type=Path, default=GASCH_PATH, help="path of the Gasch matrix")
    parser.add_argument("--full", action="store_true", help="add the large default run (minutes)")


def run_benchmark(options):
    rscript = find_rscript(options.rscript, "isa2")
    print_timing_header()
    help_seconds = statistics.median(measure_command("--help").seconds for _ in range(5))
    print_timing("gingham --help", help_seconds)

    with tempfile.TemporaryDirectory() as directory:
        matrix = gingham.datasets.constant_biclusters(noise=0.2).matrix
        path = write_tsv(matrix, Path(directory, "small.tsv"))
        for method in ("isa", "isa-median"):  # Compile the kernels before timing.
            measure_command("bicluster", path, "--method", method)
        time_default_command("100 x 50", path, "isa", rscript)

        if options.gasch.exists():
            path = options.gasch.resolve()
            time_untested_search("Gasch", gingham.read(path), path, rscript)
            time_default_command("Gasch", path, "isa", rscript)
            for method in ("isa-abs", "isa-median"):
                time_default_command("Gasch", path, method)
        else:
            report_skip(f"{options.gasch} does not exist")

        matrix = generate_large_matrix()
        path = write_tsv(matrix, Path(directory, "large.tsv"))
        time_untested_search("20,000 x 500", matrix, path, rscript)
        if options.full:
            time_default_command("20,000 x 500", path, "isa")
