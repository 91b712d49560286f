"""The scores of a seriation: GBS, flips and log-likelihood ratio."""

import numpy as np
import pytest
from scipy import sparse

import gingham
from gingham.bands.scores import flips
from support import bands as reference
from support.bands import make_noise_matrix, make_perfect_band


def test_scores_match_the_published_example():
    scores = gingham.band_scores(make_perfect_band(4, 4, 1))
    assert scores.row_scores == pytest.approx([3 / 7, 2 / 3, 1, 1])
    assert scores.column_scores == pytest.approx([3 / 7, 2 / 3, 1, 1])
    assert scores["gbs"] == pytest.approx(0.6714, abs=5e-5)
    assert (scores["average_band_width"], scores["flips"]) == (pytest.approx(0.15), 0)


@pytest.mark.parametrize("seed", range(5))
def test_gbs_of_a_random_order_matches_the_reference(seed):
    values, rng = make_noise_matrix(15, 11, 0.15, seed), np.random.default_rng(seed)
    rows, columns = rng.permutation(15), rng.permutation(11)
    scores, ordered = gingham.band_scores(values, rows, columns), values[rows][:, columns]
    assert scores.row_scores == pytest.approx(
        list(map(float, reference.compute_row_scores(ordered)))
    )
    assert scores["column_gbs"] == pytest.approx(
        float(reference.compute_axis_gbs(reference.compute_row_scores(ordered.T)))
    )
    assert scores["gbs"] == (scores["row_gbs"] + scores["column_gbs"]) / 2


def test_flip_count_is_the_exact_minimum():
    rng = np.random.default_rng(0)
    for seed in range(400):
        shape = rng.integers(2, 40, 2)
        values = make_noise_matrix(*shape, rng.choice([0.02, 0.1, 0.3, 0.5, 0.8]), seed)
        if seed % 2:
            values = abs(make_perfect_band(*shape, rng.integers(1, 8)) - values)
        expected = reference.compute_min_flips(values)
        assert flips.compute_min_flips(sparse.csr_array(values)) == (expected, True)


def test_flip_count_beyond_the_step_limit_is_a_tight_upper_bound_with_a_note(monkeypatch):
    values = abs(make_perfect_band(300, 300, 60) - make_noise_matrix(300, 300, 0.1))
    monkeypatch.setattr(flips, "_BASE_STEPS", 500_000)
    monkeypatch.setattr(flips, "_STEPS_PER_NONZERO", 0)
    assert 1 <= gingham.band_scores(values)["flips"] / reference.compute_min_flips(values) < 1.2
    assert "flips is an upper bound" in gingham.band(values, test=None).summary()


def test_log_likelihood_approximates_that_of_the_planted_model():
    width, inside, outside = 0.25, 0.5, 0.05
    matrix, _ = gingham.datasets.planted_band(
        width=width, inside=inside, outside=outside, shuffle=False
    )
    area = 1 - (1 - width / 2) ** 2
    fractions = np.array([inside * area, outside * (1 - area)])
    fractions /= fractions.sum()
    expected = matrix.values.nnz * fractions @ np.log(fractions / [area, 1 - area])
    assert gingham.band_scores(matrix)["log_likelihood"] == pytest.approx(expected, rel=0.15)
    assert abs(gingham.band_scores(make_noise_matrix(300, 300))["log_likelihood"]) < 10
