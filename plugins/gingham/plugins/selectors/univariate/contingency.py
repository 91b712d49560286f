"""Statistics of each feature's contingency table of classes by equal-frequency bins."""

from itertools import pairwise

from pydantic import Field, StrictInt

from gingham.backends import FloatArray, IntArray
from gingham.plugins.selectors.univariate.base import Univariate
from gingham.plugins.selectors.univariate.ranks import compute_chi2_p_values
from gingham.plugins.selectors.univariate.views import LabeledView


class _ContingencyTest(Univariate):
    """A test of independence between the class and the binned feature."""

    uses_ranks = True

    bins: StrictInt = Field(
        4, ge=2, le=20, description="Number of equal-frequency bins. Tied values stay in one bin."
    )

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 64 * self.bins * feature_count

    def _build_tables(self, view: LabeledView) -> tuple[FloatArray, FloatArray]:
        """Return the observed counts and their expectations under independence.

        Both have shape (bins, labeling_count, class_count, feature_count).
        """
        xp = view.xp
        cumulative_counts = [view.count_below_quantile(i / self.bins) for i in range(1, self.bins)]
        table = xp.stack(
            [
                upper - lower
                for lower, upper in pairwise([0, *cumulative_counts, view.observed_counts])
            ]
        )
        class_fractions = view.observed_counts / xp.maximum(
            view.observed_counts.sum(axis=1, keepdims=True), 1
        )
        return table, xp.maximum(table.sum(axis=2, keepdims=True) * class_fractions, 1e-30)

    def _build_host_table(self, view: LabeledView) -> tuple[FloatArray, IntArray]:
        """Return the table of a single labeling and each feature's degrees of freedom.

        The table has shape (bins, class_count, feature_count). Empty bins and classes contribute
        no degrees of freedom.
        """
        table = view.folds.backend.to_host(self._build_tables(view)[0])[:, 0]
        return table, (table.any(axis=1).sum(axis=0) - 1) * (table.any(axis=0).sum(axis=0) - 1)


class Chi2(_ContingencyTest):
    """Pearson's chi-squared test of independence."""

    name = "chi2"
    summary = "Pearson's chi-squared statistic of the class against the binned feature."

    def compute_statistic(self, view: LabeledView) -> FloatArray:
        table, expected = self._build_tables(view)
        return ((table - expected) ** 2 / expected).sum(axis=0).sum(axis=1)

    def compute_p_values(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        return compute_chi2_p_values(statistic, self._build_host_table(view)[1])


class MutualInfo(_ContingencyTest):
    """The plug-in estimate of mutual information, with G-test p-values."""

    name = "mutual-info"
    summary = "The mutual information between the class and the binned feature, in nats."

    def compute_statistic(self, view: LabeledView) -> FloatArray:
        xp, (table, expected) = view.xp, self._build_tables(view)
        information = (table * xp.log(xp.maximum(table, 1) / expected)).sum(axis=0).sum(axis=1)
        return xp.maximum(information, 0) / xp.maximum(view.observed_counts.sum(axis=1), 1)

    def compute_scores(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        """Weight the mutual information by the feature's fraction of non-missing values."""
        return statistic * (view.observed_counts.sum(axis=1) / view.folds.row_count)

    def compute_p_values(self, statistic: FloatArray, view: LabeledView) -> FloatArray:
        """Apply the G-test, with Williams' correction for small counts."""
        table, degrees_of_freedom = self._build_host_table(view)
        total = table.sum(axis=(0, 1)).clip(1)
        bin_term, class_term = (
            total * ((marginals > 0) / marginals.clip(1)).sum(axis=0) - 1
            for marginals in (table.sum(axis=1), table.sum(axis=0))
        )
        correction = 1 + bin_term * class_term / (6 * total * degrees_of_freedom.clip(1))
        return compute_chi2_p_values(2 * total * statistic / correction, degrees_of_freedom)
