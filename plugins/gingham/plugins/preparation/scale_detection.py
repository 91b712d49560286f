"""Detection of the measurement scale, which determines the default normalization and transform."""

from enum import Enum
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gingham import Matrix
from gingham.backends import FloatArray, IntArray
from gingham.data import compute_min_max, is_large_sparse
from gingham.plugins.preparation.spectra.format_detection import detect_raw_spectra

type SampleAxis = Literal["rows", "columns"]

_MAX_SAMPLED_FEATURES, _MAX_SAMPLED_SAMPLES = 512, 64
_SPARSE_SAMPLING_FACTOR = 4  # A sparse submatrix is this much longer along each axis.
_MIN_INTEGER_FRACTION = 0.95  # Below 1, so that a few clinical columns do not hide counts.
_ABUNDANT_QUANTILES = (0.5, 0.95)
_MAX_MEDIAN_COUNT = 50_000  # Larger integers are rounded intensities.
_MIN_LIKELIHOOD_GAIN = 0.04  # Per value. A strong bicluster in logarithms yields up to 0.03.
_MAX_POISSON_DISPERSION = 10
_MIN_DEPTH_VARIATION = 0.08  # A coefficient of variation.
_MIN_BULK_UPPER_QUARTILE = 50  # Equals the default `min_mean_count` of log-cpm.
_MAX_CLINICAL_FEATURES, _MIN_CLINICAL_SAMPLES, _MAX_VARIATION_RATIO = 200, 10, 3


class MeasurementScale(Enum):
    """A scale that needs a transform. The value is the reason that a run reports."""

    BULK_COUNTS = "The values look like raw counts from bulk sequencing"
    UMI_COUNTS = "The values look like low raw counts, such as UMI counts"
    INTENSITIES = "The values look like intensities or TPM that are not log-transformed"
    CENSORED_INTENSITIES = "The values look like unlogged intensities or TPM with zeros"


class DetectedScale(NamedTuple):
    """The measurement scale of a matrix, and the axis of its samples."""

    scale: MeasurementScale
    sample_axis: SampleAxis


class _Limits(NamedTuple):
    """The number of features, and the maxima with and without the top features, of a scale."""

    min_feature_count: int
    min_maximum: float
    min_trimmed_maximum: float


# Both maxima must be exceeded. That excludes genotypes (2), ratings (10), logarithms (usually 20),
# and fractions and percentages (100).
_COUNT_LIMITS, _INTENSITY_LIMITS = _Limits(20, 10, 2), _Limits(50, 100, 20)
_cache = WeakKeyDictionary[Matrix, dict[str, DetectedScale | None]]()


def detect_scale(matrix: Matrix, search_kind: str) -> DetectedScale | None:
    """Detect the measurement scale of `matrix`. The result is cached for all steps.

    Parameters
    ----------
    matrix : Matrix of shape (row_count, column_count)
    search_kind : str
        The kind of the search method. Only "biclusterer" and "selector" have default steps.

    Returns
    -------
    DetectedScale or None
        None if the values need no transform, or if their format has its own default steps.
    """
    if search_kind not in ("biclusterer", "selector") or matrix.quantity is not None:
        return None
    results = _cache.setdefault(matrix, {})
    if search_kind not in results:
        is_spectra = detect_raw_spectra(matrix, search_kind) is not None
        results[search_kind] = None if is_spectra else _classify_matrix(matrix, search_kind)
    return results[search_kind]


def _classify_matrix(matrix: Matrix, search_kind: str) -> DetectedScale | None:
    sample_axis = _find_sample_axis(matrix, search_kind)
    values = _sample_submatrix(matrix, sample_axis)
    positive_values = values[values > 0]
    if (values < 0).any() or not positive_values.size:
        return None
    is_integer = np.mean(positive_values % 1 == 0) >= _MIN_INTEGER_FRACTION
    limits = _COUNT_LIMITS if is_integer else _INTENSITY_LIMITS
    feature_count = matrix.shape[sample_axis == "rows"]
    # The submatrix can miss a rare negative or large value.
    min_value, max_value = compute_min_max(matrix.device_data, None)
    if min_value < 0 or max_value <= limits.min_maximum or feature_count < limits.min_feature_count:
        return None

    abundant_values = _select_abundant_features(values)
    if np.nanmax(abundant_values) <= limits.min_trimmed_maximum:
        return None
    if feature_count <= _MAX_CLINICAL_FEATURES and _has_mixed_units(abundant_values):
        return None
    if not _needs_logarithm(abundant_values, is_integer=bool(is_integer)):
        return None
    if not is_integer or np.median(positive_values) > _MAX_MEDIAN_COUNT:
        if (values == 0).any() and not is_large_sparse(matrix):
            return DetectedScale(MeasurementScale.CENSORED_INTENSITIES, sample_axis)
        return DetectedScale(MeasurementScale.INTENSITIES, sample_axis)
    if is_large_sparse(matrix) or np.quantile(positive_values, 0.75) < _MIN_BULK_UPPER_QUARTILE:
        return DetectedScale(MeasurementScale.UMI_COUNTS, sample_axis)
    return DetectedScale(MeasurementScale.BULK_COUNTS, sample_axis)


def _find_sample_axis(matrix: Matrix, search_kind: str) -> SampleAxis:
    """Return the sample axis that the labels, the format or the search define, or else infer it."""
    if search_kind == "biclusterer":
        return matrix.samples or "columns"
    if "labels" in matrix.row_annotations:
        return "rows"
    if matrix.samples:
        return matrix.samples
    # Only `gingham.prepare` has no convention. Abundance varies more than sequencing depth.
    log_values = np.log1p(np.fmax(_sample_submatrix(matrix, "columns"), 0))
    return "columns" if log_values.mean(axis=1).std() > log_values.mean(axis=0).std() else "rows"


def _sample_submatrix(matrix: Matrix, sample_axis: SampleAxis) -> FloatArray:
    """Return evenly spaced values on the host, of shape (feature_count, sample_count)."""
    max_shape = np.array([_MAX_SAMPLED_FEATURES, _MAX_SAMPLED_SAMPLES])
    max_shape *= _SPARSE_SAMPLING_FACTOR if matrix.is_sparse else 1
    rows, columns = map(
        _sample_indices, matrix.shape, max_shape[::-1] if sample_axis == "rows" else max_shape
    )
    values = (
        matrix.values[rows][:, columns].toarray()
        if matrix.is_sparse
        else matrix.get_submatrix(rows, columns)
    )
    return np.asarray(values.T if sample_axis == "rows" else values, float)


def _sample_indices(length: int, max_count: int) -> IntArray:
    count = min(length, max_count)
    return np.arange(count) * length // count


def _select_abundant_features(values: FloatArray) -> FloatArray:
    """Return the features (rows) whose totals are between the `_ABUNDANT_QUANTILES`.

    In lower features, the variance of log(1 + x) also grows with the mean. The top features may be
    identifiers or clinical columns beside an omics block.
    """
    totals = np.nansum(values, axis=1)
    min_total, max_total = np.quantile(totals[totals > 0], _ABUNDANT_QUANTILES, method="lower")
    return values[(totals >= min_total) & (totals <= max_total)]


def _has_mixed_units(values: FloatArray) -> bool:
    """Test whether many features (rows) vary far less than the median one, relative to their mean.

    The features of one assay share its noise and each sample's depth. Clinical measurements do
    not: sodium varies by 2% and triglycerides by 50%.
    """
    if values.shape[1] < _MIN_CLINICAL_SAMPLES:
        return False
    variation_coefficients = np.nanstd(values, axis=1) / np.nanmean(values, axis=1)
    lower_decile, median = np.quantile(variation_coefficients, [0.1, 0.5])
    return bool(median > _MAX_VARIATION_RATIO * lower_decile)


def _needs_logarithm(values: FloatArray, *, is_integer: bool) -> bool:
    """Test whether `values`, with features in rows, have multiplicative or Poisson noise."""
    identity, square_root, logarithm = (
        _compute_box_cox_likelihood(values, power) for power in (1, 0.5, 0)
    )
    feature_totals, sample_totals = np.nansum(values, axis=1), np.nansum(values, axis=0)
    feature_variation, depth_variation = (
        totals.std() / totals.mean() for totals in (feature_totals, sample_totals)
    )
    # If the features have similar means, all transforms fit about equally well.
    if square_root > identity and depth_variation > max(feature_variation, _MIN_DEPTH_VARIATION):
        return True
    if max(square_root, logarithm) <= identity + _MIN_LIKELIHOOD_GAIN:
        return False
    if logarithm > square_root:
        return True
    # The square root fits Poisson counts, and also intensities that were compressed already.
    # Only the counts have a variance near their mean.
    expected = np.outer(feature_totals, sample_totals) / feature_totals.sum()
    dispersion = np.nansum((values - expected) ** 2) / expected.sum()
    return is_integer and bool(dispersion < _MAX_POISSON_DISPERSION)


def _compute_box_cox_likelihood(values: FloatArray, power: float) -> float:
    """Return the log-likelihood per positive value of a Box-Cox transform, up to a constant.

    The transformed values are modeled as additive row and column effects, plus Laplace errors of
    one scale. Zeros are excluded, because they may mean "not detected".
    """
    is_positive = values > 0
    log_values = np.log(values[is_positive])
    log_values -= log_values.mean()  # A geometric mean of 1 makes the Jacobian 1.
    residuals = np.zeros(values.shape)
    residuals[is_positive] = np.expm1(power * log_values) / power if power else log_values
    for axis in (1, 0, 1):
        positive_counts = np.maximum(is_positive.sum(axis, keepdims=True), 1)
        residuals -= is_positive * residuals.sum(axis, keepdims=True) / positive_counts
    return -float(np.log(max(abs(residuals).sum() / len(log_values), 1e-9)))
