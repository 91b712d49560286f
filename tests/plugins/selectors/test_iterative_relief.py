import numpy as np
import pytest

import gingham
from support.selection import (
    load_real_dataset,
    make_marker_data,
    make_xor_data,
    select_without_evaluation,
)


def run_reference_iteration(values, labels, groups, weights, kernel_width):
    """Return the feature weights after one undamped iteration, as the paper defines it."""
    scaled, margins = values / np.ptp(values, axis=0), np.zeros(len(weights))
    for row, label, group in zip(scaled, labels, groups, strict=True):
        differences = abs(scaled - row)
        kernel_values = np.exp(-differences @ weights / kernel_width) * (groups != group)
        hits, misses = kernel_values * (labels == label), kernel_values * (labels != label)
        inlier_probability = hits.sum() / kernel_values.sum()
        margins += inlier_probability * (misses / misses.sum() - hits / hits.sum()) @ differences
    return margins.clip(0) / np.linalg.norm(margins.clip(0))


@pytest.mark.parametrize(("class_sizes", "group_size"), [((17, 24), 1), ((14, 14, 14), 2)])
def test_weights_match_the_fixed_point_of_a_reference_implementation(class_sizes, group_size):
    values, labels, _ = make_marker_data(class_sizes, feature_count=25)
    groups, expected = np.arange(len(labels)) // group_size, np.full(25, 0.2)
    for _ in range(40):
        expected = run_reference_iteration(values, labels, groups, expected, 0.5)
    settings = {"kernel_width": 0.5, "tolerance": 1e-6, "rounds": 60, "size": 25}
    result = select_without_evaluation(
        values, labels, "iterative-relief", groups=groups, **settings
    )
    actual = np.clip(result.feature_scores, 0, None)
    np.testing.assert_allclose(actual, expected[result.features], atol=1e-4)


@pytest.mark.parametrize("feature_count", [30, 300])
@pytest.mark.parametrize("seed", range(5))
def test_interacting_markers_are_recovered(seed, feature_count):
    values, labels, markers = make_xor_data(feature_count=feature_count, seed=seed)
    assert set(
        select_without_evaluation(values, labels, "iterative-relief", size=2).features
    ) == set(markers)
    assert not set(select_without_evaluation(values, labels, "t-test", size=2).features) & set(
        markers
    )


@pytest.mark.parametrize("kernel_width", [1e-6, 1e9])
def test_weights_are_finite_for_extreme_kernel_widths(kernel_width):
    result = select_without_evaluation(
        *make_marker_data()[:2], "iterative-relief", kernel_width=kernel_width
    )
    assert np.isfinite(result.feature_scores).all()


def test_selected_genes_are_predictive_on_the_colon_data():
    data = load_real_dataset("colon_alon")
    result = gingham.select(data, "class", "iterative-relief", size=20, test=None)
    assert result.performance["balanced_accuracy"] > 0.75
    assert (
        len(set(result.features) & set(select_without_evaluation(data, "class", size=100).features))
        >= 15
    )
