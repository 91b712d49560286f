"""Classification of a table's columns as row names, annotations or data."""

import re
from collections.abc import Collection
from itertools import islice

import numpy as np

from gingham import GinghamError, Matrix
from gingham.backends import FloatArray
from gingham.data import expand_name_patterns, find_prefixed_annotations
from gingham.errors import format_names, format_unknown_name, format_value
from gingham.plugins.readers.tables.header import BOOLEAN_TOKENS, is_identifier_header
from gingham.plugins.readers.tables.numbers import (
    MISSING_TOKENS,
    is_integer,
    is_number,
    parse_numbers,
)
from gingham.plugins.readers.tables.parser import ParsedBody
from gingham.plugins.readers.tables.totals import remove_summaries

_INTEGER_ANNOTATION_HEADER = re.compile(
    r".*[\W_]id|(gene)?id|entrez.*|unnamed: \d+|chr(om(osome)?)?"
    r"|((gene|transcript|exon)[\W_]?)?(start|end|length|width)( \(bp\))?",
    re.IGNORECASE,
)
"""Names of columns that are annotations if their values are integers."""
_STATISTIC_HEADER = re.compile(
    r"gweight|basemean|aveexpr|log2?[\W_]?(fc|fold[\W_]?change)|lfcse|fdr|padj|(adj\.)?[pq][\W_]?val(ue)?"
    r"|numberpsm|maxpepprob|referenceintensity",
    re.IGNORECASE,
)
"""Names of columns of derived statistics, which are annotations regardless of their values."""
_SPECTRAL_AXIS_HEADER = re.compile(r"m[/.]?z|wave(length|number)", re.IGNORECASE)


def find_annotation_candidates(
    header: list[str] | None, ignored_names: Collection[str]
) -> set[int]:
    """Find the columns that may be row names or annotations, and must be parsed as text.

    Parameters
    ----------
    header : list of str or None
        The column names.
    ignored_names : collection of str
        The columns that the user excluded from the data.

    Returns
    -------
    set of int
        Column indices, always including 0.
    """
    ignored_set = set(ignored_names)
    return {0} | {
        index
        for index, column_name in enumerate(header or [])
        if not column_name
        or column_name in ignored_set
        or _INTEGER_ANNOTATION_HEADER.fullmatch(column_name)
        or _STATISTIC_HEADER.fullmatch(column_name)
    }


class Table:
    """A parsed table whose columns have not yet been classified.

    Parameters
    ----------
    body : ParsedBody
    header : list of str or None
        The column names.
    decimal : {".", ","}
        The decimal separator of the text columns.
    notes : list of str
        Messages about what was inferred are appended to it.
    """

    def __init__(
        self, body: ParsedBody, header: list[str] | None, decimal: str, notes: list[str]
    ) -> None:
        self._numbers = body.numbers
        self._text_columns = dict(body.text_columns)
        self._annotation_rows = body.annotation_rows
        self._header, self._decimal, self._notes = header, decimal, notes
        self._blank_row_count = body.blank_row_count
        if body.footnote_count:
            notes.append(f"{body.footnote_count} line(s) below the table were skipped.")
        self._column_count = self._numbers.shape[1] + len(self._text_columns)
        self._numeric_indices = np.delete(np.arange(self._column_count), list(self._text_columns))

    def to_matrix(self, has_row_names: bool | None, ignored_names: list[str]) -> Matrix:
        """Classify the columns heuristically, for a table without a known format.

        The first column must have been parsed as text.

        Parameters
        ----------
        has_row_names : bool or None
            Whether the first column contains the row names. None detects it.
        ignored_names : list of str
            The columns and rows that the user excluded from the data. They become annotations.

        Returns
        -------
        Matrix

        Raises
        ------
        GinghamError
            If no column is numeric, a data column contains text, or the table is ambiguous.
        """
        ignored = set(ignored_names)
        self._convert_boolean_columns(has_row_names, ignored)
        if has_row_names is None:
            is_first_ignored = self._header is not None and self._header[0] in ignored
            has_row_names = not is_first_ignored and self._has_names_in_first_column()
        header = self._header or [str(index - has_row_names) for index in range(self._column_count)]
        if self._header is None:
            ignored = set(expand_name_patterns(ignored, header[has_row_names:]))
        if unknown_names := ignored.difference(header, self._annotation_rows):
            raise GinghamError(
                format_unknown_name(
                    "column", min(unknown_names), [*header[has_row_names:], *self._annotation_rows]
                )
            )
        default_names = list(map(str, range(len(self._numbers))))
        row_names = self._text_columns[0] if has_row_names else default_names

        annotations, data_indices = dict[str, list[str]](), self._numeric_indices.tolist()
        prefixed_names = set(find_prefixed_annotations(header))
        for index, fields in list(self._text_columns.items())[has_row_names:]:
            column_name = header[index]
            if not column_name and MISSING_TOKENS.issuperset(fields):
                continue  # An empty column, from indentation or from trailing separators.
            # A clinical column may mix numbers with text such as "<80", which is invalid in data.
            is_annotation = column_name in ignored or (
                column_name in prefixed_names and len(parse_numbers(fields, self._decimal)[1]) > 0
            )
            if not is_annotation and self.is_data_column(column_name, fields):
                data_indices.append(index)
            elif annotations.setdefault(column_name, fields) != fields and column_name in ignored:
                raise GinghamError(f"two columns are named {format_value(column_name)}; rename one")
        if not data_indices:
            raise GinghamError(
                "the matrix is empty: no column is numeric; check the separator, "
                "and that the file is a table with one number per field"
            )

        detected_names = [name for name in annotations if name not in ignored]
        # The row names are only a counter from 0, or from 1 under an empty header field.
        if row_names == default_names or (not header[0] and row_names[:-1] == default_names[1:]):
            row_names = (
                _pop_name_column(annotations, detected_names, not any(self._text_columns[0]))
                or row_names
            )
        self._append_annotation_note("column", detected_names)
        self._append_annotation_note(
            "row", [name for name in self._annotation_rows if name not in ignored]
        )
        if not header[max(data_indices)] and max(data_indices) > 1 and self._header:
            raise GinghamError("the last numeric column has no name; add one to the header")
        data_indices.sort()
        matrix = Matrix(
            self._fill_absences(self.get_values(data_indices, row_names, header), has_row_names),
            row_names,
            [header[index] for index in data_indices],
            row_annotations=annotations,
            column_annotations={
                name: [row[index] for index in data_indices]
                for name, row in self._annotation_rows.items()
            },
            notes=self._notes,
        )
        return remove_summaries(matrix)

    def get_values(
        self, column_indices: list[int], row_names: list[str], header: list[str]
    ) -> FloatArray:
        """Return the numbers in `column_indices`, converting columns that were parsed as text.

        Parameters
        ----------
        column_indices : list of int
        row_names, header : list of str
            The names of all rows and all columns, for the error message.

        Returns
        -------
        FloatArray of shape (row_count, len(column_indices))

        Raises
        ------
        GinghamError
            If a field is neither a number nor a missing value.
        """
        if np.array_equal(column_indices, self._numeric_indices):
            return self._numbers
        values = np.empty((len(self._numbers), len(column_indices)))
        is_numeric = np.isin(column_indices, self._numeric_indices)
        source_indices = np.searchsorted(
            self._numeric_indices, np.array(column_indices)[is_numeric]
        )
        values[:, is_numeric] = self._numbers[:, source_indices]
        for output_index in np.flatnonzero(~is_numeric):
            fields = self._text_columns[column_index := column_indices[output_index]]
            values[:, output_index], text_rows = parse_numbers(fields, self._decimal)
            if len(text_rows):
                raise GinghamError(
                    f"row {format_value(row_names[text_rows[0]])}, column "
                    f"{format_value(header[column_index])} contains "
                    f"{format_value(fields[text_rows[0]])}, which is not a number; correct it, "
                    "leave the field empty, or ignore the column"
                )
        return values

    def is_data_column(self, column_name: str, fields: list[str]) -> bool:
        """Return whether a column that was parsed as text is data rather than an annotation.

        A column is an annotation if it has text and no number, if its name is that of a derived
        statistic, or if it has integers under a name such as `entrez_id`.
        """
        values, text_rows = parse_numbers(fields, self._decimal)
        numbers = values[~np.isnan(values)]
        if _STATISTIC_HEADER.fullmatch(column_name):
            return False
        if _INTEGER_ANNOTATION_HEADER.fullmatch(column_name):
            is_binary = len(numbers) and np.isin(numbers, (0, 1)).all()
            return bool(is_binary or (numbers != np.floor(numbers)).any())
        has_numbers = len(numbers) or any(
            map(_is_formatted_number, islice(filter(None, fields), 3))
        )
        # A column of identifiers may contain a few that parse as numbers, such as 2310009E13.
        if _is_text_header(column_name):
            return bool(len(numbers) and not len(text_rows))
        return bool(has_numbers or not len(text_rows))

    def _convert_boolean_columns(self, has_row_names: bool | None, ignored: set[str]) -> None:
        """Convert TRUE and FALSE to 1 and 0, and also yes, x, etc. if there is no other data."""
        # Test the first rows before the full array, as they reject almost all tables.
        is_boolean_table = not (np.abs(self._numbers[:50] - 1) > 0).any()
        is_boolean_table = is_boolean_table and not (np.abs(self._numbers - 1) > 0).any()
        for index, fields in self._text_columns.items():
            if (index == 0 and has_row_names) or (self._header and self._header[index] in ignored):
                continue
            accepted = BOOLEAN_TOKENS.keys() - {"0", "1"} if is_boolean_table else {"true", "false"}
            if fields and fields[0] not in MISSING_TOKENS and fields[0].lower() not in accepted:
                continue  # The first field suffices to reject a column of names.
            unique_fields = set(fields)
            tokens = {field: field.lower() for field in unique_fields - MISSING_TOKENS}
            if (
                tokens
                and accepted >= set(tokens.values())
                and (index or len(unique_fields) < len(fields))
            ):
                digits = {field: str(BOOLEAN_TOKENS[token]) for field, token in tokens.items()}
                self._text_columns[index] = [digits.get(field, "") for field in fields]

    def _fill_absences(self, values: FloatArray, has_row_names: bool) -> FloatArray:
        """Replace missing values with 0 if the table consists of both 1s and missing values."""
        for rows in (values[:50], values):  # The first rows reject almost all other tables.
            if (np.isnan(rows) == (rows == 1)).any():
                return values
        if len(np.unique(np.isnan(values))) == 1:
            return values
        self._notes.append("The table contains only 1s and missing values, which were read as 0.")
        if self._blank_row_count and not has_row_names:
            self._notes.append(f"{self._blank_row_count} blank row(s) without a name were skipped.")
        return np.nan_to_num(values)

    def _has_names_in_first_column(self) -> bool:
        fields, column_name = self._text_columns[0], self._header[0] if self._header else None
        sample = list(islice((field for field in fields if field not in MISSING_TOKENS), 1000))
        if not sample:
            return False
        numbers = list(filter(is_number, sample))
        is_identifier = is_identifier_header(column_name or "")
        text_count, is_unique = len(sample) - len(numbers), len(set(fields)) == len(fields)
        if column_name == "" or text_count > (0 if is_identifier else len(numbers)):
            return True
        if is_unique and _SPECTRAL_AXIS_HEADER.fullmatch(column_name or ""):
            return True
        if not all(map(is_integer, numbers)) or not (is_identifier or is_unique):
            return False
        # Unique integers are identifiers, unless data columns also consist of unique integers.
        is_zero_padded = any(len(field) > 1 and field[0] == "0" for field in numbers)
        if not (is_identifier or is_zero_padded) and any(
            map(_has_unique_integers, self._numbers.T[:20])
        ):
            raise GinghamError(
                "the first column contains integers that may be names or data; name it 'id' "
                "if they are names, or set reader.row_names to true or false"
            )
        self._notes.append("The integers in the first column were read as row names.")
        return True

    def _append_annotation_note(self, axis: str, names: list[str]) -> None:
        if names:
            quoted_names = format_names(map(format_value, names))
            verb = "was" if len(names) == 1 else "were"
            self._notes.append(
                f"The {axis}{'s' * (len(names) > 1)} {quoted_names} {verb} read as annotation, "
                "not data."
            )


def _is_text_header(column_name: str) -> bool:
    return is_identifier_header(column_name) or column_name.lower() == "description"


def _is_formatted_number(field: str) -> bool:
    """Return whether `field` resembles 1,234.5 or 12%, which is invalid data, not annotation.

    Dotted codes such as 1.2.3.4 are excluded.
    """
    return bool(re.fullmatch(r"[-+]?\d[\d,.'\s]*%?", field)) and not re.fullmatch(
        r"\d+\.\d+\.\d+(\.\d+)?", field
    )


def _has_unique_integers(column: FloatArray) -> bool:
    return bool((column == np.floor(column)).all()) and len(np.unique(column)) == len(column)


def _pop_name_column(
    annotations: dict[str, list[str]], detected_names: list[str], is_indented: bool
) -> list[str] | None:
    """Remove and return the first detected annotation column that can serve as row names."""
    for index, column_name in enumerate(detected_names):
        fields = annotations[column_name]
        is_candidate = (
            is_identifier_header(column_name) or not column_name or (is_indented and not index)
        )
        if is_candidate and len(set(fields)) == len(fields):
            detected_names.remove(column_name)
            return annotations.pop(column_name)
    return None
