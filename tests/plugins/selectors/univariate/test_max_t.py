"""Permutation and max-T p-values of the univariate selectors."""

import numpy as np
import pytest

from gingham import Matrix
from gingham.selection import Design, LabelPermuter
from support.selection import load_reference_table, make_marker_data, select_without_evaluation

UNIVARIATE_SELECTORS = [
    "anova",
    "t-test",
    "moderated-t",
    "signal-to-noise",
    "wilcoxon",
    "kruskal",
    "ks",
    "chi2",
    "mutual-info",
]


@pytest.mark.parametrize(
    ("test", "method"),
    [
        ("t", {"method": "t-test"}),
        ("t.equalvar", {"method": "t-test", "variance": "pooled"}),
        ("wilcoxon", {"method": "wilcoxon", "tie_correction": False}),
    ],
)
def test_max_t_matches_multtest(test, method):
    expected = load_reference_table("maxT_expected").query("test == @test").set_index("feature")
    result = select_without_evaluation(
        load_reference_table("maxT_input", index_col=0), "class", method, permutations=999
    )
    table = result.to_frame("features").set_index("name").loc[expected.index]
    np.testing.assert_allclose(
        table[["statistic", "p_permutation", "p_max_t"]], expected.iloc[:, 1:], 1e-8, 1e-12
    )


@pytest.mark.parametrize("method", UNIVARIATE_SELECTORS)
@pytest.mark.parametrize("missing_fraction", [0, 0.1])
def test_max_t_matches_step_down_over_separately_scored_permutations(
    method, missing_fraction, backend
):
    values, labels, _ = make_marker_data((9, 12), feature_count=14)
    values[np.random.default_rng(0).random(values.shape) < missing_fraction] = np.nan
    values[:, 3] = 7
    design = Design.from_matrix(Matrix(values, row_annotations={"labels": list(map(str, labels))}))
    permutations = backend.to_host(LabelPermuter(design).sample_permutations(range(19), 0, backend))

    def compute_scores(labels):
        result, scores = select_without_evaluation(values, labels, method, size=14), np.zeros(14)
        scores[result.features] = result.feature_scores
        return scores

    observed, null = (
        compute_scores(labels),
        np.array([compute_scores(labels[order]) for order in permutations]),
    )
    ascending_order = np.argsort(observed, kind="stable")
    exceedance_counts = (
        np.maximum.accumulate(null[:, ascending_order], axis=1) >= observed[ascending_order] - 1e-9
    ).sum(axis=0)
    expected = np.empty(14)
    expected[ascending_order[::-1]] = np.maximum.accumulate((1 + exceedance_counts[::-1]) / 20)
    expected[3] = np.nan
    result = select_without_evaluation(
        values, labels, method, permutations=19, backend=backend.name
    )
    np.testing.assert_allclose(result.statistics["p_max_t"], expected)


def test_p_values_of_grouped_replicates_use_group_permutations():
    values, labels, _ = make_marker_data((10, 10), feature_count=400, marker_count=0)
    noise = np.random.default_rng(0).normal(0, 0.01, (80, 400))
    repeated = np.repeat(values, 4, axis=0) + noise, np.repeat(labels, 4)
    ungrouped = select_without_evaluation(*repeated, groups="none")
    assert (ungrouped.statistics["p_value"] < 0.05).mean() > 0.2
    grouped = select_without_evaluation(*repeated, groups=np.arange(80) // 4, permutations=199)
    assert (grouped.statistics["p_value"] <= 0.05).mean() < 0.09
