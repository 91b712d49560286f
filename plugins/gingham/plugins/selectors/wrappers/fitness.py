"""The interface through which all subset searches score feature subsets."""

from abc import ABC, abstractmethod
from typing import ClassVar, Protocol

import numpy as np

from gingham.backends import ArrayNamespace, FloatArray, IntArray
from gingham.interfaces import Context
from gingham.selection import Folds

TIE_TOLERANCE = 1e-9
"""The largest fitness difference that counts as a tie."""


class StepEvaluator(Protocol):
    """The fitness, in one fold, of the subsets that differ from a subset by one feature."""

    def evaluate_additions(self, subset: list[int], candidates: IntArray) -> FloatArray:
        """Return the fitness of `subset` with each candidate added.

        Parameters
        ----------
        subset : list of int
            Indices into the fold's pool. It may be empty.
        candidates : IntArray of shape (candidate_count,)
            Pool indices that are not in `subset`.

        Returns
        -------
        FloatArray of shape (candidate_count,)
        """

    def evaluate_removals(self, subset: list[int]) -> FloatArray:
        """Return the fitness of `subset` with each of its features removed.

        Returns
        -------
        FloatArray of shape (len(subset),)
        """


class Fitness(ABC):
    """An objective function over feature subsets, which searches maximize.

    A subset is an array of indices into its fold's row of `pool`.

    Parameters
    ----------
    folds : Folds
        The training folds.
    pool : IntArray of shape (fold_count, pool_size)
        The indices of each fold's candidate features, on the device.
    context : Context
        Provides the seed.
    """

    is_accuracy: ClassVar[bool] = True
    """Whether the fitness is a fraction of the samples, which is slow to compute and often ties."""
    thread_safe = True

    def __init__(self, folds: Folds, pool: IntArray, context: Context) -> None:
        self._folds, self._context, self._backend = folds, context, folds.backend
        self._values = folds.standardized(pool)

    def evaluate_subsets(self, fold_indices: IntArray, subsets: IntArray) -> FloatArray:
        """Compute the fitness of each subset. The arguments and the result are on the host.

        Parameters
        ----------
        fold_indices : IntArray of shape (subset_count,)
            The fold in which to evaluate each subset.
        subsets : IntArray of shape (subset_count, subset_size)
            Indices into that fold's pool.

        Returns
        -------
        FloatArray of shape (subset_count,)
        """
        batch_results = self._backend.map_batches(
            lambda batch: self._evaluate_batch(
                fold_indices[batch.start : batch.stop], subsets[batch.start : batch.stop]
            ),
            len(subsets),
            self._estimate_subset_bytes(self._folds.row_count, subsets.shape[1]),
            concurrent=self.thread_safe,
        )
        return np.concatenate([np.empty(0), *batch_results])

    def create_step_evaluator(self, fold_index: int) -> StepEvaluator:
        """Create an evaluator of single-feature additions and removals in one fold."""
        return _RefittingStepEvaluator(self, fold_index)

    @abstractmethod
    def _evaluate_batch(self, fold_indices: IntArray, subsets: IntArray) -> FloatArray:
        """Implement `evaluate_subsets` for a batch that fits in memory."""

    def _estimate_subset_bytes(self, row_count: int, subset_size: int) -> int:
        return 16 * (row_count + subset_size) * subset_size


class _RefittingStepEvaluator:
    """A `StepEvaluator` for any fitness, which evaluates each modified subset in full."""

    def __init__(self, fitness: Fitness, fold_index: int) -> None:
        self._fitness, self._fold_index = fitness, fold_index

    def evaluate_additions(self, subset: list[int], candidates: IntArray) -> FloatArray:
        return self._evaluate_in_fold(
            np.column_stack([np.tile(subset, (len(candidates), 1)), candidates])
        )

    def evaluate_removals(self, subset: list[int]) -> FloatArray:
        return self._evaluate_in_fold(build_leave_one_out_subsets(np.array(subset)))

    def _evaluate_in_fold(self, subsets: IntArray) -> FloatArray:
        return self._fitness.evaluate_subsets(
            np.full(len(subsets), self._fold_index), subsets.astype(np.intp)
        )


def build_leave_one_out_subsets(subsets: IntArray) -> IntArray:
    """Return each subset with each of its features omitted in turn.

    Parameters
    ----------
    subsets : IntArray of shape (..., subset_size)

    Returns
    -------
    IntArray of shape (..., subset_size, subset_size - 1)
        Entry `[..., i, :]` omits element `i`.
    """
    subset_size = subsets.shape[-1]
    return subsets[..., np.nonzero(~np.eye(subset_size, dtype=bool))[1].reshape(subset_size, -1)]


def to_feature_major(xp: ArrayNamespace, values: FloatArray) -> FloatArray:
    """Transpose `values` so that each feature is contiguous in memory.

    Parameters
    ----------
    xp : ArrayNamespace
    values : FloatArray of shape (fold_count, row_count, feature_count)

    Returns
    -------
    FloatArray of shape (fold_count, feature_count, row_count)
    """
    return xp.ascontiguousarray(values.swapaxes(1, 2))


def compute_class_weights(labels: IntArray, class_count: int) -> FloatArray:
    """Compute the contribution of one correctly classified row to the balanced accuracy.

    Parameters
    ----------
    labels : IntArray of shape (fold_count, row_count)
        Class indices, on the host.
    class_count : int

    Returns
    -------
    FloatArray of shape (fold_count, class_count)
    """
    class_sizes = (labels[:, :, None] == np.arange(class_count)).sum(axis=1)
    return 1 / (np.maximum(class_sizes, 1) * np.count_nonzero(class_sizes, axis=1)[:, None])
