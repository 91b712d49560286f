"""Readers for the GCT and CLS formats of GenePattern and GSEA."""

import re
from itertools import islice
from pathlib import Path

from gingham import GinghamError, Matrix
from gingham.data.text import read_text
from gingham.errors import format_names
from gingham.interfaces import Reader
from gingham.plugins.readers.common import add_gzip_suffixes
from gingham.plugins.readers.tables.annotations import Table
from gingham.plugins.readers.tables.decimals import detect_decimal_separator
from gingham.plugins.readers.tables.header import Layout
from gingham.plugins.readers.tables.parser import BodyParser
from gingham.plugins.readers.tables.source import DecimalSeparator, Encoding, open_table

_VERSION_LINE = re.compile(r'\s*"?#1[.,][23]\b')


class Gct(Reader):
    """Reader for GCT expression matrices, which have samples in columns."""

    name = "gct"
    summary = "GCT 1.2 and 1.3. Sample metadata fields can serve as labels."
    suffixes = add_gzip_suffixes(".gct")

    encoding: Encoding = None
    decimal: DecimalSeparator = None

    @classmethod
    def recognizes(cls, path: Path, start: str) -> bool:
        """Return whether the text starts with a GCT version line."""
        return bool(_VERSION_LINE.match(start))

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Read the matrix and its metadata, and check them against the declared dimensions."""
        notes: list[str] = []
        tokenizer = open_table(path, notes, encoding=self.encoding)
        sizes = [size for record in tokenizer.head[1:2] for size in " ".join(record.fields).split()]
        has_sizes = len(sizes) in (2, 4) and all(
            re.fullmatch("[0-9]{1,18}", size) for size in sizes
        )
        if not (
            has_sizes
            and _VERSION_LINE.match(",".join(tokenizer.head[0].fields))
            and len(tokenizer.head) > 3
        ):
            raise GinghamError(
                "a GCT file must start with #1.2 or #1.3, followed by its dimensions, a header and "
                "rows; correct the file, or set reader.method to delimited"
            )
        # Version 1.2 declares no metadata counts: it has one row field and no sample field.
        row_count, sample_count, row_field_count, sample_field_count = (*map(int, sizes), 1, 0)[:4]
        header_record, *sample_records = islice(tokenizer, 2, 3 + sample_field_count)
        header, data_start = list(map(str.strip, header_record.fields)), 1 + row_field_count
        _check_declared_count("samples", sample_count, len(header) - data_start - (not header[-1]))
        layout = Layout(header_record.line_number, len(header), header)
        decimal = self.decimal or detect_decimal_separator(tokenizer.head[3 + sample_field_count :])
        body = BodyParser(
            tokenizer, layout, decimal, {record.fields[0].strip() for record in sample_records}
        ).parse_body(range(data_start))
        _check_declared_count("rows", row_count, len(body.numbers))
        data_slice = slice(data_start, data_start + sample_count)
        data_indices = list(range(len(header)))[data_slice]
        row_names = body.text_columns[0]
        return Matrix(
            Table(body, header, decimal, notes).get_values(data_indices, row_names, header),
            row_names,
            header[data_slice],
            row_annotations={
                header[index]: body.text_columns[index] for index in range(1, data_start)
            },
            column_annotations={
                name: row[data_slice] for name, row in body.annotation_rows.items()
            },
            samples="columns",
            notes=notes,
        ).set_aside(set_aside)


class Cls(Reader):
    """Reader for categorical CLS files, which contain only class labels."""

    name = "cls"
    summary = "A CLS file of labels: the class of each sample, in the order of the data."
    suffixes = (".cls",)

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Raise `GinghamError`, because the format has no matrix."""
        raise GinghamError("a CLS file contains class labels and no matrix; pass it as labels")

    def read_labels(self, path: Path, column: str | None) -> list[str]:
        """Return the class name of each sample."""
        lines = [line.split() for line in read_text(path).split("\n") if line.strip()]
        if len(lines) < 3 or not lines[0][0].isdecimal() or not lines[1][0].startswith("#"):
            raise GinghamError(
                "a categorical CLS file must have a line of counts, a line of # and the class "
                "names, and a line of labels; correct the file (continuous CLS is not supported)"
            )
        class_names = " ".join(lines[1])[1:].split()
        labels = [label for line in lines[2:] for label in line]
        _check_declared_count("labels", int(lines[0][0][:18]), len(labels), line_number=1)
        unique_labels = list(dict.fromkeys(labels))
        if set(unique_labels) <= set(class_names):
            return labels
        if len(unique_labels) != len(class_names):
            raise GinghamError(
                f"the file declares {len(class_names)} classes but has {len(unique_labels)} "
                "distinct labels; correct the file"
            )
        # GSEA maps labels to class names by order of first appearance, most tools by numeric value.
        if all(map(str.isdecimal, unique_labels)) and unique_labels != sorted(
            unique_labels, key=float
        ):
            raise GinghamError(
                f"the label {unique_labels[0]} comes first, so programs disagree on whether it "
                f"means {class_names[0]}; replace the numbers with the class names "
                f"({format_names(class_names)})"
            )
        return [class_names[unique_labels.index(label)] for label in labels]


def _check_declared_count(
    noun: str, declared_count: int, actual_count: int, line_number: int = 2
) -> None:
    if declared_count != actual_count:
        raise GinghamError(
            f"line {line_number} declares {declared_count} {noun}, but there are {actual_count}; "
            "correct it, or download the file again if it is truncated"
        )
