"""Dispatch to whichever of `reduce`, `rank_folds` and `rank` a selector implements."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gingham.backends import IntArray
from gingham.data.device import to_numpy
from gingham.data.matrix import Matrix
from gingham.errors import PluginError, format_value
from gingham.folds.batch import Folds
from gingham.folds.ranking import Ranking
from gingham.interfaces import Context, Selector
from gingham.interfaces.stages import Ranked
from gingham.registry.error_attribution import is_third_party


def reduced(selector: Selector, folds: Folds, depth: int, context: Context) -> Iterable[Ranked]:
    """Run any selector on `folds`, including one that derives new features.

    Parameters
    ----------
    selector : Selector
    folds : Folds
    depth : int
        The maximum number of features to rank in each fold.
    context : Context

    Returns
    -------
    iterable of Ranked
        Disjoint subsets of `folds` with their rankings. If the selector derives features, the
        rankings refer to those. Otherwise one item covers all folds.
    """
    depth = min(depth, folds.feature_count)
    if (ranked_batches := selector.reduce(folds, depth, context)) is not None:
        return ranked_batches
    return [Ranked(np.arange(len(folds)), folds, ranking_of(selector, folds, depth, context), [])]


def ranking_of(selector: Selector, folds: Folds, depth: int, context: Context) -> Ranking:
    """Rank the existing features of `folds` with `selector.rank_folds`, or else `selector.rank`.

    Parameters
    ----------
    selector : Selector
        A selector that does not derive features.
    folds : Folds
    depth : int
        The maximum number of features to rank in each fold.
    context : Context

    Returns
    -------
    Ranking
        One row for each fold, on the device.

    Raises
    ------
    PluginError
        If the selector returns an invalid ranking.
    """
    depth = min(depth, folds.max_usable_count)
    if (ranking := selector.rank_folds(folds, depth, context)) is None:
        ranking = _rank_folds_separately(selector, folds, depth, context)
    elif is_third_party(type(selector)):  # The kernels that use the ranking check no bounds.
        _check_ranking(ranking, folds, f"{selector.name}.rank_folds")
    return ranking.limit_lengths(depth)


def _check_ranking(ranking: object, folds: Folds, source: str) -> None:
    if not isinstance(ranking, Ranking) or len(ranking.features) != len(folds):
        raise PluginError(
            f"{source} returned {format_value(ranking)}; it should return a Ranking of all "
            f"{len(folds)} folds, such as Ranking.by_score(folds, scores, depth)"
        )
    for panel in ranking.to_host(folds.backend).list_panels(folds.feature_count):
        _validate_indices(panel, folds.feature_count, source)


def _rank_folds_separately(
    selector: Selector, folds: Folds, top_k: int, context: Context
) -> Ranking:
    """Call `selector.rank` on a copy of each fold's training rows and usable features."""
    to_host, names, orders = folds.backend.to_host, folds.samples.feature_names, []
    if not selector.accepts_missing:
        folds = folds.impute_missing(folds.compute_mean_and_sd()[0])
    for index, (rows, labels, is_usable) in enumerate(
        zip(*map(to_host, (folds.row_indices, folds.labels, folds.usable_mask)), strict=True)
    ):
        features = np.flatnonzero(is_usable)
        if not len(features):
            orders.append(features)
            continue
        training_matrix = Matrix(
            to_host(
                folds[index : index + 1].gather_training_values(
                    folds.backend.to_device(features[None])
                )
            )[0],
            column_names=[names[feature] for feature in features.tolist()],
            row_annotations={"groups": list(map(str, folds.samples.units[rows].tolist()))},
        )
        order = selector.rank(training_matrix, labels.copy(), context)
        orders.append(
            features[_validate_indices(order, len(features), f"{selector.name}.rank")[:top_k]]
        )
    return Ranking.from_lists(folds, orders)


def _validate_indices(raw_value: Any, feature_count: int, source: str) -> IntArray:
    """Return `raw_value` as distinct feature indices. `source` is the method that returned it."""
    order = to_numpy(raw_value)
    if order.ndim == 1 and not len(order):
        return order.astype(np.intp)
    is_valid = order.ndim == 1 and order.dtype.kind in "iu" and len(set(order)) == len(order)
    if not (is_valid and order.min() >= 0 and order.max() < feature_count):
        raise PluginError(
            f"{source} should return distinct indices from 0 to {feature_count - 1}, best first, "
            f"not {format_value(raw_value)}"
        )
    return order
