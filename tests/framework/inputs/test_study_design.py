"""Sample sheets, batches and covariates reach every search in the same form."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml

import gingham
from gingham import GinghamError
from gingham.inputs.arguments import build_input_fields, build_labeled_input_fields
from gingham.inputs.covariates import CovariateEncoder
from gingham.inputs.loading import load_input, orient_input
from gingham.inputs.settings import Input
from support import ROOT

SHEET = pd.DataFrame(
    {
        "class": ["case", "control"] * 6,
        "site": list("AAAABBBBCCCC"),
        "age": [61, 45, 70, 52, 66, 38, 59, 71, 48, 63, 55, 42],
        "sex": list("FMMFFMFMMFFM"),
    },
    index=pd.Index([f"s{index}" for index in range(12)], name="sample"),
)
DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 20)), SHEET.index).add_prefix("g")
BY_COLUMN = {"batches": "site", "covariates": ["age", "sex"]}
EXPECTED = {
    "batches": SHEET.site.tolist(),
    "covariate:age": SHEET.age.astype(str).tolist(),
    "covariate:sex": SHEET.sex.tolist(),
}


def load_labeled_input(data, labels="class", **design):
    fields = build_labeled_input_fields(data, labels=labels, **design)
    return load_input(Input(**fields).resolve_paths(Path())).matrix


def load_unlabeled_input(data, **design):
    source = Input(**build_input_fields(data, **design)).resolve_paths(Path())
    return orient_input(load_input(source), features_in_rows=True).matrix


def write_csv(frame, name, **options):
    frame.to_csv(name, **options)
    return name


SHUFFLED = SHEET.sample(frac=1, random_state=1)
SHEET_FORMS = {
    "frame": lambda: SHUFFLED,
    "frame with a name column": lambda: SHUFFLED.reset_index(),
    "csv": lambda: write_csv(SHUFFLED, "sheet.csv"),
    "semicolons": lambda: write_csv(SHUFFLED.reset_index(), "sheet.txt", sep=";"),
    "workbook": lambda: SHUFFLED.to_excel("sheet.xlsx") or "sheet.xlsx",
}
DATA_FORMS = {
    "frame": lambda: DATA,
    "transposed frame": lambda: DATA.T,
    "file": lambda: write_csv(DATA, "data.csv"),
    "transposed file": lambda: write_csv(DATA.T, "data.csv"),
}


@pytest.mark.parametrize("sheet_form", SHEET_FORMS)
@pytest.mark.parametrize("data_form", DATA_FORMS)
def test_sheet_is_matched_by_name_in_either_orientation(data_form, sheet_form):
    data, sheet = DATA_FORMS[data_form](), SHEET_FORMS[sheet_form]()
    labeled = load_labeled_input(data, sample_sheet=sheet, **BY_COLUMN)
    assert labeled.row_annotations == {"labels": SHEET["class"].tolist(), **EXPECTED}
    np.testing.assert_allclose(labeled.values, DATA)
    unlabeled = load_unlabeled_input(data, sample_sheet=sheet, **BY_COLUMN)
    assert unlabeled.column_annotations.items() >= EXPECTED.items()
    np.testing.assert_allclose(unlabeled.values, DATA.T)


@pytest.mark.parametrize("is_file", [False, True])
@pytest.mark.parametrize("sheet", [None, SHEET[["site"]]])
def test_columns_of_the_data_serve_as_metadata_and_not_as_features(is_file, sheet):
    data = DATA.join(SHEET if sheet is None else SHEET.drop(columns="site"))
    data = write_csv(data, "data.csv") if is_file else data
    labeled = load_labeled_input(data, sample_sheet=sheet, **BY_COLUMN)
    assert labeled.row_annotations.items() >= EXPECTED.items()
    assert labeled.column_names == list(DATA)
    unlabeled = load_unlabeled_input(data, sample_sheet=sheet, **BY_COLUMN)
    assert unlabeled.column_annotations.items() >= EXPECTED.items()
    assert unlabeled.row_names == list(DATA)


@pytest.mark.parametrize(
    "create_covariates",
    [
        lambda: SHUFFLED[["age"]],
        lambda: SHUFFLED.age,
        lambda: SHUFFLED.age.to_dict(),
        lambda: {"age": SHUFFLED.age},
        lambda: SHEET.age.tolist(),
        lambda: SHEET.age.to_numpy(),
        lambda: SHEET[["age"]].to_numpy(),
        lambda: write_csv(SHUFFLED, "sheet.csv") + ":age",
        lambda: [write_csv(SHUFFLED.age, "age.csv")],
    ],
)
def test_covariates_accept_tables_arrays_and_every_form_of_labels(create_covariates):
    labeled = load_labeled_input(DATA, SHEET["class"], covariates=create_covariates())
    unlabeled = load_unlabeled_input(DATA.T, covariates=create_covariates())
    assert list(labeled.row_annotations.values())[1:] == [EXPECTED["covariate:age"]]
    assert list(unlabeled.column_annotations.values()) == [EXPECTED["covariate:age"]]


def test_feature_that_repeats_a_sheet_column_is_excluded_unless_only_its_name_matches():
    sheet = SHEET.assign(g0=[0, 1] * 6)
    for data in DATA.join(SHEET.age), DATA.join(SHEET.age).T:
        assert load_labeled_input(data, sample_sheet=sheet).column_names == list(DATA)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"sample_sheet": SHEET, "batches": "sites"}, "batches: unknown column 'sites'.*'site'"),
        ({"sample_sheet": SHEET, "covariates": "aeg"}, "covariates: unknown column 'aeg'"),
        ({"sample_sheet": SHEET.add_prefix("x", axis=0)}, "no row names a sample of the data"),
        ({"sample_sheet": pd.concat([SHEET, SHEET[:1]])}, "has 2 rows for 's0'"),
        ({"sample_sheet": "absent.csv"}, "absent.csv: No such file"),
        ({"sample_sheet": SHEET[1:], "batches": "site"}, "the column 's0' has no batch"),
        ({"covariates": [1, 2, 3]}, "covariates has 3 values but data has 12 samples"),
        ({"covariates": [*range(11), ">90"]}, "is numeric but has the value '>90'"),
        ({"batches": list(range(12))}, "leave no variation among 12 samples"),
    ],
)
def test_invalid_design_raises_with_its_cause(design, message):
    with pytest.raises(GinghamError, match=message):
        gingham.bicluster(DATA.T, test=None, **design)


def test_command_saves_a_valid_spec_that_repeats_the_analysis(cli):
    data, sheet = write_csv(DATA.T, "data.csv"), write_csv(SHEET, "sheet.csv")
    options = "--batches", "site", "--covariates", "age,sex", "--test", "none", "--set", "starts=2"
    exit_code, stdout, _ = cli("bicluster", data, "--sample-sheet", sheet, *options)
    assert (exit_code, "effects of the 3 batches, age, sex were removed" in stdout) == (0, True)
    schema = json.loads((ROOT / "schemas/gingham/schemas/spec.schema.json").read_text())
    jsonschema.validate(yaml.safe_load(Path("results/spec.yaml").read_text()), schema)
    repeated = gingham.run("results/spec.yaml", out="repeated")["bicluster"]
    np.testing.assert_array_equal(repeated.submatrix[0], gingham.load("results").submatrix[0])
    assert "batches, age and sex" in Path("results/report.html").read_text("utf-8")


def test_band_rejects_batches():
    source = {"data": gingham.Matrix(np.eye(4)), "batches": list("aabb")}
    with pytest.raises(GinghamError, match="band cannot adjust"):
        gingham.run({"input": source, "analyses": {"band": {"band": "rcm"}}})


def test_encoder_standardizes_numbers_and_expands_categories():
    annotations = {"covariate:dose": ["1,5", "2,5", "", "3,5", "2,5", "2,5"]}
    annotations["covariate:arm"] = list("abcabc")
    encoder = CovariateEncoder.from_json(CovariateEncoder.from_annotations(annotations).to_json())
    dose = pd.Series([1.5, 2.5, np.nan, 3.5, 2.5, 2.5])
    arms = pd.get_dummies(annotations["covariate:arm"], drop_first=True)
    expected = np.column_stack([(dose - dose.mean()) / dose.std(ddof=0), arms])
    np.testing.assert_allclose(encoder.encode(annotations), expected.astype(float))
    unseen_encoding = encoder.encode({"covariate:dose": ["2.5"], "covariate:arm": ["d"]})
    np.testing.assert_array_equal(unseen_encoding, [[0, np.nan, np.nan]])
