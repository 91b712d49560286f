"""The fit of the final panel of `gingham.select`, without its evaluation, test and record."""

from typing import Any, NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.data.matrix import Matrix
from gingham.folds.batch import ColumnMap
from gingham.interfaces import Context
from gingham.interfaces.stages import Derivation, Stage
from gingham.pipeline.planner import plan_jobs
from gingham.registry.error_attribution import attribute_plugin_errors
from gingham.selection.assessment.final_fit import FinalFit
from gingham.selection.evaluation.splits import Splits
from gingham.selection.search import PanelSearch
from gingham.specs.models import RunSpec


class UnhashedMatrix(Matrix):
    """A matrix that skips the provenance hash, which takes longer than a univariate selector."""

    def compute_sha256(self) -> str:
        return ""


class FittedPanel(NamedTuple):
    """A panel, and the stages that compute its features from new samples.

    Attributes
    ----------
    features : IntArray of shape (panel_size,)
        Column indices into the output of `stages`, best first.
    scores : list of float or None
        The selector's score of each feature, if it provides scores.
    stages : list of Stage
        The fitted preprocessing steps and derivations, in the order in which they apply.
    derived_names : list of str or None
        The names of `features` if they are derived, and None if they are input features.
    notes : list of str
    details : dict
    """

    features: IntArray
    scores: list[float] | None
    stages: list[Stage]
    derived_names: list[str] | None
    notes: list[str]
    details: dict[str, Any]

    @property
    def input_features(self) -> IntArray:
        """The indices of the input features that are in the panel, or from which it is derived."""
        derivations = (stage for stage in self.stages if isinstance(stage, Derivation))
        return next((stage.inputs for stage in derivations), self.features)

    def transform(self, values: FloatArray) -> FloatArray:
        """Compute the panel's features for new samples.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, feature_count)

        Returns
        -------
        FloatArray of shape (sample_count, panel_size)
            Derived features are ordered best first, and input features keep their input order.
        """
        for stage in self.stages:
            values = stage.apply(values)
        return values[:, np.sort(self.features) if self.derived_names is None else self.features]


def fit_panel(spec: RunSpec) -> FittedPanel:
    """Fit the panel of `spec`, which must have exactly one analysis, on all samples."""
    (job,) = plan_jobs(spec).values()
    search, context = job.plan.search, Context(job.plan.backend, spec.seed, notes=job.notes)
    assert isinstance(search, PanelSearch)
    with attribute_plugin_errors(job.analysis.list_methods()), job.plan.backend.apply_settings():
        final_fit = FinalFit.from_search(search, context)
        features = job.plan.backend.to_host(final_fit.get_panel(_select_size(search, context)))[0]
    is_derived = any(isinstance(stage, Derivation) for stage in final_fit.stages)
    needs_stages = is_derived or job.analysis.prepare
    stages = [*final_fit.stages, *_get_deferred_stages(final_fit)] if needs_stages else []
    derived_names = (
        [final_fit.folds.samples.feature_names[index] for index in features.tolist()]
        if is_derived
        else None
    )
    notes = [search.warning, *context.notes] if search.warning else context.notes
    scores = final_fit.get_feature_scores(features)
    return FittedPanel(features, scores, stages, derived_names, notes, context.details)


def _select_size(search: PanelSearch, context: Context) -> int:
    """Select the panel size by inner cross-validation on all samples, without any outer fold."""
    sizes, full_split = search.procedure.sizes, Splits.from_labels(search.design.labels[None])
    return sizes[
        search.create_nested_cv(context).run(full_split, context).size_indices[0]
        if sizes[1:]
        else 0
    ]


def _get_deferred_stages(final_fit: FinalFit) -> list[ColumnMap]:
    """Return the imputation and scaling that the folds defer until a stage needs their values."""
    return [final_fit.folds.build_column_map()] if final_fit.folds.is_preprocessed else []
