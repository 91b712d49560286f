"""The detection of replicates from values, names and row order."""

import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import pytest

from gingham import Matrix
from gingham.data.replicates import find_replicates


def simulate_replicates(subjects, feature_count, icc, seed=0):
    rng = np.random.default_rng(seed)
    subject_effects = rng.normal(size=(subjects.max() + 1, feature_count))
    noise = rng.normal(size=(len(subjects), feature_count))
    return icc**0.5 * subject_effects[subjects] + (1 - icc) ** 0.5 * noise


def is_same_partition(groups, expected):
    return (pd.factorize(groups)[0] == pd.factorize(expected)[0]).all()


@pytest.mark.parametrize(
    ("replicate_counts", "feature_count", "icc"),
    [
        ([3] * 30, 5000, 0.6),
        ([3] * 30, 10, 1),
        ([2] * 40, 20, 0.95),
        ([1, 2, 3, 5] * 10, 200, 0.7),
        ([1] * 200 + [2], 60, 0.99),
        ([10] * 12, 200, 0.6),
        ([3] * 6, 200, 0.8),
    ],
)
def test_shuffled_replicates_are_recovered(replicate_counts, feature_count, icc):
    subjects = np.repeat(np.arange(len(replicate_counts)), replicate_counts)
    np.random.default_rng(1).shuffle(subjects)
    values = simulate_replicates(subjects, feature_count, icc)
    assert is_same_partition(find_replicates(Matrix(values), classes=subjects % 2), subjects)
    assert is_same_partition(find_replicates(Matrix(values.T), 1, subjects % 2), subjects)


def test_replicates_are_recovered_despite_batches_scales_and_missing_values():
    rng = np.random.default_rng(2)
    subjects = rng.permutation(120) // 3
    values = simulate_replicates(subjects, 250, 0.8) + rng.normal(size=(2, 250))[subjects % 2]
    values = np.exp(values) * 10 ** rng.uniform(-3, 3, 250)
    values[rng.random(values.shape) < 0.2] = np.nan
    values[:, :2] = [np.nan, 1]
    assert is_same_partition(find_replicates(Matrix(values)), subjects)


@pytest.mark.parametrize("layout", ["runs", "series", "names"])
def test_order_or_names_reveal_weak_replicates(layout):
    rows = np.arange(90)
    shuffled_rows = np.random.default_rng(3).permutation(rows)
    subjects = {"runs": rows // 3, "series": rows % 30, "names": shuffled_rows // 3}[layout]
    names = [f"P{row // 3}_rep{row % 3}" for row in shuffled_rows] if layout == "names" else None
    matrix = Matrix(simulate_replicates(subjects, 10, 0.6), row_names=names)
    groups = find_replicates(matrix, classes=subjects % 2)
    assert (groups[:, None] == groups)[subjects[:, None] == subjects].mean() > 0.95
    assert groups.max() + 1 >= 25


@pytest.mark.parametrize(
    ("structure", "feature_count"),
    [
        *product(["none", "classes", "sites", "factors", "binary", "constant"], [2, 10, 300]),
        ("subtypes", 50),
        ("subtypes", 300),
    ],
)
def test_independent_samples_are_not_grouped(structure, feature_count):
    rng, rows = np.random.default_rng(4), np.arange(72)
    values, effects = rng.normal(size=(2, 72, feature_count))
    values = {
        "none": values,
        "classes": values + 10 * effects[rows // 36],
        "subtypes": values + 2 * effects[rows // 12],
        "sites": values + 2 * effects[rows % 36 // 6],
        "factors": values + rng.normal(size=(72, 3)) @ effects[:3],
        "binary": 1.0 * (values > 0),
        "constant": 0 * values,
    }[structure]
    matrix = Matrix(values, row_names=[f"P{row // 3}_rep{row % 3}" for row in rows])
    assert find_replicates(matrix, classes=rows // 36).max() == 71


def test_memory_is_far_below_that_of_a_distance_matrix():
    subjects = np.random.default_rng(5).permutation(10_000) // 2
    matrix = Matrix(simulate_replicates(subjects, 40, 0.95))
    tracemalloc.start()
    groups = find_replicates(matrix, classes=subjects % 2)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.equal(*groups[np.argsort(subjects)].reshape(-1, 2).T).mean() > 0.99
    assert np.bincount(groups).max() == 2
    assert peak_bytes < 100e6
