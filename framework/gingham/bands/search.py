"""A seriation method bound to its matrix, so that a significance test can repeat the search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gingham.backends import IntArray, Patterns, SparseArray
from gingham.bands.binary_input import to_binary_csr
from gingham.bands.components import estimate_seriation_bytes
from gingham.bands.permutations import Orders, compute_coordinates
from gingham.bands.scores.likelihood import fit_band
from gingham.data.device import to_numpy
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError, PluginError, format_value
from gingham.interfaces import Bander, Context, NullModel, ReplicateFormat, Sampler, Search
from gingham.interfaces.validation import validate_scores
from gingham.registry import resolve_method
from gingham.registry.error_attribution import is_third_party
from gingham.tasks.context import create_seeded_rng

_AXES = ("rows", "columns")

MAX_DEFAULT_REPLICATES = 999
_REPLICATE_COUNT_BY_MAX_NNZ = {
    150_000: MAX_DEFAULT_REPLICATES,
    750_000: 199,
    1_500_000: 99,
    5e6: 39,
    np.inf: 19,
}


@dataclass(frozen=True)
class BandSearch(Search):
    """The search of one seriation method in a binary matrix.

    Attributes
    ----------
    method : Bander
    matrix : Matrix
        `full_matrix` without its empty rows and columns. Unless `method.shuffle` is false, the axes
        that are not fixed are shuffled.
    full_matrix : Matrix
        The preprocessed input, as a sparse binary matrix.
    nonempty_indices : tuple of two IntArray
        The index in `full_matrix` of each row and of each column of `matrix`.
    """

    method: Bander
    full_matrix: Matrix
    nonempty_indices: tuple[IntArray, IntArray]

    @classmethod
    def from_matrix(cls, method: Bander, matrix: Matrix, seed: int, notes: list[str]) -> Self:
        """Create the search, dropping the empty rows and columns and shuffling the rest.

        Parameters
        ----------
        method : Bander
        matrix : Matrix
            The preprocessed input.
        seed : int
            The seed of the shuffle.
        notes : list of str
            Receives a note for each axis that has empty vectors.

        Raises
        ------
        GinghamError
            If `matrix` is not binary, or has no ones.
        """
        full_matrix = matrix.replace(values=to_binary_csr(matrix, "seriation"))
        if not full_matrix.device_data.size:
            raise GinghamError("every value is 0, so there is nothing to order; check the input")
        rng, nonempty_indices = create_seeded_rng(seed, "shuffle"), []
        margins = (
            np.diff(full_matrix.values.indptr),
            np.bincount(full_matrix.values.indices, None, full_matrix.shape[1]),
        )
        for axis, nonzero_counts, names in zip(
            _AXES, margins, (full_matrix.row_names, full_matrix.column_names), strict=True
        ):
            indices = np.flatnonzero(nonzero_counts)
            if empty_count := len(nonzero_counts) - len(indices):
                treatment = "are not moved" if method.fixed == axis else "are placed last"
                notes.append(f"Empty {axis} ({empty_count}) {treatment}.")
            if method.shuffle and method.fixed != axis:
                # A presorted input would initialize the search with an order that no replicate has.
                # Sorting by name first also makes the result independent of the input's order.
                indices = rng.permutation(sorted(indices.tolist(), key=names.__getitem__))
            nonempty_indices.append(indices)
        submatrix = full_matrix.take(*nonempty_indices)
        if not (method.accepts_sparse or matrix.is_sparse):
            submatrix = submatrix.to_dense()
        return cls(method, submatrix, full_matrix, (nonempty_indices[0], nonempty_indices[1]))

    @property
    def default_null_model(self) -> NullModel:
        return resolve_method(NullModel, "fixed-margins")

    @property
    def replicate_format(self) -> ReplicateFormat:
        return ReplicateFormat.BINARY

    @property
    def nnz(self) -> int:
        """The number of ones in the matrix."""
        return self.full_matrix.device_data.size

    @property
    def default_replicate_count(self) -> int:
        return next(
            count for max_nnz, count in _REPLICATE_COUNT_BY_MAX_NNZ.items() if self.nnz <= max_nnz
        )

    @property
    def replicate_bytes(self) -> int:
        dense_bytes = 0 if self.matrix.is_sparse else 16 * self.matrix.device_data.size
        return estimate_seriation_bytes(self.nnz, sum(self.matrix.shape)) + dense_bytes

    def complete_orders(
        self, partial_orders: Sequence[IntArray]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Extend orders of the nonempty rows and columns to permutations of `full_matrix`.

        Parameters
        ----------
        partial_orders : sequence of two IntArray
            The indices in `full_matrix` of the nonempty rows and of the nonempty columns.

        Returns
        -------
        row_order, column_order : IntArray of shape (row_count,) and (column_count,)
            Those indices followed by the empty ones, or the identity order for a fixed axis.
        """
        row_order, column_order = (
            np.arange(size) if self.method.fixed == axis else _append_missing_indices(order, size)
            for axis, order, size in zip(_AXES, partial_orders, self.full_matrix.shape, strict=True)
        )
        return row_order, column_order

    def create_sampler(self, null_model: NullModel, context: Context) -> Sampler:
        """Return the null model's sampler of `Patterns`."""
        if null_model.keeps_totals:
            return null_model.pattern_sampler(self.matrix, context)
        # If the margins are not fixed, the set of empty vectors is random too, so include them.
        return null_model.pattern_sampler(
            self.full_matrix.take(*self.complete_orders(self.nonempty_indices)), context
        )

    def compute_best_scores(self, replicates: Patterns, context: Context) -> NDArray[np.float64]:
        """Order and score each replicate, without its empty rows and columns."""
        replicate_count, *shape = replicates.shape
        if (
            tuple(shape) == self.matrix.shape
            and (replicates.count_nonempty_vectors() == sum(shape)).all()
        ):
            return self.compute_orders_and_scores(replicates, context)[1]
        # Drop the empty vectors, as for the data, and batch the replicates by their new shape.
        groups: dict[tuple[int, int], dict[int, SparseArray]] = {}
        for index, values in enumerate(replicates.to_host()):
            submatrix = values[np.diff(values.indptr) > 0][:, np.unique(values.indices)]
            groups.setdefault(submatrix.shape, {})[index] = submatrix
        scores = np.full(replicate_count, -np.inf)
        for group in (group for shape, group in groups.items() if min(shape)):
            scores[list(group)] = self.compute_orders_and_scores(
                Patterns.from_matrices(context.backend, group.values()), context
            )[1]
        return scores

    def compute_orders_and_scores(
        self, patterns: Patterns, context: Context
    ) -> tuple[Orders, NDArray[np.float64]]:
        """Run the method on a batch of matrices that have no empty rows or columns.

        Parameters
        ----------
        patterns : Patterns of shape (matrix_count, row_count, column_count)
        context : Context

        Returns
        -------
        orders : Orders
            The row orders and the column orders, on the device.
        scores : FloatArray of shape (matrix_count,)
            The method's scores, or by default the log-likelihood ratios of `fit_band`.

        Raises
        ------
        PluginError
            If the method returns invalid orders or scores.
        """
        if (orders := self.method.order_stack(patterns, context)) is None:
            orders = self._order_each_matrix(patterns, context)
        elif is_third_party(type(self.method)):  # The kernels that follow do not check bounds.
            orders = self._stack_orders(zip(*map(to_numpy, orders), strict=True), patterns)
        scores = self.method.scores(patterns, orders, context)
        if scores is None:
            row_coordinates = compute_coordinates(context.xp, orders[0], patterns.rows)
            column_coordinates = compute_coordinates(context.xp, orders[1], patterns.columns)
            scores = fit_band(patterns, row_coordinates, column_coordinates).scores
        return orders, validate_scores(scores, patterns.shape[0], f"{self.method.name}.scores")

    def _order_each_matrix(self, patterns: Patterns, context: Context) -> Orders:
        outputs = []
        for sparse_values in patterns.to_host():
            values = sparse_values if self.matrix.is_sparse else sparse_values.toarray()
            has_same_shape = sparse_values.shape == self.matrix.shape
            matrix = self.matrix.replace(values=values) if has_same_shape else Matrix(values)
            outputs.append(self.method.order(matrix, context))
        return self._stack_orders(outputs, patterns)

    def _stack_orders(self, outputs: Iterable[object], patterns: Patterns) -> Orders:
        """Validate the method's output for each matrix, and stack the orders on the device."""
        matrix_count, row_count, column_count = patterns.shape
        order_pairs = [
            self._validate_orders(output, (row_count, column_count)) for output in outputs
        ]
        if len(order_pairs) != matrix_count:
            raise PluginError(
                f"{self.method.name} returned orders for {len(order_pairs)} of {matrix_count} "
                "matrices; order_stack must return orders for every matrix of the batch"
            )
        row_orders, column_orders = map(np.array, zip(*order_pairs, strict=True))
        return patterns.backend.to_device(row_orders), patterns.backend.to_device(column_orders)

    def _validate_orders(self, output: object, shape: tuple[int, int]) -> list[IntArray]:
        if not isinstance(output, tuple | list | np.ndarray) or len(output) != 2:
            raise PluginError(
                f"{self.method.name} returned {format_value(output)}; "
                "it must return a row order and a column order"
            )
        orders = []
        for axis, size, order in zip(_AXES, shape, map(to_numpy, output), strict=True):
            if order.ndim != 1 or not np.array_equal(np.sort(order), np.arange(size)):
                raise PluginError(
                    f"{self.method.name} returned an invalid order of the {axis}; "
                    f"it must be a permutation of the indices 0 to {size - 1}"
                )
            if self.method.fixed == axis and not np.array_equal(order, np.arange(size)):
                raise PluginError(
                    f"{self.method.name} reordered the {axis} although fixed={axis!r}; use another "
                    "bander, or make it return the identity order for the axis in self.fixed"
                )
            orders.append(np.asarray(order, np.int64))
        return orders


def _append_missing_indices(order: IntArray, size: int) -> NDArray[np.intp]:
    return np.concatenate([order, np.flatnonzero(np.bincount(order, minlength=size) == 0)])
