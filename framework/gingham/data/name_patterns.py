"""Selection of rows or columns by name: glob patterns, and prefixes that mark annotations."""

import re
from collections.abc import Collection, Iterable, Sequence
from fnmatch import translate

_GLOB_CHARACTER = re.compile(r"[*?[]")
# A symbol before a digit is an escaped feature name, such as _1007_s_at. A hyphen is no separator,
# because of compounds such as meta-tyrosine.
_ANNOTATION_PREFIX = re.compile(
    r"(?P<prefix>[_#@~!*.]+"
    r"|(?:clin(?:ical)?|meta(?:data)?|pheno(?:type)?|covar(?:iate)?|annot(?:ation)?"
    r"|demo(?:graphics?)?)s?[_.:]+ ?)"
    r"(?:(?P<letter>[^\W\d_])|\d)",
    re.IGNORECASE,
)


def is_glob_pattern(name: str) -> bool:
    """Return whether `name` contains `*`, `?` or `[`."""
    return bool(_GLOB_CHARACTER.search(name))


def expand_name_patterns(patterns: Iterable[str], names: Collection[str]) -> list[str]:
    """Replace each glob pattern with the names that it matches.

    Parameters
    ----------
    patterns : iterable of str
        Exact names or case-sensitive glob patterns. One that is in `names` matches only itself.
    names : collection of str

    Returns
    -------
    list of str
        Unique names. A pattern without a match is returned unchanged, for the caller to report.
    """
    expanded_names = []
    for pattern in patterns:
        is_literal = not is_glob_pattern(pattern) or pattern in names
        matches = [] if is_literal else list(filter(re.compile(translate(pattern)).match, names))
        expanded_names += matches or [pattern]
    return list(dict.fromkeys(expanded_names))


def find_prefixed_annotations(names: Sequence[str]) -> list[str]:
    """Find the names that a prefix marks as annotations, such as `_age` or `clinical.age`.

    Parameters
    ----------
    names : sequence of str
        The names of all rows, or of all columns.

    Returns
    -------
    list of str
        The marked names. A prefix marks nothing if at least half of `names` have it, or if it is
        mostly followed by a digit. A symbol other than `_` must be shared by two names.
    """
    matches_by_prefix: dict[str, list[re.Match[str]]] = {}
    for match in filter(None, map(_ANNOTATION_PREFIX.match, names)):
        matches_by_prefix.setdefault(match["prefix"].lower(), []).append(match)
    marked_names = [
        match.string
        for prefix, matches in matches_by_prefix.items()
        if len(matches) > 1 or prefix[0] == "_" or prefix[0].isalpha()
        if len(matches) < min(len(names) / 2, 2 * sum(bool(match["letter"]) for match in matches))
        for match in matches
    ]
    return marked_names if len(marked_names) < len(names) else []
