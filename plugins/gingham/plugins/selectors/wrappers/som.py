"""The class purity of a self-organizing map (SOM), as a subset fitness."""

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.interfaces import Context
from gingham.plugins.selectors.wrappers.fitness import (
    Fitness,
    compute_class_weights,
    to_feature_major,
)
from gingham.plugins.selectors.wrappers.som_kernels import count_classes_per_node
from gingham.selection import Folds

_EPOCH_COUNT = 6
_FINAL_RADIUS = 0.3


class SomPurityFitness(Fitness):
    """The class-balanced fraction of rows that belong to the majority class of their node.

    One map per subset is trained on the host, with Kohonen's batch algorithm.

    Parameters
    ----------
    folds, pool, context
        See `Fitness`.
    map_side : int
        The number of nodes along each side of the square grid.
    """

    def __init__(self, folds: Folds, pool: IntArray, context: Context, map_side: int) -> None:
        super().__init__(folds, pool, context)
        self._values = self._backend.to_host(to_feature_major(folds.xp, self._values))
        self._labels = self._backend.to_host(folds.labels)
        self._class_weights = compute_class_weights(self._labels, folds.class_count)
        self._initial_rows = np.resize(context.rng("som").permutation(folds.row_count), map_side**2)
        self._neighborhoods = _compute_neighborhoods(map_side)

    def _evaluate_batch(self, fold_indices: IntArray, subsets: IntArray) -> FloatArray:
        subset_count, subset_size = subsets.shape
        node_count, row_count = len(self._initial_rows), self._folds.row_count
        class_counts = np.zeros((subset_count, node_count, self._folds.class_count), np.int32)
        count_classes_per_node(
            self._values[fold_indices[:, None], subsets],
            self._labels[fold_indices],
            self._initial_rows,
            self._neighborhoods,
            np.empty((2, subset_size + 1, node_count), np.float32),
            np.empty((2, row_count), np.float32),
            np.empty(row_count, np.uint32),
            class_counts,
        )
        return (class_counts * self._class_weights[fold_indices, None]).max(axis=2).sum(axis=1)

    def _estimate_subset_bytes(self, row_count: int, subset_size: int) -> int:
        return (
            4 * row_count * (subset_size + 2)
            + 12 * len(self._initial_rows) * self._folds.class_count
        )


def _compute_neighborhoods(map_side: int) -> FloatArray:
    """Return Gaussian weights of decreasing radius: (epoch_count, node_count, node_count)."""
    coordinates = np.indices((map_side, map_side)).reshape(2, -1)
    squared_distances = ((coordinates[:, None] - coordinates[:, :, None]) ** 2).sum(axis=0)
    radii = np.geomspace(map_side / 3, _FINAL_RADIUS, _EPOCH_COUNT)[:, None, None]
    return np.exp(-np.minimum(squared_distances / (2 * radii**2), 50)).astype(np.float32)
