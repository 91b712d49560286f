"""The GMT format: one gene set per line, as a tab-separated name, description and genes."""

import csv
from pathlib import Path
from typing import NamedTuple

from gingham.data.text import read_text
from gingham.errors import GinghamError, format_value


class GeneSet(NamedTuple):
    """One line of a GMT file."""

    name: str
    description: str
    genes: list[str]


def read_gmt(path: Path) -> list[GeneSet]:
    """Read the nonempty gene sets of a GMT file.

    Raises
    ------
    GinghamError
        If the file has no gene set, or two different sets with the same name.
    """
    sets: dict[str, GeneSet] = {}
    for line_number, line in enumerate(read_text(path).split("\n"), 1):
        fields = _split_fields(line.replace(",1.0", ""))  # Enrichr appends this weight to genes.
        if not any(fields[2:]):  # A title, a blank line or an empty set.
            continue
        gene_set = GeneSet(fields[0], fields[1], list(filter(None, fields[2:])))
        if sets.setdefault(gene_set.name, gene_set) != gene_set:
            raise GinghamError(
                f"line {line_number} repeats the set name {format_value(gene_set.name)}; rename "
                "that set"
            )
    if not sets:
        raise GinghamError(
            "the file has no gene set; write a name, a description and genes on each line, "
            "separated by tabs"
        )
    return list(sets.values())


def _split_fields(line: str) -> list[str]:
    try:  # Each line is parsed separately, so that an unmatched quote cannot affect other sets.
        fields = next(csv.reader([line], "excel-tab", strict=True)) if '"' in line else None
    except csv.Error:
        fields = None
    return list(map(str.strip, fields or line.split("\t")))
