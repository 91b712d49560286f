"""Predictions for new samples."""

import numpy as np
import pandas as pd
import pytest

import gingham
from support.selection import make_marker_data, select_without_evaluation
from support.selection_analysis import FAST_SETTINGS


def test_features_of_new_samples_are_matched_by_name(frame):
    result = gingham.select(frame, "class", **FAST_SETTINGS)
    expected = result.predict(frame.iloc[:, 1:].to_numpy())
    assert (expected == frame["class"]).mean() > 0.8
    for new_samples in (frame, frame.iloc[:, ::-1], frame[result.feature_names], "data.csv"):
        assert (result.predict(new_samples) == expected).all()
    assert result.predict(frame.iloc[3]).tolist() == [expected[3]]
    with pytest.raises(gingham.GinghamError, match=f"lack 1 feature.*{result.feature_names[0]}"):
        result.predict(frame.drop(columns=result.feature_names[0]))
    with pytest.raises(gingham.GinghamError, match="cannot be matched by name"):
        result.predict(np.ones((2, 5)))


def test_all_missing_samples_raise_and_outliers_warn():
    values, labels, _ = make_marker_data()
    frame = pd.DataFrame(values)
    result = select_without_evaluation(frame, labels, size=4)
    assert (result.predict(frame.iloc[:, ::-1]) == result.predict(values)).all()
    with pytest.raises(gingham.GinghamError, match="no value for any feature"):
        result.predict(frame * np.nan)
    with pytest.warns(UserWarning, match="the same units"):
        result.predict(frame * 1000)
