"""The validated, labeled input of a selection analysis."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from gingham.analysis.analysis_type import AnalysisRequest
from gingham.analysis.preparation import coerce_input
from gingham.backends import Backend
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.folds.design import Design
from gingham.folds.samples import Samples
from gingham.inputs.sample_metadata import normalize_label
from gingham.interfaces import ExtractionStep, FeatureStep, Preparation, SampleStep, Selector
from gingham.interfaces.stages import FittedStep, Stage
from gingham.selection.adjustment.study_design import resolve_design
from gingham.selection.diagnostics.duplicates import adapt_evaluation, group_replicates
from gingham.selection.diagnostics.leakage import create_masking_stages, detect_label_leakage
from gingham.selection.evaluation.defaults import check_steps, resolve_evaluation, resolve_procedure
from gingham.selection.evaluation.settings import Evaluation
from gingham.selection.outcomes.classes import check_design, drop_unlabeled_samples, order_classes
from gingham.selection.search import PanelSearch


class LabeledSamples:
    """The samples that have a label, after the preprocessing steps that need no fitting.

    The searches that one instance creates share its matrix and its device copies.

    Parameters
    ----------
    request : AnalysisRequest
        Decisions about the input are appended to `request.notes`.

    Attributes
    ----------
    matrix : Matrix of shape (sample_count, feature_count)
        The dense input of every fold.
    design : Design
    steps : list of Preparation
        All preprocessing steps with their defaults resolved, including those fitted per fold.

    Raises
    ------
    GinghamError
        If the labels, groups, batches or steps do not permit a valid analysis.
    """

    def __init__(self, request: AnalysisRequest) -> None:
        source, matrix, notes = request.source, request.matrix, request.notes
        if source.labels is None:
            raise GinghamError(
                f"{request.key} needs labels; set labels in the input to a column name or a file"
            )
        matrix, evaluation = drop_unlabeled_samples(matrix, notes), request.options["evaluate"]
        if matrix.is_sparse:
            notes.append("The sparse matrix was made dense for selection.")
            matrix = matrix.to_dense_checked("selection")
        positive_class = evaluation.positive if evaluation else None
        classes = order_classes(matrix.row_annotations["labels"], positive_class)
        matrix, self._design_encoder = resolve_design(
            matrix, classes, source, not evaluation or evaluation.adjust, notes
        )
        self.design = Design.from_matrix(matrix, classes)
        self._warning = detect_label_leakage(matrix, self.design)
        self._class_values = _restore_label_types(classes, source.labels)

        check_steps(requested_steps := request.steps)
        masking_stages = create_masking_stages(matrix)
        self.matrix, self.steps, applied_stages, self._fold_steps = _apply_stateless_steps(
            matrix, requested_steps, notes
        )
        self._applied_stages, self._samples_by_backend = (
            [*masking_stages, *applied_stages],
            dict[Backend, Samples](),
        )
        self._declared_design, min_class_size = self.design, 3 if evaluation else 2
        if source.detects_replicates:
            features = _extract_features(self.matrix, self._fold_steps)
            grouped = group_replicates(features, self.design, min_class_size, notes)
            if grouped is not features:
                self.matrix = self.matrix.replace(row_annotations=grouped.row_annotations)
                self.design = Design.from_matrix(self.matrix, classes)
                groups = zip(grouped.row_names, grouped.row_annotations["groups"], strict=True)
                request.record_groups(request.matrix.row_names, dict(groups))
        check_design(self.design, self.matrix, min_class_size, notes)

    def create_search(
        self, selector: Selector, evaluation: Evaluation | None, notes: list[str]
    ) -> PanelSearch:
        """Bind `selector` to these samples.

        Parameters
        ----------
        selector : Selector
        evaluation : Evaluation or None
            The requested settings. The search stores a copy with the defaults resolved.
        notes : list of str
            Receives caveats about the evaluation.

        Returns
        -------
        PanelSearch
        """
        design, feature_count = self.design, self.matrix.shape[1]
        evaluation = evaluation and adapt_evaluation(evaluation, self._declared_design, design)
        procedure = resolve_procedure(selector, evaluation, self._fold_steps, design, feature_count)
        evaluation = evaluation and resolve_evaluation(evaluation, procedure, design, notes)
        return PanelSearch(
            selector,
            self.matrix,
            design,
            procedure,
            evaluation,
            self._applied_stages,
            self._class_values,
            self._warning,
            self._design_encoder if procedure.adjuster else None,
            self._samples_by_backend,
        )


def _extract_features(matrix: Matrix, fold_steps: list[Preparation]) -> Matrix:
    """Return the features on which to compare samples: for raw spectra, their peaks.

    Most points of a spectrum are baseline noise, in which replicates do not agree.
    """
    if fold_steps and isinstance(fold_steps[0], ExtractionStep):
        return fold_steps[0].apply(matrix, [])
    return matrix


def _apply_stateless_steps(
    matrix: Matrix, requested_steps: list[Preparation], notes: list[str]
) -> tuple[Matrix, list[Preparation], list[Stage], list[Preparation]]:
    """Apply the steps that need no fitting once, instead of in every fold.

    An elementwise step may move ahead of filters that do not read values, provided that it
    leaves the number of missing values unchanged.

    Returns the transformed matrix, all steps with their defaults resolved, the stages that were
    applied, and the steps that remain to be fitted in each fold.
    """
    steps, applied_stages, fold_steps = list[Preparation](), list[Stage](), list[Preparation]()
    for requested_step in requested_steps:
        steps.append(step := requested_step.settled(matrix, notes))
        can_run_first = not fold_steps or (
            getattr(step, "is_elementwise", False)
            and all(
                isinstance(fold_step, FeatureStep) and not fold_step.reads_values
                for fold_step in fold_steps
            )
        )
        if can_run_first and isinstance(step, SampleStep) and not step.requires_fit:
            transformed = step.apply(coerce_input(step, matrix, notes), notes)
            if not fold_steps or transformed.missing_count == matrix.missing_count:
                matrix = transformed
                applied_stages.append(FittedStep(step, {}, np.ones(matrix.shape[1], bool)))
                continue
        fold_steps.append(step)
    return matrix, steps, applied_stages, fold_steps


def _restore_label_types(classes: list[str], labels: Any) -> list[Any]:
    """Convert `classes` back to numbers or booleans if the user's `labels` had those types."""
    if isinstance(labels, str):
        are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,15}", name) for name in classes)
        return list(map(int, classes)) if are_integers else classes
    raw_labels = labels.values() if isinstance(labels, Mapping) else labels
    labels_by_name = {normalize_label(label): label for label in set(raw_labels)}
    class_values = [labels_by_name.get(name, name) for name in classes]
    return classes if any(isinstance(value, str) for value in class_values) else class_values
