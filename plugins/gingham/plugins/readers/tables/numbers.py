"""Classification of text fields, and their conversion to numbers."""

import io
import math
import re
from contextlib import suppress

import numpy as np

from gingham.backends import FloatArray, IntArray

MISSING_TOKENS = frozenset(
    spelling
    for token in ("", "NA", "N/A", "#N/A", "NaN", "null", "none", "missing", "-", ".", "?", "<NA>")
    for spelling in (token, token.lower(), token.upper(), token.title())
)
"""The spellings of a missing value."""

_MISSING_TO_NAN = dict.fromkeys(MISSING_TOKENS, "nan")
_SWAP_COMMA_AND_POINT = str.maketrans(",.", ".,")
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
# Numbers whose thousands separators cannot be decimal separators: 1,234.5, 1,234,567 and 1 234.
_GROUPED_NUMBER = re.compile(
    r"[-+]?[1-9]\d{0,2}(((,\d{3})+\.\d+)|(,\d{3}){2,}|([\xa0\u202f']\d{3})+(\.\d+)?)"
)
_MAX_NUMBER_LENGTH = 400
_INTEGER = re.compile(r"[-+]?\d+")


def is_number(field: str) -> bool:
    """Return whether `field` is a number with either decimal separator."""
    text = field.strip()
    return len(text) < _MAX_NUMBER_LENGTH and bool(
        _NUMBER.fullmatch(text)
        or _GROUPED_NUMBER.fullmatch(text)
        or _GROUPED_NUMBER.fullmatch(text.translate(_SWAP_COMMA_AND_POINT))
    )


def is_integer(field: str) -> bool:
    """Return whether `field` consists of digits with an optional sign."""
    return bool(_INTEGER.fullmatch(field.strip()))


def is_text(field: str) -> bool:
    """Return whether `field` is neither a number nor a missing value."""
    return not is_number(field) and field.strip() not in MISSING_TOKENS


def infer_decimal_separator(field: str) -> str | None:
    """Return the decimal separator that a number contains or its thousands separators imply."""
    last_separator = field[max(field.rfind(","), field.rfind(".")) :][:1]
    if last_separator not in (",", ".") or not is_number(field):
        return None
    return (
        last_separator
        if field.count(last_separator) == 1
        else last_separator.translate(_SWAP_COMMA_AND_POINT)
    )


def parse_numbers(fields: list[str], decimal: str) -> tuple[FloatArray, IntArray]:
    """Convert fields to floats.

    Parameters
    ----------
    fields : list of str
    decimal : {".", ","}
        The decimal separator.

    Returns
    -------
    values : FloatArray of shape (len(fields),)
        NaN for a missing value or for non-numeric text.
    text_indices : IntArray
        The indices of the fields that are non-numeric text.
    """
    tokens = list(map(_MISSING_TO_NAN.get, fields, fields))
    if decimal == ",":
        tokens = [token.translate(_SWAP_COMMA_AND_POINT) for token in tokens]
    if "_" not in "".join(tokens):  # float() would parse "1_2" as 12.
        with suppress(ValueError):
            return np.fromiter(map(float, tokens), float, len(tokens)), np.empty(0, np.intp)
    values = list(map(_parse_number, tokens))
    return np.array(values, float), np.flatnonzero([value is None for value in values])


def parse_numeric_block(
    rows: list[str], column_count: int, separator: str, decimal: str
) -> FloatArray | None:
    """Convert rows of numeric fields with the C parser of pandas.

    The fields are parsed as a single column, so that a wide table is as fast as a tall one and the
    result is in row-major order.

    Parameters
    ----------
    rows : list of str
        The fields of each row, joined by `separator`.
    column_count : int
        The expected number of fields per row.
    separator, decimal : str
        The field separator and the decimal separator.

    Returns
    -------
    FloatArray of shape (len(rows), column_count) or None
        None if a field is non-numeric text or a row has a different length.
    """
    import pandas as pd

    # The sentinel 1e99 exceeds any valid value. It fills the last column only if no row is ragged.
    text = f"{separator}1e99{separator}".join([*rows, ""])
    with suppress(ValueError):
        column = pd.read_csv(
            io.BytesIO(text.encode()),
            sep="\x1f",
            lineterminator=separator,
            quoting=3,
            header=None,
            dtype=float,
            decimal=decimal,
            na_values=list(MISSING_TOKENS),
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=separator != " " and " " in text,  # This option slows the parser.
            low_memory=False,
            names=[0],
        )
        values = column.to_numpy().reshape(len(rows), column_count + 1)
        if (values[:, -1] > 1e98).all() and "\x1f" not in text:
            return values[:, :-1]
    return None


def _parse_number(token: str) -> float | None:
    """Return the value of `token`: NaN for a missing value, and None for non-numeric text."""
    try:
        return None if "_" in token else float(token.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        if _GROUPED_NUMBER.fullmatch(token.strip()):
            return float(re.sub(r"[^-\d.]", "", token))
        # In a table with decimal commas, the missing value "." has been translated to ",".
        return math.nan if token.strip() in MISSING_TOKENS or token.strip() == "," else None
