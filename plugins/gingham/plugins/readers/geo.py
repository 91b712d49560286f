"""Reader for the series matrix files of the Gene Expression Omnibus (GEO)."""

import re
from pathlib import Path

from gingham import GinghamError, Matrix
from gingham.data.text import TextSource, make_corrupt_file_error
from gingham.interfaces import Reader
from gingham.plugins.readers.common import add_gzip_suffixes
from gingham.plugins.readers.tables.annotations import Table
from gingham.plugins.readers.tables.decimals import detect_decimal_separator
from gingham.plugins.readers.tables.header import Layout
from gingham.plugins.readers.tables.parser import BodyParser
from gingham.plugins.readers.tables.source import DecimalSeparator, Encoding, open_table
from gingham.plugins.readers.tables.tokenizer import Tokenizer

_SAMPLE_ATTRIBUTE = re.compile(r"!Sample_(title|source_name|characteristics)(?:_ch(\d))?")


class Geo(Reader):
    """Reader for GEO series matrices, which have samples in columns."""

    name = "geo"
    summary = "A GEO series matrix. Sample characteristics can serve as labels."
    suffixes = add_gzip_suffixes("series_matrix.txt")

    encoding: Encoding = None
    decimal: DecimalSeparator = None

    @classmethod
    def recognizes(cls, path: Path, start: str) -> bool:
        """Return whether the text starts with a `!Series_` attribute."""
        return start.lstrip('"').startswith("!Series_")

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Read the data table, with the sample attributes above it as column annotations."""
        notes: list[str] = []
        with open_table(path, notes, encoding=self.encoding, separator="\t").text.open() as file:
            text = file.read()
        start_offset, end_offset = (
            text.find("!series_matrix_table_begin"),
            text.rfind("!series_matrix_table_end"),
        )
        if not 0 <= start_offset < end_offset:
            raise make_corrupt_file_error("the begin or end marker of its table is missing")
        metadata_lines = text[:start_offset].split("\n")
        # Replace the metadata with blank lines, so that errors report the file's line numbers.
        padding = "\n" * len(metadata_lines)
        source = TextSource.from_string(
            padding + text[text.find("\n", start_offset) + 1 : end_offset]
        )
        tokenizer = Tokenizer(source, "\t")
        if len(tokenizer.head) < 2:
            raise GinghamError(
                "the data table is empty, as in most sequencing series; use the series' "
                "supplementary file of counts"
            )
        header_record = tokenizer.head[0]
        decimal = self.decimal or detect_decimal_separator(tokenizer.head[1:])
        header = "\t".join(header_record.fields).rstrip().split("\t")  # Drops trailing blanks.
        layout = Layout(header_record.line_number, len(header_record.fields), None)
        body = BodyParser(tokenizer, layout, decimal).parse_body([0])
        table, row_names = Table(body, header_record.fields, decimal, notes), body.text_columns[0]
        return Matrix(
            table.get_values(list(range(1, len(header))), row_names, header),
            row_names,
            header[1:],
            column_annotations=_parse_sample_attributes(metadata_lines, len(header) - 1),
            samples="columns",
            notes=notes,
        ).set_aside(set_aside)


def _parse_sample_attributes(lines: list[str], sample_count: int) -> dict[str, list[str]]:
    """Return the titles, source names and characteristics of the samples.

    A characteristic is keyed by the prefix of its "key: value" field rather than by its line,
    because the later characteristics of a sample that lacks one move up a line.
    """
    annotations: dict[str, list[str]] = {}
    for line in lines:
        if not (attribute := _SAMPLE_ATTRIBUTE.match(line)):
            continue
        channel = "" if attribute[2] in (None, "1") else f" ch{attribute[2]}"
        for index, field in enumerate(line.split("\t")[1 : sample_count + 1]):
            field = field.strip().removeprefix('"').removesuffix('"')
            key, colon, value = field.partition(":")
            if not colon or attribute[1] != "characteristics":
                key, value = attribute[1], field
            if value := value.strip():
                values = annotations.setdefault(key.strip() + channel, [""] * sample_count)
                values[index] = f"{values[index]}; {value}" if values[index] else value
    return annotations
