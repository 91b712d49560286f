"""The exception types, and functions that format values for their messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class GinghamError(ValueError):
    """An error that the user can fix, such as invalid input or an invalid parameter.

    The message is one line that states the cause, the location and a suggested fix.
    """


class PluginError(GinghamError):
    """A violation of the plugin contract, which the plugin's author can fix."""


class PluginWarning(UserWarning):
    """A warning that an installed plugin was not loaded or was skipped."""


def format_exception(error: BaseException) -> str:
    """Format an exception as one line, with its type unless it is a `GinghamError`."""
    text = " ".join(str(error).split()).rstrip(".")
    if isinstance(error, GinghamError):
        return text
    return f"{type(error).__name__}: {text[:300]}".removesuffix(": ")


def format_value(value: object) -> str:
    """Format a value for a message: a container's type and length, or else a truncated repr."""
    if isinstance(value, list | tuple | dict | set):
        return f"a {type(value).__name__} of length {len(value)}"
    text = " ".join(repr(value).split())
    return text if len(text) <= 60 else f"{text[:57]}..."


def format_names(names: Iterable[str], max_count: int = 12) -> str:
    """Join the first `max_count` names with commas, and state how many are omitted."""
    all_names = list(names)
    suffix = f" and {len(all_names) - max_count} more" if len(all_names) > max_count else ""
    return ", ".join(all_names[:max_count]) + suffix


def format_unknown_name(category: str, value: object, valid_names: Iterable[str]) -> str:
    """Format the error message for a name that is not in `valid_names`.

    Parameters
    ----------
    category : str
        The noun for what the name identifies, such as "selector" or "parameter".
    value : object
        The invalid name.
    valid_names : iterable of str
        The accepted names.

    Returns
    -------
    str
        A message that suggests the closest match, if any, and lists the accepted names.
    """
    names = sorted(valid_names)
    matches = [name for name in names if name.endswith(f"-{value}")]
    matches += get_close_matches(str(value), names, n=1)
    prefix = f"did you mean {matches[0]!r}? Choose" if matches else "choose"
    fix = (
        f"{prefix} from: {format_names(names)}" if names else "remove it, because none are accepted"
    )
    return f"unknown {category} {format_value(value)}; {fix}"
