import numpy as np
import pytest
from scipy import stats
from sklearn.feature_selection import f_classif
from sklearn.metrics import normalized_mutual_info_score

from support.selection import make_marker_data, select_without_evaluation


@pytest.mark.parametrize("decimals", [0, 9])
def test_cfs_stops_at_the_highest_merit_of_a_reference_search(decimals):
    values, labels, _ = make_marker_data((30, 30), feature_count=12)
    values = values.round(decimals)
    # Sort by F statistic, so that both searches break ties in the same order.
    values = values[:, np.argsort(-f_classif(values, labels)[0])]
    binned = ((stats.rankdata(values, axis=0) - 0.5) * 3 // 60).astype(int).T
    relevance = np.array([normalized_mutual_info_score(labels, feature) for feature in binned])
    redundancy = np.array(
        [[normalized_mutual_info_score(first, second) for first in binned] for second in binned]
    )

    def compute_merit(subset):
        return relevance[subset].sum() / np.sqrt(redundancy[np.ix_(subset, subset)].sum())

    order = []
    while len(order) < 12:
        order.append(
            max(
                set(range(12)) - set(order),
                key=lambda feature: compute_merit([*order, feature]).round(9),
            )
        )
    best_subset = max((order[:size] for size in range(1, 13)), key=compute_merit)
    assert select_without_evaluation(values, labels, "cfs").features.tolist() == best_subset
    assert select_without_evaluation(values, labels, "cfs", size=9).features.tolist() == order[:9]
