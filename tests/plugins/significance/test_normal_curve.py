"""The normal-curve test of Abdullahi and Coenen."""

import numpy as np
import pytest

import gingham
from gingham import GinghamError
from support.bands import make_noise_matrix


def test_normal_curve_passes_noise_and_warns_in_summary():
    result = gingham.band(make_noise_matrix(100, 100, 0.1), "bpm", test="normal-curve")
    curve = result.details["normal_curve"]
    assert (curve["mean"], curve["sd"]) == pytest.approx((0.530, 0.008), abs=0.003)
    assert result.z_score == pytest.approx((curve["mean"] - result.scores["gbs"]) / curve["sd"])
    assert (result.test.verdicts, result.test.corrected) == ({"1 SD": True, "2 SD": True}, False)
    assert "bands found in noise can be significant too" in result.summary()


def test_bank_selects_size_and_cycles_densities():
    test = {"method": "normal-curve", "size": "bank", "density": "ranged"}
    result = gingham.band(make_noise_matrix(120, 170, 0.66), "bpm", test=test)
    assert "141 x 141 at density 0.1, 0.2, 0.3, 0.4, 0.5" in result.test.description
    mean_by_density = np.reshape(result.test.null_scores, (20, 5)).mean(axis=0)
    assert mean_by_density == pytest.approx(1 / (2 - np.arange(1, 6) / 10), abs=0.01)
    assert result.test.verdicts == {"1 SD": False, "2 SD": False}


def test_normal_curve_rejects_biclusterer():
    with pytest.raises(GinghamError, match="normal-curve tests only bands"):
        gingham.bicluster(make_noise_matrix(20, 20), test="normal-curve")
