"""Measure the calibration of paired differences, best-of and stability selection.

The true value of a paired difference is its mean over all data sets of the scenario. The post hoc
best is the highest balanced accuracy in the comparison, which is biased upward.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import gingham
from benchmarks.selection.studies import generate_study
from benchmarks.tables import print_header, print_row
from benchmarks.timing import SINGLE_THREAD_BACKEND

METHODS = ["anova", "relieff", "svm-rfe", "pls"]
SCENARIOS = {
    "noise": {"class_sizes": (30, 30)},
    "weak": {"class_sizes": (30, 30), "effect": 0.7},
    "strong": {"class_sizes": (30, 30), "effect": 1.5},
    "small and unequal": {"class_sizes": (20, 10), "effect": 1},
    "replicates": {"class_sizes": (15, 15), "effect": 1, "replicate_count": 3},
    "three correlated classes": {"class_sizes": (25, 25, 25), "effect": 1, "correlation": 0.5},
}


def evaluate_study(scenario, seed):
    """Run the three procedures on one simulated data set.

    Returns
    -------
    differences : list of (estimate, lower limit, upper limit), one for each pair of methods
    post_hoc_score, best_of_score : float
    false_selection_count : int
    """
    study = generate_study(np.random.default_rng(seed), **scenario)
    arguments = study | {"backend": SINGLE_THREAD_BACKEND, "test": None}
    comparison = gingham.compare(**arguments, methods=METHODS, seed=seed)
    best_of = gingham.select(**arguments, method="best-of", selectors=METHODS, seed=seed)
    stable_panel = gingham.select(**arguments, method="stability-selection", evaluate=None)
    marker_count = 10 if "effect" in scenario else 0
    return (
        [(pair.difference, pair.low, pair.high) for pair in comparison.differences],
        comparison[comparison.best].score,
        best_of.score,
        sum(stable_panel.features >= marker_count),
    )


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=200, help="number of data sets per scenario")


def run_benchmark(options):
    print_header("data", "lowest coverage", "post hoc best", "best-of", "false stable features")
    with ProcessPoolExecutor() as pool:
        for name, scenario in SCENARIOS.items():
            records = pool.map(partial(evaluate_study, scenario), range(options.repeats))
            differences, post_hoc_scores, best_of_scores, false_counts = zip(*records, strict=True)
            estimates, low, high = np.moveaxis(differences, 2, 0)
            truth = estimates.mean(axis=0)
            coverage = ((low <= truth) & (truth <= high)).mean(axis=0)
            print_row(
                name,
                f"{coverage.min():.1%}",
                f"{np.mean(post_hoc_scores):.3f}",
                f"{np.mean(best_of_scores):.3f}",
                f"{np.mean(false_counts):.2f}",
            )
