"""Formatting of columns of values as report tables, truncated to the size limits."""

from collections.abc import Mapping, Sequence
from itertools import islice, tee
from typing import Any

from gingham.report.model import ReportLimits, Table, count_texts_within_limit
from gingham.results.formatting import format_number, shorten_name

_DISPLAY_NAMES = {
    "p_value": "p-value",
    "p_bh": "p BH",
    "p_max_t": "p max-T",
    "auc": "AUC",
    "difference_p_holm": "difference p Holm",
}
_MAX_COLUMN_NAME_WIDTH = 60


def create_table(
    title: str,
    description: str,
    columns: Mapping[str, Sequence[object]],
    file_suffix: str,
    limits: ReportLimits,
    keywords: Sequence[str] = (),
) -> Table:
    """Format columns of values as a table, with as many leading rows as `limits` allow.

    Parameters
    ----------
    title, description : str
    columns : mapping of str to sequence
        The values by column name. All columns have the same length.
    file_suffix : str
        The name of the table's TSV file after the analysis's stem, or empty if it has no file.
    limits : ReportLimits
    keywords : sequence of str
        Hidden text that the search box matches, one per row.

    Returns
    -------
    Table
    """
    all_rows = zip(*(map(_format_value, column) for column in columns.values()), strict=True)
    rows, rows_to_measure = tee(islice(all_rows, limits.max_table_rows))
    row_count = count_texts_within_limit(map('","'.join, rows_to_measure), limits.max_characters)
    keyword_count = count_texts_within_limit(keywords[:row_count], limits.max_characters)
    return Table(
        title,
        description,
        column_names=[shorten_name(name, _MAX_COLUMN_NAME_WIDTH) for name in columns],
        is_numeric=list(map(_is_numeric, columns.values())),
        rows=list(islice(rows, row_count)),
        total_row_count=len(next(iter(columns.values()))),
        file_suffix=file_suffix,
        keywords=list(keywords[:keyword_count]) if keywords else None,
    )


def rename_for_display(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return `columns` under display names. The keys must be gingham's own, not user input."""
    return {get_display_name(name): column for name, column in columns.items()}


def get_display_name(name: str) -> str:
    """Return the display name of a column or parameter, such as "p-value" for "p_value"."""
    return _DISPLAY_NAMES.get(name, name.replace("_", " "))


def _format_value(value: object) -> str:
    if isinstance(value, float):
        return format_number(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else shorten_name(value)


def _is_numeric(column: Sequence[object]) -> bool:
    first_value = next((value for value in column if value is not None), None)
    return isinstance(first_value, int | float) and not isinstance(first_value, bool)
