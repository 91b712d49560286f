"""Source code hashes, which detect whether two processes or two runs use the same code."""

import hashlib
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from gingham.interfaces import Method
from gingham.registry.catalog import BUILT_IN_ORIGIN, REGISTERED_ORIGIN, get_catalog
from gingham.version import VERSION

_SOURCE_SUFFIXES = ".py", ".cu", ".so", ".pyd"


def compute_fingerprints(classes: Iterable[type[Method]]) -> dict[str, str]:
    """Hash the source code of gingham and of the installed plugins that define some methods.

    A version number alone would not detect a local edit or another commit.

    Parameters
    ----------
    classes : iterable of type of Method
        The methods in use. Those that belong to no installed plugin add no entry.

    Returns
    -------
    dict of str to str
        The hash of each distribution, keyed by its name and version.
    """
    packages_by_origin = {f"gingham {VERSION}": {"gingham"}}
    for cls in classes:
        if (origin := get_catalog().get_origin(cls)) not in (
            None,
            REGISTERED_ORIGIN,
            BUILT_IN_ORIGIN,
        ):
            packages_by_origin.setdefault(str(origin), set()).add(cls.__module__.partition(".")[0])
    return {
        origin: "".join(map(compute_source_hash, sorted(packages)))
        for origin, packages in packages_by_origin.items()
    }


@cache
def compute_source_hash(package: str) -> str:
    """Compute the SHA-256 of an imported package's files, ignoring differences in line endings."""
    module, digest = sys.modules[package], hashlib.sha256()
    if roots := getattr(module, "__path__", None):
        files = {
            path.relative_to(root).as_posix(): path
            for root in reversed(list(roots))
            for path in Path(root).rglob("*")
            if path.suffix in _SOURCE_SUFFIXES
        }
    else:
        files = {package: Path(str(module.__file__))}
    for name in sorted(files):
        digest.update(name.encode() + files[name].read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
