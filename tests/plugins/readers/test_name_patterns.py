"""Glob patterns in `ignore`, and the prefixes that mark annotation columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gingham
from gingham.data import find_prefixed_annotations
from gingham.data.prefixed_annotations import move_prefixed_annotations

COLUMNS = ["qc_1", "a", "qc_2", "tau [ng]", "tau n", "b*", "b1"]
FRAME = pd.DataFrame(np.arange(28).reshape(4, 7) ** 1.5, ["r1", "x1", "r2", "x2"], COLUMNS)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "npz"])
@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("qc_*", ["qc_1", "qc_2"]),
        ("qc_[2-9]", ["qc_2"]),
        ("tau [ng]", ["tau [ng]"]),
        ("b*", ["b*"]),
    ],
)
def test_pattern_moves_the_matching_columns_to_the_annotations(suffix, pattern, expected):
    if suffix == "npz":
        np.savez("table.npz", values=FRAME.to_numpy(), column_names=COLUMNS)
    else:
        getattr(FRAME, f"to_{suffix}")(f"table.{suffix}")
    matrix = gingham.read(f"table.{suffix}", ignore=[pattern])
    assert list(matrix.row_annotations) == expected
    np.testing.assert_allclose(matrix.values, FRAME.drop(columns=expected))
    with pytest.raises(gingham.GinghamError, match=r"unknown column 'z\*'"):
        gingham.read(f"table.{suffix}", ignore=[pattern, "z*"])


def test_pattern_that_matches_no_column_applies_to_rows():
    FRAME.to_csv("table.csv")
    matrix = gingham.read("table.csv", ignore=["x?"])
    assert (matrix.row_names, list(matrix.column_annotations)) == (["r1", "r2"], ["x1", "x2"])


@pytest.mark.parametrize(
    ("names", "is_marked"),
    [
        (["_age", "_sex", "_25OHD"], True),
        (["#age", "#sex"], True),
        (["@SUM(A1)", "*outlier", "$x_1$", "$x_2$"], False),
        (["clin_age", "Clin_BMI"], True),
        (["meta.age", "pheno: BMI"], True),
        (["HLA-A", "HLA-B", "MT_CO1", "MT_CO2"], False),
        (["meta-tyrosine", "clinafloxacin", "(+)-catechin", "?|10357"], False),
        (["_1007_s_at", "_1053_at", ".5"], False),
        ([f"_{letter}" for letter in "abcdef"], False),
    ],
)
def test_only_a_marking_prefix_of_a_minority_denotes_annotations(names, is_marked):
    assert find_prefixed_annotations([*names, *"uvwxyz"]) == names * is_marked


def test_prefixed_columns_become_annotations_unless_listed_in_keep():
    matrix = gingham.Matrix.of(FRAME.rename(columns={"a": "_age", "b1": "_bmi"}))
    annotated_matrix = move_prefixed_annotations(matrix, ["_b*"])
    assert annotated_matrix.column_names == [name for name in matrix.column_names if name != "_age"]
    assert list(map(float, annotated_matrix.row_annotations["_age"])) == FRAME["a"].tolist()
    assert "'_age' marks annotations" in annotated_matrix.notes[0]


def test_prefixed_column_may_mix_numbers_and_text():
    Path("table.csv").write_text("id,a,b,_tau\ns1,1.5,2,310\ns2,3,4.5,<80\n")
    assert gingham.read("table.csv").row_annotations == {"_tau": ["310", "<80"]}
