"""The ISA variants, compared with isa2, reference implementations and planted blocks."""

import itertools

import numpy as np
import pytest

import gingham
from gingham import datasets, s1, s2
from support import get_shared_path, reference_isa, to_index_lists

METHODS = ["isa", "isa-abs", "isa-median"]
FAST_TEST = {"replicates": 19}
LOW_COLUMN_THRESHOLD = {"column_threshold": 0.5}
ISA2_DIRECTIONS = {
    "up": ("high", "high"),
    "updown": ("both", "both"),
    "colupdown_rowup": ("high", "both"),
}


def run_single_start(values, method, start, thresholds, directions, **settings):
    return gingham.bicluster(
        values,
        method,
        starts=[start],
        row_threshold=thresholds[0],
        column_threshold=thresholds[1],
        row_direction=directions[0],
        column_direction=directions[1],
        test=None,
        **settings,
    )


def to_dense_weights(biclusters, shape):
    row_weights, column_weights = np.zeros(shape[0]), np.zeros(shape[1])
    for bicluster in biclusters:
        row_weights[bicluster.rows], column_weights[bicluster.columns] = (
            bicluster.row_weights,
            bicluster.column_weights,
        )
    return row_weights, column_weights


def read_isa2_output(name):
    return gingham.read(get_shared_path(f"reference/isa2/{name}.tsv")).values


def assert_matches_isa2(values, directions, prefix, atol, **settings):
    expected = zip(
        read_isa2_output(f"{prefix}rows").T, read_isa2_output(f"{prefix}cols").T, strict=True
    )
    for seed, (row_weights, column_weights) in zip(
        read_isa2_output("seeds").T, expected, strict=True
    ):
        result = run_single_start(
            values, "isa", np.flatnonzero(seed), (2, 1), directions, **settings
        )
        for actual, expected_weights in zip(
            to_dense_weights(result, values.shape), (row_weights, column_weights), strict=True
        ):
            np.testing.assert_array_equal(actual != 0, expected_weights != 0)
            np.testing.assert_allclose(actual, expected_weights, atol=atol)


@pytest.mark.parametrize("case", [*ISA2_DIRECTIONS, "up_na", "updown_na"])
def test_one_iteration_matches_isa2(case):
    values = read_isa2_output("input_na" if case.endswith("_na") else "input")
    directions = ISA2_DIRECTIONS[case.removesuffix("_na")]
    assert_matches_isa2(values, directions, f"{case}.step1_", 1e-6, max_iterations=1)


def test_fixed_points_match_isa2():
    # The reference itself stopped within 1e-4 of its fixed points.
    assert_matches_isa2(
        read_isa2_output("input"), ("both", "both"), "updown_eps.", 1e-4, tolerance=1e-6
    )


@pytest.mark.parametrize(
    "directions", list(itertools.product(reference_isa.DISTANCES, repeat=2)), ids="/".join
)
@pytest.mark.parametrize("spread", ["empirical", "gaussian"])
@pytest.mark.parametrize("method", ["isa", "isa-abs"])
def test_iterations_match_reference(planted, method, spread, directions):
    rng = np.random.default_rng(1)
    values = planted.matrix.values.copy()
    values[rng.random(values.shape) < 0.03] = np.nan
    start = np.sort(rng.choice(len(values), 4, replace=False))
    rows = np.isin(np.arange(len(values)), start).astype(float)
    for _ in range(2):
        rows, columns = reference_isa.run_iteration(
            values, rows, (1.5, 1), directions, method == "isa-abs", spread == "gaussian"
        )
    result = run_single_start(
        values, method, start, (1.5, 1), directions, spread=spread, max_iterations=2
    )
    assert rows.any()
    for actual, expected_weights in zip(
        to_dense_weights(result, values.shape), (rows, columns), strict=True
    ):
        np.testing.assert_allclose(actual, expected_weights, atol=1e-5)


def test_isa_median_matches_paper_steps_and_counts_outcomes(planted):
    rng, values, observed_outcomes = np.random.default_rng(2), planted.matrix.values, set()
    paper_settings = {"spread": "gaussian", "center": "none", "max_iterations": 200}
    pairs = [("high", "both"), ("high", "high"), ("low", "low"), ("both", "both")]
    for directions, thresholds, _ in itertools.product(pairs, [(2, 2), (1.5, 1)], range(25)):
        start = rng.choice(len(values), rng.integers(1, 12), replace=False)
        expected = reference_isa.run_isa_median(values, start, *thresholds, *directions)
        result = run_single_start(
            values, "isa-median", start, thresholds, directions, **paper_settings
        )
        outcome = expected if isinstance(expected, str) else "fixed_point"
        assert result.details["outcomes"][outcome] == 1
        if outcome in ("fixed_point", "empty"):
            assert to_index_lists(result) == ([] if outcome == "empty" else [expected])
        observed_outcomes.add(outcome)
    assert observed_outcomes == {"fixed_point", "cycle", "empty", "capped"}


@pytest.mark.parametrize("baseline_sd", [0, 2])
@pytest.mark.parametrize("method", METHODS)
def test_defaults_recover_high_and_low_blocks(method, baseline_sd):
    matrix, truth = datasets.planted_biclusters(baseline_sd=baseline_sd, seed=100)
    result = gingham.bicluster(matrix, method, test=FAST_TEST)
    assert min(s1(truth, result), s1(result, truth)) >= 0.95


def test_isa_median_is_robust_to_outliers():
    matrix, truth = datasets.planted_biclusters(shifts=(3, -3), outliers=0.01, seed=100)
    assert s1(truth, gingham.bicluster(matrix, "isa-median", test=FAST_TEST)) >= 0.9


@pytest.mark.parametrize("overlap", [None, *range(9)])
@pytest.mark.parametrize("method", METHODS)
def test_noise_free_constant_blocks_are_recovered_exactly(method, overlap):
    matrix, truth = datasets.constant_biclusters(overlap=overlap)
    assert s1(truth, gingham.bicluster(matrix, method, test=FAST_TEST)) == 1


def test_isa_median_finds_paper_codon_patterns():
    pairs = gingham.read(get_shared_path("data/bicluster/codon_pair_residuals_64x64.tsv"))
    result = gingham.bicluster(pairs, "isa-median")

    def compute_purity(bicluster, last_base, first_base):
        return min(
            np.mean([name[2] == last_base for name in bicluster.row_names]),
            np.mean([name[0] == first_base for name in bicluster.column_names]),
        )

    for last_base, first_base, min_purity in (("C", "A", 0.8), ("U", "G", 0.55)):
        assert any(
            compute_purity(bicluster, last_base, first_base) >= min_purity
            and min(bicluster.shape) >= 6
            for bicluster in result
        )


@pytest.mark.parametrize("method", METHODS)
def test_blocks_are_recovered_with_missing_values(method):
    matrix, truth = datasets.planted_biclusters(rows=600, blocks=3, shifts=(3, -3), missing=0.15)
    assert s1(truth, gingham.bicluster(matrix, method, test=None)) >= 0.95


@pytest.mark.parametrize("method", METHODS)
def test_result_is_invariant_to_constant_and_missing_rows_and_columns(planted, method):
    padded = np.vstack([np.full((1, 60), 7.0), np.full((1, 60), np.nan), planted.matrix.values])
    padded = np.hstack([np.full((302, 1), np.nan), padded])
    unpadded_result, result = (
        gingham.bicluster(values, method, test=FAST_TEST) for values in (planted.matrix, padded)
    )
    assert len(unpadded_result) >= 2
    assert [
        ((bicluster.rows - 2).tolist(), (bicluster.columns - 1).tolist()) for bicluster in result
    ] == to_index_lists(unpadded_result)
    assert [bicluster.p_value for bicluster in result] == [
        bicluster.p_value for bicluster in unpadded_result
    ]


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e35, 0), (1, 1e9)])
@pytest.mark.parametrize("method", METHODS)
def test_result_is_invariant_to_units(planted, method, scale, shift):
    unscaled, result = (
        gingham.bicluster(values, method, starts=20, test=FAST_TEST, prepare=[])
        for values in (planted.matrix.values, planted.matrix.values * scale + shift)
    )
    assert to_index_lists(result[:2]) == to_index_lists(unscaled[:2])
    assert result[0].score == pytest.approx(unscaled[0].score, rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_result_is_invariant_to_threads_and_batch_size(planted, method):
    def run_with_backend(seed, **backend):
        backend_spec = {"method": "numpy", **backend}
        return gingham.bicluster(
            planted.matrix, method, starts=10, seed=seed, backend=backend_spec, test=FAST_TEST
        )

    first_result = run_with_backend(5, threads=1)
    for repeated in (
        run_with_backend(5, threads=1),
        run_with_backend(5, threads=3),
        run_with_backend(5, threads=2, batch_megabytes=0.05),
    ):
        assert to_index_lists(repeated.candidates) == to_index_lists(first_result.candidates)
        assert [bicluster.p_value for bicluster in repeated.candidates] == [
            bicluster.p_value for bicluster in first_result.candidates
        ]
        assert repeated.test.null_scores == pytest.approx(first_result.test.null_scores, abs=1e-4)
    assert run_with_backend(6).test.null_scores != first_result.test.null_scores


@pytest.mark.parametrize("method", METHODS)
def test_batched_best_scores_match_find(method):
    from gingham.backends.numpy import NumpyBackend
    from gingham.interfaces import Biclusterer, Context
    from gingham.registry import resolve_method

    stack = np.random.default_rng(0).standard_normal((4, 120, 30))
    search, context = resolve_method(Biclusterer, method, starts=5), Context(NumpyBackend())
    individual_scores = [search.find(gingham.Matrix(values), context)[0].score for values in stack]
    batched = search.best_scores(stack, gingham.Matrix(stack[0]), context)
    assert batched == pytest.approx(individual_scores, abs=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_explicit_starts_by_name_or_index_converge_to_their_block(planted, method):
    for block in planted.truth:  # One is high and one is low.
        by_name, by_index = (
            gingham.bicluster(planted.matrix, method, starts=[rows[:6]], test=None)
            for rows in (block.row_names, block.rows)
        )
        assert to_index_lists(by_name) == to_index_lists(by_index)
        assert s2([block], by_name[:1]) > 0.9


def test_start_of_constant_rows_has_empty_outcome(planted):
    values = np.vstack([np.zeros(60), planted.matrix.values])
    result = gingham.bicluster(values, starts=[[0]], row_threshold=2, column_threshold=2)
    assert (result.candidates, result.details["outcomes"]["empty"]) == ([], 1)


@pytest.mark.parametrize(("direction", "truth_index"), [("high", 0), ("low", 1)])
def test_row_direction_filters_blocks_by_sign(planted, direction, truth_index):
    result = gingham.bicluster(planted.matrix, "isa-abs", row_direction=direction, test=FAST_TEST)
    assert s1([planted.truth[truth_index]], result) > 0.9
    assert s1([planted.truth[1 - truth_index]], result) < 0.3


def test_outcome_counts_sum_to_run_count(planted):
    result = gingham.bicluster(planted.matrix, row_threshold=[1, 2], max_iterations=3, test=None)
    assert sum(result.details["outcomes"].values()) == 100 * 2 * 5
    assert result.details["outcomes"]["capped"] > 0


@pytest.mark.parametrize("shape", [(3, 3), (3, 200), (200, 3), (5, 64), (65, 5)])
@pytest.mark.parametrize("method", METHODS)
def test_tiny_and_narrow_matrices_complete_all_runs(method, shape):
    result = gingham.bicluster(np.random.default_rng(0).normal(size=shape), method, starts=5)
    assert all(0 < bicluster.p_value <= 1 for bicluster in result.candidates)
    assert sum(result.details["outcomes"].values()) == 125


@pytest.mark.parametrize(
    ("changed_count", "sample_count", "settings"),
    [
        (2, 8, {}),
        (4, 12, {}),
        (8, 20, {}),
        (3, 6, LOW_COLUMN_THRESHOLD),
        (6, 12, LOW_COLUMN_THRESHOLD),
    ],
)
def test_small_two_group_experiment_is_recovered(changed_count, sample_count, settings):
    rng = np.random.default_rng(0)
    mean = rng.lognormal(6, 1, (1000, 1)) * rng.lognormal(0, 0.3, sample_count)
    mean[:100, :changed_count] *= 8
    counts = rng.poisson(rng.gamma(10, mean / 10))
    result = gingham.bicluster(counts, "isa-abs", starts=20, test=FAST_TEST, **settings)
    assert s1([gingham.Bicluster(range(100), range(changed_count))], result) > 0.9
    assert ("equal size" in result.summary()) == (not settings)


@pytest.mark.parametrize("seed", [2, 11])
def test_centering_artifact_of_large_block_is_not_significant(seed):
    matrix, (block,) = datasets.planted_biclusters(
        rows=200, columns=40, blocks=1, shifts=[3], seed=seed
    )
    result = gingham.bicluster(matrix, starts=20, test=FAST_TEST)
    assert len(result) > 0
    for bicluster in result:
        assert (
            np.isin(bicluster.rows, block.rows).mean()
            * np.isin(bicluster.columns, block.columns).mean()
            > 0.5
        )


def test_isa_median_is_robust_to_huge_fill_value(planted):
    values = planted.matrix.values.copy()
    values[7, 7] = 1e13
    assert s1(planted.truth, gingham.bicluster(values, "isa-median", test=FAST_TEST)) > 0.9


def test_note_names_dropped_start_rows(planted):
    values = np.vstack([np.zeros(60), planted.matrix.values])
    assert "such as '0', were not" in gingham.bicluster(values, starts=[[0, 1]], test=None).notes[1]
