import numpy as np
import pytest
from sklearn.feature_selection import RFE
from sklearn.svm import SVC

from support.selection import compute_z_scores, make_marker_data, select_without_evaluation


@pytest.mark.parametrize("step", [1, 7])
@pytest.mark.parametrize("balanced", [False, True])
def test_svm_rfe_matches_scikit_learn(step, balanced):
    values, labels, _ = make_marker_data((14, 22), feature_count=90, effect=1)
    svm = SVC(kernel="linear", tol=1e-9, class_weight="balanced" if balanced else None)
    ranks = (
        RFE(svm, n_features_to_select=1, step=step).fit(compute_z_scores(values), labels).ranking_
    )
    result = select_without_evaluation(
        values, labels, "svm-rfe", step=step, tolerance=1e-9, balanced=balanced, size=90
    )
    assert (np.diff(ranks[result.features]) >= 0).all()


def test_single_steps_with_the_low_weight_cache_match_scikit_learn():
    values, labels, _ = make_marker_data((9, 11), feature_count=2300)
    remaining, standardized = list(range(2300)), compute_z_scores(values)
    for _ in range(700):
        weights = SVC(kernel="linear", tol=1e-9).fit(standardized[:, remaining], labels).coef_[0]
        del remaining[abs(weights).argmin()]
    result = select_without_evaluation(
        values, labels, "svm-rfe", step=1, tolerance=1e-9, balanced=False, size=1600
    )
    assert sorted(result.features) == remaining
