import numpy as np
from scipy import stats

from support.selection import compute_z_scores, make_marker_data, select_without_evaluation


def test_margin_is_the_t_weighted_sum_minus_the_midpoint_of_its_class_means():
    values, labels, _ = make_marker_data((14, 25))
    result = select_without_evaluation(values, labels, "compound-covariate", size=5)
    t = stats.ttest_ind(values[labels == 1], values[labels == 0]).statistic
    assert result.features.tolist() == np.argsort(-abs(t))[:5].tolist()
    sums = compute_z_scores(values)[:, result.features] @ t[result.features]
    midpoint = (sums[labels == 0].mean() + sums[labels == 1].mean()) / 2
    np.testing.assert_allclose(result.margins(values)[:, 1], sums - midpoint, atol=1e-4)
