import pytest

import gingham
from gingham.backends.numpy import NumpyBackend
from gingham.interfaces import Context, Selector
from gingham.registry import resolve_method
from support.selection import NON_DERIVING_SELECTORS, make_marker_data, select_without_evaluation


@pytest.mark.parametrize("method", NON_DERIVING_SELECTORS)
def test_selector_recovers_planted_markers(method):
    values, labels, markers = make_marker_data((40, 40), feature_count=150, effect=2)
    result = gingham.select(values, labels, method, test=None, evaluate={"sizes": [4, 8]})
    # A single tree stops splitting when its leaves are pure, so it uses fewer markers.
    expected_count = 2 if method == "decision-tree" else 4
    assert len(set(result.features[:expected_count]) & set(markers)) == expected_count
    assert result.performance["balanced_accuracy"] > 0.85


@pytest.mark.parametrize("method", NON_DERIVING_SELECTORS)
def test_rank_returns_the_same_panel_as_select(method):
    values, labels, _ = make_marker_data()
    selector = resolve_method(Selector, method, size=5)
    order = selector.rank(gingham.Matrix(values), labels, Context(NumpyBackend()))
    assert order.tolist() == select_without_evaluation(values, labels, selector).features.tolist()


def test_requested_sizes_up_to_the_feature_count_override_the_stopping_rule():
    values, labels, _ = make_marker_data(feature_count=12)

    def evaluate_first_size(sizes):
        result = gingham.select(values, labels, "cfs", evaluate={"sizes": sizes}, test=None)
        return {key: curve[0] for key, curve in result.size_curve.items() if key != "times_chosen"}

    assert evaluate_first_size([9, 12]) == evaluate_first_size([9, 11])
