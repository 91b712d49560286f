"""95% confidence intervals for cross-validated performance.

Held-out predictions are not independent, because each sample also trains the models that predict
the other samples. If two samples influence each other's predictions equally, the variance doubles.
"""

from statistics import NormalDist

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.folds.design import Design
from gingham.selection.outcomes.metrics import (
    compute_confusion_matrix,
    compute_recalls_and_specificities,
)

type IntervalsByMetric = dict[str, tuple[float, float]]

INTERVAL_METHOD = (
    "95% Wilson score intervals on half the number of independent samples or groups, widened to "
    "cover the final panel's size and its larger training set; for stability, Nogueira's interval "
    "widened by a Wilson interval over the panel's features"
)
Z_95 = NormalDist().inv_cdf(0.975)
VARIANCE_INFLATION = 2  # The factor by which dependent predictions increase the variance.


def compute_wilson_interval(
    proportion: float | FloatArray, sample_size: float | FloatArray
) -> FloatArray:
    """Compute the 95% Wilson score interval of a binomial proportion.

    SciPy's `binomtest(k, n).proportion_ci(method="wilson")` agrees at integer counts. It cannot
    replace this function, because it returns NaN for the fractional effective sample sizes that
    the callers pass.

    Parameters
    ----------
    proportion : float or FloatArray
        The observed proportion, from 0 to 1.
    sample_size : float or FloatArray
        The effective sample size, which may be fractional. It broadcasts with `proportion`.

    Returns
    -------
    FloatArray of shape (2, ...)
        The lower and the upper limit, along a new first axis.
    """
    shrinkage = Z_95**2 / sample_size
    half_width = np.sqrt(shrinkage * proportion * (1 - proportion) + shrinkage**2 / 4)
    limits = (proportion + shrinkage / 2 + np.multiply.outer([-1, 1], half_width)) / (1 + shrinkage)
    return np.clip(limits, 0, 1)


class IntervalEstimator:
    """The confidence intervals of metrics that were measured on one set of held-out rows.

    Parameters
    ----------
    design : Design
    rows : IntArray of shape (prediction_count,)
        The sample index of each prediction.
    training_fraction : float
        The mean fraction of the samples that the predicting models were trained on.
    """

    def __init__(self, design: Design, rows: IntArray, training_fraction: float) -> None:
        units, labels = design.units[rows], design.labels[rows]
        classes = range(len(design.class_names))
        self._labels, self._training_fraction = labels, training_fraction
        # Effective sample sizes: in total, in each class, and outside each class.
        self._total_size = _compute_effective_size(units)
        self._class_sizes = np.array(
            [_compute_effective_size(units[labels == label]) for label in classes]
        )
        self._complement_sizes = np.array(
            [_compute_effective_size(units[labels != label]) for label in classes]
        )

    def compute_intervals(self, scores: FloatArray, metrics: dict[str, float]) -> IntervalsByMetric:
        """Compute the 95% confidence interval of each metric.

        Parameters
        ----------
        scores : FloatArray of shape (prediction_count, class_count)
        metrics : dict of str to float
            The output of `compute_performance` for `scores`.

        Returns
        -------
        dict of str to (float, float)
            The lower and the upper limit, by the keys of `metrics`.
        """
        positive_classes = slice(1, None) if len(self._class_sizes) == 2 else slice(None)
        # An AUC of 0.5 has the variance of a proportion with the sample size 3 / (1/n1 + 1/n0).
        auc_sizes = 3 / (1 / self._class_sizes + 1 / self._complement_sizes)[positive_classes]
        sample_sizes = {
            "accuracy": self._total_size,
            "sensitivity": _combine_sample_sizes(self._class_sizes[positive_classes]),
            "specificity": _combine_sample_sizes(self._complement_sizes[positive_classes]),
            "balanced_accuracy": _combine_sample_sizes(self._class_sizes),
            "auc": _combine_sample_sizes(auc_sizes) / max(1, len(auc_sizes) - 1),
        }
        limits = {
            name: compute_wilson_interval(metrics[name], min(self._total_size, sample_size))
            for name, sample_size in sample_sizes.items()
        }
        limits["geometric_mean"] = self._compute_geometric_mean_interval(scores)
        # The final panel trains on all samples, and its error may fall as fast as 1 / n.
        return {
            name: (
                float(limits[name][0]),
                float(1 - (1 - limits[name][1]) * self._training_fraction),
            )
            for name in metrics
        }

    def _compute_geometric_mean_interval(
        self, scores: FloatArray
    ) -> FloatArray | tuple[float, float]:
        """Combine the intervals of the class recalls in quadrature on the log scale."""
        confusion = compute_confusion_matrix(self._labels, scores)
        recalls, _ = compute_recalls_and_specificities(confusion)
        limits, exponent = compute_wilson_interval(recalls, self._class_sizes), 1 / len(recalls)
        if not recalls.all():
            return 0, limits[1].prod() ** exponent
        log_offsets = np.linalg.norm(np.log(limits / recalls), axis=1) * [-1, 1]
        return np.minimum((recalls.prod() * np.exp(log_offsets)) ** exponent, 1)


def _compute_effective_size(units: IntArray) -> float:
    """Return Kish's effective sample size, divided by `VARIANCE_INFLATION`.

    It assumes that the predictions within a unit are perfectly correlated.
    """
    unit_sizes = np.bincount(units)
    return float(unit_sizes.sum() ** 2 / (unit_sizes**2).sum() / VARIANCE_INFLATION)


def _combine_sample_sizes(sample_sizes: FloatArray) -> float:
    """Return the effective sample size of the mean of proportions with these sample sizes."""
    return float(len(sample_sizes) ** 2 / (1 / sample_sizes).sum())
