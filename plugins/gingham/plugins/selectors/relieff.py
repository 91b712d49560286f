"""ReliefF feature weighting."""

from pydantic import Field, StrictInt

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.data import select_k_smallest
from gingham.interfaces import Context
from gingham.plugins.selectors.base import BatchSelector
from gingham.selection import Folds, Ranking

_ROWS_PER_BLOCK = 128  # A block's distances stay in the CPU cache during the neighbor search.


class ReliefF(BatchSelector):
    """Feature weighting by differences from the nearest neighbors of each class.

    A feature scores high if it differs between a sample and its nearest misses (other classes),
    but not between the sample and its nearest hits (same class).
    """

    name = "relieff"
    summary = "How well a feature separates each sample from its neighbors in other classes."
    citation = (
        "Kononenko I (1994). Estimating attributes: analysis and extensions of RELIEF. "
        "European Conference on Machine Learning, 171-182."
    )
    runs_on_gpu = True

    neighbors: StrictInt = Field(10, ge=1, description="The number of nearest neighbors per class.")

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return (
            4 * row_count * feature_count
            + 8 * row_count**2
            + 40 * row_count * min(row_count, _ROWS_PER_BLOCK)
        )

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Rank features by their ReliefF weight, with neighbors by Manhattan distance."""
        xp, primitives = folds.xp, folds.backend.supervised
        features = Ranking.from_explained_variance(folds).features
        values = scale_to_unit_range(folds, features)
        distances = primitives.compute_manhattan_distances(values)
        blocks = (
            self._find_neighbors(folds, distances, slice(start, start + _ROWS_PER_BLOCK))
            for start in range(0, folds.row_count, _ROWS_PER_BLOCK)
        )
        neighbors, weights = (
            xp.concatenate(arrays, axis=1) for arrays in zip(*blocks, strict=True)
        )
        scores = xp.full(folds.usable_mask.shape, -xp.inf)
        difference_sums = primitives.sum_weighted_differences(values, neighbors, weights)
        scores[xp.arange(len(folds))[:, None], features] = difference_sums / folds.row_count
        return Ranking.by_score(folds, scores, depth)

    def _find_neighbors(
        self, folds: Folds, distances: FloatArray, rows: slice
    ) -> tuple[IntArray, FloatArray]:
        """Return the indices and weights of each row's nearest neighbors in every class.

        Samples of the row's group are excluded. The weights of the hits sum to -1, and those of a
        class of misses are proportional to its frequency.
        """
        xp = folds.xp
        distances = xp.where(
            compute_same_group_mask(folds, rows), xp.inf, distances[:, rows].astype("f")
        )
        class_fractions = folds.class_indicator.mean(axis=1)
        miss_fractions = xp.maximum(
            1 - folds.take_per_fold(class_fractions, folds.labels[:, rows]), 1e-9
        )
        neighbors, weights = [], []
        for label in range(folds.class_count):
            is_in_class = folds.labels == label
            class_mask = xp.where(is_in_class[:, None], 0, xp.inf).astype("f")
            nearest, nearest_distances = select_k_smallest(
                xp, distances + class_mask, self.neighbors
            )
            is_valid = nearest_distances < xp.inf
            class_weight = xp.where(
                is_in_class[:, rows], -1, class_fractions[:, label, None] / miss_fractions
            )
            neighbors.append(nearest)
            weights.append(
                is_valid * (class_weight / xp.maximum(is_valid.sum(axis=2), 1))[:, :, None]
            )
        return xp.concatenate(neighbors, axis=2), xp.concatenate(weights, axis=2)


def scale_to_unit_range(folds: Folds, features: IntArray) -> FloatArray:
    """Return the training values, scaled so that each feature's maximum minus minimum is 1.

    Parameters
    ----------
    folds : Folds
        The training sets.
    features : IntArray of shape (fold_count, feature_count)
        The feature indices of each fold.

    Returns
    -------
    FloatArray of shape (fold_count, row_count, feature_count)
        Centered float32 values. A constant feature is 0.
    """
    values = folds.standardized(features)
    values *= 1 / folds.xp.maximum(values.max(axis=1) - values.min(axis=1), 1e-30)[:, None]
    return values


def compute_same_group_mask(folds: Folds, rows: slice = slice(None)) -> BoolArray:
    """Return which pairs of training rows belong to the same group.

    Relief excludes these pairs, because a sample's replicates would always be its nearest hits.

    Parameters
    ----------
    folds : Folds
        The training sets.
    rows : slice, optional
        The block of training rows to compare with all training rows. Defaults to all of them.

    Returns
    -------
    BoolArray of shape (fold_count, block_row_count, row_count)
    """
    groups = folds.backend.to_device(folds.samples.units)[folds.row_indices]
    return groups[:, rows, None] == groups[:, None]
