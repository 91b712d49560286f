"""The output of the `methods`, `plugins` and `new-plugin` commands."""

import shlex
import textwrap
from itertools import groupby
from pathlib import Path

from gingham.authoring.pages import write_pages
from gingham.authoring.parameters import describe_parameters, is_cpu_only
from gingham.errors import GinghamError, format_names, format_unknown_name
from gingham.execution.progress import print_text
from gingham.registry import API_VERSION, MethodInfo, get_catalog, installed_plugins, methods
from gingham.registry.catalog import BUILT_IN_ORIGIN
from gingham.registry.discovery import DISABLE_VARIABLE


def filter_methods(method_name: str | None, plugin_name: str | None) -> list[MethodInfo]:
    """Return the installed methods with the given name and plugin. None matches all."""
    entries = methods()
    if plugin_name is not None:
        plugins = [
            plugin
            for plugin in installed_plugins()
            if plugin.name == plugin_name and plugin.methods
        ]
        if not plugins:
            plugin_names = (plugin.name for plugin in installed_plugins() if plugin.methods)
            raise GinghamError(
                format_unknown_name("plugin", plugin_name, plugin_names)
                + get_catalog().format_unloaded_plugins()
            )
        entries = [
            entry for entry in entries if any(entry.cls in plugin.methods for plugin in plugins)
        ]
    if method_name is not None and not (
        matches := [entry for entry in entries if entry.name == method_name]
    ):
        names = {entry.name for entry in entries}
        raise GinghamError(
            format_unknown_name("method", method_name, names)
            + get_catalog().format_unloaded_plugins()
        )
    return entries if method_name is None else matches


def print_method_list(entries: list[MethodInfo]) -> None:
    """Print one line for each method, grouped by kind."""
    for kind, kind_entries in groupby(entries, key=lambda entry: entry.kind):
        print_text(kind)
        for entry in kind_entries:
            print_text(f"  {entry.name:<21} {entry.summary}{_format_tags(entry)}")


def print_method_details(entries: list[MethodInfo]) -> None:
    """Print the summary, parameters and citation of each method."""
    for entry in entries:
        print_text(f"{entry.name} ({entry.kind}): {entry.summary}{_format_tags(entry)}\n")
        for name, default, type_text, description in describe_parameters(entry.cls):
            print_text(
                f"  {name}{' (required)' if default is None else f'={default}'}  ({type_text})"
            )
            print_text(_wrap_paragraph(description, indent=6))
        if entry.cls.citation:
            print_text("\n" + _wrap_paragraph(f"Cite: {entry.cls.citation}", indent=0))


def save_pages(entries: list[MethodInfo], directory: Path) -> None:
    """Write the reference pages of `entries` to `directory`, and print their number."""
    print_text(f"Wrote {write_pages(entries, directory)} pages to {directory}.")


def print_plugins() -> None:
    """Print each installed plugin with its methods or its load error, and any name conflicts."""
    for plugin in installed_plugins():
        print_text(f"{plugin.origin}  ({plugin.module})")
        if plugin.problem:
            print_text(f"  not loaded: {plugin.problem}")
        elif plugin.name == BUILT_IN_ORIGIN:
            print_text(
                f"  {len(plugin.methods)} built-in methods; plugin API version {API_VERSION}"
            )
        else:
            for kind, classes in groupby(plugin.methods, key=lambda cls: cls.kind):
                print_text(f"  {kind}: {format_names(cls.name for cls in classes)}")
    for conflict in get_catalog().list_conflicts():
        print_text(f"\nNote: {conflict}.")
    print_text(
        f"\nTo disable plugins, set {DISABLE_VARIABLE} to their comma-separated names, or to all."
    )


def print_next_steps(directory: Path) -> None:
    """Print the commands that install and test the new plugin in `directory`."""
    (method_path,) = directory.glob("src/*/method.py")
    argument = shlex.quote(f"./{directory}" if str(directory).startswith("-") else str(directory))
    print_text(f"Wrote {directory}. The method is in {method_path}. Next:\n")
    print_text(f'  cd {argument}\n  pip install -e ".[test]"\n  pytest\n  gingham run example.yaml')


def _format_tags(entry: MethodInfo) -> str:
    origin = "" if entry.origin == BUILT_IN_ORIGIN else f" [{entry.origin}]"
    return (" [no GPU path]" if is_cpu_only(entry.cls) else "") + origin


def _wrap_paragraph(text: str, indent: int) -> str:
    return textwrap.indent(textwrap.fill(text, 94), " " * indent)
