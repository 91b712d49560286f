"""Bimax, compared with brute-force enumeration and planted blocks."""

import itertools
import math

import numpy as np
import pytest

import gingham
from gingham import GinghamError, datasets, s1
from gingham.plugins.biclusterers.bimax.margins import MarginNullModel
from support import to_index_lists

ALL_BLOCKS = {"max_overlap": None, "max_biclusters": 10_000, "test": None}
FAST_TEST = {"replicates": 19}


def generate_mask(shape, density, seed=0):
    """Return a mask without constant rows or columns, which preprocessing would drop."""
    mask = np.random.default_rng(seed).random(shape) < density
    indices = np.arange(max(shape))
    mask[indices % shape[0], indices % shape[1]] = True
    mask[indices % shape[0], (indices + 1) % shape[1]] = False
    assert all((mask.any(axis) & ~mask.all(axis)).all() for axis in (0, 1))
    return mask


def enumerate_by_brute_force(mask, min_rows, min_columns):
    maximal_blocks = []
    for column_mask in itertools.product([False, True], repeat=mask.shape[1]):
        rows = mask[:, column_mask].all(axis=1)
        is_maximal = (mask[rows].all(axis=0) == column_mask).all()
        if is_maximal and rows.sum() >= min_rows and sum(column_mask) >= min_columns:
            maximal_blocks.append(
                (np.flatnonzero(rows).tolist(), np.flatnonzero(column_mask).tolist())
            )
    return sorted(maximal_blocks)


@pytest.mark.parametrize("density", [0.2, 0.5, 0.8])
@pytest.mark.parametrize(("min_rows", "min_columns"), [(1, 1), (2, 2), (4, 2), (2, 4)])
def test_enumerates_every_maximal_block_once_in_both_orientations(density, min_rows, min_columns):
    mask = generate_mask((18, 9), density)
    expected = enumerate_by_brute_force(mask, min_rows, min_columns)
    original_result, transposed_result = (
        gingham.bicluster(values, "bimax", min_rows=rows, min_columns=columns, **ALL_BLOCKS)
        for values, rows, columns in (
            (mask, min_rows, min_columns),
            (mask.T, min_columns, min_rows),
        )
    )
    assert sorted(to_index_lists(original_result)) == expected
    assert sorted(block[::-1] for block in to_index_lists(transposed_result)) == expected
    assert original_result.details["complete"]


def test_missing_value_is_zero_in_both_directions():
    mask = generate_mask((18, 9), 0.5)
    values = np.where(np.random.default_rng(1).random(mask.shape) < 0.05, np.nan, mask * 7.0 - 2)
    result = gingham.bicluster(values, "bimax", direction="either", **ALL_BLOCKS)
    expected = enumerate_by_brute_force(values == 5, 2, 2) + enumerate_by_brute_force(
        values == -2, 2, 2
    )
    assert sorted(to_index_lists(result)) == sorted(expected)


@pytest.mark.parametrize(("direction", "sign"), [(None, 1), ("low", -1)])
def test_threshold_applies_to_raw_values(direction, sign):
    values = np.random.default_rng(0).normal(10, 1, (18, 9))
    result = gingham.bicluster(values, "bimax", threshold=10.2, direction=direction, **ALL_BLOCKS)
    assert sorted(to_index_lists(result)) == enumerate_by_brute_force(
        sign * values > sign * 10.2, 2, 2
    )


@pytest.mark.parametrize("density", [0.5, 0.95])
def test_truncated_enumeration_of_dense_noise_returns_maximal_blocks(density):
    mask = generate_mask((300, 100), density)
    result = gingham.bicluster(mask, "bimax", test=FAST_TEST)
    assert not result.details["complete"]
    assert any("stopped at max_steps=20,000" in note for note in result.notes)
    assert len(result) == 0 < len(result.candidates)
    for rows, columns in to_index_lists(result.candidates):
        assert np.flatnonzero(mask[:, columns].all(axis=1)).tolist() == rows
        assert np.flatnonzero(mask[rows].all(axis=0)).tolist() == columns


def test_greedy_descent_finds_block_beyond_max_steps():
    mask = generate_mask((300, 100), 0.4)
    mask[200:240, 85:] = True
    result = gingham.bicluster(mask, "bimax", max_steps=1, test=FAST_TEST)
    assert to_index_lists(result) == [(list(range(200, 240)), list(range(85, 100)))]


@pytest.mark.parametrize(
    "data",
    [
        datasets.constant_biclusters(noise=0.1, seed=11),
        datasets.constant_biclusters(overlap=8),
        datasets.planted_biclusters(rows=400, columns=100, blocks=2, shifts=(6, -6), seed=11),
    ],
    ids=["noisy", "overlapping", "high and low"],
)
def test_recovers_planted_blocks(data):
    result = gingham.bicluster(data.matrix, "bimax", test=FAST_TEST)
    assert min(s1(data.truth, result), s1(result, data.truth)) >= 0.9


def test_result_is_invariant_to_units_with_ties():
    ratings = np.random.default_rng(0).integers(1, 6, (60, 21)).astype(float)
    expected, *rescaled_results = (
        to_index_lists(gingham.bicluster(values, "bimax", prepare=[], test=None))
        for values in (ratings, ratings * 1000 + 50, ratings / 10 + 50)
    )
    assert all(sorted(rescaled) == sorted(expected) for rescaled in rescaled_results)


def test_dense_rows_yield_no_biclusters():
    rng = np.random.default_rng([0, 7])
    odds = rng.lognormal(-1.5, 0.7, (1000, 1)) * rng.lognormal(0, 0.7, 100)
    mask = rng.random(odds.shape) >= odds / (1 + odds)
    assert not gingham.bicluster(mask, "bimax", test=FAST_TEST)


def test_margin_score_matches_combinatorial_formula():
    mask = generate_mask((18, 9), 0.4)
    mask[:5, :3] = True
    row_probability = math.prod(
        math.comb(total, 3) / math.comb(9, 3) for total in mask[:5].sum(axis=1)
    )
    column_probability = math.prod(
        math.comb(total, 5) / math.comb(18, 5) for total in mask.sum(axis=0)[:3]
    )
    expected = max(row_probability, column_probability) * math.comb(18, 5) * math.comb(9, 3)
    assert MarginNullModel(mask).score_block(np.arange(5), np.arange(3)) == pytest.approx(
        -math.log(expected)
    )


@pytest.mark.parametrize("max_overlap", [0.5, None])
def test_reaching_max_biclusters_adds_note(max_overlap):
    matrix = datasets.constant_biclusters().matrix
    truncated, complete = (
        gingham.bicluster(
            matrix, "bimax", max_biclusters=max_count, max_overlap=max_overlap, test=None
        )
        for max_count in (4, 11)
    )
    assert (len(truncated), len(complete)) == (4, 10)
    assert ["max_biclusters" in " ".join(result.notes) for result in (truncated, complete)] == [
        True,
        False,
    ]


def test_minimal_matrices_yield_no_significant_biclusters():
    assert not gingham.bicluster(np.eye(3), "bimax").candidates
    result = gingham.bicluster([[1, 1, 0], [1, 1, 0], [0, 0, 1]], "bimax")
    assert (len(result), to_index_lists(result.candidates)) == (0, [([0, 1], [0, 1])])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"min_columns": 10}, "min_columns is 10, but there are only 9 columns to search; lower"),
        ({"threshold": 2}, "no value is beyond threshold=2; pass a threshold between 0 and 1"),
    ],
)
def test_unsatisfiable_settings_raise(settings, message):
    with pytest.raises(GinghamError, match=message):
        gingham.bicluster(generate_mask((18, 9), 0.5), "bimax", **settings)


def test_direction_either_applies_threshold_with_both_signs():
    values = np.random.default_rng(0).normal(size=(18, 9))
    result = gingham.bicluster(values, "bimax", threshold=0.3, direction="either", **ALL_BLOCKS)
    expected = enumerate_by_brute_force(values > 0.3, 2, 2) + enumerate_by_brute_force(
        values < -0.3, 2, 2
    )
    assert sorted(to_index_lists(result)) == sorted(expected)
