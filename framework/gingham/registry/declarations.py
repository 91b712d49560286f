"""Validation of the attributes, parameters and methods that a method class declares."""

import re
from inspect import isabstract

from gingham.errors import PluginError
from gingham.interfaces import Method
from gingham.interfaces.method import SearchMethod
from gingham.registry.hooks import INTERFACES

RESERVED_PARAMETERS = frozenset(
    [
        "backend",
        "batches",
        "covariates",
        "data",
        "evaluate",
        "gene_sets",
        "groups",
        "keep",
        "labels",
        "method",
        "prepare",
        "sample_sheet",
        "scheduler",
        "seed",
        "test",
    ]
)
"""The keywords of the analysis functions, which also accept a method's parameters as keywords."""

# Dots, commas and spaces are separators on the command line.
_NAME_PATTERN = re.compile(r"\w[\w-]*")


def check_declaration(cls: object, interface: type[Method] = Method) -> type[Method]:
    """Check that an object is a complete method class.

    Parameters
    ----------
    cls : object
        The object to check.
    interface : type of Method, optional
        The required base class. By default, any interface is accepted.

    Returns
    -------
    type of Method
        `cls`.

    Raises
    ------
    PluginError
        If `cls` has another base class, is abstract, lacks a valid `name` or `summary`, or has a
        reserved parameter name.
    """
    accepted_bases: tuple[type[Method], ...] = (
        (*INTERFACES.values(), SearchMethod) if interface is Method else (interface,)
    )
    if not (isinstance(cls, type) and issubclass(cls, accepted_bases)):
        expected = "one of gingham.interfaces" if interface is Method else interface.__name__
        raise PluginError(f"{cls!r} is not a subclass of {expected}; pass a subclass")
    if problem := _find_declaration_problem(cls):
        raise PluginError(f"{cls.__name__} {problem}")
    return cls


def _find_declaration_problem(cls: type[Method]) -> str | None:
    if isabstract(cls):
        return f"lacks the method {min(cls.__abstractmethods__)}; implement it"
    for attribute in ("name", "summary"):
        if not isinstance(getattr(cls, attribute, None), str):
            return f'has no {attribute}; add {attribute} = "..." to the class, with no annotation'
    if not _NAME_PATTERN.fullmatch(cls.name):
        return f"has the name {cls.name!r}; use only letters, digits and hyphens"
    reserved_names = RESERVED_PARAMETERS if issubclass(cls, SearchMethod) else {"method"}
    if conflicts := cls.model_fields.keys() & reserved_names:
        return f"has a parameter named {min(conflicts)!r}, which gingham uses; rename it"
    return None
