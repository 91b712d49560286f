"""Removal of numeric rows and columns that are not data, such as totals and means.

Rows and columns are treated alike: the private functions test rows, and receive the transpose to
test columns.
"""

import re
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from gingham import Matrix
from gingham.backends import FloatArray
from gingham.errors import format_names, format_value
from gingham.plugins.readers.tables.header import is_identifier_header

_TOTAL_NAME = re.compile(r"(grand )?totals?|sum", re.IGNORECASE)
_STATISTICS: dict[str, Callable[..., FloatArray]] = {
    **dict.fromkeys(("mean", "average", "avg"), np.nanmean),
    **dict.fromkeys(("sd", "std", "stdev"), partial(np.nanstd, ddof=1)),
    "median": np.nanmedian,
}
_UNASSIGNED_READ_NAMES = {
    *("__no_feature", "__ambiguous", "__too_low_aQual", "__not_aligned", "__alignment_not_unique"),
    *("N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"),
}
"""The rows in which HTSeq and STAR count the reads that were assigned to no gene."""


def remove_summaries(matrix: Matrix) -> Matrix:
    """Remove totals, summary statistics, counts of unassigned reads and empty captions.

    Parameters
    ----------
    matrix : Matrix
        A dense matrix.

    Returns
    -------
    Matrix
        The remaining rows and columns, with a note that names the removed summaries.
    """
    values, notes, data_indices = matrix.values, list(matrix.notes), []
    for axis, rows, names in (
        ("row", values, matrix.row_names),
        ("column", values.T, matrix.column_names),
    ):
        summary_indices = [
            *_find_summary_rows(rows, names),
            *map(names.index, _UNASSIGNED_READ_NAMES.intersection(names)),
        ]
        if summary_indices:
            summary_names = format_names(
                format_value(names[index]) for index in sorted(summary_indices)
            )
            notes.append(f"The {axis}(s) {summary_names} were excluded as totals or summaries.")
        data_indices.append(
            np.delete(np.arange(len(names)), summary_indices + _find_caption_rows(rows, names))
        )
    return matrix.take(*data_indices).replace(notes=notes)


def _find_caption_rows(rows: FloatArray, names: list[str]) -> list[int]:
    """Find all-missing rows that are captions, such as units or the index name from pandas."""
    candidates = [0] * is_identifier_header(names[0]) + ([names.index("")] if "" in names else [])
    return [index for index in candidates if len(names) > 1 and np.isnan(rows[index]).all()]


def _find_summary_rows(rows: FloatArray, names: list[str]) -> list[int]:
    """Find trailing totals by name or by value, and trailing statistics by name and value."""
    data_count = len(names)
    while data_count > 1 and (
        _TOTAL_NAME.fullmatch(names[data_count - 1]) or names[data_count - 1].lower() in _STATISTICS
    ):
        data_count -= 1
    if data_count == len(names):
        return [data_count - 1] if _is_sum(rows[-1], rows[:-1]) else []
    return [
        index
        for index in range(data_count, len(names))
        if _is_summary(rows[index], names[index], rows[:data_count])
    ]


def _is_summary(row: FloatArray, name: str, data_rows: FloatArray) -> bool:
    if _TOTAL_NAME.fullmatch(name):
        return not _is_binary(row)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # NumPy warns about all-NaN slices.
        expected = _STATISTICS[name.lower()](data_rows, axis=0)
    return bool(np.isclose(row, expected, 0.05, 0.01, equal_nan=True).mean() > 0.9)


def _is_sum(row: FloatArray, data_rows: FloatArray) -> bool:
    row = np.nan_to_num(row)
    if min(len(data_rows) + 1, len(row)) <= 3 or _is_binary(row):
        return False
    # Test the first column alone before all columns, as it rejects almost all tables.
    return all(
        np.allclose(np.nansum(data_rows[:, :stop], axis=0), row[:stop], 1e-9) for stop in (1, None)
    )


def _is_binary(row: FloatArray) -> bool:
    """Return whether `row` has only 0s and 1s, in which case it is data regardless of its name."""
    return bool(np.isin(np.nan_to_num(row), (0, 1)).all())
