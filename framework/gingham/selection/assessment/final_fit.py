"""The fit of the procedure to all samples, which yields the reported panel."""

from __future__ import annotations

import time
from typing import NamedTuple

import numpy as np

from gingham.backends import IntArray
from gingham.errors import GinghamError, format_names, format_value
from gingham.folds.batch import Folds
from gingham.folds.ranking import Ranking
from gingham.interfaces import Context
from gingham.interfaces.stages import Stage
from gingham.selection.assessment.runtime_estimate import (
    estimate_evaluation_seconds,
    monitor_first_fit,
)
from gingham.selection.evaluation.fold_preparation import preprocess_folds
from gingham.selection.evaluation.procedure import Procedure, batch_training_sets
from gingham.selection.evaluation.splits import Splits
from gingham.selection.model.predictor import Predictor
from gingham.selection.search import PanelSearch


class FinalFit(NamedTuple):
    """The preprocessing steps and the selector, fitted to all samples.

    Attributes
    ----------
    folds : Folds
        A single fold that trains on all samples, after `stages`.
    ranking : Ranking
        The ranking of its features.
    stages : list of Stage
        All transformations from the input to the ranked features.
    procedure : Procedure
        The search's procedure, with the classifier that the selector chose, if it chose one.
    universe : IntArray of shape (usable_count,)
        The features that the selector could choose from, which is the enrichment background.
    """

    folds: Folds
    ranking: Ranking
    stages: list[Stage]
    procedure: Procedure
    universe: IntArray

    @classmethod
    def from_search(cls, search: PanelSearch, context: Context) -> FinalFit:
        """Fit the procedure of `search` to all samples.

        Parameters
        ----------
        search : PanelSearch
        context : Context
            Receives notes about unusable features and missing values.

        Returns
        -------
        FinalFit

        Raises
        ------
        GinghamError
            If no feature is usable after preprocessing.
        """
        samples, full_split = (
            search.get_samples(context.backend),
            Splits.from_labels(search.design.labels[None]),
        )
        ((_, raw_folds),) = batch_training_sets(samples, full_split, search.procedure.class_count)
        ((_, folds, fold_stages),) = preprocess_folds(raw_folds, search.procedure.steps)
        if search.procedure.adjuster:
            fold_stages += [folds.build_column_map()] * folds.is_preprocessed
            folds, adjustment = search.procedure.adjuster.adjust_final_fold(folds)
            fold_stages.append(adjustment)
        is_usable = context.backend.to_host(folds.usable_mask)[0]
        if not is_usable.any():
            raise GinghamError(
                "no feature remains: each is constant, entirely missing or removed by a filter; "
                "check the data, or relax the filters"
            )
        if not is_usable.all():
            context.notes.append(
                f"{(~is_usable).sum()} feature(s) are constant, entirely missing or removed by a "
                "filter, and cannot be selected."
            )
        if folds.samples.has_missing and folds.fill is None:
            _report_missing_values(folds, context.notes)
        (ranked,) = search.procedure.run_selector(folds, context)
        stages, procedure = (
            [*search.applied_stages, *fold_stages, *ranked.stages],
            search.procedure.override_classifier(ranked),
        )
        return cls(ranked.folds, ranked.ranking, stages, procedure, np.flatnonzero(is_usable))

    @classmethod
    def fit_and_estimate_runtime(
        cls, search: PanelSearch, context: Context
    ) -> tuple[FinalFit, float]:
        """Fit as `from_search` does, and estimate the runtime of one evaluation.

        Parameters
        ----------
        search : PanelSearch
        context : Context

        Returns
        -------
        final_fit : FinalFit
        seconds : float
            The estimate, or the duration of this fit if `search` has no evaluation.
        """
        start_time = time.perf_counter()
        if search.evaluation is None:
            return cls.from_search(search, context), time.perf_counter() - start_time
        with monitor_first_fit(search, context):
            final_fit = cls.from_search(search, context)
        # Trigger any compilation of the classifier now, so that the estimate excludes it.
        final_fit.fit_predictor(search, final_fit.get_panel(2), context.seed)
        return final_fit, estimate_evaluation_seconds(
            search, time.perf_counter() - start_time, context
        )

    def get_panel(self, size: int) -> IntArray:
        """Return up to `size` feature indices on the device, with the shape (1, panel_size)."""
        return self.ranking.get_panel_features(min(size, int(self.ranking.lengths[0])))

    def fit_predictor(self, search: PanelSearch, panel: IntArray, seed: int) -> Predictor:
        """Fit the classifier to `panel`, and combine it with `stages` into a model.

        Parameters
        ----------
        search : PanelSearch
        panel : IntArray of shape (1, panel_size)
            The output of `get_panel`. It may be empty.
        seed : int

        Returns
        -------
        Predictor
        """
        to_host, procedure = self.folds.backend.to_host, self.procedure
        fitted = procedure.fit_classifier(self.folds, panel, seed) if panel.size else {}
        return Predictor(
            search.matrix.column_names,
            self.stages,
            to_host(panel)[0],
            self.folds.build_column_map(panel),
            procedure.classifier,
            {name: to_host(array) for name, array in fitted.items()},
            search.design_encoder,
        )

    def get_feature_scores(self, features: IntArray) -> list[float] | None:
        """Return the selector's scores of the panel `features`.

        The result is None if the selector has no scores, or if its panels are not nested.
        """
        if self.ranking.scores is None or self.ranking.subsets is not None:
            return None
        scores = self.folds.backend.to_host(self.ranking.scores)[0, : len(features)]
        return list(scores.astype(float).tolist())

    def find_highest_mean_classes(self, features: IntArray) -> IntArray:
        """Return the class with the highest mean for each of `features`.

        The means use only observed values, unless a step imputed the missing ones.
        """
        folds = self.folds
        means = folds.xp.where(folds.class_moments.counts > 0, folds.class_moments.means, -np.inf)
        means = means if folds.fill is None else folds.moments.means
        return folds.backend.to_host(means)[0][:, features].argmax(axis=0)


def _report_missing_values(folds: Folds, notes: list[str]) -> None:
    """Note the default mean imputation, and features whose missingness depends on the class."""
    observed_counts, class_sizes = (
        folds.backend.to_host(counts)[0]
        for counts in (folds.class_moments.counts, folds.moments.counts)
    )
    observed_fractions = observed_counts.sum(axis=0) / folds.row_count
    if not ((observed_fractions > 0) & (observed_fractions < 1)).any():
        return
    notes.append("Missing values are imputed with the feature's mean in the training samples.")
    chi_squared = ((observed_counts - class_sizes * observed_fractions) ** 2 / class_sizes).sum(
        axis=0
    ) / np.maximum(observed_fractions * (1 - observed_fractions), 1e-9)
    # A Bonferroni correction at a level of about 1%, using a bound on the chi-squared tail.
    is_informative = chi_squared > 2 * (np.log(100 * folds.feature_count) + folds.class_count - 2)
    if names := [
        format_value(folds.samples.feature_names[index]) for index in np.flatnonzero(is_informative)
    ]:
        notes.append(
            f"The rate of missing values in {format_names(names, 3)} depends on the class, which "
            "mean imputation hides. If a missing value means below the detection limit, add the "
            "step impute with using=minimum."
        )
