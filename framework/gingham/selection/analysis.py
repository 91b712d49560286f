"""The selection analysis: final fit, nested cross-validation and permutation test."""

from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from gingham.analysis.analysis_type import (
    AnalysisPlan,
    AnalysisRequest,
    AnalysisType,
    SpecField,
)
from gingham.errors import GinghamError
from gingham.gene_sets.enrichment import GeneSetIndex, load_gene_sets
from gingham.gene_sets.settings import GENE_SETS_FIELD
from gingham.interfaces import Assessment, Context, ExtractionStep, Selector, SignificanceTest
from gingham.interfaces.stages import Derivation
from gingham.results.records import TestRecord
from gingham.selection.assessment import runtime_estimate
from gingham.selection.assessment.final_fit import FinalFit
from gingham.selection.assessment.held_out import EvaluationResult
from gingham.selection.diagnostics.leakage import exclude_non_measurements
from gingham.selection.evaluation.settings import Evaluation
from gingham.selection.labeled_samples import LabeledSamples
from gingham.selection.model.correlation import find_correlated_features
from gingham.selection.model.derived_features import DerivedFeatures
from gingham.selection.output.report import create_section
from gingham.selection.record import SelectAnalysis
from gingham.selection.result import PanelResult
from gingham.selection.search import PanelSearch, compute_mean_explained_variance

EVALUATE_FIELD = SpecField(
    Evaluation | None,
    Field(
        default_factory=Evaluation,
        description="The nested cross-validation of a selector. null or none skips it.",
    ),
)


def plan_analysis(request: AnalysisRequest) -> AnalysisPlan:
    """Validate the labeled samples, and prepare one selector's evaluation and test."""
    selector, samples = request.method, LabeledSamples(request)
    search = samples.create_search(selector, request.options["evaluate"], request.notes)
    deriving_methods = [step.name for step in samples.steps if isinstance(step, ExtractionStep)]
    deriving_methods += [selector.name] * selector.makes_features
    if request.options["gene_sets"] and deriving_methods:
        raise GinghamError(
            f"gene_sets: {deriving_methods[0]} derives new features, which belong to no gene set; "
            f"remove either gene_sets or {deriving_methods[0]}"
        )
    search, test, backend = request.planner.plan_search(search, request.notes)
    gene_sets = load_gene_sets(request, ["columns"])
    settings = {"prepare": samples.steps, "evaluate": search.evaluation, "test": test}
    return AnalysisPlan(
        search, backend, settings, partial(run_analysis, search, test, gene_sets=gene_sets)
    )


def run_analysis(
    search: PanelSearch,
    test: SignificanceTest | None,
    context: Context,
    gene_sets: GeneSetIndex | None = None,
) -> PanelResult:
    """Fit the final panel, estimate its performance, and test its significance.

    Parameters
    ----------
    search : PanelSearch
    test : SignificanceTest or None
        None skips the test.
    context : Context
        Receives a runtime warning if the run is long, and then also the summary of the result
        before the test starts.
    gene_sets : GeneSetIndex, optional
        The gene sets to test the panel against for enrichment.

    Returns
    -------
    PanelResult
    """
    replicate_count, start_time = test.searches if test else 0, context.clock()
    final_fit, evaluation_seconds = FinalFit.fit_and_estimate_runtime(search, context)
    if early_warning := runtime_estimate.format_runtime_warning(
        search, evaluation_seconds, replicate_count, context.clock() - start_time
    ):
        context.log_message(early_warning)
    start_time = context.clock()
    evaluation_result = EvaluationResult.from_search(search, context) if search.evaluation else None
    evaluation_seconds = context.clock() - start_time if evaluation_result else evaluation_seconds
    result = create_panel_result(search, final_fit, evaluation_result, test is not None, context)
    if gene_sets is not None:
        result.enrichment = gene_sets.compute_enrichment(final_fit.universe, {0: result.features})
    if test is None:
        return result
    if warning := early_warning or runtime_estimate.format_runtime_warning(
        search, evaluation_seconds, replicate_count
    ):
        pending_warnings = [] if early_warning else [warning]
        test_message = (
            "Running the permutation test, which takes up to "
            f"{runtime_estimate.format_duration(evaluation_seconds * replicate_count)}."
        )
        context.log_message("\n".join([*pending_warnings, result.summary(), test_message]))
    assessment = test.assess_and_validate(search, [result], context)
    result.test = create_test_record(search, test, assessment)
    result.p_value = float(assessment.p_values[0])
    result.z_score = None if assessment.z_scores is None else float(assessment.z_scores[0])
    return result


def create_panel_result(
    search: PanelSearch,
    final_fit: FinalFit,
    evaluation_result: EvaluationResult | None,
    is_tested: bool,
    context: Context,
) -> PanelResult:
    """Assemble a result, except for its significance test and enrichment.

    Parameters
    ----------
    search : PanelSearch
    final_fit : FinalFit
        The procedure fitted to all samples.
    evaluation_result : EvaluationResult or None
        The held-out predictions, or None if the analysis has no evaluation.
    is_tested : bool
        Whether a significance test follows. It is passed to `Selector.describe`.
    context : Context

    Returns
    -------
    PanelResult
    """
    design = search.design
    size = evaluation_result.size if evaluation_result else search.procedure.sizes[0]
    panel = final_fit.get_panel(size)
    predictor = final_fit.fit_predictor(search, panel, context.seed)
    features, sample_names = predictor.features, search.matrix.row_names
    derived = DerivedFeatures.from_stages(final_fit.folds, final_fit.stages, features, sample_names)
    if not len(features):
        context.notes.append("No feature was selected; relax the selector's penalty or threshold.")
    evaluation_fields: dict[str, Any] = {"held_out": {}}
    if evaluation_result:
        evaluation_fields = evaluation_result.compute_result_fields(features, derived, context)
        score = evaluation_fields["performance"]["balanced_accuracy"]
    else:
        score = float(compute_mean_explained_variance(final_fit.folds, final_fit.ranking, size)[0])
    highest_mean_labels = final_fit.find_highest_mean_classes(features).tolist()
    return PanelResult(
        method=search.method.name,
        classifier=final_fit.procedure.classifier.name,
        backend=context.backend.name,
        classes=search.class_values,
        class_counts=np.bincount(design.labels).tolist(),
        features=features,
        feature_names=[final_fit.folds.samples.feature_names[index] for index in features.tolist()],
        feature_scores=final_fit.get_feature_scores(features),
        higher_in=[search.class_values[label] for label in highest_mean_labels],
        correlates=find_correlated_features(final_fit.folds, panel),
        derived_by=[
            stage.method.name for stage in final_fit.stages if isinstance(stage, Derivation)
        ],
        loadings=derived.find_top_loadings() if derived else None,
        adjusted_for=search.design_encoder.variable_names if search.design_encoder else [],
        score=score,
        warning=search.warning,
        notes=context.notes,
        details=context.details,
        input_names=search.matrix.column_names,
        derived=derived,
        statistics=search.method.describe(final_fit.folds, design, is_tested, context),
        _predictor=predictor,
        **evaluation_fields,
    )


def create_test_record(
    search: PanelSearch, test: SignificanceTest, assessment: Assessment
) -> TestRecord:
    """Return the `result.json` entry of `test`, naming the statistic that `search` scores."""
    statistic = "balanced accuracy" if search.evaluation else "fraction of variance explained"
    return TestRecord.from_assessment(test, assessment).model_copy(update={"statistic": statistic})


SELECT = AnalysisType(
    key="select",
    interface=Selector,
    plan=plan_analysis,
    record=SelectAnalysis,
    result=PanelResult,
    create_section=create_section,
    exclude_columns=exclude_non_measurements,
    options={"evaluate": EVALUATE_FIELD, "gene_sets": GENE_SETS_FIELD},
)
