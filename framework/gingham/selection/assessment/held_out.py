"""The estimates from held-out samples: performance, stability and baselines."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.errors import GinghamError, format_value
from gingham.interfaces import Context
from gingham.selection.assessment.stability import compute_stability
from gingham.selection.evaluation.nested_cv import HeldOutPredictions
from gingham.selection.evaluation.splits import Splits
from gingham.selection.model.derived_features import DerivedFeatures, match_derived_features
from gingham.selection.outcomes.intervals import (
    INTERVAL_METHOD,
    IntervalEstimator,
    IntervalsByMetric,
)
from gingham.selection.outcomes.metrics import compute_confusion_matrix, compute_performance
from gingham.selection.search import PanelSearch


class EvaluationResult(NamedTuple):
    """The nested cross-validation of a search on the observed labels.

    Attributes
    ----------
    search : PanelSearch
    outer_splits : Splits
        The outer splits that have held-out rows.
    held_out : HeldOutPredictions
        Their predictions and rankings.
    size : int
        The final panel size, chosen by inner folds of all samples.
    """

    search: PanelSearch
    outer_splits: Splits
    held_out: HeldOutPredictions
    size: int

    @classmethod
    def from_search(cls, search: PanelSearch, context: Context) -> EvaluationResult:
        """Run the nested cross-validation of `search`.

        Parameters
        ----------
        search : PanelSearch
            It must have an evaluation.
        context : Context

        Returns
        -------
        EvaluationResult

        Raises
        ------
        GinghamError
            If a class has no held-out sample in any split.
        """
        nested_cv, labels = search.create_nested_cv(context), search.design.labels[None]
        outer_splits = nested_cv.splitter.create_outer_splits(labels, nested_cv.evaluation)
        outer_splits = outer_splits.take(outer_splits.test.any(axis=1))
        for label, name in enumerate(search.design.class_names):
            if not outer_splits.test[:, labels[0] == label].any():
                raise GinghamError(
                    f"no sample of the class {format_value(name)} was held out; increase "
                    "evaluate.repeats, or use cross-validation"
                )
        # An extra split that trains on all samples chooses the final panel size.
        held_out = nested_cv.run(
            outer_splits.concatenate(Splits.from_labels(labels)), context, keep_rankings=True
        )
        size = search.procedure.sizes[held_out.size_indices[-1]]
        return cls(
            search, outer_splits, held_out._replace(size_indices=held_out.size_indices[:-1]), size
        )

    def compute_result_fields(
        self, features: IntArray, derived: DerivedFeatures | None, context: Context
    ) -> dict[str, Any]:
        """Compute the fields of `PanelResult` that depend on the evaluation.

        Parameters
        ----------
        features : IntArray of shape (panel_size,)
            The final panel, on the host.
        derived : DerivedFeatures or None
            The derived features of the final fit.
        context : Context

        Returns
        -------
        dict
            The values by field name.
        """
        design, held_out, fields = (
            self.search.design,
            self.held_out,
            self._compute_performance_fields(),
        )
        # Supervised components are similar across folds even on noise, so their stability is
        # uninformative.
        if not self.search.method.makes_features:
            fields |= self._compute_stability_fields(features, derived, fields["intervals"])
        return fields | {
            "evaluation": _describe_evaluation(self.search),
            "baseline": self._compute_all_features_baseline(context),
            "batch_baseline": self._compute_batch_baseline() if design.has_batches else None,
            "held_out": {
                "sample": np.array(self.search.matrix.row_names)[held_out.rows],
                "split": held_out.splits,
                "label": held_out.labels,
                "scores": held_out.selected_scores,
            },
        }

    def _compute_stability_fields(
        self, features: IntArray, derived: DerivedFeatures | None, intervals: IntervalsByMetric
    ) -> dict[str, Any]:
        size_indices, sizes = self.held_out.size_indices, self.search.procedure.sizes
        panels, feature_count = self._get_fold_panels([self.size] * len(size_indices), derived)
        stability = compute_stability(panels, feature_count)
        selection_counts = np.bincount(np.concatenate(panels), minlength=feature_count)
        fold_panels = self._get_fold_panels([sizes[index] for index in size_indices], derived)[0]
        return {
            "intervals": intervals
            | ({"stability": stability.interval} if stability.interval else {}),
            "stability": stability.nogueira,
            "jaccard": stability.jaccard,
            "kuncheva": stability.kuncheva,
            "frequencies": (selection_counts[features] / len(panels)).tolist(),
            "fold_panels": [panel.tolist() for panel in fold_panels],
        }

    def _compute_performance_fields(self) -> dict[str, Any]:
        """Compute the metrics, with intervals widened to cover those at the final panel size."""
        held_out, sizes = self.held_out, self.search.procedure.sizes
        estimator = IntervalEstimator(
            self.search.design, held_out.rows, (self.outer_splits.train > 0).mean()
        )
        # One entry for each fixed size, and a last one for the sizes that the inner folds chose.
        scores_by_size = [*held_out.scores.swapaxes(0, 1), held_out.selected_scores]
        metrics_by_size = [
            compute_performance(held_out.labels, scores) for scores in scores_by_size
        ]
        intervals_by_size = [
            estimator.compute_intervals(*pair)
            for pair in zip(scores_by_size, metrics_by_size, strict=True)
        ]
        nested_metrics, nested_intervals, final_intervals = (
            metrics_by_size.pop(),
            intervals_by_size.pop(),
            intervals_by_size[sizes.index(self.size)],
        )
        return {
            "performance": nested_metrics,
            "intervals": {
                name: (min(low, final_intervals[name][0]), max(high, final_intervals[name][1]))
                for name, (low, high) in nested_intervals.items()
            },
            "interval_method": INTERVAL_METHOD,
            "confusion": compute_confusion_matrix(
                held_out.labels, held_out.selected_scores
            ).tolist(),
            "size_curve": self._create_size_curve(metrics_by_size, intervals_by_size),
        }

    def _create_size_curve(
        self, metrics_by_size: list[dict[str, float]], intervals_by_size: list[IntervalsByMetric]
    ) -> dict[str, list[Any]]:
        """Tabulate the performance by size, up to the longest ranking of any split."""
        sizes = self.search.procedure.sizes
        max_size = max(1, *(int(split.ranking.lengths[0]) for split in self.held_out.rankings))
        size_count = min(len(sizes), 1 + sum(size < max_size for size in sizes))
        metrics, intervals = metrics_by_size[:size_count], intervals_by_size[:size_count]
        return {
            "size": [min(size, max_size) for size in sizes[:size_count]],
            "balanced_accuracy": [values["balanced_accuracy"] for values in metrics],
            "low": [limits["balanced_accuracy"][0] for limits in intervals],
            "high": [limits["balanced_accuracy"][1] for limits in intervals],
            "auc": [values["auc"] for values in metrics],
            "times_chosen": np.bincount(
                self.held_out.size_indices.clip(0, size_count - 1), None, size_count
            ).tolist(),
        }

    def _get_fold_panels(
        self, sizes: list[int], derived: DerivedFeatures | None
    ) -> tuple[list[IntArray], int]:
        """Return each split's panel at its entry of `sizes`, and the total number of features.

        The feature indices are those of the final fit.
        """
        split_rankings, matrix = self.held_out.rankings, self.search.matrix
        panels = [
            split.ranking.list_panels(size)[0]
            for split, size in zip(split_rankings, sizes, strict=True)
        ]
        if derived is None:
            return panels, matrix.shape[1]
        panel_values: list[FloatArray] = []
        for split, panel in zip(split_rankings, panels, strict=True):
            assert split.derived_values is not None
            panel_values.append(split.derived_values[:, panel])
        return match_derived_features(panel_values, derived.values)

    def _compute_all_features_baseline(self, context: Context) -> dict[str, float]:
        """Evaluate the procedure without its selector on the same outer splits."""
        search = self.search
        procedure = replace(search.procedure, selector=None, sizes=[search.matrix.shape[1]])
        predictions = procedure.predict(
            search.get_samples(context.backend), self.outer_splits, context
        )
        return compute_performance(self.held_out.labels, predictions.scores[:, 0])

    def _compute_batch_baseline(self) -> dict[str, float]:
        """Score each class by the fraction of its training samples in the test sample's batch."""
        design, scores = self.search.design, []
        for train, test in zip(self.outer_splits.train, self.outer_splits.test, strict=True):
            counts = np.zeros((design.batches.max() + 1, len(design.class_names)))
            np.add.at(counts, (design.batches, design.labels), train)
            scores.append((counts / np.maximum(counts.sum(axis=0), 1))[design.batches[test]])
        return compute_performance(self.held_out.labels, np.concatenate(scores))


def _describe_evaluation(search: PanelSearch) -> str:
    evaluation, design = search.evaluation, search.design
    assert evaluation is not None
    scheme = {
        "cross-validation": f"{evaluation.outer}-fold cross-validation",
        "holdout": f"a holdout of {evaluation.held_out:.0%}",
        "bootstrap": "the bootstrap, scored on out-of-bag samples",
    }.get(evaluation.scheme, evaluation.scheme)
    clauses = [scheme]
    if (evaluation.repeats or 1) > 1:
        clauses.append(f"{evaluation.repeats} repeats")
    if design.has_groups or design.sites is not None:
        clauses.append("split by group")
    if search.method.runs_inner_folds:
        clauses.append(f"method and size chosen by {evaluation.inner} inner folds")
    elif len(search.procedure.sizes) > 1:
        clauses.append(f"size chosen by {evaluation.inner} inner folds")
    return ", ".join(clauses)
