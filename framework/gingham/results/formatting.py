"""Formatting of names, counts and numbers for summaries, reports and charts."""

import re
from collections.abc import Iterable
from unicodedata import east_asian_width

# XML forbids control characters, surrogates and noncharacters, and bidirectional formatting
# characters reorder the surrounding text.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def escape_character(character: str) -> str:
    """Return the Python escape sequence of `character`."""
    return character.encode("unicode_escape").decode()


def escape_unprintable_characters(text: str) -> str:
    """Replace each unprintable character of `text` with its escape sequence."""
    return _UNPRINTABLE.sub(lambda match: escape_character(match[0]), text)


def measure_display_width(text: str) -> int:
    """Return the width of `text` in characters, counting a wide East Asian character as two."""
    if text.isascii():
        return len(text)
    return sum(1 + (east_asian_width(character) in "WF") for character in text)


def shorten_name(name: object, max_width: int = 200) -> str:
    """Convert `name` to printable text, and replace its middle with an ellipsis if it is too wide.

    Both the prefix and the suffix remain, because long names often differ in only one of them.

    Parameters
    ----------
    name : object
        A user-supplied name or label.
    max_width : int
        The maximum display width of the result, in characters.

    Returns
    -------
    str
    """
    text = escape_unprintable_characters(str(name))
    if (width := measure_display_width(text)) <= max_width:
        return text
    length = (max_width - 1) // (1 if width == len(text) else 2)
    return f"{text[: length - length // 3]}…{text[-(length // 3) :]}"


def format_count(count: int, noun: str) -> str:
    """Format `count` and a singular `noun`, as in "1 gene" or "1,200 genes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(names: Iterable[object], max_count: int = 8) -> str:
    """Join names as an English list, such as "a, b and 3 more".

    Parameters
    ----------
    names : iterable
        At least one name.
    max_count : int
        The maximum number of names to show. The remainder is counted.

    Returns
    -------
    str
    """
    all_names = list(names)
    items = [shorten_name(name, 60) for name in all_names[:max_count]]
    *leading_items, last_item = items + (
        [f"{len(all_names) - max_count:,} more"] if len(all_names) > max_count else []
    )
    return f"{', '.join(leading_items)} and {last_item}" if leading_items else last_item


def format_number(value: float) -> str:
    """Format `value` so that JavaScript can parse it after removing commas. NaN becomes ""."""
    if value != value:
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"
