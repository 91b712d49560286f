"""The seriation analysis: search, significance test, and mapping of the orders to the input."""

from dataclasses import replace
from functools import partial

import numpy as np

from gingham.analysis.analysis_type import AnalysisPlan, AnalysisRequest, AnalysisType
from gingham.analysis.preparation import create_preprocessed_search
from gingham.backends import Backend, IntArray, Patterns
from gingham.bands.permutations import Orders
from gingham.bands.record import BandAnalysis
from gingham.bands.report import create_section
from gingham.bands.result import BandResult
from gingham.bands.scores.ordering import BandFinding, compute_gbs, score_ordering
from gingham.bands.search import MAX_DEFAULT_REPLICATES, BandSearch
from gingham.bands.thumbnail import Thumbnail
from gingham.data.index_map import IndexMap
from gingham.data.matrix import Matrix
from gingham.data.names import take_names
from gingham.errors import GinghamError
from gingham.interfaces import Bander, Context, Preparation, SignificanceTest
from gingham.registry import resolve_method
from gingham.results.records import TestRecord


def plan_analysis(request: AnalysisRequest) -> AnalysisPlan:
    """Preprocess the matrix, and prepare one bander's search and test."""
    if request.source.batches is not None or request.source.covariates:
        raise GinghamError(
            "band cannot adjust 0/1 data for batches or covariates; remove them, or set a separate "
            "input for this analysis"
        )
    if request.appended_averaging:
        request = replace(request, steps=[*request.steps, resolve_method(Preparation, "binarize")])
        request.notes.append("A group's value is 1 where the mean of its columns is above 0.")
    search, steps = create_preprocessed_search(request, BandSearch.from_matrix)
    search, test, backend = request.planner.plan_search(search, request.notes)
    run = partial(_run_analysis, search, test, request.matrix)
    return AnalysisPlan(search, backend, {"prepare": steps, "test": test}, run)


def _run_analysis(
    search: BandSearch, test: SignificanceTest | None, input_matrix: Matrix, context: Context
) -> BandResult:
    backend, matrix = context.backend, search.full_matrix
    patterns = Patterns.from_matrices(backend, [search.matrix.values])
    orders, (score,) = search.compute_orders_and_scores(patterns, context)
    labels = backend.to_host(backend.binary.label_components(patterns.rows))
    if (component_count := len(np.unique(labels))) > 1 and not search.method.fixed:
        context.notes.append(
            f"The ones form {component_count} connected components, which have no row or column in "
            "common. The data determines neither their order nor their relative direction."
        )
    partial_orders = [
        indices[backend.to_host(order)[0]]
        for indices, order in zip(search.nonempty_indices, orders, strict=True)
    ]
    rows, columns = _select_direction(search, partial_orders, backend)
    ordered = matrix.values[rows][:, columns]
    scores = score_ordering(ordered, backend)
    if not scores.flips_are_exact:
        context.notes.append("The matrix is large and dense, so flips is an upper bound.")

    test_record = p_value = z_score = None
    if test is not None:
        finding = BandFinding(
            score, scores, matrix.shape, search.nnz / np.prod(matrix.shape, dtype=float)
        )
        assessment = test.assess_and_validate(search, [finding], context)
        test_record, p_value = (
            TestRecord.from_assessment(test, assessment),
            float(assessment.p_values[0]),
        )
        z_score = None if assessment.z_scores is None else float(assessment.z_scores[0])
        context.notes.extend(_list_test_caveats(search, test))

    row_map = IndexMap(matrix.row_names, input_matrix.row_names, {})
    column_map = IndexMap(matrix.column_names, input_matrix.column_names, matrix.column_members)
    row_order, scores.row_scores = row_map.expand_indices(rows, scores.row_scores)
    column_order, scores.column_scores = column_map.expand_indices(columns, scores.column_scores)
    return BandResult(
        method=search.method.name,
        backend=backend.name,
        row_order=row_order,
        column_order=column_order,
        row_names=take_names(input_matrix.row_names, row_order),
        column_names=take_names(input_matrix.column_names, column_order),
        scores=scores,
        score=float(score),
        p_value=p_value,
        z_score=z_score,
        test=test_record,
        notes=context.notes,
        details=context.details,
        thumbnail=Thumbnail.from_matrix(matrix, ordered, rows, columns),
    )


def _select_direction(
    search: BandSearch, partial_orders: list[IntArray], backend: Backend
) -> Orders:
    """Return the orders of the full matrix, reversed if that lowers the GBS.

    A tie is broken by the name of the first row, and then by the name of the first column.
    """
    if search.method.fixed or search.method.keeps_direction:
        return search.complete_orders(partial_orders)
    matrix = search.full_matrix
    patterns = Patterns.from_matrices(backend, [matrix.values])

    def compute_sort_key(orders: Orders) -> tuple[float, str, str]:
        rows, columns = orders
        (score,) = compute_gbs(
            patterns, (backend.to_device(rows[None]), backend.to_device(columns[None]))
        )
        return score.round(12), matrix.row_names[rows[0]], matrix.column_names[columns[0]]

    reversed_orders = [order[::-1] for order in partial_orders]
    return min(
        search.complete_orders(partial_orders),
        search.complete_orders(reversed_orders),
        key=compute_sort_key,
    )


def _list_test_caveats(search: BandSearch, test: SignificanceTest) -> list[str]:
    notes = []
    if test.searches == search.default_replicate_count < MAX_DEFAULT_REPLICATES:
        notes.append(
            f"With {search.nnz:,} ones, the default is {test.searches} replicates instead of "
            f"{MAX_DEFAULT_REPLICATES}; increase replicates for a more precise p-value."
        )
    if test.searches and not search.method.shuffle:
        notes.append(
            "Without shuffle, the p-value is too small if the input was sorted by its values."
        )
    return notes


BAND = AnalysisType(
    key="band",
    interface=Bander,
    plan=plan_analysis,
    record=BandAnalysis,
    result=BandResult,
    create_section=create_section,
)
