"""Label permutations that respect groups, batches and covariates."""

from dataclasses import replace

import numpy as np
import pytest

from gingham.backends.numpy import NumpyBackend
from gingham.selection import LabelPermuter
from gingham.selection.outcomes.propensity import fit_class_logits
from support.selection import make_marker_data, select_without_evaluation
from support.selection_analysis import make_design


def sample_permuted_labels(design, replicate_count=200):
    return design.labels[
        LabelPermuter(design).sample_permutations(range(replicate_count), 0, NumpyBackend())
    ]


def test_labels_are_permuted_between_groups_within_batches():
    groups = np.arange(40) // 2
    batches = groups % 2
    design = make_design(np.where(batches, groups < 16, groups < 4), groups, batches)
    labels = sample_permuted_labels(design)
    assert (labels[:, ::2] == labels[:, 1::2]).all()
    assert (labels @ batches == design.labels @ batches).all()
    assert (labels.sum(axis=1) == design.labels.sum()).all()
    np.testing.assert_allclose(labels.mean(axis=0), np.where(batches, 0.8, 0.2), atol=0.1)


@pytest.mark.parametrize("replicate_count", [1, 3])
def test_paired_design_is_permuted_within_groups(replicate_count):
    blocks = np.arange(20 * replicate_count) // replicate_count
    labels = sample_permuted_labels(make_design(blocks % 2, blocks // 2)).reshape(
        200, 10, 2, replicate_count
    )
    assert (labels.sum(axis=2) == 1).all()
    assert (labels == labels[..., :1]).all()
    np.testing.assert_allclose(labels.mean(axis=0), 0.5, atol=0.12)


def test_crossover_preserves_the_class_counts_of_pairs_and_batches():
    groups, conditions = np.divmod(np.arange(40), 2)
    batches = (groups + conditions) % 2
    labels = sample_permuted_labels(make_design(conditions, groups, batches))
    assert (labels.reshape(200, 20, 2).sum(axis=2) == 1).all()
    assert (labels @ batches == 10).all()
    np.testing.assert_allclose(labels.mean(axis=0), 0.5, atol=0.13)


def test_mixed_group_is_reported_and_permuted_internally():
    values, _, _ = make_marker_data()
    groups, labels = np.arange(40) // 2, np.arange(40) < 19
    assert any(
        "several classes (9)" in note
        for note in select_without_evaluation(values, labels, groups=groups).notes
    )
    positive_counts = (
        sample_permuted_labels(make_design(labels, groups)).reshape(200, 20, 2).sum(axis=2)
    )
    assert (positive_counts[:, 9] == 1).all()
    assert (np.delete(positive_counts, 9, axis=1) != 1).all()


@pytest.mark.parametrize("groups", [np.arange(6), np.arange(12) // 2, np.arange(12) // 4])
def test_conditional_permutations_follow_the_weighted_distribution(groups):
    blocks = np.arange(len(groups)) * 6 // len(groups)
    ages = np.array([-1, -0.5, 0.2, 1.3, 0.6, -0.2])[blocks, None]
    design = replace(make_design(blocks % 2, groups), covariates=ages)
    labelings = np.unique(sample_permuted_labels(replace(design, covariates=None), 500), axis=0)
    first_rows = np.unique(blocks, return_index=True)[1]
    weights = np.exp(fit_class_logits(design)[np.arange(6), labelings[:, first_rows]].sum(axis=1))
    frequencies = (sample_permuted_labels(design, 4000)[:, None] == labelings).all(axis=2).mean(0)
    assert frequencies.sum() == pytest.approx(1)
    np.testing.assert_allclose(frequencies, weights / weights.sum(), atol=0.025)


def test_conditional_permutations_preserve_the_covariate_difference_and_batch_counts():
    labels, batches = np.arange(200) % 2, np.arange(200) % 3
    ages = np.random.default_rng(0).normal(size=200) + 2 * labels
    covariates = np.where(np.arange(200) < 4, np.nan, ages)[:, None]
    design = replace(make_design(labels, batches=batches), covariates=covariates)
    permuted = sample_permuted_labels(design)
    assert np.mean(permuted @ ages) == pytest.approx(labels @ ages, rel=0.03)
    assert (permuted @ np.eye(3)[batches] == labels @ np.eye(3)[batches]).all()
    assert (permuted != labels).mean() > 0.15
    assert (permuted[:, :4] == labels[:4]).all()
    subset = LabelPermuter(design).sample_permutations(range(7, 9), 0, NumpyBackend())
    assert (labels[subset] == permuted[7:9]).all()
