import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from sklearn.linear_model import LogisticRegression

from gingham.plugins.selectors.linear.base import LinearTrainingSet
from gingham.plugins.selectors.linear.simplex_kernels import compute_l1_svm_path
from support.linear_models import (
    assert_coefficients_close,
    compute_balanced_weights,
    make_random_prior,
)
from support.selection import compute_z_scores, make_marker_data, select_without_evaluation


def solve_l1_svm(values, is_positive, sample_weights, penalties):
    """Solve the full linear program with SciPy, and return the coefficients and the objective."""
    signs, (row_count, feature_count) = np.where(is_positive, 1, -1)[:, None], values.shape
    solution = linprog(
        np.concatenate([penalties, penalties, sample_weights / sample_weights.sum(), [0]]),
        -np.hstack([signs * values, -signs * values, np.eye(row_count), signs]),
        -np.ones(row_count),
        bounds=[(0, None)] * (2 * feature_count + row_count) + [(None, None)],
    )
    return solution.x[:feature_count] - solution.x[feature_count : 2 * feature_count], solution.fun


@pytest.mark.parametrize("penalty", [0.2, 0.01])
@pytest.mark.parametrize(
    ("class_sizes", "feature_count"), [((22, 30), 200), ((70, 50), 9), ((9, 14, 20), 50)]
)
def test_liknon_matches_the_full_linear_program(class_sizes, feature_count, penalty):
    values, labels, _ = make_marker_data(class_sizes, feature_count, effect=1)
    prior, positive_labels = (
        make_random_prior(feature_count),
        range(len(class_sizes) == 2, len(class_sizes)),
    )
    expected = [
        solve_l1_svm(
            compute_z_scores(values),
            labels == label,
            compute_balanced_weights(labels),
            penalty / prior,
        )[0]
        for label in positive_labels
    ]
    result = select_without_evaluation(values, labels, "liknon", penalty=penalty, prior=prior)
    assert_coefficients_close(result, np.abs(expected).max(axis=0), 1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_simplex_reaches_the_optimum_with_ties_and_duplicate_rows(seed):
    rng = np.random.default_rng(seed)
    binary = rng.integers(0, 2, (30, 12))[rng.integers(0, 30, 45)][:, rng.integers(0, 12, 20)]
    values, is_positive, sample_weights = (
        compute_z_scores(binary),
        rng.random(45) < 0.2 + 0.4 * binary[:, 0],
        np.ones(45),
    )
    training_set = LinearTrainingSet(
        np.ascontiguousarray(values.T, "f"), np.ones(20), None, sample_weights
    )
    coefficients = compute_l1_svm_path(training_set, is_positive, 0.02, 99).coefficients[0]
    signs, projections = np.where(is_positive, 1, -1), values @ coefficients
    loss = min(
        np.maximum(1 - signs * (projections + intercept), 0).mean()
        for intercept in signs - projections
    )
    optimum = solve_l1_svm(values, is_positive, sample_weights, np.full(20, 0.02))[1]
    assert loss + 0.02 * abs(coefficients).sum() == pytest.approx(optimum, abs=1e-5)


@pytest.mark.parametrize(("method", "l1_ratio"), [("lasso", 1), ("elastic-net", 0.5)])
def test_penalized_coefficients_match_scikit_learn(method, l1_ratio):
    values, labels, _ = make_marker_data((22, 30), feature_count=80, effect=1)
    settings = {"l1_ratio": l1_ratio, "solver": "saga", "tol": 1e-9, "max_iter": 20_000}
    estimator = LogisticRegression(alpha=0.05 * 52, class_weight="balanced", **settings)
    expected = abs(estimator.fit(compute_z_scores(values), labels).coef_[0])
    result = select_without_evaluation(values, labels, method, penalty=0.05)
    assert set(result.features) == set(np.flatnonzero(expected))
    np.testing.assert_allclose(result.feature_scores, expected[result.features], atol=2e-3)


def test_lasso_ranks_by_entry_penalty():
    values, labels, _ = make_marker_data((22, 30), feature_count=80, effect=1)
    result = select_without_evaluation(values, labels, "lasso", size=8)
    for feature, penalty in zip(result.features, result.feature_scores, strict=True):
        assert (
            feature in select_without_evaluation(values, labels, "lasso", penalty=penalty).features
        )
        assert (
            feature
            not in select_without_evaluation(
                values, labels, "lasso", penalty=penalty * 1.06
            ).features
        )


@pytest.mark.parametrize(("method", "class_sizes"), [("liknon", (22, 30)), ("smlr", (15, 20, 25))])
def test_liknon_and_smlr_rank_by_entry_penalty(method, class_sizes):
    values, labels, _ = make_marker_data(class_sizes, feature_count=80, effect=1)
    result = select_without_evaluation(values, labels, method, size=8)
    for feature, penalty in zip(result.features, result.feature_scores, strict=True):
        assert (
            feature in select_without_evaluation(values, labels, method, penalty=penalty).features
        )
        assert (
            feature
            not in select_without_evaluation(
                values, labels, method, penalty=penalty * 1.048
            ).features
        )


@pytest.mark.parametrize(
    ("method", "class_sizes"), [("lasso", (22, 30)), ("smlr", (22, 30)), ("smlr", (12, 20, 28))]
)
def test_prior_matches_scikit_learn_on_rescaled_columns(method, class_sizes):
    values, labels, _ = make_marker_data(class_sizes, feature_count=40, effect=1)
    prior, settings = make_random_prior(40), {"solver": "saga", "tol": 1e-8, "max_iter": 20_000}
    estimator = LogisticRegression(alpha=0.05 * len(labels), l1_ratio=1, **settings)
    estimator.fit(compute_z_scores(values) * prior, labels, compute_balanced_weights(labels))
    result = select_without_evaluation(values, labels, method, penalty=0.05, prior=prior)
    assert_coefficients_close(result, abs(estimator.coef_).max(axis=0) * prior, 3e-3)


def test_prior_divides_both_elastic_net_penalties():
    values, labels, _ = make_marker_data((22, 30), feature_count=20, effect=1)
    standardized, signs, prior = compute_z_scores(values), 2 * labels - 1, make_random_prior(20)

    def compute_objective(variables):
        positive, negative = variables[:20], variables[20:40]
        loss = np.logaddexp(
            0, -signs * (standardized @ (positive - negative) + variables[40])
        ).mean()
        penalties = (positive + negative) / 2 + (positive - negative) ** 2 / 4
        return loss + 0.05 * penalties @ (1 / prior)

    optimum = minimize(
        compute_objective, np.zeros(41), bounds=[(0, None)] * 40 + [(None, None)], tol=1e-13
    ).x
    result = select_without_evaluation(
        values, labels, "elastic-net", penalty=0.05, prior=prior, balanced=False
    )
    assert_coefficients_close(result, optimum[:20] + optimum[20:40], 2e-3)


@pytest.mark.parametrize("method", ["lasso", "liknon"])
def test_one_very_large_prior_does_not_end_the_path_early(method):
    values, labels, markers = make_marker_data((30, 30), feature_count=20)
    noise_feature = min(set(range(20)) - set(markers))
    selected = select_without_evaluation(
        values, labels, method, prior={noise_feature: 1e4}, size=6
    ).features
    assert selected[0] == noise_feature
    assert set(markers) < set(selected)
