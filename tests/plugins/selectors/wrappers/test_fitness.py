"""Subset fitness functions, compared with libraries and reference implementations."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, mahalanobis
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import gingham
from gingham.backends.numpy import NumpyBackend
from gingham.interfaces import Context, Selector
from gingham.plugins.classifiers.knn import Knn
from gingham.plugins.selectors.wrappers.accuracy import assign_inner_folds
from gingham.registry import resolve_method
from gingham.selection import Folds
from support.selection import compute_z_scores, make_marker_data
from support.subsets import create_fitness, evaluate_subsets, sample_random_subsets


def test_mahalanobis_fitness_is_proportional_to_scipys_squared_distance(backend):
    values, labels, _ = make_marker_data((20, 30), feature_count=12)
    expected = []
    for subset in sample_random_subsets(4):
        class_values = [compute_z_scores(values[:, subset])[labels == label] for label in (0, 1)]
        pooled = sum(
            len(rows) * np.cov(rows.T, ddof=0) for rows in class_values
        ) / 50 + 0.1 * np.eye(4)
        means = [rows.mean(axis=0) for rows in class_values]
        expected.append(0.4 * 0.6 * mahalanobis(*means, np.linalg.inv(pooled)) ** 2)
    actual = evaluate_subsets(sample_random_subsets(4), values, labels, "mahalanobis", backend)
    np.testing.assert_allclose(actual, expected, rtol=1e-5)


def test_rank_one_updates_match_full_evaluation():
    arguments = *make_marker_data((12, 15, 18), feature_count=12)[:2], "mahalanobis"
    step_evaluator = create_fitness(*arguments).create_step_evaluator(0)
    addition_scores, removal_scores = (
        step_evaluator.evaluate_additions([3, 8], np.array([0, 5])),
        step_evaluator.evaluate_removals([3, 8, 5]),
    )
    np.testing.assert_allclose(
        addition_scores, evaluate_subsets([[3, 8, 0], [3, 8, 5]], *arguments), 1e-5
    )
    np.testing.assert_allclose(
        removal_scores, evaluate_subsets([[8, 5], [3, 5], [3, 8]], *arguments), 1e-5
    )


@pytest.mark.parametrize(
    ("fitness", "estimator", "class_sizes"),
    [
        ({"method": "knn", "balanced": False}, KNeighborsClassifier(5), (17, 26)),
        ({"method": "knn", "neighbors": 1}, KNeighborsClassifier(1), (12, 15, 18)),
        ({"method": "knn", "neighbors": 33}, KNeighborsClassifier(33), (30, 30)),
        ("lda", LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.2), (20, 20)),
        ("linear-svm", SVC(kernel="linear", class_weight="balanced", tol=1e-6), (17, 26)),
        (
            {"method": "linear-svm", "balanced": False},
            OneVsRestClassifier(SVC(kernel="linear", tol=1e-6)),
            (12, 15, 18),
        ),
    ],
)
def test_classifier_fitness_matches_scikit_learn(fitness, estimator, class_sizes, backend):
    values, labels, _ = make_marker_data(class_sizes, feature_count=12, marker_count=8, effect=1)
    fold_ids = assign_inner_folds(labels, np.arange(len(labels)), len(class_sizes), 5, seed=0)
    expected = [
        balanced_accuracy_score(
            labels,
            cross_val_predict(
                estimator, compute_z_scores(values)[:, subset], labels, cv=PredefinedSplit(fold_ids)
            ),
        )
        for subset in sample_random_subsets(4, subset_count=3)
    ]
    actual = evaluate_subsets(
        sample_random_subsets(4, subset_count=3), values, labels, fitness, backend
    )
    np.testing.assert_allclose(actual, expected)


@pytest.mark.parametrize(
    ("class_sizes", "neighbors"), [((11, 26), 5), ((7, 9, 15), 4), ((3, 3), 9)]
)
def test_knn_fast_path_matches_the_classifiers_class_weights_and_tie_breaking(
    class_sizes, neighbors, backend
):
    class GenericKnn(Knn):
        """A subclass, which bypasses the fast path for `Knn`."""

    values, labels, _ = make_marker_data(class_sizes, feature_count=12, effect=1)
    # Each row has a duplicate, which is often in another class.
    values = values[np.arange(len(values)) // 2]
    fast_path_scores, generic_scores = (
        evaluate_subsets(
            sample_random_subsets(3, subset_count=20),
            values,
            labels,
            knn_class(neighbors=neighbors),
            backend,
        )
        for knn_class in (Knn, GenericKnn)
    )
    np.testing.assert_array_equal(fast_path_scores, generic_scores)


@pytest.mark.parametrize("class_sizes", [(25, 40), (15, 20, 25)])
def test_som_fitness_matches_reference_batch_som(class_sizes):
    values, labels, _ = make_marker_data(class_sizes, feature_count=12)
    grid, expected = [(row, column) for row in range(3) for column in range(3)], []
    for subset in sample_random_subsets(3):
        rows = compute_z_scores(values[:, subset])
        nodes = rows[Context(NumpyBackend()).rng("som").permutation(len(rows))[:9]]
        for radius in np.geomspace(1, 0.3, 6):
            weights = np.exp(-cdist(grid, grid, "sqeuclidean") / (2 * radius**2))
            weights = weights[:, cdist(rows, nodes).argmin(axis=1)]
            nodes = weights @ rows / weights.sum(axis=1, keepdims=True)
        best_matching_units = cdist(rows, nodes).argmin(axis=1)
        class_fractions = [
            np.bincount(best_matching_units[labels == label], minlength=9) / class_size
            for label, class_size in enumerate(class_sizes)
        ]
        expected.append(np.max(class_fractions, axis=0).sum() / len(class_sizes))
    np.testing.assert_allclose(
        evaluate_subsets(sample_random_subsets(3), values, labels, "som"), expected
    )


def test_cross_validated_fitness_does_not_split_groups():
    rng = np.random.default_rng(0)
    values, groups = rng.normal(size=(40, 3)).repeat(3, axis=0), np.arange(120) // 3
    matrix = gingham.Matrix(values, row_annotations={"groups": list(map(str, groups))})
    folds, context = Folds.from_matrix(matrix, groups % 2, NumpyBackend()), Context(NumpyBackend())
    selector = resolve_method(Selector, "genetic", fitness={"method": "knn", "neighbors": 1})
    all_features = np.arange(3)[None]
    assert (
        selector.create_fitness(folds, all_features, context).evaluate_subsets(
            np.zeros(1, int), all_features
        )
        < 0.7
    )
    assert evaluate_subsets(all_features, values, groups % 2, selector.fitness) > 0.9
