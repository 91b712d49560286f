"""The batches and covariates of new samples, from arguments, a sample sheet or the data."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import ValidationError

from gingham.data.matrix import Matrix
from gingham.errors import GinghamError, format_names, format_value
from gingham.inputs.arguments import build_labeled_input_fields
from gingham.inputs.loading import load_input
from gingham.inputs.sample_metadata import list_metadata_columns
from gingham.inputs.sample_sheets import SampleSheet
from gingham.inputs.settings import Input
from gingham.selection.adjustment.design_encoder import DesignEncoder

if TYPE_CHECKING:
    import pandas as pd


def resolve_metadata(
    samples: Matrix | pd.DataFrame,
    encoder: DesignEncoder,
    batches: Any,
    covariates: Any,
    sample_sheet: Any,
) -> dict[str, list[str]]:
    """Match the metadata that a panel is adjusted for to new samples.

    Parameters
    ----------
    samples : Matrix or DataFrame
        The new samples, in rows.
    encoder : DesignEncoder
        Supplies the training names. A variable that no argument specifies is the column of that
        name in `sample_sheet` or `samples`, if there is one.
    batches, covariates, sample_sheet
        As for `gingham.select`, or None. Covariates without any training name are matched by
        position.

    Returns
    -------
    dict of str to list of str
        Those of "batches" and "covariate:NAME" that are available, with one value per sample.

    Raises
    ------
    GinghamError
        If an argument cannot be matched to the samples, or to the training covariates.
    """
    sample_names = (
        samples.row_names if isinstance(samples, Matrix) else list(map(str, samples.index))
    )
    has_unique_names = len(set(sample_names)) == len(sample_names)
    # Only the names and annotations matter, so one constant column replaces the features.
    matrix = Matrix(
        np.zeros((len(sample_names), 1)),
        sample_names if has_unique_names else None,
        ["(value)"],
        samples="rows",
    )
    fields = build_labeled_input_fields(
        matrix,
        labels=["unlabeled"] * len(sample_names),
        batches=batches,
        covariates=covariates,
        sample_sheet=sample_sheet,
    )
    try:
        source = Input(**fields).resolve_paths(Path())
    except ValidationError as error:
        raise GinghamError(
            f"{error.errors()[0]['loc'][0]} has an unsupported type; pass it as for select"
        ) from error
    covariate_values = _rename_covariates(source.covariates or {}, encoder.covariate_names)
    training_columns = [*filter(None, [encoder.batch_column]), *encoder.covariate_names]
    requested_columns = list_metadata_columns(source)
    column_names = {*training_columns, *requested_columns}
    annotations = _extract_columns(samples, column_names)
    sheet = None if source.sample_sheet is None else SampleSheet(source.sample_sheet)
    available = {
        name for name in column_names if name in annotations or (sheet and sheet.has_column(name))
    }
    if unknown_names := sorted(set(requested_columns) - available):
        raise GinghamError(
            f"unknown column {format_value(unknown_names[0])}; pass batches and covariates as "
            "columns of data or sample_sheet, or as one value per sample"
        )
    changes = {
        "data": matrix.replace(row_annotations=annotations),
        "covariates": {name: name for name in encoder.covariate_names if name in available}
        | covariate_values,
    }
    if source.batches is None and encoder.batch_column in available:
        changes["batches"] = encoder.batch_column
    resolved = load_input(source.model_copy(update=changes)).matrix.row_annotations
    return {key: list(values) for key, values in resolved.items() if key != "labels"}


def _rename_covariates(covariates: dict[str, Any], training_names: list[str]) -> dict[str, Any]:
    """Return the training covariates among `covariates`, matched by name or else by position."""
    if not covariates or not training_names or covariates.keys() & training_names:
        return {name: covariates[name] for name in training_names if name in covariates}
    if len(covariates) != len(training_names):
        raise GinghamError(
            f"covariates has {len(covariates)} column(s), but the panel is adjusted for "
            f"{format_names(training_names, 5)}; pass those, by name or in that order"
        )
    return dict(zip(training_names, covariates.values(), strict=True))


def _extract_columns(
    samples: Matrix | pd.DataFrame, names: Collection[str]
) -> dict[str, list[str]]:
    """Return the columns and row annotations of `samples` that have one of `names`, as text."""
    if isinstance(samples, Matrix):
        annotations = samples.set_aside(
            set(samples.column_names).intersection(names)
        ).row_annotations
        return {name: list(values) for name, values in annotations.items() if name in names}
    return {
        str(name): [
            "" if is_missing else str(value)
            for value, is_missing in zip(
                samples.iloc[:, index], samples.iloc[:, index].isna(), strict=True
            )
        ]
        for index, name in enumerate(samples.columns)
        if str(name) in names
    }
