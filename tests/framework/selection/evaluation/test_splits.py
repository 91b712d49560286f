"""The stratification and grouping of the outer and inner splits."""

import numpy as np
import pytest

import gingham
from gingham.backends.numpy import NumpyBackend
from gingham.selection import LabelPermuter, Splitter
from gingham.selection.evaluation.settings import Evaluation
from support.selection import make_marker_data
from support.selection_analysis import make_design

SCHEMES = [
    {"scheme": "cross-validation", "repeats": 2},
    {"scheme": "holdout", "repeats": 3},
    {"scheme": "bootstrap", "repeats": 6},
    {"scheme": "leave-one-group-out"},
]


@pytest.mark.parametrize("scheme", SCHEMES, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_no_split_divides_a_group_under_any_permutation(scheme, seed):
    groups = np.random.default_rng(seed).permutation(
        np.repeat(np.arange(24), np.arange(24) % 3 + 1)
    )
    design = make_design(groups < 9, groups)
    labels = design.labels[
        LabelPermuter(design).sample_permutations(range(4), seed, NumpyBackend())
    ]
    splitter = Splitter(design, seed)
    outer = splitter.create_outer_splits(labels, Evaluation(**scheme))
    inner = splitter.create_inner_splits(outer, 4)
    for train, test in zip(*outer.concatenate(inner)[1:], strict=True):
        assert not set(groups[train > 0]) & set(groups[test])
    assert (inner.test.reshape(-1, 4, 48).sum(axis=1) == (outer.train > 0)).all()
    assert not (inner.train.reshape(-1, 4, 48) * outer.test[:, None]).any()


def test_folds_are_stratified_by_the_permuted_labels():
    design = make_design(np.arange(50) < 10)
    labels = design.labels[LabelPermuter(design).sample_permutations(range(5), 0, NumpyBackend())]
    outer = Splitter(design, 0).create_outer_splits(labels, Evaluation())
    assert ((outer.labels * outer.test).sum(axis=1) == 2).all()
    bootstrap = Splitter(design, 0).create_outer_splits(
        labels, Evaluation(scheme="bootstrap", repeats=3)
    )
    assert ((bootstrap.labels * bootstrap.train).sum(axis=1) == 10).all()
    assert bootstrap.train.max() > 1


def test_leave_one_out_training_class_counts_are_constant():
    labels = (np.arange(20) < 6).astype(int)
    outer = Splitter(make_design(labels), 0).create_outer_splits(
        labels[None], Evaluation(scheme="leave-one-out")
    )
    assert (outer.test == np.eye(20)).all()
    assert (outer.train @ np.eye(2)[labels] == [13, 5]).all()


@pytest.mark.parametrize("scheme", [*SCHEMES, {"scheme": "leave-one-out"}], ids=str)
def test_each_scheme_is_significant_on_markers_and_not_on_noise(scheme):
    values, labels, markers = make_marker_data((18, 18), effect=2.5)
    groups = np.argsort(np.argsort(labels)) // 2 if "group" in scheme["scheme"] else None
    settings = {
        "evaluate": scheme | {"sizes": [4, 8]},
        "groups": groups,
        "test": {"replicates": 19},
    }
    assert gingham.select(values, labels, **settings).passed
    assert not gingham.select(np.delete(values, markers, axis=1), labels, **settings).passed
