"""The match scores s1 and s2."""

import numpy as np
import pytest

from gingham import Bicluster, s1, s2


def to_index_set(bicluster):
    return {("row", i) for i in bicluster.rows} | {("column", j) for j in bicluster.columns}


@pytest.mark.parametrize("seed", range(5))
def test_match_scores_equal_the_published_definitions(seed):
    rng = np.random.default_rng(seed)
    first, second = (
        [Bicluster(rng.random(150) < 0.3, rng.random(20) < 0.4) for _ in range(count)]
        for count in (3, 5)
    )
    pairs = [[(to_index_set(a), to_index_set(b)) for b in second] for a in first]
    assert s1(first, second) == pytest.approx(
        np.mean([max(len(a & b) / len(a | b) for a, b in row) for row in pairs])
    )
    assert s2(first, second) == pytest.approx(
        np.mean([max(len(a & b) / len(a) for a, b in row) for row in pairs])
    )
    assert (s1(first, first), s1(first, []), s2([], first)) == (1, 0, 0)
