"""Parsing of a table's body into numeric columns and text columns."""

import re
import sys
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from gingham import GinghamError
from gingham.backends import FloatArray, count_usable_cpus
from gingham.data import MAX_DENSE_ELEMENTS
from gingham.plugins.readers.tables.header import Layout
from gingham.plugins.readers.tables.numbers import (
    is_integer,
    is_number,
    parse_numbers,
    parse_numeric_block,
)
from gingham.plugins.readers.tables.tokenizer import PartialRecord, Tokenizer

_BLOCK_FIELD_COUNT = 200_000
# Below this size, parsing in Python is faster than importing numba or pandas.
_MIN_FAST_PATH_BYTES = 600_000
_FOOTNOTE = re.compile(r"\s*(sources?:|notes?:|[*†‡#]|\S+ = )", re.IGNORECASE)
_MAX_THREADS = 4

Block = dict[int, str]
"""The numeric fields of consecutive rows, joined by the separator and keyed by line number."""


class ParsedBody(NamedTuple):
    """The content of a table below its header."""

    numbers: FloatArray
    """The columns that are not in `text_columns`, of shape (row_count, numeric_column_count)."""
    text_columns: dict[int, list[str]]
    """The unconverted columns, keyed by column index in ascending order."""
    annotation_rows: dict[str, list[str]]
    """All fields of each annotation row, keyed by its first field."""
    blank_row_count: int = 0
    footnote_count: int = 0


@dataclass
class BodyParser:
    """A parser for the records below a table's header.

    Parameters
    ----------
    tokenizer : Tokenizer
    layout : Layout
    decimal : {".", ","}
        The decimal separator.
    annotation_row_names : collection of str
        The first fields of the rows to return as annotations instead of data.
    min_field_count : int, optional
        For formats that omit trailing empty fields, the minimum number of fields in a row.

    Attributes
    ----------
    padded_row_count, footnote_count : int
        The number of short rows that `parse_body` padded, and of footnotes that it skipped.
    """

    tokenizer: Tokenizer
    layout: Layout
    decimal: str
    annotation_row_names: Collection[str] = ()
    min_field_count: int | None = None
    padded_row_count: int = field(default=0, init=False)
    footnote_count: int = field(default=0, init=False)

    def parse_body(self, text_indices: Collection[int]) -> ParsedBody:
        """Parse all records below the header.

        Parameters
        ----------
        text_indices : collection of int
            The columns to return as text. Any other column that contains non-numeric text is also
            returned as text, which takes a second pass unless that text is in the first rows.

        Returns
        -------
        ParsedBody

        Raises
        ------
        GinghamError
            If a row has the wrong number of fields, or the table is too large.
        """
        all_text_indices = {*text_indices, *self._find_text_columns_in_head(text_indices)}
        body, new_text_indices = self._run_pass(all_text_indices)
        return self._run_pass(all_text_indices | new_text_indices)[0] if new_text_indices else body

    def _find_text_columns_in_head(self, text_indices: Collection[int]) -> set[int]:
        column_count, skipped_line_count = self.layout.column_count, self.layout.skipped_line_count
        rows = [
            fields
            for line_number, fields in self.tokenizer.head
            if line_number > skipped_line_count
            and len(fields) == column_count
            and fields[0].strip() not in self.annotation_row_names
        ]
        # Exclude the known text columns, which would force the slow path of parse_numbers.
        candidates = np.delete(np.arange(column_count), list(text_indices)).tolist()
        sample = [row[index] for row in rows[: 1 + 4000 // column_count] for index in candidates]
        return {
            candidates[index % len(candidates)]
            for index in parse_numbers(sample, self.decimal)[1].tolist()
        }

    def _run_pass(self, text_indices: set[int]) -> tuple[ParsedBody, set[int]]:
        """Parse the body once, and also return the other columns that contained text."""
        numeric_indices = np.delete(np.arange(self.layout.column_count), list(text_indices))
        body = ParsedBody(np.empty((0, 0)), {index: [] for index in sorted(text_indices)}, {})
        text, column_count = self.tokenizer.text, self.layout.column_count
        max_row_count = min(
            text.max_line_count, 1 + text.byte_count // (self.min_field_count or column_count)
        )
        # The factor 2 allows for max_line_count, which counts a CRLF twice.
        if self.min_field_count and max_row_count * column_count > 2 * MAX_DENSE_ELEMENTS:
            raise GinghamError(
                f"the table is over the limit of {MAX_DENSE_ELEMENTS:,} values; "
                "keep fewer rows or columns"
            )
        numbers = np.empty((max_row_count, len(numeric_indices)))
        if text.byte_count > _MIN_FAST_PATH_BYTES and (
            result := self._try_compiled_parser(body, numbers)
        ):
            return result, set()
        row_count, new_text_columns, pending = 0, set[int](), deque[Future[list[int]]]()
        with ThreadPoolExecutor(thread_count := min(_MAX_THREADS, count_usable_cpus())) as pool:
            for block in self._iter_numeric_blocks(body):
                pending.append(
                    pool.submit(
                        self._parse_block, numbers[row_count : row_count + len(block)], block
                    )
                )
                row_count += len(block)
                if len(pending) > thread_count:
                    new_text_columns.update(pending.popleft().result())
            new_text_columns.update(*(future.result() for future in pending))
        body = body._replace(
            numbers=numbers[:row_count],
            blank_row_count=self.tokenizer.blank_row_count,
            footnote_count=self.footnote_count,
        )
        return body, set(numeric_indices[list(new_text_columns)].tolist())

    def _try_compiled_parser(self, body: ParsedBody, numbers: FloatArray) -> ParsedBody | None:
        """Parse into `numbers` with the numba kernel, or return None if the table is irregular."""
        separator = self.tokenizer.separator
        if self.annotation_row_names or separator in (" ", "+", self.decimal):
            return None
        from gingham.plugins.readers.tables.kernels import parse_regular_table

        is_text_column = np.isin(np.arange(self.layout.column_count), list(body.text_columns))
        with self.tokenizer.text.open() as file:
            deque(islice(file, self.layout.skipped_line_count), 0)  # Consume the skipped lines.
            result = parse_regular_table(file, is_text_column, separator + self.decimal, numbers)
        if result is None:
            return None
        (row_count, text_fields), stride = result, len(body.text_columns)
        text_columns = {
            index: list(map(str.strip, text_fields[offset::stride]))
            for offset, index in enumerate(body.text_columns)
        }
        return ParsedBody(numbers[:row_count], text_columns, {})

    def _iter_numeric_blocks(self, body: ParsedBody) -> Iterator[Block]:
        """Yield the numeric fields in blocks, and add text fields and annotation rows to `body`."""
        # In descending order of index, so that popping a field does not shift the next one.
        separator, text_columns = self.tokenizer.separator, list(body.text_columns.items())[::-1]
        # A quoted field can contain `separator`, which must be replaced before the fields are
        # joined again: by "." if it is the decimal separator, or else by the non-numeric "_".
        replacement = "." if separator == self.decimal else "_"
        block, max_block_rows = Block(), _BLOCK_FIELD_COUNT // self.layout.column_count
        self.padded_row_count = 0
        leading_count = text_columns[0][0] + 1 if text_columns else 1
        for line_number, fields, remainder in self._iter_records_before_footnotes(leading_count):
            is_annotation = fields[0].strip() in self.annotation_row_names
            if (
                remainder is None
                or is_annotation
                or self.min_field_count
                or leading_count == self.layout.column_count
            ):
                fields, remainder = (
                    self._pad_row(self.tokenizer.complete_fields(fields, remainder), line_number),
                    None,
                )
            if is_annotation and fields[0].strip() not in body.annotation_rows:
                body.annotation_rows[fields[0].strip()] = list(map(str.strip, fields))
                continue
            for index, column in text_columns:
                column.append(fields.pop(index).strip())
            if fields or remainder is None:
                if separator in "".join(fields):
                    fields = [text.replace(separator, replacement) for text in fields]
                remainder = separator.join(fields if remainder is None else [*fields, remainder])
            block[line_number] = remainder
            if len(block) > max_block_rows:
                yield block
                block = Block()
        yield block

    def _iter_records_before_footnotes(self, leading_count: int) -> Iterator[PartialRecord]:
        """Yield the records of the body, without its footnotes.

        Footnotes are trailing records without data, the first of which follows a blank line or
        matches `_FOOTNOTE`.
        """
        footnote_candidates: list[PartialRecord] = []
        previous_line_number = sys.maxsize
        for record in self.tokenizer.iter_partial_records(
            leading_count, self.layout.skipped_line_count
        ):
            line_number, fields, remainder = record
            if (
                footnote_candidates
                or line_number > previous_line_number + 1
                or _FOOTNOTE.match(fields[0])
            ):
                data_fields = self.tokenizer.complete_fields(fields, remainder)[1:]
                is_short = (
                    len(data_fields) + 1 < self.layout.column_count and not self.min_field_count
                )
                if not any(map(is_number if is_short else str.strip, data_fields)):
                    footnote_candidates.append(record)
                    continue
                yield from footnote_candidates
                footnote_candidates = []
            previous_line_number = line_number
            yield record
        self.footnote_count = len(footnote_candidates)

    def _pad_row(self, fields: list[str], line_number: int) -> list[str]:
        """Pad a short row if the format allows it, and otherwise validate the row's length."""
        column_count = self.layout.column_count
        is_paddable = (self.min_field_count or column_count) <= len(fields) < column_count
        if is_paddable and line_number != self.tokenizer.unterminated_line_number:
            self.padded_row_count += 1
            return fields + [""] * (column_count - len(fields))
        self._check_field_count(fields, len(fields), line_number)
        return fields

    def _check_field_count(self, fields: list[str], field_count: int, line_number: int) -> None:
        """Raise an error unless `field_count` is the column count. `fields` may be a subset."""
        if field_count == (column_count := self.layout.column_count):
            return
        fix = "add or remove fields so that all rows have equal length"
        if field_count < column_count and line_number == self.tokenizer.unterminated_line_number:
            fix = f"download the file again, as it appears truncated, or {fix}"
        elif self.layout.header is None and all(map(is_integer, fields)):
            fix += ", or set reader.method to transactions if the lines list item numbers"
        raise GinghamError(
            f"line {line_number} has {field_count} fields but the other lines have {column_count}; "
            f"{fix}"
        )

    def _parse_block(self, numbers: FloatArray, block: Block) -> list[int]:
        """Parse `block` into `numbers`, and return the columns of `numbers` that contained text."""
        if not numbers.size:
            return []
        separator, numeric_count, fields = self.tokenizer.separator, numbers.shape[1], []
        decimal = "." if separator == self.decimal else self.decimal
        if self.tokenizer.text.byte_count > _MIN_FAST_PATH_BYTES:
            values = parse_numeric_block(list(block.values()), numeric_count, separator, decimal)
            if values is not None:
                numbers[:] = values
                return []
        for line_number, text in block.items():
            fields += (row := text.split(separator))
            self._check_field_count(
                row, len(row) + self.layout.column_count - numeric_count, line_number
            )
        numbers.ravel()[:], text_indices = parse_numbers(fields, decimal)
        return list(np.unique(text_indices % numeric_count).tolist())
