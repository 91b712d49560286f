"""Primitives on stacks of dense matrices.

A *stack* is a C-contiguous array of shape (matrix_count, row_count, column_count), in which NaN
marks a missing value. A *run* is one search on one matrix of a stack.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple, Protocol

import numpy as np

from gingham.backends.device import Device
from gingham.backends.types import Array, ArrayNamespace, FloatArray, IntArray

CONSTANT_SD_TOLERANCE = 1e-12
"""A row or column with SD below this fraction of its mean is constant up to rounding error."""

HASH_MULTIPLIER = np.uint32(0x9E3779B1)
"""The multiplier that mixes an index into 32 bits, for `IndexSetBatch.hashes`."""


class IndexSetBatch(NamedTuple):
    """One weighted set of row indices, or of column indices, per run.

    Entries of `indices` and `weights` beyond a set's size are undefined.

    Attributes
    ----------
    matrix_indices : IntArray of shape (run_count,)
        The matrix of the stack that each run searches, as int32.
    indices : IntArray of shape (run_count, capacity)
        The int32 indices of each set, in ascending order.
    weights : FloatArray of shape (run_count, capacity)
        The float32 weight of each index.
    sizes : IntArray of shape (run_count,)
        The number of indices in each set, as int32.
    l1_norms : FloatArray of shape (run_count,)
        The sum of each set's absolute weights, as float32.
    hashes : IntArray of shape (run_count,)
        A uint64 hash of each set's indices and the signs of their weights.
    """

    matrix_indices: IntArray
    indices: IntArray
    weights: FloatArray
    sizes: IntArray
    l1_norms: FloatArray
    hashes: IntArray

    @classmethod
    def create_empty(
        cls, xp: ArrayNamespace, matrix_indices: IntArray, capacity: int
    ) -> IndexSetBatch:
        """Allocate one empty set per run.

        Parameters
        ----------
        xp : ArrayNamespace
            The module that allocates the arrays.
        matrix_indices : IntArray of shape (run_count,)
            The matrix of the stack that each run searches, as an int32 device array.
        capacity : int
            The maximum number of indices in a set.

        Returns
        -------
        IndexSetBatch
            Sets of size 0.
        """
        run_count = len(matrix_indices)
        return cls(
            matrix_indices,
            xp.empty((run_count, capacity), xp.int32),
            xp.empty((run_count, capacity), xp.float32),
            xp.zeros(run_count, xp.int32),
            xp.zeros(run_count, xp.float32),
            xp.zeros(run_count, xp.uint64),
        )

    @property
    def capacity(self) -> int:
        """The maximum number of indices in a set."""
        return int(self.indices.shape[1])

    def assign_indices(
        self, indices: IntArray, sizes: IntArray, weights: FloatArray | None = None
    ) -> None:
        """Overwrite all sets from padded device arrays.

        Parameters
        ----------
        indices : IntArray of shape (run_count, max_size)
            The indices of each set.
        sizes : IntArray of shape (run_count,)
            The number of valid entries in each row of `indices`.
        weights : FloatArray of shape (run_count, max_size), optional
            The weights, padded with 0. The default is 1 for every index.
        """
        max_size = indices.shape[1]
        self.indices[:, :max_size] = indices
        self.weights[:, :max_size] = 1 if weights is None else weights
        self.sizes[:] = sizes
        self.l1_norms[:] = sizes if weights is None else abs(weights).sum(axis=1)

    def to_host(self, device: Device, run_indices: IntArray) -> list[tuple[IntArray, FloatArray]]:
        """Copy the sets of some runs to the host.

        Parameters
        ----------
        device : Device
            The backend that stores the sets.
        run_indices : IntArray of shape (selected_count,)
            The runs to copy, as a host array.

        Returns
        -------
        list of (IntArray, FloatArray)
            The indices and weights of each run, without padding.
        """
        sizes = device.to_host(self.sizes)[run_indices]
        max_size, device_indices = int(sizes.max(initial=0)), device.to_device(run_indices)
        indices = device.to_host(self.indices[device_indices, :max_size])
        weights = device.to_host(self.weights[device_indices, :max_size])
        return [(indices[i, :n].copy(), weights[i, :n].copy()) for i, n in enumerate(sizes)]


class Weighting(IntEnum):
    """The weight of a selected column: its score, its absolute score, or 1."""

    SIGNED = 0
    ABSOLUTE = 1
    UNIT = 2


class ThresholdRule(NamedTuple):
    """A rule that selects the scores farther than `threshold * scale` from the mean score.

    The arrays have one element per run of the `reduce_and_threshold` call.

    Attributes
    ----------
    threshold : FloatArray of shape (selected_count,)
        The minimum distance from the mean in units of `scale`, as float32.
    side : IntArray of shape (selected_count,)
        An int8: 1 selects above the mean, -1 below it, and 0 on both sides.
    scale : FloatArray of shape (selected_count,)
        A float32 scale, or NaN to use the standard deviation of the scores.
    weighting : Weighting
        How the selected scores become weights.
    """

    threshold: FloatArray
    side: IntArray
    scale: FloatArray
    weighting: Weighting


class ColumnReducer(Protocol):
    """A stack, preprocessed for reducing each column over sets of rows."""

    def reduce_and_threshold(
        self,
        source: IndexSetBatch,
        target: IndexSetBatch,
        run_indices: IntArray,
        rule: ThresholdRule,
    ) -> FloatArray:
        """Reduce each column to a score, and select the columns that pass `rule`.

        A column without an observed value in the set has no score and is never selected.

        Parameters
        ----------
        source : IndexSetBatch
            The rows over which each run reduces.
        target : IndexSetBatch
            Receives the selected columns. Their weights are scaled to a maximum magnitude of 1.
        run_indices : IntArray of shape (selected_count,)
            The runs to update.
        rule : ThresholdRule
            The thresholds, in the order of `run_indices`.

        Returns
        -------
        FloatArray of shape (selected_count,)
            The maximum absolute change of each run's weights in `target`. It is meaningful only if
            the run's indices did not change.
        """


class DensePrimitives(Protocol):
    """The primitives on dense stacks."""

    def compute_z_scores(self, stack: FloatArray, axis: int) -> FloatArray:
        """Compute z-scores with `ddof=1`. A constant row or column yields 0.

        Parameters
        ----------
        stack : FloatArray of shape (matrix_count, row_count, column_count)
            The values to standardize.
        axis : int
            1 standardizes each column, and 2 each row.

        Returns
        -------
        FloatArray of shape (matrix_count, row_count, column_count)
            The float32 z-scores.
        """

    def shuffle_segments(self, values: Array, bounds: IntArray, keys: IntArray) -> Array:
        """Return one copy of `values` per key, shuffled within each segment.

        All backends perform the same Fisher-Yates swaps, using the stream of `random.py`.

        Parameters
        ----------
        values : Array of shape (value_count,)
            Elements of 4 or 8 bytes.
        bounds : IntArray of shape (segment_count + 1,)
            Segment `i` is `bounds[i]:bounds[i + 1]`.
        keys : IntArray of shape (copy_count,)
            The uint64 key of each copy's random stream.

        Returns
        -------
        Array of shape (copy_count, value_count)
            The shuffled copies.
        """

    def create_sum_reducer(self, stack: FloatArray) -> ColumnReducer:
        """Return a reducer of `stack` that scores each column by its weighted sum.

        A sum with missing values is scaled by the L2 norm of all weights divided by the L2 norm of
        the weights of the observed values.

        Parameters
        ----------
        stack : FloatArray of shape (matrix_count, row_count, column_count)
            The float32 values.

        Returns
        -------
        ColumnReducer
            The reducer, which can be reused for any number of runs.
        """

    def create_median_reducer(self, stack: FloatArray) -> ColumnReducer:
        """Return a reducer of `stack` that scores each column by its median observed value.

        Parameters
        ----------
        stack : FloatArray of shape (matrix_count, row_count, column_count)
            The float32 values.

        Returns
        -------
        ColumnReducer
            The reducer, which can be reused for any number of runs.
        """

    def compute_column_sums(
        self, stack: FloatArray, rows: IndexSetBatch, columns: IndexSetBatch
    ) -> tuple[FloatArray, IntArray]:
        """Compute the column sums of one submatrix per run.

        Parameters
        ----------
        stack : FloatArray of shape (matrix_count, row_count, column_count)
            The float32 values.
        rows, columns : IndexSetBatch
            The submatrices. Each row is multiplied by the sign of its weight.

        Returns
        -------
        sums : FloatArray of shape (run_count, padded_size)
            The sums of the observed values, padded with 0.
        observed_counts : IntArray of shape (run_count,)
            The number of observed values in each submatrix.
        """
