"""A compiled single-pass parser for large regular tables.

It accepts complete rows of short numbers and simple text fields. On any other input it reports
failure, and `BodyParser` falls back to parsing line by line.
"""

from typing import NamedTuple, TextIO

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.backends.jit import helper, kernel
from gingham.plugins.readers.tables.numbers import MISSING_TOKENS

_NEWLINE, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _E = b'\n "+-0e'
_CHUNK_CHARACTERS = 1 << 18
# Integers and powers of ten up to these limits are exact in float64, so that one multiplication or
# division is correctly rounded (Clinger's fast path).
_MAX_MANTISSA, _MAX_EXPONENT = 2**53, 22


class _Dialect(NamedTuple):
    is_text_column: BoolArray
    separator: int
    decimal: int
    missing_codes: IntArray
    """The bytes of each missing-value token, packed into one big-endian integer."""
    powers_of_ten: FloatArray


def parse_regular_table(
    file: TextIO, is_text_column: BoolArray, separators: str, numbers: FloatArray
) -> tuple[int, list[str]] | None:
    """Parse the remaining lines of `file`.

    Parameters
    ----------
    file : TextIO
        Positioned at the first data row.
    is_text_column : BoolArray of shape (column_count,)
    separators : str
        Two characters: the field separator and the decimal separator.
    numbers : FloatArray of shape (max_row_count, numeric_column_count)
        The output buffer for the numeric columns.

    Returns
    -------
    tuple of (int, list of str) or None
        The row count and the text fields in row-major order, or None for unsupported input.
    """
    missing_codes = np.array(
        [int.from_bytes(token.encode()) for token in sorted(MISSING_TOKENS, key=len)]
    )
    powers_of_ten = np.array([float(10**exponent) for exponent in range(_MAX_EXPONENT + 1)])
    dialect = _Dialect(
        is_text_column, ord(separators[0]), ord(separators[1]), missing_codes, powers_of_ten
    )
    row_count, text_fields = 0, []
    while chunk := file.read(_CHUNK_CHARACTERS) + file.readline():
        codes = np.frombuffer(f"{chunk}\n".encode(), np.uint8)
        text_buffer = np.empty_like(codes)
        row_count, text_size = _parse_rows(codes, dialect, numbers, row_count, text_buffer)
        if row_count < 0:
            return None
        text_fields += text_buffer[:text_size].tobytes().decode().split("\n")[:-1]
    return row_count, text_fields


@kernel
def _parse_rows(
    codes: IntArray, dialect: _Dialect, numbers: FloatArray, row: int, text_buffer: IntArray
) -> tuple[int, int]:
    """Parse the bytes `codes` into `numbers[row:]`, and write text fields to `text_buffer`.

    Return the next row index, or -1 on failure, and the number of bytes written.
    """
    offset, text_size, field_count = 0, 0, len(dialect.is_text_column)
    while offset < len(codes):
        if codes[offset] == _NEWLINE:
            offset += 1
            continue
        if row == len(numbers):
            return -1, 0
        column, has_data = 0, False
        for field_index in range(field_count):
            start = offset
            if dialect.is_text_column[field_index]:
                offset, text_size = _copy_text_field(
                    codes, offset, dialect.separator, text_buffer, text_size
                )
            else:
                offset, numbers[row, column] = _parse_number(codes, offset, dialect)
                column, has_data = column + 1, has_data or (field_index > 0 and offset > start)
            if offset < 0 or codes[offset] != (
                dialect.separator if field_index + 1 < field_count else _NEWLINE
            ):
                return -1, 0
            offset += 1
        if not has_data:  # The row may be a footnote.
            return -1, 0
        row += 1
    return row, text_size


@helper
def _copy_text_field(
    codes: IntArray, offset: int, separator: int, text_buffer: IntArray, text_size: int
) -> tuple[int, int]:
    """Append a field and a newline to `text_buffer`.

    Return the field's end offset, or -1 on failure, and the new `text_size`.
    """
    is_quoted = codes[offset] == _QUOTE
    offset += is_quoted
    while (
        codes[offset] != _QUOTE
        and codes[offset] != _NEWLINE
        and (is_quoted or codes[offset] != separator)
    ):
        text_buffer[text_size], text_size, offset = codes[offset], text_size + 1, offset + 1
    text_buffer[text_size] = _NEWLINE
    return (offset + is_quoted if is_quoted == (codes[offset] == _QUOTE) else -1), text_size + 1


@helper
def _parse_number(codes: IntArray, start: int, dialect: _Dialect) -> tuple[int, float]:
    """Return the end offset of the number at `start`, or -1 on failure, and its value."""
    digits_start = start + _is_sign(codes[start])
    offset, mantissa = _parse_digits(codes, digits_start, 0)
    digit_count, power = offset - digits_start, 0
    if codes[offset] == dialect.decimal:
        digits_start = offset + 1
        offset, mantissa = _parse_digits(codes, digits_start, mantissa)
        digit_count, power = digit_count + offset - digits_start, digits_start - offset
    if not digit_count:
        return _match_missing_token(codes, start, dialect), np.nan
    if codes[offset] | _SPACE == _E:  # Setting the bit 0x20 converts "E" to "e".
        digits_start = offset + 1 + _is_sign(codes[offset + 1])
        offset, exponent = _parse_digits(codes, digits_start, 0)
        power += -exponent if codes[digits_start - 1] == _MINUS else exponent
        offset = offset if offset > digits_start else -1
    if mantissa > _MAX_MANTISSA or abs(power) > _MAX_EXPONENT:
        return -1, np.nan
    value = (
        mantissa / dialect.powers_of_ten[-power]
        if power < 0
        else mantissa * dialect.powers_of_ten[power]
    )
    return offset, value * (1 - 2 * (codes[start] == _MINUS))


@helper
def _is_sign(code: int) -> bool:
    return (code == _MINUS) | (code == _PLUS)


@helper
def _parse_digits(codes: IntArray, offset: int, value: int) -> tuple[int, int]:
    """Append digits to `value`, saturating above `_MAX_MANTISSA`.

    Return the offset after the last digit, and the new `value`.
    """
    while True:
        digit = codes[np.uintp(offset)] - _ZERO
        if digit < 0 or digit > 9:
            return offset, value
        value, offset = min(10 * value + digit, _MAX_MANTISSA + 1), offset + 1


@helper
def _match_missing_token(codes: IntArray, offset: int, dialect: _Dialect) -> int:
    """Return the end offset of the missing-value token at `offset`, or -1 if there is none."""
    token = 0
    while codes[offset] != dialect.separator and codes[offset] != _NEWLINE and token < 1 << 48:
        token, offset = 256 * token + codes[offset], offset + 1
    for missing_code in dialect.missing_codes:
        if token == missing_code:
            return offset
    return -1
