"""The procedure of preprocessing, ranking and classification, through which every fit runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gingham.backends import Array, FloatArray, IntArray
from gingham.folds.batch import Folds
from gingham.folds.panel import Panel
from gingham.folds.ranking import Ranking
from gingham.folds.samples import Samples
from gingham.interfaces import Classifier, Context, Method, Preparation, Selector
from gingham.interfaces.classifier import FittedModels
from gingham.interfaces.stages import Derivation, Ranked
from gingham.registry import resolve_method
from gingham.selection.adjustment.adjuster import Adjuster
from gingham.selection.evaluation.fold_preparation import preprocess_folds
from gingham.selection.evaluation.selector_dispatch import reduced
from gingham.selection.evaluation.splits import Splits
from gingham.tasks.context import BatchFunction, Tasks


class SplitRanking(NamedTuple):
    """The ranking of one split, on the host.

    Attributes
    ----------
    ranking : Ranking
        It has a single row.
    derived_values : FloatArray of shape (sample_count, derived_count) or None
        The split's derived features for all samples, or None if it ranked input features.
    """

    ranking: Ranking
    derived_values: FloatArray | None


class Predictions(NamedTuple):
    """The output of `Procedure.predict`, on the host.

    Attributes
    ----------
    scores : FloatArray of shape (prediction_count, size_count, class_count)
        The scores of the held-out rows, ordered by split and then by row.
    rankings : list of SplitRanking
    """

    scores: FloatArray
    rankings: list[SplitRanking]


def batch_training_sets(
    samples: Samples, splits: Splits, class_count: int
) -> Iterator[tuple[IntArray, Folds]]:
    """Batch the splits by the size of their training sets.

    Parameters
    ----------
    samples : Samples
    splits : Splits
        Splits without training rows are skipped.
    class_count : int

    Yields
    ------
    split_indices : IntArray of shape (fold_count,)
    folds : Folds
        The training rows and labels of those splits. Held-out labels are not passed on.
    """
    row_counts, to_device = splits.train.sum(axis=1), samples.backend.to_device
    for row_count in np.unique(row_counts[row_counts > 0]):
        split_indices = np.flatnonzero(row_counts == row_count)
        repeats = splits.train[split_indices].ravel()
        rows = np.repeat(np.arange(repeats.size) % splits.train.shape[1], repeats).reshape(
            -1, row_count
        )
        labels = splits.labels[split_indices[:, None], rows]
        yield (
            split_indices,
            Folds.from_samples(samples, to_device(rows), to_device(labels), class_count),
        )


@dataclass(frozen=True)
class Procedure:
    """Everything that is fitted to a training set.

    Attributes
    ----------
    steps : list of Preparation
        The preprocessing steps that are fitted in each fold.
    selector : Selector or None
        None keeps all features.
    classifier : Classifier
    sizes : list of int
        The candidate panel sizes, in ascending order.
    class_count : int
    adjuster : Adjuster or None
        Removes batch and covariate effects after `steps`.
    """

    steps: list[Preparation]
    selector: Selector | None
    classifier: Classifier
    sizes: list[int]
    class_count: int
    adjuster: Adjuster | None = None

    @property
    def methods(self) -> list[Method]:
        """All methods that the procedure may run, including nested ones."""
        top_level = [*self.steps, self.classifier, *([self.selector] if self.selector else [])]
        methods = [method for parent in top_level for method in parent.list_methods()]
        if self.selector and self.selector.runs_inner_folds:
            methods += [
                resolve_method(Classifier, method.classifier())
                for method in methods
                if isinstance(method, Selector)
            ]
        return methods

    @cached_property
    def thread_safe(self) -> bool:
        """Whether all `methods` are thread-safe."""
        return all(method.thread_safe for method in self.methods)

    def override_classifier(self, ranked: Ranked) -> Procedure:
        """Return this procedure with the classifier that the selector chose, if it chose one."""
        return replace(self, classifier=ranked.classifier) if ranked.classifier else self

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        """Estimate the working memory of one fold of a matrix with this shape."""
        panel_size = min(self.sizes[-1], feature_count)
        ranking_bytes = (
            self.selector.estimate_fold_bytes(row_count, feature_count) if self.selector else 0
        )
        fit_bytes = 6 * row_count * panel_size + self.classifier.estimate_fit_bytes(
            row_count, panel_size
        )
        return (
            (56 * self.class_count + 16 * row_count * bool(self.steps)) * feature_count
            + ranking_bytes
            + fit_bytes
            + (
                self.adjuster.estimate_fold_bytes(feature_count, self.class_count)
                if self.adjuster
                else 0
            )
        )

    def rank_splits(self, samples: Samples, splits: Splits, context: Context) -> Iterator[Ranked]:
        """Fit the preprocessing steps and the selector to each split's training rows.

        Parameters
        ----------
        samples : Samples
        splits : Splits
        context : Context

        Yields
        ------
        Ranked
            A batch of folds, whose `which` contains indices into `splits`. Its `stages` omit the
            adjustment, which only the final fit saves.
        """
        for split_indices, raw_folds in batch_training_sets(samples, splits, self.class_count):
            for fold_slice, folds, stages in preprocess_folds(raw_folds, self.steps):
                if self.adjuster:
                    folds = self.adjuster.adjust_folds(
                        folds, splits.test[split_indices[fold_slice]]
                    )
                for ranked in self.run_selector(folds, context):
                    yield ranked.prepend_stages(split_indices[fold_slice], stages)

    def run_selector(self, folds: Folds, context: Context) -> Iterable[Ranked]:
        """Rank the features of preprocessed `folds`, up to the largest of `sizes`."""
        if self.selector is None:
            return [
                Ranked(np.arange(len(folds)), folds, Ranking.from_explained_variance(folds), [])
            ]
        return reduced(self.selector, folds, self.sizes[-1], context)

    def predict(
        self, samples: Samples, splits: Splits, context: Context, ranking_count: int = 0
    ) -> Predictions:
        """Fit to each split's training rows, and score its held-out rows at every panel size.

        Parameters
        ----------
        samples : Samples
        splits : Splits
            Splits without held-out rows are not fitted.
        context : Context
            Distributes the splits over threads or workers.
        ranking_count : int, default 0
            The number of leading splits whose rankings are returned.

        Returns
        -------
        Predictions
        """
        split_order, test_counts = (
            np.argsort(splits.train.sum(axis=1), kind="stable"),
            splits.test.sum(axis=1),
        )
        split_order, start_offsets = (
            split_order[test_counts[split_order] > 0],
            np.cumsum(test_counts) - test_counts,
        )
        samples_by_backend = samples.to_per_backend()

        def prepare_worker(context: Context) -> BatchFunction:
            local_samples = samples_by_backend.get_value(context.backend)
            return lambda batch: list(
                self._predict_batch(
                    local_samples,
                    splits,
                    split_order[batch.start : batch.stop],
                    ranking_count,
                    context,
                )
            )

        tasks = Tasks(
            "Fitting folds",
            prepare_worker,
            len(split_order),
            self.estimate_fold_bytes(*samples.values.shape),
            identity=self.selector.name if self.selector else "",
            concurrent=self.thread_safe,
        )
        scores = np.zeros((test_counts.sum(), len(self.sizes), self.class_count), np.float32)
        rankings: dict[int, SplitRanking] = {}
        with context.spread(tasks) as batches:
            for split_indices, padded_scores, ranking_arrays, derived_values in (
                output for _, outputs in batches for output in outputs
            ):
                offsets = np.arange(padded_scores.shape[1])
                is_valid = offsets < test_counts[split_indices, None]
                output_rows = start_offsets[split_indices, None] + offsets
                scores[output_rows[is_valid]] = padded_scores[is_valid]
                for i in np.flatnonzero(split_indices < ranking_count):
                    rankings[split_indices[i]] = SplitRanking(
                        Ranking(*ranking_arrays)[i : i + 1], derived_values
                    )
        return Predictions(scores, [rankings[index] for index in sorted(rankings)])

    def _predict_batch(
        self,
        samples: Samples,
        splits: Splits,
        batch_indices: IntArray,
        ranking_count: int,
        context: Context,
    ) -> Iterator[tuple[IntArray, FloatArray, list[Array] | None, FloatArray | None]]:
        """Fit and score the splits at `batch_indices`, yielding host arrays for each subset.

        Each item has the subset's split indices, its scores padded to equally many rows, the
        fields of its `Ranking`, and its derived values. The last two are None unless a split
        index is below `ranking_count`.
        """
        backend = samples.backend
        for ranked in self.rank_splits(samples, splits.take(batch_indices), context):
            fold_indices, folds, ranking, stages, _ = ranked
            is_test = splits.test[split_indices := batch_indices[fold_indices]]
            test_rows = np.argsort(~is_test, axis=1, kind="stable")[:, : is_test.sum(axis=1).max()]
            test_rows = backend.to_device(test_rows)
            scores = self.override_classifier(ranked)._score_folds(
                folds, ranking, test_rows, context.seed
            )
            ranking_arrays = derived_values = None
            if (split_indices < ranking_count).any():
                ranking_arrays = list(vars(ranking.to_host(backend)).values())
                if any(isinstance(stage, Derivation) for stage in stages):
                    derived_values = folds.samples.host_values.astype("f")
            yield split_indices, backend.to_host(scores), ranking_arrays, derived_values

    def fit_classifier(self, folds: Folds, features: IntArray, seed: int) -> FittedModels:
        """Fit the classifier to the standardized training values of `features`.

        Parameters
        ----------
        folds : Folds
        features : IntArray of shape (fold_count, panel_size)
            On the device.
        seed : int

        Returns
        -------
        FittedModels
            One model per fold.
        """
        return self.classifier.fit(
            _create_panel(folds, features, folds.standardized(features), seed)
        )

    def _score_folds(
        self, folds: Folds, ranking: Ranking, test_rows: IntArray, seed: int
    ) -> FloatArray:
        """Return scores of shape (fold_count, test_row_count, size_count, class_count).

        Folds whose rankings have the same length are fitted as one batch.
        """
        backend = folds.backend
        scores = backend.xp.zeros((*test_rows.shape, len(self.sizes), self.class_count), "f")
        lengths = np.minimum(backend.to_host(ranking.lengths), self.sizes[-1])
        for length in np.unique(lengths[lengths > 0]).tolist():
            if (lengths == length).all():
                return self._score_sizes(folds, ranking, length, test_rows, seed)
            fold_indices = backend.to_device(np.flatnonzero(lengths == length))
            scores[fold_indices] = self._score_sizes(
                folds[fold_indices], ranking[fold_indices], length, test_rows[fold_indices], seed
            )
        return scores

    def _score_sizes(
        self, folds: Folds, ranking: Ranking, length: int, test_rows: IntArray, seed: int
    ) -> FloatArray:
        """Fit and score each panel size, for folds that all ranked `length` features."""
        xp, scores_by_size, previous_panel = folds.xp, {}, None
        all_rows = xp.concatenate([folds.row_indices, folds.locate_samples(test_rows)], axis=1)
        clipped_sizes = [min(size, length) for size in self.sizes]
        all_values = folds.standardized(ranking.get_panel_features(length), all_rows)
        for size in dict.fromkeys(clipped_sizes):
            features, is_nested = ranking.get_panel_features(size), ranking.subsets is None
            values = (
                all_values[:, :, :size] if is_nested else folds.standardized(features, all_rows)
            )
            panel = _create_panel(folds, features, values[:, : folds.row_count], seed)
            if is_nested and previous_panel is not None:
                panel.reuse_gram(previous_panel)
            fitted, previous_panel = self.classifier.fit(panel), panel
            scores_by_size[size] = self.classifier.scores(fitted, values[:, folds.row_count :], xp)
        return xp.stack([scores_by_size[size] for size in clipped_sizes], axis=2)


def _create_panel(folds: Folds, features: IntArray, values: FloatArray, seed: int) -> Panel:
    return Panel(folds.backend, values, folds.class_indicator, seed, (folds, features))
