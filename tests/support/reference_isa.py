"""Slow reference implementations of ISA, written from the formulas. They share no gingham code."""

import numpy as np

DISTANCES = {"high": lambda x: x, "low": lambda x: -x, "both": np.abs}


def compute_z_scores(values, axis):
    centered = values - np.nanmean(values, axis, keepdims=True)
    return centered / np.nanstd(values, axis, ddof=1, keepdims=True)


def compute_weighted_sums(matrix, weights):
    """Return `matrix @ weights`, skipping NaN and rescaling to the full norm of `weights`."""
    is_observed = ~np.isnan(matrix)
    norms = np.sqrt(is_observed @ weights**2)
    return (
        np.nan_to_num(matrix) @ weights * np.linalg.norm(weights) / np.where(norms, norms, np.nan)
    )


def threshold_summaries(summaries, threshold, direction, scale=None):
    """Zero the summaries within `threshold` SDs of the mean, and scale the rest to at most 1."""
    scale = np.nanstd(summaries, ddof=1) if scale is None else scale
    keep_mask = DISTANCES[direction](summaries - np.nanmean(summaries)) > threshold * scale
    weights = np.where(keep_mask, summaries, 0)
    return weights / np.abs(weights).max() if keep_mask.any() else weights


def run_iteration(values, row_weights, thresholds, directions, absolute=False, gaussian=False):
    """Run one ISA iteration. `thresholds`, `directions` and the result are (row, column) pairs."""
    weights, weights_by_axis = row_weights, []
    for matrix, axis in ((compute_z_scores(values, 0).T, 1), (compute_z_scores(values, 1), 0)):
        if weights.any():
            means = compute_weighted_sums(matrix, weights) / np.abs(weights).sum()
            scale = 1 / np.sqrt(np.count_nonzero(weights)) if gaussian else None
            weights = threshold_summaries(means, thresholds[axis], directions[axis], scale)
            weights = np.abs(weights) if absolute else weights
        else:
            weights = np.zeros(len(matrix))
        weights_by_axis.insert(0, weights)
    return weights_by_axis


def run_isa_median(x, rows, t_y, t_x, g_y, g_x):
    """Run steps 1 to 10 of Freitas et al. Return the fixed point, or else the outcome's name."""
    sigma = x.std(ddof=1)
    visited = [sorted(rows)]  # 1
    for _ in range(200):
        s_c = np.median(x[visited[-1]], axis=0)  # 2, 3
        sigma_c = sigma * np.sqrt(np.pi / (2 * len(visited[-1])))
        columns = np.flatnonzero(DISTANCES[g_x](s_c - s_c.mean()) > t_x * sigma_c).tolist()  # 4, 5
        if not columns:
            return "empty"
        s_r = np.median(x[:, columns], axis=1)  # 6, 7
        sigma_r = sigma * np.sqrt(np.pi / (2 * len(columns)))
        rows = np.flatnonzero(DISTANCES[g_y](s_r - s_r.mean()) > t_y * sigma_r).tolist()  # 8, 9
        if not rows:
            return "empty"
        if rows == visited[-1]:  # 10
            return rows, columns
        if rows in visited:
            return "cycle"
        visited.append(rows)
    return "capped"
