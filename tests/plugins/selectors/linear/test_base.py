from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gingham
from support.selection import make_marker_data, select_without_evaluation

METHODS = ["lasso", "elastic-net", "smlr", "liknon", "rvm"]


@pytest.mark.parametrize("method", METHODS)
def test_prior_breaks_ties_between_duplicates_and_zero_excludes(method):
    values, labels, markers = make_marker_data((30, 30), feature_count=20)
    values = np.column_stack([values, values[:, markers[0]]])
    for weighted_feature, duplicate in [(markers[0], 20), (20, markers[0])]:
        selected = select_without_evaluation(
            values, labels, method, prior={weighted_feature: 5}
        ).features
        assert (
            next(feature for feature in selected if feature in (weighted_feature, duplicate))
            == weighted_feature
        )
    prior = dict.fromkeys(markers, 0)
    result = gingham.select(values, labels, method, prior=prior, test=None)
    assert not set(markers) & {*result.features, *np.concatenate(result.fold_panels)}


@pytest.fixture
def frame():
    """Twelve genes and a class column, also written to data.csv."""
    values, labels, _ = make_marker_data(feature_count=12)
    frame = pd.DataFrame(values).add_prefix("gene")
    frame.insert(3, "class", labels)
    frame.to_csv("data.csv", index_label="sample")
    return frame


def test_prior_formats_are_equivalent_and_the_saved_spec_is_invariant_to_column_order(frame):
    weights, names = np.ones(12), frame.columns.drop("class")
    weights[[2, 7]] = 9, 0
    priors = [{"gene7": 0, "gene2": 9}, pd.Series(weights, names)[::-1], weights, list(weights)]
    results = [
        select_without_evaluation(data, "class", "lasso", prior=prior, size=5)
        for prior in priors
        for data in (frame, "data.csv")
    ]
    assert "gene2" in results[0].feature_names
    assert all(result.feature_names == results[0].feature_names for result in results)
    spec_path = results[-1].save("saved") / "spec.yaml"
    assert "gene2: 9" in Path(spec_path).read_text()
    frame[frame.columns[::-1]].to_csv("data.csv", index_label="sample")
    assert gingham.run(spec_path)["select"].feature_names == results[0].feature_names


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ({"gnee3": 2}, "prior: unknown feature 'gnee3'; did you mean 'gene3'"),
        ({"class": 2}, "prior: unknown feature 'class'"),
        ([1] * 13, "13 weights but data has 12 features"),
        ([], "0 weights but data has 12 features"),
        ([0] * 12, "every feature has the weight 0"),
        ({"gene1": -1}, "feature 'gene1' is -1.0; pass 0, or a number from"),
        ({"gene1": np.nan}, "feature 'gene1' is nan"),
        ({"gene1": "high"}, "feature 'gene1' is 'high'"),
        ("weights.csv", "pass a mapping from feature names"),
        (pd.Series([1, 2], ["gene1", "gene1"]), "'gene1' appears twice"),
    ],
)
def test_invalid_prior_raises_with_the_cause(frame, prior, message):
    with pytest.raises(gingham.GinghamError, match=message):
        select_without_evaluation(frame, "class", "liknon", prior=prior)


@pytest.mark.parametrize("method", [*METHODS, "iterative-relief", "markov-blanket"])
def test_folds_with_a_missing_class_or_repeated_rows_are_supported(method):
    values, labels, markers = make_marker_data((30, 30, 3), feature_count=15, effect=2)
    for evaluate in ({"outer": 2, "inner": 2}, {"scheme": "bootstrap", "repeats": 3}):
        result = gingham.select(values, labels, method, evaluate=evaluate, test=None)
        assert set(result.features) & set(markers)
    assert select_without_evaluation(values[:, markers[:1]], labels, method).features.tolist() == [
        0
    ]
