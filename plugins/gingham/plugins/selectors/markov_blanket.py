"""The Markov blanket of the class, by incremental association (IAMB)."""

from importlib import import_module
from typing import Self

import numpy as np
from pydantic import Field

from gingham import Matrix
from gingham.backends import FloatArray, IntArray
from gingham.interfaces import Context
from gingham.plugins.selectors.base import BatchSelector
from gingham.selection import Folds, Ranking

# A feature that duplicates the labels has no within-class variance, so the tests need a ridge.
_RIDGE_PER_ROW = 1e-10
# A standardized feature with less residual variance is collinear with the covariates.
_MIN_RESIDUAL_VARIANCE = 1e-6


class MarkovBlanket(BatchSelector):
    """The parents, children and spouses of the class in a Bayesian network.

    Conditional independence is tested by the F test of an analysis of covariance (ANCOVA).
    """

    name = "markov-blanket"
    summary = "The features given which the class is independent of all other features."
    citation = (
        "Tsamardinos I, Aliferis CF, Statnikov A (2003). Algorithms for large scale Markov blanket "
        "discovery. International Florida Artificial Intelligence Research Society Conference, "
        "376-380."
    )

    alpha: float = Field(
        0.05,
        gt=0,
        lt=1,
        description="The significance level: the probability of selecting a false positive.",
    )
    bonferroni: bool = Field(
        True,
        description="Divide alpha by the number of features. Otherwise alpha applies to each test, "
        "as in the paper, which is suitable only for a few features.",
    )

    @property
    def decides_size(self) -> bool:
        return self.size is None

    def settled(self, matrix: Matrix) -> Self:
        """Import SciPy's statistics now, so that worker threads do not import it concurrently."""
        import_module("scipy.stats")
        return self

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 48 * row_count * feature_count

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank the blanket first, then fill a larger size by F statistic given the blanket."""
        candidates, results = Ranking.from_explained_variance(folds), []
        is_blanket_only = self.is_size_automatic(folds, depth)
        # The correction counts features that a filter dropped, since it may have used the labels.
        test_counts = np.maximum(folds.moments.is_nonconstant.sum(axis=1), 1)
        for fold_index, values in enumerate(
            folds.standardized(candidates.features, dtype=np.float64)
        ):
            groups = folds.samples.units[folds.row_indices[fold_index]]
            usable_count = candidates.lengths[fold_index]
            ancova = _Ancova(
                *_average_replicates(values[:, :usable_count], folds.labels[fold_index], groups)
            )
            alpha = self.alpha / (test_counts[fold_index] if self.bonferroni else 1)
            blanket = _run_iamb(ancova, alpha)
            f_values, is_outside = ancova.compute_f_to_enter(blanket), np.ones(usable_count, bool)
            f_values[blanket], is_outside[blanket] = ancova.compute_f_to_remove(blanket), False
            order = np.lexsort((-f_values, is_outside))
            order = order[: len(blanket) if is_blanket_only else depth]
            results.append((order, f_values[order]))
        if len(folds) == 1 and ancova.row_count < folds.row_count:
            context.notes.append(
                f"{self.name} averaged the samples of each group and class, so its tests use "
                f"{ancova.row_count} observations."
            )
        return Ranking.from_lists(folds, *zip(*results, strict=True)).map_to_features(
            folds, candidates
        )


def _average_replicates(
    values: FloatArray, labels: IntArray, groups: IntArray
) -> tuple[FloatArray, IntArray]:
    """Return one mean row and label per group and class, since replicates are not independent."""
    keys = groups * (labels.max() + 1) + labels
    _, first_rows, key_indices = np.unique(keys, return_index=True, return_inverse=True)
    if len(first_rows) == len(labels):
        return values, labels
    indicator = key_indices == np.arange(len(first_rows))[:, None]
    return indicator / indicator.sum(axis=1, keepdims=True) @ values, labels[first_rows]


class _Ancova:
    """F tests of whether a feature differs between classes, with other features as covariates."""

    def __init__(self, values: FloatArray, labels: IntArray) -> None:
        class_indicator = labels == np.unique(labels)[:, None]
        self.row_count, self._labels, self._class_count = len(labels), labels, len(class_indicator)
        class_means = class_indicator / class_indicator.sum(axis=1, keepdims=True) @ values
        # Both attributes are pairs: about the overall mean, and about the class means.
        self._centered = values - values.mean(axis=0), values - class_indicator.T @ class_means
        self._sums_of_squares = [
            np.einsum("ij,ij->j", centered, centered) for centered in self._centered
        ]

    def compute_f_to_enter(self, covariates: list[int]) -> FloatArray:
        """Return the F statistic of every feature, conditional on `covariates`."""
        residual_sums = []
        for centered, sums_of_squares in zip(self._centered, self._sums_of_squares, strict=True):
            cross_products = centered[:, covariates].T @ centered
            coefficients = self._invert_gram(cross_products[:, covariates]) @ cross_products
            residual_sums.append(
                sums_of_squares - np.einsum("ij,ij->j", cross_products, coefficients)
            )
        return self._compute_f_values(residual_sums[0], residual_sums[1], len(covariates))

    def compute_f_to_remove(self, covariates: list[int]) -> FloatArray:
        """Return the F statistic of each of `covariates`, conditional on the remaining ones."""
        ss_total, ss_within = (
            1 / self._invert_gram(centered[:, covariates].T @ centered[:, covariates]).diagonal()
            for centered in self._centered
        )
        return self._compute_f_values(ss_total, ss_within, len(covariates) - 1)

    def compute_normal_scores_f(self, features: IntArray, covariates: list[int]) -> FloatArray:
        """Return the F to enter of `features` after a rank-based inverse normal transform."""
        from scipy.special import ndtri
        from scipy.stats import rankdata

        values = self._centered[0][:, [*covariates, *features]]
        normal_scores = ndtri((rankdata(values, axis=0) - 0.5) / self.row_count)
        ancova = _Ancova(normal_scores, self._labels)
        return ancova.compute_f_to_enter(list(range(len(covariates))))[len(covariates) :]

    def compute_critical_value(self, alpha: float, covariate_count: int) -> float:
        from scipy.special import fdtri

        degrees_of_freedom = self._count_degrees_of_freedom(covariate_count)
        if self._class_count < 2 or degrees_of_freedom < 1:
            return np.inf
        return float(1 / fdtri(degrees_of_freedom, self._class_count - 1, alpha))

    def _count_degrees_of_freedom(self, covariate_count: int) -> int:
        return self.row_count - self._class_count - covariate_count

    def _invert_gram(self, gram: FloatArray) -> FloatArray:
        return np.linalg.inv(gram + _RIDGE_PER_ROW * self.row_count * np.eye(len(gram)))

    def _compute_f_values(
        self, ss_total: FloatArray, ss_within: FloatArray, covariate_count: int
    ) -> FloatArray:
        """Return F statistics from the total and within-class residual sums of squares."""
        ss_between = np.where(
            ss_total > _MIN_RESIDUAL_VARIANCE * self.row_count,
            np.maximum(ss_total - ss_within, 0),
            0,
        )
        scale = max(self._count_degrees_of_freedom(covariate_count), 1) / max(
            self._class_count - 1, 1
        )
        return scale * ss_between / np.maximum(ss_within, _RIDGE_PER_ROW * self.row_count)


def _run_iamb(ancova: _Ancova, alpha: float) -> list[int]:
    """Return the feature indices of the Markov blanket.

    The forward phase adds the most significant feature until none is significant. The backward
    phase removes features that later additions made conditionally independent of the class.
    """
    blanket: list[int] = []
    while True:
        f_values = ancova.compute_f_to_enter(blanket)
        threshold = ancova.compute_critical_value(alpha, len(blanket))
        significant = np.flatnonzero(f_values > threshold)
        # A single outlier in a small class can pass an F test, so confirm it on the ranks.
        significant = significant[ancova.compute_normal_scores_f(significant, blanket) > threshold]
        if not len(significant):
            break
        blanket.append(int(significant[f_values[significant].argmax()]))
    while blanket:
        f_values = ancova.compute_f_to_remove(blanket)
        if f_values.min() > ancova.compute_critical_value(alpha, len(blanket) - 1):
            break
        del blanket[f_values.argmin()]
    return blanket
