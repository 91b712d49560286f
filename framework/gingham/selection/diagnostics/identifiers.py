"""The detection of columns that number or date the samples, from their names and values.

A measurement is a random draw: its integer values have ties where they are dense, and thin out in
the tails. Assigned numbers have no ties, and fill their range evenly. All evidence is in natural
logarithms of likelihood ratios or odds.
"""

import math
import re

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.data.matrix import Matrix

_SUFFIX = r"(id|no|nr|num|number|#|code|key|index|idx|order|seq|sequence)"
# These patterns match the lowercase words of a name, joined by single spaces.
_IDENTIFIER_NAME = re.compile(
    r"(.* )?(id|identifier|uu?id|mrn|barcode|accession)( (no|nr|num|number|#))?|id [a-z ]+"
    r"|index|idx|order|unnamed \d+|level 0"
    rf"|(sample|subject|subj|patient|donor|participant|animal|case|specimen|record) ?{_SUFFIX}?"
    r"|(.* )?(sample|subject|subj|patient|pat|pt|donor|participant|animal|mouse|case|specimen"
    r"|record|rec|row|run|injection|inj|acquisition|measurement|processing|enroll?ment|study|lab"
    rf"|hospital|chart|serial|tube|vial|well|plate|slide|array|chip|batch|scan|file) ?{_SUFFIX}"
)
# These can also name a measurement, such as nitric oxide or the fly genes run and row.
_AMBIGUOUS_NAME = re.compile(rf"|run|row|serial|injection|ref|{_SUFFIX}")
_DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp|dob)( .*)?")
_MEASUREMENT_NAME = re.compile(
    r"(.* )?(age|counts?|reads|weight|height|level|score|conc(entration)?|intensity|volume|marker"
    r"|days|months|years|[mnpu]?(g|mol) [dmu]?l)( .*)?"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|#|[^\W_]+")

_SCREENING_ROW_COUNT = 64
_BLOCK_ELEMENT_COUNT = 500_000
_MIN_DISTINCT_COUNT = 8  # Fewer values are no evidence without an identifier's name.
_MAX_OUTLIER_COUNT = 3  # A property of more columns is typical of the table's measurements.
_MIN_DATE = 10_000  # Days since 1900, 1960 or 1970, YYYYMMDD and Unix times are all larger.
_MAX_DATE_VARIATION = 0.04  # The coefficient of variation of Unix times over seven years.
_MAX_SMALL_VALUE = 150  # Ages, scores and percentages are often uniform integers below this.
_NEIGHBOR_DISTANCE = 4
_TIE_PENALTY = 4
_MIN_TIE_EVIDENCE = 7


def detect_identifier_columns(matrix: Matrix, labels: IntArray | None = None) -> IntArray:
    """Find the columns of record numbers, run order and dates.

    Parameters
    ----------
    matrix : Matrix of shape (sample_count, feature_count)
        A dense matrix.
    labels : IntArray of shape (sample_count,), optional
        Class codes from 0, or -1 for no label. They affect only columns that separate the classes
        completely, so pass them only if that is improbable by chance.

    Returns
    -------
    IntArray of shape (identifier_count,)
        Column indices in ascending order.
    """
    row_count, column_count = matrix.shape
    sampled_rows = np.linspace(0, row_count - 1, min(row_count, _SCREENING_ROW_COUNT))
    sample = np.sort(matrix.get_submatrix(sampled_rows.round().astype(np.intp)), axis=0)
    distinct_counts = 1 + (np.diff(sample, axis=0) > 0).sum(axis=0)
    is_integer = _is_integer(sample) & (distinct_counts > 1)

    names = matrix.column_names
    dates = [
        index
        for index in np.flatnonzero((sample[0] >= _MIN_DATE) & (distinct_counts > 1)).tolist()
        if _DATE_NAME.fullmatch(_normalize_name(names[index]))
    ]
    integer_columns = np.flatnonzero(is_integer & (distinct_counts > 3))
    named_columns = [
        index
        for index in integer_columns.tolist()
        if not names[index][-1:].isdigit() or names[index].startswith(("Unnamed", "level"))
        if _IDENTIFIER_NAME.fullmatch(_normalize_name(names[index]))
    ]
    inferred_columns = _infer_from_values(matrix, labels, sample, is_integer, distinct_counts)
    # In a table of ranks, for example, every feature has the values of a record number.
    if len(inferred_columns) > max(_MAX_OUTLIER_COUNT, column_count / 4):
        inferred_columns = []
    candidates = np.array(sorted({*named_columns, *inferred_columns}), np.intp)
    candidates = candidates[_is_integer(matrix.get_submatrix(columns=candidates))]
    return np.union1d(candidates, np.array(dates, np.intp))


def _infer_from_values(
    matrix: Matrix,
    labels: IntArray | None,
    sample: FloatArray,
    is_integer: BoolArray,
    distinct_counts: IntArray,
) -> list[int]:
    """Find the integer columns whose values are assigned numbers rather than measurements.

    `sample` is a subset of the rows, sorted within each column, and `distinct_counts` its
    number of distinct values per column.
    """
    observed_counts = (~np.isnan(sample)).sum(axis=0)
    is_observed = observed_counts >= max(_MIN_DISTINCT_COUNT, len(sample) / 2)
    columns = np.flatnonzero(is_integer & is_observed & (sample[0] >= 0))
    if not len(columns):
        return []
    sample, distinct_counts = sample[:, columns].astype(float), distinct_counts[columns]
    means, deviations = np.nanmean(sample, axis=0), np.nanstd(sample, axis=0)
    is_atypical = _is_atypical(deviations / means, distinct_counts, matrix.shape[1])
    is_date = is_atypical & (sample[0] >= _MIN_DATE) & (deviations < _MAX_DATE_VARIATION * means)
    identifiers = [
        index
        for index in columns[is_date].tolist()
        if not _MEASUREMENT_NAME.fullmatch(_normalize_name(matrix.column_names[index]))
    ]

    # Replicates repeat an identifier, but rarely within a sparse subset of the rows.
    min_distinct_count = max(_MIN_DISTINCT_COUNT, min(len(sample) / 2, matrix.shape[0] / 12))
    candidates = np.flatnonzero(distinct_counts >= min_distinct_count)
    log_column_count, block_size = math.log(len(columns)), _BLOCK_ELEMENT_COUNT // matrix.shape[0]
    is_isolated = _is_isolated(np.log(means))
    for start in range(0, len(candidates), block_size + 1):
        block = candidates[start : start + block_size + 1]
        values = matrix.get_submatrix(columns=columns[block]).T.astype(float, order="C")
        indices, distinct_values, tie_counts = _find_nearly_unique_rows(values)
        block, counts = block[indices], (~np.isnan(distinct_values)).sum(axis=1)
        tie_evidence = _compute_tie_evidence(distinct_values, counts) - _TIE_PENALTY * tie_counts
        # A table can be sorted by a measurement too, so its order only cancels the multiplicity.
        order_evidence = _compute_order_evidence(values[indices], counts) - log_column_count
        is_counter = tie_evidence + np.minimum(order_evidence, 2) > _MIN_TIE_EVIDENCE
        identifiers += columns[block[is_counter]].tolist()

        # Uniformity is evidence only in a column that already differs from the other features.
        is_sorted, is_separating = order_evidence > 3, _is_separating(values[indices], labels)
        is_distinctive = is_sorted | is_separating | is_atypical[block] | is_isolated[block]
        for index in np.flatnonzero(is_distinctive & ~is_counter).tolist():
            column, numbers = int(columns[block[index]]), distinct_values[index, : counts[index]]
            log_odds = (
                _compute_name_evidence(matrix.column_names, column)
                + (0 if is_atypical[block[index]] else -3 + is_sorted[index])
                + 0.5 * is_sorted[index]
                - 7 * (numbers[-1] < _MAX_SMALL_VALUE)
                + tie_evidence[index]
            )
            splits = None
            if labels is not None and is_separating[index]:
                column_values = values[indices[index]]
                minima = [np.nanmin(column_values[labels == label]) for label in set(labels) - {-1}]
                splits = np.searchsorted(numbers, sorted(minima)[1:]).tolist()
                log_odds -= math.log(is_separating.sum())
            if log_odds + min(_compute_uniformity_evidence(numbers, splits), 8) > 0:
                identifiers.append(column)
    return identifiers


def _normalize_name(name: str) -> str:
    """Return the lowercase words of `name`. Digits stay attached, so the gene ID1 is one word."""
    return " ".join(_WORD.findall(name)).lower()


def _compute_name_evidence(names: list[str], column: int) -> float:
    """Return the evidence for an identifier in a name that is not conclusive by itself."""
    name = names[column]
    if _AMBIGUOUS_NAME.fullmatch(words := _normalize_name(name)):
        return 4
    stem = name.rstrip("0123456789")
    is_in_series = 0 < len(stem) < len(name) and (
        2 * sum(feature.rstrip("0123456789") == stem for feature in names) > len(names)
    )
    return -8 if _MEASUREMENT_NAME.fullmatch(words) else -3 * is_in_series


def _is_integer(values: FloatArray) -> BoolArray:
    """Return whether each column contains only integers and missing values."""
    return np.asarray(~(values > np.floor(values)).any(axis=0))


def _is_atypical(
    variations: FloatArray, distinct_counts: IntArray, feature_count: int
) -> BoolArray:
    """Return whether each integer column is of another kind than the table's measurements.

    Either integers are rare in the table, or its coefficient of variation in `variations` is far
    below that of the other integer columns.
    """
    multivalued_count = (distinct_counts >= _MIN_DISTINCT_COUNT).sum()
    if multivalued_count <= min(2 * _MAX_OUTLIER_COUNT, feature_count / 3):
        return np.ones(len(variations), bool)
    reference = np.sort(variations)[min(_MAX_OUTLIER_COUNT, len(variations) - 1)]
    return np.asarray(5 * variations < reference)


def _is_isolated(log_means: FloatArray) -> BoolArray:
    """Return whether few columns have a mean within a factor of 3 of each column's."""
    bounds = np.searchsorted(np.sort(log_means), log_means + np.array([[-1], [1]]) * math.log(3))
    return np.asarray(bounds[1] - bounds[0] <= _MAX_OUTLIER_COUNT)


def _is_separating(values: FloatArray, labels: IntArray | None) -> BoolArray:
    """Return whether the classes occupy disjoint ranges in each row of `values`."""
    if labels is None:
        return np.zeros(len(values), bool)
    class_values = [values[:, labels == label] for label in range(labels.max() + 1)]
    minima, maxima = (
        np.sort([extremum.reduce(subset, axis=1) for subset in class_values], axis=0)
        for extremum in (np.fmin, np.fmax)
    )
    return np.asarray((maxima[:-1] < minima[1:]).all(axis=0) & (minima < maxima).all(axis=0))


def _find_nearly_unique_rows(values: FloatArray) -> tuple[IntArray, FloatArray, IntArray]:
    """Find the rows of `values` that have few ties.

    Returns their indices, their sorted distinct values padded with NaN, and their numbers of ties.
    Values that all repeat equally often identify sets of replicates, and count as untied.
    """
    ordered = np.sort(values, axis=1)
    is_repeat = np.zeros(ordered.shape, bool)
    is_repeat[:, 1:] = ordered[:, 1:] == ordered[:, :-1]
    observed_counts, tie_counts = (~np.isnan(ordered)).sum(axis=1), is_repeat.sum(axis=1)
    distinct_counts = observed_counts - tie_counts
    periods, remainders = np.divmod(observed_counts, distinct_counts)
    indices = np.flatnonzero((remainders == 0) & (periods > 1))
    is_first = np.arange(ordered.shape[1]) % periods[indices, None] == 0
    tie_counts[indices[~(is_repeat[indices] & is_first).any(axis=1)]] = 0
    indices = np.flatnonzero(_TIE_PENALTY * tie_counts < distinct_counts)
    distinct_values = np.sort(np.where(is_repeat[indices], np.nan, ordered[indices]), axis=1)
    return indices, distinct_values, tie_counts[indices]


def _compute_tie_evidence(distinct_values: FloatArray, counts: IntArray) -> FloatArray:
    """Return -log of the probability that independent integers this dense have no tie.

    This is the larger of two estimates for each row of `distinct_values`. The birthday problem
    bounds it over the whole range. The local estimate also detects separate blocks of numbers: a
    smooth distribution has half as many pairs at distance 0 as at any other small distance.
    """
    spans = np.fmax.reduce(distinct_values, axis=1) - distinct_values[:, 0] + 1
    ranks = np.arange(distinct_values.shape[1])
    occupied_fractions = np.where(ranks < counts[:, None], ranks / spans[:, None], 0)
    neighbor_counts = sum(
        (distinct_values[:, lag:] - distinct_values[:, :-lag] <= _NEIGHBOR_DISTANCE).sum(axis=1)
        for lag in range(1, _NEIGHBOR_DISTANCE + 1)
    )
    # Non-integers outside the screened rows can fill a span, and are rejected afterwards.
    birthday_evidence = -np.log1p(-np.minimum(occupied_fractions, 0.999)).sum(axis=1)
    return np.asarray(np.maximum(birthday_evidence, neighbor_counts / (2 * _NEIGHBOR_DISTANCE)))


def _compute_order_evidence(values: FloatArray, counts: IntArray) -> FloatArray:
    """Return -log of the probability that a random order has as few monotone runs as each row.

    At most `run_count ** count` of the `count!` orders have that few runs.
    """
    increments = np.diff(values, axis=1)
    run_counts = 1 + np.minimum((increments < 0).sum(axis=1), (increments > 0).sum(axis=1))
    # A missing value may hide the end of a run.
    run_counts += np.isnan(increments).sum(axis=1) // 4
    log_factorials = np.log(np.arange(1, values.shape[1] + 1)).cumsum()
    return np.asarray(np.maximum(log_factorials[counts - 1] - counts * np.log(run_counts), 0))


def _compute_uniformity_evidence(numbers: FloatArray, class_splits: list[int] | None) -> float:
    """Return the log Bayes factor of uniform against normal or log-normal sorted `numbers`.

    Each model has one component or several: an identifier may have one block of numbers per class,
    and a marker one mode per class. The components meet at the largest gap, or at the indices
    `class_splits` if the classes occupy disjoint ranges. One component explains such ranges only
    for an identifier. Locations and log scales have flat priors, under which the marginal
    likelihoods have closed forms.
    """
    count, likelihoods = len(numbers), []
    for compute_likelihood, values, log_jacobian in (
        (_compute_uniform_likelihood, numbers, 0),
        (_compute_normal_likelihood, numbers, 0),
        (_compute_normal_likelihood, np.log1p(numbers), -np.log1p(numbers)[1:].sum()),
    ):
        components = np.split(values, class_splits or [3 + int(np.diff(values)[2:-2].argmax())])
        # Each further component is penalized for its weight, location, scale and memberships.
        likelihood = (
            sum(compute_likelihood(subset) + math.lgamma(len(subset) + 1) for subset in components)
            - math.lgamma(count + 1)
            - (len(components) - 1) * math.log(5 * (count + 1) * np.ptp(values))
        )
        if class_splits is None or compute_likelihood is _compute_uniform_likelihood:
            boundary_penalty = len(class_splits or ()) * math.log(count)
            likelihood = max(likelihood, compute_likelihood(values) - boundary_penalty)
        likelihoods.append(likelihood + log_jacobian)
    return float(likelihoods[0] - max(likelihoods[1:]))


def _compute_uniform_likelihood(values: FloatArray) -> float:
    count = len(values)
    return -(count - 1) * math.log(np.ptp(values)) - math.log(count * (count - 1))


def _compute_normal_likelihood(values: FloatArray) -> float:
    count, exponent = len(values), (len(values) - 1) / 2
    log_squares = math.log(math.pi * count * values.var())
    return math.lgamma(exponent) - exponent * log_squares - math.log(4 * count) / 2
