import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit

from gingham.plugins.selectors.linear.base import LinearTrainingSet
from gingham.plugins.selectors.linear.rvm_kernels import SparseBayesianModel
from support.linear_models import (
    assert_coefficients_close,
    compute_balanced_weights,
    make_random_prior,
)
from support.selection import compute_z_scores, make_marker_data, select_without_evaluation


@pytest.mark.parametrize("penalty", [0, 1])
@pytest.mark.parametrize(("class_sizes", "feature_count"), [((14, 20), 40), ((35, 25), 10)])
def test_evidence_is_at_a_coordinatewise_maximum(class_sizes, feature_count, penalty):
    """The reference is the normal density of the working response, with its full covariance."""
    values, labels, _ = make_marker_data(class_sizes, feature_count, effect=1)
    standardized, weights, prior = (
        compute_z_scores(values),
        compute_balanced_weights(labels),
        make_random_prior(feature_count),
    )
    training_set = LinearTrainingSet(
        np.ascontiguousarray(standardized.T, "f"), 1 / prior, None, weights
    )
    model = SparseBayesianModel(training_set, labels == 1, penalty).fit()
    variances, logits = np.zeros(feature_count), model.coefficients @ model.basis
    variances[model.selected], probabilities = model.variances[1:], expit(logits)
    gradient = model.basis @ (weights * (labels - probabilities))
    np.testing.assert_allclose(gradient, model.coefficients / model.variances, atol=2e-3)
    response = logits + (labels - probabilities) / (probabilities * (1 - probabilities))
    noise = np.diag(1 / (weights * probabilities * (1 - probabilities))) + model.variances[0]

    def compute_loss(variance, feature):
        trial_variances = np.where(np.arange(feature_count) == feature, variance, variances)
        covariance = noise + standardized * trial_variances @ standardized.T
        deviance = np.linalg.slogdet(covariance)[1] + response @ np.linalg.solve(
            covariance, response
        )
        return (deviance + trial_variances @ (penalty / prior) ** 2) / 2

    for feature, variance in enumerate(variances):
        optimum = minimize_scalar(
            compute_loss, bounds=(0, 50), args=(feature,), options={"xatol": 1e-3}
        )
        assert compute_loss(variance, feature) < optimum.fun + 1e-3
    result = select_without_evaluation(values, labels, "rvm", penalty=penalty, prior=prior)
    assert_coefficients_close(result, abs(model.expand_coefficients()), 0.03)


def test_larger_size_pads_the_automatic_panel_with_zero_scores():
    values, labels, markers = make_marker_data((60, 60), feature_count=30)
    selected = select_without_evaluation(values, labels, "rvm").features.tolist()
    assert set(selected[:4]) == set(markers)
    assert len(selected) < 15
    padded = select_without_evaluation(values, labels, "rvm", size=30)
    assert padded.features[: len(selected)].tolist() == selected
    assert padded.feature_scores[len(selected) :] == [0] * (30 - len(selected))
