"""Reproduce the worked example and the two experiments of Abdullahi and Coenen.

For each size, a normal curve is fitted to the GBS of 100 unbanded matrices, and 10 more matrices
are banded by bpm and tested. All are pure noise, so every significant result is a false positive.
"""

from fractions import Fraction

import numpy as np

import gingham
from benchmarks.tables import print_header, print_row
from gingham.plugins.significance.normal_curve import BANK_SIZES, RANGED_DENSITIES

MATRICES_PER_SIZE = 10


def print_worked_example():
    scores = gingham.band_scores([[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 1]])
    fractions = (Fraction(score).limit_denominator(100) for score in scores.column_scores)
    print("Worked example: scores", *fractions, f"and GBS {scores['gbs']:.4f}")


def run_experiment(title, densities):
    """Print the false positives of the paper's 1 SD and 2 SD rules, and of the permutation test."""
    print(f"\n{title}")
    print_header("size", "null mean", "null SD", "banded GBS", "1 SD", "2 SD", "permutation")
    total_counts = np.zeros(3, int)
    curve_test = {"method": "normal-curve", "density": densities}
    for size in BANK_SIZES:
        rng = np.random.default_rng([size, len(densities)])
        counts, banded_scores = np.zeros(3, int), []
        for index in range(MATRICES_PER_SIZE):
            values = rng.random((size, size)) < densities[index % len(densities)]
            curve_result = gingham.band(values, "bpm", test=curve_test)
            permutation_result = gingham.band(values, "bpm", test="permutation")
            counts += [*curve_result.test.verdicts.values(), permutation_result.passed]
            banded_scores.append(curve_result.scores["gbs"])
        total_counts += counts
        curve = curve_result.details["normal_curve"]
        print_row(
            size,
            *(f"{value:.3f}" for value in (curve["mean"], curve["sd"], np.mean(banded_scores))),
            *(f"{count}/{MATRICES_PER_SIZE}" for count in counts),
        )
    matrix_count = MATRICES_PER_SIZE * len(BANK_SIZES)
    print_row("all", "", "", "", *(f"{count}/{matrix_count}" for count in total_counts))


def run_benchmark(options):
    print_worked_example()
    run_experiment("Static density of 10%", [0.1])
    run_experiment("Densities from 10% to 50%", RANGED_DENSITIES)
