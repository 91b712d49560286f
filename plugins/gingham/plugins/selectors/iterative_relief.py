"""Iterative Relief (I-RELIEF), which recomputes the neighbors under the current feature weights."""

import numpy as np
from pydantic import Field, StrictInt

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.interfaces import Context
from gingham.plugins.selectors.base import BatchSelector
from gingham.plugins.selectors.relieff import compute_same_group_mask, scale_to_unit_range
from gingham.selection import Folds, Ranking

_MIN_KERNEL_WIDTH, _MIN_MARGIN = 1e-6, 1e-12
_MASKED_DISTANCE = 1e30  # Finite, because infinity would produce NaN in a row with no candidate.


class IterativeRelief(BatchSelector):
    """Feature weighting that maximizes the expected nearest-neighbor margin.

    Each iteration estimates the probability that a sample is another sample's nearest hit (same
    class) or nearest miss (different class) under the weighted Manhattan distance. It then moves
    the weights toward the positive part of the expected margins, normalized to unit length.
    """

    name = "iterative-relief"
    summary = "Relief with kernel-weighted neighbors, recomputed as the feature weights change."
    citation = (
        "Sun Y, Li J (2006). Iterative RELIEF for feature weighting. International Conference on "
        "Machine Learning, 913-920."
    )

    kernel_width: float | None = Field(
        None,
        ge=_MIN_KERNEL_WIDTH,
        description="The paper's sigma: a neighbor has the weight exp(-distance / sigma). Defaults "
        "to the standard deviation of the distances in each iteration.",
    )
    rounds: StrictInt = Field(30, ge=1, le=1000, description="The maximum number of iterations.")
    tolerance: float = Field(
        0.01,
        ge=0,
        le=1,
        description="Stop when the weight vector, which has unit length, is within this distance "
        "of the normalized positive margins.",
    )

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 12 * row_count * feature_count + 48 * row_count**2

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank features by their expected margin in the last iteration."""
        candidates = Ranking.from_explained_variance(folds)
        scores = np.full((len(folds), folds.feature_count), -np.inf)
        scaled_values = scale_to_unit_range(folds, candidates.features)
        for fold_index, (values, is_same_group) in enumerate(
            zip(scaled_values, compute_same_group_mask(folds), strict=True)
        ):
            if usable_count := candidates.lengths[fold_index]:
                is_same_class = folds.labels[fold_index, :, None] == folds.labels[fold_index]
                is_hit, is_miss = is_same_class & ~is_same_group, ~is_same_class & ~is_same_group
                usable_values = np.ascontiguousarray(values[:, :usable_count])
                margins = self._compute_margins(usable_values, is_hit, is_miss, context)
                scores[fold_index, candidates.features[fold_index, :usable_count]] = margins
        return Ranking.by_score(folds, scores, depth)

    def _compute_margins(
        self, values: FloatArray, is_hit: BoolArray, is_miss: BoolArray, context: Context
    ) -> FloatArray:
        """Iterate the feature weights to a fixed point, and return the expected margins."""
        primitives = context.backend.supervised
        weights = np.full(values.shape[1], values.shape[1] ** -0.5, "f")
        for _ in range(self.rounds):
            distances = primitives.compute_manhattan_distances((values * weights)[None])[0]
            partners, pair_weights = _merge_symmetric_pairs(
                self._compute_pair_weights(distances, is_hit, is_miss)
            )
            margins = primitives.sum_weighted_differences(
                values[None], partners[None], pair_weights[None]
            )[0]
            if margins.max() <= _MIN_MARGIN:
                break
            margins /= np.linalg.norm(margins.clip(0))
            if np.linalg.norm(margins.clip(0) - weights) < self.tolerance:
                break
            # Damp the update to half a step. With two interacting features, a weight on one
            # raises the margin of the other, so full steps would oscillate between them.
            weights += margins.clip(0)
            weights /= np.linalg.norm(weights)
        return margins

    def _compute_pair_weights(
        self, distances: FloatArray, is_hit: BoolArray, is_miss: BoolArray
    ) -> FloatArray:
        """Return the coefficient of ``|row i - row j|`` in the margins, for each i and j."""
        pair_distances = distances[is_hit | is_miss]
        kernel_width = self.kernel_width or max(
            pair_distances.std() if pair_distances.size else 0, _MIN_KERNEL_WIDTH
        )
        scaled_distances = (distances / kernel_width).astype("f")
        (hit_probabilities, log_hit_sums), (miss_probabilities, log_miss_sums) = (
            _compute_neighbor_probabilities(scaled_distances, mask) for mask in (is_hit, is_miss)
        )
        inlier_probabilities = np.exp(log_hit_sums - np.logaddexp(log_hit_sums, log_miss_sums))
        return (
            inlier_probabilities
            * is_miss.any(axis=1, keepdims=True)
            * (miss_probabilities - hit_probabilities)
        )


def _compute_neighbor_probabilities(
    distances: FloatArray, is_candidate: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """Return the softmax of ``-distances`` over each row's candidates, and its log-sum-exp."""
    distances = np.where(is_candidate, distances, _MASKED_DISTANCE)
    min_distances = distances.min(axis=1, keepdims=True)
    kernel_values = np.exp(min_distances - distances)
    kernel_sums = kernel_values.sum(axis=1, keepdims=True)
    return kernel_values * (is_candidate / kernel_sums), np.log(kernel_sums) - min_distances


def _merge_symmetric_pairs(pair_weights: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return partner indices that list each unordered pair of rows once, and the summed weights.

    The partners of a row are the next ``row_count // 2`` rows, in cyclic order.
    """
    row_count = len(pair_weights)
    partners = (np.arange(row_count)[:, None] + np.arange(1, row_count // 2 + 1)) % row_count
    summed_weights = np.take_along_axis(pair_weights + pair_weights.T, partners, axis=1)
    if row_count % 2 == 0:  # Rows at a distance of row_count / 2 list each other.
        summed_weights[:, -1] /= 2
    return partners, summed_weights
