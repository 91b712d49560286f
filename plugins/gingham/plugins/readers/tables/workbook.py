"""Conversion of a spreadsheet to tab-separated text, so that one parser reads all tables."""

from __future__ import annotations

import csv
import datetime
import io
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gingham import GinghamError
from gingham.data.text import check_decompressed_size
from gingham.errors import format_names, format_unknown_name, format_value
from gingham.plugins.readers.common import translate_library_errors

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_PREVIEW_ROW_COUNT = 50

SheetRows = list[list[Any]]


def is_workbook(path: Path) -> bool:
    """Return whether `path` is a spreadsheet.

    An `.xls` file is identified by its magic bytes, because sequencing centers often use that
    extension for tab-separated text.
    """
    if path.suffix.lower() != ".xls":
        return path.suffix.lower() in WORKBOOK_SUFFIXES
    with path.open("rb") as file:
        return file.read(4).startswith((b"PK", b"\xd0\xcf"))


def has_numeric_rows(rows: SheetRows) -> bool:
    """Return whether at least two of `rows` contain at least two numbers each."""
    return sum(sum(isinstance(value, int | float) for value in row) > 1 for row in rows) > 1


def read_sheet_text(
    path: Path,
    name: str | int | None,
    notes: list[str],
    is_candidate: Callable[[SheetRows], bool],
    ambiguity_fix: str,
) -> str:
    """Read one sheet of a workbook as tab-separated text.

    Parameters
    ----------
    path : Path
    name : str, int or None
        The sheet's name or 1-based number. None selects the only sheet that is a candidate.
    notes : list of str
        Messages about the selected sheet and about names stored as dates are appended to it.
    is_candidate : callable
        A predicate on the first rows of a sheet.
    ambiguity_fix : str
        The fix that the error suggests if several sheets are candidates.

    Returns
    -------
    str
        The text, whose line numbers equal the sheet's row numbers.
    """
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file, translate_library_errors():
        if zipfile.is_zipfile(file):
            check_decompressed_size(
                sum(entry.file_size for entry in zipfile.ZipFile(file).infolist())
            )
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        sheet = (
            _select_sheet(workbook, is_candidate, ambiguity_fix)
            if name is None
            else _get_sheet(workbook, name)
        )
        if len(workbook.sheet_names) > 1:
            notes.append(f"The sheet {format_value(sheet.name)} was read.")
        text, axis_names = io.StringIO(), list[object]()
        writer = csv.writer(text, "excel-tab", lineterminator="\n")
        # Empty rows are written too, to preserve the row numbers.
        for row in sheet.iter_rows(preserve_errors=True) if sheet.start else ():
            values = [] if row.count("") == len(row) else row
            axis_names += values[:1] if axis_names else values  # The first row and column.
            writer.writerow(map(_to_display_value, values))
    _append_date_names_note(axis_names, notes)
    return text.getvalue()


def _get_sheet(workbook: CalamineWorkbook, name: str | int) -> CalamineSheet:
    """Return a sheet by name or, if no sheet has that name, by 1-based number."""
    names = workbook.sheet_names
    if str(name) not in names and not (isinstance(name, int) and 1 <= name <= len(names)):
        raise GinghamError(format_unknown_name("sheet", name, names))
    name = str(name) if str(name) in names else names[int(name) - 1]
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _select_sheet(
    workbook: CalamineWorkbook, is_candidate: Callable[[SheetRows], bool], ambiguity_fix: str
) -> CalamineSheet:
    """Filter the worksheets to visible, non-empty candidates, and return the only one."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    worksheets = [info for info in workbook.sheets_metadata if info.typ == SheetTypeEnum.WorkSheet]
    visible_worksheets = [info for info in worksheets if info.visible == SheetVisibleEnum.Visible]
    sheets = [_get_sheet(workbook, info.name) for info in visible_worksheets or worksheets]
    sheets = [sheet for sheet in sheets if sheet.start] or sheets[:1]
    if len(sheets) > 1:
        sheets = [
            sheet for sheet in sheets if is_candidate(sheet.to_python(nrows=_PREVIEW_ROW_COUNT))
        ] or sheets
    if len(sheets) > 1:
        raise GinghamError(
            "the choice among the sheets "
            f"{format_names(format_value(sheet.name) for sheet in sheets)} is ambiguous; "
            f"{ambiguity_fix}, or save the sheet as a separate file"
        )
    return sheets[0]


def _to_display_value(value: Any) -> object:
    """Convert an integral float to an int, and a spreadsheet error to text such as #DIV/0!."""
    if type(value) is float:
        return int(value) if value.is_integer() and abs(value) < 1e15 else value
    return value.value if type(value).__name__ == "CellError" else value


def _append_date_names_note(names: list[object], notes: list[str]) -> None:
    dates = [str(name) for name in names if isinstance(name, datetime.date)]
    if 0 < len(dates) < len(names) / 4:
        notes.append(
            f"The names {format_names(dates, 3)} are stored as dates. Spreadsheets convert gene "
            "symbols such as SEPT2 to dates; if that happened, enter them again as text."
        )
