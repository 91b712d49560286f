"""Shuffles that reassign the stored values of a CSR matrix without densifying it."""

from collections.abc import Callable

import numpy as np

from gingham.backends import SparseArray
from gingham.plugins.null_models.sparse_shuffle_kernels import sample_distinct_columns

# Rejection sampling is too slow if a row's columns can cover a larger fraction of the table.
_MAX_TABLE_COVERAGE = 0.9


def make_row_sampler(
    values: SparseArray, *, weight_by_nnz: bool
) -> Callable[[np.random.Generator], SparseArray]:
    """Create a sampler that moves the stored values of each row to distinct random columns.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)
        The observed matrix.
    weight_by_nnz : bool
        Whether a column is sampled in proportion to its number of stored values. If false, the
        columns are sampled uniformly.

    Returns
    -------
    callable
        A function from a random generator to one replicate with the shape of `values`.
    """
    column_count, row_sizes = values.shape[1], np.diff(values.indptr)
    weights = np.zeros(column_count) if weight_by_nnz else np.ones(column_count)
    np.add.at(weights, values.indices if weight_by_nnz else [], 1)
    # With about 16 entries per column, the table fits in the CPU cache.
    sampling_table = np.arange(column_count, dtype=np.int32).repeat(
        np.ceil(16 * weights / weights.mean()).astype(int)
    )
    weights = np.bincount(sampling_table, minlength=column_count)
    max_row_size = np.searchsorted(
        np.sort(weights)[::-1].cumsum(), _MAX_TABLE_COVERAGE * len(sampling_table)
    )
    row_offsets, is_short_row = values.indptr.astype(np.int64), row_sizes <= max_row_size

    def sample_replicate(rng: np.random.Generator) -> SparseArray:
        indices, key = np.empty(values.nnz, np.int32), rng.integers(2**64, dtype=np.uint64)
        sample_distinct_columns(
            sampling_table,
            row_offsets,
            is_short_row,
            key,
            np.full(column_count, -1, np.int32),
            indices,
        )
        # Long rows use weighted sampling without replacement by exponential sort keys.
        for row in np.flatnonzero(~is_short_row):
            with np.errstate(divide="ignore"):
                sort_keys = rng.standard_exponential(column_count) / weights
            columns = np.argpartition(sort_keys, row_sizes[row] - 1)[: row_sizes[row]]
            indices[row_offsets[row] : row_offsets[row + 1]] = rng.permutation(columns)
        replicate = type(values)((values.data.copy(), indices, values.indptr), values.shape)
        replicate.sort_indices()
        return replicate

    return sample_replicate


def shuffle_nonzeros(values: SparseArray, rng: np.random.Generator) -> SparseArray:
    """Move the stored values to distinct random elements of the matrix.

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)
        The observed matrix. It is not modified.
    rng : np.random.Generator
        The replicate's random stream.

    Returns
    -------
    SparseArray of shape (row_count, column_count)
    """
    row_count, column_count = values.shape
    # The exact distribution is multivariate hypergeometric, which NumPy limits to 10**9 elements.
    row_sizes = rng.multinomial(values.nnz, [1 / row_count] * row_count)
    while overflow := (row_sizes - column_count).clip(0).sum():
        row_sizes = row_sizes.clip(0, column_count) + rng.multinomial(
            overflow, [1 / row_count] * row_count
        )
    row_offsets = np.append(0, row_sizes.cumsum()).astype(values.indptr.dtype)
    redistributed = type(values)(
        (rng.permutation(values.data), values.indices, row_offsets), values.shape
    )
    return make_row_sampler(redistributed, weight_by_nnz=False)(rng)
