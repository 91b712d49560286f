"""Run scikit-learn's check_estimator on every installed selector and biclusterer.

Each failed check is printed with its cause. No check is declared as an expected failure.
"""

import time
import warnings
from functools import partial

from sklearn.utils.estimator_checks import check_estimator

import gingham
from benchmarks.timing import time_call
from gingham.sklearn import GinghamBiclustering, GinghamSelector

ESTIMATOR_CLASSES = {"selector": GinghamSelector, "biclusterer": GinghamBiclustering}


def add_arguments(parser):
    parser.add_argument("methods", nargs="*", metavar="METHOD", help="check only these methods")


def run_benchmark(options):
    warnings.simplefilter("ignore")
    for entry in gingham.methods():
        is_requested = not options.methods or entry.name in options.methods
        if entry.kind not in ESTIMATOR_CLASSES or not is_requested:
            continue
        estimator = ESTIMATOR_CLASSES[entry.kind](entry.name)
        seconds, checks = time_call(
            partial(check_estimator, estimator, on_fail=None), time.process_time
        )
        failures = [check for check in checks if check["status"] == "failed"]
        pass_count = sum(check["status"] == "passed" for check in checks)
        counts = f"{pass_count} passed, {len(failures)} failed"
        print(f"{entry.name}: {counts}, {seconds:.1f} s", flush=True)
        for check in failures:
            cause = check["exception"].__cause__ or check["exception"]
            print(f"    {check['check_name']}: {' '.join(str(cause).split())[:160]}")
