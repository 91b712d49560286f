"""Groups that are sites, and the schemes that leave out one site at a time."""

import numpy as np
import pytest

import gingham
from gingham.selection import Evaluation, Splitter
from support.selection_analysis import make_design


def make_multisite_study(site_count=4, block_sd=0.0):
    rng, sample_count = np.random.default_rng(0), 20 * site_count
    labels, sites = np.arange(sample_count) % 2, np.arange(sample_count) // 20
    values = rng.normal(size=(sample_count, 40)) + rng.normal(0, 3, (site_count, 40))[sites]
    values += rng.normal(0, block_sd, (2 * site_count, 40))[2 * sites + labels]
    values[:, :4] += 3 * labels[:, None]
    return values, labels, sites


@pytest.mark.parametrize(
    ("field", "scheme", "site_count"),
    [
        ("batches", "leave-one-batch-out", 2),
        ("groups", "leave-one-group-out", 4),
        ("groups", "cross-validation", 4),
        ("groups", "cross-validation", 10),
    ],
)
def test_held_out_sites_are_adjusted_and_count_as_independent_samples(field, scheme, site_count):
    values, labels, sites = make_multisite_study(site_count)
    result = gingham.select(
        values,
        labels,
        size=4,
        evaluate={"scheme": scheme},
        test={"replicates": 19},
        **{field: sites},
    )
    assert result.passed
    assert result.performance["accuracy"] > 0.95
    assert result.intervals["accuracy"][0] > 0.75
    held_out_sites = sites[result.held_out["sample"].astype(int)]
    assert len(set(zip(held_out_sites, result.held_out["split"], strict=True))) == site_count


def test_sites_that_cross_other_batches_become_a_covariate():
    values, labels, sites = make_multisite_study()
    result = gingham.select(
        values, labels, size=4, groups=sites, batches=np.arange(80) % 4 // 2, test=None
    )
    assert result.adjusted_for == ["batch", "groups"]


def test_large_groups_of_replicates_are_not_sites():
    values, labels, sites = make_multisite_study(5, block_sd=2)
    result = gingham.select(values, labels, size=4, groups=sites, test=None)
    assert result.adjusted_for == []
    assert "treated as replicates" in result.summary()


def test_group_that_spans_batches_is_not_split():
    groups, batches = np.arange(24) // 2, np.minimum((np.arange(24) + 1) // 8, 2)
    design = make_design(groups % 2, groups, batches)
    evaluation = Evaluation(scheme="leave-one-batch-out")
    splits = Splitter(design, 0).create_outer_splits(design.labels[None], evaluation)
    assert (splits.test == (batches == np.arange(3)[:, None])).all()
    for train, test in zip(splits.train, splits.test, strict=True):
        assert (train == ~np.isin(groups, groups[test])).all()


@pytest.mark.parametrize(
    ("batches", "message"),
    [(None, "needs two or more batches"), (np.arange(80) % 4 == 0, "0 sample.s. of the class '1'")],
)
def test_leave_one_batch_out_rejects_unsuitable_batches(batches, message):
    values, labels, _ = make_multisite_study()
    with pytest.raises(gingham.GinghamError, match=message):
        gingham.select(values, labels, batches=batches, evaluate={"scheme": "leave-one-batch-out"})
