"""A new kind of search needs only its own module and one entry in `ANALYSIS_TYPES`."""

import json
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml

import gingham
from gingham.pipeline import analysis_types
from gingham.pipeline.schemas import render_schema
from support.outliers import OUTLIER, RowMean


@pytest.fixture
def spec(monkeypatch):
    monkeypatch.setattr(analysis_types, "ANALYSIS_TYPES", [*analysis_types.ANALYSIS_TYPES, OUTLIER])
    gingham.register(RowMean)
    values = np.random.default_rng(0).normal(size=(40, 30))
    values[7] += 2
    pd.DataFrame(values).add_prefix("s").add_prefix("g", axis=0).to_csv("data.csv")
    return {"input": "data.csv", "analyses": {"odd": {"outlier": "row-mean", "prefix": "gene "}}}


def test_new_type_is_tested_saved_reported_and_loaded(spec, cli):
    Path("spec.yaml").write_text(yaml.safe_dump(spec))
    exit_code, stdout, _ = cli("run", "spec.yaml")
    assert (exit_code, "The outlier is gene g7" in stdout) == (0, True)
    record = gingham.load("results")["odd"].record
    assert (record.row_name, record.p_value) == ("gene g7", 1 / 20)
    report = Path("results/report.html").read_text("utf-8")
    assert "The outlier is gene g7" in report
    assert "Rows were scored by “row-mean” (the absolute mean of each row)" in report


def test_new_type_is_in_both_schemas(spec):
    directory = gingham.run(spec).directory
    jsonschema.validate(spec, json.loads(render_schema("spec")))
    saved = json.loads((directory / "result.json").read_bytes())
    jsonschema.validate(saved, json.loads(render_schema("result")))
    assert saved["analyses"]["odd"]["kind"] == "outlier"


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        ({"outlier": "row-mean", "gene_sets": "a.gmt"}, "gene_sets applies to .*, not to outlier"),
        ({"band": "rcm", "prefix": "x"}, "prefix applies to outlier, not to band"),
        ({"band": "rcm", "outlier": "row-mean"}, "exactly one of .*compare and outlier"),
    ],
)
def test_keys_of_other_types_are_rejected(spec, analysis, message):
    with pytest.raises(gingham.GinghamError, match=message):
        gingham.run(spec | {"analyses": {"odd": analysis}})
