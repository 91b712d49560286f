"""Class summaries under many label permutations, each computed as one matrix product."""

from functools import cached_property

from gingham.backends import FloatArray, IntArray
from gingham.plugins.selectors.univariate.views import LabeledView
from gingham.selection import Folds, Moments

# Caching the ranks of `row_count` rows takes as long as `row_count` uncached permutations.
_MAX_ROWS_FOR_CACHED_RANKS = 1000


class PermutationCache:
    """The label-independent arrays that all permutations of one fold reuse.

    Parameters
    ----------
    fold : Folds
        A single fold that contains all rows.
    dtype : type
        The floating-point type of the cached arrays.
    """

    def __init__(self, fold: Folds, dtype: type) -> None:
        self.fold, self.dtype = fold, dtype
        self._ranks: dict[float | None, tuple[FloatArray, FloatArray]] = {}

    def compute_ranks(self, quantile: float | None) -> tuple[FloatArray, FloatArray]:
        """Compute and cache the midrank of each value, as the rank sum of a one-row class.

        Parameters
        ----------
        quantile : float or None
            If set, return a 0/1 indicator of the values below this quantile instead of ranks.

        Returns
        -------
        ranks : FloatArray of shape (row_count, feature_count)
        tie_term : FloatArray of shape (1, feature_count)
        """
        if quantile not in self._ranks:
            xp = self.fold.xp
            columns = self.fold.samples.sorted_columns
            row_count = self.fold.row_count

            def rank_rows(rows: range) -> tuple[FloatArray, FloatArray]:
                one_hot = xp.eye(len(rows), row_count, rows.start)
                ranks, tie_term = self.fold.backend.supervised.compute_rank_sums(
                    columns, xp.ones(one_hot.shape), one_hot, quantile
                )
                return ranks.astype(self.dtype), tie_term[:1].copy()

            batches = list(
                self.fold.backend.map_batches(rank_rows, row_count, 32 * self.fold.feature_count)
            )
            self._ranks[quantile] = xp.concatenate([ranks for ranks, _ in batches]), batches[0][1]
        return self._ranks[quantile]

    @cached_property
    def z_scores(self) -> FloatArray:
        """The standardized values, of shape (row_count, feature_count)."""
        all_features = self.fold.xp.arange(self.fold.feature_count)[None]
        return self.fold.standardized(all_features, dtype=self.dtype)[0]

    @cached_property
    def squared_z_scores(self) -> FloatArray:
        """The elementwise square of `z_scores`."""
        return self.z_scores**2

    @cached_property
    def observed_indicator(self) -> FloatArray:
        """A 0/1 indicator of the non-missing values, of shape (row_count, feature_count)."""
        return (~self.fold.xp.isnan(self.fold.samples.values)).astype(self.dtype)


class PermutedView(LabeledView):
    """A view of one fold of all rows under a batch of permuted labels.

    Parameters
    ----------
    cache : PermutationCache
        The fold and its label-independent arrays.
    labels : IntArray of shape (labeling_count, row_count)
        Class indices, on the device.
    """

    def __init__(self, cache: PermutationCache, labels: IntArray) -> None:
        super().__init__(cache.fold)
        self._cache = cache
        self.class_multiplicities = (
            labels[:, None] == self.xp.arange(self.class_count)[:, None]
        ).astype(cache.dtype)

    @cached_property
    def moments(self) -> Moments:
        return _PermutedMoments(self._cache, self.class_multiplicities)

    @cached_property
    def observed_counts(self) -> FloatArray:
        if not self.folds.samples.has_missing:
            return self.class_multiplicities.sum(axis=2, keepdims=True)
        return _sum_weighted_rows(self.class_multiplicities, self._cache.observed_indicator)

    @cached_property
    def observed_total(self) -> FloatArray:
        return self.folds.class_moments.counts.sum(axis=1)

    def _sum_by_class(
        self, multiplicities: FloatArray, quantile: float | None
    ) -> tuple[FloatArray, FloatArray]:
        if self.folds.row_count > _MAX_ROWS_FOR_CACHED_RANKS:
            return super()._sum_by_class(multiplicities, quantile)
        ranks, tie_term = self._cache.compute_ranks(quantile)
        return _sum_weighted_rows(multiplicities, ranks), tie_term[:, None]


def _sum_weighted_rows(weights: FloatArray, values: FloatArray) -> FloatArray:
    """Return `weights @ values` as one 2-D product, which is much faster than a batched one."""
    return (weights.reshape(-1, len(values)) @ values).reshape(*weights.shape[:2], -1)


class _PermutedMoments(Moments):
    """Lazily computed class moments of z-scores.

    The grand mean of z-scores is 0 and their total sum of squares is `row_count`, so the
    within-class sums of squares follow from the class means by subtraction.
    """

    def __init__(self, cache: PermutationCache, class_indicator: FloatArray) -> None:
        fold, self._cache, self._class_indicator = cache.fold, cache, class_indicator
        self.xp, self.counts = fold.xp, class_indicator.sum(axis=2, keepdims=True)
        self._mean_weights = class_indicator / self.xp.maximum(self.counts, 1)
        self.ss_total = self.xp.full((1, 1), fold.row_count, cache.dtype)
        self.epsilon = self.ss_total * 8 * self.xp.finfo(cache.dtype).eps
        self.scale_factor = fold.moments.scale_factor * self.xp.sqrt(
            fold.moments.ss_total / fold.row_count
        )

    @cached_property
    def means(self) -> FloatArray:
        return _sum_weighted_rows(self._mean_weights, self._cache.z_scores)

    @cached_property
    def squared_deviations(self) -> FloatArray:
        return abs(
            _sum_weighted_rows(self._class_indicator, self._cache.squared_z_scores)
            - self.counts * self.means**2
        )

    @cached_property
    def mean_difference(self) -> FloatArray:
        return (self._mean_weights[:, 1] - self._mean_weights[:, 0]) @ self._cache.z_scores

    @cached_property
    def ss_between(self) -> FloatArray:
        return self._sum_squared_means(self.counts)

    @cached_property
    def ss_within(self) -> FloatArray:
        return self._subtract_with_floor(self.ss_total, self.ss_between, self.epsilon)

    def sum_weighted_squares(self, weights: FloatArray) -> FloatArray:
        uncentered = (weights * self._class_indicator).sum(axis=1) @ self._cache.squared_z_scores
        floor = self.epsilon * weights.sum(axis=1)
        return self._subtract_with_floor(
            uncentered, self._sum_squared_means(weights * self.counts), floor
        )

    def _sum_squared_means(self, weights: FloatArray) -> FloatArray:
        """Sum the squared class means with `weights` of shape (labeling_count, class_count, 1)."""
        if weights.shape[1] > 2:
            return (weights * self.means**2).sum(axis=1)
        # With two classes, |mean| is |difference| times the opposite class's fraction of the rows.
        weighted_sum = self.mean_difference**2
        weighted_sum *= (weights * (self.counts[:, ::-1] / self.ss_total) ** 2).sum(axis=1)
        return weighted_sum

    def _subtract_with_floor(
        self, minuend: FloatArray, subtrahend: FloatArray, floor: FloatArray
    ) -> FloatArray:
        remainder = minuend - subtrahend
        return self.xp.maximum(remainder, floor, out=remainder)
