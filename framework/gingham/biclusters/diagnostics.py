"""Detection of columns that would mislead a search, such as numeric annotations."""

import numpy as np

from gingham.data.matrix import Matrix
from gingham.data.statistics import quantile
from gingham.errors import format_names, format_value

_MAX_MAGNITUDE_RATIO = 50
_MAX_SAMPLED_ROWS = 500
_MIN_ROWS, _MAX_COLUMNS = 40, 5000


def add_column_notes(matrix: Matrix, notes: list[str]) -> None:
    """Append a note about columns of extreme magnitude.

    Only a subsample of the rows is examined. Sparse matrices, and matrices with too few rows or
    with too few or too many columns, are skipped.

    Parameters
    ----------
    matrix : Matrix
        The matrix to be searched.
    notes : list of str
        Receives at most one note.
    """
    row_count, column_count = matrix.shape
    if matrix.is_sparse or row_count < _MIN_ROWS or not 4 <= column_count <= _MAX_COLUMNS:
        return
    subsample = matrix.get_submatrix(slice(None, None, -(-row_count // _MAX_SAMPLED_ROWS))).astype(
        float
    )
    names = matrix.column_names
    magnitudes = np.nan_to_num(quantile(np, abs(subsample), 0, 0.9)[0])
    extreme_columns = np.flatnonzero(
        magnitudes / _MAX_MAGNITUDE_RATIO > (np.median(magnitudes) or np.inf)
    )
    if len(extreme_columns):
        notes.append(
            "The values in "
            f"{format_names((format_value(names[column]) for column in extreme_columns), 3)} are "
            f"more than {_MAX_MAGNITUDE_RATIO} times as large as those of the median column, and "
            "dominate the search. Ignore any column that is not a measurement."
        )
