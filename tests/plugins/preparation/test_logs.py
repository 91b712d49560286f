"""Logarithmic transforms, and their default use for raw counts."""

import numpy as np
import pytest
from scipy import sparse

import gingham
from gingham import GinghamError, Matrix
from gingham.plugins.preparation.logs import Log2, LogCpm

FAST_SETTINGS = {"starts": 20, "test": {"replicates": 19}}


@pytest.fixture
def counts(planted):
    rng = np.random.default_rng(0)
    base_counts = np.where(np.arange(400) < 100, 2, 400)[:, None]
    signal = np.vstack([np.zeros((100, 60)), planted.matrix.values])
    return rng.poisson(base_counts * 2 ** (0.4 * signal) * rng.lognormal(0, 0.5, 60))


@pytest.mark.parametrize(
    ("values", "offset", "expected"),
    [([1, 8, np.nan], None, [0, 3, np.nan]), ([0, 7], None, [0, 3]), ([-1, 2], 2, [0, 2])],
)
def test_log2_applies_default_or_explicit_offset(values, offset, expected):
    np.testing.assert_array_equal(
        Log2(offset=offset).apply(Matrix([values]), []).values[0], expected
    )


def test_log2_error_locates_negative_value():
    with pytest.raises(GinghamError, match=r"row 'g', column 'b' contains -2, .*omit this step"):
        Log2().apply(Matrix([[1, -2]], ["g"], ["a", "b"]), [])


@pytest.mark.parametrize("array_type", [np.array, sparse.csr_array])
def test_log_cpm_filters_rows_and_uses_unfiltered_library_sizes(array_type):
    values = np.array([[100, 300, 0], [1, 0, 0], [899, np.nan, 0]])
    prepared = LogCpm().apply(Matrix(array_type(values)), [])
    assert (prepared.row_names, prepared.column_names) == (["0", "2"], ["0", "1"])
    expected = np.log2(np.array([[100.5 / 1001, 300.5 / 301], [899.5 / 1001, np.nan]]) * 1e6)
    np.testing.assert_allclose(prepared.values, expected)


@pytest.mark.parametrize("array_type", [np.array, sparse.csc_matrix])
def test_raw_counts_use_log_cpm_by_default_and_indices_refer_to_input(planted, counts, array_type):
    result = gingham.bicluster(array_type(counts), **FAST_SETTINGS)
    assert "raw counts" in result.summary()
    truth = [
        gingham.Bicluster(bicluster.rows + 100, bicluster.columns) for bicluster in planted.truth
    ]
    assert gingham.s1(truth, result) > 0.9
    assert "method: log-cpm" in (result.save("out") / "spec.yaml").read_text()


def test_empty_prepare_disables_default_steps(counts):
    result = gingham.bicluster(counts, prepare=[], starts=2, test=None)
    np.testing.assert_array_equal(result.submatrix.values, counts)


@pytest.mark.parametrize(("low", "high"), [(0, 2), (1, 6), (0, 101), (-500, 500), (900, 1100)])
def test_narrow_or_negative_integers_are_not_detected_as_counts(low, high):
    values = np.random.default_rng(0).integers(low, high, (50, 20))
    assert LogCpm.called_for(Matrix(values), "biclusterer") is None


def test_error_names_step_that_leaves_too_few_rows():
    counts = np.random.default_rng(0).poisson(2, (80, 24))
    counts[50] += 120
    with pytest.raises(gingham.GinghamError, match="after log-cpm, which left 1 x 24, only 1 row"):
        gingham.bicluster(counts, prepare="log-cpm")
