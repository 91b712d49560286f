"""Paired differences in balanced accuracy, between methods that predicted the same samples."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from gingham.backends import Array, FloatArray, IntArray
from gingham.comparison.selectors.record import Difference
from gingham.selection.outcomes.intervals import VARIANCE_INFLATION, Z_95


def compute_paired_differences(
    predictions: Mapping[str, Mapping[str, Array]], units: IntArray
) -> list[Difference]:
    """Compute a 95% confidence interval and a two-sided z-test for every pair of methods.

    Parameters
    ----------
    predictions : mapping
        The `PanelResult.held_out` of each method, by label. It has the class index `label` of shape
        (prediction_count,), and `scores` of shape (prediction_count, class_count).
    units : IntArray of shape (prediction_count,)
        The independent unit of each prediction: its group, or its sample if there are no groups.

    Returns
    -------
    list of Difference
        For each pair, the later method in `predictions` minus the earlier one.
    """
    labels = next(iter(predictions.values()))["label"]
    is_correct = {
        method: held_out["scores"].argmax(axis=1) == labels
        for method, held_out in predictions.items()
    }
    differences = []
    for first, second in combinations(is_correct, 2):
        mean, standard_error = _estimate_difference(
            is_correct[second].astype(float) - is_correct[first], labels, units
        )
        differences.append(
            Difference(
                method=second,
                against=first,
                difference=mean,
                low=max(-1, mean - Z_95 * standard_error),
                high=min(1, mean + Z_95 * standard_error),
                p_value=math.erfc(abs(mean) / standard_error / math.sqrt(2)),
            )
        )
    return differences


def _estimate_difference(
    outcome_differences: FloatArray, labels: IntArray, units: IntArray
) -> tuple[float, float]:
    """Return the mean of the class means, and its standard error clustered by `units`.

    `outcome_differences` is 1 where only the second method is correct, -1 where only the first is,
    and 0 otherwise.
    """
    class_sizes = np.bincount(labels)
    class_means = np.bincount(labels, outcome_differences) / class_sizes
    weights = 1 / (len(class_sizes) * class_sizes[labels])
    influences = np.bincount(units, weights * (outcome_differences - class_means[labels]))
    # Two methods with identical predictions would have a variance of 0, so one discordant
    # pseudo-unit is added to each class, after Agresti and Min (2005).
    unit_counts = np.array(
        [len(np.unique(units[labels == label])) for label in range(len(class_sizes))]
    )
    variance = (influences**2).sum() + (1 / (len(class_sizes) * unit_counts) ** 2).sum()
    return float(class_means.mean()), math.sqrt(VARIANCE_INFLATION * variance)


def adjust_p_values_holm(p_values: Sequence[float]) -> list[float]:
    """Adjust `p_values` for the family-wise error rate with Holm's step-down procedure."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return list(adjusted.tolist())
