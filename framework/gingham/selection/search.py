"""A selector bound to its samples, which a permutation test reruns on other labels."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Backend, IntArray
from gingham.folds.batch import Folds
from gingham.folds.design import Design
from gingham.folds.ranking import Ranking
from gingham.folds.samples import Samples
from gingham.interfaces import Context, Method, NullModel, ReplicateFormat, Search, Selector
from gingham.interfaces.stages import Stage
from gingham.registry import resolve_method
from gingham.selection.adjustment.design_encoder import DesignEncoder
from gingham.selection.evaluation.nested_cv import NestedCrossValidation
from gingham.selection.evaluation.procedure import Procedure
from gingham.selection.evaluation.settings import Evaluation
from gingham.selection.evaluation.splits import Splits, Splitter
from gingham.selection.outcomes.metrics import compute_class_recalls


@dataclass(frozen=True)
class PanelSearch(Search):
    """The complete selection procedure on one matrix, as a function of the labels.

    Attributes
    ----------
    method : Selector
    matrix : Matrix of shape (sample_count, feature_count)
    design : Design
    procedure : Procedure
        The pipeline that is fitted in each fold.
    evaluation : Evaluation or None
        The settings of the nested cross-validation, with defaults resolved.
    applied_stages : list of Stage
        The stateless stages that transformed the input into `matrix`.
    class_values : list
        `design.class_names` in the type of the user's labels.
    warning : str or None
        The label leakage warning, if a feature is a copy of the labels.
    design_encoder : DesignEncoder or None
        The batches and covariates that `procedure` adjusts for, if any.
    """

    method: Selector
    design: Design
    procedure: Procedure
    evaluation: Evaluation | None
    applied_stages: list[Stage]
    class_values: list[Any]
    warning: str | None
    design_encoder: DesignEncoder | None = None
    _samples_by_backend: dict[Backend, Samples] = field(default_factory=dict)

    @property
    def default_null_model(self) -> NullModel:
        return resolve_method(NullModel, "labels")

    @property
    def replicate_format(self) -> ReplicateFormat:
        return ReplicateFormat.LABELS

    @property
    def default_replicate_count(self) -> int:
        return 99

    @property
    def auxiliary_methods(self) -> list[Method]:
        return self.procedure.methods

    @property
    def thread_safe(self) -> bool:
        return self.procedure.thread_safe

    @property
    def replicate_bytes(self) -> int:
        """A nominal size that groups a few replicates. Their folds are batched separately."""
        return min(15 * self.procedure.estimate_fold_bytes(*self.matrix.shape), 32 << 20)

    def estimate_resident_bytes(self, search_count: int) -> int:
        """Return the size of a float64 copy of the matrix and of each column's sort order."""
        return 16 * self.matrix.device_data.size

    @property
    def working_bytes(self) -> int:
        return (
            self.procedure.estimate_fold_bytes(*self.matrix.shape)
            + 16 * self.matrix.device_data.size
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_samples_by_backend": {}}

    def get_samples(self, backend: Backend) -> Samples:
        """Return the matrix on the device of `backend`, transferring it on first use."""
        if backend not in self._samples_by_backend:
            self._samples_by_backend[backend] = Samples(backend, self.matrix, self.design.units)
        return self._samples_by_backend[backend]

    def create_nested_cv(self, context: Context) -> NestedCrossValidation:
        """Create the nested cross-validation for the seed and backend of `context`."""
        assert self.evaluation is not None
        splitter = Splitter(self.design, context.seed)
        return NestedCrossValidation(
            self.procedure, self.evaluation, splitter, self.get_samples(context.backend)
        )

    def compute_best_scores(self, replicates: IntArray, context: Context) -> NDArray[np.float64]:
        """Return the held-out balanced accuracy for each label permutation in `replicates`.

        Without an evaluation, the score is that of `compute_mean_explained_variance`.
        """
        labels = self.design.labels[context.backend.to_host(replicates)]
        if self.evaluation is None:
            return self._score_without_evaluation(labels, context)
        nested_cv = self.create_nested_cv(context)
        outer_splits = nested_cv.splitter.create_outer_splits(labels, self.evaluation)
        held_out = nested_cv.run(outer_splits, context)
        recalls = compute_class_recalls(
            held_out.splits // (len(outer_splits.train) // len(labels)),
            held_out.labels,
            held_out.selected_scores.argmax(axis=1)[:, None],
            (len(labels), self.procedure.class_count),
        )
        return np.asarray(recalls.mean(axis=1).filled(-np.inf)[:, 0])

    def _score_without_evaluation(self, labels: IntArray, context: Context) -> NDArray[np.float64]:
        samples, scores = self.get_samples(context.backend), np.empty(len(labels))
        for replicate_indices, folds, ranking, *_ in self.procedure.rank_splits(
            samples, Splits.from_labels(labels), context
        ):
            scores[replicate_indices] = compute_mean_explained_variance(
                folds, ranking, self.procedure.sizes[0]
            )
        return scores


def compute_mean_explained_variance(
    folds: Folds, ranking: Ranking, size: int
) -> NDArray[np.float64]:
    """Compute the mean fraction of a panel feature's variance that lies between the classes.

    This is the test statistic without an evaluation. It is optimistic, but equally so for
    permuted and observed labels.

    Parameters
    ----------
    folds : Folds
    ranking : Ranking
        The ranking of `folds`.
    size : int
        The panel size. A fold that ranked fewer features is averaged over those.

    Returns
    -------
    ndarray of shape (fold_count,)
        Minus infinity for an empty panel.
    """
    to_host, size = folds.backend.to_host, min(size, ranking.features.shape[1])
    fractions = to_host(
        folds.take_per_fold(
            folds.moments.explained_variance_ratio, ranking.get_panel_features(size)
        )
    )
    lengths = np.minimum(to_host(ranking.lengths), size)
    totals = np.where(np.arange(size) < lengths[:, None], fractions, 0).sum(axis=1)
    return np.where(lengths > 0, totals / np.maximum(lengths, 1), -np.inf)
