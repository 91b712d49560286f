"""Exhaustive and stochastic subset searches, compared with brute force and random sampling."""

from collections import Counter
from itertools import combinations, permutations

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

import gingham
from gingham.backends.numpy import NumpyBackend
from gingham.interfaces import Context, Selector
from gingham.plugins.selectors.wrappers.ant_colony import sample_subsets
from gingham.registry import resolve_method
from gingham.selection import Folds
from support.selection import make_marker_data, make_xor_data, select_without_evaluation
from support.subsets import evaluate_subsets, sample_random_subsets

STOCHASTIC_SEARCHES = ["genetic", "particle-swarm", "ant-colony"]
SEARCHES = [*STOCHASTIC_SEARCHES, "exhaustive"]
FITNESSES = ["mahalanobis", "som", "knn", "lda", "linear-svm"]
SHORT_SEARCH = {"runs": 3, "population": 6, "generations": 3}
NESTED_CV = {"evaluate": {"sizes": [2, 4], "outer": 3, "inner": 2}, "test": None}


@pytest.mark.parametrize("fitness", ["mahalanobis", "knn"])
@pytest.mark.parametrize("method", SEARCHES)
def test_search_finds_the_brute_force_optimum(method, fitness):
    for seed in range(3):
        values, labels, _ = make_marker_data((30, 35), feature_count=14, effect=0.6, seed=seed)
        all_subsets = list(combinations(range(14), 3))
        max_fitness = evaluate_subsets(all_subsets, values, labels, fitness).max()
        settings = (
            {"subset_size": 3, "runs": 1, "population": 150}
            if method in STOCHASTIC_SEARCHES
            else {}
        )
        selected = select_without_evaluation(
            values, labels, method, fitness=fitness, size=3, **settings
        ).features
        assert evaluate_subsets([selected], values, labels, fitness) == pytest.approx(max_fitness)


@pytest.mark.parametrize("method", STOCHASTIC_SEARCHES)
def test_search_outperforms_random_sampling_with_the_same_budget(method):
    values, labels, _ = make_marker_data((30, 30), feature_count=150, marker_count=5, effect=1)
    no_prior = {"prior_power": 0} if method == "ant-colony" else {}
    result = select_without_evaluation(values, labels, method, size=5, runs=1, **no_prior)
    random_scores = evaluate_subsets(
        sample_random_subsets(5, 150, subset_count=30 * 15), values, labels, "mahalanobis"
    )
    assert evaluate_subsets([result.features], values, labels, "mahalanobis") > random_scores.max()


def test_exhaustive_returns_the_best_subset_of_each_size():
    values, labels, _ = make_marker_data((30, 35), feature_count=11, effect=0.5)
    folds, context = (
        Folds.from_matrix(gingham.Matrix(values), labels, NumpyBackend()),
        Context(NumpyBackend()),
    )
    ranking = resolve_method(Selector, "exhaustive").rank_folds(folds, 11, context)
    assert ranking.lengths.tolist() == [8]
    assert "stopped at panel size 8" in context.notes[0]
    for size in range(1, 9):
        all_subsets = list(combinations(range(11), size))
        best_subset = all_subsets[
            evaluate_subsets(all_subsets, values, labels, "mahalanobis").argmax()
        ]
        assert set(ranking.get_panel_features(size)[0]) == set(best_subset)


def test_exhaustive_enumerates_a_long_shortlist_in_chunks():
    values, labels, _ = make_marker_data((40, 40), feature_count=300, marker_count=1, effect=0.5)
    values[:, 20] = 30 * values[:, 10] + labels  # Only a linear combination is informative.
    result = select_without_evaluation(
        values, labels, "exhaustive", size=2, shortlist=300, ridge=1e-5
    )
    assert set(result.features) == {10, 20}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 5, "shortlist": 300}, "panel size 5 with 300 .* shortlist of at most 58, or use"),
        ({"size": 40}, "panel size 40 with 80 candidate features .* smaller size"),
        ({"shortlist": 300}, "panel size 20 with 300 .* shortlist of at most 22"),
        ({"fitness": "mahalanobiss"}, "unknown fitness .*mahalanobis"),
        ({"fitness": {"method": "knn", "neighbors": 0}}, "knn: neighbors: should be greater"),
        ({"fitness": 3}, "3 is not a classifier"),
    ],
)
def test_invalid_search_settings_raise(settings, message):
    with pytest.raises(gingham.GinghamError, match=message):
        select_without_evaluation(
            *make_marker_data(feature_count=300)[:2], "exhaustive", **settings
        )


@pytest.mark.parametrize("fitness", ["knn", "som"])
@pytest.mark.parametrize("method", SEARCHES)
def test_search_finds_interacting_markers(method, fitness):
    for seed in range(3):
        values, labels, markers = make_xor_data(seed=seed)
        assert set(
            select_without_evaluation(values, labels, method, fitness=fitness, size=2).features
        ) == set(markers)
        assert not set(select_without_evaluation(values, labels, "t-test", size=2).features) & set(
            markers
        )


def test_runs_that_miss_an_interacting_pair_are_excluded_from_the_ranking():
    values, labels, markers = make_xor_data(feature_count=120)
    result = select_without_evaluation(values, labels, "genetic", fitness="knn", size=2)
    assert set(result.features) == set(markers)
    assert result.feature_scores == [1, 1]


def test_scores_are_selection_frequencies_over_runs():
    values, labels, _ = make_marker_data(feature_count=150, effect=0.5)
    scores = np.array(
        select_without_evaluation(values, labels, "genetic", runs=8, size=150).feature_scores
    )
    assert scores.sum() == pytest.approx(5)
    assert (8 * scores % 1 == 0).all()
    assert (np.diff(scores) <= 0).all()


@pytest.mark.parametrize("method", SEARCHES)
def test_accuracy_ties_are_broken_by_f_statistic(method):
    values, labels, _ = make_marker_data(feature_count=8, effect=0.1)
    values += 30 * np.outer(labels, np.arange(1, 9))
    settings = {"subset_size": 2} if method in STOCHASTIC_SEARCHES else {}
    result = select_without_evaluation(values, labels, method, fitness="knn", size=2, **settings)
    assert set(result.features) == set(select_without_evaluation(values, labels, size=2).features)


def test_ant_colony_samples_by_weight_without_replacement():
    weights = np.array([0.6, 0.05, 0.25, 0.1])
    draws = np.random.default_rng(0).random((2, 10_000, 3))
    subset_counts = Counter(
        map(tuple, sample_subsets(np.tile(weights, (1, 2, 1)), draws).reshape(-1, 3))
    )
    for subset in combinations(range(4), 3):
        orders = permutations(weights[list(subset)])
        probability = sum(a * b / (1 - a) * c / (1 - a - b) for a, b, c in orders)
        assert subset_counts.pop(subset) / 20_000 == pytest.approx(probability, abs=0.01)
    assert not subset_counts


def make_degenerate_data():
    """Return data with missing values, and features that are constant in only some folds."""
    values, labels, _ = make_marker_data((14, 12, 4), feature_count=16)
    values[np.random.default_rng(0).random(values.shape) < 0.03] = np.nan
    values[:, :2] = 0
    values[np.argmax(labels == 0), 0] = values[np.argmax(labels == 1), 1] = 1
    return values, labels


@pytest.mark.parametrize(
    ("method", "fitness"), [*zip(2 * STOCHASTIC_SEARCHES, FITNESSES, strict=False)]
)
def test_search_is_independent_of_batch_size_threads_and_backend(method, fitness, device):
    small_batches = {"method": "numpy", "threads": 1, "batch_megabytes": 0.01}
    baseline, *variants = (
        gingham.select(
            *make_degenerate_data(),
            method,
            fitness=fitness,
            backend=backend_spec,
            **SHORT_SEARCH,
            **NESTED_CV,
        )
        for backend_spec in (small_batches, {"method": "numpy", "threads": 3}, "cupy")
    )
    assert variants[1].backend == "cupy"
    for variant in variants:
        assert variant.feature_names == baseline.feature_names
        assert list(map(list, variant.fold_panels)) == list(map(list, baseline.fold_panels))


@pytest.mark.parametrize("fitness", ["mahalanobis", "knn"])
def test_device_operations_do_not_grow_with_runs_or_population(fitness, mock_cupy):
    def count_device_operations(**settings):
        mock_cupy.counts.clear()
        select_without_evaluation(
            *make_marker_data()[:2],
            "genetic",
            fitness=fitness,
            backend="cupy",
            generations=3,
            **settings,
        )
        return sum(mock_cupy.counts[key] for key in ("uploads", "downloads", "waits", "launches"))

    assert (
        count_device_operations(runs=10, population=40)
        <= count_device_operations(runs=2, population=5) + 4
    )


def test_scikit_learn_fitness_classifies_the_panel_on_the_cpu(mock_cupy):
    values, labels, markers = make_marker_data(feature_count=5, marker_count=2, effect=3)
    result = select_without_evaluation(
        values, labels, "exhaustive", fitness=GaussianNB(), size=2, backend="cupy"
    )
    assert set(result.features) == set(markers)
    assert (result.classifier, result.backend) == ("scikit-learn", "numpy")
    assert "scikit-learn has no GPU path" in " ".join(result.notes)


@pytest.mark.parametrize("fitness", FITNESSES)
def test_each_fitness_runs_on_six_samples(fitness):
    values = np.random.default_rng(0).normal(size=(6, 7))
    for feature_count in (1, 7):
        result = gingham.select(
            values[:, :feature_count],
            [0, 1] * 3,
            "genetic",
            fitness=fitness,
            **SHORT_SEARCH,
            **NESTED_CV,
        )
        assert len(result.features)


def test_saved_spec_reproduces_a_search_with_a_classifier_fitness(cli):
    values, labels, _ = make_marker_data(feature_count=12)
    table = np.column_stack([labels, values])
    np.savetxt(
        "data.csv", table, delimiter=",", header="class," + ",".join("abcdefghijkl"), comments=""
    )
    settings = ["fitness={method: linear-svm, cost: 2}", "runs=2", "generations=2", "evaluate=none"]
    options = [argument for setting in settings for argument in ("--set", setting)]
    exit_code, _, stderr = cli(
        "select",
        "data.csv",
        "--labels",
        "class",
        "--method",
        "genetic",
        "--test",
        "none",
        "--out",
        "first",
        *options,
    )
    assert not exit_code, stderr
    assert not cli("run", "first/spec.yaml", "--out", "second")[0]
    first, second = gingham.load("first"), gingham.load("second")["select"]
    assert first.classifier == second.classifier == "linear-svm"
    assert first.feature_names == second.feature_names
