"""Normalization across samples. Each row is a sample."""

from functools import cache
from typing import Literal, NoReturn, Self

import numpy as np
from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.backends import FloatArray, IntArray
from gingham.interfaces import FittedState, SampleStep
from gingham.plugins.preparation.spectra.format_detection import detect_raw_spectra

_ELEMENTS_PER_BLOCK = 1 << 15  # The arrays of one block fit in the CPU cache.


class Normalize(SampleStep):
    """Normalization of each sample."""

    name = "normalize"
    summary = "Normalize each row to the same total or the same median."
    accepts_missing = thread_safe = True
    requires_fit = False

    by: Literal["total", "median", "center"] = Field(
        "total",
        description="total divides by the row's total, giving parts per million. median divides by "
        "the row's median. center subtracts the median, for log-transformed values.",
    )

    @classmethod
    def called_for(cls, matrix: Matrix, search_kind: str) -> tuple[Self, str] | None:
        return (cls(), reason) if (reason := detect_raw_spectra(matrix, search_kind)) else None

    def transform(self, values: FloatArray, learned: FittedState) -> FloatArray:
        factors = self._compute_factors(values)
        if self.by == "center":
            return values - factors
        if (factors <= 0).any():
            self._raise_divisor_error("a sample")
        return values / factors

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        """Check the divisors first, so that an error can name the row."""
        if self.by != "center" and (is_invalid := self._compute_factors(matrix.values) <= 0).any():
            self._raise_divisor_error(f"the row {matrix.row_names[is_invalid.argmax()]!r}")
        if self.by == "total" and (matrix.values < 0).mean() > 0.25:
            self._raise_divisor_error("data with more than 25% negative values")
        return super().apply(matrix, notes)

    def _compute_factors(self, values: FloatArray) -> FloatArray:
        """Return each row's total in millions, or its median, with shape (row_count, 1)."""
        if self.by == "total" and not np.isnan(totals := values.sum(axis=1, keepdims=True)).any():
            return totals / 1e6
        is_empty = np.isnan(values).all(axis=1, keepdims=True)
        filled_values = np.where(is_empty, 1, values)
        if self.by == "total":  # A missing value contributes the row's mean.
            return np.nanmean(filled_values, axis=1, keepdims=True) * values.shape[1] / 1e6
        return np.nanmedian(filled_values, axis=1, keepdims=True)

    def _raise_divisor_error(self, subject: str) -> NoReturn:
        raise GinghamError(
            f"{self.name}: {subject} has no positive {self.by} to divide by; set by to center for "
            "log-transformed values, and remove empty samples"
        )


class QuantileNormalize(SampleStep):
    """Quantile normalization to a reference distribution of the training samples."""

    name = "quantile-normalize"
    summary = "Map each row to the mean distribution of the training rows."
    citation = (
        "Bolstad BM, Irizarry RA, Astrand M, Speed TP (2003). A comparison of normalization "
        "methods for high density oligonucleotide array data based on variance and bias. "
        "Bioinformatics 19:185-193."
    )
    accepts_missing = thread_safe = True

    def fit(self, training: FloatArray) -> FittedState:
        """Average the rows' quantile functions, interpolating those with missing values."""
        quantiles, observed_counts = _replace_nan_with_inf(training)
        quantiles.sort(axis=1)
        get_grid = cache(lambda point_count: np.linspace(0, 1, point_count))
        grid = get_grid(training.shape[1])
        for row in np.flatnonzero((observed_counts > 0) & (observed_counts < len(grid))).tolist():
            quantiles[row] = np.interp(
                grid, get_grid(observed_counts[row]), quantiles[row, : observed_counts[row]]
            )
        quantiles = quantiles if observed_counts.all() else quantiles[observed_counts > 0]
        return {"quantiles": quantiles.mean(axis=0) if len(quantiles) else grid}

    def transform(self, values: FloatArray, learned: FittedState) -> FloatArray:
        """Replace each observed value with the fitted quantile at its midrank."""
        grid, result = np.linspace(0, 1, values.shape[1]), np.empty(values.shape)
        block_size = max(1, _ELEMENTS_PER_BLOCK // len(grid))
        for start in range(0, len(values), block_size):
            block, observed_counts = _replace_nan_with_inf(values[start : start + block_size])
            order = block.argsort(axis=1) + np.arange(0, block.size, len(grid))[:, None]
            probabilities = (
                _compute_midranks(block.ravel()[order])
                / np.maximum(observed_counts - 1, 1)[:, None]
            )
            result[start : start + block_size].ravel()[order] = np.interp(
                probabilities, grid, learned["quantiles"]
            )
        result[np.isnan(values)] = np.nan
        return result


def _replace_nan_with_inf(values: FloatArray) -> tuple[FloatArray, IntArray]:
    """Return a copy with infinity for NaN, and the number of observed values per row.

    Infinity sorts last, as NaN does, but does not slow the sort.
    """
    result, is_missing = np.array(values, float, order="C"), np.isnan(values)
    result[is_missing] = np.inf
    return result, values.shape[1] - is_missing.sum(axis=1)


def _compute_midranks(sorted_rows: FloatArray) -> FloatArray:
    """Return zero-based ranks within each row, where tied values have their mean rank."""
    is_run_start = np.ones(sorted_rows.shape, bool)
    is_run_start[:, 1:] = sorted_rows[:, 1:] != sorted_rows[:, :-1]
    ranks = np.arange(sorted_rows.shape[1], dtype=float)
    if is_run_start.all():
        return ranks
    run_starts = np.flatnonzero(is_run_start)
    run_lengths = np.diff(run_starts, append=sorted_rows.size)
    midranks = np.tile(ranks, len(sorted_rows))[run_starts] + (run_lengths - 1) / 2
    return np.repeat(midranks, run_lengths).reshape(sorted_rows.shape)
