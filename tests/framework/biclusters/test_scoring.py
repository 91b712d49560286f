"""The background model, the default score and the merging of biclusters in dense matrices."""

import math

import numpy as np
import pytest
from scipy import stats

from gingham import Bicluster
from gingham.backends.numpy import NumpyBackend
from gingham.biclusters import BlockScorer, fit_background, merge_overlapping


def make_bicluster(row_range, column_range, score=1.0):
    return Bicluster(range(*row_range), range(*column_range), score)


def compute_scores(values, *biclusters):
    return BlockScorer(values[None], NumpyBackend()).score_biclusters(biclusters)


def test_score_matches_its_formula_in_gaussian_noise():
    values = np.random.default_rng(0).normal(size=(2000, 400))
    values[:30, :10] += 1
    z_score = np.clip(values[:30, :10], -3, 3).sum() / math.sqrt(300)
    penalty = math.log(math.comb(2000, 30)) + math.log(math.comb(400, 10))
    surprisal = compute_scores(values, make_bicluster((0, 30), (0, 10)))[0] + penalty
    assert surprisal == pytest.approx(-stats.norm.logsf(z_score), rel=0.15)


def test_planted_bicluster_outscores_its_subsets_and_supersets():
    values = np.random.default_rng(0).normal(size=(500, 100))
    values[:40, :10] -= 2
    candidates = [
        make_bicluster((0, row_count), (0, column_count))
        for row_count in (40, 30, 50)
        for column_count in (10, 8, 13)
    ]
    assert np.argmax(compute_scores(values, *candidates)) == 0


def test_outliers_alone_do_not_cause_a_positive_score():
    values = np.random.default_rng(0).normal(size=(500, 100))
    values[range(5), range(5)] = 1e6
    assert compute_scores(values, make_bicluster((0, 5), (0, 5)))[0] < 0


@pytest.mark.parametrize("gain_scales_levels", [False, True])
def test_background_z_scores_recover_the_noise(gain_scales_levels):
    rng = np.random.default_rng(0)
    noise, column_gains = rng.normal(size=(1000, 200)), rng.lognormal(0, 0.4, 200)
    row_levels, row_scales = rng.normal(0, 2, (1000, 1)), rng.lognormal(0, 0.4, (1000, 1))
    values = row_levels * (column_gains if gain_scales_levels else 1) + rng.normal(0, 3, 200)
    values += row_scales * column_gains * noise
    z_scores = fit_background(np, values[None]).compute_clipped_z_scores(np)[0]
    assert np.corrcoef(z_scores.ravel(), noise.ravel())[0, 1] > 0.98


def test_merging_drops_redundant_biclusters_and_retains_slightly_overlapping_ones():
    best_bicluster, neighbor = (
        make_bicluster((0, 20), (0, 10), 90),
        make_bicluster((15, 40), (7, 20), 50),
    )
    redundant = [
        make_bicluster((0, 21), (0, 10), 80),
        make_bicluster((0, 200), (0, 40), 60),
        make_bicluster((2, 9), (1, 4), 5),
    ]
    assert merge_overlapping([*redundant, neighbor, best_bicluster], 0.5) == [
        best_bicluster,
        neighbor,
    ]
    assert merge_overlapping([], 0.5) == []


def test_merging_prefers_two_subsets_only_if_they_jointly_outscore_their_union():
    subsets = [make_bicluster((0, 18), (0, 18), 90), make_bicluster((10, 28), (10, 28), 89)]
    assert merge_overlapping([make_bicluster((0, 28), (0, 28), 100), *subsets], 0.5) == subsets
    union = make_bicluster((0, 28), (0, 28), 200)
    assert merge_overlapping([union, *subsets], 0.5) == [union]


def test_merging_with_a_scorer_drops_a_bicluster_whose_score_is_due_to_its_overlap():
    values = np.random.default_rng(0).normal(size=(600, 400))
    values[:60, :40] += 3
    planted, spurious = (
        make_bicluster(*ranges, compute_scores(values, make_bicluster(*ranges))[0])
        for ranges in [((0, 60), (0, 40)), ((0, 60), (25, 58))]
    )
    assert spurious.score > 0
    assert merge_overlapping([planted, spurious], 0.5) == [planted, spurious]
    scorer = BlockScorer(values[None], NumpyBackend())
    assert merge_overlapping([planted, spurious], 0.5, scorer) == [planted]
