"""Resolution of a method spec, which is a name, a mapping or an instance, to a method."""

from collections.abc import Callable, Mapping
from typing import Any, cast

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import core_schema

from gingham.adapters.sklearn_selector import SklearnSelector
from gingham.errors import GinghamError, format_value
from gingham.interfaces import Method, Selector
from gingham.registry.catalog import get_catalog
from gingham.registry.declarations import check_declaration
from gingham.registry.error_attribution import is_third_party
from gingham.registry.validation import validate_model

KIND_KEYWORD = "x-method-kind"
"""The JSON Schema keyword that is a placeholder for any method of one kind."""


def resolve_method[M: Method](
    interface: Callable[..., M], method_spec: object, /, **parameters: Any
) -> M:
    """Create a method from a name, a mapping or an instance.

    Parameters
    ----------
    interface : type of Method
        The interface that the method must implement, such as `Selector`.
    method_spec : str, mapping or Method
        A name, an instance, or a mapping of parameters with either under the key "method".
        Without that key, the interface's default method is used. For `Selector`, a scikit-learn
        selector is accepted as an instance.
    **parameters
        Parameters that override those of `method_spec`.

    Returns
    -------
    Method
        A validated instance of `interface`.

    Raises
    ------
    GinghamError
        If the name is unknown or ambiguous, or a parameter is invalid.
    """
    method, spec_parameters = _parse_method_spec(interface, method_spec)
    if isinstance(method, Method):
        if not (spec_parameters or parameters):
            return cast(M, method)
        spec_parameters = {
            key: getattr(method, key) for key in method.model_fields_set
        } | spec_parameters
    cls = type(method) if isinstance(method, Method) else method
    return cast(M, validate_model(cls, spec_parameters | parameters, method_name=method.name))


def resolve_method_class(interface: Callable[..., Method], method_spec: object) -> type[Method]:
    """Return the class that `resolve_method` would instantiate, without validating parameters."""
    method, _ = _parse_method_spec(interface, method_spec)
    return type(method) if isinstance(method, Method) else method


def _parse_method_spec(
    interface: Callable[..., Method], method_spec: object
) -> tuple[Method | type[Method], dict[str, Any]]:
    """Return the instance or class that `method_spec` selects, and its other parameters."""
    # mypy accepts an abstract class as a Callable argument, but not as a type argument.
    interface = cast(type[Method], interface)
    parameters = dict(method_spec) if isinstance(method_spec, Mapping) else {"method": method_spec}
    method = parameters.pop("method", interface.default_name)
    if (
        issubclass(interface, Selector)
        and not isinstance(method, Method)
        and hasattr(method, "fit")
    ):
        method = SklearnSelector.from_estimator(method)
    if isinstance(method, interface):
        if is_third_party(type(method)):
            check_declaration(type(method))
        return method, parameters
    if isinstance(method, type) and issubclass(method, interface):
        raise GinghamError(f"{method.__name__} is a class; pass an instance, {method.__name__}()")
    if not isinstance(method_spec, str | Mapping):
        raise GinghamError(
            f"{format_value(method_spec)} is not a {interface.kind}; "
            "pass a name, a mapping with the key 'method', or an instance"
        )
    if method is None:
        raise GinghamError(f"'method' is missing; add the name of a {interface.kind}")
    return get_catalog().find_class(interface.kind, method), parameters


class ByName:
    """The annotation of a pydantic field whose value is a method.

    A field of type `Annotated[NullModel, ByName(NullModel)]` accepts a name, a mapping or an
    instance, stores the instance, and is serialized with `Method.to_spec`.

    Parameters
    ----------
    interface : type of Method
        The interface that the method must implement.
    """

    def __init__(self, interface: type[Method]) -> None:
        self._interface = interface

    def __get_pydantic_core_schema__(
        self, source: object, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda method_spec: resolve_method(self._interface, method_spec),
            serialization=core_schema.plain_serializer_function_ser_schema(
                lambda method: method.to_spec()
            ),
        )

    def __get_pydantic_json_schema__(
        self, schema: core_schema.CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, str]:
        return {KIND_KEYWORD: self._interface.kind}
