"""The default bicluster score, which is comparable across sizes, and its dense implementation."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from gingham.backends import ArrayNamespace, Backend, FloatArray, IndexSetBatch, IntArray
from gingham.biclusters.scoring.sparse import SparseScorer
from gingham.biclusters.scoring.z_scores import robust_z_scores
from gingham.data.bicluster import Bicluster
from gingham.data.matrix import Matrix
from gingham.data.sparse import compact_csr, is_large_sparse
from gingham.data.statistics import log_choices

CHANCE_SCORE = 3.0
"""The `chance_score` of a biclusterer that uses the default score.

In Gaussian noise, the best bicluster of one shape reaches a score s with a probability of up to
exp(-s), which is 0.05 for this value.
"""

# A bicluster that covers a smaller fraction than this biases the background negligibly.
_MIN_BIASING_FRACTION = 0.02


class Scorer(Protocol):
    """The default score of biclusters, bound to one matrix or stack. See `scorer_for`."""

    def score_index_sets(self, rows: IndexSetBatch, columns: IndexSetBatch) -> NDArray[np.float64]:
        """Score a batch of biclusters that are stored on the device.

        Parameters
        ----------
        rows : IndexSetBatch
            The rows of each bicluster with their weights, and the index of its matrix.
        columns : IndexSetBatch
            The columns of each bicluster.

        Returns
        -------
        FloatArray of shape (bicluster_count,)
            The scores, on the host. An empty bicluster scores minus infinity.
        """

    def score_biclusters(self, biclusters: Sequence[Bicluster]) -> NDArray[np.float64]:
        """Score biclusters of the matrix, or of the first matrix of a stack.

        Parameters
        ----------
        biclusters : sequence of Bicluster
            At least one bicluster. A negative row weight marks an anticorrelated row.

        Returns
        -------
        FloatArray of shape (bicluster_count,)
            The scores, on the host. Higher is better.

        Raises
        ------
        ValueError
            If a bicluster has duplicate or out-of-range indices.
        """

    def try_remove_signal(self, bicluster: Bicluster) -> bool:
        """Remove a bicluster's signal from later scores, unless earlier calls already removed it.

        Parameters
        ----------
        bicluster : Bicluster
            A scored bicluster. If its score is not positive, nothing is removed.

        Returns
        -------
        bool
            False if its positive score was due to the biclusters of earlier calls, otherwise True.
        """


def scorer_for(matrix: Matrix, backend: Backend) -> Scorer:
    """Create the default scorer of a matrix.

    Parameters
    ----------
    matrix : Matrix
        The matrix whose biclusters are to be scored.
    backend : Backend
        The backend that computes the scores.

    Returns
    -------
    Scorer
        A scorer that uses a sparse background model if `matrix` is large, sparse and non-negative,
        and otherwise a `BlockScorer`.
    """
    if is_large_sparse(matrix):
        return SparseScorer(compact_csr(matrix.values), backend)
    return BlockScorer(
        matrix.to_dense_checked("the score").to_device(backend).device_values[None], backend
    )


class BlockScorer:
    """The `Scorer` of a stack of dense matrices.

    The score is -log P(a normal sum is at least as large) - log(number of biclusters of that
    shape). The sum is over the bicluster's `robust_z_scores`, with each column signed so that it
    contributes positively. The z-scores are clipped, so outliers alone cannot cause a high score.

    Parameters
    ----------
    stack : FloatArray of shape (matrix_count, row_count, column_count)
        The matrices, on the backend's device, with NaN for missing values.
    backend : Backend
        The backend that computes the scores.
    """

    def __init__(self, stack: FloatArray, backend: Backend) -> None:
        # Imported here, because listing methods must not load SciPy, and threads start next.
        from scipy import special

        self._special = special
        self._get_z_scores = backend.run_in_background(
            lambda: robust_z_scores(stack, backend), stack.size
        )
        self._backend, self._shape = backend, stack.shape[1:]

    def score_index_sets(self, rows: IndexSetBatch, columns: IndexSetBatch) -> NDArray[np.float64]:
        """Score a batch of biclusters on the device; see `Scorer.score_index_sets`."""
        backend, xp, (row_count, column_count) = self._backend, self._backend.xp, self._shape
        column_sums, element_counts = backend.compute_column_sums(
            self._get_z_scores(), rows, columns
        )
        # Sum in float64: float32 rounding would depend on the padding, and thus on the batch.
        absolute_sums = abs(column_sums).sum(1, dtype=float)
        sign_sums = xp.sign(column_sums).sum(axis=1)
        statistics = xp.stack([absolute_sums, sign_sums, element_counts, rows.sizes, columns.sizes])
        sums, net_signs, element_counts, row_sizes, column_sizes = backend.to_host(statistics)
        # Finite population correction: each row's z-scores sum to 0, so a sum over many of its
        # columns has a smaller variance.
        correction = np.maximum(
            1 - net_signs**2 / np.maximum(column_sizes * column_count, 1), 1 / column_count
        )
        surprisals = -self._special.log_ndtr(
            -sums / np.sqrt(np.maximum(element_counts, 1) * correction)
        )
        surprisals[(row_sizes < 2) | (column_sizes < 2)] = 0  # One row or column is no evidence.
        penalties = log_choices(row_count, row_sizes) + log_choices(column_count, column_sizes)
        return np.where(element_counts > 0, surprisals - penalties, -np.inf)

    def score_biclusters(self, biclusters: Sequence[Bicluster]) -> NDArray[np.float64]:
        """Score biclusters of the stack's first matrix; see `Scorer.score_biclusters`."""
        for mismatch in filter(
            None, (bicluster.describe_shape_mismatch(self._shape) for bicluster in biclusters)
        ):
            raise ValueError(f"a bicluster has {mismatch}")  # The kernels do not check bounds.
        rows = self._pack_sets(
            [(bicluster.rows, bicluster.row_weights) for bicluster in biclusters]
        )
        columns = self._pack_sets([(bicluster.columns, None) for bicluster in biclusters])
        return self.score_index_sets(rows, columns)

    def try_remove_signal(self, bicluster: Bicluster) -> bool:
        """Mask the bicluster's z-scores as missing; see `Scorer.try_remove_signal`."""
        if bicluster.score <= 0:
            return True
        if self.score_biclusters([bicluster])[0] <= 0:
            return False
        xp, z_scores = self._backend.xp, self._get_z_scores()[0]
        rows, columns = map(self._backend.to_device, (bicluster.rows, bicluster.columns))
        z_scores[rows[:, None], columns] = np.nan
        # The bicluster biases the fitted row and column levels, so remove that bias from the
        # remaining z-scores. It has the opposite sign in the bicluster's rows and columns, and is
        # weaker and of the same sign elsewhere.
        row_fraction, column_fraction = np.divide(bicluster.shape, self._shape)
        if column_fraction > _MIN_BIASING_FRACTION:
            z_scores[rows] -= _compute_nanmean(xp, z_scores[rows], axis=1)
        if row_fraction > _MIN_BIASING_FRACTION:
            z_scores[:, columns] -= _compute_nanmean(xp, z_scores[:, columns], axis=0)
        if row_fraction * column_fraction > _MIN_BIASING_FRACTION:
            z_scores -= _compute_nanmean(xp, z_scores, axis=0)
            z_scores -= _compute_nanmean(xp, z_scores, axis=1)
        return True

    def _pack_sets(self, sets: list[tuple[IntArray, FloatArray | None]]) -> IndexSetBatch:
        """Pad (indices, weights) pairs into a device batch that refers to the first matrix."""
        sizes = np.array([len(set_indices) for set_indices, _ in sets], np.int32)
        indices = np.zeros((len(sets), sizes.max()), np.int32)
        weights = np.zeros(indices.shape, np.float32)
        for i, (set_indices, set_weights) in enumerate(sets):
            indices[i, : sizes[i]] = set_indices
            weights[i, : sizes[i]] = 1 if set_weights is None else set_weights
        xp = self._backend.xp
        batch = IndexSetBatch.create_empty(xp, xp.zeros(len(sets), xp.int32), indices.shape[1])
        batch.assign_indices(*map(self._backend.to_device, (indices, sizes, weights)))
        return batch


def _compute_nanmean(xp: ArrayNamespace, z_scores: FloatArray, axis: int) -> FloatArray:
    """Return the mean of the observed values along `axis`, or 0 if there are none."""
    observed_counts = (z_scores == z_scores).sum(axis, keepdims=True).astype(xp.float32)
    return xp.nansum(z_scores, axis, keepdims=True) / xp.maximum(observed_counts, 1)
