"""Stratified splits into training and held-out rows.

A unit (a group, or a sample if there are no groups) is never split. Splits depend only on the
design, the labels and the seed, so permuted labels are split in the same way as observed ones.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Array, BoolArray, IntArray
from gingham.folds.design import Design
from gingham.selection.evaluation.settings import Evaluation
from gingham.tasks.context import create_seeded_rng


class Splits(NamedTuple):
    """A batch of train/test splits, on the host.

    Attributes
    ----------
    labels : IntArray of shape (split_count, sample_count)
        The labels that each split uses, which differ between permutations.
    train : int16 ndarray of shape (split_count, sample_count)
        How often each sample occurs in the training set. Only the bootstrap exceeds 1.
    test : bool ndarray of shape (split_count, sample_count)
        Whether each sample is held out. A sample can be in neither set.
    """

    labels: IntArray
    train: NDArray[np.int16]
    test: NDArray[np.bool_]

    def take(self, indices: slice | list[int] | IntArray | BoolArray) -> Splits:
        """Return the splits that `indices` selects along the first axis."""
        return Splits(self.labels[indices], self.train[indices], self.test[indices])

    def concatenate(self, other: Splits) -> Splits:
        """Return these splits followed by those of `other`."""
        pairs: list[tuple[Array, Array]] = list(zip(self, other, strict=True))
        return Splits(*(np.concatenate(pair) for pair in pairs))

    @classmethod
    def from_labels(cls, labels: IntArray) -> Splits:
        """Create splits that train on all samples and hold out none.

        Parameters
        ----------
        labels : IntArray of shape (split_count, sample_count)

        Returns
        -------
        Splits
        """
        return cls(labels, np.ones(labels.shape, np.int16), np.zeros(labels.shape, bool))


class Splitter:
    """A generator of splits that are stratified by class and batch.

    Parameters
    ----------
    design : Design
    seed : int
    """

    def __init__(self, design: Design, seed: int) -> None:
        self._design, self._seed = design, seed
        self._rows_by_unit = np.argsort(design.units, kind="stable")
        self._unit_starts = np.unique(design.units[self._rows_by_unit], return_index=True)[1]
        self._unit_batches = design.batches[self._rows_by_unit][self._unit_starts]
        # Rank the classes by size and first occurrence, so that renaming them changes no split.
        first_rows = [np.argmax(design.labels == label) for label in range(len(design.class_names))]
        self._class_ranks = np.argsort(np.lexsort((first_rows, design.class_unit_counts)))

    def create_outer_splits(self, labels: IntArray, evaluation: Evaluation) -> Splits:
        """Create the outer splits of each label vector.

        Parameters
        ----------
        labels : IntArray of shape (labeling_count, sample_count)
        evaluation : Evaluation
            Sets the scheme and the number of repeats.

        Returns
        -------
        Splits
            Equally many consecutive splits for each row of `labels`.
        """
        design = self._design
        if (partition := get_held_out_partition(design, evaluation)) is not None:
            train, test = split_by_partition(design, partition)
            repeats = len(labels), 1
            split_labels = np.repeat(labels, len(train), axis=0)
            return Splits(split_labels, np.tile(train, repeats), np.tile(test, repeats))
        if design.sites is not None:
            site_design = replace(design, units=design.sites, batches=0 * design.sites, sites=None)
            return Splitter(site_design, self._seed).create_outer_splits(labels, evaluation)
        rng, strata = create_seeded_rng(self._seed, "outer"), self._assign_strata(labels)
        repeat_counts = [
            self._sample_training_counts(strata, evaluation, rng)
            for _ in range(evaluation.repeats or 1)
        ]
        counts = np.concatenate(repeat_counts, axis=1)[:, :, self._design.units]
        split_labels = np.repeat(labels, counts.shape[1], axis=0)
        counts = counts.reshape(split_labels.shape)
        return Splits(split_labels, counts.clip(0), counts == 0)

    def create_inner_splits(self, outer_splits: Splits, fold_count: int) -> Splits:
        """Divide the training rows of each outer split into stratified folds.

        Parameters
        ----------
        outer_splits : Splits
        fold_count : int

        Returns
        -------
        Splits
            `fold_count` consecutive splits for each outer split. A test set may be empty.
        """
        is_excluded = outer_splits.train[:, self._rows_by_unit[self._unit_starts]] == 0
        strata = (
            self._assign_strata(outer_splits.labels, outer_splits.train > 0)
            + len(self._class_ranks) * is_excluded
        )
        ranks = np.argsort(
            self._order_units(strata, create_seeded_rng(self._seed, "inner")), axis=1
        )
        row_folds = ranks[:, None, self._design.units] % fold_count
        is_test = row_folds == np.arange(fold_count)[:, None]
        labels, train, _ = outer_splits.take(np.arange(len(outer_splits.train)).repeat(fold_count))
        is_test = is_test.reshape(train.shape)
        return Splits(labels, train * ~is_test, is_test & (train > 0))

    def _sample_training_counts(
        self, strata: IntArray, evaluation: Evaluation, rng: np.random.Generator
    ) -> IntArray:
        """Return how often each unit is in the training set, for one repeat of the scheme.

        The shape is (labeling_count, split_count, unit_count). A held-out unit has the count 0,
        and a unit that is in neither set has -1.
        """
        labeling_count, unit_count = strata.shape
        order = self._order_units(strata, rng)
        if evaluation.scheme in ("leave-one-out", "leave-one-group-out"):
            return np.stack(
                [_create_leave_one_out_counts(*pair) for pair in zip(strata, order, strict=True)]
            )
        ranks = np.argsort(order, axis=1)[:, None]
        if evaluation.scheme == "cross-validation":
            fold_indices = np.arange(evaluation.outer)[:, None]
            return (ranks % evaluation.outer != fold_indices).astype(np.int16)
        if evaluation.scheme == "holdout":  # Systematic sampling with a random offset.
            offsets = ranks * evaluation.held_out + rng.random()
            return (np.floor(offsets + evaluation.held_out) == np.floor(offsets)).astype(np.int16)
        # The bootstrap samples with replacement within each stratum.
        uniforms, counts = (
            rng.random(unit_count),
            np.zeros((labeling_count, 1, unit_count), np.int16),
        )
        for index, sorted_strata in enumerate(np.sort(strata, axis=1)):
            starts, stops = (
                np.searchsorted(sorted_strata, sorted_strata, side) for side in ("left", "right")
            )
            sampled_units = order[index, starts + (uniforms * (stops - starts)).astype(int)]
            counts[index, 0] = np.bincount(sampled_units, minlength=unit_count)
        return counts

    def _assign_strata(self, labels: IntArray, is_included: BoolArray | bool = True) -> IntArray:
        """Return the rank of each unit's rarest class, of shape (labeling_count, unit_count)."""
        ranks = np.where(is_included, self._class_ranks[labels], 0)
        return np.minimum.reduceat(ranks[:, self._rows_by_unit], self._unit_starts, axis=1)

    def _order_units(self, strata: IntArray, rng: np.random.Generator) -> IntArray:
        """Sort the units by stratum, then by batch, then randomly.

        Round-robin assignment to folds in this order balances both classes and batches.
        """
        batches = self._unit_batches
        sort_keys = strata * (batches.max() + 1) + batches + rng.random(len(batches))
        return np.argsort(sort_keys, axis=1)


def get_held_out_partition(design: Design, evaluation: Evaluation) -> IntArray | None:
    """Return the codes of the batches or sites that `evaluation` leaves out in turn, if any."""
    if evaluation.scheme == "leave-one-batch-out":
        return design.batches
    return design.sites if evaluation.scheme == "leave-one-group-out" else None


def split_by_partition(
    design: Design, partition: IntArray
) -> tuple[NDArray[np.int16], NDArray[np.bool_]]:
    """Hold out each subset of a partition in turn.

    Parameters
    ----------
    design : Design
        A sample whose group has a held-out sample is in neither set.
    partition : IntArray of shape (sample_count,)
        The code of each sample's subset.

    Returns
    -------
    train, test : ndarray of shape (subset_count, sample_count)
        As in `Splits`.
    """
    is_held_out_unit = np.zeros((partition.max() + 1, design.units.max() + 1), bool)
    is_held_out_unit[partition, design.units] = True
    test = partition == np.arange(len(is_held_out_unit))[:, None]
    return (~is_held_out_unit[:, design.units]).astype(np.int16), test


def _create_leave_one_out_counts(strata: IntArray, order: IntArray) -> IntArray:
    """Return the training counts of leave-one-out, of shape (unit_count, unit_count).

    Each split also drops one training unit from every other class. Otherwise the training set's
    class counts would reveal the held-out class, which biases classifiers that weight the classes.
    """
    counts, indices = np.ones((len(order), len(order)), np.int16), np.arange(len(order))
    for stratum in np.unique(strata):
        stratum_units, test_units = order[strata[order] == stratum], order[strata[order] != stratum]
        counts[test_units, stratum_units[indices[: len(test_units)] % len(stratum_units)]] = -1
    counts[indices, indices] = 0
    return counts
