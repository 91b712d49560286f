import numpy as np
import pytest

from gingham.data.statistics import quantile


@pytest.mark.parametrize("axis", [1, 2])
@pytest.mark.parametrize("level", [0.5, 0.75])
def test_quantile_matches_numpy_nanquantile(axis, level):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((2, 20, 15)) < 0.2, np.nan, rng.normal(size=(2, 20, 15)))
    expected = np.nanquantile(values, level, axis, keepdims=True)
    np.testing.assert_allclose(quantile(np, values, axis, level), expected)
