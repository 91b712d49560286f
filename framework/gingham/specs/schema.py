"""The JSON Schemas, generated from the models and the installed methods."""

import json
import warnings
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from gingham.errors import PluginError, PluginWarning
from gingham.registry import MethodInfo, get_catalog
from gingham.registry.error_attribution import is_third_party
from gingham.registry.resolution import KIND_KEYWORD
from gingham.registry.schemas import build_parameter_schema
from gingham.specs.models import RunSpec


def format_schema(schema: dict[str, Any]) -> str:
    """Return `schema` as the text of a JSON Schema file."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | schema, indent=2) + "\n"


def create_spec_schema(spec_model: type[RunSpec]) -> Any:
    """Return the JSON Schema of `spec_model`, with the parameters of every installed method.

    Methods can contain other methods, so each kind of method is defined once and referenced.
    """
    entries = list(filter(_has_schema, get_catalog().entries))
    models: list[type[BaseModel]] = [spec_model, *(entry.cls for entry in entries)]
    references, combined_schema = models_json_schema([(model, "validation") for model in models])
    definitions = combined_schema["$defs"]
    keys = [references[model, "validation"]["$ref"].rpartition("/")[2] for model in models]
    extracted = {key: definitions.pop(key) for key in set(keys)}  # Two classes can share a key.
    root, *method_schemas = (dict(extracted[key]) for key in keys)
    for entry, method_schema in zip(entries, method_schemas, strict=True):
        names, *mappings = definitions.get(entry.kind, {"anyOf": [{"enum": []}]})["anyOf"]
        names["enum"].append(entry.name)
        definitions[entry.kind] = {
            "anyOf": [names, *mappings, _create_mapping_schema(entry, method_schema)]
        }
    return json.loads(
        json.dumps({"$defs": definitions} | root), object_hook=_resolve_kind_reference
    )


def _has_schema(entry: MethodInfo) -> bool:
    try:
        return not is_third_party(entry.cls) or bool(build_parameter_schema(entry.cls))
    except PluginError as error:
        warnings.warn(f"{error}. It is omitted from the schema", PluginWarning, stacklevel=2)
        return False


def _create_mapping_schema(entry: MethodInfo, method_schema: dict[str, Any]) -> dict[str, Any]:
    method_schema["properties"] = {"method": {"const": entry.name}, **method_schema["properties"]}
    if entry.name != entry.cls.default_name:
        method_schema["required"] = ["method", *method_schema.get("required", [])]
    return {**method_schema, "title": entry.name, "description": entry.summary}


def _resolve_kind_reference(node: dict[str, Any]) -> dict[str, Any]:
    """Replace the placeholder of a method field by a reference to the definition of its kind."""
    if kind := node.pop(KIND_KEYWORD, None):
        return {"$ref": f"#/$defs/{kind}", **node}
    return node
