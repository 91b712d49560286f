"""Specs and result directories that release 0.1.0 wrote still validate, load and predict."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from typer.testing import CliRunner

import gingham
from gingham.cli.app import app

FIXTURES = Path(__file__).with_name("format_1")
# Each result's spec.yaml has absolute input paths in the directory where the release ran.
ORIGINAL_DIRECTORY = "/tmp/study"
SPEC_NAMES = sorted(path.stem for path in FIXTURES.glob("*.yaml"))
RESULT_NAMES = sorted(path.parent.name for path in FIXTURES.glob("*/result.json"))
PREDICTIONS = json.loads((FIXTURES / "predictions.json").read_text("utf-8"))
RESULT_TYPES = {
    "band": "BandResult",
    "bicluster": "BiclusterResult",
    "compare": "ComparisonResult",
    "compare-biclusterers": "BiclusterComparisonResult",
    "select": "PanelResult",
}
# Keys of result.json that are not attributes of a result.
FILE_ONLY_KEYS = {"biclusters", "flips_are_exact", "kind", "model"}


def read_result_json(directory):
    return json.loads((directory / "result.json").read_text("utf-8"))


def assert_contains(actual, expected, location):
    """Assert that `actual` contains every value of the JSON `expected`, by key or by attribute."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            if hasattr(actual, "keys") and key in actual:
                assert_contains(actual[key], value, f"{location}.{key}")
            elif isinstance(actual, dict) or key not in FILE_ONLY_KEYS:
                assert_contains(getattr(actual, key), value, f"{location}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), location
        for index, value in enumerate(expected):
            assert_contains(actual[index], value, f"{location}[{index}]")
    elif expected is None:
        assert actual is None or actual == -np.inf, location  # JSON stores -inf as null.
    else:
        assert actual == expected, location


def check_result(result, record, check_instance):
    """Assert that `result` has its documented attributes, with the values in `record`."""
    type_name = RESULT_TYPES[record["kind"]]
    assert isinstance(result, getattr(gingham, type_name))
    check_instance(result, type_name)
    check_instance(result.provenance, "Provenance")
    assert_contains(result, record, type_name)
    assert result.summary()
    assert len(result.to_frame()) > 0
    for key, record_type in {"test": "TestRecord", "enrichment": "Enrichment"}.items():
        if record.get(key):
            check_instance(getattr(result, key), record_type)
    if record["kind"] == "bicluster":
        assert_contains(result, record["biclusters"], "biclusters")
        check_instance(result[0], "Bicluster")
    for label, nested_record in record.get("panels", record.get("results", {})).items():
        check_result(result[label], nested_record, check_instance)
    for label in record.get("measures", ()):
        check_instance(result.measures[label], "BiclustererMeasures")


@pytest.mark.parametrize("name", SPEC_NAMES)
def test_spec_and_saved_spec_validate(name, tmp_path):
    study = shutil.copytree(FIXTURES, tmp_path / "study")
    saved_spec = study / name / "spec.yaml"
    text = saved_spec.read_text("utf-8").replace(ORIGINAL_DIRECTORY, study.as_posix())
    saved_spec.write_text(text, "utf-8")
    for spec in (study / f"{name}.yaml", saved_spec):
        outcome = CliRunner().invoke(app, ["check", str(spec)], catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.output


@pytest.mark.parametrize("name", RESULT_NAMES)
def test_result_loads_with_its_saved_values_and_plots(name, check_instance):
    content = read_result_json(FIXTURES / name)
    loaded = gingham.load(FIXTURES / name)
    if content["from_call"]:
        loaded = dict.fromkeys(content["analyses"], loaded)
    else:
        check_instance(loaded, "Run")
        assert len(loaded.to_frame()) > 0
    assert list(loaded) == list(content["analyses"])
    for analysis_name, record in content["analyses"].items():
        result = loaded[analysis_name]
        check_result(result, record, check_instance)
        assert_contains(result.provenance, content["provenance"], "provenance")
        assert isinstance(result.plot(), Figure)


@pytest.mark.parametrize("name", RESULT_NAMES)
def test_result_saves_again_with_a_report(name, tmp_path):
    source, destination = FIXTURES / name, tmp_path / "saved"
    gingham.load(source).save(destination)
    assert "<html" in (destination / "report.html").read_text("utf-8")
    assert_contains(read_result_json(destination), read_result_json(source), "result.json")
    for path in source.rglob("*.*"):
        saved_path = destination / path.relative_to(source)
        assert saved_path.exists()
        if path.suffix == ".tsv":
            assert saved_path.read_text("utf-8") == path.read_text("utf-8")
        elif path.suffix == ".npz":
            with np.load(path) as expected, np.load(saved_path) as actual:
                for key in expected:
                    np.testing.assert_array_equal(actual[key], expected[key], err_msg=key)


@pytest.mark.parametrize("panel_path", PREDICTIONS)
def test_panel_reproduces_the_released_predictions(panel_path):
    name, *keys = panel_path.split("/")
    panel = gingham.load(FIXTURES / name)
    for key in keys:
        panel = panel[key]
    samples, expected = FIXTURES / "new_samples.csv", PREDICTIONS[panel_path]
    assert panel.predict(samples).tolist() == expected["classes"]
    np.testing.assert_allclose(panel.margins(samples), expected["margins"], rtol=1e-4, atol=1e-5)


def test_panel_has_its_documented_tables():
    panel = gingham.load(FIXTURES / "select")["panel"]
    for table in ("panel", "features", "performance", "confusion", "sizes", "predictions"):
        assert len(panel.to_frame(table)) > 0
    assert len(panel.to_frame("enrichment")) == len(panel.enrichment.hits)
    assert panel.statistics.keys() >= {"statistic", "p_value", "p_bh"}


def test_derived_panel_has_its_documented_tables(check_instance):
    panel = gingham.load(FIXTURES / "select_derived")["panel"]
    check_instance(panel.derived, "Derived")
    assert [panel.derived.names[index] for index in panel.features] == panel.feature_names
    for table in ("derived", "loadings"):
        assert set(panel.to_frame(table).columns) >= set(panel.feature_names)


def test_biclusters_have_their_documented_tables_and_exports(tmp_path):
    result = gingham.load(FIXTURES / "bicluster")["modules"]
    assert len(result.to_frame(candidates=True)) == len(result.candidates)
    assert len(result.enrichment_frame()) == len(result.enrichment.hits) > 0
    assert isinstance(result.plot(0), Figure)
    result.to_gmt(tmp_path / "biclusters.gmt")
    assert len((tmp_path / "biclusters.gmt").read_text("utf-8").splitlines()) == len(result)


def test_comparisons_have_their_documented_tables():
    selectors = gingham.load(FIXTURES / "compare_selectors")["selectors"]
    assert selectors.best == "sparse"
    assert len(selectors.to_frame("differences")) == 1
    biclusterers = gingham.load(FIXTURES / "compare_biclusterers")["biclusterers"]
    assert len(biclusterers.rows()) == 2
