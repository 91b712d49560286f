"""The estimates from held-out samples."""

import numpy as np
import pytest

import gingham
from support.selection import make_marker_data
from support.selection_analysis import FAST_SETTINGS


def test_baseline_is_the_classifier_on_all_features():
    values, labels, _ = make_marker_data()
    result, all_features_result = (
        gingham.select(values, labels, size=size, test=None) for size in (3, 60)
    )
    assert result.baseline == pytest.approx(all_features_result.performance)
    assert result.performance != all_features_result.performance


def test_class_smaller_than_the_fold_count_is_pooled_with_a_note():
    result = gingham.select(*make_marker_data((30, 3))[:2], **FAST_SETTINGS)
    assert np.sum(result.confusion, axis=1).tolist() == [30, 3]
    assert "too few to be held out in each of 5 folds" in result.notes[0]
