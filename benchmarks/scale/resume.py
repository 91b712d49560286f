"""Kill a run at random times, resume it, and check that the result is unchanged."""

import shutil
import signal
import tempfile
import time
from pathlib import Path

import numpy as np

import gingham
from benchmarks.scale.runs import (
    ANALYSES,
    read_reproducible_content,
    start_run,
    wait_for_run,
    write_spec,
)
from benchmarks.tables import print_header, print_row
from benchmarks.timing import time_call

REPLICATE_COUNTS = {"biclusters": 29, "band": 299, "panel": 19}
RESUME_MESSAGE = "Resuming from"


def is_apparently_complete(directory):
    """Return whether `directory` loads as a result, or has a result.json or report.html."""
    try:
        gingham.load(directory)
    except gingham.GinghamError:
        return any((directory / name).exists() for name in ("result.json", "report.html"))
    return True


def time_run(spec_path, output_directory):
    """Return the seconds and the standard error of one `gingham run`."""
    return time_call(lambda: wait_for_run(start_run(spec_path, output_directory)))


def add_arguments(parser):
    parser.add_argument("--kills", type=int, default=20, help="number of interrupted runs")
    parser.add_argument("--signal", default="SIGKILL", help="signal to send; Ctrl-C sends SIGINT")


def run_benchmark(options):
    analyses = {
        name: analysis | {"test": {"replicates": REPLICATE_COUNTS[name]}}
        for name, analysis in ANALYSES.items()
    }
    identical_count, corrupt_count, extra_seconds = 0, 0, []
    with tempfile.TemporaryDirectory() as directory:
        spec_path = write_spec(directory, analyses)
        reference_directory = Path(directory, "reference")
        output_directory = Path(directory, "interrupted", "results")
        full_seconds = min(time_run(spec_path, reference_directory)[0] for _ in range(2))
        expected = read_reproducible_content(reference_directory)
        print(f"An uninterrupted run takes {full_seconds:.1f} s.")
        print_header("killed after", "second run", "its time", "identical result")
        for delay in np.sort(np.random.default_rng(0).uniform(0, full_seconds, options.kills)):
            process = start_run(spec_path, output_directory)
            time.sleep(delay)
            process.send_signal(getattr(signal, options.signal))
            process.communicate()
            if is_complete := is_apparently_complete(output_directory):
                corrupt_count += read_reproducible_content(output_directory) != expected

            seconds, stderr = time_run(spec_path, output_directory)
            names = {path.name for path in output_directory.parent.iterdir()}
            has_stray_files = bool(names - {"results", "results.1"})
            content = read_reproducible_content(output_directory)
            is_identical = content == expected and not has_stray_files
            identical_count += is_identical
            if not is_complete:
                extra_seconds.append(delay + seconds - full_seconds)
            if RESUME_MESSAGE in stderr:
                status = "resumed"
            else:
                status = "repeated a finished run" if is_complete else "restarted"
            print_row(f"{delay:.1f} s", status, f"{seconds:.1f} s", is_identical)
            shutil.rmtree(output_directory.parent)
    print(
        f"\n{identical_count} of {options.kills} second runs reproduced the uninterrupted result."
    )
    print(f"{corrupt_count} incomplete result directories appeared complete.")
    if extra_seconds:  # Empty if every run finished before its signal.
        print(
            f"Median overhead of a kill, including the restart: {np.median(extra_seconds):.1f} s."
        )
