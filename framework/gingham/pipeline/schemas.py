"""The JSON Schemas of the spec and of `result.json`."""

from gingham.pipeline.analysis_types import get_result_model, get_spec_model
from gingham.specs.schema import create_spec_schema, format_schema


def render_schema(name: str) -> str:
    """Return the JSON Schema with this `name`, "spec" or "result", for the installed methods."""
    if name == "spec":
        return format_schema(create_spec_schema(get_spec_model()))
    return format_schema(get_result_model().model_json_schema())
