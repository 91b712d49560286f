"""Loading of the `input` section of a spec as a matrix."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from gingham.data.matrix import Matrix
from gingham.data.name_patterns import expand_name_patterns
from gingham.data.prefixed_annotations import move_prefixed_annotations
from gingham.data.text import prefix_errors_with_path
from gingham.errors import GinghamError, format_unknown_name
from gingham.inputs.reader_selection import select_reader
from gingham.inputs.sample_metadata import (
    attach_column_metadata,
    attach_sample_metadata,
    check_column_metadata,
    infer_sample_axis,
    join_sample_sheet,
    list_metadata_columns,
)
from gingham.inputs.sample_sheets import SampleSheet
from gingham.inputs.settings import Input
from gingham.registry.error_attribution import attribute_plugin_errors


class LoadedInput(NamedTuple):
    """A loaded input.

    Attributes
    ----------
    matrix : Matrix
    source : Input
        The input settings, with `reader` set to the reader that was used.
    annotation_names : list of str
        The rows and columns that were read as annotations, and not as values.
    """

    matrix: Matrix
    source: Input
    annotation_names: list[str]


@attribute_plugin_errors()
def load_input(source: Input) -> LoadedInput:
    """Read or generate the matrix of `source`, and attach its sample metadata if it has labels."""
    metadata_columns = list_metadata_columns(source)
    sheet = None if source.sample_sheet is None else SampleSheet(source.sample_sheet)
    if source.path is not None:
        file_columns = [name for name in metadata_columns if not (sheet and sheet.has_column(name))]
        with prefix_errors_with_path(source.path):
            reader = source.reader or select_reader(source.path, source.reader_settings)
            matrix = reader.read(source.path, [*source.ignore, *file_columns])
        source = source.model_copy(update={"reader": reader})
    else:
        data = source.generator.generate().matrix if source.generator else source.data
        matrix = Matrix.of(data)
    names = [*matrix.column_names, *matrix.row_names] if source.keep else []
    if unknown_names := set(expand_name_patterns(source.keep, names)).difference(names):
        raise GinghamError(f"keep: {format_unknown_name('column', min(unknown_names), names)}")
    if source.labels is None:
        matrix = move_prefixed_annotations(matrix, source.keep)
    if source.transpose:
        matrix = matrix.transpose()
    if source.path is None and sheet is None:
        matrix = matrix.set_aside(set(metadata_columns).intersection(matrix.column_names))
    annotation_names = list({**matrix.row_annotations, **matrix.column_annotations})
    if sheet is not None:
        matrix = join_sample_sheet(matrix, sheet, has_labels=source.labels is not None)
        if matrix.samples == "rows":
            matrix = matrix.set_aside(set(metadata_columns).intersection(matrix.column_names))
    if source.labels is not None:
        matrix = attach_sample_metadata(matrix, source)
        # Only now are the features known to be the columns.
        features = move_prefixed_annotations(matrix, source.keep)
        annotation_names += [
            name for name in features.row_annotations if name not in matrix.row_annotations
        ]
        matrix = features.replace(row_annotations=matrix.row_annotations)
    return LoadedInput(matrix, source, annotation_names)


def orient_input(loaded_input: LoadedInput, *, features_in_rows: bool) -> LoadedInput:
    """Orient an input for one analysis, and attach the metadata of unlabeled columns.

    Parameters
    ----------
    loaded_input : LoadedInput
    features_in_rows : bool
        Whether the analysis expects features in rows. If so, a matrix that is known to have
        samples in rows is transposed, unless the user set `transpose`.
    """
    matrix, source, _ = loaded_input
    if features_in_rows and source.labels is None:
        matrix = infer_sample_axis(matrix, source)
    if features_in_rows and matrix.samples == "rows" and not source.transpose:
        note = "The samples were the rows, so the matrix was transposed: rows are now features."
        matrix = matrix.transpose().replace(notes=[*matrix.notes, note])
    if source.labels is None:
        matrix = attach_column_metadata(matrix, source)
    check_column_metadata(matrix, source)
    return loaded_input._replace(matrix=matrix)


def load_matrix(data: Any, keep: Sequence[str] = ()) -> Matrix:
    """Return in-memory `data`, or the file at that path, as a matrix."""
    if not isinstance(data, str | PathLike):
        return Matrix.of(data)
    return load_input(Input(path=Path(data), keep=list(keep)).resolve_paths(Path())).matrix
