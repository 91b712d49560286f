"""The dense primitives of every backend, compared with reference implementations in NumPy."""

import warnings
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from gingham.backends import Backend, ColumnReducer, IndexSetBatch, ThresholdRule, Weighting
from gingham.backends.numpy import NumpyBackend
from gingham.backends.random import GOLDEN_GAMMA, derive_replicate_keys, mix_bits
from support import reference_isa

SHAPES = [(2, 7, 3), (3, 64, 64), (2, 129, 65), (1, 1700, 130)]
SIDES = {1: "high", -1: "low", 0: "both"}


def make_random_stack(shape, missing_fraction, seed=0):
    rng = np.random.default_rng(seed)
    stack = rng.standard_normal(shape).astype(np.float32)
    stack[rng.random(shape) < missing_fraction] = np.nan
    return stack


def make_random_sets(backend: Backend, matrix_count, length, run_count=40, seed=1):
    """Return index sets of many sizes on the device, their matrix indices and dense weights."""
    rng = np.random.default_rng(seed)
    sizes = np.minimum(np.geomspace(1, length, run_count).astype(np.int32), length)
    indices = np.zeros((run_count, length), np.int32)
    weights = np.zeros((run_count, length), np.float32)
    dense = np.zeros((run_count, length))
    for run, count in enumerate(sizes):
        indices[run, :count] = np.sort(rng.choice(length, count, replace=False))
        weights[run, :count] = dense[run, indices[run, :count]] = rng.standard_normal(count)
    matrix_indices = rng.integers(0, matrix_count, run_count).astype(np.int32)
    sets = IndexSetBatch.create_empty(backend.xp, backend.to_device(matrix_indices), length)
    sets.assign_indices(*map(backend.to_device, (indices, sizes, weights)))
    return sets, matrix_indices, dense


def create_reducer(backend: Backend, kind, stack):
    create = backend.create_median_reducer if kind == "medians" else backend.create_sum_reducer
    return create(backend.to_device(stack))


def apply_reducer(
    backend: Backend,
    reducer: ColumnReducer,
    source: IndexSetBatch,
    length,
    weighting,
    sides,
    threshold=0.9,
):
    run_count = len(sides)
    target = IndexSetBatch.create_empty(backend.xp, source.matrix_indices, length)
    rule_arrays = (
        np.full(run_count, threshold, "f4"),
        sides.astype("i1"),
        np.full(run_count, np.nan, "f4"),
    )
    rule = ThresholdRule(*map(backend.to_device, rule_arrays), weighting)
    reducer.reduce_and_threshold(source, target, backend.xp.arange(run_count), rule)
    dense = np.zeros((run_count, length))
    for run, (indices, weights) in enumerate(target.to_host(backend, np.arange(run_count))):
        assert (np.diff(indices) > 0).all()
        dense[run, indices] = weights
    np.testing.assert_allclose(backend.to_host(target.l1_norms), abs(dense).sum(axis=1), rtol=1e-5)
    return dense, target


@pytest.mark.parametrize("missing_fraction", [0, 0.2])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("kind", ["weighted_sums", "medians"])
def test_reduction_and_threshold_match_numpy(backend: Backend, kind, shape, missing_fraction):
    stack = make_random_stack(shape, missing_fraction)
    source, matrix_indices, weights = make_random_sets(backend, *shape[:2])
    sides = np.arange(len(matrix_indices)) % 3 - 1
    reducer = create_reducer(backend, kind, stack)
    actual, _ = apply_reducer(backend, reducer, source, shape[2], Weighting.SIGNED, sides)
    with warnings.catch_warnings(action="ignore"):  # A column may have no observed value.
        for run, values in enumerate(stack[matrix_indices].astype(float)):
            if kind == "medians":
                scores = np.nanmedian(values[weights[run] != 0], axis=0)
            else:
                scores = reference_isa.compute_weighted_sums(values.T, weights[run])
            expected = reference_isa.threshold_summaries(scores, 0.9, SIDES[sides[run]])
            np.testing.assert_allclose(actual[run], expected, atol=2e-5)


@pytest.mark.parametrize("row_count", [300, 33_000], ids=["16-bit ranks", "32-bit ranks"])
def test_medians_are_exact_with_ties(backend: Backend, row_count):
    stack = np.round(make_random_stack((1, row_count, 9), 0.1) * 2) + np.arange(9, dtype="f4") - 3
    source, _, weights = make_random_sets(backend, 1, row_count, run_count=12)
    reducer = backend.create_median_reducer(backend.to_device(stack))
    actual, _ = apply_reducer(backend, reducer, source, 9, Weighting.SIGNED, np.zeros(12), 0.31)
    with warnings.catch_warnings(action="ignore"):
        medians = [np.nanmedian(stack[0, run_weights != 0], axis=0) for run_weights in weights]
    np.testing.assert_allclose(
        actual,
        [reference_isa.threshold_summaries(scores, 0.31, "both") for scores in medians],
        atol=1e-6,
    )


@pytest.mark.parametrize("kind", ["weighted_sums", "medians"])
def test_empty_set_selects_no_columns(backend: Backend, kind):
    source = IndexSetBatch.create_empty(backend.xp, backend.xp.zeros(3, np.int32), 50)
    reducer = create_reducer(backend, kind, make_random_stack((1, 50, 70), 0))
    weights, _ = apply_reducer(backend, reducer, source, 70, Weighting.UNIT, np.arange(3) - 1)
    assert not weights.any()


def test_standard_deviation_is_accurate_with_large_mean(backend: Backend):
    stack = make_random_stack((1, 5, 200), 0) + np.float32(3000)
    source, _, weights = make_random_sets(backend, 1, 5, run_count=1)
    reducer = backend.create_median_reducer(backend.to_device(stack))
    actual, _ = apply_reducer(backend, reducer, source, 200, Weighting.UNIT, np.ones(1))
    expected = reference_isa.threshold_summaries(
        stack[0, weights[0] != 0][0].astype(float), 0.9, "high"
    )
    assert (actual[0] == (expected != 0)).all()


def test_set_hashes_match_cpu(device: Backend):
    hashes = []
    for backend in (NumpyBackend(), device):
        source, _, _ = make_random_sets(backend, 1, 100)
        reducer = backend.create_sum_reducer(backend.to_device(make_random_stack((1, 100, 150), 0)))
        _, target = apply_reducer(backend, reducer, source, 150, Weighting.SIGNED, np.zeros(40))
        hashes.append(backend.to_host(target.hashes).tolist())
    assert hashes[0] == hashes[1]
    assert len(set(hashes[0])) >= 38


@pytest.mark.parametrize("axis", [1, 2])
def test_z_scores_match_scipy_with_large_mean(backend: Backend, axis):
    stack = make_random_stack((2, 50, 30), 0.1).astype(float) * 1e-3 + 1e6
    actual = backend.to_host(backend.compute_z_scores(backend.to_device(stack), axis))
    assert actual.dtype == np.float32
    np.testing.assert_allclose(
        actual, stats.zscore(stack, axis, ddof=1, nan_policy="omit"), atol=1e-5
    )


@pytest.mark.parametrize("axis", [1, 2])
def test_constant_vector_has_zero_z_scores(backend: Backend, axis):
    constant = backend.to_device(np.full((1, 7, 7), 0.1))
    assert not backend.to_host(backend.compute_z_scores(constant, axis)).any()


def test_column_sums_match_numpy(backend: Backend):
    stack = make_random_stack((2, 90, 70), 0.1)
    rows, matrix_indices, row_weights = make_random_sets(backend, 2, 90)
    columns, _, column_weights = make_random_sets(backend, 2, 70, seed=2)
    actual = backend.compute_column_sums(backend.to_device(stack), rows, columns)
    for run, (sums, observed_count) in enumerate(zip(*map(backend.to_host, actual), strict=True)):
        signed = stack[matrix_indices[run]] * np.sign(row_weights[run])[:, None]
        block = signed[np.ix_(row_weights[run] != 0, column_weights[run] != 0)]
        assert sums[: block.shape[1]] == pytest.approx(np.nansum(block, axis=0), abs=1e-4)
        assert not sums[block.shape[1] :].any()
        assert observed_count == np.isfinite(block).sum()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_shuffles_match_reference_fisher_yates(backend: Backend, dtype):
    values, bounds = np.arange(40, dtype=dtype), np.array([0, 0, 1, 13, 40])
    keys = derive_replicate_keys(7, range(3, 6))
    actual = backend.to_host(
        backend.shuffle_segments(*map(backend.to_device, (values, bounds, keys)))
    )
    for copy, key in zip(actual, keys, strict=True):
        expected, draws = (
            values.tolist(),
            mix_bits(key + np.arange(40, dtype=np.uint64) * GOLDEN_GAMMA),
        )
        for start, end in [(1, 13), (13, 40)]:
            for i in range(end - 1, start, -1):
                j = start + ((int(draws[i]) >> 32) * (i - start + 1) >> 32)
                expected[i], expected[j] = expected[j], expected[i]
        assert copy.tolist() == expected


def test_shuffles_are_uniform_and_segments_are_independent():
    keys = derive_replicate_keys(0, range(14_400))
    copies = NumpyBackend().shuffle_segments(np.arange(7.0), np.array([0, 4, 7]), keys)
    counts = Counter(map(tuple, copies))
    assert len(counts) == 24 * 6
    assert stats.chisquare(list(counts.values())).pvalue > 0.001
