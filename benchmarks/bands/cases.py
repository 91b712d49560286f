"""Binary matrices whose true row order is known."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse, stats

import gingham
from benchmarks.datasets import BAND_DIRECTORY
from benchmarks.peers import report_skip

LARGE_CASE_NAME = "100,000 x 20,000"
MEDIUM_BAND = {"rows": 1000, "columns": 1000, "width": 0.05, "inside": 0.5, "outside": 0.02}
# 20 nonzeros per row, 90% of them within 200 columns of the diagonal.
LARGE_BAND = {
    "rows": 100_000,
    "columns": 20_000,
    "width": 0.02,
    "inside": 0.045,
    "outside": 2 / 19_600,
}


def generate_planted_band(parameters, seed=0):
    matrix, truth = gingham.datasets.planted_band(**parameters, seed=seed)
    return matrix.values, truth.row_ranks


def read_shuffled_table(name, seed=0):
    """Return a published table, shuffled and without names, and each row's age or true rank."""
    values = gingham.read(BAND_DIRECTORY / f"{name}.csv").values
    ages_path = BAND_DIRECTORY / f"{name}_sites.csv"
    if ages_path.exists():
        truth = pd.read_csv(ages_path)["age_ma"].to_numpy()
    else:
        truth = np.arange(len(values))
    row_order, column_order = map(np.random.default_rng(seed).permutation, values.shape)
    return sparse.csr_array(values[row_order][:, column_order]), truth[row_order]


def get_case_loaders():
    """Return, by case name, a function from a seed to a shuffled CSR array and its row truth."""
    loaders = {}
    if BAND_DIRECTORY.exists():
        loaders["Munsingen"] = partial(read_shuffled_table, "munsingen")
        loaders["paleo"] = partial(read_shuffled_table, "paleo_g10s10")
    else:
        report_skip(f"{BAND_DIRECTORY} does not exist")
    loaders["1000 x 1000"] = partial(generate_planted_band, MEDIUM_BAND)
    loaders[LARGE_CASE_NAME] = partial(generate_planted_band, LARGE_BAND)
    return loaders


def compute_agreement(row_order, truth):
    """Return the absolute Spearman correlation of the ranks in `row_order` with `truth`."""
    return abs(stats.spearmanr(np.argsort(row_order), truth).statistic)
