"""Null models that permute the elements of a matrix. Missing values do not move."""

from collections.abc import Callable
from typing import Self

import numpy as np
from pydantic import Field

from gingham import Matrix
from gingham.backends import FloatArray, IntArray, SparseArray
from gingham.bands import to_binary_csr
from gingham.interfaces import Context, NullModel, ReplicateFormat, Sampler, Search
from gingham.plugins.null_models.binary_shuffle import (
    make_fixed_nnz_sampler,
    make_fixed_row_totals_sampler,
)
from gingham.plugins.null_models.dense_shuffle import make_equalized_sampler, make_shuffle_sampler
from gingham.selection import encode_labels


class _AxisShuffleBase(NullModel):
    """A shuffle along one axis. Its samplers shuffle rows, and `WithinColumns` transposes."""

    accepts_missing = runs_on_gpu = True

    equalize: bool | None = Field(
        None,
        description="Remove the other axis's locations and scales before shuffling, and restore "
        "its values afterward. Defaults to true for biclusters, where such differences would "
        "cause false positives.",
    )

    _is_sparse: bool = False

    def settled(self, search: Search) -> Self:
        """Resolve `equalize`, and record whether the replicates are sparse."""
        equalize = search.method.kind == "biclusterer" if self.equalize is None else self.equalize
        resolved = self.model_copy(update={"equalize": equalize})
        resolved._is_sparse = search.replicate_format is ReplicateFormat.SPARSE
        return resolved

    def _describe_invariants(self, axis: str, cross_axis: str) -> str:
        if self.equalize and self._is_sparse:
            return f"each {axis}'s values, and approximately each {cross_axis}'s number of nonzeros"
        if self.equalize:
            return f"each {axis}'s location and scale, and each {cross_axis}'s values"
        return f"each {axis}'s values"

    def _make_binary_sampler(self, values: SparseArray, context: Context) -> Sampler:
        return make_fixed_row_totals_sampler(
            np.diff(values.tocsr().indptr), values.shape[1], context
        )

    def _make_sparse_sampler(self, values: SparseArray, context: Context) -> Sampler:
        from gingham.plugins.null_models.sparse_shuffle import make_row_sampler

        return _make_batch_sampler(
            make_row_sampler(values, weight_by_nnz=bool(self.equalize)), context
        )

    def _make_dense_sampler(
        self, values: FloatArray, context: Context, batch_codes: IntArray | None = None
    ) -> Sampler:
        make_sampler = make_equalized_sampler if self.equalize else make_shuffle_sampler
        return make_sampler(values, context, batch_codes)


class WithinRows(_AxisShuffleBase):
    """The null model that shuffles each row independently."""

    name = "within-rows"
    summary = "Shuffle each row independently."

    _has_batches: bool = False

    def settled(self, search: Search) -> Self:
        """Also record whether the columns have batches, within which values are shuffled."""
        resolved = super().settled(search)
        resolved._has_batches = (
            search.method.kind == "biclusterer" and "batches" in search.matrix.column_annotations
        )
        return resolved

    def keeps(self) -> str:
        suffix = ", shuffled within batches" if self._has_batches else ""
        return self._describe_invariants("row", "column") + suffix

    def _encode_batches(self, matrix: Matrix) -> IntArray | None:
        return encode_labels(matrix.column_annotations["batches"]) if self._has_batches else None

    def sampler(self, matrix: Matrix, context: Context) -> Sampler:
        return self._make_dense_sampler(matrix.values, context, self._encode_batches(matrix))

    def sparse_sampler(self, matrix: Matrix, context: Context) -> Sampler:
        if (batch_codes := self._encode_batches(matrix)) is None:
            return self._make_sparse_sampler(matrix.values, context)
        from scipy import sparse

        from gingham.plugins.null_models.sparse_shuffle import make_row_sampler

        samplers = [
            make_row_sampler(
                matrix.values[:, batch_codes == code], weight_by_nnz=bool(self.equalize)
            )
            for code in range(batch_codes.max() + 1)
        ]
        input_order = np.argsort(np.argsort(batch_codes, kind="stable"))

        def sample_replicate(rng: np.random.Generator) -> SparseArray:
            return sparse.hstack([sample(rng) for sample in samplers], format="csr")[:, input_order]

        return _make_batch_sampler(sample_replicate, context)

    def pattern_sampler(self, matrix: Matrix, context: Context) -> Sampler:
        if self.equalize:
            return super().pattern_sampler(matrix, context)
        return self._make_binary_sampler(to_binary_csr(matrix, self.name), context)


class WithinColumns(_AxisShuffleBase):
    """The null model that shuffles each column independently."""

    name = "within-columns"
    summary = "Shuffle each column independently."

    def keeps(self) -> str:
        return self._describe_invariants("column", "row")

    def sampler(self, matrix: Matrix, context: Context) -> Sampler:
        sample_transposed = self._make_dense_sampler(matrix.values.T.copy(), context)
        return lambda replicates: sample_transposed(replicates).swapaxes(1, 2).copy()

    def sparse_sampler(self, matrix: Matrix, context: Context) -> Sampler:
        sample_transposed = self._make_sparse_sampler(matrix.values.T.tocsr(), context)
        return lambda replicates: [values.T.tocsr() for values in sample_transposed(replicates)]

    def pattern_sampler(self, matrix: Matrix, context: Context) -> Sampler:
        if self.equalize:
            return super().pattern_sampler(matrix, context)
        sample_transposed = self._make_binary_sampler(to_binary_csr(matrix, self.name).T, context)
        return lambda replicates: sample_transposed(replicates).transpose_matrices()


class AllCells(NullModel):
    """The null model that shuffles all elements of the matrix."""

    name = "all-cells"
    summary = "Shuffle all elements of the matrix."
    accepts_missing = runs_on_gpu = True

    def keeps(self) -> str:
        return "the matrix's values"

    def sampler(self, matrix: Matrix, context: Context) -> Sampler:
        sample_flattened = make_shuffle_sampler(matrix.values.reshape(1, -1), context)
        return lambda replicates: sample_flattened(replicates).reshape(-1, *matrix.shape)

    def sparse_sampler(self, matrix: Matrix, context: Context) -> Sampler:
        from gingham.plugins.null_models.sparse_shuffle import shuffle_nonzeros

        return _make_batch_sampler(lambda rng: shuffle_nonzeros(matrix.values, rng), context)

    def pattern_sampler(self, matrix: Matrix, context: Context) -> Sampler:
        return make_fixed_nnz_sampler(to_binary_csr(matrix, self.name).nnz, matrix.shape, context)


def _make_batch_sampler(
    sample_replicate: Callable[[np.random.Generator], SparseArray], context: Context
) -> Sampler:
    """Create a sampler that calls `sample_replicate` with each replicate's random stream."""
    return lambda replicates: [
        sample_replicate(context.rng(f"replicate {index}")) for index in replicates
    ]
