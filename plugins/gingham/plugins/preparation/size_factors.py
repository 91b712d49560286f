"""Depth normalization and a logarithm that transform each sample independently."""

import zlib
from typing import Self

import numpy as np
from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.backends import Array, FloatArray
from gingham.interfaces import FittedState, SampleStep
from gingham.plugins.preparation.scale_detection import MeasurementScale, detect_scale

# The size factor scales a sample so that its transformed values have this sum. It is low enough
# that values near the detection limit contribute little, and high enough that no feature dominates.
_TARGET_SUM_PER_FEATURE, _MAX_TARGET_SUM = 0.2, 500
_MAX_ITERATIONS, _RELATIVE_TOLERANCE = 50, 1e-6
_MAX_REFERENCE_SAMPLES, _SHALLOW_QUANTILE = 128, 0.1
_MAX_CLASS_DEPTH_RATIO = 1.2  # Above this, counts are thinned by default.
# With this first term, the series of `_compute_count_log` tends to log2(count) for large counts.
_THINNING_PROBABILITIES = np.exp(-np.euler_gamma) / 2 * 0.25 ** np.arange(16)


class LogSizeFactor(SampleStep):
    """The logarithm of each sample, after division by a robust size factor.

    A size factor depends on its sample alone. Unlike a total, it is insensitive to a dominant
    feature, so a strong marker does not shift all other features.
    """

    name = "log-size-factor"
    summary = "log2(1 + value / size factor) of each row. Selection's default for unlogged data."
    accepts_missing = thread_safe = True
    requires_fit = False

    counts: bool = Field(
        False,
        description="Whether the values are counts. If so, the logarithm is corrected for Poisson "
        "noise, so that zeros and low counts do not reveal a sample's sequencing depth.",
    )
    reference: float | None = Field(
        None,
        gt=0,
        description="The size factor that each sample is scaled to. Defaults to that of a shallow "
        "sample, rounded down to a power of 2.",
    )
    detection_limit: float | None = Field(
        None,
        ge=0,
        description="Scaled intensities below this are raised to it, so that zeros do not reveal a "
        "sample's loading. Defaults to the lowest positive value of a shallow sample that has "
        "zeros. It does not apply to counts.",
    )
    thinning_target: float | None = Field(
        None,
        ge=0,
        description="Counts of a sample with a larger size factor are downsampled to this one, so "
        "that their variance does not reveal its depth. 0 disables that. Defaults to the size "
        "factor of a shallow sample if depth differs between classes, and to 0 otherwise.",
    )
    samples_in_columns: bool = Field(
        False,
        description="Whether the samples are columns, if neither labels nor the file format "
        "define their axis.",
    )

    @classmethod
    def called_for(cls, matrix: Matrix, search_kind: str) -> tuple[Self, str] | None:
        detected = detect_scale(matrix, search_kind)
        if detected is None:
            return None
        scale, sample_axis = detected
        if search_kind == "selector" and sample_axis == "rows":
            is_counts = scale in (MeasurementScale.BULK_COUNTS, MeasurementScale.UMI_COUNTS)
            return cls(counts=is_counts), scale.value
        # After a plain logarithm, the zeros of weakly loaded samples form false biclusters.
        if scale == MeasurementScale.CENSORED_INTENSITIES:
            return cls(samples_in_columns=sample_axis == "columns"), scale.value
        return None

    def _needs_transpose(self, matrix: Matrix) -> bool:
        if "labels" in matrix.row_annotations:
            return False
        return matrix.samples == "columns" if matrix.samples else self.samples_in_columns

    def settled(self, matrix: Matrix, notes: list[str]) -> Self:
        """Resolve the parameters that depend on the depth of the shallow samples."""
        if None not in (self.reference, self.detection_limit, self.thinning_target):
            return self
        if (is_negative := matrix.host_data < 0).any():
            raise self._create_domain_error(matrix.describe_first_match(is_negative))
        matrix = matrix.transpose() if self._needs_transpose(matrix) else matrix
        samples, labels = _sample_nonempty_rows(matrix)
        if not len(samples):
            return self
        size_factors = np.array([self._compute_size_factor(row) for row in samples])
        shallow_factor = np.quantile(size_factors, _SHALLOW_QUANTILE)
        reference = self.reference or 2 ** np.floor(np.log2(shallow_factor))
        defaults = {"reference": reference, "detection_limit": 0, "thinning_target": 0}
        if not self.counts:
            min_values = samples.min(axis=1, where=samples > 0, initial=np.inf)
            sample_limits = (samples == 0).any(axis=1) * min_values * reference / size_factors
            defaults["detection_limit"] = np.quantile(sample_limits, 1 - _SHALLOW_QUANTILE)
        elif self.thinning_target is None:
            class_depths = [np.log(size_factors[labels == label]).mean() for label in set(labels)]
            if (depth_ratio := np.exp(np.ptp(class_depths))) > _MAX_CLASS_DEPTH_RATIO:
                defaults["thinning_target"] = shallow_factor
                notes.append(
                    f"Sequencing depth differs {depth_ratio:.1f}-fold between classes, so the "
                    f"deeper samples were downsampled; {self.name}.thinning_target: 0 disables "
                    "this."
                )
        unset_names = [name for name in defaults if getattr(self, name) is None]
        return self.model_copy(
            update={name: float(f"{defaults[name]:.6g}") for name in unset_names}
        )

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        resolved = self.settled(matrix, notes)
        if self._needs_transpose(matrix):
            return matrix.replace(values=resolved.transform(matrix.values.T, {}).T)
        return matrix.replace(values=resolved.transform(matrix.values, {}))

    def transform(self, values: FloatArray, learned: FittedState) -> FloatArray:
        if (is_negative := values < 0).any():
            raise self._create_domain_error(f"a sample contains {values[is_negative][0]:g}")
        result = np.array(values, float, order="C")
        transform_values = self._transform_counts if self.counts else self._transform_intensities
        for row in result:
            if (row > 0).any():
                is_observed = ~np.isnan(row)
                row[is_observed] = transform_values(
                    row[is_observed], self._compute_size_factor(row)
                )
        return result

    def _transform_intensities(self, values: FloatArray, size_factor: float) -> FloatArray:
        scaled_values = values * (self.reference or 1) / size_factor
        return _compute_intensity_log(np.maximum(scaled_values, self.detection_limit or 0), 1)

    def _transform_counts(self, counts: FloatArray, size_factor: float) -> FloatArray:
        if self.thinning_target and size_factor > self.thinning_target:
            counts = _thin_counts(counts, self.thinning_target / size_factor)
            size_factor = self.thinning_target
        unique_counts, indices = np.unique(counts, return_inverse=True)
        return _compute_count_log(unique_counts, (self.reference or 1) / size_factor)[indices]

    def _compute_size_factor(self, sample: FloatArray) -> float:
        """Solve sum(log2(1 + sample / size_factor)) = target_sum by the secant method.

        The sum is concave in 1 / size_factor, so the iterates increase toward the root. Missing
        values count as 0, because they are usually below the detection limit.
        """
        target_sum = min(_TARGET_SUM_PER_FEATURE * len(sample), _MAX_TARGET_SUM)
        values, frequencies = np.unique(sample[sample > 0], return_counts=True)
        compute_log = _compute_count_log if self.counts else _compute_intensity_log
        multiplier = step_size = float(target_sum * np.log(2) / (values @ frequencies))
        previous_sum = 0.0
        for _ in range(_MAX_ITERATIONS):
            log_sum = float(compute_log(values, multiplier) @ frequencies)
            if log_sum >= target_sum * (1 - _RELATIVE_TOLERANCE) or log_sum <= previous_sum:
                break
            step_size *= (target_sum - log_sum) / (log_sum - previous_sum)
            multiplier, previous_sum = multiplier + step_size, log_sum
        return 1 / multiplier

    def _create_domain_error(self, value_description: str) -> GinghamError:
        return GinghamError(
            f"{self.name}: {value_description}, and counts and intensities cannot be negative; "
            "pass values that are not log-transformed, or omit this step"
        )


def _sample_nonempty_rows(matrix: Matrix) -> tuple[FloatArray, Array]:
    """Return a bounded number of samples that have a positive value, and their labels or ""."""
    # Evenly spaced rows could all be of one class, if the classes alternate.
    rows = np.random.default_rng(0).permutation(matrix.shape[0])[:_MAX_REFERENCE_SAMPLES]
    values = matrix.values[rows]
    values = np.asarray(values.toarray() if matrix.is_sparse else values, float)
    labels = np.array(matrix.row_annotations.get("labels", [""] * matrix.shape[0]))[rows]
    is_nonempty = (values > 0).any(axis=1)
    return values[is_nonempty], labels[is_nonempty]


def _thin_counts(counts: FloatArray, probability: float) -> FloatArray:
    """Keep each read with `probability`. The counts seed the draw, so a sample has one result."""
    fractional_parts, integer_parts = np.modf(counts)
    rng = np.random.default_rng(zlib.crc32(counts.tobytes()))
    return (
        rng.binomial(integer_parts.astype(np.int64), probability) + fractional_parts * probability
    )


def _compute_intensity_log(values: FloatArray, multiplier: float) -> FloatArray:
    result: FloatArray = np.log2(1 + values * multiplier)
    return result


def _compute_count_log(counts: FloatArray, multiplier: float) -> FloatArray:
    """Approximate log2(1 + counts * multiplier), with an expectation that is free of depth.

    The plain logarithm of a Poisson count is biased downward, and more so in a shallow sample.
    Here each term 1 - (1 - p)^count is the probability that a count stays positive after binomial
    thinning with probability p. Its expectation is 1 - exp(-p * mean), which depends only on the
    normalized mean when p is proportional to `multiplier`. A sum of such terms over a geometric
    series of p grows like a logarithm. The result is unbiased while `multiplier` is below 3.5.
    """
    probabilities = np.minimum(multiplier * _THINNING_PROBABILITIES, 1 - 1e-12)
    result: FloatArray = -2 * np.expm1(np.log1p(-probabilities)[:, None] * counts).sum(axis=0)
    return result
