"""Averaging of replicate columns."""

import numpy as np
import pandas as pd
import pytest

import gingham
from gingham import GinghamError, Matrix
from gingham.plugins.preparation.groups import AverageGroups
from support import to_index_lists

FAST_SETTINGS = {"starts": 20, "test": {"replicates": 19}}


def test_average_groups_matches_pandas():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((30, 7)) < 0.3, np.nan, rng.normal(size=(30, 7)))
    groups = list("bacabbc")
    averaged = AverageGroups().apply(Matrix(values, column_annotations={"groups": groups}), [])
    expected = pd.DataFrame(values).T.groupby(groups, sort=False).mean().T
    np.testing.assert_allclose(averaged.values, expected)
    assert averaged.column_names == ["b", "a", "c"]


def test_replicate_columns_cause_false_positives_unless_grouped():
    rng = np.random.default_rng(1)
    values = np.repeat(rng.normal(size=(400, 15)), 3, axis=1) + rng.normal(0, 0.3, (400, 45))
    ungrouped = gingham.bicluster(values, groups="none", **FAST_SETTINGS)
    assert len(ungrouped) > 0
    inferred = gingham.bicluster(values, **FAST_SETTINGS)
    assert len(inferred) == 0
    assert "45 columns appear to be replicates" in inferred.notes[0]
    grouped = gingham.bicluster(values, groups=np.arange(45) // 3, **FAST_SETTINGS)
    assert len(grouped) == 0
    assert "appear to be replicates" not in grouped.summary()


def test_groups_series_with_integer_index_is_matched_by_name(planted):
    frame = pd.DataFrame(np.repeat(planted.matrix.values, 2, axis=1), columns=range(101, 221))
    groups = pd.Series(np.arange(120) // 2, frame.columns)
    in_order, shuffled = (
        gingham.bicluster(frame, groups=group_argument, starts=5, test=None)
        for group_argument in (groups.tolist(), groups.sample(frac=1, random_state=0))
    )
    assert to_index_lists(shuffled) == to_index_lists(in_order)


def test_all_groups_formats_yield_same_result_in_input_columns(planted, tmp_path):
    names = [f"s{column}" for column in range(120)]
    frame = pd.DataFrame(np.tile(planted.matrix.values, 2), columns=names)
    groups = pd.Series([f"g{column % 60}" for column in range(120)], names)
    groups.to_csv(tmp_path / "groups.csv", index_label="sample")
    group_arguments = [groups.tolist(), groups.to_dict(), groups[::-1], tmp_path / "groups.csv"]
    result, *alternatives = (
        gingham.bicluster(frame, groups=argument, **FAST_SETTINGS) for argument in group_arguments
    )
    assert all(
        to_index_lists(alternative) == to_index_lists(result) for alternative in alternatives
    )
    truth = [
        gingham.Bicluster(bicluster.rows, [*bicluster.columns, *bicluster.columns + 60])
        for bicluster in planted.truth
    ]
    assert gingham.s1(truth, result) > 0.95
    assert result[0].column_names == [names[column] for column in result[0].columns]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (["a", "b"], "2 values but data has 60 samples"),
        ({"c0": "a"}, "'c1' has no group"),
        ("nope", "unknown column"),
    ],
)
def test_invalid_groups_raise(planted, groups, message):
    with pytest.raises(GinghamError, match=message):
        gingham.bicluster(planted.matrix, groups=groups)
