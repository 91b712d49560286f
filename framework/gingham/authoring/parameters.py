"""Readable descriptions of a method's parameters, for the help text and the reference pages."""

import json
from typing import Any, NamedTuple

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from gingham.interfaces import Method
from gingham.registry.hooks import INTERFACES
from gingham.registry.resolution import KIND_KEYWORD
from gingham.registry.schemas import build_parameter_schema

_GPU_CAPABLE_KINDS = ("biclusterer", "bander", "selector", "classifier", "test", "null-model")
_BOUND_OPERATORS = {
    "minimum": ">=",
    "exclusiveMinimum": ">",
    "maximum": "<=",
    "exclusiveMaximum": "<",
}
_MAX_SCHEMA_DEPTH = 5  # A schema can be recursive.


class Parameter(NamedTuple):
    """The description of one parameter of a method.

    Attributes
    ----------
    name : str
    default : str or None
        The default value as it is written in a spec, or None if the parameter is required.
    accepts : str
        The accepted values, such as "integer >= 1".
    description : str
    """

    name: str
    default: str | None
    accepts: str
    description: str


def describe_parameters(cls: type[Method]) -> list[Parameter]:
    """Describe the parameters of `cls`, with those inherited from its interface last."""
    schema = build_parameter_schema(cls)
    interface = next(interface for interface in INTERFACES.values() if interface.kind == cls.kind)
    fields = sorted(cls.model_fields.items(), key=lambda item: item[0] in interface.model_fields)
    return [
        Parameter(
            name,
            _format_default(field),
            _format_schema(schema["properties"].get(name, {}), schema.get("$defs", {})),
            field.description or "",
        )
        for name, field in fields
    ]


def is_cpu_only(cls: type[Method]) -> bool:
    """Return whether `cls` runs only on the CPU although methods of its kind can use a GPU."""
    return cls.kind in _GPU_CAPABLE_KINDS and not cls.runs_on_gpu


def _format_default(field: FieldInfo) -> str | None:
    if field.is_required():
        return None
    return json.dumps(_to_spec_value(field.get_default(call_default_factory=True)))


def _to_spec_value(value: object) -> Any:
    """Convert `value` to JSON types, and a method to its name and explicitly set parameters."""
    if isinstance(value, Method):
        overrides = value.model_dump(mode="json", exclude_unset=True)
        return {"method": value.name, **overrides} if overrides else value.name
    if isinstance(value, list | tuple):
        return list(map(_to_spec_value, value))
    return to_jsonable_python(value, fallback=str)


def _format_schema(schema: dict[str, Any], definitions: dict[str, Any], depth: int = 0) -> str:
    """Describe the values that a JSON Schema accepts, resolving `$ref` in `definitions`."""

    def format_subschema(subschema: dict[str, Any]) -> str:
        if depth >= _MAX_SCHEMA_DEPTH:
            return "..."
        return _format_schema(subschema, definitions, depth + 1)

    if "$ref" in schema:
        return format_subschema(definitions[schema["$ref"].rpartition("/")[2]])
    if KIND_KEYWORD in schema:
        return str(schema[KIND_KEYWORD])
    if "anyOf" in schema:
        return "; or ".join(dict.fromkeys(map(format_subschema, schema["anyOf"])))
    if "enum" in schema or "const" in schema:
        return ", ".join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if schema.get("type") == "array":
        tuple_items = ", ".join(map(format_subschema, schema.get("prefixItems", [])))
        return f"[{tuple_items or format_subschema(schema.get('items', {})) + ', ...'}]"
    bounds = " and ".join(
        f"{operator} {schema[keyword]:.15g}"
        for keyword, operator in _BOUND_OPERATORS.items()
        if keyword in schema
    )
    type_name = schema.get("type", "any value")
    return f"{'mapping' if type_name == 'object' else type_name} {bounds}".strip()
