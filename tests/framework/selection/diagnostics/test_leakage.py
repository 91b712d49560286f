"""The detection of label copies and sample identifiers among the features."""

import numpy as np
import pytest
import yaml

import gingham
from support.selection import NON_DERIVING_SELECTORS, make_marker_data, select_without_evaluation
from support.selection_analysis import FAST_SETTINGS, summarize_result


@pytest.mark.parametrize("method", NON_DERIVING_SELECTORS)
def test_retained_label_copy_ranks_first_with_a_warning(method):
    values, labels, _ = make_marker_data(feature_count=12, effect=0.5)
    values[:, 7] = 3 * labels + 0.1
    result = gingham.select(values, labels, method, keep=["7"], **FAST_SETTINGS)
    assert result.features[0] == 7
    assert "'7' is constant within each class" in result.summary()
    assert gingham.load(result.save("saved")).warning == result.warning


def test_label_copy_is_detected_despite_normalization():
    values, labels, _ = make_marker_data()
    values = np.column_stack([np.exp(values), labels])
    result = select_without_evaluation(values, labels, prepare="normalize")
    assert "contain a copy of the labels" in result.summary()
    assert values.shape[1] - 1 not in result.features
    assert result.warning is None


@pytest.mark.parametrize("prepare", [[], ["normalize"]])
def test_identifier_and_text_columns_are_not_used_as_features(frame, prepare):
    frame = np.exp(frame.drop(columns="class")).assign(kind=frame["class"]).sort_values("kind")
    expected = gingham.select(frame, "kind", prepare=prepare, **FAST_SETTINGS)
    frame = frame.assign(run=range(1001, 1041), patient=np.arange(40) * 7 // 2, site="x")
    result = gingham.select(frame, frame["kind"], prepare=prepare, **FAST_SETTINGS)
    assert summarize_result(result) == summarize_result(expected)
    assert "'run', 'patient' contain sample identifiers" in result.summary()
    np.testing.assert_allclose(result.margins(frame), expected.margins(frame), atol=1e-4)


@pytest.mark.parametrize("form", ["frame", "file", "transposed file"])
def test_prefixed_columns_are_features_only_if_listed_in_keep(frame, form):
    expected = gingham.select(frame, "class", **FAST_SETTINGS)
    assay = np.random.default_rng(0).normal(9 * (frame["class"] == "tumor"))
    data = frame.rename(columns={"class": "_class"}).assign(_assay=assay)
    if form != "frame":
        (data if form == "file" else data.T).to_csv("study.csv")
        data = "study.csv"
    result = gingham.select(data, "_class", **FAST_SETTINGS)
    assert summarize_result(result) == summarize_result(expected)
    result = gingham.select(data, "_class", keep=["_a*"], **FAST_SETTINGS)
    assert result.feature_names[0] == "_assay"
    assert list(result.predict(data)) == frame["class"].tolist()
    with pytest.raises(gingham.GinghamError, match="keep: unknown column '_asay'"):
        gingham.select(data, "_class", keep=["_asay"])


def test_saved_spec_lists_the_excluded_columns_and_repeats_the_run(frame):
    frame.assign(MRN=np.arange(len(frame)) + 7000).to_csv("study.csv")
    result = gingham.select("study.csv", "class", **FAST_SETTINGS)
    spec = yaml.safe_load((result.save("saved") / "spec.yaml").read_text())
    assert spec["input"]["non_measurements"] == ["MRN"]
    (repeated,) = gingham.run("saved/spec.yaml").values()
    assert summarize_result(repeated) == summarize_result(result)
    assert "'MRN' contain no measurements" in repeated.summary()
    spec["input"]["non_measurements"] = ["MNR"]
    with pytest.raises(gingham.GinghamError, match="non_measurements: unknown column 'MNR'"):
        gingham.run(spec)
