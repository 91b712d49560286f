"""Statistics of class means and variances: t, F and the signal-to-noise ratio."""

from typing import Literal

from pydantic import Field

from gingham.backends import FloatArray
from gingham.plugins.selectors.univariate.base import Univariate
from gingham.plugins.selectors.univariate.views import LabeledView
from gingham.selection import Moments

Variance = Literal["welch", "pooled"]


def compute_pooled_t(
    moments: Moments,
    sum_of_squares: FloatArray = None,
    degrees_of_freedom: FloatArray = None,
) -> FloatArray:
    """Compute Student's two-sample t statistic with a pooled variance.

    Parameters
    ----------
    moments : Moments
        The moments of two classes.
    sum_of_squares : FloatArray of shape (labeling_count, feature_count), optional
        The numerator of the pooled variance. Defaults to the within-class sum of squares.
    degrees_of_freedom : FloatArray of shape (labeling_count, 1), optional
        Its denominator. Pass it together with `sum_of_squares`.

    Returns
    -------
    FloatArray of shape (labeling_count, feature_count)
        Positive where the second class has the higher mean.
    """
    sum_of_squares, degrees_of_freedom = (
        (moments.ss_within, moments.degrees_of_freedom)
        if sum_of_squares is None
        else (sum_of_squares, degrees_of_freedom)
    )
    inverse_size_sum = (1 / moments.xp.maximum(moments.counts, 1)).sum(axis=1)
    return _standardize_difference(
        moments, sum_of_squares * (inverse_size_sum / degrees_of_freedom)
    )


def compute_f_statistic(moments: Moments) -> FloatArray:
    """Compute the one-way ANOVA F statistic from the class moments.

    Returns
    -------
    FloatArray of shape (labeling_count, feature_count)
    """
    return (
        moments.ss_between
        / moments.ss_within
        * (moments.degrees_of_freedom / (moments.counts.shape[1] - 1))
    )


def compute_f_p_values(
    statistic: FloatArray, numerator_df: float, denominator_df: FloatArray | float
) -> FloatArray:
    """Compute upper-tail probabilities of the F distribution, on the host.

    Parameters
    ----------
    statistic : FloatArray of shape (feature_count,)
        F statistics. A squared t statistic with `numerator_df=1` yields its two-sided p-value.
    numerator_df : float
        The numerator's degrees of freedom.
    denominator_df : float or FloatArray of shape (feature_count,)
        The denominator's degrees of freedom.

    Returns
    -------
    FloatArray of shape (feature_count,)
    """
    from scipy.special import fdtrc

    return fdtrc(numerator_df, denominator_df, statistic)


def _standardize_difference(moments: Moments, variance: FloatArray) -> FloatArray:
    """Divide the difference of class means by `sqrt(variance)`, overwriting `variance`."""
    xp = moments.xp
    return xp.divide(moments.mean_difference, xp.sqrt(variance, out=variance), out=variance)


def _compute_class_variances(moments: Moments) -> FloatArray:
    """Return unbiased variances, of shape (labeling_count, class_count, feature_count)."""
    return (moments.squared_deviations + moments.epsilon[:, None]) / moments.xp.maximum(
        moments.counts - 1, 1
    )


class TTest(Univariate):
    """Welch's or Student's two-sample t-test."""

    name = "t-test"
    summary = "Two-sample t-test: the difference of class means over its standard error."
    two_classes_only = True

    variance: Variance = Field(
        "welch", description="Whether to estimate one variance per class (welch) or one (pooled)."
    )

    def compute_statistic(self, view: LabeledView) -> FloatArray:
        moments = view.moments
        if self.variance == "pooled":
            return compute_pooled_t(moments)
        weights = 1 / view.xp.maximum(moments.counts * (moments.counts - 1), 1)
        return _standardize_difference(moments, moments.sum_weighted_squares(weights))

    def compute_p_values(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        """Return two-sided p-values, with Welch-Satterthwaite degrees of freedom for "welch"."""
        moments, degrees_of_freedom = view.moments, view.moments.degrees_of_freedom
        if self.variance == "welch":
            squared_errors = _compute_class_variances(moments) / moments.counts
            fractions = squared_errors / squared_errors.sum(axis=1, keepdims=True)
            degrees_of_freedom = 1 / (fractions**2 / view.xp.maximum(moments.counts - 1, 1)).sum(
                axis=1
            )
        return compute_f_p_values(
            statistic**2, 1, view.folds.backend.to_host(degrees_of_freedom)[0]
        )


class Anova(Univariate):
    """The F-test of one-way analysis of variance."""

    name = "anova"
    summary = "One-way ANOVA F: the ratio of between-class to within-class variance."

    def compute_statistic(self, view: LabeledView) -> FloatArray:
        return compute_f_statistic(view.moments)

    def compute_p_values(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        return compute_f_p_values(
            statistic, view.class_count - 1, max(1, view.folds.row_count - view.class_count)
        )


class SignalToNoise(Univariate):
    """Golub's signal-to-noise ratio, which has permutation p-values only."""

    name = "signal-to-noise"
    summary = "The difference of two class means over the sum of their standard deviations."
    citation = (
        "Golub TR, Slonim DK, Tamayo P, et al. (1999). Molecular classification of cancer: class "
        "discovery and class prediction by gene expression monitoring. Science 286:531-537."
    )
    two_classes_only = True

    def compute_statistic(self, view: LabeledView) -> FloatArray:
        return view.moments.mean_difference / view.xp.sqrt(
            _compute_class_variances(view.moments)
        ).sum(axis=1)
