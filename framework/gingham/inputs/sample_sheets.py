"""Sample sheets: files that map sample names to labels, groups or batches."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

from gingham.data.text import make_corrupt_file_error, prefix_errors_with_path
from gingham.errors import GinghamError, format_names, format_unknown_name, format_value
from gingham.inputs.reader_selection import find_reader_by_extension

_MAX_HEADER_ROW = 20
_NAME_HEADER_PATTERN = re.compile(r"id|name|sample[\W_]?(id|name)?", re.IGNORECASE)


def read_sample_sheet(
    path: Path, column: str | None, names: Collection[str], field: str
) -> dict[str, str] | list[str]:
    """Read one column of a sample sheet.

    Parameters
    ----------
    path : Path
    column : str or None
        The header of the column to read. None requires exactly one column besides the names.
    names : collection of str
        The row and column names of the data, which identify the sheet's name column.
    field : {"labels", "groups", "batches"}
        The setting that refers to the sheet, for error messages.

    Returns
    -------
    dict of str to str, or list of str
        The values by sample name, or in sample order if the file format has no names.
    """
    with prefix_errors_with_path(path):
        content = find_reader_by_extension(path)().read_labels(path, column)
        if isinstance(content, list):
            return content
        return _parse_sheet(content, path, column, names, field)


class SampleSheet:
    """A table with one row per sample, whose columns the sample metadata can name.

    Parameters
    ----------
    source : Path or mapping of str to list
        A file, or the values of each column by its header.
    """

    def __init__(self, source: Path | Mapping[str, Sequence[object]]) -> None:
        self._path = source if isinstance(source, Path) else None
        if isinstance(source, Path):
            with prefix_errors_with_path(source):
                content = find_reader_by_extension(source)().read_labels(source, None)
                if isinstance(content, list):
                    raise GinghamError("this format has no sample names; pass it as labels")
                self._candidates = _split_text(content)
        elif len(set(map(len, source.values()))) != 1:
            raise GinghamError("sample_sheet: its columns differ in length; pass a table")
        else:
            rows = zip(*source.values(), strict=True)
            body = [["" if value is None else str(value) for value in row] for row in rows]
            self._candidates = [[list(source), *body]]

    def has_column(self, name: str) -> bool:
        """Return whether `name` can be a header. This needs none of the data's names."""
        return any(name in row for rows in self._candidates for row in rows[:_MAX_HEADER_ROW])

    def read_columns(self, names: Collection[str]) -> dict[str, dict[str, str]]:
        """Return the values of each column by sample name, given the data's `names`."""
        with prefix_errors_with_path(self._path) if self._path else nullcontext():
            header, body, name_index = _locate_table(self._candidates, None, names, "sample_sheet")
            sample_counts = Counter(row[name_index] for row in body if row[name_index] in names)
            for name, count in sample_counts.items():
                if count > 1:
                    raise GinghamError(
                        f"the sample sheet has {count} rows for {format_value(name)}; keep one"
                    )
        return {
            column: {row[name_index]: row[index] for row in body}
            for index, column in enumerate(header[: len(body[0])])
            if column
        }


def _split_text(text: str) -> list[list[list[str]]]:
    """Return the rows of `text` under each possible delimiter."""
    try:
        return [_split_lines(text.split("\n"), delimiter) for delimiter in "\t;, "]
    except csv.Error as error:
        raise make_corrupt_file_error(error) from None


def _locate_table(
    candidates: list[list[list[str]]], column: str | None, names: Collection[str], field: str
) -> tuple[list[str], list[list[str]], int]:
    """Return the header, the rows of samples and the index of the column of their names.

    Of the `candidates`, the one with the most rows of samples is used. Rows without any of `names`,
    such as a title, are skipped.
    """

    def filter_sample_rows(rows: list[list[str]]) -> list[list[str]]:
        return [row for row in rows if len(row) > 1 and any(value in names for value in row)]

    rows = max(
        candidates,
        key=lambda candidate: len(filter_sample_rows(candidate)),
    )
    if not (body := filter_sample_rows(rows)):
        raise GinghamError(
            f"{field}: no row names a sample of the data ({format_names(names, 4)}); "
            "add a column with the sample names, spelled as in the data"
        )
    column_count = max(map(len, body))
    body = [row + [""] * (column_count - len(row)) for row in body]
    header = next((row for row in rows if len(row) >= max(2, column_count - 1)), [])
    header = next((row for row in rows if column in row), header)
    header = [""] * (column_count - len(header)) + header  # R writes no header for the row names.
    return header, body, _find_name_column(body, header, names)


def _parse_sheet(
    text: str, path: Path, column: str | None, names: Collection[str], field: str
) -> dict[str, str]:
    """Return the values of `column` by sample name."""
    header, body, name_index = _locate_table(_split_text(text), column, names, field)
    column_count = len(body[0])
    value_indices = [
        i for i in range(column_count) if i != name_index and any(row[i] for row in body)
    ]
    if column is not None and column not in header:
        raise GinghamError(format_unknown_name("column", column, filter(None, header)))
    if column is None and len(value_indices) != 1:
        raise GinghamError(
            f"it has {len(value_indices)} columns besides the names; specify the {field} column, "
            f"as in {path.name}:{header[value_indices[-1]] if value_indices else 'COLUMN'}"
        )
    value_index = value_indices[0] if column is None else header.index(column)
    pairs = [
        (row[name_index], row[value_index] if value_index < column_count else "") for row in body
    ]
    values = dict(pairs)
    if conflicts := [name for name, value in pairs if values[name] != value and name in names]:
        raise GinghamError(f"{format_value(conflicts[0])} has two {field}; remove one")
    return values


def _split_lines(lines: list[str], delimiter: str) -> list[list[str]]:
    """Split `lines` into rows, and drop trailing empty values after the second."""
    rows = [[value.strip() for value in row] for row in csv.reader(lines, delimiter=delimiter)]
    for row in rows:
        while len(row) > 2 and not row[-1]:
            row.pop()
    return rows


def _find_name_column(body: list[list[str]], header: list[str], names: Collection[str]) -> int:
    """Return the index of the column that contains the most `names`.

    Row numbers and the names of paired samples can match as often, so the header breaks near-ties.
    """
    columns = list(zip(*body, strict=True))
    match_counts = [sum(value in names for value in set(column)) for column in columns]
    indices = [i for i, count in enumerate(match_counts) if count >= 0.8 * max(match_counts)]
    indices = list({columns[i]: i for i in reversed(indices)}.values())  # Drop duplicate columns.
    indices = [i for i in indices if header[i] or not all(map(str.isdigit, columns[i]))] or indices
    indices = [
        i for i in indices if not header[i] or _NAME_HEADER_PATTERN.fullmatch(header[i])
    ] or indices
    if len(indices) > 1 and header not in body:
        raise GinghamError(
            f"the columns {format_names(format_value(header[i]) for i in indices)} all contain "
            "the data's names; rename the one that identifies each row's sample to 'sample'"
        )
    return min(indices)
