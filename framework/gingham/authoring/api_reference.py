"""The API reference, generated from the signatures and docstrings of the public modules.

Signatures are copied from the source text instead of being formatted by `inspect.signature`. The
output therefore shows type aliases as they are written, contains no `repr` of a default value, and
is the same on every Python version.
"""

import ast
import inspect
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from itertools import pairwise
from textwrap import dedent, indent
from typing import NamedTuple

from gingham.authoring.markdown import format_code_block, format_docstring, format_table

PUBLIC_MODULES = (
    "gingham",
    "gingham.datasets",
    "gingham.sklearn",
    "gingham.testing",
    "gingham.interfaces",
    "gingham.backends",
    "gingham.backends.jit",
    "gingham.backends.numpy",
    "gingham.backends.cupy",
    "gingham.bands",
    "gingham.biclusters",
    "gingham.selection",
    "gingham.data",
    "gingham.data.text",
    "gingham.errors",
    "gingham.registry",
)


class _Definition(NamedTuple):
    """A statement that binds a name, with its docstring and the source lines of its module."""

    node: ast.stmt
    docstring: str
    source_lines: list[str]


def render_api_pages() -> dict[str, str]:
    """Return the Markdown of the index `api.md` and of each public module's page, by path."""
    pages = {f"api/{module_name}.md": _render_module(module_name) for module_name in PUBLIC_MODULES}
    return {"api.md": _render_index(), **pages}


def list_public_names(module_name: str) -> list[str]:
    """Return the module's `__all__`, or else the public names that it defines itself."""
    module = import_module(module_name)
    if hasattr(module, "__all__"):
        return list(module.__all__)
    return [
        name
        for name, definition in _parse_module(module_name).items()
        if not name.startswith("_") and not isinstance(definition.node, ast.ImportFrom)
    ]


def _render_index() -> str:
    rows = []
    for module_name in PUBLIC_MODULES:
        summary = _render_module_docstring(module_name).partition("\n\n")[0]
        rows.append((f"[`{module_name}`](api/{module_name}.md)", " ".join(summary.split())))
    introduction = (
        "Each page lists the public names of one module, with their signatures and docstrings. "
        "For the parameters of the built-in methods, see the [method reference](README.md)."
    )
    return "\n\n".join(
        ["# API reference", introduction, format_table(("Module", "Description"), rows)]
    )


def _render_module_docstring(module_name: str) -> str:
    return format_docstring(inspect.getdoc(import_module(module_name)) or "")


def _render_module(module_name: str) -> str:
    blocks = [f"# `{module_name}`", _render_module_docstring(module_name)]
    for name in sorted(list_public_names(module_name), key=lambda name: (name.lower(), name)):
        blocks.append(f"## `{name}`")
        if (submodule_name := f"{module_name}.{name}") in PUBLIC_MODULES:
            blocks.append(f"The module [`{submodule_name}`]({submodule_name}.md).")
            continue
        definition = _find_definition(module_name, name)
        if isinstance(definition.node, ast.ClassDef):
            blocks += _render_class(getattr(import_module(module_name), name), definition)
        else:
            blocks += _render_definition(definition)
    return "\n\n".join(filter(None, blocks))


def _render_definition(definition: _Definition) -> list[str]:
    signature = format_code_block(_extract_signature(definition), "python")
    return [signature, format_docstring(definition.docstring)]


def _render_class(cls: type, definition: _Definition) -> list[str]:
    """Render the class statement with its attributes, and then each method and property."""
    declarations, method_blocks = [_extract_signature(definition)], []
    for name, member in _collect_members(cls).items():
        if isinstance(member.node, ast.FunctionDef):
            method_blocks += [f"### `{cls.__name__}.{name}`", *_render_definition(member)]
        else:
            comment = indent(member.docstring, "# ")
            declarations += [
                indent(text, "    ") for text in (comment, _extract_signature(member)) if text
            ]
    declarations[0] += ":" if len(declarations) > 1 else ""
    return [
        format_code_block("\n".join(declarations), "python"),
        format_docstring(definition.docstring),
        *method_blocks,
    ]


def _collect_members(cls: type) -> dict[str, _Definition]:
    """Return the public members of `cls`, except those that the entry of a base class shows."""
    documented_bases = _collect_public_classes().intersection(cls.__mro__[1:])
    excluded = {ancestor for base in documented_bases for ancestor in base.__mro__}
    members: dict[str, _Definition] = {}
    for owner in cls.__mro__:
        if owner in excluded or owner.__module__.partition(".")[0] != "gingham":
            continue
        node, _, source_lines = _find_definition(owner.__module__, owner.__name__)
        assert isinstance(node, ast.ClassDef)
        for name, member in _iter_definitions(node.body, source_lines):
            if name in ("__init__", "__call__") or not name.startswith(("_", "model_config")):
                members.setdefault(name, member)
    return members


@cache
def _collect_public_classes() -> frozenset[type]:
    values = (
        getattr(import_module(module_name), name)
        for module_name in PUBLIC_MODULES
        for name in list_public_names(module_name)
    )
    return frozenset(filter(inspect.isclass, values))


def _find_definition(module_name: str, name: str) -> _Definition:
    """Follow the imports of `name` from `module_name` to the statement that defines it."""
    definition = _parse_module(module_name)[name]
    if not isinstance(definition.node, ast.ImportFrom):
        return definition
    alias = next(alias for alias in definition.node.names if (alias.asname or alias.name) == name)
    return _find_definition(str(definition.node.module), alias.name)


@cache
def _parse_module(module_name: str) -> dict[str, _Definition]:
    source = inspect.getsource(import_module(module_name))
    return dict(_iter_definitions(ast.parse(source).body, source.split("\n")))


def _iter_definitions(
    statements: Iterable[ast.stmt], source_lines: list[str]
) -> Iterator[tuple[str, _Definition]]:
    """Yield each name that `statements` bind, including those under `if TYPE_CHECKING`."""
    for node, next_node in pairwise([*statements, ast.Pass()]):
        names, docstring = [], ""
        match node:
            case ast.If():
                yield from _iter_definitions(node.body, source_lines)
            case ast.FunctionDef() | ast.ClassDef():
                if "overload" not in map(ast.unparse, node.decorator_list):
                    names, docstring = [node.name], ast.get_docstring(node) or ""
            case ast.ImportFrom():
                names = [alias.asname or alias.name for alias in node.names]
            case ast.Assign() | ast.AnnAssign() | ast.TypeAlias():
                names = [
                    child.id
                    for child in ast.walk(node)
                    if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store)
                ]
                # By convention, a string literal after an assignment is its docstring.
                docstring = ast.get_docstring(ast.Module([next_node], [])) or ""
        for name in names:
            yield name, _Definition(node, docstring, source_lines)


def _extract_signature(definition: _Definition) -> str:
    """Return the source of a statement, without comments and without a function or class body."""
    node, _, source_lines = definition
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        body = node.body[0]
        lines = source_lines[_get_first_line(node) - 1 : _get_first_line(body)]
        lines[-1] = lines[-1][: body.col_offset]
    else:
        lines = source_lines[node.lineno - 1 : node.end_lineno]
    source = re.sub(r"\s+# .*", "", "\n".join(lines))
    return dedent(source).rstrip().removesuffix(":")


def _get_first_line(node: ast.stmt) -> int:
    """Return the number of the line on which `node` starts, counting its decorators."""
    return min(child.lineno for child in [node, *getattr(node, "decorator_list", [])])
