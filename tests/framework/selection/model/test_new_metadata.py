"""The adjustment of new samples, and the sources of their batches and covariates."""

import numpy as np
import pandas as pd
import pytest

import gingham
from support.confounded import get_design_arguments, make_confounded_study

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def panel():
    features, sheet = make_confounded_study(effect=3)
    return gingham.select(features, size=5, test=None, **get_design_arguments(sheet))


@pytest.fixture
def cohort():
    return make_confounded_study(1, effect=3, alignment=0.5)


def test_all_metadata_sources_yield_the_same_margins(panel, cohort):
    features, sheet = cohort
    table, loaded = features.join(sheet[["site", "age"]]), gingham.load(panel.save("saved"))
    expected = panel.margins(table)
    assert (expected.argmax(axis=1) == sheet["class"]).mean() > 0.95
    table.to_csv("table.csv")
    sheet[::-1].to_csv("sheet.csv")
    for data, arguments in [
        ("table.csv", {}),
        (table[[*panel.feature_names, "age", "site"]], {}),
        (features, {"sample_sheet": sheet[::-1]}),
        (features.T, {"sample_sheet": "sheet.csv"}),
        (features, {"batches": "sheet.csv:site", "covariates": sheet[::-1][["age"]]}),
        (table.rename(columns={"site": "clinic"}), {"batches": "clinic"}),
        (
            features.to_numpy(),
            {"batches": list(sheet["site"]), "covariates": sheet[["age"]].to_numpy()},
        ),
    ]:
        np.testing.assert_allclose(loaded.margins(data, **arguments), expected, rtol=1e-5)
    np.testing.assert_allclose(panel.margins(table.iloc[3]), expected[3:4], rtol=1e-5)


@pytest.mark.parametrize(
    ("case_count", "control_count", "shift"), [(30, 30, 6), (27, 3, 6), (30, 0, 0)]
)
def test_unseen_batch_is_adjusted_at_any_class_proportion(panel, case_count, control_count, shift):
    features, sheet = make_confounded_study(1, 200, effect=3, alignment=0.5)
    sheet = sheet[sheet["site"] == "north"]
    sheet = pd.concat(
        [sheet[sheet["class"] == 1][:case_count], sheet[sheet["class"] == 0][:control_count]]
    )
    predicted = panel.predict(
        features.loc[sheet.index] + shift, sample_sheet=sheet.assign(site="east")
    )
    assert (predicted == sheet["class"]).mean() > 0.9


def test_absent_metadata_warns_and_scores_each_sample_independently(panel, cohort):
    with pytest.warns(UserWarning, match=r"batch \(site\), age.*training average"):
        all_margins, first_margins = panel.margins(cohort[0]), panel.margins(cohort[0][:3])
    np.testing.assert_allclose(first_margins, all_margins[:3], rtol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"batches": ["north"]}, "batches has 1 values but data has 80 samples"),
        ({"batches": "clinic"}, "unknown column 'clinic'"),
        ({"covariates": np.ones((80, 2))}, "covariates has 2 column"),
        ({"sample_sheet": 3}, "sample_sheet has an unsupported type"),
    ],
)
def test_invalid_metadata_raises(panel, cohort, arguments, message):
    with pytest.raises(gingham.GinghamError, match=message):
        panel.predict(cohort[0], **arguments)


@pytest.mark.parametrize("field", ["batches", "groups"])
def test_site_column_of_a_data_frame_is_found_in_new_samples(cohort, field):
    table = pd.concat(make_confounded_study(effect=3), axis=1)
    result = gingham.select(
        table, "class", size=5, test=None, covariates=["age"], **{field: "site"}
    )
    assert result.adjusted_for == ["batch (site)", "age"]
    assert (result.predict(pd.concat(cohort, axis=1)) == cohort[1]["class"]).mean() > 0.95
