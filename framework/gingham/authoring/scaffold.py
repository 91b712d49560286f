"""The generator of new plugin packages, which `gingham new-plugin` runs."""

import keyword
import re
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from gingham.errors import GinghamError, format_value
from gingham.registry import API_VERSION, get_catalog
from gingham.registry.hooks import INTERFACES
from gingham.version import VERSION

_DISTRIBUTION_PREFIX = "gingham-"
_MAX_NAME_LENGTH = 40
_NAME_PATTERN = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")


class _ExampleSpec(NamedTuple):
    """The YAML fragments of a generated plugin's `example.yaml`."""

    input: str
    analysis: str


_BICLUSTER_INPUT = (
    "{generator: {method: planted-biclusters, rows: 300, columns: 60, blocks: 2, shifts: [3]}}"
)
_EXAMPLE_SPECS = {
    "biclusterer": _ExampleSpec(_BICLUSTER_INPUT, 'bicluster: {method: "$name"}'),
    "bander": _ExampleSpec(
        "{generator: {method: planted-band, rows: 80, columns: 60, width: 0.3}}",
        'band: {method: "$name"}',
    ),
    "selector": _ExampleSpec(
        "{generator: {method: planted-markers, features: 200}, labels: class}",
        'select: {method: "$name"}',
    ),
    "test": _ExampleSpec(
        _BICLUSTER_INPUT, 'bicluster: {method: isa, starts: 20}\n    test: {method: "$name"}'
    ),
}


def write_plugin(raw_name: str, kind: str, output_directory: Path) -> None:
    """Write an installable package with a working method, its tests and an example spec.

    Parameters
    ----------
    raw_name : str
        The method name. It is lowercased, underscores become hyphens, and the prefix `gingham-`
        is removed.
    kind : {"biclusterer", "bander", "selector", "test"}
        The interface that the method implements.
    output_directory : Path
        A new or empty directory.

    Raises
    ------
    GinghamError
        If the name is invalid or already registered, or if `output_directory` is not empty.
    """
    name = _normalize_method_name(raw_name, kind)
    if output_directory.exists() and (
        not output_directory.is_dir() or any(output_directory.iterdir())
    ):
        raise GinghamError(
            f"{output_directory} already exists; choose another name, or pass --out with a new "
            "directory"
        )
    package = (_DISTRIBUTION_PREFIX + name).replace("-", "_")
    method_template, example = _read_template(f"{kind}.py"), _EXAMPLE_SPECS[kind]
    substitutions = {
        "name": name,
        "kind": kind,
        "package": package,
        "cls": _derive_class_name(name, method_template),
        "hook": next(hook for hook, interface in INTERFACES.items() if interface.kind == kind),
        "api_version": API_VERSION,
        "version": VERSION,
        "input": example.input,
        "analysis": Template(example.analysis).substitute(name=name),
        "finding": "result[0]" if example.input == _BICLUSTER_INPUT else "result",
    }
    templates = {
        "README.md": _read_template("README.md"),
        "pyproject.toml": _read_template("pyproject.toml"),
        "example.yaml": _read_template("example.yaml"),
        ".gitignore": _read_template("gitignore"),
        f"src/{package}/__init__.py": _read_template("init.py"),
        f"src/{package}/method.py": method_template,
        f"src/{package}/py.typed": "",
        "tests/test_method.py": _read_template("test_method.py"),
    }
    for relative_path, template in templates.items():
        path = output_directory / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(template).substitute(substitutions), "utf-8")


def _normalize_method_name(raw_name: str, kind: str) -> str:
    """Return the method name for `raw_name`, after checking that it is valid and unused."""
    name = raw_name.lower().replace("_", "-").removeprefix(_DISTRIBUTION_PREFIX)
    if not _NAME_PATTERN.fullmatch(name) or len(name) > _MAX_NAME_LENGTH or name in ("all", "none"):
        raise GinghamError(
            f"{format_value(raw_name)} is not a valid method name; use a letter followed by up to "
            f"{_MAX_NAME_LENGTH - 1} letters, digits and hyphens, such as my-method ('all' and "
            "'none' are reserved)"
        )
    for entry in get_catalog().list_entries(kind):
        if entry.name == name:
            raise GinghamError(
                f"{entry.origin} already has a {kind} named {name!r}; choose another name"
            )
    return name


def _derive_class_name(method_name: str, template: str) -> str:
    """Return `method_name` in CamelCase, with a suffix if it is a keyword or an imported name."""
    class_name = "".join(word.capitalize() for word in method_name.split("-"))
    is_reserved = keyword.iskeyword(class_name) or re.search(
        rf"import .*\b{class_name}\b", template
    )
    return f"{class_name}Method" if is_reserved else class_name


def _read_template(name: str) -> str:
    return (files(__package__) / "templates" / f"{name}.in").read_text("utf-8")
