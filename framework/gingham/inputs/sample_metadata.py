"""Matching of labels, groups, batches and covariates to the rows or columns of an input."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gingham.data.matrix import Matrix
from gingham.data.names import has_default_names
from gingham.errors import GinghamError, format_names, format_unknown_name, format_value
from gingham.inputs.covariates import COVARIATE_PREFIX, parse_number
from gingham.inputs.sample_sheets import SampleSheet, read_sample_sheet
from gingham.inputs.settings import (
    FILE_REFERENCE_PATTERN,
    Input,
    find_sample_sheet,
)

# "None" and "-" are not included, because real classes have those names.
_MISSING_TOKENS = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null", "?", "."})
_INTEGRAL_FLOAT_PATTERN = re.compile(r"-?\d+\.0")


def list_metadata_columns(source: Input) -> list[str]:
    """Return the names of the columns, rows or annotations that `source` uses as metadata."""
    column_names = {
        key: value
        for key, value in source.metadata.items()
        if isinstance(value, str) and not find_sample_sheet(value)
    }
    for key, name in column_names.items():
        if FILE_REFERENCE_PATTERN.fullmatch(name):
            raise GinghamError(
                f"{_get_field_name(key)}: there is no file {format_value(name)}; correct its path"
            )
    return list(dict.fromkeys(column_names.values()))


def join_sample_sheet(matrix: Matrix, sheet: SampleSheet, has_labels: bool) -> Matrix:
    """Return `matrix` with the columns of `sheet` as annotations of the axis that it names.

    That axis becomes `matrix.samples`. A feature that repeats a column of the sheet, in name and
    values, is removed from the data. If both axes match, as numbered ones can, the samples are the
    rows if `has_labels`, and otherwise the columns.
    """
    columns = sheet.read_columns(dict.fromkeys(_list_names(matrix)))
    sample_names = next(iter(columns.values()), {})
    is_transposed = _are_samples_in_columns(matrix, sample_names, "sample_sheet", not has_labels)
    names = matrix.column_names if is_transposed else matrix.row_names
    annotations = {
        name: _align_values(values, names, "sample_sheet") for name, values in columns.items()
    }
    notes = list(matrix.notes)
    if unmatched_names := [name for name in names if name not in sample_names]:
        notes.append(
            f"The sample sheet lacks {len(unmatched_names)} sample(s): "
            f"{format_names(unmatched_names, 5)}."
        )
    if copies := _find_copied_features(matrix, annotations, is_transposed):
        notes.append(f"Columns of the sample sheet are not features: {format_names(copies)}.")
        matrix = (
            matrix.transpose().set_aside(copies).transpose()
            if is_transposed
            else matrix.set_aside(copies)
        )
    if is_transposed:
        joined_annotations = {**matrix.column_annotations, **annotations}
        return matrix.replace(column_annotations=joined_annotations, samples="columns", notes=notes)
    joined_annotations = {**matrix.row_annotations, **annotations}
    return matrix.replace(row_annotations=joined_annotations, samples="rows", notes=notes)


def _find_copied_features(
    matrix: Matrix, annotations: Mapping[str, list[str]], is_transposed: bool
) -> list[str]:
    """Return the features that have the name and the values of an annotation.

    The values are compared too, because a sheet can name a column after a gene, as in TP53 status.
    """
    feature_names = matrix.row_names if is_transposed else matrix.column_names
    samples, copies = np.arange(matrix.shape[is_transposed]), []
    for index, name in enumerate(feature_names):
        if name in annotations:
            indices = (
                (np.array([index]), samples) if is_transposed else (samples, np.array([index]))
            )
            values = matrix.take(*indices).to_dense().values.ravel()
            expected = np.array(list(map(parse_number, annotations[name])))
            is_comparable = ~np.isnan(expected + values)
            if is_comparable.any() and np.allclose(
                values[is_comparable], expected[is_comparable], 1e-3, 0
            ):
                copies.append(name)
    return copies


def infer_sample_axis(matrix: Matrix, source: Input) -> Matrix:
    """Return an unlabeled `matrix` with `samples="rows"` if its metadata describes the rows."""
    for key, value in source.metadata.items():
        if key == "groups" or matrix.samples or source.transpose:
            continue
        if isinstance(value, str) and not find_sample_sheet(value):
            is_in_rows = value in matrix.row_annotations.keys() - matrix.column_annotations
        else:
            values = _resolve_values(value, {}, _list_names(matrix), key)
            is_by_name = isinstance(values, Mapping)
            is_in_rows = is_by_name and not _are_samples_in_columns(
                matrix, values, key, default=True
            )
        return matrix.replace(samples="rows") if is_in_rows else matrix
    return matrix


def attach_column_metadata(matrix: Matrix, source: Input) -> Matrix:
    """Return an unlabeled `matrix` with its groups, batches and covariates as column annotations.

    Parameters
    ----------
    matrix : Matrix
        With samples in columns.
    source : Input
    """
    names, metadata = matrix.column_names, {}
    for key, value in source.metadata.items():
        field = _get_field_name(key)
        if (
            isinstance(value, str)
            and value in matrix.row_annotations.keys() - matrix.column_annotations
        ):
            raise GinghamError(
                f"{field}: {format_value(value)} has one value per row, but the samples are the "
                "columns; transpose the data, or pass one value per column"
            )
        values = _resolve_values(value, matrix.column_annotations, names, field)
        metadata[key] = _align_values(values, names, field)
    # An annotation of the file that is named "batches" must not be used as that setting.
    annotations = {
        key: values for key, values in matrix.column_annotations.items() if key != "batches"
    }
    return matrix.replace(column_annotations={**annotations, **metadata})


def check_column_metadata(matrix: Matrix, source: Input) -> None:
    """Raise if a column of `matrix` lacks the group or batch that `source` requires."""
    for field, noun in ("groups", "group"), ("batches", "batch"):
        values = matrix.column_annotations.get(field, ()) if field in source.metadata else ()
        if "" in values:
            name = format_value(matrix.column_names[list(values).index("")])
            raise GinghamError(f"{field}: the column {name} has no {noun}; assign one")


def attach_sample_metadata(matrix: Matrix, source: Input) -> Matrix:
    """Return `matrix` with samples in rows, and their metadata as the only row annotations.

    Parameters
    ----------
    matrix : Matrix
        It is transposed if the labels describe its columns.
    source : Input
        The input settings, with `labels` and optionally `groups`, `batches` and `covariates`.
    """
    metadata = source.metadata
    names = _list_names(matrix) if any(isinstance(v, str) for v in metadata.values()) else []
    annotations = {**matrix.column_annotations, **matrix.row_annotations}
    labels = _resolve_values(source.labels, annotations, names, "labels")
    if reason := _get_transpose_reason(matrix, source.labels, labels):
        if source.transpose:
            raise GinghamError(
                f"labels: after transpose, {reason.lower()}, but the samples must be the rows; "
                "omit transpose"
            )
        note = f"{reason}, so the columns were used as the samples."
        matrix = matrix.transpose().replace(notes=[*matrix.notes, note])
    aligned = {}
    for key, value in metadata.items():
        field = _get_field_name(key)
        values = (
            labels
            if key == "labels"
            else _resolve_values(value, matrix.row_annotations, names, field)
        )
        aligned[key] = _align_values(values, matrix.row_names, field)
    is_keyed_by_index = isinstance(labels, Mapping) and has_default_names(matrix.row_names)
    if is_keyed_by_index and "0" not in labels and all(aligned["labels"][1:]):
        raise GinghamError(
            "labels: the keys are 1-based indices, but the data has no sample names; "
            "add a column of sample names to the data"
        )
    hints = (
        [] if "groups" in aligned else _suggest_groups(matrix.row_annotations, aligned["labels"])
    )
    return matrix.replace(row_annotations=aligned, samples="rows", notes=[*matrix.notes, *hints])


def _list_names(matrix: Matrix) -> list[str]:
    """Return all row and column names, starting with two of each as examples for messages."""
    row_names, column_names = matrix.row_names, matrix.column_names
    return list(dict.fromkeys([*row_names[:2], *column_names[:2], *row_names, *column_names]))


def _get_field_name(key: str) -> str:
    """Return the `Input` field of the annotation `key`, for messages."""
    return "covariates" if key.startswith(COVARIATE_PREFIX) else key


def _are_samples_in_columns(
    matrix: Matrix, sample_names: Mapping[str, object], field: str, default: bool = False
) -> bool:
    """Return whether `sample_names` match the columns better than the rows; `default` if tied."""
    # Both axes may be numbered, so compare their Jaccard overlaps with the sample names.
    row_overlap, column_overlap = (
        len(sample_names.keys() & names) / len(sample_names.keys() | names)
        for names in (matrix.row_names, matrix.column_names)
    )
    if not row_overlap and not column_overlap:
        raise GinghamError(
            f"{_get_field_name(field)}: no name matches a sample of the data "
            f"({format_names(_list_names(matrix), 4)}); use the same names as the data"
        )
    if (
        row_overlap
        and column_overlap
        and (matrix.samples or has_default_names(matrix.column_names))
    ):
        return matrix.samples == "columns" if matrix.samples else default
    return default if row_overlap == column_overlap else column_overlap > row_overlap


def _get_transpose_reason(matrix: Matrix, raw_labels: Any, labels: Any) -> str | None:
    """Return the evidence that the samples are the columns, or None if they are the rows."""
    if isinstance(labels, Mapping):
        is_transposed = _are_samples_in_columns(matrix, labels, "labels")
        return "The labels name the columns" if is_transposed else None
    if isinstance(raw_labels, str) and not find_sample_sheet(raw_labels):
        return None if raw_labels in matrix.row_annotations else "The labels annotate the columns"
    may_be_transposed = matrix.samples == "columns" or (
        isinstance(raw_labels, str) and not matrix.samples
    )
    return (
        "There is a label for each column"
        if may_be_transposed and len(labels) == matrix.shape[1]
        else None
    )


def _suggest_groups(annotations: Mapping[str, Any], labels: list[str]) -> list[str]:
    """Return a note for each annotation that resembles subject IDs.

    Such an annotation has many distinct values, which repeat a few times within one class.
    """
    return [
        f"The column {format_value(name)} looks like groups. If equal values mark samples of one "
        "subject, pass it as groups; otherwise the performance is overestimated."
        for name, values in annotations.items()
        if max(4, len(set(labels)), len(values) / 8) < len(set(values)) < 0.9 * len(values)
        and len(set(zip(values, labels, strict=True))) == len(set(values))
    ]


def normalize_label(value: object) -> str:
    """Return `value` as a string that is the same for 1 and 1.0, and empty for a missing value."""
    text = "" if value is None else str(value).strip()
    if text.lower() in _MISSING_TOKENS:
        return ""
    return text[:-2] if _INTEGRAL_FLOAT_PATTERN.fullmatch(text) else text


def _resolve_values(
    raw_value: Any, annotations: Mapping[str, Any], names: Collection[str], field: str
) -> Any:
    """Return the values of the sample sheet or annotation that `raw_value` names, if a string."""
    if not isinstance(raw_value, str):
        return raw_value
    if sheet := find_sample_sheet(raw_value):
        return read_sample_sheet(Path(sheet[0]), sheet[1], dict.fromkeys(names), field)
    if raw_value not in annotations:
        raise GinghamError(
            f"{field}: {format_unknown_name('column', raw_value, annotations or names)}"
        )
    return annotations[raw_value]


def _align_values(
    values: Sequence[Any] | Mapping[str, Any], names: list[str], field: str
) -> list[str]:
    """Return one normalized string for each of `names`, in their order."""
    if isinstance(values, Mapping):
        values = [values.get(name) for name in names]
    if len(values) != len(names):
        raise GinghamError(
            f"{field} has {len(values)} values but data has {len(names)} samples; pass one value "
            "per sample, or transpose the data if its samples are on the other axis"
        )
    strings = [value if value is None else str(value) for value in values]
    normalized = {string: normalize_label(string) for string in set(strings)}  # Most values repeat.
    return [normalized[string] for string in strings]
