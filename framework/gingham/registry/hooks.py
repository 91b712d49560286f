"""The pluggy hook specifications. Each hook returns the classes that implement one interface."""

from collections.abc import Iterable

import pluggy

from gingham import interfaces

API_VERSION = 1
"""The version of the plugin API, which increases only when a change would break a working plugin.

A hook module declares the version that it targets as `GINGHAM_API`.
"""

hookspec = pluggy.HookspecMarker("gingham")
hookimpl = pluggy.HookimplMarker("gingham")
"""The decorator that marks a function, such as `gingham_selectors`, as a hook implementation."""

INTERFACES: dict[str, type[interfaces.Method]] = {
    "gingham_biclusterers": interfaces.Biclusterer,
    "gingham_banders": interfaces.Bander,
    "gingham_selectors": interfaces.Selector,
    "gingham_classifiers": interfaces.Classifier,
    "gingham_tests": interfaces.SignificanceTest,
    "gingham_null_models": interfaces.NullModel,
    "gingham_preparations": interfaces.Preparation,
    "gingham_readers": interfaces.Reader,
    "gingham_generators": interfaces.Generator,
    "gingham_backends": interfaces.BackendChoice,
}
"""The interface that the classes of each hook must implement, by hook name."""


class HookSpecifications:
    """The hook specifications, which share one function because all have the same signature."""


def _list_classes() -> Iterable[type[interfaces.Method]]:
    """List the plugin's classes that implement the hook's interface."""
    return ()


for _hook_name in INTERFACES:
    setattr(HookSpecifications, _hook_name, staticmethod(hookspec(_list_classes)))
