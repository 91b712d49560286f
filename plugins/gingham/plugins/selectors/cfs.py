"""Correlation-based feature selection (CFS), with symmetrical uncertainty as the correlation."""

from typing import Annotated

import numpy as np
from pydantic import Field, StrictInt

from gingham.backends import Array, FloatArray, IntArray
from gingham.interfaces import Context
from gingham.plugins.selectors.base import BatchSelector
from gingham.selection import Folds, Ranking

_MAX_STEPS_WITHOUT_IMPROVEMENT = 5  # The stopping rule of Hall's search.


class Cfs(BatchSelector):
    """Greedy forward search for the feature subset with the highest CFS merit.

    The merit of a subset S is ``sum_i U(i, class) / sqrt(sum_ij U(i, j))`` over i and j in S, where
    U is the symmetrical uncertainty of the discretized features.
    """

    name = "cfs"
    summary = "Forward search for features correlated with the class but not with each other."
    citation = (
        "Hall MA (2000). Correlation-based feature selection for discrete and numeric class "
        "machine learning. International Conference on Machine Learning, 359-366."
    )

    bins: StrictInt = Field(
        3,
        ge=2,
        le=20,
        description="The number of equal-frequency bins. Tied values stay in one bin.",
    )
    shortlist: Annotated[StrictInt, Field(ge=1)] | None = Field(
        1000,
        description="Search only this many features, those with the highest F statistic. "
        "null searches all features.",
    )

    @property
    def decides_size(self) -> bool:
        return self.size is None

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 8 * row_count * min(feature_count, self.shortlist or feature_count)

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank features in order of addition, scored by symmetrical uncertainty with the class."""
        stops_early = self.is_size_automatic(folds, depth)
        max_candidates = self.shortlist and (
            self.shortlist if stops_early else max(self.shortlist, depth)
        )
        candidates, results = Ranking.from_explained_variance(folds, max_candidates), []
        for values, class_indicator, usable_count in zip(
            folds.standardized(candidates.features),
            folds.class_indicator,
            candidates.lengths,
            strict=True,
        ):
            binned = _BinnedFeatures(_assign_bins(values[:, :usable_count], self.bins), self.bins)
            results.append(
                _search_forward(binned, class_indicator, min(depth, usable_count), stops_early)
            )
        return Ranking.from_lists(folds, *zip(*results, strict=True)).map_to_features(
            folds, candidates
        )


def _assign_bins(values: FloatArray, bin_count: int) -> IntArray:
    """Discretize each column by equal frequency. Tied values take the bin of their midrank."""
    sorted_values, bin_indices = np.sort(values, axis=0), np.zeros(values.shape, np.int8)
    for edge_rank in np.arange(1, bin_count) / bin_count * len(values):
        edge = sorted_values[int(edge_rank)]
        midrank = ((values < edge).sum(axis=0) + (values <= edge).sum(axis=0)) / 2
        bin_indices += (values > edge) | ((values == edge) & (midrank >= edge_rank))
    return bin_indices


class _BinnedFeatures:
    """Discretized features: a one-hot `indicator` (row_count, bin_count, feature_count)."""

    def __init__(self, bin_indices: IntArray, bin_count: int) -> None:
        indicator = bin_indices[:, None] == np.arange(bin_count, dtype=np.int8)[:, None]
        self.indicator = indicator.astype(np.min_scalar_type(len(bin_indices)))
        probabilities = np.arange(len(bin_indices) + 1) / len(bin_indices)
        self._entropy_terms = -probabilities * np.log(np.maximum(probabilities, 1e-30))
        self._entropies = self._compute_entropy(self.indicator.sum(axis=0))

    def compute_symmetrical_uncertainty(self, variable: Array) -> FloatArray:
        """Compare each feature with a one-hot `variable` of shape (row_count, level_count)."""
        joint_counts = [
            self.indicator[level > 0].sum(axis=0, dtype=self.indicator.dtype)
            for level in variable.T
        ]
        entropy_sum = self._entropies + self._compute_entropy(variable.sum(axis=0))
        joint_entropy = sum(map(self._compute_entropy, joint_counts))
        return 2 * (entropy_sum - joint_entropy) / np.maximum(entropy_sum, 1e-30)

    def _compute_entropy(self, counts: Array) -> FloatArray:
        return self._entropy_terms.take(counts.astype(np.intp)).sum(axis=0)


def _search_forward(
    binned: _BinnedFeatures, class_indicator: FloatArray, max_size: int, stops_early: bool
) -> tuple[IntArray, FloatArray]:
    """Return the selected feature indices in order of addition, and their relevance.

    With `stops_early`, the selection is truncated at the size with the highest merit.
    """
    relevance = binned.compute_symmetrical_uncertainty(class_indicator)
    scores, redundancy = relevance.copy(), np.zeros(len(relevance))
    selected: list[int] = []
    relevance_sum = correlation_sum = best_merit = 0.0
    best_size = 0
    while len(selected) < max_size and not (
        stops_early and len(selected) >= best_size + _MAX_STEPS_WITHOUT_IMPROVEMENT
    ):
        merits = (relevance_sum + relevance) / np.sqrt(correlation_sum + 1 + 2 * redundancy)
        best_index = int(np.argmax(merits >= merits.max() - 1e-12))
        selected.append(best_index)
        if merits[best_index] > best_merit + 1e-12:
            best_merit, best_size = merits[best_index], len(selected)
        relevance_sum, correlation_sum = (
            relevance_sum + relevance[best_index],
            correlation_sum + 1 + 2 * redundancy[best_index],
        )
        relevance[best_index] = -np.inf
        redundancy += binned.compute_symmetrical_uncertainty(binned.indicator[:, :, best_index])
    indices = np.array(selected[:best_size] if stops_early else selected, np.intp)
    return indices, scores[indices]
