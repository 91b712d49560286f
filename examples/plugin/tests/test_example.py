from pathlib import Path

import numpy as np
import pytest

import gingham
from gingham.testing import check_plugin
from gingham_example import Angle, GiniDistance, GumbelTail, HalfHeight


@pytest.mark.parametrize("method", [HalfHeight, Angle, GiniDistance, GumbelTail])
def test_method_satisfies_the_contract(method):
    check_plugin(method)


def test_half_height_finds_the_planted_blocks():
    matrix, truth = gingham.datasets.planted_biclusters(rows=400, columns=80, blocks=2, shifts=[3])
    biclusters = gingham.bicluster(matrix, HalfHeight(), test=GumbelTail())
    assert gingham.s1(truth, biclusters) > 0.9
    assert biclusters[0].p_value < 1e-6


def test_angle_finds_the_planted_order():
    matrix, truth = gingham.datasets.planted_band(rows=80, columns=60, width=0.4, inside=0.8)
    row_order = gingham.band(matrix, Angle(), test=None).row_order
    assert abs(np.corrcoef(truth.row_ranks[row_order], np.arange(80))[0, 1]) > 0.95


def test_gini_distance_finds_a_difference_in_variance():
    values, labels = np.random.default_rng(0).normal(size=(120, 50)), np.arange(120) % 2
    values[labels == 1, 7] *= 6
    assert gingham.select(values, labels, GiniDistance(), evaluate=None, test=None).features[0] == 7


def test_example_spec_yields_significant_results(tmp_path):
    run = gingham.run(Path(__file__).parents[1] / "example.yaml", out=tmp_path / "results")
    assert max(run["blocks"][0].p_value, run["band"].p_value, run["panel"].p_value) < 0.025
