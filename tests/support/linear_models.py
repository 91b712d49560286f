"""Helpers for the tests of the sparse linear models."""

import numpy as np


def make_random_prior(feature_count):
    return np.random.default_rng(0).uniform(0.4, 2.5, feature_count)


def compute_balanced_weights(labels):
    return len(labels) / len(set(labels)) / np.bincount(labels)[labels]


def assert_coefficients_close(result, expected, atol):
    """Assert that `result` has the `expected` magnitudes, sorted, with at least three nonzero."""
    actual = np.zeros(len(expected))
    actual[result.features] = result.feature_scores
    np.testing.assert_allclose(actual, expected, atol=atol)
    assert np.count_nonzero(actual) > 2
    assert (np.diff(result.feature_scores) <= 0).all()
