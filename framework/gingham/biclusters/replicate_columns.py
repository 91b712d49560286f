"""The inference of `groups` for a matrix whose columns have undeclared replicates."""

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.backends.thread_pools import limit_blas_threads
from gingham.data.matrix import Matrix
from gingham.data.replicates import (
    compute_normal_scores,
    describe_groups,
    find_replicates,
    name_groups,
)

_MIN_ROWS = 30
_MIN_GROUP_COUNT = 6  # Fewer groups are the conditions of an experiment, such as 3 + 3.
_MAX_MEDIAN_GROUP_SIZE = 8  # Larger groups are subtypes, as in a checkerboard.
_MIN_REPLICATED_FRACTION = 0.1  # A few close pairs occur in any large cohort, and are negligible.
_MAX_CENTRAL_SCORE, _MIN_CENTRAL_SLOPE = 0.8, 0.3
_MIN_CLOSER_FRACTION = 0.4  # Independent columns have 0.5 without ties, and less with them.
_MIN_ISOLATION, _MAX_ISOLATION_COLUMNS = 0.25, 200


def infer_column_groups(matrix: Matrix, notes: list[str]) -> list[str] | None:
    """Return a group name for each column if the columns have replicates, and otherwise None.

    Correlated columns are also what a bicluster consists of, so the groups of `find_replicates`
    must meet more conditions: they are small, their columns agree in most rows and not only in a
    module, and they are isolated, unlike the related conditions of a time course or a compendium.

    Parameters
    ----------
    matrix : Matrix of shape (feature_count, sample_count)
        The preprocessed matrix. A sparse one is not examined.
    notes : list of str
        Receives the groups.

    Returns
    -------
    list of str or None
    """
    if matrix.is_sparse or matrix.shape[0] < _MIN_ROWS or matrix.shape[1] <= _MIN_GROUP_COUNT:
        return None
    annotations = matrix.column_annotations
    with limit_blas_threads():
        classes, batches = (
            np.unique(annotations[key], return_inverse=True)[1] if key in annotations else None
            for key in ("labels", "batches")
        )
        groups = find_replicates(matrix, 1, classes, batches)
        sizes = np.bincount(groups)
        if (
            len(sizes) < _MIN_GROUP_COUNT
            or (sizes[groups] > 1).mean() < _MIN_REPLICATED_FRACTION
            or np.median(sizes[groups]) > _MAX_MEDIAN_GROUP_SIZE
        ):
            return None
        scores, _, _ = compute_normal_scores(matrix, sample_axis=1)
        if (
            _compute_closer_fraction(scores, groups) < _MIN_CLOSER_FRACTION
            or _compute_central_slope(scores, groups) < _MIN_CENTRAL_SLOPE
            or _compute_isolation(scores, groups) < _MIN_ISOLATION
        ):
            return None
    notes.append(
        f"{describe_groups(groups, matrix.column_names, 'columns')} Each group is averaged, "
        "because replicates would form biclusters by themselves; groups: none disables this."
    )
    return name_groups(groups, matrix.column_names)


def _compute_closer_fraction(scores: FloatArray, groups: IntArray) -> float:
    """Return the fraction of scores that are strictly closer to a replicate than to another column.

    It is low for biclusters on a constant background, where all columns agree.
    """
    order = np.argsort(groups, kind="stable")
    replicates, others = np.roll(order, 1), np.roll(order, np.bincount(groups).max())
    is_closer = abs(scores[order] - scores[replicates]) < abs(scores[order] - scores[others])
    return float(is_closer[groups[order] == groups[replicates]].mean())


def _compute_central_slope(scores: FloatArray, groups: IntArray) -> float:
    """Regress the mean score of a column's replicates on its central scores.

    The slope is the intraclass correlation for replicates, and 0 for the columns of a bicluster,
    which agree only in their extreme scores. `scores` has one row per column of the matrix.
    """
    sums = np.zeros((groups.max() + 1, scores.shape[1]), scores.dtype)
    np.add.at(sums, groups, scores)
    replicate_counts = np.bincount(groups)[groups, None] - 1
    replicate_means = (sums[groups] - scores) / replicate_counts.clip(1)
    central_scores = scores * ((abs(scores) < _MAX_CENTRAL_SCORE) & (replicate_counts > 0))
    central_counts = np.count_nonzero(central_scores, axis=1).clip(1)
    central_scores -= (central_scores != 0) * (central_scores.sum(axis=1) / central_counts)[:, None]
    sum_of_squares = np.vdot(central_scores, central_scores)
    # Two-valued rows, such as those of a binary matrix, may have no central scores.
    return (
        float(np.vdot(central_scores, replicate_means) / sum_of_squares) if sum_of_squares else 0.0
    )


def _compute_isolation(scores: FloatArray, groups: IntArray) -> float:
    """Return the median of 1 - (distance within the group) / (distance to the nearest other group).

    The distance is 1 - correlation, and the median is over a subsample of the replicated columns.
    """
    columns = np.flatnonzero(np.bincount(groups)[groups] > 1)
    columns = columns[:: -(-len(columns) // _MAX_ISOLATION_COLUMNS)]
    directions = scores / np.linalg.norm(scores, axis=1, keepdims=True).clip(1e-6)
    distances, is_replicate = (
        1 - directions[columns] @ directions.T,
        groups[columns, None] == groups,
    )
    within_distances = (distances * is_replicate).sum(axis=1) / (is_replicate.sum(axis=1) - 1)
    between_distances = np.where(is_replicate, np.inf, distances).min(axis=1)
    return float(np.median(1 - within_distances / between_distances.clip(1e-6)))
