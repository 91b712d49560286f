"""Separator detection, and tokenization of delimited text into records of fields."""

import csv
import re
import string
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, count, islice
from statistics import mode
from typing import NamedTuple

from gingham import GinghamError
from gingham.data.text import TextSource

_MAX_HEAD_RECORDS, _MAX_HEAD_FIELDS, _MIN_HEAD_RECORDS = 300, 40_000, 8
_CHUNK_CHARACTERS = 120_000
# In order of preference: a comma ranks below a semicolon because it may be a decimal separator.
_SEPARATORS = ["\t", ";", ",", "|", " "]
_QUOTED_FIELD = re.compile(r'"[^"]*"')
_NUMBER_BEFORE_NEWLINE = re.compile(r"\d *\n")
_DELETE_NON_SEPARATORS = dict.fromkeys(map(ord, string.ascii_letters + string.digits + ".-'\""))

PartialRecord = tuple[int, list[str], str | None]
"""A line number, the leading fields, and the unsplit remainder of the line if there is one."""


class Record(NamedTuple):
    """One row of the table, which spans several lines if a quoted field contains a line break."""

    line_number: int
    """The 1-based number of its last line."""
    fields: list[str]


class Tokenizer:
    """A repeatable iterator over the non-blank records of delimited text.

    Parameters
    ----------
    text : TextSource
    separator : str, optional
        The field separator. By default it is detected.
    decimal : str, optional
        The decimal separator, which detection then considers last as the field separator.

    Attributes
    ----------
    unterminated_line_number : int or None
        The number of the last line, if it has been reached and has no line break.
    blank_row_count : int
        The number of lines of only separators that the last `iter_partial_records` skipped.
    """

    def __init__(
        self, text: TextSource, separator: str | None = None, decimal: str | None = None
    ) -> None:
        self.text = text
        self.separator = separator or self._detect_separator(decimal)
        self.unterminated_line_number: int | None = None
        self.blank_row_count = 0
        self._blank_characters = f'{self.separator} \t\f\v\xa0"'

    def __iter__(self) -> Iterator[Record]:
        for line_number, fields, remainder in self.iter_partial_records(0):
            if any(map(str.strip, all_fields := self.complete_fields(fields, remainder))):
                yield Record(line_number, all_fields)

    def complete_fields(self, fields: list[str], remainder: str | None) -> list[str]:
        """Return all fields of a `PartialRecord`, by splitting its remainder."""
        return fields if remainder is None else fields + remainder.split(self.separator)

    @cached_property
    def head(self) -> list[Record]:
        """The first records, from which the structure of the table is inferred."""
        records, field_count = [], 0
        for record in islice(self, _MAX_HEAD_RECORDS):
            records.append(record)
            if (field_count := field_count + len(record.fields)) > max(
                _MAX_HEAD_FIELDS, _MIN_HEAD_RECORDS * len(record.fields)
            ):
                break
        return records

    def iter_partial_records(
        self, leading_count: int, skipped_line_count: int = 0
    ) -> Iterator[PartialRecord]:
        """Iterate over the records, splitting off only their leading fields.

        The remainder stays unsplit because creating a string per number is slow.

        Parameters
        ----------
        leading_count : int
            The minimum number of fields to split off.
        skipped_line_count : int
            The number of lines to skip at the start of the text.

        Yields
        ------
        PartialRecord
            Its remainder never contains a quotation mark.
        """
        separator, lines = self.separator, islice(self._iter_lines(), skipped_line_count, None)
        self.blank_row_count = 0
        for line_number, line in lines:
            fields: list[str] = []
            if not line.lstrip(self._blank_characters):
                self.blank_row_count += separator in line
                continue
            if '"' in line:
                quoted_end = line.find(separator, line.rfind('"'))
                if quoted_end < 0 or line.count('"', 0, quoted_end) % 2 or separator == " ":
                    next_lines = (f"{next_line}\n" for _, next_line in lines)
                    extra_line_count, fields = self._parse_quoted_record(
                        chain([f"{line}\n"], next_lines), line_number
                    )
                    yield line_number + extra_line_count, fields, None
                    continue
                fields, line = (
                    self._parse_quoted_record(iter([line[:quoted_end]]), line_number)[1],
                    line[quoted_end + 1 :],
                )
            if separator == " ":
                yield line_number, list(filter(None, line.replace("\t", " ").split(" "))), None
                continue
            fields += line.split(separator, max(0, leading_count - len(fields)))
            yield line_number, fields, fields.pop() if len(fields) > leading_count else None

    def _parse_quoted_record(self, lines: Iterator[str], line_number: int) -> tuple[int, list[str]]:
        """Return the number of additional lines that the next record spans, and its fields."""
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        # MaxQuant lists all of its spectra in one field, which exceeds the default limit.
        previous_limit = csv.field_size_limit(2**31 - 1)
        try:
            fields = next(reader)
        finally:
            csv.field_size_limit(previous_limit)
        if reader.line_num > 1 or (fields and fields[-1].endswith("\n")):
            # A multiline field with as many separators as a row indicates an unbalanced quote.
            separator_count = max(field.count(self.separator) for field in fields if "\n" in field)
            is_prose = self.separator == " " and not _NUMBER_BEFORE_NEWLINE.search("".join(fields))
            if separator_count >= len(fields) - 1 and not is_prose:
                raise GinghamError(
                    f"a quotation mark joins several rows from line {line_number}; "
                    "close or remove it"
                )
        return (
            reader.line_num - 1,
            fields[:-1] if self.separator == " " and not fields[-1] else fields,
        )

    def _iter_lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line's 1-based number and its text without the line break."""
        with self.text.open() as file:
            line_numbers = count(1)
            # Read large chunks, because this thread must reacquire the GIL after each read.
            while chunk := file.read(_CHUNK_CHARACTERS) + file.readline():
                start = 0
                while (stop := chunk.find("\n", start)) >= 0:
                    yield next(line_numbers), chunk[start:stop]
                    start = stop + 1
                if start < len(chunk):
                    self.unterminated_line_number = next(line_numbers)
                    yield self.unterminated_line_number, chunk[start:]

    def _detect_separator(self, decimal: str | None) -> str:
        with self.text.open() as file:
            first_lines = file.readlines(1 << 20)[:_MAX_HEAD_RECORDS]
        sample_lines = [
            re.sub("  +", " ", _QUOTED_FIELD.sub("x", line).strip(" \n")).translate(
                _DELETE_NON_SEPARATORS
            )
            for line in first_lines
            if line.strip()
        ]
        if not sample_lines:
            raise GinghamError("the file is empty; pass a file with rows and columns of numbers")
        # csv.Sniffer requires consistent lines, so exclude titles, footers and ragged rows.
        separator_counts = [
            max(map(line.count, "\t;,|")) or -line.count(" ") for line in sample_lines
        ]
        modal_count = mode(reversed(separator_counts))
        rows = [
            line
            for line, separator_count in zip(sample_lines, separator_counts, strict=True)
            if separator_count == modal_count
        ]
        sniffer = csv.Sniffer()
        sniffer.preferred = sorted(_SEPARATORS, key=lambda separator: separator == decimal)
        try:
            rows_per_end = 1 + min(4, _MAX_HEAD_FIELDS // 4 // (len(rows[0]) + 1))
            sample = "\n".join(rows[:rows_per_end] + rows[rows_per_end:][-rows_per_end:])
            return sniffer.sniff(sample, "".join(_SEPARATORS)).delimiter
        except csv.Error:
            raise GinghamError(
                "no separator splits the lines into equal numbers of fields; check that the file "
                "is a table with rows of equal length, or set reader.separator (for lists of item "
                "numbers, set reader.method to transactions)"
            ) from None
