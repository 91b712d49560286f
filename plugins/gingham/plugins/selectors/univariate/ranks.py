"""Rank-based tests: Wilcoxon rank-sum, Kruskal-Wallis and Kolmogorov-Smirnov."""

import numpy as np
from pydantic import Field

from gingham.backends import ArrayNamespace, FloatArray, IntArray
from gingham.plugins.selectors.univariate.base import Univariate
from gingham.plugins.selectors.univariate.views import LabeledView


def compute_chi2_p_values(statistic: FloatArray, degrees_of_freedom: IntArray | int) -> FloatArray:
    """Compute upper-tail probabilities of the chi-squared distribution, on the host.

    Parameters
    ----------
    statistic : FloatArray of shape (feature_count,)
    degrees_of_freedom : int or IntArray of shape (feature_count,)

    Returns
    -------
    FloatArray of shape (feature_count,)
        The p-values, which are 1 where `degrees_of_freedom` is not positive.
    """
    from scipy.special import chdtrc

    return np.where(
        degrees_of_freedom > 0,
        chdtrc(np.maximum(degrees_of_freedom, 1), np.maximum(statistic, 0)),
        1,
    )


def _compute_inverse_rank_variance(view: LabeledView, tie_term: FloatArray | int) -> FloatArray:
    """Return 12 (n - 1) / (n^3 - n - tie_term), which is 12 / (n (n + 1)) without ties."""
    n = view.observed_total
    return 12 * view.xp.maximum(n - 1, 1) / view.xp.maximum(n**3 - n - tie_term, 1e-9)


def _compute_effective_size(class_sizes: FloatArray, xp: ArrayNamespace) -> FloatArray:
    """Return n1 n2 / (n1 + n2) for the two class sizes on axis 1."""
    return class_sizes[:, 0] * class_sizes[:, 1] / xp.maximum(class_sizes.sum(axis=1), 1)


def _compute_centered_rank_sums(view: LabeledView) -> tuple[FloatArray, FloatArray]:
    """Return `view.compute_rank_sums()` with the null expectation subtracted from the sums."""
    rank_sums, tie_term = view.compute_rank_sums()
    rank_sums -= view.observed_counts[:, 1:] * ((view.observed_total[:, None] + 1) / 2).astype(
        rank_sums.dtype
    )
    return rank_sums, tie_term


class Wilcoxon(Univariate):
    """The Wilcoxon rank-sum test, by the normal approximation without continuity correction."""

    name = "wilcoxon"
    summary = "Wilcoxon rank-sum (Mann-Whitney) z for two classes, which ranks like the AUC."
    two_classes_only = uses_ranks = True

    tie_correction: bool = Field(True, description="Whether to correct the variance for ties.")

    def compute_statistic(self, view: LabeledView) -> FloatArray:
        xp, (centered_sums, tie_term) = view.xp, _compute_centered_rank_sums(view)
        z = centered_sums[:, 0]
        z *= xp.sqrt(
            _compute_inverse_rank_variance(view, tie_term if self.tie_correction else 0)
        ).astype(z.dtype)
        z *= xp.maximum(_compute_effective_size(view.observed_counts, xp), 0.5) ** -0.5
        return z

    def compute_p_values(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        return compute_chi2_p_values(statistic**2, 1)


class Kruskal(Univariate):
    """The Kruskal-Wallis test, corrected for ties."""

    name = "kruskal"
    summary = "Kruskal-Wallis H: one-way analysis of variance on ranks."
    uses_ranks = True

    def compute_statistic(self, view: LabeledView) -> FloatArray:
        centered_sums, tie_term = _compute_centered_rank_sums(view)
        # The centered sums of all classes add up to 0, which determines the first class's up to
        # sign.
        all_sums = view.xp.concatenate(
            [centered_sums.sum(axis=1, keepdims=True), centered_sums], axis=1
        )
        ss_between = (all_sums**2 / view.xp.maximum(view.observed_counts, 1)).sum(axis=1)
        return ss_between * _compute_inverse_rank_variance(view, tie_term).astype(ss_between.dtype)

    def compute_p_values(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        nonempty_class_counts = view.folds.backend.to_host(view.observed_counts > 0)[0].sum(axis=0)
        return compute_chi2_p_values(statistic, nonempty_class_counts - 1)


class Ks(Univariate):
    """The two-sample Kolmogorov-Smirnov test, with asymptotic p-values."""

    name = "ks"
    summary = "The Kolmogorov-Smirnov distance between the distributions of two classes."
    two_classes_only = uses_ranks = True

    def compute_statistic(self, view: LabeledView) -> FloatArray:
        return view.compute_scaled_ks_distances() / view.xp.maximum(
            view.observed_counts[:, 0] * view.observed_counts[:, 1], 1
        )

    def compute_scores(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        """Down-weight features with missing values, by the square root of the effective size."""
        full_size = _compute_effective_size(
            view.class_multiplicities.sum(axis=2, keepdims=True), view.xp
        )
        return statistic * view.xp.sqrt(
            _compute_effective_size(view.observed_counts, view.xp) / (full_size + 1e-30)
        )

    def compute_p_values(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        from scipy.special import kolmogorov

        effective_size = view.folds.backend.to_host(
            _compute_effective_size(view.observed_counts, view.xp)
        )[0]
        return kolmogorov(np.sqrt(effective_size) * statistic)
