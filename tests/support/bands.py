"""Reference implementations of the banding methods, and test matrices."""

from fractions import Fraction

import numpy as np
from scipy import stats


def make_noise_matrix(row_count, column_count, density=0.2, seed=0):
    """Return a random Bernoulli matrix."""
    return (np.random.default_rng(seed).random((row_count, column_count)) < density).astype(float)


def make_perfect_band(row_count, column_count, half_width):
    """Return a matrix that is 1 within `half_width` columns of the diagonal, and 0 elsewhere."""
    centers = np.arange(row_count) * (column_count - 1) / (row_count - 1)
    return (abs(centers[:, None] - np.arange(column_count)) <= half_width).astype(float)


def shuffle_axes(values, seed=0):
    """Return the matrix with both axes permuted, and the original index of each row."""
    rng = np.random.default_rng(seed)
    rows, columns = map(rng.permutation, values.shape)
    return values[rows][:, columns], rows


def compute_rank_correlation(order, true_ranks):
    """Return the absolute Spearman correlation of the positions in `order` with `true_ranks`."""
    return abs(stats.spearmanr(np.argsort(order), true_ranks).statistic)


def compute_row_scores(values):
    """Compute Equation 2 of Abdullahi and Coenen in exact fractions."""
    scores = []
    for row in values:
        positions = (np.flatnonzero(row) + 1).tolist()
        max_sum = sum(len(row) - k for k in range(len(positions)))
        scores.append(Fraction(sum(positions), max_sum) if positions else Fraction(1))
    return scores


def compute_axis_gbs(scores):
    """Compute the global banding score of one axis from its ordered banding scores."""
    score_count = len(scores)
    return sum(score * (score_count - j) for j, score in enumerate(scores)) / Fraction(
        score_count * (score_count + 1), 2
    )


def run_reference_bpm(values):
    """Run a literal transcription of Algorithm 1 of Abdullahi and Coenen."""
    rows, columns, best_gbs = np.arange(values.shape[0]), np.arange(values.shape[1]), 2
    while True:
        scores = compute_row_scores(values[rows][:, columns].T)
        new_columns = columns[sorted(range(len(scores)), key=scores.__getitem__)]
        column_gbs = compute_axis_gbs(sorted(scores))
        scores = compute_row_scores(values[rows][:, new_columns])
        new_rows = rows[sorted(range(len(scores)), key=scores.__getitem__)]
        gbs = (column_gbs + compute_axis_gbs(sorted(scores))) / 2
        if gbs >= best_gbs:
            return rows, columns
        rows, columns, best_gbs = new_rows, new_columns, gbs


def compute_min_flips(values):
    """Compute the minimum flips to a band by dynamic programming over each row's runs [a, b)."""
    bounds = np.arange(values.shape[1] + 1)
    cost = np.zeros((len(bounds), len(bounds)))
    for row in values:
        prefix_sums = np.concatenate([[0], np.cumsum(row)])
        run_nnz = prefix_sums - prefix_sums[:, None]
        row_cost = (bounds - bounds[:, None] - run_nnz) + (prefix_sums[-1] - run_nnz)
        previous_cost = np.minimum.accumulate(np.minimum.accumulate(cost, axis=0), axis=1)
        cost = np.where(bounds >= bounds[:, None], previous_cost + row_cost, np.inf)
    return int(cost.min())


def make_skewed_matrix(row_count, column_count, seed=0):
    """Return a random binary matrix with log-normal row and column effects and no band."""
    rng = np.random.default_rng(seed)
    odds = np.outer(rng.lognormal(-1, 1.2, row_count), rng.lognormal(-1, 1.2, column_count))
    return (rng.random(odds.shape) < odds / (1 + odds)).astype(float)
