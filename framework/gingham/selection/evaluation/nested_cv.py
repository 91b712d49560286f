"""Nested cross-validation: inner folds of each outer training set choose the panel size."""

from typing import NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.folds.samples import Samples
from gingham.interfaces import Context
from gingham.selection.evaluation.procedure import Procedure, SplitRanking
from gingham.selection.evaluation.settings import Evaluation
from gingham.selection.evaluation.splits import Splits, Splitter
from gingham.selection.outcomes.metrics import MaskedFloatArray, compute_class_recalls

# The limit on outer splits x samples per chunk, which is quadratic for leave-one-out.
_MAX_CHUNK_ELEMENTS = 1 << 20


class HeldOutPredictions(NamedTuple):
    """One prediction for each held-out row of each outer split, on the host.

    Attributes
    ----------
    splits : IntArray of shape (prediction_count,)
        The index of each prediction's split.
    rows : IntArray of shape (prediction_count,)
        The index of its sample.
    labels : IntArray of shape (prediction_count,)
        Its true class.
    scores : FloatArray of shape (prediction_count, size_count, class_count)
        The classifier's scores at every candidate panel size.
    size_indices : IntArray of shape (split_count,)
        The size that each split's inner folds chose, as an index into `Procedure.sizes`.
    rankings : list of SplitRanking
        The ranking of each split that has held-out rows. Empty unless requested.
    """

    splits: IntArray
    rows: IntArray
    labels: IntArray
    scores: FloatArray
    size_indices: IntArray
    rankings: list[SplitRanking]

    @property
    def selected_scores(self) -> FloatArray:
        """The scores at each split's chosen size, of shape (prediction_count, class_count)."""
        return self.scores[np.arange(len(self.rows)), self.size_indices[self.splits]]


class NestedCrossValidation(NamedTuple):
    """The nested cross-validation of one procedure on one matrix.

    Attributes
    ----------
    procedure : Procedure
    evaluation : Evaluation
        Sets the number of inner folds and the rule that chooses the size.
    splitter : Splitter
        Creates the inner folds.
    samples : Samples
    """

    procedure: Procedure
    evaluation: Evaluation
    splitter: Splitter
    samples: Samples

    def run(
        self, outer_splits: Splits, context: Context, keep_rankings: bool = False
    ) -> HeldOutPredictions:
        """Choose a panel size for each outer split, and predict its held-out rows.

        Parameters
        ----------
        outer_splits : Splits
            For a split without held-out rows, only the size is chosen.
        context : Context
        keep_rankings : bool, default False
            Whether to return the outer splits' rankings.

        Returns
        -------
        HeldOutPredictions
        """
        chunk_size = max(1, _MAX_CHUNK_ELEMENTS // outer_splits.train.shape[1])
        scores, size_indices, rankings = [], [], []
        for start in range(0, len(outer_splits.train), chunk_size):
            chunk = outer_splits.take(slice(start, start + chunk_size))
            has_several_sizes = len(self.procedure.sizes) > 1
            inner_splits = (
                self.splitter.create_inner_splits(chunk, self.evaluation.inner)
                if has_several_sizes
                else chunk.take([])
            )
            ranking_count = len(chunk.train) * keep_rankings
            predictions = self.procedure.predict(
                self.samples, chunk.concatenate(inner_splits), context, ranking_count
            )
            outer_count = int(chunk.test.sum())
            scores.append(predictions.scores[:outer_count].copy())
            rankings += predictions.rankings
            size_indices.append(
                self._choose_sizes(inner_splits, predictions.scores[outer_count:])
                if has_several_sizes
                else np.zeros(len(chunk.train), np.intp)
            )
        split_indices, rows = np.nonzero(outer_splits.test)
        concatenated = np.concatenate(scores), np.concatenate(size_indices)
        return HeldOutPredictions(
            split_indices, rows, outer_splits.labels[split_indices, rows], *concatenated, rankings
        )

    def _choose_sizes(self, inner_splits: Splits, scores: FloatArray) -> IntArray:
        accuracies = compute_fold_accuracies(inner_splits, scores)
        accuracies = accuracies.reshape(-1, self.evaluation.inner, scores.shape[1])
        return choose_size(accuracies, self.evaluation.rule == "one-standard-error")


def compute_fold_accuracies(splits: Splits, scores: FloatArray) -> MaskedFloatArray:
    """Compute the balanced accuracy of each split at each panel size.

    Parameters
    ----------
    splits : Splits
    scores : FloatArray of shape (prediction_count, size_count, class_count)
        The scores of the held-out rows, as `Procedure.predict` returns them.

    Returns
    -------
    MaskedFloatArray of shape (split_count, size_count)
        Masked where a split has no held-out rows.
    """
    split_indices, rows = np.nonzero(splits.test)
    shape = len(splits.test), scores.shape[2]
    return compute_class_recalls(
        split_indices, splits.labels[split_indices, rows], scores.argmax(axis=2), shape
    ).mean(1)


def choose_size(accuracies: MaskedFloatArray, use_standard_error: bool) -> IntArray:
    """Choose the smallest panel size with the best mean accuracy over the inner folds.

    Parameters
    ----------
    accuracies : MaskedFloatArray of shape (split_count, inner_fold_count, size_count)
        Balanced accuracies by ascending size, masked where an inner fold is empty.
    use_standard_error : bool
        Whether a mean within one standard error of the best qualifies too.

    Returns
    -------
    IntArray of shape (split_count,)
        Indices into the last axis of `accuracies`.
    """
    means, fold_counts = accuracies.mean(axis=1).filled(0), accuracies.count(axis=1)
    errors = (accuracies.std(axis=1, ddof=1) / np.sqrt(fold_counts)).filled(0) * use_standard_error
    best_indices = (means >= means.max(axis=1, keepdims=True) - 1e-9).argmax(axis=1)[:, None]
    thresholds = np.take_along_axis(means - errors, best_indices, axis=1)
    return np.asarray((means >= thresholds - 1e-9).argmax(axis=1))
