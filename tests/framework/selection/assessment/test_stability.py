"""The stability measures of the folds' panels."""

import numpy as np
import pytest

import gingham
from gingham.selection.assessment.stability import compute_stability
from support.selection import load_reference_table, make_marker_data


def test_stability_matches_stabm():
    expected = load_reference_table("stabm_values", index_col=0)
    for case, sets in load_reference_table("stabm_sets", keep_default_na=False).groupby("case"):
        panels = [np.array(text.split(",") if text else [], int) for text in sets["features"]]
        stability = compute_stability(panels, sets["p"].iloc[0])
        np.testing.assert_allclose(
            np.array([stability.nogueira, stability.jaccard, stability.kuncheva], float),
            expected.loc[case, ["nogueira", "jaccard", "kuncheva_formula"]],
        )


def test_stability_and_frequencies_match_fold_panels():
    values, labels, _ = make_marker_data(effect=1)
    result = gingham.select(values, labels, size=6, test=None, evaluate={"repeats": 2})
    is_selected = np.array([np.isin(np.arange(60), panel) for panel in result.fold_panels])
    assert result.stability == pytest.approx(
        1 - is_selected.var(axis=0, ddof=1).mean() / (0.1 * 0.9)
    )
    assert result.frequencies == pytest.approx(is_selected.mean(axis=0)[result.features])
