"""Detection of title lines, the header and annotation rows in the first records of a table."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from gingham import GinghamError
from gingham.plugins.readers.tables.numbers import (
    MISSING_TOKENS,
    infer_decimal_separator,
    is_integer,
    is_number,
    is_text,
    parse_numbers,
)
from gingham.plugins.readers.tables.tokenizer import Record

BOOLEAN_TOKENS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "x", "+", "present"), 1),
    **dict.fromkeys(("0", "false", "f", "no", "n", "absent"), 0),
}
"""The value of each lowercase token that presence/absence tables use."""

_MAX_INSPECTED_COLUMNS = 2000
_ENTITY = "gene|probe|protein|transcript|feature|sample|row|orf|entrez|site|plot|grave|species"
_IDENTIFIER_HEADER = re.compile(
    rf"({_ENTITY}|name|symbol|index)s?|(.*[\W_]|{_ENTITY})?(id|name|symbol)s?|id_ref|unnamed: 0",
    re.IGNORECASE,
)


class Layout(NamedTuple):
    """The location and the columns of a table within its file."""

    skipped_line_count: int
    """The number of lines before the body, including the header."""
    column_count: int
    header: list[str] | None
    """The name of each column, or None if the table has no header."""


def is_identifier_header(column_name: str) -> bool:
    """Return whether `column_name` denotes identifiers, as `gene` and `entrez_id` do."""
    return bool(_IDENTIFIER_HEADER.fullmatch(column_name.strip()))


def detect_layout(head: list[Record], has_header: bool | None, notes: list[str]) -> Layout:
    """Skip title lines, and parse the header if the table has one.

    Parameters
    ----------
    head : list of Record
        The first records of the file.
    has_header : bool or None
        Whether the first record after the titles is a header. None detects it.
    notes : list of str
        Messages about what was inferred are appended to it.

    Returns
    -------
    Layout

    Raises
    ------
    GinghamError
        If the header and the rows differ in length.
    """
    column_count = Counter(len(record.fields) for record in reversed(head)).most_common(1)[0][0]
    title_count = 0
    while title_count < len(head) - 1 and (
        _is_title(head[title_count].fields, column_count)
        or _is_group_header(head[title_count].fields, head[title_count + 1].fields)
    ):
        title_count += 1
    if title_count:
        notes.append(f"{title_count} line(s) above the table were skipped.")
    first_record, body = head[title_count], head[title_count + 1 :]
    if has_header is None:
        has_header = len(first_record.fields) != column_count or _is_header(
            first_record, body, notes
        )
    if not has_header:
        return Layout(head[title_count - 1].line_number if title_count else 0, column_count, None)
    header = [field.strip() for field in first_record.fields]
    # numpy.savetxt writes the header as a comment.
    if header[0] == "#" and len(header) > column_count:
        del header[0]
    header[0] = header[0].removeprefix("# ")
    if len(header) == column_count - 1:
        if not any(record.fields[-1].strip() for record in body):  # Trailing separators.
            header.append("")
        elif header[0] and (
            not is_identifier_header(header[0]) or _has_names_in_second_column(body)
        ):
            # R's write.table omits the header field of the row names.
            header.insert(0, "")
    if len(header) != column_count:
        raise GinghamError(
            f"the header on line {first_record.line_number} has {len(header)} fields but the rows "
            f"have {column_count}; add a name for each column"
        )
    return Layout(first_record.line_number, column_count, header)


def detect_annotation_rows(body: list[Record]) -> list[str]:
    """Find the text rows between the header and the first numeric row, such as class labels.

    Parameters
    ----------
    body : list of Record
        The first records below the header.

    Returns
    -------
    list of str
        The first field of each annotation row.
    """
    names = []
    for numeric_record in body:
        if any(map(is_number, numeric_record.fields[1:])):
            numeric_columns = [
                index
                for index, field in enumerate(numeric_record.fields[:_MAX_INSPECTED_COLUMNS])
                if index and is_number(field)
            ]
            break
    else:
        return []
    for _, fields in body[: body.index(numeric_record)]:
        text_count = sum(is_text(fields[index]) for index in numeric_columns if index < len(fields))
        if text_count < max(2, len(numeric_columns) / 2) or _has_only_booleans(fields[1:]):
            break
        # One repeated token, or spreadsheet errors such as #DIV/0!, indicate an invalid data row.
        tokens = {fields[index].strip() for index in numeric_columns if index < len(fields)}
        if fields[0].strip() and (
            len(tokens) < 2 or any(token.startswith("#") for token in tokens)
        ):
            break
        names.append(fields[0].strip())
    return names


def _has_names_in_second_column(records: list[Record]) -> bool:
    """Return whether the second column is text, or the first is only a 1-based row counter."""
    return all(
        len(record.fields) > 1 and is_text(record.fields[1]) for record in records[:5]
    ) or all(record.fields[0].strip() == str(index) for index, record in enumerate(records, 1))


def _has_only_booleans(fields: list[str]) -> bool:
    return all(field.strip().lower() in BOOLEAN_TOKENS for field in fields)


def _has_integer_row_names(records: list[Record]) -> bool:
    names = [record.fields[0] for record in records]
    return all(map(is_integer, names)) and len(set(names)) == len(names) > 2


def _is_title(fields: list[str], column_count: int) -> bool:
    if len(fields) < column_count - 1:
        return len(fields) <= max(3, column_count // 2) or fields[0].startswith("#")
    # A spreadsheet export pads a title with empty fields to the column count.
    return (
        column_count > 2
        and not is_number(fields[1])
        and not any(field.strip() for field in fields[1 if column_count < 5 else 2 :])
    )


def _is_group_header(fields: list[str], next_fields: list[str]) -> bool:
    """Return whether `fields` are merged or repeated labels above the header `next_fields`."""
    has_gaps_or_duplicates = not all(map(str.strip, fields[1:])) or len(set(fields)) < len(fields)
    return (
        has_gaps_or_duplicates
        and not any(map(is_number, fields))
        and all(map(is_text, next_fields[1:]))
        and len(set(next_fields)) == len(fields)
    )


def _is_header(record: Record, body: list[Record], notes: list[str]) -> bool:
    """Return whether `record` is a header. If it is numeric, append the decision to `notes`."""
    tokens = [field for field in record.fields[1:] if field.strip() not in MISSING_TOKENS]
    if (
        len(set(tokens)) < len(tokens)
        and _has_only_booleans(tokens)
        and not all(map(is_number, tokens))
    ):
        return False  # Column names would be unique.
    numeric_columns = [
        index
        for index in range(min(len(record.fields), _MAX_INSPECTED_COLUMNS))
        if any(is_number(row.fields[index]) for row in body[:5] if index < len(row.fields))
    ]
    fields = [record.fields[index] for index in numeric_columns]
    if 2 * sum(map(is_text, fields)) >= len(fields) or is_identifier_header(record.fields[0]):
        return True
    # Column names can be numbers, such as time points. They are recognized if they increase, are
    # integers above non-integer data, are unique above boolean data, or follow an empty field.
    labels = [field for field in fields if is_number(field)]
    data = [field for row in body[:5] for field in row.fields[1:] if is_number(field)]
    has_integer_labels = len(labels) > 1 and all(map(is_integer, labels))
    values = parse_numbers(labels, "," if "," in map(infer_decimal_separator, labels) else ".")[0]
    is_increasing = len(values) > (3 if has_integer_labels else 7) and all(
        left < right for left, right in pairwise(values)
    )
    is_header = is_increasing or (
        has_integer_labels and len(labels) > 2 and 2 * sum(map(is_integer, data)) < len(data)
    )
    is_header = is_header or (
        len(set(labels)) == len(labels) > 2 and bool(data) and _has_only_booleans(data)
    )
    is_header = is_header or (
        not record.fields[0].strip() and (0 not in numeric_columns or _has_integer_row_names(body))
    )
    notes.append(
        f"Line {record.line_number} is numeric, and was read as "
        + (
            "the header; set reader.header to false if it is data."
            if is_header
            else "data; set reader.header to true if it contains the column names."
        )
    )
    return is_header
