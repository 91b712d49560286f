"""QUBIC, compared with reference implementations and planted blocks."""

import numpy as np
import pytest

import gingham
from gingham import Bicluster, datasets, s1
from gingham.plugins.biclusterers.qubic.graph import RowGraph
from gingham.plugins.biclusterers.qubic.levels import discretize_rows
from support import to_index_lists

FAST_TEST = {"replicates": 19}


def compute_reference_levels(row, tail_fraction, rank_count):
    sorted_values, levels = np.sort(row[~np.isnan(row)]), np.zeros(len(row), int)
    tail_index, median = int(len(sorted_values) * tail_fraction), np.median(sorted_values)
    cutoff = min(median - sorted_values[tail_index], sorted_values[-1 - tail_index] - median)
    for sign in (1, -1):
        deviations = sign * (row - median)
        regulated = sorted(
            np.flatnonzero(deviations >= cutoff), key=lambda column: -deviations[column]
        )
        for position, column in enumerate(regulated):
            levels[column] = sign * (1 + position * rank_count // len(regulated))
    return levels


def find_common_columns(levels, rows):
    return (levels[rows] == levels[rows[0]]).all(axis=0) & (levels[rows[0]] != 0)


def grow_reference_core(levels, rows):
    def compute_size(rows):
        return min(len(rows), find_common_columns(levels, rows).sum())

    while candidates := [row for row in range(len(levels)) if row not in rows]:
        best_row = max(candidates, key=lambda row: find_common_columns(levels, [*rows, row]).sum())
        if compute_size([*rows, best_row]) < compute_size(rows):
            break
        rows = [*rows, best_row]
    return sorted(rows), np.flatnonzero(find_common_columns(levels, rows)).tolist()


@pytest.fixture(params=[1, 2])
def graph_and_levels(request):
    rank_count = request.param
    levels = (
        np.random.default_rng(0).integers(-rank_count, rank_count + 1, (40, 30)).astype(np.int8)
    )
    return RowGraph(levels, rank_count), levels


def generate_scaling_pattern(seed, opposite_count=0):
    """Plant 30 rows that are up in five columns and down in five, with a scale per row."""
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((300, 80))
    scales = rng.uniform(4, 8, 30) * np.where(np.arange(30) < opposite_count, -1, 1)
    values[:30, :10] += np.outer(scales, [1, -1] * 5)
    return values


@pytest.mark.parametrize("rank_count", [1, 2, 3])
@pytest.mark.parametrize("tail_fraction", [0.06, 0.25])
def test_levels_match_reference(tail_fraction, rank_count):
    rng = np.random.default_rng(0)
    values = rng.lognormal(size=(30, 51)) * rng.choice([-1, 1], (30, 1))
    values[rng.random(values.shape) < 0.1] = np.nan
    expected = [compute_reference_levels(row, tail_fraction, rank_count) for row in values]
    np.testing.assert_array_equal(
        discretize_rows(values, tail_fraction, rank_count, center=False), expected
    )


def test_values_tied_with_median_have_level_zero():
    rows = np.array([[0, 0, 0, 0, 1], [1, 1, 1, 0, 1], [2, 2, 2, 2, 2]], float)
    levels = discretize_rows(rows, 0.1, 1, center=False)
    assert levels.tolist() == [[0, 0, 0, 0, 1], [0, 0, 0, -1, 0], [0] * 5]


def test_seeds_are_heaviest_edge_per_row_in_descending_order(graph_and_levels):
    graph, levels = graph_and_levels
    weights = ((levels[:, None] == levels) & (levels != 0)).sum(axis=2)
    np.fill_diagonal(weights, 0)
    edges = list(graph.list_seed_edges())
    expected = {tuple(sorted(edge)) for edge in enumerate(weights.argmax(axis=1).tolist())}
    assert sorted(tuple(sorted(edge)) for edge in edges) == sorted(expected)
    assert (np.diff([weights[edge] for edge in edges]) <= 0).all()


def test_cores_match_reference(graph_and_levels):
    graph, levels = graph_and_levels
    for edge in graph.list_seed_edges():
        assert to_index_lists([graph.grow_core(*edge).to_bicluster()]) == [
            grow_reference_core(levels, list(edge))
        ]


@pytest.mark.parametrize("consistency", [1, 0.8, 0.6])
def test_expanded_block_has_exactly_the_consistent_rows(graph_and_levels, consistency):
    graph, levels = graph_and_levels
    for edge in graph.list_seed_edges():
        signs, pattern, *_ = graph.expand_core(graph.grow_core(*edge), consistency, opposite=True)
        for sign in (1, -1):
            match_fractions = (levels == sign * pattern)[:, pattern != 0].mean(axis=1)
            np.testing.assert_array_equal(signs == sign, match_fractions >= consistency)


@pytest.mark.parametrize(
    "data",
    [
        datasets.constant_biclusters(noise=0.25, seed=11),
        datasets.constant_biclusters(overlap=8),
        datasets.planted_biclusters(
            rows=400, columns=100, blocks=2, shifts=(3, -3), baseline_sd=2, missing=0.05, seed=11
        ),
    ],
    ids=["noisy", "overlapping", "baselines and missing values"],
)
def test_recovers_planted_blocks(data):
    result = gingham.bicluster(data.matrix, "qubic", test=FAST_TEST)
    assert min(s1(data.truth, result), s1(result, data.truth)) >= 0.9


def test_opposite_rows_of_scaling_pattern_have_negative_weights():
    values = generate_scaling_pattern(0, opposite_count=10)
    best_bicluster = gingham.bicluster(values, "qubic", test=None)[0]
    assert to_index_lists([best_bicluster]) == [(list(range(30)), list(range(10)))]
    assert best_bicluster.row_weights.tolist() == [-1] * 10 + [1] * 20
    assert best_bicluster.column_weights.tolist() == [1, -1] * 5
    without_opposite = gingham.bicluster(values, "qubic", opposite=False, test=None)[:2]
    assert [bicluster.rows.tolist() for bicluster in without_opposite] == [
        list(range(10, 30)),
        list(range(10)),
    ]


def test_paper_settings_find_strong_pattern():
    settings = {"quantile": 0.06, "consistency": 0.95, "center": False, "max_overlap": None}
    result = gingham.bicluster(generate_scaling_pattern(1), "qubic", test=None, **settings)
    assert s1([Bicluster(range(30), range(10))], result[:1]) > 0.8


def test_result_is_invariant_to_units_with_ties():
    ratings = np.random.default_rng(0).integers(1, 6, (60, 21)).astype(float)
    expected, *rescaled_results = (
        to_index_lists(gingham.bicluster(values, "qubic", prepare=[], test=None))
        for values in (ratings, ratings * 1000 + 50, ratings / 10 + 50)
    )
    assert all(sorted(rescaled) == sorted(expected) for rescaled in rescaled_results)


def test_noise_with_heterogeneous_columns_yields_no_biclusters():
    rng = np.random.default_rng(0)
    values = rng.normal(rng.normal(size=40), rng.lognormal(0, 0.5, 40), (200, 40))
    assert not gingham.bicluster(values, "qubic", test=FAST_TEST)


@pytest.mark.parametrize("values", [np.eye(3), [[1, 2, np.nan], [3, 1, 2], [2, 4, 1]]])
def test_minimal_matrices_yield_no_biclusters(values):
    assert not gingham.bicluster(values, "qubic", ranks=3)
