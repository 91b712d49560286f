"""The JSON Schema of one method's parameters."""

from typing import Any

from gingham.errors import PluginError, format_exception
from gingham.interfaces import Method


def build_parameter_schema(cls: type[Method]) -> dict[str, Any]:
    """Return the JSON Schema of a method's parameters, or raise `PluginError` if it has none."""
    try:
        return cls.model_json_schema()
    except Exception as error:  # With `defer_build`, pydantic first reads the annotations here.
        raise PluginError(
            f"the parameters of the {cls.kind} {cls.name} have no JSON Schema "
            f"({format_exception(error)}); use JSON-compatible types: numbers, strings, lists or "
            "methods"
        ) from error
