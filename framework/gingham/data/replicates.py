"""The detection of undeclared replicates: samples that measure the same subject.

The mixture of `PairModel` is fitted first to the pairs that the sample names or the row order
suggest, and then to all pairs. Names and order only propose pairs; the values always decide.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.data.matrix import Matrix
from gingham.data.pair_model import (
    MAX_GROUP_SIZE,
    MAX_REFERENCE_COUNT,
    USUAL_MAX_GROUP_SIZE,
    MixtureFit,
    PairModel,
    split_by_code,
)
from gingham.errors import format_names, format_value

_MIN_FEATURES, _MAX_FEATURES = 3, 256
# Log-likelihood ratios that accept a fit. A suggested set of pairs is the best of about twenty.
_MIN_GAIN, _MIN_SUGGESTED_GAIN = 3.0, 8.0
_DECISIVE_GAIN_PER_SAMPLE, _MIN_LOCAL_GAIN_FRACTION = 0.5, 0.15
_BACKGROUND_MARGIN = 0.2  # The approximate standard error of a background, times sqrt(dimension).
_MIN_LINKAGE_FRACTION = 0.4  # Of the intraclass correlation, between two groups that are merged.
_NAME_TOKEN = re.compile(r"\d+|[^\W\d_]+")


def find_replicates(
    matrix: Matrix,
    sample_axis: int = 0,
    classes: IntArray | None = None,
    batches: IntArray | None = None,
    known_groups: IntArray | None = None,
) -> IntArray:
    """Group the samples that appear to be replicates of one subject.

    At most 256 evenly spaced features are read, and memory is linear in the number of samples. A
    group has at most 24 samples, and at most a quarter of its class if that is more than 6.

    Parameters
    ----------
    matrix : Matrix
        A dense matrix, which may have missing values.
    sample_axis : int
        0 if the samples are the rows, and 1 if they are the columns.
    classes : IntArray of shape (sample_count,), optional
        Consecutive codes from 0. Only samples of one class are linked, and the class means are
        removed first, so that a difference between classes is no evidence of replicates.
    batches : IntArray of shape (sample_count,), optional
        Consecutive codes from 0. The batch means are removed first.
    known_groups : IntArray of shape (sample_count,), optional
        Consecutive codes of groups that are kept, and may be joined. Their pairs are no
        evidence of further replicates.

    Returns
    -------
    IntArray of shape (sample_count,)
        The group of each sample, as consecutive codes from 0.
    """
    sample_count = matrix.shape[sample_axis]
    groups = np.arange(sample_count)
    known_groups = groups.copy() if known_groups is None else known_groups
    scores, is_observed, tie_probability = compute_normal_scores(matrix, sample_axis)
    if scores.shape[1] < _MIN_FEATURES or sample_count < 4:
        return known_groups
    classes = np.zeros(sample_count, np.intp) if classes is None else classes
    for codes in (classes,) if batches is None else (classes, batches):
        for rows in split_by_code(codes):
            means = scores[rows].sum(axis=0) / is_observed[rows].sum(axis=0).clip(1)
            scores[rows] -= means * is_observed[rows]
    suggestions = [
        pairs[:, (classes[pairs[0]] == classes[pairs[1]]) & np.not_equal(*known_groups[pairs])]
        for pairs in _suggest_pairs(matrix.column_names if sample_axis else matrix.row_names)
    ]

    def fit_model(max_group_size: int, background_margin: float) -> _ModelFit:
        model = PairModel(
            scores, is_observed, classes, tie_probability, max_group_size, background_margin
        )
        return _ModelFit(
            model, *model.fit_suggestions(suggestions), model.fit_all_pairs(known_groups)
        )

    # Dense regions of data without replicates also have a moderate gain. Unlike that of replicates,
    # it almost vanishes if the backgrounds are estimated from closer neighbors.
    fit = fit_model(MAX_GROUP_SIZE, _BACKGROUND_MARGIN)
    if _MIN_GAIN < fit.gain < _DECISIVE_GAIN_PER_SAMPLE * min(sample_count, MAX_REFERENCE_COUNT):
        local_fit = fit_model(USUAL_MAX_GROUP_SIZE, 0)
        if local_fit.gain < _MIN_LOCAL_GAIN_FRACTION * fit.gain:
            fit = local_fit

    model, suggested_gain, suggested_pairs, mixture = fit
    if suggested_gain > _MIN_SUGGESTED_GAIN:
        model.merge_groups(groups, suggested_pairs, -1)
        mixture = model.fit_all_pairs(join_partitions(groups, known_groups))
    if mixture.gain > _MIN_GAIN and mixture.threshold <= 1:
        min_linkage = _MIN_LINKAGE_FRACTION * mixture.intraclass_correlation
        model.merge_groups(groups, model.find_pairs(mixture.threshold), min_linkage)
    return join_partitions(groups, known_groups)


def join_partitions(first: IntArray, second: IntArray) -> IntArray:
    """Return the finest partition that divides no subset of `first` or `second`.

    All three are codes of shape (sample_count,). The result is in order of first appearance.
    """
    components = np.arange(len(first))
    while True:
        previous = components
        for codes in (first, second):
            minima = np.full(codes.max() + 1, len(codes))
            np.minimum.at(minima, codes, components)
            components = minima[codes]
        if (components == previous).all():
            return np.unique(components, return_inverse=True)[1]


def name_groups(groups: IntArray, sample_names: Sequence[str]) -> list[str]:
    """Return the name of each sample's group: that of its first sample in `sample_names`."""
    _, first_indices, codes = np.unique(groups, return_index=True, return_inverse=True)
    return [sample_names[index] for index in first_indices[codes]]


def describe_groups(groups: IntArray, sample_names: Sequence[str], sample_noun: str) -> str:
    """Return a sentence that counts the groups of several samples, and lists the first three."""
    replicate_sets = [rows for rows in split_by_code(groups) if len(rows) > 1]
    examples = "; ".join(
        format_names((format_value(sample_names[row]) for row in rows), 4)
        for rows in replicate_sets[:3]
    )
    return (
        f"{sum(map(len, replicate_sets))} {sample_noun} appear to be replicates, in "
        f"{len(replicate_sets)} group(s): {examples}{'; and others' * (len(replicate_sets) > 3)}."
    )


class _ModelFit(NamedTuple):
    model: PairModel
    suggested_gain: float
    suggested_pairs: IntArray
    mixture: MixtureFit
    """The fit to all pairs."""

    @property
    def gain(self) -> float:
        return max(self.suggested_gain, self.mixture.gain)


def compute_normal_scores(matrix: Matrix, sample_axis: int) -> tuple[FloatArray, BoolArray, float]:
    """Replace evenly spaced features with the normal quantiles of their mid-ranks.

    The scores depend neither on a feature's scale nor on a monotonic transform of it.

    Parameters
    ----------
    matrix : Matrix
        A dense matrix.
    sample_axis : int
        0 if the samples are the rows, and 1 if they are the columns.

    Returns
    -------
    scores : FloatArray of shape (sample_count, varying_count)
        Constant features are omitted, and missing values are 0.
    is_observed : BoolArray of shape (sample_count, varying_count)
    tie_probability : float
        The probability that two samples have equal scores, if the features are independent.
    """
    feature_count = matrix.shape[1 - sample_axis]
    features = np.linspace(0, feature_count - 1, min(feature_count, _MAX_FEATURES)).astype(np.intp)
    values = (
        matrix.get_submatrix(features) if sample_axis else matrix.get_submatrix(columns=features).T
    )
    level_count = min(2 * values.shape[1], 2048)
    levels = (np.arange(0.5, level_count) / level_count).tolist()
    quantiles = np.array(list(map(NormalDist().inv_cdf, levels)), np.float32)
    is_observed, scores = ~np.isnan(values), np.zeros(values.shape, np.float32)
    is_varying, tie_probability = np.zeros(len(values), bool), 1.0
    for index, observed_mask in enumerate(is_observed):
        order = np.argsort(values[index])[: (count := np.count_nonzero(observed_mask))]
        sorted_values = values[index, order]
        if not count or sorted_values[0] == sorted_values[-1]:
            continue
        bounds = np.flatnonzero(
            np.concatenate([[True], sorted_values[1:] != sorted_values[:-1], [True]])
        )
        tie_counts = bounds[1:] - bounds[:-1]
        level_indices = (bounds[1:] + bounds[:-1]) * level_count // (2 * count)
        scores[index, order] = quantiles[level_indices].repeat(tie_counts)
        is_varying[index] = True
        tie_probability *= float(tie_counts @ tie_counts) / count**2
    return scores[is_varying].T.copy(), is_observed[is_varying].T, tie_probability


def _suggest_pairs(names: Sequence[str]) -> Iterator[IntArray]:
    """Yield the sets of pairs that common layouts would make replicates, of shape (2, pair_count).

    The layouts are adjacent rows, runs of equal length, repeated series of all subjects, and names
    that differ in one token, such as P0_rep1 and P0_rep2, or in the last character.
    """
    rows = np.arange(1, len(names))
    yield np.stack([rows - 1, rows])
    for count in range(2, 7):
        yield np.stack([rows - 1, rows])[:, rows % count > 0]
        if len(names) % count == 0 and (lag := len(names) // count) > 1:
            yield np.stack([rows - lag, rows])[:, rows >= lag]
    tokens = [tuple(_NAME_TOKEN.findall(name)) for name in names]
    stem_lists: list[Sequence[object]] = [[name[:-1] for name in names]]
    for index in range(min(max(map(len, tokens)), 4)):
        stem_lists.append([name[:index] + name[index + 1 :] for name in tokens])
    stem_lists += [[name[:stop] for name in tokens] for stop in (-2, -1, 1, 2)]
    for stems in dict.fromkeys(map(tuple, stem_lists)):
        rows_by_stem = defaultdict(list)
        for row, stem in enumerate(stems):
            rows_by_stem[stem].append(row)
        groups = [group for group in rows_by_stem.values() if len(group) <= MAX_GROUP_SIZE]
        if pairs := [pair for group in groups for pair in combinations(group, 2)]:
            yield np.array(pairs).T
