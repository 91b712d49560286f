"""The density test of Freitas et al."""

import numpy as np
import pytest
from scipy import stats

import gingham
from gingham import Bicluster, GinghamError
from gingham.interfaces import Biclusterer
from support.bands import make_noise_matrix


class FixedBlockBiclusterer(Biclusterer):
    name = summary = "fixed-block"

    def find(self, matrix, context):
        return [Bicluster(range(8), range(5))]


@pytest.mark.parametrize("direction", ["high", "low", "both"])
def test_density_matches_formula_of_freitas_et_al(direction):
    values = np.random.default_rng(0).normal(size=(40, 20))
    values[:8, :5] += 0.7
    z = stats.zscore(values, axis=None, ddof=1)
    is_extreme = {"high": z, "low": -z, "both": abs(z)}[direction] > 1.2
    p0 = is_extreme.mean()
    expected = stats.norm.sf((is_extreme[:8, :5].mean() - p0) / np.sqrt(p0 * (1 - p0) / 40))
    test = {"method": "density", "cutoff": 1.2, "direction": direction}
    result = gingham.bicluster(values, FixedBlockBiclusterer(), test=test)
    assert result.candidates[0].p_value == pytest.approx(expected)
    assert not result.test.corrected
    assert "are not corrected for the search" in result.summary()


def test_density_rejects_bander():
    with pytest.raises(GinghamError, match="density tests only biclusters"):
        gingham.band(make_noise_matrix(20, 20), test="density")
