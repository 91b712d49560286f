"""The sufficient statistics that univariate tests are computed from."""

from functools import cached_property

from gingham.backends import FloatArray
from gingham.selection import Folds, Moments


class LabeledView:
    """Per-class summaries of a matrix under a batch of labelings, computed on demand.

    A labeling assigns classes to a multiset of rows. Here each training fold is one labeling; in
    `PermutedView` each label permutation is. All arrays are on the device, with the labelings on
    axis 0.

    Parameters
    ----------
    folds : Folds
        The training folds.
    """

    def __init__(self, folds: Folds) -> None:
        self.folds, self.xp, self.class_count = folds, folds.xp, folds.class_count
        self._counts_by_quantile: dict[float, FloatArray] = {}

    @property
    def moments(self) -> Moments:
        """The class means and sums of squares."""
        return self.folds.moments

    @cached_property
    def class_multiplicities(self) -> FloatArray:
        """The occurrences of each row in each class: (labeling_count, class_count, row_count)."""
        return self.folds.compute_class_multiplicities()

    @cached_property
    def observed_counts(self) -> FloatArray:
        """The observed counts per class: (labeling_count, class_count, feature_count or 1)."""
        return self.folds.class_moments.counts

    @cached_property
    def observed_total(self) -> FloatArray:
        """The observed count over all classes: (labeling_count or 1, feature_count or 1)."""
        return self.observed_counts.sum(axis=1)

    def compute_rank_sums(self) -> tuple[FloatArray, FloatArray]:
        """Compute the sum of midranks in each class except the first.

        Returns
        -------
        rank_sums : FloatArray of shape (labeling_count, class_count - 1, feature_count)
        tie_term : FloatArray of shape (labeling_count or 1, feature_count)
            The sum of t^3 - t over the groups of t tied values.
        """
        rank_sums, tie_term = self._sum_by_class(self.class_multiplicities[:, 1:], None)
        return rank_sums, tie_term[:, 0]

    def count_below_quantile(self, quantile: float) -> FloatArray:
        """Count the values of each class that are below a quantile of their feature.

        Returns
        -------
        FloatArray of shape (labeling_count, class_count, feature_count)
        """
        if quantile not in self._counts_by_quantile:
            self._counts_by_quantile[quantile] = self._sum_by_class(
                self.class_multiplicities, quantile
            )[0]
        return self._counts_by_quantile[quantile]

    def compute_scaled_ks_distances(self) -> FloatArray:
        """Compute the Kolmogorov-Smirnov distance of two classes, times both observed counts.

        Returns
        -------
        FloatArray of shape (labeling_count, feature_count)
        """
        columns, primitives = self.folds.samples.sorted_columns, self.folds.backend.supervised
        return primitives.compute_ks_statistics(
            columns, self.class_multiplicities.sum(axis=1), self.class_multiplicities[:, 1]
        )

    def _sum_by_class(
        self, multiplicities: FloatArray, quantile: float | None
    ) -> tuple[FloatArray, FloatArray]:
        """Return the rank sums, or the counts below `quantile` if it is set, and the tie term."""
        labeling_count, class_count, row_count = multiplicities.shape
        row_weights = self.xp.repeat(self.class_multiplicities.sum(axis=1), class_count, axis=0)
        sums, tie_term = self.folds.backend.supervised.compute_rank_sums(
            self.folds.samples.sorted_columns,
            row_weights,
            multiplicities.reshape(-1, row_count),
            quantile,
        )
        return (
            sums.reshape(labeling_count, class_count, -1),
            tie_term.reshape(labeling_count, class_count, -1),
        )
