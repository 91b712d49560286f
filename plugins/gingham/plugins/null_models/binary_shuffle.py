"""Shuffles of binary matrices that sample only the indices of the nonzeros, and so stay sparse."""

import numpy as np

from gingham.backends import (
    GOLDEN_GAMMA,
    ArrayNamespace,
    CsrBatch,
    IntArray,
    Patterns,
    derive_replicate_keys,
    mix_bits,
)
from gingham.interfaces import Context, Sampler


def make_fixed_row_totals_sampler(
    row_totals: IntArray, column_count: int, context: Context
) -> Sampler:
    """Create a sampler that assigns each row's nonzeros to uniformly random columns.

    Parameters
    ----------
    row_totals : IntArray of shape (row_count,)
        Number of nonzeros per row, on the host.
    column_count : int
        Number of columns.
    context : Context
        The backend and the seed.

    Returns
    -------
    Sampler
        It returns `Patterns` of shape (replicate_count, row_count, column_count).
    """
    sample_indices = _make_index_sampler(row_totals, column_count, context)
    row_count = len(row_totals)
    return lambda replicates: _to_patterns(
        sample_indices(replicates), (row_count, column_count), context
    )


def make_fixed_nnz_sampler(nnz: int, shape: tuple[int, int], context: Context) -> Sampler:
    """Create a sampler that assigns `nnz` nonzeros to uniformly random elements.

    Parameters
    ----------
    nnz : int
        Number of nonzeros per replicate.
    shape : tuple of int
        The row count and the column count.
    context : Context
        The backend and the seed.

    Returns
    -------
    Sampler
        It returns `Patterns` of shape (replicate_count, row_count, column_count).
    """
    sample_indices = _make_index_sampler(np.array([nnz]), shape[0] * shape[1], context)
    return lambda replicates: _to_patterns(sample_indices(replicates), shape, context)


def _make_index_sampler(row_totals: IntArray, column_count: int, context: Context) -> Sampler:
    """Create a sampler of sorted flat indices, `row * column_count + column`, per replicate.

    Sparse rows use rejection sampling. Dense rows take a prefix of a random permutation.
    """
    xp, to_device = context.xp, context.backend.to_device
    is_dense = 4 * row_totals > column_count
    sparse_row_indices = to_device(np.repeat(np.arange(len(row_totals)), row_totals * ~is_dense))
    dense_rows = np.flatnonzero(is_dense)
    dense_row_indices, ranks = map(
        to_device,
        np.nonzero(np.arange(column_count * is_dense.any()) < row_totals[dense_rows, None]),
    )
    dense_row_offsets = to_device(dense_rows * column_count)

    def sample_indices(replicates: range) -> IntArray:
        keys = to_device(derive_replicate_keys(context.seed, replicates))[:, None]
        flat_indices = _sample_distinct_indices(
            xp, sparse_row_indices * column_count, column_count, keys
        )
        if not len(dense_rows):
            return flat_indices
        sort_keys = _generate_random_bits(
            xp, ~keys, xp.arange(len(dense_rows) * column_count)
        ).reshape(len(keys), -1, column_count)
        dense_flat_indices = (
            dense_row_offsets[dense_row_indices]
            + xp.argsort(sort_keys, axis=2)[:, dense_row_indices, ranks]
        )
        return xp.sort(xp.concatenate([flat_indices, dense_flat_indices], axis=1), axis=1)

    return sample_indices


def _sample_distinct_indices(
    xp: ArrayNamespace, row_offsets: IntArray, column_count: int, keys: IntArray
) -> IntArray:
    """Add a random column to each of `row_offsets`, and resample until there are no duplicates.

    Resampling treats all columns symmetrically, so each subset of columns is equally likely.
    """

    def sample_columns(stream_keys: IntArray, counters: IntArray) -> IntArray:
        return (_generate_random_bits(xp, stream_keys, counters) % np.uint64(column_count)).astype(
            xp.int64
        )

    flat_indices, counter_base = row_offsets + sample_columns(keys, xp.arange(len(row_offsets))), 0
    while True:
        flat_indices.sort(axis=1)
        replicate_indices, entry_indices = xp.nonzero(flat_indices[:, 1:] == flat_indices[:, :-1])
        if not len(entry_indices):
            return flat_indices
        counter_base += len(row_offsets)
        new_columns = sample_columns(keys[replicate_indices, 0], counter_base + entry_indices)
        flat_indices[replicate_indices, entry_indices] = row_offsets[entry_indices] + new_columns


def _generate_random_bits(xp: ArrayNamespace, keys: IntArray, counters: IntArray) -> IntArray:
    return mix_bits(keys + counters.astype(xp.uint64) * GOLDEN_GAMMA)


def _to_patterns(flat_indices: IntArray, shape: tuple[int, int], context: Context) -> Patterns:
    xp, matrix_count, (row_count, column_count) = context.xp, len(flat_indices), shape
    row_indices = flat_indices // column_count + row_count * xp.arange(matrix_count)[:, None]
    row_totals = xp.bincount(row_indices.ravel(), minlength=matrix_count * row_count).reshape(
        matrix_count, row_count
    )
    return Patterns(
        context.backend,
        CsrBatch.from_counts(xp, row_totals, (flat_indices % column_count).ravel(), column_count),
    )
