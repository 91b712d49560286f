"""Fixtures of the selection tests."""

import numpy as np
import pandas as pd
import pytest

from support.selection import make_marker_data


@pytest.fixture
def frame():
    """A labeled table, also written to data.csv, and without its labels to unlabeled.csv."""
    values, labels, _ = make_marker_data(feature_count=12)
    frame = pd.DataFrame(values, [f"s{index}" for index in range(40)]).add_prefix("f")
    frame.insert(0, "class", np.array(["tumor", "Normal"])[labels])
    frame.to_csv("data.csv", index_label="sample")
    frame.iloc[:, 1:].to_csv("unlabeled.csv", index_label="sample")
    return frame
