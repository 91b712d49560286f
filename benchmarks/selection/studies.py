"""Simulated classification studies, each returned as keyword arguments of `gingham.select`."""

import numpy as np


def generate_study(rng, class_sizes, effect=0.0, marker_count=10, replicate_count=1, correlation=0):
    """Simulate 500 standard normal features, of which the first `marker_count` are markers.

    Parameters
    ----------
    rng : numpy.random.Generator
    class_sizes : sequence of int
        The number of independent subjects in each class.
    effect : float
        The shift of each marker in one class, in standard deviations.
    marker_count : int
    replicate_count : int
        The number of noisy replicate samples of each subject.
    correlation : float
        The correlation within each of 20 blocks of features.

    Returns
    -------
    dict
        `data` of shape (sample_count, 500), `labels`, and `groups` if there are replicates.
    """
    feature_count, class_count = 500, len(class_sizes)
    labels = np.repeat(np.arange(class_count), class_sizes)
    values = rng.normal(size=(len(labels), feature_count))
    factors = rng.normal(size=(len(labels), 20))[:, np.arange(feature_count) % 20]
    values = (1 - correlation) ** 0.5 * values + correlation**0.5 * factors
    values[:, :marker_count] += effect * (labels[:, None] == np.arange(marker_count) % class_count)
    values, labels = (np.repeat(array, replicate_count, axis=0) for array in (values, labels))
    if replicate_count == 1:
        return {"data": values, "labels": labels}
    groups = np.arange(len(labels)) // replicate_count
    return {"data": values + rng.normal(0, 0.3, values.shape), "labels": labels, "groups": groups}


def generate_confounded_noise(rng):
    """Simulate noise with a batch effect, where the batch is 80% aligned with the class."""
    batches = np.roll(np.arange(60) < 30, 6)
    study = generate_study(rng, (30, 30))
    study["data"] += batches[:, None] * rng.normal(size=500)
    return study | {"batches": batches}


def generate_paired_noise(rng):
    """Simulate 15 subjects, each with a subject effect and one sample of both classes."""
    study = generate_study(rng, (15, 15))
    study["data"] += np.tile(rng.normal(0, 2, (15, 500)), (2, 1))
    return study | {"groups": np.arange(30) % 15}


def generate_replicated_paired_noise(rng):
    """Simulate 7 subjects, each with two or three replicates of both classes."""
    study = generate_study(rng, (7, 7), replicate_count=3)
    study["groups"] %= 7
    keep_mask = np.arange(42) % 9 > 0
    return {name: array[keep_mask] for name, array in study.items()}


def generate_multisite_noise(rng):
    """Simulate 4 sites with a site effect, for leave-one-group-out cross-validation."""
    study = generate_study(rng, (12, 48))
    study["data"] += np.tile(rng.normal(size=(4, 500)), (15, 1))
    return study | {"groups": np.arange(60) % 4, "evaluate": {"scheme": "leave-one-group-out"}}
