"""A mixture model of the correlations between samples, for the detection of replicates.

A pair of samples is either unrelated, with the correlation of two random directions, or a pair of
replicates, with a high intraclass correlation. The mixture is fitted by maximum composite
likelihood. Sites, batches and subtypes also raise correlations, but among more samples than a
subject has replicates, so each correlation is measured relative to the background of its samples.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray

USUAL_MAX_GROUP_SIZE, MAX_GROUP_SIZE = 6, 24
MAX_REFERENCE_COUNT = 512
"""The number of samples of one class from which the backgrounds and the mixture are estimated."""

_MIN_LARGE_GROUP_COUNT = 4  # Per class. Fewer clusters above the usual size are subtypes.
_CHUNK_ELEMENT_COUNT = 1 << 21
# Real features are never independent, so more of them do not make a correlation more precise.
_MIN_DIMENSION, _MAX_DIMENSION = 3, 50
# The first value models drift and weak clusters, not replicates.
_INTRACLASS_CORRELATIONS = np.array([0.3, 0.55, 0.65, 0.8, 0.9, 0.97, 0.999])
_PRIOR_LOG_ODDS = np.arange(-18, 5.1, 0.5)
_BIN_COUNT = 200  # Of the histogram of correlations over [-1, 1].
# A false link reduces power slightly, whereas a missed link can cause a false positive.
_MIN_POSTERIOR = 0.1


class MixtureFit(NamedTuple):
    """A fitted mixture. Fits are ordered by their gain."""

    gain: float
    """The log-likelihood ratio against a model without replicates."""
    intraclass_correlation: float
    threshold: float
    """The correlation from which a pair has `_MIN_POSTERIOR`. It is infinite if none has."""


class PairModel:
    """The correlations between samples of one class, and their distribution.

    Parameters
    ----------
    scores, is_observed : arrays of shape (sample_count, feature_count)
        The centered features, which are 0 where a value is missing.
    classes : IntArray of shape (sample_count,)
    tie_probability : float
        The probability that two unrelated samples are equal, which bounds the likelihood ratio.
    max_group_size : int
    background_margin : float
        Divided by sqrt(dimension), it is subtracted from each background.
    """

    def __init__(
        self,
        scores: FloatArray,
        is_observed: BoolArray,
        classes: IntArray,
        tie_probability: float,
        max_group_size: int,
        background_margin: float,
    ) -> None:
        self._classes, self._class_rows = classes, split_by_code(classes)
        class_sizes = np.bincount(classes)
        max_sizes = (class_sizes // _MIN_LARGE_GROUP_COUNT).clip(
            USUAL_MAX_GROUP_SIZE, max_group_size
        )
        self._max_sizes = max_sizes = np.minimum(max_sizes, class_sizes // 2).clip(1)
        # Replicates span at least this many directions, so whitening fewer cannot remove them.
        subject_rank = int((class_sizes // max_sizes - 1).sum())
        self._directions = _whiten_leading_components(scores, subject_rank - 1)
        self._dimension = min(self._estimate_dimension(), scores.shape[1])
        # Missing values shrink a correlation by the geometric mean of the observed fractions.
        observed_fractions = is_observed.mean(axis=1, keepdims=True).clip(0.25)
        self._directions /= np.sqrt(observed_fractions)
        self._dimension = min(self._dimension * observed_fractions.mean() ** 2, _MAX_DIMENSION)
        margin = background_margin / math.sqrt(self._dimension)
        self._backgrounds = (self._compute_backgrounds() - margin).clip(0, 0.999)

        # Hotelling's approximation to the density of a sample correlation, relative to rho = 0.
        rho, centers = _INTRACLASS_CORRELATIONS[:, None], np.arange(0.5, _BIN_COUNT)
        log_ratios = self._dimension / 2 * np.log1p(-(rho**2))
        log_ratios = log_ratios - (self._dimension - 0.5) * np.log1p(
            -rho * (2 * centers / _BIN_COUNT - 1)
        )
        self._log_ratios = np.minimum(log_ratios, -math.log(max(tie_probability, 1e-30)))

    def _estimate_dimension(self) -> float:
        """Return the number of independent features that would yield these correlations.

        Fisher's z of unrelated samples has the variance 1 / (dimension - 2). It is estimated from
        the lower half of the distribution, which contains no replicates.
        """
        references = [self._directions[_subsample_rows(rows)] for rows in self._class_rows]
        correlations = np.concatenate(
            [(block @ block.T)[np.tri(len(block), k=-1, dtype=bool)] for block in references]
        )
        if not len(correlations):
            return _MIN_DIMENSION
        low, median = np.arctanh(np.quantile(correlations, [0.1, 0.5]).clip(-0.999, 0.999))
        return float(2 + (NormalDist().inv_cdf(0.9) / max(median - low, 1e-3)) ** 2)

    def _compute_backgrounds(self) -> FloatArray:
        """Return the correlation of each sample with its site or subtype, in excess of chance.

        Two neighbors are close only if they share such a cluster: the first one of the sample's
        class that cannot fit into its group, and the third nearest of the other classes.
        """
        backgrounds = np.zeros(len(self._classes), np.float32)
        for code, rows in enumerate(self._class_rows):
            max_size, other_rows = self._max_sizes[code], np.flatnonzero(self._classes != code)
            for candidates, rank, chance_rank in (rows, max_size + 1, max_size), (other_rows, 3, 1):
                references = self._directions[_subsample_rows(candidates)]
                if len(references) < rank:
                    continue
                quantile = NormalDist().inv_cdf(1 - chance_rank / len(references))
                expected = math.tanh(quantile / math.sqrt(max(self._dimension - 2, 1)))
                for chunk in _split_into_chunks(rows, len(references)):
                    neighbors = np.partition(self._directions[chunk] @ references.T, -rank)
                    excess = (neighbors[:, -rank] - expected) / (1 - expected)
                    backgrounds[chunk] = np.maximum(backgrounds[chunk], excess)
        return backgrounds

    def _remove_backgrounds(
        self, correlations: FloatArray, first: IntArray, second: IntArray
    ) -> FloatArray:
        backgrounds = (self._backgrounds[first] + self._backgrounds[second]) / 2
        return np.clip((correlations - backgrounds) / (1 - backgrounds), -1, 1)

    def _compute_correlations(self, pairs: IntArray) -> FloatArray:
        """Return the correlation of each column of `pairs`, of shape (2, pair_count)."""
        correlations = np.empty(pairs.shape[1], np.float32)
        for chunk in _split_into_chunks(
            np.arange(len(correlations)), 2 * self._directions.shape[1]
        ):
            correlations[chunk] = np.vecdot(*self._directions[pairs[:, chunk]])
        return self._remove_backgrounds(correlations, *pairs)

    def fit_suggestions(self, suggestions: list[IntArray]) -> tuple[float, IntArray]:
        """Return the highest gain among the sets of pairs, and the pairs that it links.

        A set is skipped if drift explains its correlations better than replicates do.
        """
        best_gain = 0.0
        linked_pairs: IntArray = np.empty((2, 0), np.intp)
        for pairs in suggestions:
            correlations = self._compute_correlations(pairs)
            drift_fit, *fits = self._fit_mixtures(_count_correlations(correlations))
            if (fit := max(fits)).gain > max(best_gain, drift_fit.gain):
                best_gain, linked_pairs = fit.gain, pairs[:, correlations >= fit.threshold]
        return best_gain, linked_pairs

    def fit_all_pairs(self, groups: IntArray) -> MixtureFit:
        """Fit the mixture to the pairs that have a reference sample and span two `groups`."""
        counts: IntArray = np.zeros(_BIN_COUNT, np.intp)
        for rows in self._class_rows:
            directions = self._directions[rows]
            for chunk in _split_into_chunks(_subsample_rows(rows), len(rows)):
                first = chunk[:, None]
                correlations = self._directions[chunk] @ directions.T
                is_counted = (first < rows) & (groups[first] != groups[rows])
                counts += _count_correlations(
                    self._remove_backgrounds(correlations, first, rows)[is_counted]
                )
        return max(self._fit_mixtures(counts)[1:])

    def _fit_mixtures(self, counts: IntArray) -> list[MixtureFit]:
        """Fit the prior odds to a histogram by grid search, for each intraclass correlation."""
        bins, fits = np.flatnonzero(counts), []
        log_odds = _PRIOR_LOG_ODDS[:, None] + self._log_ratios[:, None, bins]
        gains = np.log1p(np.exp(log_odds)) @ counts[bins]
        gains -= counts.sum() * np.log1p(np.exp(_PRIOR_LOG_ODDS))
        min_log_odds = math.log(_MIN_POSTERIOR / (1 - _MIN_POSTERIOR))
        for index, rho in enumerate(_INTRACLASS_CORRELATIONS.tolist()):
            prior_index = gains[index].argmax()
            linked_bins = bins[log_odds[index, prior_index] >= min_log_odds]
            threshold = 2 * linked_bins[0] / _BIN_COUNT - 1 if len(linked_bins) else math.inf
            fits.append(MixtureFit(float(gains[index].max()), rho, threshold))
        return fits

    def find_pairs(self, threshold: float) -> IntArray:
        """Return the pairs with a correlation of at least `threshold`, of shape (2, pair_count)."""
        pair_chunks = []
        for rows in self._class_rows:
            directions = self._directions[rows]
            for chunk in _split_into_chunks(np.arange(len(rows)), len(rows)):
                correlations = directions[chunk] @ directions[chunk[0] :].T
                # Removing the backgrounds only lowers a correlation.
                hits = np.flatnonzero(correlations >= threshold)
                offsets = np.stack(np.divmod(hits, correlations.shape[1]))
                pairs = rows[chunk[0] + offsets]
                is_linked = (pairs[0] < pairs[1]) & (
                    self._remove_backgrounds(correlations.ravel()[hits], *pairs) >= threshold
                )
                # A sample with more links than a group has samples belongs to a larger cluster.
                link_counts = np.bincount(offsets[0, is_linked], minlength=len(chunk))
                is_linked &= link_counts[offsets[0]] < MAX_GROUP_SIZE
                pair_chunks.append(pairs[:, is_linked])
        return np.concatenate(pair_chunks, axis=1)

    def merge_groups(self, groups: IntArray, pairs: IntArray, min_linkage: float) -> None:
        """Merge the `groups` of `pairs` in place, in descending order of correlation.

        A merge is skipped if the group would be too large, or if the mean correlation between
        the two groups is below `min_linkage`, which prevents chaining.
        """
        rows_by_group: dict[int, list[int]] = defaultdict(list)
        for row, group in enumerate(groups.tolist()):
            rows_by_group[group].append(row)
        order = np.argsort(-self._compute_correlations(pairs), kind="stable")
        for first, second in pairs[:, order].T.tolist():
            if groups[first] == groups[second]:
                continue
            target, source = rows_by_group[groups[first]], rows_by_group[groups[second]]
            if len(target) + len(source) > self._max_sizes[self._classes[first]]:
                continue
            if min_linkage > -1 and len(target) + len(source) > 2:
                correlations = self._directions[target] @ self._directions[source].T
                indices = np.array(target)[:, None], np.array(source)
                if self._remove_backgrounds(correlations, *indices).mean() < min_linkage:
                    continue
            groups[source] = groups[first]
            target += source


def _whiten_leading_components(scores: FloatArray, rank: int) -> FloatArray:
    """Shrink the first `rank` principal components to the variance of the next one.

    This stops batches and correlated features from dominating. Returns rows of unit norm.
    """
    is_wide = scores.shape[0] < scores.shape[1]
    variances, axes = np.linalg.eigh(scores @ scores.T if is_wide else scores.T @ scores)
    variances = variances.clip(1e-12)
    # The last components may be rounding errors, which must not set the common variance.
    rank = max(0, min(rank, int((variances > 1e-4 * variances[-1]).sum()) * 3 // 4))
    factors = np.sqrt(np.minimum(1, variances[-1 - rank] / variances))
    whitened = axes * (np.sqrt(variances) * factors) if is_wide else scores @ (axes * factors)
    return np.asarray(whitened / np.sqrt(np.vecdot(whitened, whitened)).clip(1e-3)[:, None])


def _count_correlations(correlations: FloatArray) -> IntArray:
    bins = ((correlations + 1) * (_BIN_COUNT / 2)).astype(np.intp)
    return np.bincount(np.minimum(bins, _BIN_COUNT - 1), minlength=_BIN_COUNT)


def split_by_code(codes: IntArray) -> list[IntArray]:
    """Return the indices of each value of `codes`, which are consecutive integers from 0."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def _subsample_rows(rows: IntArray) -> IntArray:
    return rows[:: max(1, -(-len(rows) // MAX_REFERENCE_COUNT))]


def _split_into_chunks(rows: IntArray, column_count: int) -> Iterator[IntArray]:
    chunk_size = max(1, _CHUNK_ELEMENT_COUNT // column_count)
    return (rows[start : start + chunk_size] for start in range(0, len(rows), chunk_size))
