"""Pydantic field helpers for methods whose parameters are other methods."""

from typing import Any

from pydantic import Field


def coerce_to_list(raw_value: Any) -> list[Any]:
    """Wrap a single method spec in a list, and return a list unchanged.

    Raises
    ------
    ValueError
        If `raw_value` is a mapping without a "method" key, such as one from labels to methods.
    """
    if isinstance(raw_value, dict) and "method" not in raw_value:
        raise ValueError("should be a list of methods, and not a mapping from labels to methods")
    return raw_value if isinstance(raw_value, list) else [raw_value]


def create_submethods_field(default: list[Any], description: str) -> Any:
    """Create a field for a list of methods.

    Parameters
    ----------
    default : list
        Method names or spec mappings. They are validated like user input, so the field stores
        method instances.
    description : str
        The parameter's description in the reference and the JSON schema.

    Returns
    -------
    pydantic.fields.FieldInfo
        Typed as `Any`, like `pydantic.Field`, so that it can be assigned to any annotation.
    """
    return Field(default, validate_default=True, description=description)
