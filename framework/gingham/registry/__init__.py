"""The catalog of installed methods, and the resolution of method names to instances."""

from gingham.registry.catalog import (
    MethodInfo,
    get_catalog,
    installed_plugins,
    methods,
    register,
    unregister,
)
from gingham.registry.discovery import PluginInfo
from gingham.registry.hooks import API_VERSION, hookimpl
from gingham.registry.resolution import ByName, resolve_method

__all__ = [
    "API_VERSION",
    "ByName",
    "MethodInfo",
    "PluginInfo",
    "get_catalog",
    "hookimpl",
    "installed_plugins",
    "methods",
    "register",
    "resolve_method",
    "unregister",
]
