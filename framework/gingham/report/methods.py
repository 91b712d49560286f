"""The report's methods paragraphs, generated from the resolved spec and the methods' metadata."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from gingham.interfaces import Method
from gingham.registry import get_catalog
from gingham.report.model import Section
from gingham.report.tables import get_display_name
from gingham.results.formatting import format_list, shorten_name
from gingham.results.records import Provenance

_MAX_LISTED_VALUES = 20


class MethodsWriter:
    """The writer of one run's methods paragraphs, which numbers citations in order of first use.

    Parameters
    ----------
    spec : dict
        The run spec, with all defaults resolved.
    provenance : Provenance
    """

    def __init__(self, spec: dict[str, Any], provenance: Provenance) -> None:
        self._spec, self._provenance = spec, provenance
        self._citations: list[str] = []
        self._has_uninstalled_method = False

    @property
    def references(self) -> list[str]:
        """The citations of the paragraphs written so far.

        Only the provenance has the citation of a method that is not installed, so in that case
        the provenance's remaining citations are appended.
        """
        recorded_citations = self._provenance.citations if self._has_uninstalled_method else []
        return list(dict.fromkeys(self._citations + recorded_citations))

    def describe_analysis(self, name: str, section: Section) -> str:
        """Return the methods paragraph of the analysis `name`, whose report is `section`."""
        analysis = self._spec["analyses"][name]
        sentences = [
            *self._describe_data(name, analysis),
            *self._describe_search(section),
            *self._describe_test(analysis),
        ]
        return " ".join(sentences + section.method_sentences)

    def _describe_data(self, name: str, analysis: dict[str, Any]) -> Iterator[str]:
        provenance, input_spec = self._provenance, analysis["input"] or self._spec["input"]
        row_count, column_count = provenance.inputs[name].shape
        plugins = f" and the plugins {', '.join(provenance.plugins)}" if provenance.plugins else ""
        yield (
            f"A matrix of {row_count:,} rows and {column_count:,} columns was analyzed with "
            f"gingham {provenance.versions['gingham']}{plugins}, using the random seed "
            f"{provenance.seed}."
        )
        if generator := input_spec["generator"]:
            yield from self._describe_method(
                "It was simulated with the generator", generator, "generator"
            )
        elif reader := input_spec["reader"]:
            yield from self._describe_method("It was read with the reader", reader, "reader")
        for index, step in enumerate(analysis["prepare"] or []):
            introduction = f"It was {'then' if index else 'first'} preprocessed with the step"
            yield from self._describe_method(introduction, step, "preparation")
        fields = [
            field for field in ("groups", "batches") if input_spec[field] not in (None, "none")
        ]
        if fields := [*fields, *(input_spec.get("covariates") or ())]:
            yield f"The analysis accounted for the samples' {format_list(fields)}."

    def _describe_search(self, section: Section) -> Iterator[str]:
        for entry in section.search_description:
            yield from [entry] if isinstance(entry, str) else self._describe_method(*entry)

    def _describe_test(self, analysis: dict[str, Any]) -> Iterator[str]:
        if analysis["test"] is None:
            yield "Significance was not tested."
        else:
            yield from self._describe_method(
                "Significance was assessed with the test", analysis["test"], "test"
            )

    def _describe_method(
        self, introduction: str, method_spec: Mapping[str, Any], *kinds: str
    ) -> Iterator[str]:
        """Yield a sentence for the method, and recursively for each method among its parameters."""
        name = method_spec["method"]
        method = _find_installed_method(name, kinds)
        self._has_uninstalled_method |= method is None
        citation = self._add_citation(method.citation) if method and method.citation else ""
        summary = f" ({_to_clause(method.summary)})" if method else ""
        nested_specs = {key: _list_method_specs(value) for key, value in method_spec.items()}
        parameters = "; ".join(
            f"{get_display_name(key)} = {_format_parameter(value)}"
            for key, value in method_spec.items()
            if key != "method" and value not in (None, [], {}) and not nested_specs[key]
        )
        parameter_clause = f", with {parameters}" if parameters else ""
        yield f"{introduction} “{name}”{citation}{summary}{parameter_clause}."
        for key, specs in nested_specs.items():
            verb = "was" if isinstance(method_spec[key], dict) else "included"
            for nested_spec in specs:
                yield from self._describe_method(
                    f"Its {get_display_name(key)} {verb}",
                    nested_spec,
                    key.replace("_", "-"),
                    *kinds,
                )

    def _add_citation(self, citation: str) -> str:
        """Add `citation` to the references if it is new, and return its marker, such as " [1]"."""
        if citation not in self._citations:
            self._citations.append(citation)
        return f" [{self._citations.index(citation) + 1}]"


def _find_installed_method(name: str, kinds: tuple[str, ...]) -> type[Method] | None:
    """Return the method called `name`, preferring the earliest of `kinds` if several kinds have it.

    For a nested method, `kinds` starts with its parameter's name, followed by its parent's kind.
    """
    methods = {entry.kind: entry.cls for entry in get_catalog().entries if entry.name == name}
    return next((methods[kind] for kind in (*kinds, *methods) if kind in methods), None)


def _list_method_specs(value: Any) -> list[Mapping[str, Any]]:
    """Return the method specs in a parameter's `value`, which may be one spec or a list."""
    items = value if isinstance(value, list) else [value]
    return [
        item for item in items if isinstance(item, dict) and isinstance(item.get("method"), str)
    ]


def _format_parameter(value: Any) -> str:
    if isinstance(value, list):
        return format_list(map(_format_parameter, value), _MAX_LISTED_VALUES)
    if isinstance(value, float):
        return f"{value:g}"
    return shorten_name(value if isinstance(value, str) else json.dumps(value))


def _to_clause(summary: str) -> str:
    """Drop the final period, and lowercase the first letter unless it starts an acronym."""
    first_word = summary.split(" ")[0]
    is_ordinary_word = first_word == "A" or first_word[1:].islower()
    clause = summary[:1].lower() + summary[1:] if is_ordinary_word else summary
    return clause.removesuffix(".")
