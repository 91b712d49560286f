"""Resampling within one fold, for selectors that evaluate other selectors."""

from typing import NamedTuple

import numpy as np

from gingham.backends import IntArray
from gingham.data.matrix import Matrix
from gingham.folds.batch import Folds
from gingham.folds.design import Design, encode_labels
from gingham.folds.samples import Samples
from gingham.interfaces import Classifier, Context, Selector
from gingham.registry import resolve_method
from gingham.selection.evaluation.defaults import resolve_sizes
from gingham.selection.evaluation.nested_cv import choose_size, compute_fold_accuracies
from gingham.selection.evaluation.procedure import Procedure, batch_training_sets
from gingham.selection.evaluation.selector_dispatch import ranking_of
from gingham.selection.evaluation.settings import Evaluation
from gingham.selection.evaluation.splits import Splits, Splitter


class ResampleResult(NamedTuple):
    """The inner cross-validation of one selector.

    Attributes
    ----------
    accuracy : float
        The mean balanced accuracy at the best panel size.
    size : int
        The panel size that the evaluation's `rule` chooses.
    classifier : Classifier
        The classifier that made the predictions.
    """

    accuracy: float
    size: int
    classifier: Classifier


class Resampling:
    """One fold's preprocessed training rows, as a data set to split further. No group is split.

    Parameters
    ----------
    fold : Folds
        A single fold.
    context : Context
        Supplies the seed. The selectors that are run report no progress or notes.
    """

    def __init__(self, fold: Folds, context: Context) -> None:
        backend, all_features = fold.backend, fold.xp.arange(fold.feature_count)[None]
        rows, labels = backend.to_host(fold.row_indices)[0], backend.to_host(fold.labels)[0]
        # Unusable features become constant, so that they remain unusable.
        values = fold.xp.where(fold.usable_mask, fold.gather_training_values(all_features)[0], 0)
        matrix = Matrix(backend.to_host(values), None, fold.samples.feature_names)
        units = encode_labels(fold.samples.units[rows].tolist())
        self._samples, self._labels = Samples(backend, matrix, units), labels[None]
        design = Design([""] * fold.class_count, labels, units, 0 * labels)
        self._splitter = Splitter(design, context.seed)
        self._class_count, self._context = fold.class_count, context.without_reporting()

    def evaluate_selector(self, selector: Selector, evaluation: Evaluation) -> ResampleResult:
        """Cross-validate `selector` on inner folds.

        Parameters
        ----------
        selector : Selector
            Its `size`, if set, takes precedence over `evaluation.sizes`.
        evaluation : Evaluation
            Sets the candidate sizes, the classifier, the number of inner folds and the rule.

        Returns
        -------
        ResampleResult
        """
        has_fixed_size = selector.size is not None
        sizes = resolve_sizes(
            selector, None if has_fixed_size else evaluation, len(self._samples.feature_names)
        )
        classifier = evaluation.classifier or resolve_method(Classifier, selector.classifier())
        splits = self._splitter.create_inner_splits(
            Splits.from_labels(self._labels), evaluation.inner
        )
        procedure = Procedure([], selector, classifier, sizes, self._class_count)
        scores = procedure.predict(self._samples, splits, self._context).scores
        accuracies = compute_fold_accuracies(splits, scores)
        (size_index,) = choose_size(accuracies[None], evaluation.rule == "one-standard-error")
        return ResampleResult(
            float(accuracies.mean(axis=0).filled(0).max()), sizes[size_index], classifier
        )

    def select_on_halves(self, selector: Selector, size: int, pair_count: int) -> list[IntArray]:
        """Run `selector` on complementary halves of the rows, as in stability selection.

        Parameters
        ----------
        selector : Selector
        size : int
            The maximum number of features to select from each half.
        pair_count : int
            The number of stratified splits into two halves.

        Returns
        -------
        list of IntArray
            ``2 * pair_count`` panels of feature indices, on the host.
        """
        splits = self._splitter.create_outer_splits(
            self._labels, Evaluation(outer=2, repeats=pair_count)
        )
        backend, (row_count, feature_count) = self._samples.backend, self._samples.values.shape

        def select_panels(batch: range) -> list[IntArray]:
            panels: list[IntArray] = [np.empty(0, np.intp)] * len(batch)
            batch_splits = splits.take(slice(batch.start, batch.stop))
            for split_indices, folds in batch_training_sets(
                self._samples, batch_splits, self._class_count
            ):
                ranking = ranking_of(selector, folds, size, self._context).to_host(backend)
                for index, panel in zip(
                    split_indices.tolist(), ranking.list_panels(size), strict=True
                ):
                    panels[index] = panel
            return panels

        bytes_per_split = 56 * self._class_count * feature_count + selector.estimate_fold_bytes(
            row_count // 2, feature_count
        )
        is_thread_safe = all(method.thread_safe for method in selector.list_methods())
        batches = backend.map_batches(
            select_panels, 2 * pair_count, bytes_per_split, concurrent=is_thread_safe
        )
        return [panel for batch in batches for panel in batch]
