"""The biclustering analysis: search, significance test, and mapping of indices to the input."""

from dataclasses import replace
from functools import partial

import numpy as np

from gingham.analysis.analysis_type import AnalysisPlan, AnalysisRequest, AnalysisType
from gingham.analysis.preparation import create_preprocessed_search
from gingham.biclusters.candidates import findings
from gingham.biclusters.diagnostics import add_column_notes
from gingham.biclusters.record import BiclusterAnalysis
from gingham.biclusters.replicate_columns import infer_column_groups
from gingham.biclusters.report import create_section
from gingham.biclusters.result import BiclusterResult
from gingham.biclusters.search import BiclusterSearch
from gingham.biclusters.submatrix import Submatrix
from gingham.data.bicluster import Bicluster
from gingham.data.index_map import IndexMap
from gingham.data.matrix import Matrix
from gingham.gene_sets.enrichment import GeneSetIndex, load_gene_sets
from gingham.gene_sets.settings import GENE_SETS_FIELD
from gingham.interfaces import Assessment, Biclusterer, Context, Preparation, SignificanceTest
from gingham.results.records import TestRecord, to_json_compatible


def plan_analysis(request: AnalysisRequest) -> AnalysisPlan:
    """Preprocess the matrix, and prepare one biclusterer's search and test."""
    search, steps = create_search(request)
    search, test, backend = request.planner.plan_search(search, request.notes)
    gene_sets = load_gene_sets(request, ["rows", "columns"])
    run = partial(_run_analysis, search, test, request.matrix, gene_sets=gene_sets)
    return AnalysisPlan(search, backend, {"prepare": steps, "test": test}, run)


def create_search(request: AnalysisRequest) -> tuple[BiclusterSearch, list[Preparation]]:
    """Return the search of the preprocessed and adjusted matrix, and the resolved steps."""
    matrix, metadata = request.matrix, request.source.metadata
    if {"labels", "groups"} <= metadata.keys() & matrix.column_annotations.keys():
        # A subject's samples of different classes are not replicates, so they are not averaged.
        annotations = matrix.column_annotations
        pairs = zip(annotations["groups"], annotations["labels"], strict=True)
        groups = [f"{group} {label}" for group, label in pairs]
        matrix = matrix.replace(column_annotations={**annotations, "groups": groups})
    factory = partial(BiclusterSearch.from_matrix, input_matrix=matrix)
    infers_groups = request.source.detects_replicates and "groups" not in metadata
    infer_groups = infer_column_groups if infers_groups else None
    return create_preprocessed_search(replace(request, matrix=matrix), factory, infer_groups)


def _run_analysis(
    search: BiclusterSearch,
    test: SignificanceTest | None,
    input_matrix: Matrix,
    context: Context,
    gene_sets: GeneSetIndex | None = None,
) -> BiclusterResult:
    add_column_notes(search.matrix, context.notes)
    biclusters = findings(search.method, search.matrix, context)
    assessment = test.assess_and_validate(search, biclusters, context) if test else None
    return create_result(search, biclusters, test, assessment, input_matrix, context, gene_sets)


def create_result(
    search: BiclusterSearch,
    biclusters: list[Bicluster],
    test: SignificanceTest | None,
    assessment: Assessment | None,
    input_matrix: Matrix,
    context: Context,
    gene_sets: GeneSetIndex | None,
) -> BiclusterResult:
    """Create the result of a finished search, with indices and names that refer to the input.

    Parameters
    ----------
    search : BiclusterSearch
    biclusters : list of Bicluster
        The scored biclusters, best first, with indices into `search.matrix`.
    test : SignificanceTest or None
    assessment : Assessment or None
        The outcome of `test`, with one p-value per bicluster.
    input_matrix : Matrix
        The input before preprocessing.
    context : Context
        Provides the backend's name, the notes and the details.
    gene_sets : GeneSetIndex or None
        The gene sets in which the significant biclusters are tested for enrichment.

    Returns
    -------
    BiclusterResult
    """
    matrix, test_record = search.matrix, None
    row_map = IndexMap(matrix.row_names, input_matrix.row_names, {})
    column_map = IndexMap(matrix.column_names, input_matrix.column_names, matrix.column_members)
    if test is not None and assessment is not None:
        test_record = TestRecord.from_assessment(test, assessment)
        z_scores = (
            [np.nan] * len(biclusters) if assessment.z_scores is None else assessment.z_scores
        )
        biclusters = [
            replace(bicluster, p_value=float(p), z_score=float(z) if np.isfinite(z) else None)
            for bicluster, p, z in zip(biclusters, assessment.p_values, z_scores, strict=True)
        ]
    result = BiclusterResult(
        method=search.method.name,
        backend=context.backend.name,
        candidates=[
            _map_to_input(bicluster, row_map, column_map).attach_names(input_matrix)
            for bicluster in biclusters
        ],
        test=test_record,
        notes=context.notes,
        details=to_json_compatible(context.details),
        submatrix=Submatrix.from_matrix(
            matrix, biclusters, row_map.first_indices, column_map.first_indices
        ),
    )
    if gene_sets is not None:
        axis = gene_sets.identifiers.axis
        gene_map = row_map if axis == "rows" else column_map
        universe, _ = gene_map.expand_indices(np.arange(len(gene_map.first_indices)), None)
        genes_by_bicluster = {
            result.candidates.index(bicluster): getattr(bicluster, axis) for bicluster in result
        }
        result.enrichment = gene_sets.compute_enrichment(universe, genes_by_bicluster)
    return result


def _map_to_input(bicluster: Bicluster, row_map: IndexMap, column_map: IndexMap) -> Bicluster:
    """Convert indices into the preprocessed matrix to indices into the input."""
    rows, row_weights = row_map.expand_and_sort_indices(bicluster.rows, bicluster.row_weights)
    columns, column_weights = column_map.expand_and_sort_indices(
        bicluster.columns, bicluster.column_weights
    )
    return replace(
        bicluster,
        rows=rows,
        columns=columns,
        row_weights=row_weights,
        column_weights=column_weights,
    )


BICLUSTER = AnalysisType(
    key="bicluster",
    interface=Biclusterer,
    plan=plan_analysis,
    record=BiclusterAnalysis,
    result=BiclusterResult,
    create_section=create_section,
    options={"gene_sets": GENE_SETS_FIELD},
    # The null model accounts for differences between samples only if the samples are the columns.
    has_features_in_rows=True,
)
