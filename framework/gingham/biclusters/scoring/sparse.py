"""The default bicluster score of a large sparse matrix."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Backend, FloatArray, IndexSetBatch, IntArray, SparseArray
from gingham.biclusters.background.sparse import fit_sparse_background
from gingham.data.bicluster import Bicluster
from gingham.data.statistics import log_choices


class SparseScorer:
    """The `Scorer` of a sparse matrix.

    The score is -log(Bennett's bound on the probability of so large a sum) - log(number of
    biclusters of that shape). Nonzeros are rare events, so their sums have much heavier tails than
    the normal distribution that the dense score assumes.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)
        A non-negative matrix without missing values.
    backend : Backend
        A backend that has sparse primitives.
    """

    def __init__(self, values: SparseArray, backend: Backend) -> None:
        assert backend.sparse is not None
        self._backend, self._compute_column_sums = backend, backend.sparse.compute_column_sums
        self._background = fit_sparse_background(values)
        self._removed_terms: list[tuple[FloatArray, FloatArray]] = []
        """The (row_factor, column_factor) pairs whose outer products are subtracted."""

    def score_index_sets(self, rows: IndexSetBatch, columns: IndexSetBatch) -> NDArray[np.float64]:
        """Score the biclusters of a batch one at a time."""
        set_indices = np.arange(len(rows.sizes))
        biclusters = zip(
            *(batch.to_host(self._backend, set_indices) for batch in (rows, columns)), strict=True
        )
        return np.array(
            [
                self._compute_score(row_indices, row_weights, column_indices)
                for (row_indices, row_weights), (column_indices, _) in biclusters
            ]
        )

    def score_biclusters(self, biclusters: Sequence[Bicluster]) -> NDArray[np.float64]:
        """Validate the indices of the biclusters, and score them one at a time."""
        shape = self._background.values.shape
        for mismatch in filter(
            None, (bicluster.describe_shape_mismatch(shape) for bicluster in biclusters)
        ):
            raise ValueError(f"a bicluster has {mismatch}")  # The kernels do not check bounds.
        return np.array(
            [
                self._compute_score(bicluster.rows, bicluster.row_weights, bicluster.columns)
                for bicluster in biclusters
            ]
        )

    def try_remove_signal(self, bicluster: Bicluster) -> bool:
        """Subtract two implicit rank-one terms, for the bicluster's rows and for its columns."""
        if bicluster.score <= 0:
            return True
        if self.score_biclusters([bicluster])[0] <= 0:
            return False
        values, basis, means, *_ = self._background
        rows, signs = bicluster.rows, _compute_row_signs(bicluster.rows, bicluster.row_weights)
        row_signs, column_signs = (np.zeros(size, np.float32) for size in values.shape)
        # The terms span entire rows and columns, because the bicluster biases their background.
        column_excess = self._compute_excess(rows, signs, slice(None))
        row_signs[rows] = signs
        column_signs[bicluster.columns] = np.sign(column_excess[bicluster.columns])
        self._removed_terms.append((row_signs, column_excess / len(rows)))
        row_excess = values @ column_signs - means @ (column_signs @ basis)
        row_excess -= sum(
            row_factor * (column_factor @ column_signs)
            for row_factor, column_factor in self._removed_terms
        )
        self._removed_terms.append((row_excess / len(bicluster.columns), column_signs))
        return True

    def _compute_excess(
        self, rows: IntArray, signs: FloatArray, columns: IntArray | slice
    ) -> FloatArray:
        """Return, for each of `columns`, the signed sum over `rows` minus its expected value."""
        values, basis, means, *_ = self._background
        observed = self._compute_column_sums(values, rows, signs)[columns]
        excess = observed - basis[columns] @ (signs @ means[rows])
        for row_factor, column_factor in self._removed_terms:
            excess -= (signs @ row_factor[rows]) * column_factor[columns]
        return excess

    def _compute_score(
        self, rows: IntArray, row_weights: FloatArray | None, columns: IntArray
    ) -> float:
        if not (len(rows) and len(columns)):
            return -np.inf
        values, basis, _, variances, jump_sizes = self._background
        penalty = log_choices(values.shape, (len(rows), len(columns))).sum()
        row_variances = variances[rows] @ basis[columns].sum(axis=0, dtype=float)
        if min(len(rows), len(columns)) < 2 or not (variance := row_variances.sum()):
            return float(-penalty)  # One row or column is no evidence.
        signs = _compute_row_signs(rows, row_weights)
        excess = abs(self._compute_excess(rows, signs, columns)).sum(dtype=float)
        jump_size = max(jump_sizes[rows] @ row_variances / variance, 1e-3)
        ratio = jump_size * excess / variance
        return float(variance / jump_size**2 * ((1 + ratio) * np.log1p(ratio) - ratio) - penalty)


def _compute_row_signs(rows: IntArray, weights: FloatArray | None) -> FloatArray:
    """Return -1 for each row whose weight is negative and 1 for the rest, as float32."""
    return np.where(np.zeros(len(rows)) > (0 if weights is None else weights), -1, 1).astype("f")
