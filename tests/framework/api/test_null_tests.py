import numpy as np
import pytest
from scipy import sparse

import gingham
from gingham import GinghamError
from support.bands import make_noise_matrix


def sum_top_left(values):
    return values[:5, :5].sum()


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
@pytest.mark.parametrize("model", ["fixed-margins", "within-rows"])
@pytest.mark.parametrize(
    ("alternative", "is_as_extreme"), [("greater", np.greater_equal), ("less", np.less_equal)]
)
def test_p_value_is_the_rank_among_null_matrices(convert, model, alternative, is_as_extreme):
    data = convert(make_noise_matrix(12, 15, 0.4))
    matrices = list(gingham.null_matrices(data, model, 50, seed=2))
    assert {type(matrix) for matrix in matrices} == {type(data)}
    values = np.array([sum_top_left(matrix) for matrix in matrices])
    result = gingham.null_test(data, sum_top_left, model, 50, alternative=alternative, seed=2)
    assert (result.statistic, result.null_values.tolist()) == (sum_top_left(data), values.tolist())
    assert result.p_value == (1 + is_as_extreme(values, result.statistic).sum()) / 51
    assert result.z_score == pytest.approx((result.statistic - values.mean()) / values.std(ddof=1))
    assert result.plot().axes[0].lines[0].get_xdata()[0] == result.statistic


def test_sparse_real_values_are_shuffled_and_stay_sparse():
    data = sparse.csr_array(np.arange(12.0).reshape(3, 4))
    (replicate,) = gingham.null_matrices(data, "within-rows", 1)
    np.testing.assert_array_equal(np.sort(replicate.toarray()), data.toarray())


def test_device_and_cpu_draw_the_same_matrices(device):
    cpu, gpu = (
        list(gingham.null_matrices(make_noise_matrix(9, 9), replicates=4, backend=name))
        for name in ("numpy", "cupy")
    )
    np.testing.assert_array_equal(cpu, gpu)


def test_invalid_arguments_raise_before_iteration():
    with pytest.raises(GinghamError, match=r"fixed-margins needs 0s and 1s.*binarize"):
        gingham.null_matrices([[1, 2], [0, 1]])
    with pytest.raises(GinghamError, match="replicates"):
        gingham.null_matrices(np.eye(3), replicates=0)
    with pytest.raises(GinghamError, match="it must return one number"):
        gingham.null_test(np.eye(3), lambda values: values.sum(axis=0))
