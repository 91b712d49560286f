"""The forms of labels and data that a selection analysis accepts or rejects."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gingham
from support.selection import SELECTORS, make_marker_data
from support.selection_analysis import BINARY_LABELS, FAST_SETTINGS, summarize_result


def test_all_label_formats_yield_the_same_result(frame):
    expected, labels = gingham.select("data.csv", "class", **FAST_SETTINGS), frame.pop("class")
    assert expected.classes == ["Normal", "tumor"]
    shuffled = labels.sample(frac=1, random_state=0)
    shuffled.to_csv("two_columns.csv")
    shuffled.to_csv("no_header.tsv", sep="\t", header=False)
    sample_sheet = shuffled.to_frame().assign(site="x", id=shuffled.index)[["site", "id", "class"]]
    Path("sheet.csv").write_text(
        "My study\n\n" + sample_sheet.to_csv(sep=";", index=False), "utf-8-sig"
    )
    shuffled.to_frame().assign(age=range(40)).to_csv("r.tsv", sep="\t", index_label=False)
    frame.T.to_csv("genes_in_rows.csv")
    inconsistent_labels = [
        " TUMOR" if label == "tumor" and index < 9 else label for index, label in enumerate(labels)
    ]
    for data, label_source in [
        (frame.assign(kind=labels), "kind"),
        (frame, shuffled),
        (frame, shuffled.astype("category")),
        (frame, dict(shuffled)),
        (frame, labels.to_numpy()[:, None]),
        (frame, inconsistent_labels),
        (frame, Path("two_columns.csv")),
        ("unlabeled.csv", shuffled),
        ("unlabeled.csv", "no_header.tsv"),
        ("unlabeled.csv", "sheet.csv:class"),
        ("unlabeled.csv", "r.tsv:class"),
        ("genes_in_rows.csv", "two_columns.csv"),
    ]:
        assert summarize_result(
            gingham.select(data, label_source, **FAST_SETTINGS)
        ) == summarize_result(expected)


def test_array_input_matches_labels_by_index_and_predicts_their_dtype():
    values, labels, _ = make_marker_data()
    expected = gingham.select(values, labels, **FAST_SETTINGS)
    series = pd.Series(labels, np.random.default_rng(0).permutation(40))
    for typed_labels in (series, labels == 1, labels * 1.0, np.array(["z", "a"])[labels]):
        result = gingham.select(values, typed_labels, **FAST_SETTINGS)
        assert result.features.tolist() == expected.features.tolist()
        assert result.score == expected.score
        predicted = gingham.load(result.save("saved")).predict(values)
        assert predicted.dtype.kind == np.asarray(typed_labels).dtype.kind
        assert (
            (predicted == np.asarray(typed_labels)) == (expected.predict(values) == labels)
        ).all()
    assert summarize_result(
        gingham.select(sparse.csr_array(values), labels, **FAST_SETTINGS)
    ) == summarize_result(expected)


@pytest.mark.parametrize("method", SELECTORS)
def test_tiny_degenerate_input_runs_and_notes_the_permutation_count(method):
    values = np.random.default_rng(0).normal(size=(6, 4))
    values[:, 1], values[1:, 2], values[1:, 3] = 5, np.nan, 0
    result = gingham.select(
        values, [0, 1] * 3, method, evaluate={"outer": 3}, test={"replicates": 19}
    )
    assert result.derived or set(result.features) <= {0, 3}
    assert not result.passed
    assert "only 20 distinct label permutation" in gingham.load(result.save("saved")).summary()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": ["a"] * 40}, "every sample is 'a'"),
        ({"labels": ["a"] * 38 + ["b"] * 2}, "the class 'b' has 2 sample"),
        ({"labels": np.linspace(0, 1, 40)}, "not names or measurements"),
        ({"labels": [None] * 40}, "no sample has a label"),
        ({"labels": BINARY_LABELS[1:]}, "labels has 39 values but data has 40 samples"),
        ({"labels": np.eye(40)}, "one value for each sample"),
        ({"labels": ["AA", "Aa"] * 20}, "differ only in case"),
        ({"labels": {"x": 1}}, "no name matches a sample"),
        ({"labels": "absent.csv"}, "there is no file"),
        ({"labels": "kind"}, "unknown column 'kind'"),
        ({"labels": np.arange(40) % 3, "method": "t-test"}, "compares two classes"),
        ({"batches": BINARY_LABELS}, "class is confounded with batch"),
        ({"groups": np.arange(40) // 10}, "has 2 group"),
        ({"groups": [None, *range(39)]}, "the sample '0' has a missing value"),
        ({"groups": np.arange(40) // 2, "evaluate": {"scheme": "leave-one-out"}}, "would split"),
        ({"evaluate": {"scheme": "leave-one-group-out"}}, "needs groups"),
        ({"evaluate": {"scheme": "holdout", "held_out": 0.01}}, "raise held_out to 0.05"),
        ({"evaluate": {"outer": 41}}, "cannot be split into 41 folds"),
        ({"evaluate": {"positive": "yes"}}, "unknown class 'yes'"),
        ({"evaluate": {"classifier": "svm"}}, "unknown classifier 'svm'"),
        ({"evaluate": {"sizes": [3]}, "size": 4}, "disagree"),
        ({"sizes": [3]}, "belongs to the evaluation"),
        ({"test": {"null_model": "within-rows"}}, "use labels"),
        ({"test": "density"}, "density"),
        ({"test": "normal-curve"}, "normal-curve"),
        ({"data": np.ones((40, 3))}, "no feature remains"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_input_raises_a_one_line_error(arguments, message):
    with pytest.raises(gingham.GinghamError, match=message) as error:
        gingham.select(**{"data": make_marker_data()[0], "labels": BINARY_LABELS, **arguments})
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "sheet_format",
    [
        ("id\tclass\tsex", "{id}\t{label}\tM\t"),
        ('"","PatientNo","class"', '"{count}",{id},"{label}"'),
        ("partner,id,class", "{partner},{id},{label}"),
        ('"class" "sex"', '"{id}" "{label}" "M"'),
        ("name;class;dose", "{id};{label};0,5 h"),
        ("name\tnote\tclass", "{id}\theat, 0 min\t{label}"),
    ],
    ids=lambda sheet_format: sheet_format[0],
)
def test_sample_sheet_is_joined_on_the_identifier_column(frame, sheet_format):
    labels = frame.pop("class")
    frame.index = np.random.default_rng(0).permutation(40) + 1
    rows = [
        sheet_format[1].format(id=name, label=label, count=index + 1, partner=41 - name)
        for index, (name, label) in enumerate(zip(frame.index, labels, strict=True))
    ]
    Path("sheet.txt").write_text("\n".join([sheet_format[0], *rows]))
    expected = gingham.select(frame, list(labels), **FAST_SETTINGS)
    assert summarize_result(
        gingham.select(frame, "sheet.txt:class", **FAST_SETTINGS)
    ) == summarize_result(expected)


def test_ambiguous_pairing_of_labels_and_samples_raises(frame):
    frame = frame.reset_index(drop=True)
    labels = frame.pop("class")
    Path("from_one.csv").write_text(
        "".join(f"{index + 1},{name}\n" for index, name in labels.items())
    )
    Path("two_ids.csv").write_text("a,b,class\n" + "".join(f"{i},{39 - i},x\n" for i in range(40)))
    for data, label_source, message in [
        (frame.sample(frac=1, random_state=0), labels, "in another order"),
        (frame, labels.sort_values(), "in another order"),
        (frame, "from_one.csv", "keys are 1-based indices"),
        (frame, "two_ids.csv:class", "all contain the data's names"),
    ]:
        with pytest.raises(gingham.GinghamError, match=message):
            gingham.select(data, label_source, **FAST_SETTINGS)
    expected = gingham.select(frame[5:], labels[5:], **FAST_SETTINGS)
    assert summarize_result(gingham.select(frame[5:], labels, **FAST_SETTINGS)) == summarize_result(
        expected
    )
