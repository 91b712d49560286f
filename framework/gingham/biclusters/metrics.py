"""The match scores of Freitas et al. (2011), Definitions 1 and 2."""

from collections.abc import Iterable

import numpy as np

from gingham.biclusters.membership import Membership
from gingham.data.bicluster import Bicluster


def s1(first: Iterable[Bicluster], second: Iterable[Bicluster]) -> float:
    """Compute how well the biclusters of `first` are matched by those of `second`.

    Each bicluster is treated as the set of its rows and columns. The score is the mean, over
    `first`, of the highest Jaccard index with any bicluster of `second` (Freitas et al. 2011,
    Definition 1). It is not symmetric: `s1(truth, result)` is the recovery, and
    `s1(result, truth)` is the relevance.

    Parameters
    ----------
    first : iterable of Bicluster
        The biclusters to be matched, such as a `BiclusterResult` or a planted truth.
    second : iterable of Bicluster
        The biclusters to match them with. Their indices must refer to the same matrix.

    Returns
    -------
    float
        A score from 0 to 1. It is 0 if either argument is empty.

    See Also
    --------
    s2 : Measures containment instead of equality.

    Examples
    --------
    >>> from gingham import Bicluster, s1
    >>> s1([Bicluster([0, 1], [0])], [Bicluster([0, 1], [0, 1])])
    0.75
    """
    return _compute_mean_best_match(list(first), list(second), divide_by_union=True)


def s2(first: Iterable[Bicluster], second: Iterable[Bicluster]) -> float:
    """Compute how well the biclusters of `first` are contained in those of `second`.

    The score is the mean, over `first`, of the highest fraction of a bicluster's rows and columns
    that belong to a single bicluster of `second` (Freitas et al. 2011, Definition 2).

    Parameters
    ----------
    first : iterable of Bicluster
        The biclusters whose containment is measured.
    second : iterable of Bicluster
        The biclusters that may contain them. Their indices must refer to the same matrix.

    Returns
    -------
    float
        A score from 0 to 1. It is 0 if either argument is empty.

    See Also
    --------
    s1 : Also penalizes a match that is too large.

    Examples
    --------
    >>> from gingham import Bicluster, s2
    >>> s2([Bicluster([0, 1], [0])], [Bicluster([0, 1], [0, 1])])
    1.0
    """
    return _compute_mean_best_match(list(first), list(second), divide_by_union=False)


def _compute_mean_best_match(
    first: list[Bicluster], second: list[Bicluster], divide_by_union: bool
) -> float:
    if not first or not second:
        return 0.0
    biclusters, second_indices = first + second, slice(len(first), None)
    rows, columns = (
        Membership([bicluster.rows for bicluster in biclusters]),
        Membership([bicluster.columns for bicluster in biclusters]),
    )
    sizes = rows.sizes + columns.sizes
    best_matches = []
    for index in range(len(first)):
        intersections = rows.count_intersections(
            index, second_indices
        ) + columns.count_intersections(index, second_indices)
        denominators = sizes[index] + divide_by_union * (sizes[second_indices] - intersections)
        best_matches.append((intersections / denominators).max())
    return float(np.mean(best_matches))
