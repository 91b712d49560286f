"""A biclusterer bound to its matrix, so that a significance test can repeat the search."""

from dataclasses import dataclass
from importlib import import_module
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gingham.backends import BoolArray, FloatArray, SparseArray
from gingham.biclusters.adjustment import ColumnAdjustment
from gingham.biclusters.candidates import findings
from gingham.data.device import compute_min_max
from gingham.data.matrix import Matrix
from gingham.data.sparse import compact_csr, compute_nonconstant_mask, is_large_sparse
from gingham.errors import GinghamError
from gingham.interfaces import (
    Biclusterer,
    Context,
    Method,
    NullModel,
    ReplicateFormat,
    Sampler,
    Search,
)
from gingham.registry import resolve_method

_MIN_AXIS_SIZE = 3
_PREFIX_LENGTH = 8  # The number of leading values that the first check for constancy reads.
_REPLICATE_COUNT_BY_MAX_NNZ = {5e6: 99, 2e7: 39, np.inf: 19}


@dataclass(frozen=True)
class BiclusterSearch(Search):
    """The search of one biclusterer in a matrix without constant rows and columns."""

    method: Biclusterer
    adjustment: ColumnAdjustment | None = None
    """The removal of batch and covariate effects, applied to `matrix` and to each replicate."""

    @classmethod
    def from_matrix(
        cls,
        method: Biclusterer,
        matrix: Matrix,
        seed: int,
        notes: list[str],
        input_matrix: Matrix | None = None,
    ) -> Self:
        """Create the search, dropping the rows and columns that are constant or all missing.

        Parameters
        ----------
        method : Biclusterer
        matrix : Matrix
            The preprocessed input.
        seed : int
            Unused. The factories of all searches have this signature.
        notes : list of str
            Receives a note if any row or column is dropped.
        input_matrix : Matrix, optional
            The input before preprocessing, whose column annotations contain any batches and
            covariates. Their effects are removed.

        Raises
        ------
        GinghamError
            If fewer than three rows or columns remain.
        """
        import_module("scipy.special")  # Import it now, so that worker threads do not have to.
        if is_large_sparse(matrix):
            matrix = matrix.replace(values=compact_csr(matrix.values))
        matrix = _drop_constant_vectors(matrix, notes)
        if input_matrix is None or not (
            adjustment := ColumnAdjustment.from_matrix(matrix, input_matrix, notes)
        ):
            return cls(method, matrix)
        return cls(method, adjustment.adjust_matrix(matrix), adjustment)

    @property
    def default_null_model(self) -> NullModel:
        return resolve_method(NullModel, "within-rows")

    @property
    def replicate_format(self) -> ReplicateFormat:
        return ReplicateFormat.SPARSE if self.is_sparse else ReplicateFormat.DENSE

    @property
    def default_replicate_count(self) -> int:
        nnz = self.matrix.device_data.size if self.is_sparse else 0
        return next(
            count for max_nnz, count in _REPLICATE_COUNT_BY_MAX_NNZ.items() if nnz <= max_nnz
        )

    @property
    def chance_score(self) -> float:
        return self.method.chance_score

    @property
    def auxiliary_methods(self) -> list[Method]:
        return self.method.list_methods()[1:]

    @property
    def thread_safe(self) -> bool:
        return all(method.thread_safe for method in self.method.list_methods())

    @property
    def is_sparse(self) -> bool:
        """Whether the matrix and its replicates are searched in sparse format."""
        accepts_sparse = all(method.accepts_sparse for method in self.method.list_methods())
        return accepts_sparse and is_large_sparse(self.matrix)

    def estimate_resident_bytes(self, search_count: int) -> int:
        """Return the size of the dense null model's precomputed arrays."""
        return 0 if self.is_sparse or search_count == 1 else 28 * self._element_count

    @property
    def replicate_bytes(self) -> int:
        if self.is_sparse:
            return 21 * self.matrix.device_data.size + 200 * sum(self.matrix.shape)
        return 48 * self._element_count

    @property
    def _element_count(self) -> int:
        return self.matrix.shape[0] * self.matrix.shape[1]

    def create_sampler(self, null_model: NullModel, context: Context) -> Sampler:
        """Return the null model's sparse or dense sampler, according to `is_sparse`."""
        adjustment = self.adjustment
        if self.is_sparse:
            sample = null_model.sparse_sampler(self.matrix, context)
        else:
            sample = super().create_sampler(null_model, context)
        if adjustment is None:
            return sample
        if self.is_sparse:
            return lambda replicates: list(map(adjustment.adjust_sparse_array, sample(replicates)))
        return lambda replicates: adjustment.adjust_dense_stack(context.backend, sample(replicates))

    def compute_best_scores(
        self, replicates: FloatArray | list[SparseArray], context: Context
    ) -> NDArray[np.float64]:
        """Use the method's batched search if it has one, or else search each replicate."""
        if not self.is_sparse:
            if (scores := self.method.best_scores(replicates, self.matrix, context)) is not None:
                return scores
            replicates = context.backend.to_host(replicates)
        results = (
            findings(self.method, self.matrix.replace(values=values), context)
            for values in replicates
        )
        return np.array([biclusters[0].score if biclusters else -np.inf for biclusters in results])


def _drop_constant_vectors(matrix: Matrix, notes: list[str]) -> Matrix:
    """Drop the rows and columns that are constant or all missing, which no bicluster can use."""
    submatrix = matrix
    while True:  # Dropping a row can leave a column constant, and vice versa.
        rows, columns = (np.flatnonzero(_is_nonconstant(submatrix, axis)) for axis in (1, 0))
        if min(len(rows), len(columns)) < _MIN_AXIS_SIZE:
            raise GinghamError(
                f"only {len(rows)} rows and {len(columns)} columns vary; pass a matrix with at "
                f"least {_MIN_AXIS_SIZE} rows and {_MIN_AXIS_SIZE} columns that are not constant"
            )
        if (len(rows), len(columns)) == submatrix.shape:
            break
        submatrix = submatrix.take(rows, columns)
    if submatrix is not matrix:
        dropped_row_count, dropped_column_count = np.subtract(matrix.shape, submatrix.shape)
        notes.append(
            f"{dropped_row_count} row(s) and {dropped_column_count} column(s) are constant or all "
            "missing, and are excluded from the search."
        )
    return submatrix


def _is_nonconstant(matrix: Matrix, axis: int) -> BoolArray:
    """Return whether each row (`axis=1`) or column (`axis=0`) has two distinct observed values."""
    if is_large_sparse(matrix):
        return compute_nonconstant_mask(matrix.values, axis)
    if matrix.is_sparse:
        return (matrix.values.nanmax(axis).toarray() > matrix.values.nanmin(axis).toarray()).ravel()
    # Nearly every vector already varies within its first values, so check a prefix first.
    prefix = slice(_PREFIX_LENGTH)
    is_nonconstant = np.less(
        *compute_min_max(
            matrix.get_submatrix(columns=prefix) if axis else matrix.get_submatrix(prefix), axis
        )
    )
    if 2 * len(undecided_indices := np.flatnonzero(~is_nonconstant)) > len(is_nonconstant):
        return np.less(*compute_min_max(matrix.device_values, axis))
    vectors = (
        matrix.get_submatrix(undecided_indices)
        if axis
        else matrix.get_submatrix(columns=undecided_indices)
    )
    is_nonconstant[undecided_indices] = np.less(*compute_min_max(vectors, axis))
    return is_nonconstant
