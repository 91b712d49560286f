"""TSV output that is safe from formula injection when opened in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace

# Spreadsheets may strip leading whitespace before parsing, and accept full-width operators.
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a UTF-8 TSV file.

    Parameters
    ----------
    path : Path
    header : sequence of str
        The column names.
    rows : iterable of sequences
        Floats are written with six significant digits. A string that a spreadsheet would evaluate
        as a formula is prefixed with an apostrophe.
    """
    with path.open("w", encoding="utf-8", newline="") as file:
        # csv quotes a field with \r only if `lineterminator` has one, so \r\n is converted here.
        stream = SimpleNamespace(write=lambda line: file.write(line[:-2] + "\n"))
        writer = csv.writer(stream, delimiter="\t", lineterminator="\r\n")
        writer.writerow(map(_format_field, header))
        writer.writerows(map(_format_field, row) for row in rows)


def unescape_field(field: str) -> str:
    """Remove the apostrophe that `write_table` prepends to a string that resembles a formula."""
    return field[1:] if field.startswith("'") and _FORMULA.match(field[1:]) else field


def _format_field(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return f"{value:.6g}" if isinstance(value, float) else value
