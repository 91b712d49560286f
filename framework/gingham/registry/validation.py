"""Validation of pydantic models, with one-line errors that state the location, cause and fix."""

from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from gingham.errors import GinghamError, format_unknown_name, format_value
from gingham.registry.error_attribution import attribute_plugin_errors


def validate_model[M: BaseModel](model: type[M], data: Any, method_name: str = "") -> M:
    """Validate user input against a pydantic model.

    Parameters
    ----------
    model : type of BaseModel
        The model to instantiate.
    data : object
        The input, usually a mapping of field names to values.
    method_name : str, optional
        The name of the method, if `data` contains a method's parameters. It prefixes the message.

    Returns
    -------
    BaseModel
        An instance of `model`.

    Raises
    ------
    GinghamError
        If validation fails. The message describes only the most informative error.
    """
    with attribute_plugin_errors():
        try:
            return model.model_validate(data)
        except ValidationError as error:
            primary_error = _select_primary_error(error.errors())
    message = _format_error(model, primary_error, "parameter" if method_name else "key")
    raise GinghamError(f"{method_name}: {message}" if method_name else message)


def _select_primary_error(errors: list[Any]) -> Mapping[str, Any]:
    """Select the root cause among pydantic's errors.

    A misspelled key is also reported as a missing key, a list with invalid entries is also
    reported as too short, and a union fails once per branch.
    """

    def get_sort_key(error: Mapping[str, Any]) -> tuple[bool, bool, bool]:
        is_secondary = error["type"] == "too_short" and bool(error["input"])
        return error["type"] != "extra_forbidden", is_secondary, error["type"].endswith("_type")

    primary_error: Mapping[str, Any] = min(errors, key=get_sort_key)
    return primary_error


def _format_error(model: type[BaseModel], error: Mapping[str, Any], key_noun: str) -> str:
    path, parent_model = _resolve_location(model, error["loc"])
    match error["type"]:
        case "extra_forbidden":
            cause = format_unknown_name(key_noun, path.pop(), parent_model.model_fields)
        case "missing":
            cause = f"{path.pop()!r} is missing; add it"
        case "value_error":
            cause = str(error["ctx"]["error"])
        case "model_type" | "dict_type":
            cause = f"should be a mapping of keys to values, not {format_value(error['input'])}"
        case "path_type":
            cause = f"should be a path, not {format_value(error['input'])}; enclose it in quotes"
        case "too_short":
            cause = "should not be empty; pass at least one entry"
        case "too_long":
            cause = f"has over {error['ctx']['max_length']} entries; pass fewer"
        case _:
            cause = f"{error['msg'].removeprefix('Input ')}, not {format_value(error['input'])}"
    return f"{'.'.join(path)}: {cause}" if path else cause


def _resolve_location(
    model: type[BaseModel], location: tuple[Any, ...]
) -> tuple[list[str], type[BaseModel]]:
    """Return the keys and indices in `location`, without union tags, and the innermost model."""
    path: list[str] = []
    parent_model, annotation = model, model
    for key in location:
        if (nested_model := _find_model(annotation)) is not None and not _is_mapping(annotation):
            parent_model = nested_model
            field = parent_model.model_fields.get(key)
            annotation = field.annotation if field else None  # type: ignore[assignment]
        elif _is_mapping(annotation):
            annotation = get_args(annotation)[1]
        elif isinstance(key, str):
            continue
        path.append(str(key))
    return path, parent_model


def _is_mapping(annotation: object) -> bool:
    return getattr(annotation, "__origin__", None) is dict


def _find_model(annotation: object) -> type[BaseModel] | None:
    """Return the first pydantic model in a possibly nested type annotation."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_find_model, get_args(annotation))), None)
