"""LAS, compared with exhaustive search and planted blocks."""

from itertools import combinations, islice
from math import comb, log

import numpy as np
import pytest
from scipy.stats import norm

import gingham
from gingham import datasets, s1
from gingham.backends.numpy import NumpyBackend
from gingham.plugins.biclusterers.las.search import extract_submatrices


def compute_reference_score(values, rows, columns):
    block = values[np.ix_(rows, columns)]
    block_count = comb(values.shape[0], len(rows)) * comb(values.shape[1], len(columns))
    return -log(block_count * norm.sf(abs(block.mean()) * block.size**0.5))


def list_subsets(count):
    return [subset for size in range(2, 5) for subset in combinations(range(count), size)]


@pytest.mark.parametrize(("shift", "shape"), [(3, (7, 6)), (-3, (6, 7))])
def test_finds_exhaustive_optimum_and_subtracts_its_average(shift, shape):
    values = np.random.default_rng(0).standard_normal(shape).astype(np.float32)
    values[1:4, 2:5] += shift
    all_blocks = [
        (rows, columns) for rows in list_subsets(shape[0]) for columns in list_subsets(shape[1])
    ]
    strong_blocks = [block for block in all_blocks if abs(values[np.ix_(*block)].mean()) > 1.5]
    rows, columns = max(strong_blocks, key=lambda block: compute_reference_score(values, *block))

    residuals = values.copy()
    (bicluster,) = islice(
        extract_submatrices(residuals, 20, np.random.default_rng(0), NumpyBackend()), 1
    )
    assert (tuple(bicluster.rows), tuple(bicluster.columns)) == (rows, columns)
    assert bicluster.details["las_score"] == pytest.approx(
        compute_reference_score(values, rows, columns), rel=1e-5
    )
    values[np.ix_(rows, columns)] -= values[np.ix_(rows, columns)].mean()
    np.testing.assert_allclose(residuals, values, atol=1e-5)


def test_overlapping_blocks_are_recovered_completely():
    data = datasets.constant_biclusters(overlap=4, noise=0.1)
    result = gingham.bicluster(data.matrix, "las", test=None)
    assert s1(data.truth, result) > 0.95


@pytest.mark.parametrize("standardize", ["background", "overall"])
@pytest.mark.parametrize(("direction", "truth_index"), [("high", 0), ("low", 1)])
def test_direction_filters_blocks_by_sign(planted, direction, truth_index, standardize):
    result = gingham.bicluster(
        planted.matrix, "las", direction=direction, standardize=standardize, test=None
    )
    assert s1(result, [planted.truth[truth_index]]) > 0.95


def test_reaching_max_biclusters_adds_note(planted):
    result = gingham.bicluster(planted.matrix, "las", max_biclusters=1, test=None)
    assert len(result) == 1
    assert any("raise max_biclusters" in note for note in result.notes)


def test_multiple_start_batches_recover_planted_blocks(planted, monkeypatch):
    monkeypatch.setattr("gingham.plugins.biclusterers.las.search._MAX_BATCH_ELEMENTS", 20_000)
    assert s1(planted.truth, gingham.bicluster(planted.matrix, "las", test=None)) > 0.95
