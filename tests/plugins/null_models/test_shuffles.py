"""The within-rows, within-columns and all-cells null models."""

import numpy as np
import pytest
from scipy import sparse

import gingham
from gingham import Matrix
from gingham.backends.numpy import NumpyBackend
from gingham.interfaces import Context, NullModel
from gingham.registry import resolve_method


@pytest.mark.parametrize(
    ("model", "axis"), [("within-rows", 1), ("within-columns", 0), ("all-cells", None)]
)
def test_sparse_binary_shuffle_is_uniform_and_preserves_totals(model, axis):
    values = np.zeros((9, 9))
    values[0, :2] = values[1, :7] = values[:, 8] = 1
    replicates = np.array(
        [
            matrix.toarray()
            for matrix in gingham.null_matrices(sparse.csr_array(values), model, 1500)
        ]
    )
    assert all(
        (replicate.sum(axis=axis) == values.sum(axis=axis)).all() for replicate in replicates
    )
    assert abs(replicates.mean(axis=0) - values.mean(axis=axis, keepdims=True)).max() < 0.05


def sample_replicates(model, values, replicates=range(3), **settings):
    sampler = resolve_method(NullModel, model, **settings).sampler(
        Matrix(values), Context(NumpyBackend())
    )
    return sampler(replicates)


@pytest.fixture
def incomplete_values():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 30)) * rng.lognormal(0, 0.5, 30) + rng.normal(0, 3, (200, 1))
    return np.where(rng.random(values.shape) < 0.1, np.nan, values)


@pytest.mark.parametrize(
    ("model", "settings", "axis"),
    [
        ("within-rows", {}, 1),
        ("within-columns", {}, 0),
        ("all-cells", {}, None),
        ("within-rows", {"equalize": True}, 0),
        ("within-columns", {"equalize": True}, 1),
    ],
)
def test_shuffle_preserves_invariants_and_permutes_values(incomplete_values, model, settings, axis):
    batch = sample_replicates(model, incomplete_values, **settings)
    for values in batch:
        np.testing.assert_array_equal(np.sort(values, axis), np.sort(incomplete_values, axis))
        assert (np.isnan(values) == np.isnan(incomplete_values)).all()
        assert (values == incomplete_values).mean() < 0.2
    np.testing.assert_array_equal(
        sample_replicates(model, incomplete_values, range(2, 3), **settings)[0], batch[2]
    )
    assert (batch[0] == batch[1]).mean() < 0.2


def test_equalized_shuffle_preserves_row_means(incomplete_values):
    row_means = np.nanmean(
        sample_replicates("within-rows", incomplete_values, equalize=True)[0], axis=1
    )
    assert abs(row_means - np.nanmean(incomplete_values, axis=1)).mean() < 0.15
