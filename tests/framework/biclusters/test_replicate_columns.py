"""The inference of groups from replicate columns."""

import numpy as np
import pytest

from gingham import Matrix
from gingham.biclusters.replicate_columns import infer_column_groups


def test_shuffled_replicate_columns_are_grouped():
    rng, notes = np.random.default_rng(0), []
    subjects = rng.permutation(30) // 3
    values = rng.normal(size=(500, 10))[:, subjects] + rng.normal(0, 0.7, (500, 30))
    groups = np.array(infer_column_groups(Matrix(values), notes))
    np.testing.assert_array_equal(groups[:, None] == groups, subjects[:, None] == subjects)
    assert "30 columns appear to be replicates, in 10 group(s)" in notes[0]


@pytest.mark.parametrize(
    "structure", ["3 + 3", "modules", "noise-free modules", "checkerboard", "time course"]
)
def test_related_columns_are_not_grouped(structure):
    rng, notes = np.random.default_rng(1), []
    noise = rng.normal(size=(300, 48))
    values = {
        "3 + 3": noise[:, :6] + rng.normal(0, 3, (300, 2)).repeat(3, axis=1),
        "modules": noise + 8 * np.kron(np.eye(6), np.ones((50, 8))),
        "noise-free modules": np.kron(np.eye(8), np.ones((20, 5))),
        "checkerboard": rng.normal(0, 3, (300, 6)).repeat(12, axis=1) + rng.normal(size=(300, 72)),
        "time course": noise.cumsum(axis=1),
    }[structure]
    assert infer_column_groups(Matrix(values), notes) is None
    assert not notes
