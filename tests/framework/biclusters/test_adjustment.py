"""Batches and covariates are removed before biclustering, and the null model respects them."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gingham
from gingham import Bicluster, Matrix
from gingham.backends.numpy import NumpyBackend
from gingham.biclusters.adjustment import ColumnAdjustment
from gingham.biclusters.search import BiclusterSearch
from gingham.interfaces import Biclusterer, Context
from gingham.registry import resolve_method

BATCHES = np.random.default_rng(0).permutation(np.arange(36) % 3)
AGES = np.random.default_rng(1).normal(50, 10, 36)
FAST_SETTINGS = {"starts": 10, "test": {"replicates": 19}}


def annotate_matrix(values, batches=BATCHES, **covariates):
    annotations = {f"covariate:{name}": list(map(str, v)) for name, v in covariates.items()}
    return Matrix(values, column_annotations={"batches": list(map(str, batches)), **annotations})


def adjust_values(matrix):
    return ColumnAdjustment.from_matrix(matrix, matrix, []).adjust_matrix(matrix).values


def generate_confounded_noise(seed):
    """Noise with a batch effect in every row, and an age effect in the first 60."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(300, 36)) + 2 * rng.normal(size=(300, 3))[:, BATCHES]
    values[:60] += (AGES - 50) / 5
    return values


def test_batch_medians_are_subtracted_as_pandas_does():
    values = generate_confounded_noise(0)
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    frame = pd.DataFrame(values.T)
    expected = frame - frame.groupby(BATCHES).transform("median") + frame.median()
    np.testing.assert_allclose(adjust_values(annotate_matrix(values)), expected.T, atol=1e-12)


@pytest.mark.parametrize("missing_fraction", [0, 0.1])
def test_covariate_slopes_are_removed(missing_fraction):
    values = generate_confounded_noise(0)
    values[np.random.default_rng(0).random(values.shape) < missing_fraction] = np.nan
    design = np.column_stack([AGES, np.eye(3)[BATCHES]])

    def fit_slopes(rows):
        return [np.linalg.lstsq(design[row == row], row[row == row])[0][0] for row in rows]

    assert np.mean(fit_slopes(values[:60])) == pytest.approx(0.2, abs=0.01)
    slopes = fit_slopes(adjust_values(annotate_matrix(values, age=AGES)))
    np.testing.assert_allclose(slopes, 0, atol=0.02 if missing_fraction else 1e-12)


def test_sparse_adjustment_equalizes_the_batch_means_and_keeps_the_zeros():
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.exponential(0.5, (200, 1)), (200, 36)).astype(float)
    matrix = annotate_matrix(values)
    adjustment = ColumnAdjustment.from_matrix(matrix, matrix, [])
    frame = pd.DataFrame(values.T)
    expected = (frame * frame.mean() / frame.groupby(BATCHES).transform("mean")).fillna(0)
    adjusted = adjustment.adjust_sparse_array(sparse.csr_array(values))
    np.testing.assert_allclose(adjusted.toarray(), expected.T)


def test_large_sparse_matrix_with_batches_is_searched_in_sparse_format():
    rng = np.random.default_rng(0)
    values = rng.poisson(rng.lognormal(-2.8, 1.4, (1200, 1)), (1200, 900)).astype(np.float32)
    matrix = annotate_matrix(sparse.csr_array(values), np.arange(900) % 3)
    method = resolve_method(Biclusterer, "isa")
    assert BiclusterSearch.from_matrix(method, matrix, 0, [], matrix).is_sparse


@pytest.mark.parametrize("is_sparse", [False, True])
def test_null_model_moves_values_only_within_a_batch(is_sparse):
    values = np.random.default_rng(0).poisson(0.7, (50, 36)).astype(float)
    matrix = annotate_matrix(sparse.csr_array(values) if is_sparse else values)
    search = BiclusterSearch(resolve_method(Biclusterer, "isa"), matrix)
    model = search.default_null_model.model_copy(update={"equalize": False}).settled(search)
    create_sampler = model.sparse_sampler if is_sparse else model.sampler
    (replicate,) = create_sampler(matrix, Context(NumpyBackend()))(range(1))
    replicate = replicate.toarray() if is_sparse else replicate
    assert (replicate != values).mean() > 0.3
    for columns in (batch == BATCHES for batch in range(3)):
        np.testing.assert_array_equal(np.sort(replicate[:, columns]), np.sort(values[:, columns]))


def test_declared_effects_cause_no_false_positive_or_false_negative():
    values = generate_confounded_noise(1)
    design = {"batches": BATCHES, "covariates": AGES}
    assert not gingham.bicluster(values, **design, **FAST_SETTINGS)
    planted = Bicluster(range(100, 130), range(8))
    values[np.ix_(planted.rows, planted.columns)] += 3
    assert gingham.s1([planted], gingham.bicluster(values, **FAST_SETTINGS)) < 0.5
    assert gingham.s1([planted], gingham.bicluster(values, **design, **FAST_SETTINGS)) > 0.8


def test_device_computes_the_same_null_scores(device):
    settings = {"batches": BATCHES, "covariates": AGES, "starts": 2, "test": {"replicates": 19}}
    cpu, gpu = (
        gingham.bicluster(generate_confounded_noise(2)[:80], backend=name, **settings)
        for name in ("numpy", "cupy")
    )
    np.testing.assert_allclose(gpu.test.null_scores, cpu.test.null_scores, rtol=1e-3)


def test_input_shared_with_selection_averages_only_within_a_class():
    source = {
        "data": Matrix(np.random.default_rng(0).normal(size=(24, 50))),
        "labels": ["a", "a", "b", "b"] * 6,
        "groups": np.arange(24) // 4,
    }
    analysis = {"bicluster": {"starts": 2}, "test": None}
    result = gingham.run({"input": source, "report": False, "analyses": {"a": analysis}})["a"]
    assert "24 columns were averaged into 12 groups." in result.notes
