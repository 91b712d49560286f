"""Measure the false positive rate with undeclared replicates, and the power without replicates.

Samples have no names, so only their values and order are evidence. `--groups none` yields the rates
without detection, and `--groups true` those with the subjects declared.
"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import gingham
from benchmarks.tables import print_header, print_row
from benchmarks.timing import SINGLE_THREAD_BACKEND

# Arguments of `generate_replicated_study`.
SCENARIOS = {
    "10 to 5000 features, ICC 0.6 to 1, shuffled": {},
    "10 to 5000 features, ICC 0.6 to 1, in order": {"is_shuffled": False},
    "the same, shuffled, 1 to 4 replicates, 10% missing, correlated": {
        "replicate_range": (1, 4),
        "missing_fraction": 0.1,
        "feature_correlation": 0.4,
    },
    "10 features, ICC 0.6, in order": {"feature_count": 10, "icc": 0.6, "is_shuffled": False},
    "10 features, ICC 0.6, shuffled": {"feature_count": 10, "icc": 0.6},
    "10 features, ICC 0.8, shuffled": {"feature_count": 10, "icc": 0.8},
    "20 features, ICC 0.6, shuffled": {"feature_count": 20, "icc": 0.6},
    "power: no replicates, 10 to 5000 features, correlated": {
        "subject_count": 60,
        "replicate_range": (1, 1),
        "feature_correlation": 0.4,
        "effect": 1.0,
    },
}


def generate_replicated_study(
    rng,
    feature_count=None,
    icc=None,
    subject_count=30,
    replicate_range=(3, 3),
    feature_correlation=0.0,
    missing_fraction=0.0,
    effect=0.0,
    is_shuffled=True,
):
    """Return the values, labels and subjects of a study whose first three features have `effect`.

    By default, `feature_count` is log-uniform from 10 to 5000, and the intraclass correlation
    `icc` is uniform from 0.6 to 1. Features are correlated within five blocks.
    """
    feature_count = feature_count or round(10 * 500 ** rng.random())
    icc = icc or rng.uniform(0.6, 1)
    replicate_counts = rng.integers(*replicate_range, subject_count, endpoint=True)
    subjects = np.repeat(np.arange(subject_count), replicate_counts)
    if is_shuffled:
        rng.shuffle(subjects)

    def sample_noise(row_count):
        factors = rng.normal(size=(row_count, 5))[:, np.arange(feature_count) % 5]
        noise = rng.normal(size=factors.shape)
        return feature_correlation**0.5 * factors + (1 - feature_correlation) ** 0.5 * noise

    values = icc**0.5 * sample_noise(subject_count)[subjects]
    values += (1 - icc) ** 0.5 * sample_noise(len(subjects))
    labels = 2 * subjects // subject_count
    values[:, :3] += effect * labels[:, None]
    values[rng.random(values.shape) < missing_fraction] = np.nan
    return values, labels, subjects


def run_study(scenario, options, seed):
    """Return whether the run passes, and whether it infers groups."""
    values, labels, subjects = generate_replicated_study(
        np.random.default_rng([3, seed]), **scenario
    )
    result = gingham.select(
        values,
        labels,
        groups={"inferred": None, "none": "none", "true": subjects}[options.groups],
        seed=seed,
        test={"replicates": options.replicates},
        permutations=0,
        backend=SINGLE_THREAD_BACKEND,
    )
    return result.passed, any("appear to be replicates" in note for note in result.notes)


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=200, help="number of data sets per scenario")
    parser.add_argument("--replicates", type=int, default=19, help="permutations in each test")
    parser.add_argument("--groups", choices=["inferred", "none", "true"], default="inferred")
    parser.add_argument("--only", default="", help="run the scenarios whose name has this text")


def run_benchmark(options):
    print_header("data", "passed", "grouped")
    with ProcessPoolExecutor() as pool:
        for name, scenario in SCENARIOS.items():
            if options.only in name:
                run = partial(run_study, scenario, options)
                counts = np.sum(list(pool.map(run, range(options.repeats), chunksize=10)), axis=0)
                print_row(name, *(f"{count}/{options.repeats}" for count in counts))
