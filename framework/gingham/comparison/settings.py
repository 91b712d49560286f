"""The `compare` key of an analysis: its accepted forms, defaults and validation."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from pydantic import Field, GetJsonSchemaHandler, model_serializer, model_validator

from gingham.analysis.analysis_type import SpecField
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.interfaces import Biclusterer, Method, Selector
from gingham.interfaces.method import SearchMethod
from gingham.registry import get_catalog, resolve_method
from gingham.registry.resolution import KIND_KEYWORD

DEFAULT_SELECTORS = ("anova", "relieff", "mrmr", "svm-rfe", "lasso", "pls", "rank-aggregation")
DEFAULT_BICLUSTERERS = ("isa", "isa-median", "ica", "las", "plaid", "qubic")
ALL_KEYWORD = "all"
MIN_METHODS, MAX_METHODS = 2, 200

_INTERFACES: dict[str, Any] = {Selector.kind: Selector, Biclusterer.kind: Biclusterer}
_DEFAULT_METHODS = {Selector.kind: DEFAULT_SELECTORS, Biclusterer.kind: DEFAULT_BICLUSTERERS}


class _ImplicitMethodSpec(dict[str, Any]):
    """The spec of a method that comes from `all` or the default list, not from the user."""


@dataclass(frozen=True)
class ComparisonRequest:
    """The unvalidated value of `compare`.

    Attributes
    ----------
    raw_methods : Any
        One method spec, a collection of them, a mapping from labels to method specs, or None for
        the default list. A method spec is a name, a mapping with the key `method`, or a `Method`.
    has_labels : bool
        Whether the input has class labels.
    """

    raw_methods: Any
    has_labels: bool

    @property
    def kind(self) -> str:
        """The kind of the named methods. If that is ambiguous, `has_labels` implies selectors."""
        if len(names_by_kind := self._find_unambiguous_kinds()) == 1:
            return next(iter(names_by_kind))
        return Selector.kind if self.has_labels else Biclusterer.kind

    @property
    def has_method_labels(self) -> bool:
        """Whether `raw_methods` is a mapping from labels to method specs."""
        return isinstance(self.raw_methods, Mapping) and "method" not in self.raw_methods

    def expand_method_specs(self) -> list[Any]:
        """Return one spec per method, with `all` expanded to the installed methods not yet named.

        Raises
        ------
        GinghamError
            If both selectors and biclusterers are named.
        """
        if len(names_by_kind := self._find_unambiguous_kinds()) > 1:
            raise GinghamError(
                f"{names_by_kind[Selector.kind]} is a selector and "
                f"{names_by_kind[Biclusterer.kind]} is a biclusterer, so their results are not "
                "comparable; compare methods of one kind"
            )
        if self.raw_methods is None:
            return [_ImplicitMethodSpec(method=name) for name in _DEFAULT_METHODS[self.kind]]
        raw_specs = self._list_raw_specs()
        installed_names = [entry.name for entry in get_catalog().list_entries(self.kind)]
        remaining_names = [name for name in installed_names if name not in raw_specs]
        return [
            method_spec
            for raw_spec in raw_specs
            for method_spec in (
                [_ImplicitMethodSpec(method=name) for name in remaining_names]
                if raw_spec == ALL_KEYWORD and not self.has_method_labels
                else [raw_spec]
            )
        ]

    def _list_raw_specs(self) -> list[Any]:
        if self.has_method_labels:
            return list(self.raw_methods.values())
        is_single = isinstance(self.raw_methods, str | Mapping) or not isinstance(
            self.raw_methods, Collection
        )
        return [self.raw_methods] if is_single else list(self.raw_methods)

    def _find_unambiguous_kinds(self) -> dict[str, str]:
        """Map each named kind to its first method name, skipping names that both kinds have."""
        names_by_kind: dict[str, str] = {}
        for raw_spec in self._list_raw_specs():
            if isinstance(raw_spec, Method):
                name, kinds = raw_spec.name, {raw_spec.kind}
            else:
                name = raw_spec.get("method", "") if isinstance(raw_spec, Mapping) else raw_spec
                kinds = {entry.kind for entry in get_catalog().entries if entry.name == str(name)}
            if len(kinds := kinds & _INTERFACES.keys()) == 1:
                names_by_kind.setdefault(kinds.pop(), name)
        return names_by_kind


class Comparison(SearchMethod):
    """The validated methods of a comparison, which all have the same kind.

    Attributes
    ----------
    methods : dict of str to Method
        The methods by label. Among selectors, the first is the reference for differences.
    implicit_labels : list of str
        The labels of the methods that come from `all` or the default list.
    """

    name = "compare"
    runs_on_gpu = True

    methods: dict[str, Any]
    implicit_labels: list[str]

    @property
    def kind(self) -> str:  # type: ignore[override]
        """The kind of the compared methods."""
        return str(next(iter(self.methods.values())).kind)

    @model_validator(mode="before")
    @classmethod
    def _resolve_request(cls, request: ComparisonRequest) -> dict[str, Any]:
        method_specs, interface = request.expand_method_specs(), _INTERFACES[request.kind]
        methods: list[Method] = [
            resolve_method(interface, method_spec) for method_spec in method_specs
        ]
        labels = (
            map(str, request.raw_methods) if request.has_method_labels else _create_labels(methods)
        )
        methods_by_label = dict(zip(labels, methods, strict=True))
        if not MIN_METHODS <= len(methods_by_label) <= MAX_METHODS:
            raise ValueError(
                f"the number of methods to compare is {len(methods_by_label)}; pass {MIN_METHODS} "
                f"to {MAX_METHODS}, as in [{', '.join(_DEFAULT_METHODS[request.kind][:2])}], or "
                f"{ALL_KEYWORD}"
            )
        implicit_labels = [
            label
            for label, method_spec in zip(methods_by_label, method_specs, strict=False)
            if isinstance(method_spec, _ImplicitMethodSpec)
        ]
        return {"methods": methods_by_label, "implicit_labels": implicit_labels}

    @model_serializer
    def _serialize_methods(self) -> dict[str, Any]:
        return {label: method.to_spec() for label, method in self.methods.items()}

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        forms: list[Any] = [{"const": ALL_KEYWORD}]
        for kind in _INTERFACES:
            item_schema = {"anyOf": [{KIND_KEYWORD: kind}, {"const": ALL_KEYWORD}]}
            forms.append({"type": "array", "items": item_schema})
            forms.append({"type": "object", "additionalProperties": {KIND_KEYWORD: kind}})
        return {"anyOf": forms}

    def list_methods(self) -> list[Method]:
        """Return the compared methods and their submethods. The comparison is not a plugin."""
        return super().list_methods()[1:]

    def settled(self, matrix: Matrix) -> Self:
        """Resolve each selector's defaults.

        Biclusterers are resolved individually during planning, because one that rejects `matrix`
        may be skipped.
        """
        if self.kind == Biclusterer.kind:
            return self
        methods = {label: method.settled(matrix) for label, method in self.methods.items()}
        return self.model_copy(update={"methods": methods})


def _create_labels(methods: list[Method]) -> list[str]:
    """Return the methods' names, with repeats numbered as in "isa", "isa 2"."""
    labels, name_counts = [], Counter[str]()
    for method in methods:
        name_counts[method.name] += 1
        labels.append(method.name + f" {name_counts[method.name]}" * (name_counts[method.name] > 1))
    return labels


COMPARE_FIELD = SpecField(
    Comparison | None,
    Field(
        None,
        description="The selectors or the biclusterers to compare: a list, a mapping from labels "
        "to methods, or all. all means selectors if the input has labels, and biclusterers "
        "otherwise.",
    ),
)


def expand_settings(settings: Mapping[str, Any], has_labels: bool) -> Mapping[str, Any]:
    """Wrap the raw `compare` in a request. A comparison of selectors has no test by default."""
    request = ComparisonRequest(settings["compare"], has_labels)
    defaults = {"test": None} if request.kind == Selector.kind else {}
    return {**defaults, **settings, "compare": request}
