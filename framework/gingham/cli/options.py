"""Conversion of the options of an analysis command, such as `gingham select`, to a spec."""

from pathlib import Path
from typing import Any

import yaml

from gingham.comparison.settings import ComparisonRequest
from gingham.errors import GinghamError, format_value
from gingham.inputs.settings import METADATA_FIELDS, find_sample_sheet
from gingham.interfaces import Preparation, Selector, SignificanceTest
from gingham.pipeline.analysis_types import get_analysis_type
from gingham.pipeline.loading import validate_spec
from gingham.registry import get_catalog, resolve_method
from gingham.selection.evaluation.settings import Evaluation
from gingham.specs.models import RunSpec
from gingham.specs.parser import parse_yaml


def build_spec(
    command: str,
    source: dict[str, Any],
    methods: list[str],
    test: str | None,
    steps: list[str] | None,
    gene_sets: Path | None,
    truth: Path | None,
    settings: list[str],
    run_fields: dict[str, Any],
    backend: dict[str, Any],
) -> RunSpec:
    """Return the spec of one analysis that is equivalent to a command line.

    Parameters
    ----------
    command : {"bicluster", "band", "select", "compare"}
    source : dict
        The fields of the spec's `input`.
    methods : list of str
        The values of `--method`.
    test : str or None
        The value of `--test`. None selects the default test.
    steps : list of str or None
        The values of `--prepare`. None selects the default preprocessing.
    gene_sets, truth : Path or None
        The values of `--gene-sets` and `--truth`.
    settings : list of str
        The values of `--set`, each as `KEY=VALUE` or `SECTION.KEY=VALUE`.
    run_fields : dict
        Top-level fields of the spec, such as `seed` and `output`.
    backend : dict
        The spec's `backend`.
    """
    is_comparison, has_labels = command == "compare", source["labels"] is not None
    request = ComparisonRequest(_parse_methods(methods), has_labels)
    is_selection = request.kind == Selector.kind if is_comparison else command == "select"
    _check_labels(is_selection, has_labels, is_comparison)
    method_specs = _to_method_specs(
        request.expand_method_specs() if is_comparison else request.raw_methods
    )
    test = test or ("none" if is_comparison and is_selection else "permutation")
    if len(method_specs) > 1 and not is_comparison:
        raise GinghamError(f"{command} accepts one --method; to run several, use gingham compare")

    # `--set SECTION.KEY=VALUE` sets `sections[SECTION][KEY]`. A single method's section is "".
    method_sections = (
        {method_spec["method"]: {} for method_spec in method_specs}
        if is_comparison
        else {"": method_specs[0]}
    )
    sections: dict[str, dict[str, Any]] = {
        **method_sections,
        "test": {"method": test},
        "reader": {},
        "backend": backend,
        **({"evaluate": {}, "classifier": {}} if is_selection else {}),
        **({"gene_sets": {"path": gene_sets}} if gene_sets else {}),
        **{step: {"method": step} for step in steps or []},
    }
    for setting in settings:
        key, value = _parse_setting(setting)
        section, _, parameter = key.rpartition(".")
        if is_comparison and is_selection and key == "evaluate":
            raise GinghamError(
                "--set evaluate: compare needs the evaluation; set its keys, as in evaluate.outer"
            )
        if is_comparison and not section:
            candidates = [
                entry.name for entry in get_catalog().entries if key in entry.cls.model_fields
            ]
            example = next(
                (name for name in reversed(method_sections) if name in candidates), "METHOD"
            )
            raise GinghamError(
                f"--set {key}: prefix it with the method's name, as in {example}.{key}"
                + "; for the panel sizes, set evaluate.sizes" * is_selection
            )
        if section not in sections:
            raise GinghamError(
                f"--set {key}: the prefix before the dot must be test, reader, backend, evaluate "
                "or classifier (for select), gene_sets (with --gene-sets), a compared method, or a "
                "step that is also passed to --prepare; set the parameters of a nested method in "
                "its mapping, as in 'methods=[{method: las, starts: 5}, ica]'"
            )
        sections[section][parameter] = value
    if test == "none" and len(sections["test"]) > 1:
        raise GinghamError("--test none accepts no replicates or settings; remove one or the other")

    for field in METADATA_FIELDS:
        if (text := source.get(field)) and "," in text and not find_sample_sheet(text):
            source = {**source, field: [token.strip() for token in text.split(",")]}
    covariates = [name.strip() for text in source["covariates"] or [] for name in text.split(",")]
    source = {**source, "covariates": covariates or None}
    preparations = [
        resolve_method(Preparation, sections[step]) for step in steps or [] if step != "none"
    ]
    evaluation = {"evaluate": _extract_evaluation(sections)} if is_selection else {}
    for method_spec in method_specs if is_comparison else ():
        method_spec.update(sections[method_spec["method"]])
    analysis = {
        **evaluation,
        "prepare": preparations if steps else None,
        command: (
            method_specs
            if is_comparison
            else resolve_method(get_analysis_type(command).interface, sections[""])
        ),
        "gene_sets": sections.get("gene_sets"),
        "truth": truth,
        "test": None if test == "none" else resolve_method(SignificanceTest, sections["test"]),
    }
    source = {**source, "reader": sections["reader"] or None}
    content = {**run_fields, "backend": backend, "input": source, "analyses": {command: analysis}}
    return validate_spec(content)


def _check_labels(is_selection: bool, has_labels: bool, is_comparison: bool) -> None:
    if is_selection and not has_labels:
        raise GinghamError("--labels is missing; pass the column or file that contains the classes")
    if has_labels and not is_selection:
        scope = "selectors, not biclusterers" if is_comparison else "gingham select and compare"
        raise GinghamError(f"--labels is for {scope}; remove it")


def _parse_methods(methods: list[str]) -> list[Any] | None:
    """Parse each `--method`: a name, a list `a,b`, or a YAML mapping. Return None if absent."""
    raw_methods: list[Any] = []
    for text in methods:
        value = _parse_value("--method", text)
        raw_methods += value if isinstance(value, list) else [value]
    return raw_methods if methods else None


def _to_method_specs(raw_methods: list[Any]) -> list[dict[str, Any]]:
    specs = [method if isinstance(method, dict) else {"method": method} for method in raw_methods]
    if not specs or not all(isinstance(spec.get("method"), str) for spec in specs):
        raise GinghamError("--method should be a name, or a mapping such as {method: anova}")
    return specs


def _extract_evaluation(sections: dict[str, dict[str, Any]]) -> Any:
    """Return the spec's `evaluate`, and remove any `evaluate=...` from the selector's section."""
    evaluation, classifier_settings = sections["evaluate"], sections["classifier"]
    if classifier_settings:
        classifier = evaluation.get("classifier", {})
        evaluation["classifier"] = (
            classifier if isinstance(classifier, dict) else {"method": classifier}
        ) | classifier_settings
    if "" not in sections:
        return evaluation
    replacement = sections[""].pop("evaluate", evaluation)
    if replacement is not evaluation and evaluation:
        raise GinghamError("--set evaluate=... replaces the evaluation; remove its other settings")
    selector_fields = get_catalog().find_class(Selector.kind, sections[""]["method"]).model_fields
    for key in sorted(
        (sections[""].keys() & Evaluation.model_fields.keys()) - selector_fields.keys()
    ):
        raise GinghamError(f"{key} belongs to the evaluation; write --set evaluate.{key}=...")
    return replacement


def _parse_setting(setting: str) -> tuple[str, Any]:
    key, separator, text = setting.partition("=")
    if not separator:
        raise GinghamError(f"--set {format_value(setting)} has no value; write KEY=VALUE")
    if text == "\\t":
        return key, "\t"
    if len(text) == 1 and not text.isalnum():  # A delimiter or a decimal separator.
        return key, text
    return key, _parse_value(f"--set {key}", text)


def _parse_value(option: str, text: str) -> Any:
    """Parse `text` as YAML, in which `2,2.5` is short for `[2, 2.5]`."""
    is_bare_list = "," in text and not text.startswith(("[", "{"))
    try:
        return parse_yaml(f"[{text}]" if is_bare_list else text)
    except (yaml.YAMLError, RecursionError):
        raise GinghamError(
            f"{option}: {format_value(text)} is not a valid value; write a number, a string or a "
            "list [a, b]"
        ) from None
