"""Conversion between column names and m/z values."""

import re
from itertools import count

import numpy as np

from gingham import GinghamError
from gingham.backends import FloatArray
from gingham.data import has_default_names
from gingham.errors import format_value

_NAME_PATTERN = re.compile(r"(.*?)\d+[.,]?\d*(?:[eE][+-]?\d+)?(\D*)", re.DOTALL)
_FORMAT_HINT = (
    "put the spectra in rows, and name each column by its m/z, as in 1000.02 or mz1000.02"
)


def parse_affixes(name: str) -> tuple[str, str]:
    """Return the text before and after the last number in `name`."""
    match = _NAME_PATTERN.fullmatch(name)
    return (match[1], match[2]) if match else ("", "")


def parse_mz_values(names: list[str]) -> FloatArray:
    """Parse the number in each column name.

    Parameters
    ----------
    names : list of str
        Column names. The middle name defines the expected prefix and suffix.

    Returns
    -------
    FloatArray of shape (len(names),)
        NaN for a name that is not a number with that prefix and suffix.
    """
    prefix, suffix = parse_affixes(names[len(names) // 2])
    if prefix or suffix:
        number_slice = slice(len(prefix), -len(suffix) or None)
        names = [
            text[number_slice] if text.startswith(prefix) and text.endswith(suffix) else ""
            for text in names
        ]
    try:
        return np.fromiter(map(float, names), float, len(names))
    except ValueError:
        return np.array([_parse_number(name) for name in names])


def _parse_number(text: str) -> float:
    """Parse `text` with a decimal point or a decimal comma, or return NaN."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan


def orient_spectra(
    values: FloatArray, names: list[str], step_name: str
) -> tuple[FloatArray, FloatArray]:
    """Parse the m/z axis, and orient it and the spectra by ascending m/z.

    Parameters
    ----------
    values : FloatArray of shape (spectrum_count, point_count)
        The spectra.
    names : list of str
        Their column names.
    step_name : str
        The step to name in error messages.

    Returns
    -------
    mz_axis : FloatArray of shape (point_count,)
    spectra : FloatArray of shape (spectrum_count, point_count)
        A view of `values`.

    Raises
    ------
    GinghamError
        If `names` are not strictly monotonic m/z values.
    """
    if has_default_names(names):
        raise GinghamError(
            f"{step_name}: the columns have no names, so their m/z values are unknown; "
            f"{_FORMAT_HINT}"
        )
    mz_axis = parse_mz_values(names)
    if not (is_mz := (mz_axis > 0) & (mz_axis < np.inf)).all():
        raise GinghamError(
            f"{step_name}: the column name {format_value(names[is_mz.argmin()])} is not an m/z "
            f"value; {_FORMAT_HINT}, and ignore other columns"
        )
    direction = -1 if np.sign(np.diff(mz_axis)).sum() < 0 else 1
    if not (is_ordered := np.diff(mz_axis) * direction > 0).all():
        index = is_ordered.argmin()
        raise GinghamError(
            f"{step_name}: the column {format_value(names[index + 1])} follows "
            f"{format_value(names[index])}, but m/z must be strictly increasing or decreasing; "
            "sort the columns numerically by m/z"
        )
    return np.ascontiguousarray(mz_axis[::direction]), values[:, ::direction]


def format_mz_names(mz: FloatArray) -> list[str]:
    """Format distinct m/z values with three decimals, or more if needed for unique names."""
    mz_values = mz.tolist()
    candidates = ([f"mz{value:.{decimals}f}" for value in mz_values] for decimals in count(3))
    return next(names for names in candidates if len(set(names)) == len(mz_values))
