"""Samplers that shuffle within the rows of a dense matrix."""

import numpy as np

from gingham.backends import FloatArray, IntArray, derive_replicate_keys
from gingham.biclusters import Background, fit_background
from gingham.interfaces import Context, Sampler


def make_shuffle_sampler(
    values: FloatArray, context: Context, batch_codes: IntArray | None = None
) -> Sampler:
    """Create a sampler that permutes the observed values within each row.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        The observed matrix, on the host. Missing values (NaN) do not move.
    context : Context
        The backend and the seed.
    batch_codes : IntArray of shape (column_count,), optional
        The batch of each column, from 0. Values then move only within a batch.

    Returns
    -------
    Sampler
        It returns device arrays of shape (replicate_count, row_count, column_count).
    """
    backend, is_observed = context.backend, ~np.isnan(values)
    if batch_codes is None:
        segment_sizes = is_observed.sum(axis=1)
        indices = None if is_observed.all() else np.flatnonzero(is_observed)
    else:  # List the elements so that each batch of each row is one contiguous segment.
        order, batch_sizes = np.argsort(batch_codes, kind="stable"), np.bincount(batch_codes)
        is_observed, batch_starts = is_observed[:, order], np.cumsum(batch_sizes) - batch_sizes
        segment_sizes = np.add.reduceat(is_observed, batch_starts, axis=1, dtype=np.int64).ravel()
        indices = np.arange(values.size).reshape(values.shape)[:, order][is_observed]
    segment_offsets = backend.to_device(np.append(0, np.cumsum(segment_sizes, dtype=np.int64)))
    flat_indices = None if indices is None else backend.to_device(indices)
    observed = backend.to_device(values.ravel() if indices is None else values.ravel()[indices])

    def sample_replicates(replicates: range) -> FloatArray:
        keys = backend.to_device(derive_replicate_keys(context.seed, replicates))
        batch = backend.shuffle_segments(observed, segment_offsets, keys)
        if flat_indices is not None:
            packed, batch = batch, context.xp.full((len(keys), values.size), np.nan, values.dtype)
            batch[:, flat_indices] = packed
        return batch.reshape(-1, *values.shape)

    return sample_replicates


def make_equalized_sampler(
    values: FloatArray, context: Context, batch_codes: IntArray | None = None
) -> Sampler:
    """Create a sampler that permutes residuals within rows and preserves each column's values.

    A replicate shuffles each row's residuals, adds the fitted background, and assigns each column's
    observed values in the rank order of those sums. A column therefore preserves its ties and tails
    as well as its location and scale.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        The observed matrix, on the host. Missing values (NaN) do not move.
    context : Context
        The backend and the seed.
    batch_codes : IntArray of shape (column_count,), optional
        The batch of each column, from 0. Values then move only within a batch.

    Returns
    -------
    Sampler
        It returns device arrays of shape (replicate_count, row_count, column_count).
    """
    backend, xp = context.backend, context.xp
    # Fit on the host, so that all backends sort identical numbers.
    fit = Background(*(field[0] for field in fit_background(np, values[None])))
    # These arrays are transposed, because the sort needs each column to be contiguous.
    background, row_offsets = map(backend.to_device, _compute_transposed_background(values, fit))
    sorted_values = backend.to_device(_sort_columns_by_stratum(values, fit.strata))
    column_scales = backend.to_device(fit.column_scales.T)
    sample_residuals = make_shuffle_sampler(
        fit.residuals / fit.column_scales + _sample_tie_jitter(fit, context), context, batch_codes
    )

    def sample_replicates(replicates: range) -> FloatArray:
        sums = xp.empty((len(replicates), *background.shape))
        xp.multiply(sample_residuals(replicates).swapaxes(1, 2), column_scales, out=sums)
        sums += background
        sums += row_offsets
        order = xp.argsort(xp.fmin(sums, np.inf, out=sums), axis=2)  # NaN would slow the sort.
        batch = sums if values.dtype == sums.dtype else xp.empty(sums.shape, values.dtype)
        xp.put_along_axis(batch, order, sorted_values[None], axis=2)
        del order
        return batch.swapaxes(1, 2).copy()

    return sample_replicates


def _compute_transposed_background(
    values: FloatArray, fit: Background
) -> tuple[FloatArray, FloatArray]:
    """Split the background into a float32 term per element and a float64 offset per row.

    Only the rank order of their sums matters. The offsets separate the strata widely, so that a
    value never moves to another stratum.
    """
    background = np.divide(values.T, fit.unit, dtype=float, order="C")
    background -= fit.residuals.T
    row_minima = np.nan_to_num(np.fmin.reduce(background, axis=0))
    background -= row_minima
    stratum_gap = 100 * (np.ptp(row_minima) + np.nanmax(background) + np.nanmax(abs(fit.residuals)))
    return background.astype(np.float32), row_minima - row_minima.min() + stratum_gap * fit.strata


def _sample_tie_jitter(fit: Background, context: Context) -> FloatArray:
    return 1e-3 * fit.row_scales * context.rng("ties").random(fit.residuals.shape, np.float32)


def _sort_columns_by_stratum(values: FloatArray, strata: IntArray) -> FloatArray:
    """Return the transpose, with each column sorted by stratum and then by value, and NaN last."""
    columns = values[np.argsort(strata)].T.copy()
    for stratum_values in np.split(columns, np.cumsum(np.bincount(strata))[:-1], axis=1):
        stratum_values.sort()
    for j in np.flatnonzero(np.isnan(columns).any(axis=1)):
        columns[j] = columns[j, np.argsort(np.isnan(columns[j]), kind="stable")]
    return columns
