"""Writers that save one table in the dialects, encodings and layouts of real input files."""

import csv
import gzip
import io
from pathlib import Path

import openpyxl


def format_table(rows, separator=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def parse_spreadsheet_value(field):
    """Return the value that a spreadsheet stores for typed text: a float, the text, or None."""
    try:
        return float(field)
    except ValueError:
        return field or None


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return Path(path)


def _to_decimal_comma(field):
    return field.replace(".", ",") if isinstance(parse_spreadsheet_value(field), float) else field


def _apply_decimal_commas(rows):
    return [rows[0]] + [[row[0], *map(_to_decimal_comma, row[1:])] for row in rows[1:]]


def _parse_spreadsheet_rows(rows):
    return [rows[0]] + [[row[0], *map(parse_spreadsheet_value, row[1:])] for row in rows[1:]]


def _make_blank_row(rows):
    return [""] * len(rows[0])


TEXT_FORMATTERS = {
    "tabs": lambda rows: format_table(rows, "\t"),
    "semicolons and decimal commas": lambda rows: format_table(_apply_decimal_commas(rows), ";"),
    "quoted decimal commas": lambda rows: format_table(_apply_decimal_commas(rows)),
    "spaces": lambda rows: format_table([[field or "NA" for field in row] for row in rows], " "),
    "all quoted": lambda rows: format_table(rows, quoting=csv.QUOTE_ALL),
    "crlf": lambda rows: format_table(rows, lineterminator="\r\n"),
    "title": lambda rows: "Table S1. Results, as of März\n\n" + format_table(rows),
    "padded title": lambda rows: format_table(
        [["Table S1", *_make_blank_row(rows)[1:]], _make_blank_row(rows), *rows]
    ),
    "blank rows": lambda rows: format_table(
        [*rows[:3], [], _make_blank_row(rows), *rows[3:], _make_blank_row(rows)]
    ),
    "spanning header": lambda rows: format_table(
        [["", "Set 1", *_make_blank_row(rows)[3:], "Set 2"], *rows]
    ),
    "units row": lambda rows: format_table([rows[0], ["", *["-"] * (len(rows[0]) - 1)], *rows[1:]]),
    "short header": lambda rows: format_table([rows[0][1:], *rows[1:]], "\t"),
    "annotation": lambda rows: format_table(
        [
            [row[0], f"a, b; {index} µm" if index else "about", *row[1:]]
            for index, row in enumerate(rows)
        ]
    ),
}
ENCODINGS = ("utf-8-sig", "utf-16", "cp1252")
WORKBOOK_BUILDERS = {
    "xlsx": lambda rows: {"data": _parse_spreadsheet_rows(rows)},
    "xlsx of text": lambda rows: {"data": rows},
    "xlsx, indented below a title": lambda rows: {
        "about": [["Made in May"]],
        "data": [["Table S1"], [], *([None, *row] for row in _parse_spreadsheet_rows(rows))],
    },
}
FORMS = [*TEXT_FORMATTERS, *ENCODINGS, *WORKBOOK_BUILDERS, "gzip"]


def save_table(rows, form):
    """Write `rows` to the working directory in one of `FORMS`, and return the path."""
    if form in WORKBOOK_BUILDERS:
        return write_workbook("table.xlsx", **WORKBOOK_BUILDERS[form](rows))
    path = Path("table.csv.gz" if form == "gzip" else "table.csv")
    if form in TEXT_FORMATTERS:
        path.write_bytes(TEXT_FORMATTERS[form](rows).encode())
    else:
        text = TEXT_FORMATTERS["annotation"](rows)
        path.write_bytes(gzip.compress(text.encode()) if form == "gzip" else text.encode(form))
    return path
