"""The cross-validated balanced accuracy of a classifier, as a subset fitness.

The rows of each training fold are partitioned again, into the "inner folds" of this module.
"""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from gingham.backends import MAX_NEIGHBORS, FloatArray, IntArray, KnnVotingInput
from gingham.interfaces import Classifier, Context, FittedModels
from gingham.plugins.classifiers.knn import Knn
from gingham.plugins.classifiers.svm import LinearSvm
from gingham.plugins.selectors.wrappers.fitness import (
    Fitness,
    compute_class_weights,
    to_feature_major,
)
from gingham.selection import Design, Folds, Panel, Splits, Splitter, encode_labels


def create_accuracy_fitness(
    folds: Folds, pool: IntArray, context: Context, classifier: Classifier, inner_fold_count: int
) -> Fitness:
    """Create the fastest implementation of the cross-validated accuracy of `classifier`.

    Parameters
    ----------
    folds : Folds
        The training folds.
    pool : IntArray of shape (fold_count, pool_size)
        The indices of each fold's candidate features, on the device.
    context : Context
        Provides the seed of the inner folds.
    classifier : Classifier
        `Knn` and `LinearSvm` have specialized implementations; their subclasses do not.
    inner_fold_count : int
        The number of cross-validation folds within each training fold.

    Returns
    -------
    Fitness
    """
    if type(classifier) is Knn and classifier.neighbors <= MAX_NEIGHBORS:
        return _KnnAccuracy(folds, pool, context, classifier, inner_fold_count)
    if type(classifier) is LinearSvm:
        classifier = _PrimalLinearSvm(**dict(classifier))
    return _RefittingAccuracy(folds, pool, context, classifier, inner_fold_count)


def assign_inner_folds(
    labels: NDArray[np.intp],
    group_ids: IntArray,
    class_count: int,
    inner_fold_count: int,
    seed: int,
) -> IntArray:
    """Assign rows to stratified cross-validation folds, without splitting any group.

    Parameters
    ----------
    labels : ndarray of shape (row_count,)
        Class indices, on the host.
    group_ids : IntArray of shape (row_count,)
        Rows with the same ID are held out together.
    class_count, inner_fold_count, seed : int

    Returns
    -------
    IntArray of shape (row_count,)
        The index of the inner fold in which each row is held out.
    """
    design = Design([""] * class_count, labels, encode_labels(group_ids.tolist()), 0 * labels)
    return (
        Splitter(design, seed)
        .create_inner_splits(Splits.from_labels(labels[None]), inner_fold_count)
        .test.argmax(axis=0)
    )


class _PrimalLinearSvm(LinearSvm):
    """A `LinearSvm` that solves small subsets in feature space, without a Gram matrix."""

    def fit(self, panel: Panel) -> FittedModels:
        _, row_count, feature_count = panel.values.shape
        if feature_count > min(row_count // 5, 20):  # The Gram matrix solver is then as fast.
            return super().fit(panel)
        costs = self.cost * panel.compute_sample_weights(self.balanced)
        coefficients = panel.backend.supervised.solve_svm_primal(
            panel.values, panel.compute_signs(), costs
        ).astype("f")
        return {"weights": coefficients[:, :-1], "intercepts": coefficients[:, -1:]}


class _CrossValidatedAccuracy(Fitness):
    """The balanced accuracy of the held-out predictions, pooled over the inner folds."""

    def __init__(
        self, folds: Folds, pool: IntArray, context: Context, inner_fold_count: int
    ) -> None:
        super().__init__(folds, pool, context)
        self._values = to_feature_major(folds.xp, self._values)
        self._labels, row_indices = map(self._backend.to_host, (folds.labels, folds.row_indices))
        self._class_weights = compute_class_weights(self._labels, folds.class_count)
        self._inner_fold_ids = np.array(
            [
                assign_inner_folds(
                    labels, group_ids, folds.class_count, inner_fold_count, context.seed
                )
                for labels, group_ids in zip(
                    self._labels, folds.samples.units[row_indices], strict=True
                )
            ]
        )

    def _evaluate_batch(self, fold_indices: IntArray, subsets: IntArray) -> FloatArray:
        return (
            self._count_correct_predictions(fold_indices, subsets)
            * self._class_weights[fold_indices]
        ).sum(axis=1)

    @abstractmethod
    def _count_correct_predictions(
        self, fold_indices: IntArray, subsets: IntArray
    ) -> FloatArray | IntArray:
        """Count the correctly predicted rows, with shape (subset_count, class_count)."""


class _RefittingAccuracy(_CrossValidatedAccuracy):
    """The accuracy of any classifier, with one batched fit of all subsets per inner fold."""

    def __init__(
        self,
        folds: Folds,
        pool: IntArray,
        context: Context,
        classifier: Classifier,
        inner_fold_count: int,
    ) -> None:
        super().__init__(folds, pool, context, inner_fold_count)
        self._classifier, self.thread_safe = classifier, classifier.thread_safe
        to_device = self._backend.to_device
        self._splits = [
            [
                (
                    to_device(np.flatnonzero(inner_fold_ids != held_out_id)),
                    to_device(np.flatnonzero(inner_fold_ids == held_out_id)),
                )
                for held_out_id in np.unique(inner_fold_ids)
                if (inner_fold_ids != held_out_id).any()
            ]
            for inner_fold_ids in self._inner_fold_ids
        ]

    def _estimate_subset_bytes(self, row_count: int, subset_size: int) -> int:
        return 32 * row_count * subset_size + self._classifier.estimate_fit_bytes(
            row_count, subset_size
        )

    def _count_correct_predictions(self, fold_indices: IntArray, subsets: IntArray) -> FloatArray:
        correct_counts = np.zeros((len(fold_indices), self._folds.class_count))
        for fold_index in np.unique(fold_indices).tolist():
            correct_counts[fold_indices == fold_index] = self._count_correct_in_fold(
                fold_index, subsets[fold_indices == fold_index]
            )
        return correct_counts

    def _count_correct_in_fold(self, fold_index: int, subsets: IntArray) -> FloatArray:
        backend, class_indicator = self._backend, self._folds.class_indicator[fold_index]
        unique_features, inverse_indices = map(
            backend.to_device, np.unique(subsets, return_inverse=True)
        )
        values = self._values[fold_index][unique_features]
        inverse_indices = inverse_indices.reshape(subsets.shape)
        predictions = backend.xp.full((len(subsets), len(class_indicator)), -1)
        for train_rows, test_rows in self._splits[fold_index]:
            train_values, test_values = (
                values.take(rows, axis=1)[inverse_indices].swapaxes(1, 2)
                for rows in (train_rows, test_rows)
            )
            train_indicator = backend.xp.broadcast_to(
                class_indicator[train_rows],
                (len(subsets), len(train_rows), class_indicator.shape[1]),
            )
            fitted = self._classifier.fit(
                Panel(backend, train_values, train_indicator, self._context.seed)
            )
            predictions[:, test_rows] = self._classifier.scores(
                fitted, test_values, backend.xp
            ).argmax(axis=2)
        return backend.to_host(
            (predictions == self._folds.labels[fold_index]).astype("f") @ class_indicator
        )


class _KnnAccuracy(_CrossValidatedAccuracy):
    """The accuracy of `Knn`, which needs no fitting, in one kernel call for all folds."""

    def __init__(
        self, folds: Folds, pool: IntArray, context: Context, knn: Knn, inner_fold_count: int
    ) -> None:
        super().__init__(folds, pool, context, inner_fold_count)
        # The weight of one neighbor's vote, by the neighbor's class and the held-out row.
        vote_weights = np.ones((len(folds), folds.class_count, folds.row_count), np.float32)
        if knn.balanced:
            for fold_weights, labels, inner_fold_ids in zip(
                vote_weights, self._labels, self._inner_fold_ids, strict=True
            ):
                held_out_counts = np.zeros((folds.class_count, inner_fold_count))
                np.add.at(held_out_counts, (labels, inner_fold_ids), 1)
                fold_weights /= np.maximum(
                    held_out_counts.sum(axis=1, keepdims=True) - held_out_counts[:, inner_fold_ids],
                    1,
                )
        host_arrays = (
            self._labels.astype(np.int32),
            self._inner_fold_ids.astype(np.int32),
            vote_weights,
        )
        labels, device_fold_ids, vote_weights = map(self._backend.to_device, host_arrays)
        self._voting_input = KnnVotingInput(labels, device_fold_ids, vote_weights, knn.neighbors)

    def _count_correct_predictions(self, fold_indices: IntArray, subsets: IntArray) -> IntArray:
        backend = self._backend
        device_indices = backend.to_device(fold_indices), backend.to_device(subsets)
        return backend.to_host(
            backend.supervised.count_knn_correct(self._values, self._voting_input, *device_indices)
        )
