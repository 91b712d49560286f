import numpy as np
import pandas as pd
import pytest

from support.selection import make_marker_data, select_without_evaluation

BLANKET = {"parent 1", "parent 2", "child 1", "child 2", "spouse"}


def sample_network(sample_count, noise_count, seed):
    """Sample a Bayesian network in which the class has two parents, two children and a spouse."""
    rng = np.random.default_rng(seed)

    def draw_noise():
        return rng.normal(size=sample_count)

    nodes = {"grandparent": draw_noise(), "parent 2": draw_noise(), "spouse": draw_noise()}
    nodes["parent 1"] = nodes["grandparent"] + 0.6 * draw_noise()
    nodes["sibling"] = nodes["parent 1"] + nodes["parent 2"] + 0.7 * draw_noise()
    labels = (
        1.3 * nodes["parent 1"] + 1.3 * nodes["parent 2"] + rng.logistic(size=sample_count) > 0
    ) * 1
    nodes["child 1"] = 1.5 * labels + 1.5 * nodes["spouse"] + draw_noise()
    nodes["child 2"] = 1.2 * labels + draw_noise()
    nodes["grandchild"] = nodes["child 2"] + 0.7 * draw_noise()
    nodes["child of spouse"] = nodes["spouse"] + draw_noise()
    noise_nodes = {f"noise {index}": draw_noise() for index in range(noise_count)}
    return pd.DataFrame(nodes | noise_nodes), labels


def test_blanket_is_recovered_with_few_false_positives():
    datasets = [sample_network(3000, 20, seed) for seed in range(20)]
    blankets = [
        set(select_without_evaluation(*dataset, "markov-blanket").feature_names)
        for dataset in datasets
    ]
    assert all(blanket >= BLANKET for blanket in blankets)
    assert sum(blanket == BLANKET for blanket in blankets) >= 17
    univariate_panel = set(select_without_evaluation(*datasets[0], "t-test", size=7).feature_names)
    assert "spouse" not in univariate_panel
    assert {"grandparent", "sibling", "grandchild"} < univariate_panel


@pytest.mark.parametrize("class_sizes", [(40, 55), (30, 30, 35)])
def test_scores_are_ancova_f_statistics(class_sizes):
    values, labels, _ = make_marker_data(class_sizes, feature_count=20)
    blanket = select_without_evaluation(values, labels, "markov-blanket").features.tolist()
    padded = select_without_evaluation(values, labels, "markov-blanket", size=20)
    assert padded.features[: len(blanket)].tolist() == blanket
    for feature, f_value in zip(padded.features, padded.feature_scores, strict=True):
        covariates = values[:, [index for index in blanket if index != feature]]
        ss_total, ss_within = (
            np.linalg.lstsq(np.column_stack([intercepts, covariates]), values[:, feature])[1][0]
            for intercepts in (np.ones(95), np.eye(len(class_sizes))[labels])
        )
        degrees_of_freedom = 95 - len(class_sizes) - covariates.shape[1]
        expected = (
            (ss_total - ss_within) / (len(class_sizes) - 1) / (ss_within / degrees_of_freedom)
        )
        assert f_value == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("distribution", "case_count"), [("normal", 30), ("lognormal", 6)])
def test_false_positives_are_rare_among_thousands_of_features(distribution, case_count):
    labels, rng = np.arange(60) < case_count, np.random.default_rng(0)
    sizes = [
        len(
            select_without_evaluation(
                getattr(rng, distribution)(size=(60, 2000)), labels, "markov-blanket"
            ).features
        )
        for _ in range(30)
    ]
    assert sum(sizes) <= 4
    values = rng.normal(size=(60, 2000))
    values[:, 5] += 3 * labels
    assert select_without_evaluation(values, labels, "markov-blanket").features.tolist() == [5]
    assert (
        len(select_without_evaluation(values, labels, "markov-blanket", bonferroni=False).features)
        > 10
    )


def test_replicates_in_a_group_count_as_one_observation():
    rng, patients = np.random.default_rng(0), np.arange(30).repeat(4)
    values = rng.normal(size=(30, 500))[patients] + rng.normal(0, 0.2, (120, 500))
    labels = patients % 2
    values[:, 5] += 3 * labels
    grouped = select_without_evaluation(values, labels, "markov-blanket", groups=patients)
    assert grouped.features.tolist() == [5]
    assert "its tests use 30 observations" in " ".join(grouped.notes)
    ungrouped = select_without_evaluation(values, labels, "markov-blanket", groups="none")
    assert len(ungrouped.features) > 5


def test_bonferroni_correction_counts_filtered_features():
    values, labels = np.random.default_rng(0).normal(size=(60, 2000)), np.arange(60) % 2
    values[:, np.argsort(-abs((labels - 0.5) @ values))[:10]] *= 10
    prepare = [{"method": "variance-filter", "keep": 0.005}]
    assert not len(
        select_without_evaluation(values, labels, "markov-blanket", prepare=prepare).features
    )
