"""Measure how often each tree selector finds two features that matter only jointly.

There are 120 samples, and the class is whether the two features have the same sign (XOR).
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.selection.jobs import rank_features
from benchmarks.tables import print_header, print_row

METHODS = {
    "tree-ensemble": "tree-ensemble",
    "tree-ensemble, without discount": {"method": "tree-ensemble", "discount": False},
    "tree-ensemble, random forest": {"method": "tree-ensemble", "forest": "random-forest"},
    "boruta": "boruta",
    "decision-tree": "decision-tree",
    "boosting": "boosting",
}
FEATURE_COUNTS = (10, 30, 100)
SIGNS = np.resize([[1, 1], [1, -1], [-1, -1], [-1, 1]], (120, 2))


def is_pair_selected(method, feature_count, seed):
    x = np.random.default_rng(seed).normal(size=(len(SIGNS), feature_count))
    x[:, :2] = SIGNS + 0.4 * x[:, :2]
    panel = rank_features(x, SIGNS.prod(axis=1), method, size=None if method == "boruta" else 2)
    return {0, 1} <= set(panel.features)


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=30, help="number of data sets per entry")


def run_benchmark(options):
    print_header("method", *(f"{count} features" for count in FEATURE_COUNTS))
    with threadpool_limits(1):
        for name, method in METHODS.items():
            rates = (
                np.mean([is_pair_selected(method, count, seed) for seed in range(options.repeats)])
                for count in FEATURE_COUNTS
            )
            print_row(name, *(f"{rate:.0%}" for rate in rates))
