"""Markdown reference pages, generated from the method classes."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from gingham.authoring.api_reference import render_api_pages
from gingham.authoring.markdown import escape_text, format_table, format_table_code
from gingham.authoring.parameters import describe_parameters, is_cpu_only
from gingham.errors import GinghamError
from gingham.interfaces import Method
from gingham.registry import MethodInfo, methods
from gingham.registry.catalog import BUILT_IN_ORIGIN

_GENERATED_MARKER = "<!-- Generated from the class by gingham methods --pages. -->"
# Only these kinds can receive missing values: folds impute them, and seriation rejects them.
_KINDS_THAT_RECEIVE_MISSING_VALUES = ("biclusterer", "test", "preparation")


def render_pages(entries: Sequence[MethodInfo]) -> dict[str, str]:
    """Render a page for each method in `entries`, and an index of them.

    Parameters
    ----------
    entries : sequence of MethodInfo
        The methods, grouped by kind. If they are exactly the built-in methods, gingham's API
        reference is rendered too.

    Returns
    -------
    dict of str to str
        The Markdown of each page, by its path relative to the output directory.
    """
    pages = {"README.md": _render_index(entries)}
    pages |= {_get_page_path(entry): _render_method_page(entry.cls) for entry in entries}
    if list(entries) == [entry for entry in methods() if entry.origin == BUILT_IN_ORIGIN]:
        pages |= render_api_pages()
    return {path: f"{_GENERATED_MARKER}\n{text}\n" for path, text in pages.items()}


def write_pages(entries: Sequence[MethodInfo], output_directory: Path) -> int:
    """Write the pages of `render_pages(entries)` to a directory, and return their count.

    Raises
    ------
    GinghamError
        If a page would overwrite a file that was not generated. Nothing is written in that case.
    """
    pages = {output_directory / path: text for path, text in render_pages(entries).items()}
    for path in pages:
        if path.exists() and not path.read_bytes().startswith(_GENERATED_MARKER.encode()):
            raise GinghamError(
                f"{path} is not a generated page and would be overwritten; pass another directory "
                "to --pages"
            )
    for path, text in pages.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    return len(pages)


def _get_page_path(entry: MethodInfo) -> str:
    return f"{entry.kind}/{entry.name}.md"


def _render_index(entries: Sequence[MethodInfo]) -> str:
    blocks = ["# Methods"]
    for kind, kind_entries in groupby(entries, key=lambda entry: entry.kind):
        rows = [
            (f"[`{entry.name}`]({_get_page_path(entry)})", escape_text(entry.summary))
            for entry in kind_entries
        ]
        blocks += [f"## {kind}", format_table(("Method", "Summary"), rows)]
    return "\n\n".join(blocks)


def _render_method_page(cls: type[Method]) -> str:
    rows = [
        (
            format_table_code(parameter.name),
            "required" if parameter.default is None else format_table_code(parameter.default),
            escape_text(parameter.accepts),
            escape_text(parameter.description),
        )
        for parameter in describe_parameters(cls)
    ]
    table = format_table(("Parameter", "Default", "Accepts", "Description"), rows)
    blocks = [
        f"# `{cls.name}` ({cls.kind})",
        escape_text(cls.summary),
        " ".join(_describe_capabilities(cls)),
        table if rows else "It has no parameters.",
    ]
    if cls.citation:
        blocks.append(f"Cite: {escape_text(cls.citation)}")
    return "\n\n".join(filter(None, blocks))


def _describe_capabilities(cls: type[Method]) -> list[str]:
    """Return one sentence for each capability or restriction that `cls` declares."""
    receives_missing = cls.kind in _KINDS_THAT_RECEIVE_MISSING_VALUES
    extensions = ", ".join(map(format_table_code, getattr(cls, "suffixes", ())))
    conditions = {
        "It supports only two classes.": getattr(cls, "two_classes_only", False),
        "It accepts missing values.": receives_missing and cls.accepts_missing,
        "It does not accept missing values.": receives_missing and not cls.accepts_missing,
        "It accepts sparse matrices without converting them to dense.": cls.accepts_sparse,
        "It can run on a GPU.": cls.runs_on_gpu,
        "It runs only on the CPU.": is_cpu_only(cls),
        f"File extensions: {extensions}.": bool(extensions),
    }
    return [sentence for sentence, applies in conditions.items() if applies]
