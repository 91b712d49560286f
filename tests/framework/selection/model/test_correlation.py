"""The features that are correlated with a panel."""

import numpy as np
import pytest

from support.selection import make_marker_data, select_without_evaluation


def test_correlates_lists_strongly_correlated_features():
    values, labels, markers = make_marker_data(effect=2)
    correlated_feature = -values[:, markers[0]] + np.random.default_rng(0).normal(0, 0.3, 40)
    values = np.column_stack([values, correlated_feature])
    result = select_without_evaluation(values, labels, size=5)
    correlates = result.correlates[result.features.tolist().index(markers[0])]
    assert correlates == {
        "60": pytest.approx(np.corrcoef(correlated_feature, values[:, markers[0]])[0, 1], abs=1e-3)
    }
