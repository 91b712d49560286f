"""Separation of the numeric annotations that a name prefix marks, such as `_age`."""

from collections.abc import Iterable

from gingham.data.matrix import Matrix
from gingham.data.name_patterns import expand_name_patterns, find_prefixed_annotations
from gingham.errors import format_names, format_value


def move_prefixed_annotations(matrix: Matrix, keep_patterns: Iterable[str] = ()) -> Matrix:
    """Move the columns whose prefix marks them as annotations out of the values.

    Parameters
    ----------
    matrix : Matrix of shape (row_count, column_count)
    keep_patterns : iterable of str
        Names or glob patterns of columns that remain values.

    Returns
    -------
    Matrix
        The remaining columns, with the moved ones in `row_annotations` and named in a note.
    """
    if not (names := find_prefixed_annotations(matrix.column_names)):
        return matrix
    exempt_names = set(expand_name_patterns(keep_patterns, matrix.column_names))
    if not (names := [name for name in names if name not in exempt_names]):
        return matrix
    note = (
        f"The prefix of {format_names(map(format_value, names))} marks annotations, so they were "
        "not used as data; list a name in keep to use it."
    )
    return matrix.set_aside(names).replace(notes=[*matrix.notes, note])
