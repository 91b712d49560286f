"""Selection stability: the similarity of the panels from different training sets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.selection.outcomes.intervals import Z_95, compute_wilson_interval


class Stability(NamedTuple):
    """The stability measures of a set of panels. An undefined measure is None.

    Attributes
    ----------
    nogueira : float or None
        The stability of Nogueira, Sechidis and Brown (2018).
    interval : (float, float) or None
        The 95% confidence interval of `nogueira`.
    jaccard : float or None
        The mean pairwise Jaccard index.
    kuncheva : float or None
        The mean pairwise Kuncheva index, which requires panels of equal size.
    """

    nogueira: float | None = None
    interval: tuple[float, float] | None = None
    jaccard: float | None = None
    kuncheva: float | None = None


def compute_stability(panels: Sequence[IntArray], feature_count: int) -> Stability:
    """Compute the stability measures of `panels`.

    Parameters
    ----------
    panels : sequence of IntArray of shape (panel_size,)
        The feature indices that each training set selected. The sizes may differ.
    feature_count : int
        The number of candidate features.

    Returns
    -------
    Stability
    """
    panel_count, sizes = len(panels), np.array([len(panel) for panel in panels])
    if panel_count < 2 or not sizes.any():
        return Stability()
    unique_features, columns = np.unique(np.concatenate(panels), return_inverse=True)
    indicator = np.zeros((panel_count, len(unique_features)), np.float32)
    indicator[np.repeat(np.arange(panel_count), sizes), columns] = 1
    i, j = np.triu_indices(panel_count, 1)
    intersections = (indicator @ indicator.T)[i, j].astype(float)
    unions = sizes[i] + sizes[j] - intersections
    jaccard = float(np.where(unions > 0, intersections / np.maximum(unions, 1), 1).mean())
    if (mean_size := sizes.mean()) == feature_count:
        return Stability(jaccard=jaccard)
    expected_overlap = mean_size**2 / feature_count
    nogueira = float((intersections.mean() - expected_overlap) / (mean_size - expected_overlap))
    kuncheva = nogueira if (sizes == mean_size).all() else None  # They coincide for equal sizes.
    return Stability(
        nogueira, _compute_interval(indicator, feature_count, nogueira), jaccard, kuncheva
    )


def _compute_variance(indicator: FloatArray, feature_count: int, nogueira: float) -> float:
    """Return the asymptotic variance of `nogueira` for panels from independent samples.

    This is theorem 7 of the paper. `indicator` is 1 where a panel (row) has a feature (column).
    """
    frequencies, fractions = (
        indicator.mean(axis=0, dtype=float),
        indicator.sum(axis=1, dtype=float) / feature_count,
    )
    mean_fraction = fractions.mean()
    influence = (
        indicator @ frequencies / feature_count
        - fractions * mean_fraction
        + nogueira / 2 * (2 * fractions * mean_fraction - fractions - mean_fraction + 1)
    ) / (mean_fraction * (1 - mean_fraction))
    return float(4 * influence.var() / len(indicator))


def _compute_interval(
    indicator: FloatArray, feature_count: int, nogueira: float
) -> tuple[float, float]:
    """Return the 95% confidence interval of `nogueira`.

    Training sets overlap, so the variance between folds omits the sampling variation in which
    features the data set favors. That component is modeled as a binomial proportion over the
    features of one panel, and is added in quadrature.
    """
    proportion, fold_half_width = (
        max(nogueira, 0),
        Z_95 * _compute_variance(indicator, feature_count, nogueira) ** 0.5,
    )
    lower_width, upper_width = np.hypot(
        fold_half_width,
        compute_wilson_interval(proportion, float(indicator.sum()) / len(indicator)) - proportion,
    )
    return (
        float(max(nogueira - lower_width, -1 / (len(indicator) - 1))),
        float(min(nogueira + upper_width, 1)),
    )
