"""Readers for the protein tables of MaxQuant, DIA-NN and FragPipe."""

import re
from abc import abstractmethod
from collections import Counter
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.backends import IntArray
from gingham.data import PROTEIN_INTENSITIES, expand_name_patterns
from gingham.errors import format_names, format_unknown_name, format_value
from gingham.interfaces import Reader
from gingham.plugins.readers.tables.annotations import Table, find_annotation_candidates
from gingham.plugins.readers.tables.decimals import detect_decimal_separator
from gingham.plugins.readers.tables.header import Layout
from gingham.plugins.readers.tables.numbers import MISSING_TOKENS
from gingham.plugins.readers.tables.parser import BodyParser
from gingham.plugins.readers.tables.source import DecimalSeparator, Encoding, Sheet, open_table
from gingham.plugins.readers.tables.tokenizer import Record, Tokenizer
from gingham.plugins.readers.tables.totals import remove_summaries

_DECOY_PREFIX = re.compile(r"(rev_|decoy_)", re.IGNORECASE)
_CONTAMINANT_PREFIX = re.compile(r"(con__|cont_|contam_|crap[-_])", re.IGNORECASE)
_PERSEUS_TYPE_PREFIX = re.compile("^[tnc]: ")
_EXCLUSION_REASON_BY_FLAG_COLUMN = {
    "reverse": "decoys",
    "decoy": "decoys",
    "potential contaminant": "contaminants",
    "contaminant": "contaminants",
    "only identified by site": "identified only by site",
}
_ANNOTATION_HEADER = re.compile(
    r"genes?( names?)?|(protein|entry) names?|(first.protein.)?description"
)

SampleColumns = dict[int, str]
"""Sample names, keyed by column index."""


class _ProteinReaderBase(Reader):
    """Base class of the readers for tables with proteins in rows and samples in columns."""

    suffixes = ()
    id_column_names: ClassVar[tuple[str, ...]]
    """The lowercase names that the column of protein identifiers may have, by preference."""
    header_pattern: ClassVar[str]
    """A regular expression that matches the normalized header line of this format."""
    has_blank_intensities: ClassVar[bool] = False
    """Whether a missing intensity is an empty field, so that trimmed rows may be short."""

    encoding: Encoding = None
    decimal: DecimalSeparator = None
    sheet: Sheet = None
    intensity: str | None = Field(
        None,
        description="The type of intensity column to read. Defaults to the preferred type among "
        "those in the table.",
    )

    @classmethod
    def recognizes(cls, path: Path, start: str) -> bool:
        """Return whether one of the first 20 lines matches `header_pattern`."""
        return any(
            re.match(cls.header_pattern, _normalize_header(line))
            for line in start.splitlines()[:20]
        )

    @abstractmethod
    def _find_intensity_columns(self, header: list[str]) -> dict[str, SampleColumns]:
        """Return the columns of each intensity type, with the types in order of preference."""

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Read one intensity type, with 0 as missing and without decoys or contaminants."""
        notes: list[str] = []
        tokenizer = open_table(path, notes, encoding=self.encoding, sheet=self.sheet)
        layout, header = self._detect_layout(tokenizer)
        intensity_type, samples = self._select_intensity_type(self._find_intensity_columns(header))
        decimal = self.decimal or _detect_intensity_decimal_separator(tokenizer, layout, samples)
        parser = BodyParser(
            tokenizer,
            layout,
            decimal,
            min_field_count=2 if self.has_blank_intensities else max(samples) + 1,
        )
        body = parser.parse_body(
            {*range(len(header)) - samples.keys(), *find_annotation_candidates(header, ())}
        )
        table, id_index = Table(body, header, decimal, notes), self._find_id_column(header)
        for index in sorted(samples.keys() & body.text_columns.keys()):
            if not table.is_data_column(samples[index], body.text_columns[index]):
                notes.append(
                    f"The column {format_value(samples.pop(index))} was excluded as annotation."
                )
        groups = body.text_columns[id_index]
        text_columns = {header[index]: fields for index, fields in body.text_columns.items()}
        values = table.get_values(list(samples), groups, header)
        notes.append(f"The {len(samples)} {intensity_type} columns were read, with 0 as missing.")
        if parser.padded_row_count and self.has_blank_intensities:
            notes.append(
                f"{parser.padded_row_count} row(s) are short; their last values count as missing."
            )

        rows, names = _filter_proteins(groups, text_columns, notes), _shorten_group_names(groups)
        set_aside = expand_name_patterns(set_aside, [*text_columns, *samples.values()])
        annotation_names = [
            name
            for name in text_columns
            if _ANNOTATION_HEADER.fullmatch(_normalize_header(name)) or name in set_aside
        ]
        annotation_names += [header[id_index]] * (names != groups)
        matrix = Matrix(
            np.where(values == 0, np.nan, values)[rows],
            [names[row] for row in rows],
            samples.values(),
            row_annotations={
                name: [text_columns[name][row] for row in rows] for name in annotation_names
            },
            samples="columns",
            quantity=f"{PROTEIN_INTENSITIES} ({intensity_type})",
            notes=notes,
        )
        return remove_summaries(matrix).set_aside(set_aside)

    def _detect_layout(self, tokenizer: Tokenizer) -> tuple[Layout, list[str]]:
        """Return the layout and the header, skipping the metadata rows of a Perseus export."""
        header_records = (
            record for record in tokenizer.head if self.recognizes(Path(), "\t".join(record.fields))
        )
        if (header_record := next(header_records, None)) is None:
            raise GinghamError(
                f"no line has the column names of a {self.name} table, such as "
                f"{format_value(self.id_column_names[0])}; set reader.method to delimited"
            )
        header = list(map(str.strip, header_record.fields))
        perseus_line_numbers = [
            record.line_number for record in tokenizer.head if record.fields[0].startswith("#!{")
        ]
        skipped_line_count = max(header_record.line_number, *perseus_line_numbers, 0)
        return Layout(skipped_line_count, len(header), header), header

    def _find_id_column(self, header: list[str]) -> int:
        names = list(map(_normalize_header, header))
        return next((names.index(name) for name in self.id_column_names if name in names), 0)

    def _select_intensity_type(
        self, columns_by_type: dict[str, SampleColumns]
    ) -> tuple[str, SampleColumns]:
        available = {name: samples for name, samples in columns_by_type.items() if samples}
        if not available:
            raise GinghamError(
                f"the table has no per-sample {self.name} intensity columns; pass the table of "
                "proteins by samples, or set reader.method to delimited"
            )
        types_by_lowercase = {name.lower(): name for name in available}
        requested_type = self.intensity or next(iter(available))
        if requested_type.lower() not in types_by_lowercase:
            raise GinghamError(
                f"reader.intensity: {format_unknown_name('type', requested_type, available)}"
            )
        intensity_type = types_by_lowercase[requested_type.lower()]
        return intensity_type, available[intensity_type]


class MaxQuant(_ProteinReaderBase):
    """Reader for the protein groups of MaxQuant: label-free, TMT or SILAC."""

    name = "maxquant"
    summary = "MaxQuant's proteinGroups.txt."
    id_column_names = ("protein ids", "majority protein ids")
    header_pattern = (
        r"(?!.*leading razor protein)"
        r"((?=.*protein ids)(?=.*(intensity|ibaq) \w)|(?=(.*?\blfq intensity \w){2}))"
    )

    def _find_intensity_columns(self, header: list[str]) -> dict[str, SampleColumns]:
        types = ("Reporter intensity corrected", "LFQ intensity", "Intensity", "iBAQ")
        patterns = (f"{name} (?!peptides$)(.+)".replace(" ", "[ .]") for name in types)
        columns_by_type = {
            name: _match_sample_columns(header, pattern)
            for name, pattern in zip(types, patterns, strict=True)
        }
        if {"L", "H"} <= set(columns_by_type["Intensity"].values()):
            columns_by_type = {
                name: _select_silac_channels(samples) for name, samples in columns_by_type.items()
            }
        # With several TMT experiments, a column with only a channel number is the sum over them.
        reporters = {
            index: name for index, name in columns_by_type[types[0]].items() if not name.isdigit()
        }
        return columns_by_type | {types[0]: reporters or columns_by_type[types[0]]}


class FragPipe(_ProteinReaderBase):
    """Reader for the combined protein table of FragPipe."""

    name = "fragpipe"
    summary = "FragPipe's combined_protein.tsv."
    id_column_names = ("protein", "protein id")
    header_pattern = r"(?=.*protein id\b)(?=.*(entry name|protein probability))(?=.* intensity)"

    def _find_intensity_columns(self, header: list[str]) -> dict[str, SampleColumns]:
        prefixes = ["MaxLFQ", "MaxLFQ Razor", "Razor", "", "MaxLFQ Total", "Total"]
        prefixes += ["MaxLFQ Unique", "Unique"]
        sample_pattern = r"((?:(?!\b(?:MaxLFQ|Razor|Total|Unique) ).)+)"
        types = (f"{prefix} Intensity".lstrip() for prefix in prefixes)
        return {name: _match_sample_columns(header, f"{sample_pattern} {name}") for name in types}


class DiaNN(_ProteinReaderBase):
    """Reader for the protein group matrix of DIA-NN."""

    name = "dia-nn"
    summary = "DIA-NN's report.pg_matrix.tsv."
    id_column_names = ("protein group",)
    has_blank_intensities = True
    header_pattern = (
        r"(?=.*protein group\b)(?=.*(protein names|first protein description))"
        r"(?!.*protein group ids)"
    )

    def _find_intensity_columns(self, header: list[str]) -> dict[str, SampleColumns]:
        if "precursor.id" in map(str.lower, header):
            raise GinghamError("the table lists precursors; pass DIA-NN's report.pg_matrix.tsv")
        metadata_pattern = r"protein\.\w+|genes|first\.protein\.description|n\.(\w+\.)?sequences"
        runs = _match_sample_columns(header, rf"(?!(?:{metadata_pattern})$).+")
        # The column name of a run is the path of its raw file. Use the stems if they are unique.
        stems = {index: _get_run_stem(path) for index, path in runs.items()}
        return {"intensity": stems if len(set(stems.values())) == len(runs) else runs}


def _normalize_header(text: str) -> str:
    """Convert to lowercase, remove a Perseus type prefix, and replace R's dots with spaces."""
    return _PERSEUS_TYPE_PREFIX.sub("", text.lower()).replace(".", " ")


def _detect_intensity_decimal_separator(
    tokenizer: Tokenizer, layout: Layout, samples: SampleColumns
) -> str:
    """Detect the decimal separator from the intensity columns only."""
    records = [
        record for record in tokenizer.head if record.line_number > layout.skipped_line_count
    ]
    return detect_decimal_separator(
        [
            Record(line_number, ["", *(fields[index] for index in samples if index < len(fields))])
            for line_number, fields in records
        ]
    )


def _shorten_group_names(groups: list[str]) -> list[str]:
    """Name groups by their leading proteins if unique, as a list can have 80,000 characters."""
    leading_proteins = [group.partition(";")[0] for group in groups]
    return leading_proteins if len(set(leading_proteins)) == len(groups) else groups


def _select_silac_channels(samples: SampleColumns) -> SampleColumns:
    """Exclude the columns that sum over channels or over experiments."""
    per_experiment = {index: name for index, name in samples.items() if re.match("[LMH][ .]", name)}
    return per_experiment or {
        index: name for index, name in samples.items() if name in ("L", "M", "H")
    }


def _match_sample_columns(header: list[str], pattern: str) -> SampleColumns:
    """Return the columns that match `pattern`, named by its last group or else the full match."""
    matches = map(re.compile(pattern, re.IGNORECASE).fullmatch, header)
    return {index: match[match.lastindex or 0] for index, match in enumerate(matches) if match}


def _get_run_stem(path: str) -> str:
    """Remove the directory and extension of a raw file, and return any other name unchanged."""
    name = re.split(r"[\\/]", path)[-1]
    stem, match_count = re.subn(r"\.(raw|d|mzml|wiff|dia)(\.dia)?$", "", name, flags=re.IGNORECASE)
    return stem if match_count else path


def _filter_proteins(
    names: list[str], text_columns: dict[str, list[str]], notes: list[str]
) -> IntArray:
    """Return the indices of the rows that no name prefix or flag column excludes."""
    reasons = [
        "decoys"
        if _DECOY_PREFIX.match(name)
        else "contaminants"
        if _CONTAMINANT_PREFIX.match(name)
        else ""
        for name in names
    ]
    for column_name, fields in text_columns.items():
        if reason := _EXCLUSION_REASON_BY_FLAG_COLUMN.get(_normalize_header(column_name)):
            reasons = [
                previous_reason or reason * (field.lower() not in {*MISSING_TOKENS, "false", "0"})
                for previous_reason, field in zip(reasons, fields, strict=True)
            ]
    if reason_counts := Counter(filter(None, reasons)):
        notes.append(
            "Excluded: "
            f"{format_names(f'{count} {reason}' for reason, count in reason_counts.items())}."
        )
    return np.flatnonzero([not reason for reason in reasons])
