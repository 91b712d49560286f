"""Logarithmic transforms of intensities and counts."""

from typing import Any, NoReturn, Self

import numpy as np
from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.backends import FloatArray, IntArray
from gingham.data import replace_csr_data
from gingham.interfaces import FittedState, Preparation, SampleStep
from gingham.plugins.preparation.defaults import detect_protein_intensities
from gingham.plugins.preparation.scale_detection import MeasurementScale, detect_scale


class Log2(SampleStep):
    """The base-2 logarithm."""

    name = "log2"
    summary = "log2(value + offset)."
    accepts_sparse = accepts_missing = thread_safe = is_elementwise = True
    requires_fit = False

    offset: float | None = Field(
        None,
        ge=0,
        description="Pseudocount added before the logarithm. Defaults to 1 if the matrix has "
        "zeros, and to 0 otherwise.",
    )

    @classmethod
    def called_for(cls, matrix: Matrix, search_kind: str) -> tuple[Self, str] | None:
        if reason := _get_scale_reason(matrix, search_kind, MeasurementScale.INTENSITIES):
            return cls(), reason
        reason = detect_protein_intensities(matrix, search_kind)
        # A table that was exported from Perseus is often log-transformed already.
        is_log_scale = reason and not (matrix.host_data > 100).any()
        return (cls(), reason) if reason and not is_log_scale else None

    def settled(self, matrix: Matrix, notes: list[str]) -> Self:
        """Resolve the default `offset`, which requires nonnegative values."""
        if self.offset is not None:
            return self
        if (is_negative := matrix.host_data < 0).any():
            self._raise_domain_error(matrix.describe_first_match(is_negative))
        if has_zeros := np.count_nonzero(matrix.host_data) < np.prod(matrix.shape):
            notes.append("The matrix has zeros, so log2 added 1 to every value first.")
        return self.model_copy(update={"offset": float(has_zeros)})

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        """Transform `matrix`. It stays sparse only if `offset` is 1, which maps 0 to 0."""
        resolved = self.settled(matrix, notes)
        if matrix.is_sparse and resolved.offset == 1:
            log_values = resolved.transform(matrix.host_data, {})
            return matrix.replace(values=replace_csr_data(matrix.values, log_values))
        matrix = matrix.to_dense_checked(self.name)
        if (is_invalid := matrix.values <= -(resolved.offset or 0)).any():
            self._raise_domain_error(matrix.describe_first_match(is_invalid))
        return matrix.replace(values=resolved.transform(matrix.values, {}))

    def transform(self, values: FloatArray, learned: FittedState) -> FloatArray:
        if (is_invalid := values <= -(self.offset or 0)).any():
            self._raise_domain_error(f"a sample contains {values[is_invalid][0]:g}")
        return np.log2(values + (self.offset or 0))

    def _raise_domain_error(self, value_description: str) -> NoReturn:
        raise GinghamError(
            f"{self.name}: {value_description}, which has no logarithm; "
            "omit this step if the values are already log-transformed, or increase offset"
        )


class LogCpm(Preparation):
    """Log counts per million, for bulk sequencing counts."""

    name = "log-cpm"
    summary = "log2 counts per million, without low-count rows. The default for bulk counts."
    citation = (
        "Law CW, Chen Y, Shi W, Smyth GK (2014). voom: precision weights unlock linear model "
        "analysis tools for RNA-seq read counts. Genome Biology 15:R29."
    )
    accepts_sparse = accepts_missing = True
    sample_axis = "columns"

    min_mean_count: float = Field(
        50,
        ge=0,
        description="Drop rows with a lower mean count. Their noise depends on each column's "
        "sequencing depth, which causes spurious structure.",
    )

    @classmethod
    def called_for(cls, matrix: Matrix, search_kind: str) -> tuple[Self, str] | None:
        reason = _get_scale_reason(matrix, search_kind, MeasurementScale.BULK_COUNTS)
        return (cls(), reason) if reason else None

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        """Drop low-count genes and empty samples. Library sizes include the dropped genes."""
        _check_nonnegative(matrix, self.name)
        counts, observed_counts = _fill_missing_with_zero(matrix)
        library_sizes = counts.sum(axis=0, dtype=float)
        mean_counts = counts.sum(axis=1, dtype=float) / observed_counts
        rows = np.flatnonzero(mean_counts >= self.min_mean_count)
        columns = np.flatnonzero(library_sizes > 0)
        if not len(rows) or not len(columns):
            raise GinghamError(
                f"{self.name}: no gene has a mean count of at least {self.min_mean_count:g} (the "
                f"maximum is {mean_counts.max():.3g}); decrease min_mean_count, or set prepare to "
                "none"
            )
        notes.append(
            f"log-cpm kept the {len(rows)} of {matrix.shape[0]} genes whose mean count is at least "
            f"{self.min_mean_count:g}"
            + (", and the samples with a nonzero total." if (library_sizes == 0).any() else ".")
        )
        filtered = matrix.take(rows, columns).to_dense()
        return filtered.replace(
            values=np.log2((filtered.values + 0.5) / (library_sizes[columns] + 1) * 1e6)
        )


class LogNormalize(Preparation):
    """Depth normalization and a logarithm that keep a count matrix sparse."""

    name = "log-normalize"
    summary = "log2(1 + counts scaled to a common total). Single-cell data stays sparse."
    accepts_sparse = accepts_missing = True
    sample_axis = "columns"

    total: float | None = Field(
        None,
        gt=0,
        description="The total count that each sample is scaled to. Defaults to the median total.",
    )

    @classmethod
    def called_for(cls, matrix: Matrix, search_kind: str) -> tuple[Self, str] | None:
        reason = _get_scale_reason(matrix, search_kind, MeasurementScale.UMI_COUNTS)
        return (cls(), reason) if reason else None

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        _check_nonnegative(matrix, self.name)
        counts = _fill_missing_with_zero(matrix)[0] if matrix.missing_count else matrix.values
        library_sizes = np.ones(counts.shape[0], counts.dtype) @ counts
        total = self.total or np.median(
            library_sizes[library_sizes > 0] if library_sizes.any() else 1
        )
        scales = (total / np.where(library_sizes > 0, library_sizes, 1)).astype(np.float32)
        result = scales[counts.indices] if matrix.is_sparse else np.tile(scales, (len(counts), 1))
        result *= matrix.host_data
        np.log1p(result, out=result)
        result /= np.log(2, dtype=np.float32)
        return matrix.replace(
            values=replace_csr_data(counts, result) if matrix.is_sparse else result
        )


def _get_scale_reason(matrix: Matrix, search_kind: str, scale: MeasurementScale) -> str | None:
    """Return the reason to report if `matrix` has `scale`, unless log-size-factor applies."""
    detected = detect_scale(matrix, search_kind)
    if detected is None or (search_kind == "selector" and detected.sample_axis == "rows"):
        return None
    return scale.value if detected.scale == scale else None


def _check_nonnegative(matrix: Matrix, step_name: str) -> None:
    if (is_negative := matrix.host_data < 0).any():
        raise GinghamError(
            f"{step_name}: {matrix.describe_first_match(is_negative)}, and counts cannot be "
            "negative; omit this step if the values are not counts"
        )


def _fill_missing_with_zero(matrix: Matrix) -> tuple[Any, IntArray]:
    """Return a copy of the counts with 0 for NaN, and the number of observed values per row.

    The copy is dense or sparse, like `matrix.values`.
    """
    counts, is_missing = matrix.values.copy(), matrix.values != matrix.values
    (counts.data if matrix.is_sparse else counts)[np.isnan(matrix.host_data)] = 0
    return counts, np.maximum(matrix.shape[1] - is_missing.sum(axis=1), 1)
