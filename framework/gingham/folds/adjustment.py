"""The fitted batch and covariate effects of one training set, which adjust any sample."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray

UNKNOWN_BATCH = -1
"""The batch code of a sample whose batch was not specified."""

_CANDIDATE_COUNT = 128  # Class proportions over which the posterior is integrated.
# Real scores are not Gaussian, so the likelihood of a batch is tempered to this many samples.
_MAX_EFFECTIVE_SIZE = 10
_SHIFT_Z_SCORE = 3  # A feature's shift beyond this many standard errors has little shrinkage.


class Adjustment(NamedTuple):
    """The batch and covariate effects of each feature, on the host.

    The adjusted value of a sample in the training batch `b` is::

        center + (value - center - shifts[b] - centered_covariates @ slopes) * factors[b]

    Attributes
    ----------
    center : FloatArray of shape (feature_count,)
        The mean in an average batch with equally frequent classes.
    batch_sizes : FloatArray of shape (batch_count,)
        The number of training samples in each batch. A batch without any is unseen.
    shifts, factors : FloatArray of shape (batch_count, feature_count)
        The location effect of each batch, and the reciprocal of its scale effect.
    covariate_means : FloatArray of shape (covariate_count,)
        The origin of the encoded covariates, which also replaces their missing values.
    slopes : FloatArray of shape (covariate_count, feature_count)
    class_effects : FloatArray of shape (class_count, feature_count)
        The class means minus `center`. They are not removed.
    residual_sd : FloatArray of shape (feature_count,)
        The standard deviation within classes and batches.
    markers : IntArray of shape (marker_count,)
        The features with the clearest class effects, from which the class proportions of an unseen
        batch are estimated.
    marker_covariance : FloatArray of shape (marker_count, marker_count)
        Their within-class covariance, in units of `residual_sd`.
    """

    center: FloatArray
    batch_sizes: FloatArray
    shifts: FloatArray
    factors: FloatArray
    covariate_means: FloatArray
    slopes: FloatArray
    class_effects: FloatArray
    residual_sd: FloatArray
    markers: IntArray
    marker_covariance: FloatArray

    def apply(
        self,
        values: FloatArray,
        batches: IntArray | None = None,
        covariates: FloatArray | None = None,
    ) -> FloatArray:
        """Remove the batch and covariate effects from samples, without using their labels.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, feature_count)
            NaN marks a missing value, which stays missing.
        batches : IntArray of shape (sample_count,), optional
            The batch codes. A code without training samples is an unseen batch, whose shift is
            estimated from its rows of `values`. `UNKNOWN_BATCH`, the default, is an average batch.
        covariates : FloatArray of shape (sample_count, covariate_count), optional
            The encoded covariates. NaN, the default, selects `covariate_means`.

        Returns
        -------
        FloatArray of shape (sample_count, feature_count)
        """
        deviations = values - self.center
        if covariates is not None:
            deviations -= np.nan_to_num(covariates - self.covariate_means) @ self.slopes
        for batch in [] if batches is None else np.unique(batches[batches != UNKNOWN_BATCH]):
            rows = np.flatnonzero(batches == batch)
            if batch < len(self.batch_sizes) and self.batch_sizes[batch]:
                deviations[rows] = (deviations[rows] - self.shifts[batch]) * self.factors[batch]
            else:
                deviations[rows] -= self._estimate_shift(deviations[rows])
        return deviations + self.center

    def _estimate_shift(self, deviations: FloatArray) -> FloatArray:
        """Estimate the location effect of an unseen batch from its unlabeled samples.

        The batch mean also reflects the class proportions, so centering alone would remove the
        class effect from a batch of one class. The estimate is shrunk toward 0 as a random effect,
        which leaves a very small batch nearly unchanged.
        """
        z_scores = deviations / self.residual_sd
        counts = (~np.isnan(z_scores)).sum(axis=0)
        error_variances = 1 / np.maximum(counts, 1)
        means, shift_variance = np.nansum(z_scores, axis=0) * error_variances, 1.0
        if np.count_nonzero(self.batch_sizes) > 1:
            marker_shifts = self.shifts[:, self.markers] / self.residual_sd[self.markers]
            shift_variance = marker_shifts[self.batch_sizes > 0].var(axis=0, ddof=1).mean()
        is_observed = counts[self.markers] > 0
        markers = self.markers[is_observed]
        proportions = _estimate_class_proportions(
            np.where(np.isnan(z_scores[:, markers]), means[markers], z_scores[:, markers]),
            self.class_effects[:, markers] / self.residual_sd[markers],
            self.marker_covariance[np.ix_(is_observed, is_observed)],
            shift_variance + 1 / len(deviations),
        )
        means -= proportions @ self.class_effects / self.residual_sd
        variances = np.maximum(shift_variance, means**2 - _SHIFT_Z_SCORE**2 * error_variances)
        return means * variances / (variances + error_variances) * self.residual_sd


def _estimate_class_proportions(
    z_scores: FloatArray, effects: FloatArray, covariance: FloatArray, shift_variance: float
) -> FloatArray:
    """Return the posterior mean of a batch's class proportions, of shape (class_count,).

    In the space of the linear discriminants, the rows of `z_scores` are a Gaussian mixture with the
    means `effects` plus a common shift. The shift has a Cauchy prior of squared scale
    `shift_variance`. Each candidate for the proportions implies one shift, through the batch mean.
    """
    directions = np.linalg.solve(covariance + np.eye(len(covariance)), effects.T)
    variances, axes = np.linalg.eigh(directions.T @ covariance @ directions)
    is_informative = variances > 1e-9 * max(variances.max(), 1e-9)
    projection = directions @ axes[:, is_informative] / np.sqrt(variances[is_informative])
    scores, centroids = z_scores @ projection, effects @ projection
    candidates = _list_candidate_proportions(len(effects))
    expected_means, mean_score = candidates @ centroids, scores.mean(axis=0)
    # The squared norm of a centered score is the same for all candidates, and is omitted.
    offsets = np.log(candidates) + expected_means @ centroids.T - (centroids**2).sum(axis=1) / 2
    log_densities = offsets[:, None] + (scores - mean_score) @ centroids.T
    log_posterior = np.logaddexp.reduce(log_densities, axis=2).sum(axis=1)
    log_posterior -= len(scores) * (expected_means**2).sum(axis=1) / 2
    log_posterior *= min(1, _MAX_EFFECTIVE_SIZE / len(scores))
    squared_shifts = ((mean_score - expected_means) ** 2).sum(axis=1)
    log_posterior -= (1 + scores.shape[1]) / 2 * np.log1p(squared_shifts / shift_variance)
    weights = np.exp(log_posterior - log_posterior.max())
    return weights @ candidates / weights.sum()


@cache
def _list_candidate_proportions(class_count: int) -> FloatArray:
    """Return a fixed, uniform sample of the simplex, and a point at each of its vertices."""
    draws = np.random.default_rng(0).dirichlet(
        np.ones(class_count), -(-_CANDIDATE_COUNT // class_count)
    )
    rotations = [np.roll(draws, shift, axis=1) for shift in range(class_count)]
    return np.concatenate([*rotations, np.eye(class_count).clip(1e-9)])
