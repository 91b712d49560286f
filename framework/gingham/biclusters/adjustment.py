"""Removal of batch and covariate effects from the rows of a matrix, before biclustering."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from gingham.backends import Backend, FloatArray, IntArray, SparseArray
from gingham.data.matrix import Matrix
from gingham.data.sparse import is_large_sparse, replace_csr_data
from gingham.data.statistics import quantile
from gingham.errors import GinghamError, format_names
from gingham.folds.design import encode_labels
from gingham.inputs.covariates import CovariateEncoder
from gingham.interfaces import BackendChoice
from gingham.registry import resolve_method

_MIN_RESIDUAL_DEGREES_OF_FREEDOM = 2
_RIDGE = 1e-6  # It keeps the regression solvable for a row with few observed values.


@dataclass(frozen=True)
class ColumnAdjustment:
    """A model of each row as its batch's median plus a linear function of the covariates.

    The median is used because a bicluster inside a batch would shift the batch's mean.

    Attributes
    ----------
    batch_codes : IntArray of shape (column_count,)
        The batch of each column, from 0.
    covariates : FloatArray of shape (column_count, covariate_count)
        An orthonormal basis of the encoded covariates, centered within each batch.
    """

    batch_codes: IntArray
    covariates: FloatArray

    @classmethod
    def from_matrix(cls, matrix: Matrix, input_matrix: Matrix, notes: list[str]) -> Self | None:
        """Create the adjustment for the columns of `matrix`, or None if it needs none.

        Parameters
        ----------
        matrix : Matrix
            The preprocessed matrix, whose columns may be a subset or averages of the input's.
        input_matrix : Matrix
            The input, with the column annotations "batches" and "covariate:NAME".
        notes : list of str
            Receives a sentence that names the removed effects.
        """
        annotations = input_matrix.column_annotations
        encoder = CovariateEncoder.from_annotations(annotations)
        if "batches" not in annotations and not encoder.encodings:
            return None
        index_by_name = {name: index for index, name in enumerate(input_matrix.column_names)}
        input_columns = [
            [index_by_name[source] for source in matrix.column_members.get(name, [name])]
            for name in matrix.column_names
        ]
        batches = annotations.get("batches", [""] * len(index_by_name))
        # An average of replicates from several batches belongs to that combination of batches.
        batch_codes = encode_labels(
            frozenset(
                (batch, count / len(columns))
                for batch, count in Counter(batches[column] for column in columns).items()
            )
            for columns in input_columns
        )
        encoded = encoder.encode(annotations)
        is_missing = np.isnan(encoded)
        encoded = np.where(is_missing, np.nanmean(encoded, axis=0), encoded)
        covariates = np.array([encoded[columns].mean(axis=0) for columns in input_columns])
        adjustment = cls(batch_codes, _compute_within_batch_basis(covariates, batch_codes))
        adjustment._check_degrees_of_freedom()
        effects = [f"the {adjustment.batch_count} batches"] * ("batches" in annotations)
        notes.append(
            f"The effects of {format_names([*effects, *encoder.encodings])} were removed from "
            "each row, and from each random matrix of the test."
        )
        if incomplete_count := int(is_missing.any(axis=1).sum()):
            notes.append(f"Missing covariates of {incomplete_count} sample(s) count as the mean.")
        return adjustment

    @property
    def batch_count(self) -> int:
        """The number of batches."""
        return int(self.batch_codes.max()) + 1

    def adjust_matrix(self, matrix: Matrix) -> Matrix:
        """Return the residuals of `matrix`, annotated with "batches" for the null model."""
        if is_large_sparse(matrix) and not self.covariates.size:
            values = self.adjust_sparse_array(matrix.values)
        else:
            dense_values = matrix.to_dense_checked("covariate adjustment").values
            values = self.adjust_dense_stack(
                resolve_method(BackendChoice, "numpy").open(0, 0), dense_values[None]
            )[0]
        annotations = {**matrix.column_annotations, "batches": list(map(str, self.batch_codes))}
        return matrix.replace(values=values, column_annotations=annotations)

    def adjust_dense_stack(self, backend: Backend, stack: FloatArray) -> FloatArray:
        """Return the residuals of a stack, with each row's median level restored.

        Parameters
        ----------
        backend : Backend
        stack : FloatArray of shape (matrix_count, row_count, column_count)
            NaN is a missing value.

        Returns
        -------
        FloatArray of shape (matrix_count, row_count, column_count)
        """
        levels, residuals = (
            quantile(backend.xp, stack, 2, 0.5),
            self._subtract_batch_medians(backend, stack),
        )
        if self.covariates.size:
            residuals -= self._predict_from_covariates(backend, residuals)
            residuals = self._subtract_batch_medians(backend, residuals)
        residuals += levels
        return residuals

    def adjust_sparse_array(self, values: SparseArray) -> SparseArray:
        """Scale each row of a CSR array, in each batch, to the row's overall mean.

        Unlike a subtraction, this keeps the zeros and the signs, on which the sparse algorithms
        rely. A batch in which the row is entirely zero stays so.
        """
        rows = np.repeat(np.arange(values.shape[0]), np.diff(values.indptr))
        blocks = rows * self.batch_count + self.batch_codes[values.indices]
        sums = np.bincount(blocks, values.data, values.shape[0] * self.batch_count).reshape(
            -1, self.batch_count
        )
        expected_sums = np.outer(sums.sum(axis=1), np.bincount(self.batch_codes) / values.shape[1])
        factors = (expected_sums / np.where(sums > 0, sums, 1)).astype(values.dtype)
        return replace_csr_data(values, values.data * factors.ravel()[blocks])

    def _list_batch_columns(self) -> list[IntArray]:
        order = np.argsort(self.batch_codes, kind="stable")
        return list(np.split(order, np.cumsum(np.bincount(self.batch_codes))[:-1]))

    def _subtract_batch_medians(self, backend: Backend, stack: FloatArray) -> FloatArray:
        residuals = backend.xp.empty_like(stack)
        for columns in map(backend.to_device, self._list_batch_columns()):
            block = stack[:, :, columns]
            residuals[:, :, columns] = block - quantile(backend.xp, block, 2, 0.5)
        return residuals

    def _predict_from_covariates(self, backend: Backend, stack: FloatArray) -> FloatArray:
        """Return the least-squares fit of the observed values of each row to the covariates."""
        xp, basis = backend.xp, backend.to_device(self.covariates.astype(stack.dtype))
        is_observed = ~xp.isnan(stack)
        coefficients = xp.where(is_observed, stack, 0) @ basis
        if not is_observed.all():  # Otherwise the Gram matrix of the basis is the identity.
            column_count, rank = basis.shape
            products = (basis[:, :, None] * basis[:, None]).reshape(column_count, -1)
            grams = (is_observed.astype(stack.dtype) @ products).reshape(
                *stack.shape[:2], rank, rank
            )
            grams += _RIDGE * xp.eye(rank, dtype=stack.dtype)
            coefficients = xp.linalg.solve(grams, coefficients[..., None])[..., 0]
        return coefficients @ basis.T

    def _check_degrees_of_freedom(self) -> None:
        column_count, covariate_count = self.covariates.shape
        if column_count - self.batch_count - covariate_count < _MIN_RESIDUAL_DEGREES_OF_FREEDOM:
            raise GinghamError(
                f"batches and covariates: {self.batch_count} batch(es) and {covariate_count} "
                f"covariate term(s) leave no variation among {column_count} samples; pass fewer, "
                "larger batches or fewer covariates"
            )


def _compute_within_batch_basis(covariates: FloatArray, batch_codes: IntArray) -> FloatArray:
    """Return an orthonormal basis of the part of `covariates` that the batches do not explain."""
    batch_sums = np.zeros((batch_codes.max() + 1, covariates.shape[1]))
    np.add.at(batch_sums, batch_codes, covariates)
    centered = covariates - (batch_sums / np.bincount(batch_codes)[:, None])[batch_codes]
    vectors, singular_values, _ = np.linalg.svd(centered, full_matrices=False)
    return vectors[:, singular_values > 1e-8 * len(centered)]
