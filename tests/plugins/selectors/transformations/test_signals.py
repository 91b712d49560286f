"""Fourier and wavelet features, compared with explicit bases and PyWavelets."""

import numpy as np
import pytest
import pywt

import gingham
from support.selection import make_marker_data, normalize_columns, select_without_evaluation


@pytest.mark.parametrize("feature_count", [37, 64])
def test_fourier_features_are_sines_and_cosines_ordered_by_variance(feature_count):
    values, labels, _ = make_marker_data(feature_count=feature_count)
    result = select_without_evaluation(values, labels, "fourier", size=feature_count)
    angles = 2 * np.pi * np.arange(feature_count) / feature_count
    waves = [getattr(np, name[:3])(int(name[3:]) * angles) for name in result.feature_names]
    basis = normalize_columns(np.array(waves).T)
    assert basis.shape == (feature_count, feature_count)
    np.testing.assert_allclose(result.derived.loadings, basis, atol=1e-12)
    np.testing.assert_allclose(result.derived.values, (values - values.mean(0)) @ basis, atol=1e-9)
    assert (np.diff(result.derived.values.var(axis=0)) <= 0).all()


def test_wavelet_feature_names_match_the_pywavelets_layout():
    values, labels, _ = make_marker_data(feature_count=96)
    result = select_without_evaluation(values, labels, "wavelet", size=96, wavelet="sym3", levels=3)
    coefficients = pywt.wavedec(values - values.mean(axis=0), "sym3", "periodization", 3)
    by_level = dict(zip(["a3", "d3", "d2", "d1"], coefficients, strict=True))
    parsed_names = [name.split("_") for name in result.feature_names]
    expected = np.array([by_level[level][:, int(index)] for level, index in parsed_names]).T
    np.testing.assert_allclose(result.derived.values, expected, atol=1e-9)


def test_non_orthogonal_wavelet_raises():
    with pytest.raises(gingham.GinghamError, match=r"unknown orthogonal wavelet 'bior2\.2'"):
        select_without_evaluation(*make_marker_data()[:2], "wavelet", wavelet="bior2.2")
