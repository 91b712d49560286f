"""The analysis type that compares biclusterers: planning each search, and loading the truth."""

from dataclasses import replace
from functools import partial
from operator import attrgetter
from pathlib import Path

from pydantic import Field

from gingham.analysis.analysis_type import AnalysisPlan, AnalysisRequest, AnalysisType, SpecField
from gingham.biclusters.analysis import create_search
from gingham.biclusters.result import BiclusterResult
from gingham.biclusters.search import BiclusterSearch
from gingham.comparison.biclusterers.execution import ComparisonPlan, MethodPlan, run_comparison
from gingham.comparison.biclusterers.record import BiclusterCompareAnalysis
from gingham.comparison.biclusterers.report import create_section
from gingham.comparison.biclusterers.result import BiclusterComparisonResult
from gingham.comparison.biclusterers.truth import (
    TrueBicluster,
    Truth,
    read_members_table,
    resolve_truth_indices,
    validate_truth,
)
from gingham.comparison.settings import COMPARE_FIELD, MIN_METHODS, expand_settings
from gingham.data.bicluster import Bicluster
from gingham.data.matrix import Matrix
from gingham.data.text import prefix_errors_with_path
from gingham.errors import GinghamError, PluginError
from gingham.gene_sets.enrichment import load_gene_sets
from gingham.gene_sets.settings import GENE_SETS_FIELD
from gingham.interfaces import Biclusterer, Generator
from gingham.results.output_directory import RESULT_FILE

TRUTH_FIELD = SpecField(
    Truth | None,
    Field(
        None,
        description="The ground truth for comparing biclusterers: a result directory, its "
        "members.tsv, or a list of biclusters. The default is a generator's planted biclusters.",
    ),
)


def plan_analysis(request: AnalysisRequest) -> AnalysisPlan:
    """Preprocess the matrix once, and plan each biclusterer as it would run alone."""
    comparison = request.method
    first_request = replace(request, method=next(iter(comparison.methods.values())))
    template, steps = create_search(first_request)
    method_plans = _plan_methods(request, template)
    comparison_plan = ComparisonPlan(method_plans, *_load_truth(request))
    gene_sets = load_gene_sets(request, ["rows", "columns"])

    methods = {label: plan.search.method for label, plan in method_plans.items()}
    settings = {"prepare": steps, "compare": comparison.model_copy(update={"methods": methods})}
    first_test, *remaining_tests = (plan.test for plan in method_plans.values())
    # A test whose defaults depend on the method is saved unresolved.
    if all(test == first_test for test in remaining_tests):
        settings["test"] = first_test
    backends = (plan.backend for plan in method_plans.values())
    backend = max(backends, key=attrgetter("is_gpu"))
    run = partial(run_comparison, comparison_plan, request.matrix, gene_sets=gene_sets)
    return AnalysisPlan(template, backend, settings, run)


def _plan_methods(request: AnalysisRequest, template: BiclusterSearch) -> dict[str, MethodPlan]:
    """Plan `template` with each method. An implicit method that rejects the input is skipped."""
    comparison = request.method
    method_plans, errors = dict[str, MethodPlan](), dict[str, GinghamError]()
    dense_matrix = None
    for label, method in comparison.methods.items():
        method_notes = list(request.notes)
        try:
            search = replace(template, method=method.settled(request.matrix))
            search, test, backend = request.planner.plan_search(search, method_notes)
        except GinghamError as error:
            if isinstance(error, PluginError) or label not in comparison.implicit_labels:
                raise
            errors[label] = error
            continue
        if not search.matrix.is_sparse:  # All methods that need a dense matrix share one copy.
            dense_matrix = dense_matrix or search.matrix
            search = replace(search, matrix=dense_matrix)
        method_plans[label] = MethodPlan(search, test, backend, method_notes)
    if len(method_plans) < MIN_METHODS:
        raise next(iter(errors.values()))
    request.notes.extend(f"{label} was skipped: {error}." for label, error in errors.items())
    return method_plans


def _load_truth(request: AnalysisRequest) -> tuple[list[Bicluster], str]:
    """Return the true biclusters as input indices, and the path or description of their source."""
    option, source, input_matrix = request.options["truth"], request.source, request.matrix
    if option is None:
        planted = _generate_truth(source.generator, source.transpose) if source.generator else []
        return resolve_truth_indices(planted, input_matrix), "the generator"
    try:
        unresolved_truth = _read_truth(option, request) if isinstance(option, Path) else option
        truth = resolve_truth_indices(unresolved_truth, input_matrix)
    except GinghamError as error:
        raise GinghamError(f"truth: {error}") from None
    if not truth:
        request.notes.append("The ground truth is empty, so recovery and relevance are undefined.")
    return truth, str(option) if isinstance(option, Path) else "the supplied list"


def _generate_truth(generator: Generator, transpose: bool) -> list[TrueBicluster]:
    """Return the planted biclusters, or an empty list if the generator's truth has another type."""
    matrix, truth = generator.generate()
    if not (isinstance(truth, list | tuple) and all(isinstance(item, Bicluster) for item in truth)):
        return []
    is_transposed = transpose or Matrix.of(matrix).samples == "rows"
    planted = validate_truth(Bicluster(bicluster.rows, bicluster.columns) for bicluster in truth)
    return [bicluster.transpose() if is_transposed else bicluster for bicluster in planted]


def _read_truth(path: Path, request: AnalysisRequest) -> list[TrueBicluster]:
    """Read a members table, or a result directory with exactly one biclustering."""
    if not path.is_dir() and path.name != RESULT_FILE:
        with prefix_errors_with_path(path):
            return read_members_table(path)
    results = request.load_results(path if path.is_dir() else path.parent).values()
    biclusterings = [result for result in results if isinstance(result, BiclusterResult)]
    if len(biclusterings) != 1:
        raise GinghamError(
            f"{path} has {len(biclusterings)} bicluster analyses; pass a result directory with "
            "exactly one, or one of its .members.tsv files"
        )
    return list(validate_truth(biclusterings[0]))


COMPARE_BICLUSTERERS = AnalysisType(
    key="compare",
    interface=Biclusterer,
    plan=plan_analysis,
    record=BiclusterCompareAnalysis,
    result=BiclusterComparisonResult,
    create_section=create_section,
    options={"truth": TRUTH_FIELD, "gene_sets": GENE_SETS_FIELD},
    method_field=COMPARE_FIELD,
    expand_settings=expand_settings,
    has_features_in_rows=True,
)
