"""Smoothing and baseline subtraction, against references."""

import numpy as np
import pytest
from scipy import signal

from support.spectra import (
    create_step,
)


@pytest.mark.parametrize(("half_window", "degree"), [(10, 3), (1, 0), (2, 4), (40, 2)])
@pytest.mark.parametrize("point_count", [81, 2500])
def test_smooth_matches_scipy_savgol_filter(half_window, degree, point_count):
    values = np.random.default_rng(0).normal(size=(3, point_count))
    smoothed = create_step("smooth", half_window=half_window, degree=degree).transform(values, {})
    expected = signal.savgol_filter(values, 2 * half_window + 1, degree)
    np.testing.assert_allclose(smoothed, expected, atol=1e-10)


@pytest.mark.parametrize("half_window", [1, 2, 7, 100])
def test_snip_matches_reference_formula(half_window):
    values = np.random.default_rng(0).exponential(size=(3, 201))
    baseline = values.copy()
    for k in range(half_window, 0, -1):
        baseline[:, k:-k] = np.minimum(
            baseline[:, k:-k], (baseline[:, : -2 * k] + baseline[:, 2 * k :]) / 2
        )
    corrected = create_step("subtract-baseline", half_window=half_window).transform(values, {})
    np.testing.assert_allclose(corrected, values - baseline, atol=1e-6)
    assert corrected.min() == 0


@pytest.mark.parametrize("using", ["snip", "top-hat"])
def test_sloped_baseline_is_removed_and_peak_preserved(using):
    x = np.arange(1000)
    peak = 50 * np.exp(-0.5 * ((x - 400) / 8) ** 2)
    corrected = create_step("subtract-baseline", using=using).transform(
        (peak + 90 - x / 100)[None], {}
    )
    np.testing.assert_allclose(corrected[0], peak, atol=1.01)
