"""The confidence intervals of the performance metrics."""

import numpy as np
import pytest
from scipy import stats

import gingham
from gingham.selection.outcomes.intervals import compute_wilson_interval
from gingham.selection.outcomes.metrics import compute_performance
from support.selection import make_marker_data


@pytest.mark.parametrize(
    ("success_count", "trial_count"), [(17, 23), (0, 10), (10, 10), (1, 2), (3, 1000)]
)
def test_wilson_interval_matches_scipy_at_integer_counts(success_count, trial_count):
    expected = stats.binomtest(success_count, trial_count).proportion_ci(method="wilson")
    actual = compute_wilson_interval(success_count / trial_count, trial_count)
    np.testing.assert_allclose(actual, expected, atol=1e-15)


def test_wilson_interval_interpolates_at_fractional_sample_sizes():
    lows, highs = compute_wilson_interval(0.75, np.array([11, 11.5, 12]))
    assert lows[0] < lows[1] < lows[2] < 0.75 < highs[2] < highs[1] < highs[0]


@pytest.mark.parametrize("effect", [0, 1])
def test_intervals_cover_the_final_panel_performance_on_new_samples(effect):
    coverage = []
    for seed in range(40):
        values, labels, _ = make_marker_data(
            (520, 520), feature_count=100, marker_count=8, effect=effect, seed=seed
        )
        result = gingham.select(values[:40], labels[:40], test=None)
        true_metrics = compute_performance(labels[40:], result.margins(values[40:]))
        limits = result.intervals
        coverage.append(
            [limits[name][0] <= true_metrics[name] <= limits[name][1] for name in true_metrics]
        )
    assert np.mean(coverage, axis=0).min() >= 0.9
