"""The class means and sums of squares from which most univariate statistics are computed."""

from __future__ import annotations

from functools import cached_property

from gingham.backends import Array, ArrayNamespace, BoolArray, FloatArray
from gingham.backends.primitives.dense import CONSTANT_SD_TOLERANCE
from gingham.backends.primitives.supervised import ClassMoments

# Relative to the total sum of squares. It keeps statistics finite under perfect separation.
_MIN_WITHIN_FRACTION = 1e-12


class Moments:
    """The one-way analysis of variance of every feature in every fold.

    Missing values count as their imputed values. The properties have the shape
    (fold_count, feature_count), except that the last axis of a count may have length 1.

    Attributes
    ----------
    xp : ArrayNamespace
        The array module.
    counts : FloatArray of shape (fold_count, class_count, 1 or feature_count)
        The number of values in each class.
    means : FloatArray of shape (fold_count, class_count, feature_count)
        The class means.
    squared_deviations : FloatArray of shape (fold_count, class_count, feature_count)
        The sums of squared deviations from the class means.
    scale_factor : float or FloatArray of shape (fold_count, feature_count)
        The multiplier from the scale of these moments to the preprocessed scale.
    """

    def __init__(
        self,
        xp: ArrayNamespace,
        counts: FloatArray,
        means: Array,  # Not FloatArray, so that subclasses can override these with properties.
        squared_deviations: Array,
        scale_factor: FloatArray | float = 1.0,
    ) -> None:
        self.xp, self.counts, self.means, self.squared_deviations, self.scale_factor = (
            xp,
            counts,
            means,
            squared_deviations,
            scale_factor,
        )

    @classmethod
    def from_observed(
        cls,
        xp: ArrayNamespace,
        observed: ClassMoments,
        counts: FloatArray,
        fill: FloatArray | None,
        scale_factor: FloatArray | float,
    ) -> Moments:
        """Combine the moments of the observed values with those of the imputed values.

        Parameters
        ----------
        xp : ArrayNamespace
            The array module.
        observed : ClassMoments
            The moments of the non-missing values.
        counts : FloatArray of shape (fold_count, class_count, 1)
            The class sizes, including missing values.
        fill : FloatArray of shape (fold_count, feature_count) or None
            The imputed values, or None for the mean of the observed values.
        scale_factor : float or FloatArray of shape (fold_count, feature_count)
            The multiplier to the preprocessed scale.

        Returns
        -------
        Moments
            The moments of the imputed data.
        """
        if fill is None:
            fill = (observed.counts * observed.means).sum(axis=1) / xp.maximum(
                observed.counts.sum(axis=1), 1
            )
        offsets, missing_fractions = (
            fill[:, None] - observed.means,
            1 - observed.counts / xp.maximum(counts, 1),
        )
        squared_deviations = (
            observed.squared_deviations + observed.counts * missing_fractions * offsets**2
        )
        return cls(
            xp,
            counts,
            observed.means + missing_fractions * offsets,
            squared_deviations,
            scale_factor,
        )

    @cached_property
    def total_count(self) -> FloatArray:
        """The number of values in all classes."""
        return self.counts.sum(axis=1)

    @cached_property
    def grand_mean(self) -> FloatArray:
        """The mean over all classes."""
        return (self.counts / self.total_count[:, None] * self.means).sum(axis=1)

    @cached_property
    def ss_between(self) -> FloatArray:
        """The between-class sum of squares."""
        return (self.counts * (self.means - self.grand_mean[:, None]) ** 2).sum(axis=1)

    @cached_property
    def ss_total(self) -> FloatArray:
        """The total sum of squares."""
        return self.ss_between + self.squared_deviations.sum(axis=1)

    @cached_property
    def epsilon(self) -> FloatArray:
        """The small positive term to add to a sum of squares before dividing by it."""
        return _MIN_WITHIN_FRACTION * self.ss_total + self.xp.finfo(self.ss_total.dtype).tiny

    @cached_property
    def ss_within(self) -> FloatArray:
        """The within-class sum of squares, plus `epsilon`."""
        return self.squared_deviations.sum(axis=1) + self.epsilon

    @property
    def degrees_of_freedom(self) -> FloatArray:
        """The within-class degrees of freedom, at least 1."""
        return self.xp.maximum(self.total_count - self.counts.shape[1], 1)

    @cached_property
    def is_nonconstant(self) -> BoolArray:
        """Whether each feature's standard deviation exceeds the rounding error of its mean."""
        return self.ss_total > self.total_count * (CONSTANT_SD_TOLERANCE * self.grand_mean) ** 2

    @cached_property
    def explained_variance_ratio(self) -> FloatArray:
        """The fraction of each feature's variance that the classes explain (eta squared)."""
        return self.ss_between / (self.ss_total + self.epsilon)

    @cached_property
    def mean_difference(self) -> FloatArray:
        """The mean of class 1 minus the mean of class 0."""
        return self.means[:, 1] - self.means[:, 0]

    def sum_weighted_squares(self, weights: FloatArray) -> FloatArray:
        """Compute a weighted sum of `squared_deviations` over the classes.

        Parameters
        ----------
        weights : FloatArray of shape (fold_count, class_count, 1)
            The weight of each class.

        Returns
        -------
        FloatArray of shape (fold_count, feature_count)
            The sum, which includes `epsilon` and is therefore never 0.
        """
        return (weights * self.squared_deviations).sum(axis=1) + self.epsilon * weights.sum(axis=1)
