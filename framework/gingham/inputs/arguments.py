"""Conversion of the arguments of a Python call to the `input` section of a spec."""

from __future__ import annotations

import sys
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gingham.data.matrix import Matrix
from gingham.data.name_patterns import find_prefixed_annotations
from gingham.data.names import has_default_names
from gingham.errors import GinghamError, format_unknown_name, format_value
from gingham.inputs.covariates import COVARIATE_PREFIX, get_covariates
from gingham.inputs.sample_metadata import normalize_label
from gingham.inputs.settings import (
    METADATA_FIELDS,
    NO_GROUPS,
    find_sample_sheet,
    normalize_covariates,
)

if TYPE_CHECKING:
    import pandas as pd


def build_input_fields(
    data: Any, *, sample_sheet: Any = None, covariates: Any = None, **metadata: Any
) -> dict[str, Any]:
    """Return the fields of an `Input` for data without labels.

    Parameters
    ----------
    data : path or matrix-like
        A file name, or anything that `Matrix.of` accepts. The samples are its columns, unless the
        metadata names a column of a DataFrame.
    sample_sheet : path or DataFrame, optional
    covariates : optional
        As for `build_labeled_input_fields`.
    **metadata : str, sequence, mapping, Series or None
        `groups` and `batches`. A Series with a non-default index is matched by name.
    """
    metadata |= _split_covariates(covariates)
    for field, values in metadata.items():
        match_by_name = _is_pandas_instance(values, "Series") and not _is_default_index(
            values.index
        )
        metadata[field] = _to_builtin_values(values, field, match_by_name)
    if isinstance(data, str | PathLike):
        source: dict[str, Any] = {"path": Path(data)}
    elif _is_pandas_instance(data, "DataFrame") and any(
        isinstance(values, str) and values in data.columns for values in metadata.values()
    ):
        source = {"data": _convert_frame(data)}
    else:
        source = {"data": Matrix.of(data)}
    return source | _assemble_design_fields(sample_sheet, metadata)


def build_labeled_input_fields(
    data: Any, *, sample_sheet: Any = None, covariates: Any = None, **metadata: Any
) -> dict[str, Any]:
    """Return the fields of an `Input` for data with sample labels.

    Parameters
    ----------
    data : path, DataFrame or matrix-like
        A column of a DataFrame that is used as metadata is removed from the matrix.
    sample_sheet : path or DataFrame, optional
    covariates : optional
        A list of column names, a DataFrame, an array of shape (sample_count, covariate_count), a
        mapping from each name to its values, or one covariate in any form of `labels`.
    **metadata : str, sequence, mapping, Series or None
        `labels`, and optionally `groups` and `batches`. Each is a column name, a sample sheet, or
        one value per sample.
    """
    if metadata["labels"] is None:
        raise GinghamError(
            "select needs labels; pass one class per sample, a column name or a file name"
        )
    metadata |= _split_covariates(covariates)
    if not _is_pandas_instance(data, "DataFrame"):
        source = build_input_fields(data)
        has_names = "path" in source or not has_default_names(source["data"].row_names)
        for field, values in metadata.items():
            match_by_name = (
                has_names
                and _is_pandas_instance(values, "Series")
                and not _is_default_index(values.index)
            )
            metadata[field] = _to_builtin_values(values, field, match_by_name)
        return source | _assemble_design_fields(sample_sheet, metadata)
    if data.index.has_duplicates:
        raise GinghamError(
            f"the index has {format_value(data.index[data.index.duplicated()][0])} twice; make "
            "the sample names unique, for example with reset_index(drop=True), and pass "
            "replicates as groups"
        )
    metadata_columns, annotations = [], {}
    for field, values in metadata.items():
        if isinstance(values, str) and sample_sheet is None and not _is_setting(field, values):
            if values not in data.columns:
                raise GinghamError(
                    f"{field}: {format_unknown_name('column', values, map(str, data.columns))}"
                )
            values = data[values]
        if _is_pandas_instance(values, "DataFrame") and values.shape[1] == 1:
            values = values.iloc[:, 0]
        is_series = _is_pandas_instance(values, "Series")
        if is_series and values.name in data.columns and values.equals(data[values.name]):
            metadata_columns.append(values.name)
            # A panel finds the batches of new samples by the name of this column.
            name = str(values.name)
            if (
                field in ("groups", "batches")
                and sample_sheet is None
                and not _is_setting(field, name)
            ):
                annotations[name] = list(
                    map(normalize_label, _to_builtin_values(values, field, False))
                )
                metadata[field] = name
                continue
        match_by_name = is_series and _is_matched_by_name(values.index, data.index, field)
        metadata[field] = _to_builtin_values(values, field, match_by_name)
    frame = data.drop(columns=metadata_columns) if metadata_columns else data
    matrix = _convert_frame(frame)
    matrix = matrix.replace(row_annotations={**matrix.row_annotations, **annotations})
    return {"data": matrix} | _assemble_design_fields(sample_sheet, metadata)


def _is_setting(field: str, value: str) -> bool:
    """Return whether `value` is a file, or `groups="none"`, and thus not the name of a column."""
    return find_sample_sheet(value) is not None or (field, value) == ("groups", NO_GROUPS)


def _split_covariates(covariates: Any) -> dict[str, Any]:
    """Return each covariate in a form of `labels`, under the name of its annotation."""
    if covariates is None:
        return {}
    if _is_pandas_instance(covariates, "Series"):
        covariates = {covariates.name or "covariate": covariates}
    elif isinstance(covariates, np.ndarray | list | tuple) and np.ndim(covariates) == 2:
        columns = np.array(covariates, object).T
        covariates = {f"covariate {number}": column for number, column in enumerate(columns, 1)}
    elif not _is_pandas_instance(covariates, "DataFrame"):
        covariates = normalize_covariates(
            covariates.tolist() if hasattr(covariates, "tolist") else covariates
        )
    return {f"{COVARIATE_PREFIX}{name}": values for name, values in covariates.items()}


def _assemble_design_fields(sample_sheet: Any, metadata: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of `Input` for `sample_sheet` and for `metadata` by annotation name."""
    if _is_pandas_instance(sample_sheet, "DataFrame"):
        index = {str(sample_sheet.index.name or ""): sample_sheet.index.tolist()}
        sample_sheet = index | {
            str(name): _to_builtin_values(column, "sample_sheet", match_by_name=False)
            for name, column in sample_sheet.items()
        }
    fields = {field: metadata[field] for field in METADATA_FIELDS if field in metadata}
    return {"sample_sheet": sample_sheet, **fields, "covariates": get_covariates(metadata) or None}


def _convert_frame(frame: pd.DataFrame) -> Matrix:
    """Return `frame` as a matrix, in which columns without any number become annotations."""
    prefixed_names = find_prefixed_annotations(list(map(str, frame.columns)))
    text_columns = {
        name: [
            "" if is_missing else str(value)
            for value, is_missing in zip(column, column.isna(), strict=True)
        ]
        for name, column in frame.select_dtypes(exclude=["number", "bool"]).items()
        if (text_count := _count_text_values(column))
        and (text_count == column.count() or name in prefixed_names)
    }
    matrix = Matrix.of(frame.drop(columns=list(text_columns)) if text_columns else frame)
    notes = [
        f"The column {format_value(name)} is not numeric, and was treated as an annotation."
        for name in text_columns
    ]
    annotations = {str(name): values for name, values in text_columns.items()}
    return matrix.replace(row_annotations=annotations, notes=notes)


def _count_text_values(column: pd.Series[Any]) -> int:
    numbers = sys.modules["pandas"].to_numeric(column.astype(object), errors="coerce")
    return int(column.count() - numbers.count())


def _to_builtin_values(values: Any, field: str, match_by_name: bool) -> Any:
    """Convert a Series or array to a list, or to a dict by sample name if `match_by_name`."""
    if _is_pandas_instance(values, "Series"):
        items = values.astype(object).where(values.notna(), None).tolist()
        if match_by_name and values.index.has_duplicates:
            name = values.index[values.index.duplicated()][0]
            raise GinghamError(
                f"{field}: the index has {format_value(name)} twice; remove the duplicate"
            )
        return dict(zip(values.index, items, strict=True)) if match_by_name else items
    values = values.to_numpy() if _is_pandas_instance(values, "DataFrame") else values
    if getattr(values, "ndim", 1) == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if getattr(values, "ndim", 1) != 1:
        raise GinghamError(f"{field} has the shape {values.shape}; pass one value for each sample")
    return values.tolist() if hasattr(values, "tolist") else values


def _is_matched_by_name(index: pd.Index[Any], sample_index: pd.Index[Any], field: str) -> bool:
    """Return whether a Series is matched to the samples by its `index`, and not by position."""
    if index.equals(sample_index):
        return False
    has_default_index = _is_default_index(index) or _is_default_index(sample_index)
    if not has_default_index or len(index) != len(sample_index):
        return True
    if set(index) == set(sample_index):
        raise GinghamError(
            f"{field} has the index of data in another order, so the pairing is ambiguous; pass "
            f"{field}.loc[data.index] to match by index, or {field}.to_numpy() to match by position"
        )
    return False


def _is_default_index(index: pd.Index[Any]) -> bool:
    return list(index) == list(range(len(index)))


def _is_pandas_instance(value: object, class_name: str) -> bool:
    """Test for a pandas class without importing pandas."""
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], class_name))
