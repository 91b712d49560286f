"""Discovery of installed plugins through entry points, and collection of their classes."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points
from traceback import extract_tb

import pluggy

from gingham.errors import (
    PluginError,
    PluginWarning,
    format_exception,
    format_unknown_name,
    format_value,
)
from gingham.interfaces import Method
from gingham.registry import hooks
from gingham.registry.declarations import check_declaration

DISABLE_VARIABLE = "GINGHAM_DISABLE"
"""The environment variable that lists the plugins to disable, separated by commas, or "all"."""


@dataclass(frozen=True, repr=False)
class PluginInfo:
    """The description of one installed plugin.

    Attributes
    ----------
    name : str
        The name of its distribution, which `GINGHAM_DISABLE` accepts.
    version : str
        The version of its distribution.
    module : str
        The module that its entry point names.
    methods : tuple of type of Method
        The classes that its hooks list.
    problem : str or None
        The reason why it was not loaded, or None if it was.
    """

    name: str
    version: str = ""
    module: str = ""
    methods: tuple[type[Method], ...] = ()
    problem: str | None = None

    @property
    def origin(self) -> str:
        """The name and the version, as messages and the provenance show them."""
        return f"{self.name} {self.version}".strip()

    def __repr__(self) -> str:
        return f"<plugin {self.origin}: {self.problem or f'{len(self.methods)} method(s)'}>"


def collect_method_classes(plugin: object) -> tuple[type[Method], ...]:
    """Call the hooks of a plugin, and return the classes that they list.

    Parameters
    ----------
    plugin : object
        A module or another object with hook implementations.

    Returns
    -------
    tuple of type of Method
        The validated classes, without duplicates.

    Raises
    ------
    PluginError
        If the plugin has another API version, no hook, an unknown hook or an invalid class.
    """
    if (version := getattr(plugin, "GINGHAM_API", 1)) != hooks.API_VERSION:
        raise PluginError(
            f"it was written for version {version!r} of the plugin API, and this gingham has "
            f"version {hooks.API_VERSION}; upgrade whichever is older"
        )
    manager = pluggy.PluginManager("gingham")
    manager.add_hookspecs(hooks.HookSpecifications)
    manager.register(plugin)
    if not (callers := manager.get_hookcallers(plugin)):
        raise PluginError("it has no hook; decorate one, such as gingham_selectors, with @hookimpl")
    for unknown_hook in sorted({caller.name for caller in callers} - hooks.INTERFACES.keys()):
        raise PluginError(format_unknown_name("hook", unknown_hook, hooks.INTERFACES))
    all_classes = []
    for hook, interface in hooks.INTERFACES.items():
        for classes in getattr(manager.hook, hook)():
            if not isinstance(classes, Iterable):
                raise PluginError(
                    f"{hook} returned {format_value(classes)}; return a list of classes"
                )
            all_classes += [check_declaration(cls, interface) for cls in classes]
    return tuple(dict.fromkeys(all_classes))


def load_third_party_plugins() -> Iterator[PluginInfo]:
    """Yield the plugin of each "gingham" entry point. Disabled plugins are not imported."""
    disabled_names = {
        _normalize_name(name) for name in os.environ.get(DISABLE_VARIABLE, "").split(",")
    }
    for entry_point in sorted(entry_points(group="gingham"), key=lambda entry: entry.value):
        name, version = (
            (entry_point.dist.name, entry_point.dist.version)
            if entry_point.dist
            else (entry_point.name, "")
        )
        plugin = PluginInfo(name, version, entry_point.value)
        if disabled_names & {"all", _normalize_name(name), _normalize_name(entry_point.name)}:
            yield replace(plugin, problem=f"it is disabled by {DISABLE_VARIABLE}")
        else:
            yield _load_plugin(plugin, entry_point)


def _load_plugin(plugin: PluginInfo, entry_point: EntryPoint) -> PluginInfo:
    try:
        return replace(plugin, methods=collect_method_classes(entry_point.load()))
    except (Exception, SystemExit) as error:  # No failure may prevent other plugins from loading.
        problem = format_exception(error) + _format_import_location(error)
    warnings.warn(
        f"the plugin {plugin.origin} was not loaded: {problem}. "
        f"Fix or uninstall it, or set {DISABLE_VARIABLE}={plugin.name}",
        PluginWarning,
        stacklevel=2,
    )
    return replace(plugin, problem=problem)


def _format_import_location(error: BaseException) -> str:
    """Format the file and line of the innermost module-level frame in the traceback, if any."""
    frames = [frame for frame in extract_tb(error.__traceback__) if frame.name == "<module>"]
    return f", at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""


def _normalize_name(name: str) -> str:
    """Normalize a distribution name as in PEP 503."""
    return re.sub(r"[-_.]+", "-", name.strip()).lower()
