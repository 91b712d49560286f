"""Helpers that evaluate the fitness functions of subset searches directly."""

import numpy as np

import gingham
from gingham.backends.numpy import NumpyBackend
from gingham.interfaces import Context, Selector
from gingham.registry import resolve_method
from gingham.selection import Folds


def create_fitness(values, labels, fitness, backend=None):
    """Return the `Fitness` of a single fold that has all rows, and all features in its pool."""
    backend = backend or NumpyBackend()
    folds = Folds.from_matrix(gingham.Matrix(values), labels, backend)
    pool = backend.to_device(np.arange(values.shape[1])[None])
    return resolve_method(Selector, "genetic", fitness=fitness).create_fitness(
        folds, pool, Context(backend)
    )


def evaluate_subsets(subsets, *arguments):
    """Return the fitness of each subset. `arguments` are those of `create_fitness`."""
    return create_fitness(*arguments).evaluate_subsets(
        np.zeros(len(subsets), np.intp), np.array(subsets)
    )


def sample_random_subsets(subset_size, feature_count=12, subset_count=6):
    """Return seeded random subsets, of shape (subset_count, subset_size)."""
    return np.random.default_rng(0).random((subset_count, feature_count)).argsort()[:, :subset_size]
