"""Measure the size of the HTML report, and the time that it adds to a run.

Each result is saved with and without its report in new processes, so import time is included.
"""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

import gingham
from benchmarks.datasets import (
    BAND_DIRECTORY,
    GASCH_PATH,
    GO_PATH,
    generate_large_matrix,
    get_study_path,
    require_file,
)
from benchmarks.tables import print_header, print_row

REPEATS = 5
SAVE_SCRIPT = """
import gingham, sys, time
result = gingham.load(sys.argv[1])
gingham.methods()  # A real run has already loaded the plugins.
start_time = time.perf_counter()
result.save(sys.argv[2])
print(time.perf_counter() - start_time)
"""


def select_from_wide_matrix():
    matrix, truth = gingham.datasets.planted_markers(features=50_000)
    return gingham.select(matrix, truth.labels, test=None)


ANALYSES = {
    "paleo": lambda: gingham.band(require_file(BAND_DIRECTORY / "paleo_g10s10.csv")),
    "Gasch": lambda: gingham.bicluster(GASCH_PATH),
    "Gasch with GO": lambda: gingham.bicluster(GASCH_PATH, gene_sets=GO_PATH),
    "Arcene": lambda: gingham.select(get_study_path("Arcene"), "class"),
    "20,000 x 500, untested": lambda: gingham.bicluster(generate_large_matrix(), test=None),
    "WordNet's 117,659 rows": lambda: gingham.band(
        BAND_DIRECTORY / "wordnet_glosses.dat.gz", "spectral", test=None
    ),
    "50,000 features": select_from_wide_matrix,
}


def measure_report_seconds(result_directory):
    """Return the median extra time of saving with a report.

    The saves are paired, so that transient load on the machine affects both alike.
    """
    spec_path = result_directory / "spec.yaml"
    spec = yaml.safe_load(spec_path.read_text("utf-8"))

    def time_save(has_report):
        spec_path.write_text(yaml.safe_dump(spec | {"report": has_report}), "utf-8")
        paths = result_directory, result_directory.with_name("copy")
        return float(subprocess.check_output([sys.executable, "-c", SAVE_SCRIPT, *paths]))

    return statistics.median(time_save(True) - time_save(False) for _ in range(REPEATS))


def run_benchmark(options):
    print_header("result", "figures", "report.html", "added time")
    for name, run_analysis in ANALYSES.items():
        with tempfile.TemporaryDirectory() as directory:
            result_directory = run_analysis().save(Path(directory, "result"))
            seconds = measure_report_seconds(result_directory)
            megabytes = (result_directory / "report.html").stat().st_size / 1e6
            figure_count = len(list(result_directory.glob("figures/*")))
        print_row(name, figure_count, f"{megabytes:.2f} MB", f"{seconds:.2f} s")
