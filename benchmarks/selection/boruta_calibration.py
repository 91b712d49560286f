"""Count the features that Boruta confirms in pure noise (false positives).

    pip install Boruta

BorutaPy runs on the first five data sets of each kind.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.datasets import read_study_arrays
from benchmarks.peers import has_python_peer
from benchmarks.selection.jobs import rank_features
from benchmarks.selection.reference import count_boruta_py_features
from benchmarks.tables import print_header, print_row
from benchmarks.timing import SINGLE_THREAD_BACKEND

NOISE_KINDS = (
    "60 x 200",
    "colon, shuffled",
    "30 triplicates, with groups",
    "30 triplicates, without groups",
)
PEER_REPEATS = 5


def generate_noise(kind, rng, colon):
    """Return the values, labels and groups (or "none") of one data set without a class effect."""
    if kind == "colon, shuffled":
        x, y = colon
        return x, rng.permutation(y), None
    groups = np.arange(90) // 3 if "triplicates" in kind else np.arange(60)
    x = rng.normal(size=(60, 200))[groups] + 0.2 * rng.normal(size=(len(groups), 200))
    return x, groups % 2, groups if "with groups" in kind else "none"


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=100, help="number of data sets per kind")
    parser.add_argument("--no-peers", action="store_true", help="run only gingham")


def run_benchmark(options):
    colon = read_study_arrays("colon")
    has_peer = not options.no_peers and has_python_peer("boruta")
    print_header("noise", "mean confirmed", "data sets with any", "BorutaPy's mean")
    with threadpool_limits(1):
        for kind in NOISE_KINDS:
            counts, peer_counts = [], []
            for seed in range(options.repeats):
                x, y, groups = generate_noise(kind, np.random.default_rng(seed), colon)
                panel = rank_features(x, y, "boruta", groups=groups, backend=SINGLE_THREAD_BACKEND)
                counts.append(len(panel.features))
                if has_peer and seed < PEER_REPEATS:
                    peer_counts.append(count_boruta_py_features(x, y, seed))
            print_row(
                kind,
                f"{np.mean(counts):.2f}",
                f"{np.mean(np.greater(counts, 0)):.0%}",
                f"{np.mean(peer_counts):.1f}" if has_peer else "skipped",
            )
