"""The analysis type that runs each selector's nested cross-validation on the same splits."""

from dataclasses import replace
from functools import partial

from gingham.analysis.analysis_type import AnalysisPlan, AnalysisRequest, AnalysisType
from gingham.comparison.selectors.differences import compute_paired_differences
from gingham.comparison.selectors.record import CompareAnalysis
from gingham.comparison.selectors.report import create_section
from gingham.comparison.selectors.result import ComparisonResult
from gingham.comparison.selectors.search import ComparisonSearch
from gingham.comparison.settings import COMPARE_FIELD, MIN_METHODS, expand_settings
from gingham.errors import GinghamError
from gingham.interfaces import Context, Selector, SignificanceTest
from gingham.selection.analysis import EVALUATE_FIELD, create_panel_result, create_test_record
from gingham.selection.assessment import runtime_estimate
from gingham.selection.assessment.final_fit import FinalFit
from gingham.selection.assessment.held_out import EvaluationResult
from gingham.selection.diagnostics.leakage import exclude_non_measurements
from gingham.selection.evaluation.defaults import find_two_class_method
from gingham.selection.labeled_samples import LabeledSamples
from gingham.selection.search import PanelSearch
from gingham.tasks.context import ignore_progress


def plan_analysis(request: AnalysisRequest) -> AnalysisPlan:
    """Plan each selector's search on the same samples.

    Each selector uses its default panel sizes and classifier, unless `evaluate` sets them.
    """
    comparison, evaluation, notes = request.method, request.options["evaluate"], request.notes
    if evaluation is None:
        raise GinghamError("comparing selectors requires an evaluation; remove evaluate: none")
    samples = LabeledSamples(request)
    methods = _drop_two_class_methods(comparison.methods, len(samples.design.class_names), notes)
    searches: dict[str, PanelSearch] = {}
    for label, method in methods.items():
        overrides = {"sizes": None} if method.size else {}
        method_notes = [] if searches else notes  # The notes are the same for all methods.
        searches[label] = samples.create_search(
            method, evaluation.model_copy(update=overrides), method_notes
        )
    comparison = comparison.model_copy(update={"methods": methods})
    search = ComparisonSearch(comparison, samples.matrix, searches)
    search, test, backend = request.planner.plan_search(search, notes)
    assert search.reference_search.evaluation is not None
    unresolved = {"sizes": evaluation.sizes, "classifier": evaluation.classifier}
    settings = {
        "prepare": samples.steps,
        "evaluate": search.reference_search.evaluation.model_copy(update=unresolved),
        "compare": comparison,
        "test": test,
    }
    return AnalysisPlan(search, backend, settings, partial(run_comparison, search, test))


def _drop_two_class_methods(
    methods: dict[str, Selector], class_count: int, notes: list[str]
) -> dict[str, Selector]:
    """Drop the methods that cannot handle `class_count` classes, if at least two others remain."""
    unsupported = [
        label
        for label, method in methods.items()
        if class_count > 2 and find_two_class_method(method.list_methods())
    ]
    if not unsupported or len(methods) - len(unsupported) < MIN_METHODS:
        return methods
    notes.append(
        "These methods were skipped because they support only two classes: "
        f"{', '.join(unsupported)}."
    )
    return {label: method for label, method in methods.items() if label not in unsupported}


def run_comparison(
    search: ComparisonSearch, test: SignificanceTest | None, context: Context
) -> ComparisonResult:
    """Fit and evaluate each selector, compute the paired differences, and run `test`, if any."""
    contexts = {
        label: replace(context, progress=ignore_progress, notes=[], details={})
        for label in search.searches
    }
    final_fits, estimated_seconds = {}, {}
    for label, panel_search in search.searches.items():
        final_fits[label], estimated_seconds[label] = FinalFit.fit_and_estimate_runtime(
            panel_search, contexts[label]
        )
    replicate_count = test.searches if test else 0
    if runtime_warning := runtime_estimate.format_comparison_warning(
        estimated_seconds, replicate_count
    ):
        context.log_message(runtime_warning)

    panels, seconds = {}, {}
    with context.progress("Comparing methods", len(final_fits)) as advance:
        for label, panel_search in search.searches.items():
            start_time = context.clock()
            evaluation = EvaluationResult.from_search(panel_search, contexts[label])
            seconds[label] = context.clock() - start_time
            panels[label] = create_panel_result(
                panel_search, final_fits.pop(label), evaluation, False, contexts[label]
            )
            advance(1)

    # All methods have the same held-out rows, so those of the last evaluation apply to all.
    units = search.reference_search.design.units[evaluation.held_out.rows]
    predictions = {label: panel.held_out for label, panel in panels.items()}
    result = ComparisonResult(
        panels=panels,
        seconds=seconds,
        differences=compute_paired_differences(predictions, units),
        notes=context.notes,
    )
    if test is not None:
        if runtime_warning:
            context.log_message(result.summary())
        assessment = test.assess_and_validate(search, list(panels.values()), context)
        result.test = create_test_record(search.reference_search, test, assessment)
        result.p_values = dict(zip(panels, assessment.p_values.tolist(), strict=True))
    return result


COMPARE_SELECTORS = AnalysisType(
    key="compare",
    interface=Selector,
    plan=plan_analysis,
    record=CompareAnalysis,
    result=ComparisonResult,
    create_section=create_section,
    exclude_columns=exclude_non_measurements,
    options={"evaluate": EVALUATE_FIELD},
    method_field=COMPARE_FIELD,
    expand_settings=expand_settings,
)
