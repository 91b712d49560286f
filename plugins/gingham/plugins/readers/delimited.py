"""Readers for generic tables, as delimited text or in a workbook."""

from abc import abstractmethod
from pathlib import Path

from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.data import expand_name_patterns, is_glob_pattern
from gingham.interfaces import Reader
from gingham.plugins.readers.common import add_gzip_suffixes
from gingham.plugins.readers.tables.annotations import Table, find_annotation_candidates
from gingham.plugins.readers.tables.decimals import detect_decimal_separator
from gingham.plugins.readers.tables.header import Layout, detect_annotation_rows, detect_layout
from gingham.plugins.readers.tables.parser import BodyParser
from gingham.plugins.readers.tables.source import (
    DecimalSeparator,
    Encoding,
    HasRowNames,
    Sheet,
    open_table,
    read_prefix,
)
from gingham.plugins.readers.tables.tokenizer import Tokenizer
from gingham.plugins.readers.tables.workbook import (
    WORKBOOK_SUFFIXES,
    SheetRows,
    has_numeric_rows,
    is_workbook,
    read_sheet_text,
)


class _TableReaderBase(Reader):
    """Base class of the readers that infer the structure of a table from its content."""

    decimal: DecimalSeparator = None
    header: bool | None = Field(
        None, description="Whether the table has a row of column names. Detected by default."
    )
    row_names: HasRowNames = None

    @abstractmethod
    def _open_table(self, path: Path, notes: list[str]) -> Tokenizer: ...

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Detect the header, decimal separator, row names and annotations, and parse the rest."""
        notes: list[str] = []
        tokenizer = self._open_table(path, notes)
        if not tokenizer.head:
            raise GinghamError("the file is empty; pass a file with rows and columns of numbers")
        layout = detect_layout(tokenizer.head, self.header, notes)
        records = [
            record for record in tokenizer.head if record.line_number > layout.skipped_line_count
        ]
        if not records:
            raise GinghamError(
                f"the matrix is empty below the header on line {layout.skipped_line_count}; "
                "pass a table of numbers, with rows of equal length"
            )
        decimal, header = self.decimal or detect_decimal_separator(records), layout.header
        set_aside = _expand_patterns(set_aside, tokenizer, layout)
        annotation_row_names = (
            {*detect_annotation_rows(records), *set_aside}.difference(header) if header else set()
        )
        parser = BodyParser(tokenizer, layout, decimal, annotation_row_names)
        body = parser.parse_body(find_annotation_candidates(header, set_aside))
        # An annotation row, such as the class labels, can also be above the header.
        for line_number, fields in tokenizer.head:
            if (
                line_number < layout.skipped_line_count
                and len(fields) == layout.column_count
                and fields[0] in annotation_row_names
            ):
                body.annotation_rows[fields[0]] = list(map(str.strip, fields))
        return Table(body, header, decimal, notes).to_matrix(self.row_names, set_aside)


def _expand_patterns(patterns: list[str], tokenizer: Tokenizer, layout: Layout) -> list[str]:
    """Replace each glob pattern with the columns that it matches, or else with the rows."""
    if layout.header is None:
        return patterns  # The columns are numbered once the row names are known.
    names = expand_name_patterns(patterns, layout.header)
    row_patterns = [name for name in names if is_glob_pattern(name) and name not in layout.header]
    if not row_patterns:
        return names
    row_names = [fields[0].strip() for _, fields, _ in tokenizer.iter_partial_records(1)]
    column_names = [name for name in names if name not in row_patterns]
    return column_names + expand_name_patterns(
        row_patterns, [name for name in row_names if name != layout.header[0]]
    )


class Delimited(_TableReaderBase):
    """Reader for delimited text files."""

    name = "delimited"
    summary = "CSV, TSV and other delimited text, optionally gzipped."
    suffixes = add_gzip_suffixes(".csv", ".tsv", ".txt", ".tab")

    separator: str | None = Field(
        None,
        pattern=r"^[\t !#-,/:-@\[-^`{-~]$",
        description="The field separator. Detected by default.",
    )
    encoding: Encoding = None

    def read_prefix(self, path: Path) -> str:
        """Return the ASCII characters at the start of the file."""
        return read_prefix(path)

    def _open_table(self, path: Path, notes: list[str]) -> Tokenizer:
        return open_table(
            path, notes, encoding=self.encoding, separator=self.separator, decimal=self.decimal
        )


class Xlsx(_TableReaderBase):
    """Reader for one sheet of a workbook."""

    name = "xlsx"
    summary = "A sheet of an Excel or OpenDocument workbook."
    suffixes = WORKBOOK_SUFFIXES

    sheet: Sheet = None

    def read_prefix(self, path: Path) -> str:
        """Return the start of the selected sheet, as tab-separated text."""
        return read_prefix(path, self.sheet)

    def read_labels(self, path: Path, column: str | None) -> str | list[str]:
        """Return the text of the sheet that contains `column`, or else of the non-numeric sheet."""

        def is_label_sheet(rows: SheetRows) -> bool:
            return any(column in row for row in rows) if column else not has_numeric_rows(rows)

        if not is_workbook(path):
            return super().read_labels(path, column)
        return read_sheet_text(
            path, None, [], is_label_sheet, "name a column that only one sheet has, as FILE:COLUMN"
        )

    def _open_table(self, path: Path, notes: list[str]) -> Tokenizer:
        return open_table(path, notes, sheet=self.sheet)
