"""Validation, default scoring and merging of the biclusters that a method returns."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gingham.biclusters.merge import merge_overlapping
from gingham.biclusters.scoring.dense import Scorer, scorer_for
from gingham.data.bicluster import Bicluster
from gingham.data.matrix import Matrix
from gingham.errors import PluginError, format_value
from gingham.interfaces import Biclusterer, Context


def findings(method: Biclusterer, matrix: Matrix, context: Context) -> list[Bicluster]:
    """Run a biclusterer on one matrix, and validate, score and sort its output.

    A bicluster without a score has the default score. Biclusters that are empty, or that score
    minus infinity, are dropped.

    Parameters
    ----------
    method : Biclusterer
        The method whose `find` is called.
    matrix : Matrix
        The matrix to search.
    context : Context
        The backend and the random seed.

    Returns
    -------
    list of Bicluster
        The scored biclusters, best first.

    Raises
    ------
    PluginError
        If `find` returns anything but valid biclusters of `matrix`.
    """
    biclusters = _validate_output(method, method.find(matrix, context), matrix.shape)
    if any(np.isnan(bicluster.score) for bicluster in biclusters):
        biclusters = _fill_missing_scores(biclusters, scorer_for(matrix, context.backend))
    return sorted(
        (bicluster for bicluster in biclusters if bicluster.score > -np.inf),
        key=lambda candidate: -candidate.score,
    )


def merged(
    candidates: Iterable[Bicluster], matrix: Matrix, context: Context, max_overlap: float = 0.5
) -> list[Bicluster]:
    """Assign the default score to candidate biclusters, and remove the redundant ones.

    Call this at the end of a `find` that can reach the same bicluster several times.

    Parameters
    ----------
    candidates : iterable of Bicluster
        Their scores are replaced, and empty candidates are dropped.
    matrix : Matrix
        The matrix that was searched.
    context : Context
        Provides the backend.
    max_overlap : float, default 0.5
        The maximum total overlap of a bicluster with better ones; see `merge_overlapping`.

    Returns
    -------
    list of Bicluster
        The scored, nonredundant biclusters, best first.
    """
    unscored = [
        replace(candidate, score=np.nan) for candidate in candidates if min(candidate.shape)
    ]
    if not unscored:
        return []
    scorer = scorer_for(matrix, context.backend)
    return merge_overlapping(_fill_missing_scores(unscored, scorer), max_overlap, scorer)


def _fill_missing_scores(biclusters: list[Bicluster], scorer: Scorer) -> list[Bicluster]:
    unscored = [bicluster for bicluster in biclusters if np.isnan(bicluster.score)]
    scores = iter(scorer.score_biclusters(unscored).tolist())
    return [
        replace(bicluster, score=next(scores)) if np.isnan(bicluster.score) else bicluster
        for bicluster in biclusters
    ]


def _validate_output(
    method: Biclusterer, output: object, shape: tuple[int, ...]
) -> list[Bicluster]:
    """Check the return value of `method.find`, and return its nonempty biclusters."""
    biclusters = list(output) if isinstance(output, Iterable) else None
    invalid_items = [item for item in biclusters or () if not isinstance(item, Bicluster)]
    if biclusters is None or invalid_items:
        description = (
            f"{format_value(invalid_items[0])} as a bicluster"
            if invalid_items
            else format_value(output)
        )
        raise PluginError(
            f"{method.name} returned {description}; find must return a list of "
            "gingham.Bicluster(rows, columns)"
        )
    biclusters = [item for item in biclusters if min(item.shape)]
    for mismatch in filter(None, (item.describe_shape_mismatch(shape) for item in biclusters)):
        raise PluginError(f"{method.name} returned a bicluster with {mismatch}")
    if any(item.score == np.inf for item in biclusters):
        raise PluginError(
            f"{method.name} returned an infinite score; set a finite score, or omit the score"
        )
    return biclusters
