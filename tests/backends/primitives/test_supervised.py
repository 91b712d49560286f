"""Primal solutions of linear SVMs with few features, compared with LIBSVM."""

import numpy as np
import pytest
from sklearn.svm import SVC

from gingham.backends import Backend


def solve_svm(backend: Backend, values, signs, costs):
    arrays = values[None].astype("f"), signs[None, None].astype("f"), costs[None].astype("f")
    return backend.to_host(backend.supervised.solve_svm_primal(*map(backend.to_device, arrays)))[
        0, :, 0
    ]


@pytest.mark.parametrize("cost", [2**-10, 1, 64])
@pytest.mark.parametrize("shape", [(60, 1), (60, 5), (8, 12)])
def test_weights_and_intercept_match_libsvm(backend: Backend, shape, cost):
    signs = np.resize([1, -1], shape[0])
    values = (np.random.default_rng(0).normal(size=shape) + 0.4 * signs[:, None] + 1).round(1)
    expected = SVC(kernel="linear", C=cost, tol=1e-8).fit(values, signs)
    actual = solve_svm(backend, values, signs, np.full(len(signs), cost))
    np.testing.assert_allclose(actual, [*expected.coef_[0], *expected.intercept_], atol=2e-3)


@pytest.mark.parametrize("sign", [-1, 1])
def test_single_class_yields_constant_prediction(backend: Backend, sign):
    values = np.random.default_rng(0).normal(size=(7, 2))
    assert solve_svm(backend, values, np.full(7, sign), np.ones(7)).tolist() == [0, 0, sign]


def test_constant_features_predict_majority_class(backend: Backend):
    actual = solve_svm(backend, np.zeros((5, 2)), np.array([1, 1, 1, -1, -1]), np.ones(5))
    np.testing.assert_allclose(actual, [0, 0, 1], atol=1e-4)
