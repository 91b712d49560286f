"""The moderated t and F statistics, with empirical Bayes variances (Smyth 2004, section 6)."""

from importlib import import_module
from typing import Self

import numpy as np

from gingham import Matrix
from gingham.backends import FloatArray
from gingham.plugins.selectors.univariate.base import Univariate
from gingham.plugins.selectors.univariate.parametric import compute_f_p_values, compute_pooled_t
from gingham.plugins.selectors.univariate.views import LabeledView

# The minimum within-class fraction of the total sum of squares when fitting the prior. A smaller
# variance would be an outlier on the log scale.
_MIN_WITHIN_FRACTION = 1e-5
_MAX_PRIOR_HALF_DF = 1e9  # Represents infinite prior degrees of freedom.


class ModeratedT(Univariate):
    """The t or F statistic with each variance shrunk toward a prior fitted to all features."""

    name = "moderated-t"
    summary = "Moderated t (F for more classes), with empirical Bayes variance shrinkage."
    citation = (
        "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential "
        "expression in microarray experiments. Statistical Applications in Genetics and Molecular "
        "Biology 3:3."
    )

    def settled(self, matrix: Matrix) -> Self:
        """Import SciPy now, so that worker threads do not import it concurrently."""
        import_module("scipy.special")
        return self

    def compute_statistic(self, view: LabeledView) -> FloatArray:
        xp, moments = view.xp, view.moments
        prior_df, prior_variance = _fit_variance_prior(view)
        scale = xp.where(view.folds.usable_mask, moments.scale_factor, 1)
        posterior_sum_of_squares = prior_df * prior_variance / scale**2 + moments.ss_within
        posterior_df = prior_df + moments.degrees_of_freedom
        if view.class_count == 2:
            return compute_pooled_t(moments, posterior_sum_of_squares, posterior_df)
        return (
            moments.ss_between / posterior_sum_of_squares * (posterior_df / (view.class_count - 1))
        )

    def compute_p_values(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        """Use the posterior degrees of freedom, capped at the sum over all usable features."""
        residual_df = max(1, view.folds.row_count - view.class_count)
        prior_df = view.folds.backend.to_host(_fit_variance_prior(view)[0]).item()
        total_df = min(residual_df + prior_df, residual_df * int(view.folds.usable_mask.sum()))
        return compute_f_p_values(
            statistic**2 if view.class_count == 2 else statistic, view.class_count - 1, total_df
        )


def _fit_variance_prior(view: LabeledView) -> tuple[FloatArray, FloatArray]:
    """Fit a scaled F distribution to the variances by matching the moments of their logarithms.

    Return the prior degrees of freedom and the prior variance, both of shape (labeling_count, 1).
    """
    from scipy.special import digamma, polygamma

    xp = view.xp
    moments = view.moments
    backend = view.folds.backend
    is_usable = view.folds.usable_mask
    half_df = max(1, view.folds.row_count - view.class_count) / 2
    ss_within = (
        xp.maximum(moments.ss_within, _MIN_WITHIN_FRACTION * moments.ss_total)
        * moments.scale_factor**2
    )
    variances = xp.where(is_usable, ss_within / (2 * half_df), 1)
    usable_count = xp.maximum(is_usable.sum(axis=1), 1)
    log_variances = xp.log(variances)
    mean_of_logs = log_variances.sum(axis=1) / usable_count
    variance_of_logs = (is_usable * (log_variances - mean_of_logs[:, None]) ** 2).sum(
        axis=1
    ) / xp.maximum(usable_count - 1, 1)
    mean_variance = (is_usable * variances).sum(axis=1) / usable_count
    mean_of_logs, variance_of_logs, mean_variance = backend.to_host(
        xp.stack([mean_of_logs, variance_of_logs, mean_variance])
    )

    # Solve trigamma(prior_half_df) = excess by Newton's method on 1 / trigamma, which is nearly
    # linear. `excess` is the variance of the logarithms that sampling error does not explain.
    excess = np.maximum(variance_of_logs - polygamma(1, half_df), 1 / _MAX_PRIOR_HALF_DF)
    prior_half_df = 0.5 + 1 / excess
    for _ in range(12):
        trigamma = polygamma(1, prior_half_df)
        prior_half_df += trigamma * (1 - trigamma / excess) / polygamma(2, prior_half_df)
    log_offset = digamma(prior_half_df) - np.log(prior_half_df) - digamma(half_df) + np.log(half_df)
    prior_variance = np.where(
        excess > 1 / _MAX_PRIOR_HALF_DF, np.exp(mean_of_logs + log_offset), mean_variance
    )
    prior = backend.to_device(np.stack([2 * prior_half_df, prior_variance])[:, :, None])
    return prior[0], prior[1]
