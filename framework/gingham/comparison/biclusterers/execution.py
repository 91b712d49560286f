"""Running and timing each biclusterer, and measuring the agreement between their results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gingham.backends import Backend
from gingham.biclusters.analysis import create_result
from gingham.biclusters.candidates import findings
from gingham.biclusters.diagnostics import add_column_notes
from gingham.biclusters.metrics import s1
from gingham.biclusters.result import BiclusterResult
from gingham.biclusters.search import BiclusterSearch
from gingham.comparison.biclusterers.record import BiclustererMeasures, TruthRecord
from gingham.comparison.biclusterers.result import BiclusterComparisonResult
from gingham.data.bicluster import Bicluster
from gingham.data.matrix import Matrix
from gingham.gene_sets.enrichment import GeneSetIndex
from gingham.interfaces import Context, NullModel, SignificanceTest
from gingham.results.formatting import format_list

# A search that takes longer is timed without a warm-up, because its one-time costs are negligible
# and repeating it would be expensive.
_MAX_WARM_UP_SECONDS = 10


class MethodPlan(NamedTuple):
    """One biclusterer's search, test, backend and planning notes, as in a separate run."""

    search: BiclusterSearch
    test: SignificanceTest | None
    backend: Backend
    notes: list[str]


@dataclass(frozen=True)
class ComparisonPlan:
    """A comparison of biclusterers that is ready to run.

    It is not a `Search`, because scores of different methods are not comparable.

    Attributes
    ----------
    method_plans : dict of str to MethodPlan
        The plan of each method, by label.
    truth : list of Bicluster
        The ground truth as indices into the input, or an empty list.
    truth_source : str
        The path or description of the source of `truth`.
    """

    method_plans: dict[str, MethodPlan]
    truth: list[Bicluster]
    truth_source: str


def run_comparison(
    plan: ComparisonPlan,
    input_matrix: Matrix,
    context: Context,
    gene_sets: GeneSetIndex | None = None,
) -> BiclusterComparisonResult:
    """Run each biclusterer in turn, and score its biclusters against the truth and the others.

    Parameters
    ----------
    plan : ComparisonPlan
    input_matrix : Matrix
        The input before preprocessing, to which the results' indices refer.
    context : Context
    gene_sets : GeneSetIndex, optional
        The gene sets for an enrichment test of each method's biclusters.

    Returns
    -------
    BiclusterComparisonResult
    """
    results, measures, truth = {}, {}, plan.truth
    element_count = input_matrix.shape[0] * input_matrix.shape[1]
    for label, method_plan in plan.method_plans.items():
        with method_plan.backend.apply_settings():
            method_context = _create_method_context(label, method_plan, context)
            result, search_seconds, test_seconds = _run_method(
                method_plan, input_matrix, method_context, gene_sets
            )
        results[label] = result
        measures[label] = BiclustererMeasures(
            coverage=_count_covered_elements(result) / element_count,
            recovery=s1(truth, result) if truth else None,
            relevance=s1(result, truth) if truth else None,
            search_seconds=search_seconds,
            test_seconds=test_seconds,
        )
    return BiclusterComparisonResult(
        results=results,
        measures=measures,
        matches={
            first: {second: s1(results[first], results[second]) for second in results}
            for first in results
        },
        truth=TruthRecord(source=plan.truth_source, biclusters=len(truth)) if truth else None,
        notes=list(dict.fromkeys([*context.notes, *_merge_notes(results)])),
    )


def _create_method_context(label: str, plan: MethodPlan, context: Context) -> Context:
    """Prefix the method's progress bars with `label`, since progress bars cannot be nested."""
    return replace(
        context,
        backend=plan.backend,
        progress=lambda description, total: context.progress(f"{label}: {description}", total),
        notes=list(plan.notes),
        details={},
    )


def _run_method(
    plan: MethodPlan, input_matrix: Matrix, context: Context, gene_sets: GeneSetIndex | None
) -> tuple[BiclusterResult, float, float | None]:
    """Return one method's result, and the seconds of its search and of its test.

    A first call includes imports and kernel loading, which would penalize the first method most. A
    short search is therefore timed twice, and its test is timed after one warm-up replicate.
    """
    search, test, silent_context = plan.search, plan.test, context.without_reporting()
    add_column_notes(search.matrix, context.notes)
    candidates, search_seconds = _time_call(
        context, lambda: findings(search.method, search.matrix, context)
    )
    if search_seconds < _MAX_WARM_UP_SECONDS:
        _, repeat_seconds = _time_call(
            context, lambda: findings(search.method, search.matrix, silent_context)
        )
        search_seconds = min(search_seconds, repeat_seconds)
    assessment, test_seconds = None, None
    if test is not None:
        for method in test.list_methods() if search_seconds < _MAX_WARM_UP_SECONDS else ():
            if isinstance(method, NullModel):
                search.compute_best_scores(
                    search.create_sampler(method, silent_context)(range(1)), silent_context
                )
        assessment, test_seconds = _time_call(
            context, lambda: test.assess_and_validate(search, candidates, context)
        )
    result = create_result(search, candidates, test, assessment, input_matrix, context, gene_sets)
    return result, search_seconds, test_seconds


def _time_call[T](context: Context, function: Callable[[], T]) -> tuple[T, float]:
    """Return the value of `function()` and its duration in seconds."""
    start_time = context.clock()
    return function(), context.clock() - start_time


def _count_covered_elements(biclusters: Iterable[Bicluster]) -> int:
    """Count the matrix elements in any bicluster, with a bitmask per row and no dense mask."""
    row_bitmasks: dict[int, int] = {}
    for bicluster in biclusters:
        column_bitmask = int.from_bytes(
            np.packbits(np.bincount(bicluster.columns) > 0, None, "little"), "little"
        )
        for row in bicluster.rows.tolist():
            row_bitmasks[row] = row_bitmasks.get(row, 0) | column_bitmask
    return sum(bitmask.bit_count() for bitmask in row_bitmasks.values())


def _merge_notes(results: dict[str, BiclusterResult]) -> list[str]:
    """Deduplicate the methods' notes, and prefix those of only some methods with their labels."""
    labels_by_note: dict[str, list[str]] = {}
    for label, result in results.items():
        for note in dict.fromkeys(result.notes):
            labels_by_note.setdefault(note, []).append(label)
    return [
        note if len(labels) == len(results) else f"For {format_list(labels)}: {note}"
        for note, labels in labels_by_note.items()
    ]
