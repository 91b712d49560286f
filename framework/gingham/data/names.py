"""Row and column names: defaults, validation and indexing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from gingham.backends import IntArray
from gingham.errors import GinghamError, format_value


def validate_names(raw_names: Iterable[object] | None, count: int, axis: str) -> list[str]:
    """Convert the names of one axis to unique strings.

    Parameters
    ----------
    raw_names : iterable or None
        None selects the default names "0", "1", ...
    count : int
        The length of the axis.
    axis : {"row", "column"}
        The axis, for error messages.

    Returns
    -------
    list of str of length count

    Raises
    ------
    GinghamError
        If the number of names is not `count`, or if a name is duplicated.
    """
    if raw_names is None:
        return list(_get_default_names(count))
    names = list(map(str, raw_names.to_list() if hasattr(raw_names, "to_list") else raw_names))
    if len(names) != count:
        raise GinghamError(
            f"{axis}_names has {len(names)} names but the data has {count} {axis}s; "
            f"pass one name per {axis}"
        )
    if len(set(names)) < count:
        name, occurrence_count = Counter(names).most_common(1)[0]
        if not name:
            raise GinghamError(
                f"{occurrence_count} {axis}s have no name; name them, or ignore a column of merged "
                "spreadsheet cells"
            )
        raise GinghamError(
            f"the {axis} name {format_value(name)} appears {occurrence_count} times; "
            f"rename or merge those {axis}s, because results identify {axis}s by name"
        )
    return names


def take_names(names: Sequence[str], indices: IntArray) -> list[str]:
    """Return the elements of `names` at `indices`, in the order of `indices`."""
    return list(np.array(names, object)[indices].tolist())


def has_default_names(names: list[str]) -> bool:
    """Return whether `names` are the default names "0", "1", ... of an unnamed axis."""
    return tuple(names) == _get_default_names(len(names))


@lru_cache(maxsize=4)
def _get_default_names(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))
