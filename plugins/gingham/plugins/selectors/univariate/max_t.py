"""Permutation p-values and the step-down max-T adjustment of Westfall and Young."""

import math
from collections.abc import Callable
from itertools import combinations

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.interfaces import Context
from gingham.plugins.selectors.univariate.permutations import PermutationCache, PermutedView
from gingham.plugins.selectors.univariate.views import LabeledView
from gingham.selection import Design, Folds, LabelPermuter

_TIE_TOLERANCE: dict[type, float] = {np.float32: 2e-5, np.float64: 1e-9}


def compute_max_t_p_values(
    fold: Folds,
    score_view: Callable[[LabeledView], FloatArray],
    design: Design,
    permutation_count: int,
    bytes_per_permutation: int,
    context: Context,
) -> FloatArray:
    """Compute per-feature permutation p-values and their step-down max-T adjustment.

    Parameters
    ----------
    fold : Folds
        A single fold that contains all rows.
    score_view : callable
        Maps a view to non-negative scores of shape (labeling_count, feature_count).
    design : Design
        The labels, and the groups, batches and covariates that restrict the permutations.
    permutation_count : int
        The number of random permutations. If an exchangeable two-class design has at
        most this many labelings, all are enumerated instead and the test is exact.
    bytes_per_permutation : int
        The memory that one permutation needs, which determines the batch size.
    context : Context
        Provides the backend, the seed and progress reporting.

    Returns
    -------
    FloatArray of shape (2, feature_count)
        On the host: the unadjusted p-values in row 0 and the max-T p-values in row 1.
    """
    backend, xp = context.backend, fold.xp
    all_labelings = _enumerate_labelings(design, permutation_count)
    # An enumeration includes the labeling with the classes swapped. Its score ties exactly with
    # the observed score, which float32 might miss.
    cache = PermutationCache(fold, np.float32 if all_labelings is None else np.float64)
    permuter = LabelPermuter(design)
    labeling_count = permutation_count if all_labelings is None else len(all_labelings)
    observed_scores = score_view(PermutedView(cache, fold.labels))[0]
    thresholds = xp.where(
        fold.usable_mask[0],
        observed_scores - _TIE_TOLERANCE[cache.dtype] * (observed_scores + 0.01),
        -1,
    )
    ascending_order = xp.argsort(thresholds, kind="stable")
    unusable_indices = xp.flatnonzero(~fold.usable_mask[0])

    def count_exceedances(batch: range) -> tuple[int, IntArray]:
        if all_labelings is None:
            labels = fold.labels[0][permuter.sample_permutations(batch, context.seed, backend)]
        else:
            labels = backend.to_device(all_labelings[batch.start : batch.stop])
        null_scores = score_view(PermutedView(cache, labels))
        null_scores[:, unusable_indices] = 0
        return len(batch), backend.supervised.count_exceedances(
            null_scores, ascending_order, thresholds
        )

    exceedance_counts = xp.zeros((2, fold.feature_count), "q")
    with context.progress("Running max-T permutations", labeling_count) as advance:
        for batch_size, batch_counts in backend.map_batches(
            count_exceedances, labeling_count, bytes_per_permutation
        ):
            exceedance_counts += batch_counts
            advance(batch_size)
    # An enumeration already contains the observed labeling; a random sample needs it added.
    pseudocount = all_labelings is None
    p_values = (backend.to_host(exceedance_counts) + pseudocount) / (labeling_count + pseudocount)
    descending_order = backend.to_host(ascending_order)[::-1]
    p_values[1, descending_order] = np.maximum.accumulate(p_values[1, descending_order])
    return p_values


def _enumerate_labelings(design: Design, max_count: int) -> IntArray | None:
    """Return all two-class labelings, of shape (labeling_count, row_count).

    Return None if there are more than `max_count`, or if the design is not exchangeable or has more
    than two classes.
    """
    row_count, second_class_size = len(design.labels), int(design.labels.sum())
    is_enumerable = len(design.class_names) == 2 and design.is_exchangeable
    if not is_enumerable or math.comb(row_count, second_class_size) > max_count:
        return None
    second_class_rows = np.array(list(combinations(range(row_count), second_class_size)))
    labels = np.zeros((len(second_class_rows), row_count), np.int8)
    np.put_along_axis(labels, second_class_rows, 1, axis=1)
    return labels
