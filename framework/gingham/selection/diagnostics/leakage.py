"""The exclusion of columns that leak the labels: sample identifiers and label copies."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.data.matrix import Matrix
from gingham.data.name_patterns import expand_name_patterns
from gingham.errors import GinghamError, format_names, format_unknown_name, format_value
from gingham.folds.batch import ColumnMap
from gingham.folds.design import Design, encode_labels
from gingham.selection.diagnostics.identifiers import detect_identifier_columns
from gingham.selection.outcomes.classes import MAX_CLASSES
from gingham.selection.outcomes.permutation import LabelPermuter

# The labels affect an exclusion only through a match that some feature has with at most this
# probability under the null hypothesis. That bounds the effect on the test's error rate.
_MAX_CHANCE_MATCH_PROBABILITY = 0.005


def exclude_non_measurements(
    matrix: Matrix,
    keep_patterns: Iterable[str],
    notes: list[str],
    declared_names: Collection[str] | None = None,
) -> tuple[Matrix, list[str]]:
    """Set identifiers and label copies to NaN, so that the other features keep their indices.

    Parameters
    ----------
    matrix : Matrix of shape (sample_count, feature_count)
        It has the row annotation "labels", and optionally "groups" and "batches".
    keep_patterns : iterable of str
        Names or glob patterns of columns that are never excluded.
    notes : list of str
        Receives the excluded columns, if there are any.
    declared_names : collection of str, optional
        The columns to exclude. By default they are detected.

    Returns
    -------
    matrix : Matrix of shape (sample_count, feature_count)
        The input itself if nothing is excluded, and otherwise a dense copy.
    excluded_names : list of str
    """
    names, excluded_columns = matrix.column_names, list[int]()
    exempt_names = set(expand_name_patterns(keep_patterns, names))
    dense_matrix = matrix.to_dense_checked("selection")
    if declared_names is None:
        descriptions = "sample identifiers, run order or dates", "a copy of the labels"
        columns_by_content = dict(
            zip(descriptions, _find_non_measurements(dense_matrix), strict=True)
        )
    elif unknown_names := set(declared_names).difference(names):
        raise GinghamError(
            f"non_measurements: {format_unknown_name('column', min(unknown_names), names)}"
        )
    else:
        columns_by_content = {
            "no measurements": np.flatnonzero(np.isin(names, list(declared_names)))
        }
    for description, columns in columns_by_content.items():
        indices = sorted(
            index
            for index in set(columns.tolist()).difference(excluded_columns)
            if names[index] not in exempt_names
        )
        if 0 < len(indices) < len(names) - len(excluded_columns):
            excluded_columns += indices
            notes.append(
                f"The column(s) {_format_columns(matrix, indices)} contain {description}, and were "
                "not used as features; list a column in keep to use it."
            )
    if excluded_columns:
        values = dense_matrix.device_values.copy()
        values[:, excluded_columns] = np.nan
        matrix = dense_matrix.replace(values=values)
    return matrix, [names[index] for index in excluded_columns]


def create_masking_stages(matrix: Matrix) -> list[ColumnMap]:
    """Return the stage that sets the entirely missing columns of `matrix` to NaN in new samples.

    Without it, an excluded column of a new sample would enter that sample's normalization.

    Parameters
    ----------
    matrix : Matrix of shape (sample_count, feature_count)

    Returns
    -------
    list of ColumnMap
        Empty if every column has a value.
    """
    columns = np.flatnonzero(np.isnan(matrix.get_submatrix(slice(1))[0]))
    columns = columns[np.isnan(matrix.get_submatrix(columns=columns)).all(axis=0)]
    if not len(columns):
        return []
    masking_map = ColumnMap(*np.tile([[np.nan], [0], [1]], matrix.shape[1]))
    masking_map.factor[columns] = np.nan
    return [masking_map]


def detect_label_leakage(matrix: Matrix, design: Design) -> str | None:
    """Detect remaining features that differ between classes and are constant within each class.

    These are the label copies that the user kept, or that may match the labels by chance.

    Parameters
    ----------
    matrix : Matrix of shape (sample_count, feature_count)
    design : Design

    Returns
    -------
    str or None
        A warning that names the features, or None if there are none.
    """
    if not len(label_copies := _find_label_copies(matrix, design)[0]):
        return None
    return (
        f"{_format_columns(matrix, label_copies.tolist(), 5)} is constant within each class, so it "
        "may be a copy of the labels (label leakage). Unless it was measured without knowledge of "
        "the labels, this result is invalid; remove that column."
    )


def _find_non_measurements(matrix: Matrix) -> tuple[IntArray, IntArray]:
    """Find the identifier columns and the label copies. The labels may be missing or invalid."""
    labels = [label.casefold() for label in matrix.row_annotations["labels"]]
    if not 2 <= len(set(labels) - {""}) <= min(MAX_CLASSES, len(labels) / 2):
        return detect_identifier_columns(matrix), np.empty(0, np.intp)
    labeled = matrix.replace(row_annotations={**matrix.row_annotations, "labels": labels})
    labeled = labeled.take(np.flatnonzero(list(map(bool, labels))), np.arange(matrix.shape[1]))
    design = Design.from_matrix(labeled)
    # The probability that a random feature separates the classes is that of a chance label match.
    log_probability = _compute_log_match_probability(design, tuple(range(len(design.class_names))))
    is_informative = matrix.shape[1] * math.exp(log_probability) <= _MAX_CHANCE_MATCH_PROBABILITY
    return (
        detect_identifier_columns(
            matrix, encode_labels(labels, [""]) - 1 if is_informative else None
        ),
        _find_significant_label_copies(labeled, design),
    )


def _find_significant_label_copies(matrix: Matrix, design: Design) -> IntArray:
    """Find the label copies that chance does not explain, given the number of discrete features."""
    columns, class_constants = _find_label_copies(matrix, design)
    if not len(columns):
        return columns
    increments = np.diff(np.sort(matrix.values, axis=0), axis=0)
    level_counts = 1 + (increments > 0).sum(axis=0)
    discrete_count = ((level_counts > 1) & (level_counts <= len(design.class_names))).sum()
    partitions = [tuple(encode_labels(constants).tolist()) for constants in class_constants.T]
    log_probabilities = {
        partition: _compute_log_match_probability(design, partition)
        for partition in set(partitions)
    }
    observed_fractions = 1 - np.isnan(matrix.get_submatrix(columns=columns)).mean(axis=0)
    expected_counts = discrete_count * np.exp(
        observed_fractions * [log_probabilities[partition] for partition in partitions]
    )
    return columns[expected_counts <= _MAX_CHANCE_MATCH_PROBABILITY]


def _compute_log_match_probability(design: Design, class_levels: tuple[int, ...]) -> float:
    """Bound the log probability that a permuted feature is constant within each class.

    `class_levels` contains the code of the feature's value in each class.
    """
    log_assignment_count = math.lgamma(len(class_levels) + 1) - sum(
        math.lgamma(count + 1) for count in Counter(class_levels).values()
    )
    merged_design = replace(
        design,
        class_names=list(map(str, range(max(class_levels) + 1))),
        labels=np.array(class_levels)[design.labels],
    )
    return min(0, log_assignment_count - LabelPermuter(merged_design).log_labeling_count)


def _find_label_copies(matrix: Matrix, design: Design) -> tuple[IntArray, FloatArray]:
    """Find the columns that differ between classes and are constant within each class.

    Returns their indices, and their values with shape (class_count, copy_count).
    """
    class_rows = [
        np.flatnonzero(design.labels == label) for label in range(len(design.class_names))
    ]
    # A few rows exclude nearly all features. A missing value excludes none.
    within_ranges, between_ranges = (
        np.ptp(matrix.get_submatrix(rows), axis=0)
        for rows in (class_rows[0][:4], np.array([rows[0] for rows in class_rows]))
    )
    candidates = np.flatnonzero(~(within_ranges > 0) & (between_ranges != 0))
    class_constants = np.empty((len(class_rows), len(candidates)))
    for constants, rows in zip(class_constants, class_rows, strict=True):
        values = matrix.get_submatrix(rows, candidates)
        minima = np.fmin.reduce(values, axis=0)
        is_constant = (minima == np.fmax.reduce(values, axis=0)) & (
            np.isnan(values).mean(axis=0) < 0.5
        )
        constants[:] = np.where(is_constant, minima, np.nan)
    is_copy = np.ptp(class_constants, axis=0) > 0
    return candidates[is_copy], class_constants[:, is_copy]


def _format_columns(matrix: Matrix, columns: list[int], max_count: int = 12) -> str:
    return format_names((format_value(matrix.column_names[index]) for index in columns), max_count)
