"""Measure the false positive rate of selection, and the coverage of its 95% intervals.

Coverage is measured for two targets: the metric's mean over all data sets of the scenario (the
procedure's performance), and the final panel's metric on 2000 new samples (the panel's).
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy import stats

import gingham
from benchmarks.selection.studies import (
    generate_confounded_noise,
    generate_multisite_noise,
    generate_paired_noise,
    generate_replicated_paired_noise,
    generate_study,
)
from benchmarks.tables import print_header, print_row
from benchmarks.timing import SINGLE_THREAD_BACKEND
from gingham.selection.outcomes.metrics import compute_performance

SELECT_OPTIONS = {"backend": SINGLE_THREAD_BACKEND, "permutations": 0}
METRICS = (
    "accuracy",
    "sensitivity",
    "specificity",
    "balanced_accuracy",
    "geometric_mean",
    "auc",
    "stability",
)
NULL_GENERATORS = {
    "noise, 15 + 15": partial(generate_study, class_sizes=(15, 15)),
    "noise, 10 + 50": partial(generate_study, class_sizes=(10, 50)),
    "noise, three classes of 20": partial(generate_study, class_sizes=(20, 20, 20)),
    "noise, 15 + 15 groups of three": partial(
        generate_study, class_sizes=(15, 15), replicate_count=3
    ),
    "noise, 15 pairs": generate_paired_noise,
    "noise, 7 pairs with two or three replicates": generate_replicated_paired_noise,
    "noise, 4 sites, leave-one-group-out": generate_multisite_noise,
    "batches 80% aligned with class": generate_confounded_noise,
}
WEAK_MARKERS = {"class_sizes": (30, 30), "effect": 0.7}
# Arguments of `generate_study`, and optionally `evaluate` for `gingham.select`.
COVERAGE_SCENARIOS = {
    "noise, 15 + 15": {"class_sizes": (15, 15)},
    "noise, 50 + 50": {"class_sizes": (50, 50)},
    "noise, 15 + 60": {"class_sizes": (15, 60)},
    "weak markers, 30 + 30": WEAK_MARKERS,
    "weak markers, 100 + 100": {"class_sizes": (100, 100), "effect": 0.4},
    "markers, 15 + 15": {"class_sizes": (15, 15), "effect": 1.2},
    "markers, 15 + 60": {"class_sizes": (15, 60), "effect": 1},
    "strong markers, 30 + 30": {"class_sizes": (30, 30), "effect": 1.5},
    "correlated noise, 30 + 30": {"class_sizes": (30, 30), "correlation": 0.7},
    "correlated markers, 30 + 30": {"class_sizes": (30, 30), "effect": 1, "correlation": 0.7},
    "one marker, 30 + 30": {"class_sizes": (30, 30), "effect": 1.2, "marker_count": 1},
    "markers, three classes of 20": {"class_sizes": (20, 20, 20), "effect": 1.2},
    "markers, groups of three": {"class_sizes": (20, 20), "effect": 1, "replicate_count": 3},
    "weak markers, 30 + 30, 5 repeats": WEAK_MARKERS | {"evaluate": {"repeats": 5}},
    "weak markers, 30 + 30, size 10": WEAK_MARKERS | {"evaluate": {"sizes": [10]}},
    **{
        f"weak markers, 30 + 30, {scheme}": WEAK_MARKERS | {"evaluate": {"scheme": scheme}}
        for scheme in ("holdout", "bootstrap", "leave-one-out")
    },
}


def is_significant(generate, seed):
    study = generate(np.random.default_rng([1, seed]))
    return gingham.select(**study, seed=seed, **SELECT_OPTIONS).passed


def compute_intervals(scenario, seed):
    """Evaluate one simulated data set.

    Returns
    -------
    float array of shape (len(METRICS), 4)
        The estimate, lower limit, upper limit and the final panel's value on new samples. NaN
        marks an undefined value.
    """
    rng, parameters = np.random.default_rng([2, seed]), dict(scenario)
    evaluate = parameters.pop("evaluate", {})
    study = generate_study(rng, **parameters)
    result = gingham.select(**study, evaluate=evaluate, test=None, seed=seed, **SELECT_OPTIONS)

    multiplier = 2000 // sum(parameters["class_sizes"])
    parameters["class_sizes"] = [multiplier * size for size in parameters["class_sizes"]]
    test_set = generate_study(rng, **parameters)
    margins = result.margins(test_set["data"])
    truth = compute_performance(test_set["labels"], margins / 2) | {"stability": np.nan}
    estimates = result.performance | {"stability": result.stability}
    rows = [
        [estimates[metric], *result.intervals.get(metric, (None, None)), truth[metric]]
        for metric in METRICS
    ]
    return np.array(rows, float)


def format_coverage(records):
    """Return "procedure/panel" coverage in percent, from `records` of shape (repeats, 4)."""
    estimates, low, high, panel_truth = records[~np.isnan(records[:, 1])].T
    targets = (estimates.mean(), panel_truth) if len(estimates) else ()
    return "/".join(
        f"{100 * np.mean((low <= target) & (target <= high)):.0f}"
        for target in targets
        if not np.isnan(target).any()
    )


def print_false_positive_rates(pool, seeds):
    print_header("null data", "false positives", "95% interval")
    for name, generate in NULL_GENERATORS.items():
        count = sum(pool.map(partial(is_significant, generate), seeds, chunksize=10))
        low, high = stats.binomtest(count, len(seeds)).proportion_ci()
        print_row(name, f"{count}/{len(seeds)}", f"{low:.1%} to {high:.1%}")


def print_coverage(pool, seeds):
    print_header("coverage in %, procedure/panel", *METRICS)
    for name, scenario in COVERAGE_SCENARIOS.items():
        records = list(pool.map(partial(compute_intervals, scenario), seeds, chunksize=10))
        print_row(name, *map(format_coverage, np.swapaxes(records, 0, 1)))


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=300, help="number of data sets per scenario")
    parser.add_argument("--only", choices=["p", "intervals"], help="print only one table")


def run_benchmark(options):
    with ProcessPoolExecutor() as pool:
        if options.only != "intervals":
            print_false_positive_rates(pool, range(options.repeats))
        if options.only != "p":
            print_coverage(pool, range(options.repeats))
