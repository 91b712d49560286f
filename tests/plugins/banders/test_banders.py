"""The built-in banders, against reference implementations and planted bands."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse

import gingham
from gingham.backends import Patterns
from gingham.backends.numpy import NumpyBackend
from gingham.interfaces import Bander, Context
from gingham.plugins.banders.multistart.layout import create_layout
from gingham.plugins.banders.multistart.segments import reorder_segments
from gingham.registry import resolve_method
from support import bands, get_shared_path
from support.bands import (
    compute_rank_correlation,
    make_noise_matrix,
    make_perfect_band,
    shuffle_axes,
)

BANDERS = [entry.name for entry in gingham.methods("bander")]


BATCH_BANDERS = [name for name in BANDERS if name != "rcm"]


parametrize_banders = pytest.mark.parametrize("method", BANDERS)


def run_bander(values, method="multistart", **settings):
    return gingham.band(values, method, test=None, **settings)


def get_orders(result):
    return result.row_order.tolist(), result.column_order.tolist()


def compute_raw_order(method, values):
    return resolve_method(Bander, method).order(gingham.Matrix(values), Context(NumpyBackend()))


@pytest.mark.parametrize("seed", range(8))
def test_bpm_matches_reference_algorithm_1(seed):
    values = make_noise_matrix(25 + seed, 40 - seed, 0.3, seed)
    np.testing.assert_equal(
        get_orders(run_bander(values, "bpm", shuffle=False)), bands.run_reference_bpm(values)
    )


def test_bpm_lowers_gbs_of_noise_to_reference_value():
    matrices = [make_noise_matrix(100, 100, 0.1, seed) for seed in range(12)]
    assert np.mean([gingham.band_scores(matrix)["gbs"] for matrix in matrices]) == pytest.approx(
        0.53, abs=0.008
    )
    assert np.mean(
        [run_bander(matrix, "bpm").scores["gbs"] for matrix in matrices]
    ) == pytest.approx(0.441, abs=0.005)


def test_barycenter_sorts_both_axes_by_mean_position():
    values = make_noise_matrix(30, 40, 0.3)
    ordered = values[np.ix_(*compute_raw_order("barycenter", values))]
    for oriented in (ordered, ordered.T):
        assert (
            np.diff(oriented @ np.arange(oriented.shape[1]) / oriented.sum(axis=1)) > -1e-9
        ).all()


@pytest.mark.parametrize("shape", [(12, 9), (60, 90), (300, 120)])
def test_spectral_matches_first_axis_of_full_svd(shape):
    values = make_noise_matrix(*shape, density=0.5, seed=3)
    row_scales, column_scales = np.sqrt(values.sum(axis=1)), np.sqrt(values.sum(axis=0))
    left, _, right = np.linalg.svd(values / np.outer(row_scales, column_scales))
    result = run_bander(values, "spectral")
    differences = np.concatenate(
        [
            np.diff((left[:, 1] / row_scales)[result.row_order]),
            np.diff((right[1] / column_scales)[result.column_order]),
        ]
    )
    assert (differences > -1e-7).all() or (differences < 1e-7).all()


@pytest.mark.parametrize("method", ["multistart", "spectral"])
@pytest.mark.parametrize("shape", [(8, 8, 1), (60, 25, 3), (40, 300, 20), (1500, 1500, 1)])
def test_perfect_band_is_recovered_with_zero_flips(method, shape):
    assert run_bander(shuffle_axes(make_perfect_band(*shape))[0], method).scores["flips"] == 0


@pytest.mark.parametrize("shape", [(20_000, 20_000, 1), (12_000, 4000, 2)])
def test_very_long_band_is_recovered_with_zero_flips(shape):
    row_count, column_count, half_width = shape
    planted = gingham.datasets.planted_band(
        rows=row_count,
        columns=column_count,
        width=(2 * half_width + 0.1) / column_count,
        inside=1,
        outside=0,
    )
    assert run_bander(planted.matrix).scores["flips"] == 0


def test_direction_tie_is_broken_by_row_name():
    frame = pd.DataFrame(make_perfect_band(8, 8, 1), index=list("abcdefgh"))
    assert run_bander(frame[::-1]).row_names == run_bander(frame).row_names == list("abcdefgh")


def test_rcm_recovers_noise_free_band():
    values, truth = shuffle_axes(make_perfect_band(200, 200, 3))
    assert compute_rank_correlation(run_bander(values, "rcm").row_order, truth) > 0.999


@pytest.mark.parametrize(
    (
        "row_count",
        "column_count",
        "width",
        "inside",
        "outside",
        "min_row_correlation",
        "min_column_correlation",
    ),
    [
        (1000, 1000, 0.05, 0.5, 0.02, 0.999, 0.999),
        (300, 300, 0.3, 0.4, 0.15, 0.97, 0.95),
        (50, 2000, 0.15, 0.4, 0.05, 0.99, 0.75),  # Each column has only five nonzeros.
        (3000, 3000, 0.004, 0.7, 0.002, 0.999, 0.999),
        (10_000, 2000, 0.02, 0.45, 0.001, 0.999, 0.999),
    ],
)
def test_multistart_recovers_planted_band(
    row_count, column_count, width, inside, outside, min_row_correlation, min_column_correlation
):
    matrix, truth = gingham.datasets.planted_band(
        rows=row_count, columns=column_count, width=width, inside=inside, outside=outside
    )
    result = run_bander(matrix)
    assert compute_rank_correlation(result.row_order, truth.row_ranks) > min_row_correlation
    assert (
        compute_rank_correlation(result.column_order, truth.column_ranks) > min_column_correlation
    )


def test_reorder_segments_restores_permuted_segments():
    patterns = Patterns.from_matrices(NumpyBackend(), [make_perfect_band(600, 600, 8)])
    true_keys, permuted_keys = (
        np.arange(600.0),
        np.r_[399:199:-1, 400:600, 0:200].argsort().astype(float),
    )
    assert (
        reorder_segments(patterns, create_layout(patterns, true_keys[None], true_keys[None]))
        is None
    )
    reordered = reorder_segments(
        patterns, create_layout(patterns, permuted_keys[None], permuted_keys[None])
    )
    assert compute_rank_correlation(np.argsort(reordered.rows[0]), true_keys) > 0.97


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "spectral_correlation"), [("munsingen", 0.950), ("paleo_g10s10", 0.961)]
)
def test_multistart_outperforms_correspondence_analysis_on_real_data(
    name, spectral_correlation, seed
):
    values, rows = shuffle_axes(gingham.read(get_shared_path(f"data/band/{name}.csv")).values, seed)
    truth = rows
    if name != "munsingen":
        truth = pd.read_csv(get_shared_path(f"data/band/{name}_sites.csv"))["age_ma"].to_numpy()[
            rows
        ]
    assert compute_rank_correlation(
        run_bander(values, "spectral").row_order, truth
    ) == pytest.approx(spectral_correlation, abs=0.001)
    result = gingham.band(values, seed=seed, test={"replicates": 99})
    assert compute_rank_correlation(result.row_order, truth) > spectral_correlation + 0.001
    assert result.p_value == 0.01


@parametrize_banders
@pytest.mark.parametrize("fixed", ["rows", "columns"])
def test_fixed_axis_is_unchanged_and_determines_free_axis(method, fixed):
    values, rng = make_perfect_band(50, 40, 4), np.random.default_rng(0)
    values[:, 7] = 0
    truth = rng.permutation(50)
    result = run_bander(
        values[truth] if fixed == "columns" else values[truth].T, method, fixed=fixed
    )
    free_order, fixed_order = get_orders(result)[:: 1 if fixed == "columns" else -1]
    assert fixed_order == list(range(40))
    assert np.corrcoef(truth[free_order], np.arange(50))[0, 1] > 0.99


def test_multistart_with_fixed_axis_is_robust_to_noise():
    matrix, truth = gingham.datasets.planted_band(rows=300, columns=400, outside=0.05)
    values = matrix.values[:, np.argsort(truth.column_ranks)]
    assert (
        compute_rank_correlation(run_bander(values, fixed="columns").row_order, truth.row_ranks)
        > 0.98
    )
    assert (
        compute_rank_correlation(
            run_bander(values, "barycenter", fixed="columns").row_order, truth.row_ranks
        )
        < 0.9
    )


@pytest.mark.parametrize("method", sorted(set(BANDERS) - {"bpm"}))
def test_returned_direction_has_lower_gbs(method):
    values = make_noise_matrix(30, 20, 0.3)
    result = run_bander(values, method)
    reversed_scores = gingham.band_scores(values, result.row_order[::-1], result.column_order[::-1])
    assert result.scores["gbs"] < reversed_scores["gbs"]


@parametrize_banders
def test_named_input_result_is_invariant_to_order_and_storage(method):
    frame = pd.DataFrame(make_noise_matrix(30, 20, 0.3)).add_prefix("c").add_prefix("r", axis=0)
    permuted = frame.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    sparse_matrix = gingham.Matrix(
        sparse.coo_matrix(frame.to_numpy(bool)), frame.index, frame.columns
    )
    expected, *results = (
        gingham.band(data, method, test={"replicates": 19})
        for data in (frame, permuted, sparse_matrix)
    )
    for result in results:
        assert (result.row_names, result.column_names) == (
            expected.row_names,
            expected.column_names,
        )
        assert result.test.null_scores == expected.test.null_scores


@parametrize_banders
def test_empty_rows_and_columns_are_ordered_last(method):
    values = make_perfect_band(12, 10, 2)
    values[[0, 5]] = values[:, 3] = 0
    result = gingham.band(values, method, test={"replicates": 19})
    assert (result.row_order[-2:].tolist(), result.column_order[-1]) == ([0, 5], 3)
    assert result.row_scores[-1] == result.column_scores[-1] == 1
    assert sorted(result.row_order) == list(range(12))


@parametrize_banders
def test_connected_components_stay_contiguous(method):
    shapes = [(40, 30, 4), (5, 6, 1), (20, 20, 2), (20, 20, 2), (2, 2, 1)]
    blocks = [*(make_perfect_band(*shape) for shape in shapes), np.ones((1, 3)), np.ones((1, 1))]
    values, truth = shuffle_axes(linalg.block_diag(*blocks))
    result = run_bander(values, method)
    block_indices = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    assert np.count_nonzero(np.diff(block_indices[truth[result.row_order]])) == len(blocks) - 1
    assert "form 7 connected components" in result.summary()
    if method in ("multistart", "spectral"):
        assert result.scores["flips"] == 0


@pytest.mark.parametrize("method", ["multistart", "spectral"])
def test_duplicate_rows_are_adjacent(method):
    values, truth = shuffle_axes(np.repeat(make_noise_matrix(25, 40, 0.3), 3, axis=0))
    assert np.count_nonzero(np.diff(truth[run_bander(values, method).row_order] // 3)) == 24


@parametrize_banders
@pytest.mark.parametrize(
    "values",
    [[[1]], [[1, 0, 1]], [[1], [1], [0]], np.ones((6, 9)), np.tri(20), [[1, 1, 0], [1, 1, 0]]],
    ids=["one element", "one row", "one column", "all ones", "nested", "duplicate row"],
)
def test_margins_that_determine_matrix_yield_p_value_1(method, values):
    result = gingham.band(values, method)
    assert (result.p_value, result.passed, result.z_score) == (1, False, None)
    assert "No other matrix has these row and column totals" in result.summary()
    assert sorted(result.row_order) == list(range(len(values)))


@parametrize_banders
def test_tiny_random_matrices_yield_valid_orders_and_consistent_scores(method):
    rng = np.random.default_rng(0)
    for seed in range(25):
        values = make_noise_matrix(*rng.integers(1, 9, 2), rng.uniform(0.1, 0.9), seed)
        values[0, 0] = 1
        result = gingham.band(values, method, test={"replicates": 19})
        assert result.scores == gingham.band_scores(values, result.row_order, result.column_order)
        assert result.score == result.scores["log_likelihood"]


def make_varied_batch():
    batch = [
        make_noise_matrix(40, 55, density, seed)
        for seed, density in enumerate([0.03, 0.05, 0.2, 0.6])
    ]
    planted = gingham.datasets.planted_band(rows=40, columns=55, width=0.12, inside=0.9).matrix
    return [*batch, planted.values.toarray(), shuffle_axes(make_perfect_band(40, 55, 2))[0]]


@pytest.mark.parametrize("method", BATCH_BANDERS)
def test_batch_order_matches_single_matrix_order(method):
    context, batch = Context(NumpyBackend()), make_varied_batch()
    batch_orders = resolve_method(Bander, method).order_stack(
        Patterns.from_matrices(context.backend, batch), context
    )
    for index, values in enumerate(batch):
        np.testing.assert_equal(
            [order[index] for order in batch_orders], list(compute_raw_order(method, values))
        )


@pytest.mark.parametrize("fixed", [None, "rows"])
@pytest.mark.parametrize("method", BATCH_BANDERS)
def test_gpu_run_matches_cpu(device, method, fixed):
    matrix = gingham.datasets.planted_band(rows=90, columns=70, width=0.15, inside=0.7).matrix
    test = {"replicates": 19, "stop_early": False}
    cpu, gpu = (
        gingham.band(matrix, method, backend=backend, test=test, fixed=fixed)
        for backend in ("numpy", "cupy")
    )
    assert gpu.backend == "cupy"
    assert get_orders(gpu) == get_orders(cpu)
    assert gpu.scores == pytest.approx(cpu.scores)
    # Rounding differences occasionally change the order of a null replicate.
    assert np.isclose(gpu.test.null_scores, cpu.test.null_scores).mean() >= 0.85


def test_gpu_matches_cpu_on_narrow_band_with_extra_components(device):
    narrow_band = gingham.datasets.planted_band(
        rows=900, columns=800, width=0.012, inside=0.6, outside=0.004
    )
    values = sparse.block_diag(
        [narrow_band.matrix.values, make_perfect_band(9, 9, 1), np.ones((2, 1))]
    )
    cpu, gpu = (run_bander(values, backend=name) for name in ("numpy", "cupy"))
    assert compute_rank_correlation(gpu.row_order, np.argsort(cpu.row_order)) > 0.999


def test_replicates_are_sampled_and_ordered_in_device_batches(mock_cupy):
    def count_device_calls(replicate_count):
        mock_cupy.counts.clear()
        test = {"replicates": replicate_count, "stop_early": False}
        gingham.band(make_noise_matrix(20, 20, 0.5), "bpm", backend="cupy", test=test)
        return sum(mock_cupy.counts[key] for key in ("uploads", "downloads", "waits", "launches"))

    assert count_device_calls(2000) < 2 * count_device_calls(200)
