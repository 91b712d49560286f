"""Measure the false positive rate and the power of biclustering with batches and covariates.

Each matrix has 400 rows. Half of them respond to the declared confounder. For the power, a
bicluster of 40 rows and a quarter of the columns, drawn at random, is raised by 3 SDs.
"""

import numpy as np
import pandas as pd

import gingham
from benchmarks.tables import print_header, print_row

ROW_COUNT = 400
PLANTED_ROW_COUNT = 40


def generate_batch_effects(rng, batches):
    """Return additive effects of shape (ROW_COUNT, column_count), and the design keywords."""
    effects = rng.normal(0, 2, (ROW_COUNT, batches.max() + 1))[:, batches]
    return effects * (rng.random((ROW_COUNT, 1)) < 0.5), {"batches": batches}


def generate_age_effects(rng, column_count):
    """Return linear effects of shape (ROW_COUNT, column_count), and the design keywords."""
    ages = rng.normal(size=column_count)
    slopes = rng.normal(0, 2, (ROW_COUNT, 1)) * (rng.random((ROW_COUNT, 1)) < 0.5)
    return slopes * ages, {"covariates": pd.DataFrame({"age": 60 + 10 * ages})}


def generate_combined_effects(rng):
    batch_effects, batches = generate_batch_effects(rng, np.arange(40) % 2)
    age_effects, covariates = generate_age_effects(rng, 40)
    return batch_effects + age_effects, batches | covariates


DESIGNS = {
    "3 batches of 14": lambda rng: generate_batch_effects(rng, np.arange(42) % 3),
    "batches of 4, 8 and 28": lambda rng: generate_batch_effects(
        rng, np.repeat([0, 1, 2], [4, 8, 28])
    ),
    "20 pairs": lambda rng: generate_batch_effects(rng, np.arange(40) // 2),
    "age, 40 columns": lambda rng: generate_age_effects(rng, 40),
    "age, 16 columns": lambda rng: generate_age_effects(rng, 16),
    "2 batches of 20, and age": generate_combined_effects,
}


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=50, help="number of matrices per design")
    parser.add_argument("--replicates", type=int, default=19, help="number of null replicates")


def evaluate_design(generate_effects, seed, replicate_count):
    """Return whether noise yields a bicluster, and whether a planted bicluster is found."""
    rng = np.random.default_rng(seed)
    effects, design = generate_effects(rng)
    values = effects + rng.normal(size=effects.shape)
    settings = {"seed": seed, "test": {"replicates": replicate_count}}
    has_false_positive = len(gingham.bicluster(values, **design, **settings)) > 0

    column_count = values.shape[1]
    values[:PLANTED_ROW_COUNT, rng.permutation(column_count)[: column_count // 4]] += 3
    planted_rows = set(range(PLANTED_ROW_COUNT))
    is_found = any(
        len(planted_rows & set(bicluster.rows)) > len(planted_rows | set(bicluster.rows)) / 2
        for bicluster in gingham.bicluster(values, **design, **settings)
    )
    return has_false_positive, is_found


def run_benchmark(options):
    print_header("design", "false positive rate", "power")
    for name, generate_effects in DESIGNS.items():
        outcomes = [
            evaluate_design(generate_effects, seed, options.replicates)
            for seed in range(options.repeats)
        ]
        print_row(name, *(f"{rate:.0%}" for rate in np.mean(outcomes, axis=0)))
