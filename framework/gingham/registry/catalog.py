"""The catalog of installed methods, by kind and name."""

import threading
from dataclasses import dataclass
from importlib import import_module

from gingham.errors import GinghamError, format_names, format_unknown_name
from gingham.interfaces import Method
from gingham.registry import hooks
from gingham.registry.declarations import check_declaration
from gingham.registry.discovery import (
    DISABLE_VARIABLE,
    PluginInfo,
    collect_method_classes,
    load_third_party_plugins,
)
from gingham.version import VERSION

# These are imported by name, because a run from PYTHONPATH has no entry points.
_BUILT_IN_MODULES = ("gingham.plugins", "gingham.datasets")

BUILT_IN_ORIGIN, REGISTERED_ORIGIN = "gingham", "registered in Python"


@dataclass(frozen=True, repr=False)
class MethodInfo:
    """The catalog entry of one method.

    Attributes
    ----------
    name, kind, summary : str
        The class attributes of the method.
    origin : str
        "gingham", "registered in Python", or the name and version of the plugin.
    cls : type of Method
        The class that implements the method.
    """

    name: str
    kind: str
    summary: str
    origin: str
    cls: type[Method]

    def __repr__(self) -> str:
        origin = "" if self.origin == BUILT_IN_ORIGIN else f" ({self.origin})"
        return f"<{self.kind} {self.name}{origin}>"


class Catalog:
    """The plugins and methods that are available in this process.

    Attributes
    ----------
    plugins : list of PluginInfo
        The installed plugins, including those that were not loaded.
    entries : list of MethodInfo
        The methods, in the order of loading.
    """

    def __init__(self) -> None:
        self.plugins: list[PluginInfo] = []
        self.entries: list[MethodInfo] = []

    def add_plugin(self, plugin: PluginInfo) -> None:
        """Add a plugin, and those of its classes that are not yet in the catalog."""
        known_classes = {entry.cls for entry in self.entries}
        origin = BUILT_IN_ORIGIN if plugin.name == BUILT_IN_ORIGIN else plugin.origin
        self.plugins.append(plugin)
        self.entries += [
            _create_entry(cls, origin) for cls in plugin.methods if cls not in known_classes
        ]

    def register_class(self, cls: type[Method]) -> None:
        """Add a class, replacing a registered one of that name so that notebooks can be rerun."""
        for entry in self._find_entries(cls.kind, cls.name):
            if entry.cls is cls:
                return
            if entry.origin != REGISTERED_ORIGIN:
                raise GinghamError(
                    f"{entry.origin} and {cls.__module__}.{cls.__name__} both define the "
                    f"{cls.kind} {cls.name!r}; set {cls.__name__}.name to another value"
                )
            self.entries.remove(entry)
        self.entries.append(_create_entry(cls, REGISTERED_ORIGIN))

    def list_entries(self, kind: str) -> list[MethodInfo]:
        """List the methods of one kind, such as "selector"."""
        return [entry for entry in self.entries if entry.kind == kind]

    def get_origin(self, cls: type[Method]) -> str | None:
        """Return the `MethodInfo.origin` of a class, or None if it is not in the catalog."""
        return next((entry.origin for entry in self.entries if entry.cls is cls), None)

    def find_class(self, kind: str, name: object) -> type[Method]:
        """Return the class of a method, or raise `GinghamError` if it is unknown or ambiguous."""
        matches = self._find_entries(kind, name)
        if not matches:
            names = (entry.name for entry in self.list_entries(kind))
            raise GinghamError(
                format_unknown_name(kind, name, names) + self.format_unloaded_plugins()
            )
        if len(matches) > 1:
            raise GinghamError(self._format_conflict(matches))
        return matches[0].cls

    def format_unloaded_plugins(self) -> str:
        """Format a suffix for an unknown-name error that lists the unloaded plugins, if any."""
        origins = format_names(plugin.origin for plugin in self.plugins if plugin.problem)
        return origins and f". Not loaded: {origins}; see gingham plugins"

    def list_conflicts(self) -> list[str]:
        """List one message for each method name that several plugins define."""
        keys = dict.fromkeys((entry.kind, entry.name) for entry in self.entries)
        return [
            self._format_conflict(matches)
            for key in keys
            if (matches := self._find_entries(*key))[1:]
        ]

    def _format_conflict(self, matches: list[MethodInfo]) -> str:
        last_match = matches[-1]
        plugin_name = next(
            plugin.name for plugin in self.plugins if last_match.cls in plugin.methods
        )
        return (
            f"{' and '.join(entry.origin for entry in matches)} both define the {last_match.kind} "
            f"{last_match.name!r}; rename or uninstall one, or set {DISABLE_VARIABLE}={plugin_name}"
        )

    def _find_entries(self, kind: str, name: object) -> list[MethodInfo]:
        return [entry for entry in self.entries if entry.kind == kind and entry.name == name]


def _create_entry(cls: type[Method], origin: str) -> MethodInfo:
    return MethodInfo(cls.name, cls.kind, cls.summary, origin, cls)


_catalog, _catalog_lock = Catalog(), threading.RLock()


def get_catalog() -> Catalog:
    """Return the catalog of this process, loading the plugins on the first call.

    A plugin that calls this while it is being imported receives the built-in methods.
    """
    with _catalog_lock:
        if not _catalog.plugins:
            modules = map(import_module, _BUILT_IN_MODULES)
            classes = tuple(cls for module in modules for cls in collect_method_classes(module))
            _catalog.add_plugin(PluginInfo(BUILT_IN_ORIGIN, VERSION, _BUILT_IN_MODULES[0], classes))
            for plugin in load_third_party_plugins():
                _catalog.add_plugin(plugin)
    return _catalog


def methods(kind: str | None = None) -> list[MethodInfo]:
    """List the available methods.

    Parameters
    ----------
    kind : str, optional
        The kind of method to list, such as "biclusterer" or "selector". By default, all kinds.

    Returns
    -------
    list of MethodInfo
        The built-in, installed and registered methods, grouped by kind.

    Raises
    ------
    GinghamError
        If `kind` is unknown.
    """
    classes = [*hooks.INTERFACES.values(), *(entry.cls for entry in get_catalog().entries)]
    kinds = list(dict.fromkeys(cls.kind for cls in classes))
    if kind is not None and kind not in kinds:
        raise GinghamError(format_unknown_name("kind", kind, kinds))
    return [
        entry
        for selected_kind in ([kind] if kind else kinds)
        for entry in get_catalog().list_entries(selected_kind)
    ]


def installed_plugins() -> list[PluginInfo]:
    """List the installed plugins.

    Returns
    -------
    list of PluginInfo
        Each plugin with its methods, or with the `problem` that prevented its loading. The first
        is gingham itself. Classes passed to `register` form a final entry.
    """
    registered = tuple(
        entry.cls for entry in get_catalog().entries if entry.origin == REGISTERED_ORIGIN
    )
    return get_catalog().plugins + [PluginInfo(REGISTERED_ORIGIN, methods=registered)] * bool(
        registered
    )


def register[M: type[Method]](cls: M) -> M:
    """Make a method available by name in this process, without packaging it.

    Parameters
    ----------
    cls : type of Method
        A subclass of an interface in `gingham.interfaces`. It replaces any registered class of
        the same kind and name.

    Returns
    -------
    type of Method
        `cls`, so that this function can be a class decorator.

    Raises
    ------
    GinghamError
        If the class is incomplete, or a built-in or installed method has its name.
    """
    get_catalog().register_class(check_declaration(cls))
    return cls


def unregister(cls: type[Method]) -> None:
    """Remove a method from the catalog of this process.

    Parameters
    ----------
    cls : type of Method
        A built-in, installed or registered class.

    Raises
    ------
    GinghamError
        If `cls` is not in the catalog.
    """
    if get_catalog().get_origin(cls) is None:
        raise GinghamError(f"{cls!r} is not registered; pass a class that gingham.methods() lists")
    get_catalog().entries = [entry for entry in get_catalog().entries if entry.cls is not cls]
