"""Measure ISA's recovery and relevance of planted biclusters, with default parameters."""

import numpy as np

import gingham
from benchmarks.tables import print_header, print_row

CASES = {
    "blocks of +-2 SD": {},
    "the same, with row baselines of SD 2": {"baseline_sd": 2},
    "+-3 SD, 1% of values at +-50": {"shifts": (3, -3), "outliers": 0.01},
}


def add_arguments(parser):
    parser.add_argument("--seeds", type=int, default=5, help="number of matrices per case")


def run_benchmark(options):
    print_header("2000 x 200, 8 blocks", "method", "recovery (worst)", "relevance (worst)")
    for case_name, parameters in CASES.items():
        for method in ("isa", "isa-abs", "isa-median"):
            recoveries, relevances = [], []
            for seed in range(1000, 1000 + options.seeds):
                matrix, truth = gingham.datasets.planted_biclusters(seed=seed, **parameters)
                result = gingham.bicluster(matrix, method)
                recoveries.append(gingham.s1(truth, result))
                relevances.append(gingham.s1(result, truth))
            summaries = (
                f"{np.mean(scores):.3f} ({min(scores):.3f})" for scores in (recoveries, relevances)
            )
            print_row(case_name, method, *summaries)
