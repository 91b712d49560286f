import numpy as np
import pytest

from support.selection import make_marker_data, select_without_evaluation


@pytest.mark.parametrize("class_sizes", [(17, 24), (14, 14, 14), (70, 71)])
def test_relieff_matches_skrebate(class_sizes):
    skrebate = pytest.importorskip("skrebate")
    values, labels, _ = make_marker_data(class_sizes, feature_count=70)
    expected = skrebate.ReliefF(n_neighbors=6).fit(values, labels).feature_importances_
    result = select_without_evaluation(values, labels, "relieff", neighbors=6, size=70)
    np.testing.assert_allclose(result.feature_scores, expected[result.features], atol=1e-6)


def test_relieff_recovers_interacting_features():
    values = np.random.default_rng(0).normal(size=(200, 15))
    labels = values[:, 3] * values[:, 9] > 0
    assert set(select_without_evaluation(values, labels, "relieff", size=2).features) == {3, 9}
