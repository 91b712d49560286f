"""Detection of a table's decimal separator."""

import re
from collections import Counter

from gingham import GinghamError
from gingham.plugins.readers.tables.numbers import infer_decimal_separator, is_integer, is_number
from gingham.plugins.readers.tables.tokenizer import Record

_MAX_INSPECTED_COLUMNS = 2000
_AMBIGUOUS_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def detect_decimal_separator(records: list[Record]) -> str:
    """Detect the decimal separator by majority, as names and annotations may resemble numbers.

    Parameters
    ----------
    records : list of Record
        Rows below the header. The first field, which may be a row name, is ignored.

    Returns
    -------
    {".", ","}

    Raises
    ------
    GinghamError
        If the separator could equally be a thousands separator.
    """
    fields = {field.strip() for record in records for field in record.fields[1:] if "," in field}
    if not (
        comma_numbers := sorted(field for field in fields if infer_decimal_separator(field) == ",")
    ):
        _check_points_are_decimal(records)
        return "."
    separator_counts = Counter(
        infer_decimal_separator(field) for record in records for field in record.fields[1:]
    )
    if separator_counts[","] <= separator_counts["."]:
        return "."
    if all(map(_AMBIGUOUS_THOUSANDS.fullmatch, comma_numbers)):
        raise GinghamError(
            f"the comma in {comma_numbers[0]!r} may be a decimal or thousands separator; "
            "save the numbers without thousands separators, or set reader.decimal to ','"
        )
    return ","


def _check_points_are_decimal(records: list[Record]) -> None:
    """Raise an error if points may be thousands separators, as in a column with 950 and 1.180.

    A program that formats 950 without decimals would not pad 1.18 to three decimals.
    """
    rows = [record.fields[1:_MAX_INSPECTED_COLUMNS] for record in records]
    point_numbers = (field for row in rows for field in row if "." in field and is_number(field))
    for column in zip(*rows, strict=False):
        if not any(is_integer(field) for field in column if "." not in field):
            continue
        if zero_padded := [
            field
            for field in column
            if field.endswith("0") and infer_decimal_separator(field) == "."
        ]:
            if not all(
                _AMBIGUOUS_THOUSANDS.fullmatch(field.replace(".", ",")) for field in point_numbers
            ):
                return
            raise GinghamError(
                f"the point in {zero_padded[0]!r} may be a decimal or thousands separator; save "
                "the numbers without thousands separators, or set reader.decimal to '.'"
            )
