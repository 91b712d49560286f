import numpy as np
import pytest

import gingham
from support.selection import (
    load_real_dataset,
    load_reference_table,
    make_marker_data,
    select_without_evaluation,
)


@pytest.mark.parametrize(("threshold", "gene_count"), [(2, 492), (4.34, 43)])
def test_shrunken_centroids_match_pamr(threshold, gene_count):
    data = load_real_dataset("srbct_khan")
    train, test = (
        data[data["split"] == split].drop(columns="split") for split in ("train", "test")
    )
    result = select_without_evaluation(train, "class", "shrunken-centroids", threshold=threshold)
    assert set(result.feature_names) == set(
        load_reference_table(f"pamr_srbct_delta{threshold}")["feature"]
    )
    assert len(result.features) == gene_count
    max_abs_d = (
        load_reference_table("pamr_srbct_unshrunk", index_col=0).filter(like="d.").abs().max(axis=1)
    )
    np.testing.assert_allclose(result.feature_scores, max_abs_d[result.feature_names], 1e-9)
    assert gene_count != 43 or (result.predict(test) == test["class"]).all()
    expected = load_reference_table(f"pamr_srbct_delta{threshold}_test")
    assert result.predict(test).tolist() == expected["predicted"].tolist()
    log_posteriors = np.log(expected.filter(like="posterior").to_numpy())
    expected_margins = np.diff(np.sort(log_posteriors, axis=1))[:, -1]
    np.testing.assert_allclose(result.margins(test).max(axis=1), expected_margins, atol=1e-3)


def test_default_threshold_retains_a_panel_that_ties_with_other_features():
    values, labels, markers = make_marker_data(effect=3)
    values[:, :5] = values[:, markers[-1:]]
    result = gingham.select(values, labels, "shrunken-centroids", size=1, test=None)
    assert result.performance["balanced_accuracy"] > 0.8
