"""The feature rankings of a batch of folds, with deterministic tie-breaking."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gingham.backends import Array, Backend, FloatArray, IntArray
from gingham.backends.random import derive_replicate_keys
from gingham.folds.batch import Folds


@dataclass(frozen=True)
class Ranking:
    """The top features of each fold, best first. Indexing selects folds.

    Attributes
    ----------
    features : IntArray of shape (fold_count, depth)
        The feature indices. Entries beyond a fold's length are padding.
    lengths : IntArray of shape (fold_count,)
        The number of ranked features in each fold.
    scores : FloatArray of shape (fold_count, depth) or None, default=None
        The selector's score of each entry of `features`.
    subsets : IntArray of shape (fold_count, depth, depth) or None, default=None
        For a selector whose panels are not nested, `subsets[:, size - 1, :size]` is the panel of
        each size. If None, that panel is `features[:, :size]`.
    """

    features: IntArray
    lengths: IntArray
    scores: FloatArray | None = None
    subsets: IntArray | None = None

    @classmethod
    def by_score(cls, folds: Folds, scores: FloatArray, depth: int) -> Ranking:
        """Rank the usable features by descending score.

        Ties are broken by the explained variance, and then by a hash of the training values, so
        the result depends neither on the column order nor on any held-out row.

        Parameters
        ----------
        folds : Folds
            The training sets.
        scores : FloatArray of shape (fold_count, feature_count)
            The scores, on the device. A feature that scores minus infinity is omitted.
        depth : int
            The maximum number of features to rank in each fold.

        Returns
        -------
        Ranking
            The ranking with its scores, on the device.
        """
        xp, depth = folds.xp, min(depth, folds.feature_count)
        losses = xp.where(folds.usable_mask & (scores > -xp.inf), -scores, xp.inf)
        top_features = _find_lowest_losses(folds, losses, depth)
        _break_ties(folds, top_features, folds.take_per_fold(losses, top_features))
        top_scores = -folds.take_per_fold(losses, top_features[:, :depth])
        return cls(top_features[:, :depth], (top_scores > -xp.inf).sum(axis=1), top_scores)

    @classmethod
    def from_explained_variance(cls, folds: Folds, top_k: int | None = None) -> Ranking:
        """Rank the usable features by the fraction of their variance that the classes explain.

        Multivariate methods process the features in this order, so that even their rounding
        errors are independent of the input's column order.

        Parameters
        ----------
        folds : Folds
            The training sets.
        top_k : int, optional
            The maximum number of features to rank in each fold. By default, all are ranked.

        Returns
        -------
        Ranking
            The ranking with its scores, on the device.
        """
        top_k = min(top_k or folds.feature_count, folds.max_usable_count)
        return cls.by_score(folds, folds.moments.explained_variance_ratio, top_k)

    @classmethod
    def from_lists(
        cls, folds: Folds, orders: Sequence[IntArray], scores: Sequence[FloatArray] = ()
    ) -> Ranking:
        """Create a ranking from one host array per fold, of any lengths.

        Parameters
        ----------
        folds : Folds
            The training sets.
        orders : sequence of IntArray
            The feature indices of each fold, best first.
        scores : sequence of FloatArray, optional
            The score of each entry of `orders`.

        Returns
        -------
        Ranking
            The ranking, padded with zeros, on the device.
        """
        lengths = np.array([len(order) for order in orders])
        is_ranked = np.arange(max(1, lengths.max())) < lengths[:, None]

        def pad_arrays(arrays: Sequence[Array], dtype: type) -> Array:
            padded: Array = np.zeros(is_ranked.shape, dtype)
            padded[is_ranked] = np.concatenate(arrays)
            return folds.backend.to_device(padded)

        padded_scores = pad_arrays(scores, float) if len(scores) else None
        return cls(pad_arrays(orders, np.intp), folds.backend.to_device(lengths), padded_scores)

    def map_to_features(self, folds: Folds, candidates: Ranking) -> Ranking:
        """Convert a ranking of indices into `candidates` to a ranking of feature indices.

        Parameters
        ----------
        folds : Folds
            The training sets.
        candidates : Ranking
            The ranking whose `features` this ranking indexes.

        Returns
        -------
        Ranking
            A copy with converted `features`, no longer than `candidates` in any fold.
        """
        lengths = folds.xp.minimum(self.lengths, candidates.lengths)
        return replace(
            self, features=folds.take_per_fold(candidates.features, self.features), lengths=lengths
        )

    def __getitem__(self, index: slice | IntArray) -> Ranking:
        return Ranking(*(None if array is None else array[index] for array in vars(self).values()))

    def limit_lengths(self, size: int) -> Ranking:
        """Return a copy whose `lengths` are at most `size`."""
        return replace(self, lengths=self.lengths.clip(0, size))

    def to_host(self, backend: Backend) -> Ranking:
        """Return a copy whose arrays are transferred from the device of `backend` to the host."""
        return Ranking(
            *(array if array is None else backend.to_host(array) for array in vars(self).values())
        )

    def list_panels(self, size: int) -> list[IntArray]:
        """List each fold's panel, without padding. The ranking must be on the host.

        Parameters
        ----------
        size : int
            The panel size.

        Returns
        -------
        list of IntArray
            The feature indices of each fold: `size` of them, or all if it ranked fewer.
        """
        lengths = np.minimum(self.lengths, size).tolist()
        return [
            self.get_panel_features(length)[fold_index] for fold_index, length in enumerate(lengths)
        ]

    def get_panel_features(self, size: int) -> IntArray:
        """Return the panels of all folds as one array.

        Parameters
        ----------
        size : int
            The panel size.

        Returns
        -------
        IntArray of shape (fold_count, size)
            The feature indices. Entries beyond a fold's length are padding.
        """
        if self.subsets is None or not size:
            return self.features[:, :size]
        return self.subsets[:, size - 1, :size]


def _find_lowest_losses(folds: Folds, losses: FloatArray, top_k: int) -> IntArray:
    """Return the indices of the `top_k` lowest losses in order, then any that tie with the last."""
    xp = folds.xp
    if 2 * top_k > folds.feature_count:
        return xp.argsort(losses, axis=1)
    threshold = xp.minimum(xp.partition(losses, top_k - 1, axis=1)[:, top_k - 1 : top_k], 1e300)
    candidate_count = max(top_k, int((losses <= threshold).sum(axis=1).max()))
    candidates = xp.argpartition(losses, candidate_count - 1, axis=1)[:, :candidate_count]
    return folds.take_per_fold(
        candidates, xp.argsort(folds.take_per_fold(losses, candidates), axis=1)
    )


def _break_ties(folds: Folds, top_features: IntArray, losses: FloatArray) -> None:
    """Reorder features with equal `losses` in place: by explained variance, hash, then name."""
    xp = folds.xp
    is_tied = xp.zeros(top_features.shape, bool)
    is_tied[:, 1:] = (losses[:, 1:] == losses[:, :-1]) & (losses[:, 1:] < xp.inf)
    is_tied[:, :-1] = is_tied[:, :-1] | is_tied[:, 1:]
    fold_indices, ranks = xp.nonzero(is_tied)
    if not len(fold_indices):
        return
    features = top_features[fold_indices, ranks]
    variance_ratios = folds.moments.explained_variance_ratio[fold_indices, features]
    order = xp.lexsort(
        xp.stack([-variance_ratios, losses[fold_indices, ranks], fold_indices.astype(float)])
    )
    features, variance_ratios = features[order], variance_ratios[order]
    top_features[fold_indices, ranks] = features

    # Hash only the features that are still tied.
    equals_next = (variance_ratios[1:] == variance_ratios[:-1]) & (
        fold_indices[1:] == fold_indices[:-1]
    )
    is_tied = xp.zeros(len(fold_indices), bool)
    is_tied[1:] = equals_next
    is_tied[:-1] = is_tied[:-1] | equals_next
    fold_indices, ranks, features, variance_ratios = (
        array[is_tied] for array in (fold_indices, ranks, features, variance_ratios)
    )
    if len(fold_indices):
        keys = [folds.samples.name_ranks[features], _hash_values(folds, fold_indices, features)]
        keys += [-variance_ratios, losses[fold_indices, ranks], fold_indices.astype(float)]
        top_features[fold_indices, ranks] = features[xp.lexsort(xp.stack(keys))]


def _hash_values(folds: Folds, fold_indices: IntArray, features: IntArray) -> FloatArray:
    """Hash the training values of each (fold, feature) pair, as a randomly weighted sum."""
    xp = folds.xp
    weights = folds.backend.to_device(
        1 + derive_replicate_keys(0, range(folds.row_count)) / 2.0**64
    )
    values = folds.samples.values[folds.row_indices[fold_indices], features[:, None]]
    return (xp.ascontiguousarray(xp.where(xp.isnan(values), np.pi, values)) * weights).sum(axis=1)
