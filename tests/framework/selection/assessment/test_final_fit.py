"""The fit to all samples."""

import numpy as np

from support.selection import make_marker_data, select_without_evaluation


def test_class_dependent_missingness_is_reported_and_selected_after_imputation():
    values, labels, _ = make_marker_data(marker_count=0)
    values[labels == 0, 3] = np.nan
    result = select_without_evaluation(values, labels, size=60)
    assert "The rate of missing values in '3' depends on the class" in result.summary()
    assert result.higher_in[result.features.tolist().index(3)] == 1
    assert (
        select_without_evaluation(
            values, labels, prepare={"method": "impute", "using": "minimum"}
        ).features[0]
        == 3
    )
