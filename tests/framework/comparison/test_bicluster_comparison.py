"""Comparison of biclusterers on the same matrix."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import yaml

import gingham
from gingham import Bicluster, GinghamError, Matrix
from gingham.comparison.biclusterers.truth import read_members_table
from gingham.comparison.settings import DEFAULT_BICLUSTERERS, ComparisonRequest
from gingham.interfaces import Biclusterer
from gingham.pipeline.schemas import render_schema
from gingham.registry import MethodInfo, get_catalog
from support import to_index_lists
from support.reports import FAST_TEST_SETTINGS, SPECIAL_NAMES, Page

ISA, ISA_MEDIAN = {"method": "isa", "starts": 20}, {"method": "isa-median", "starts": 20}


class Corner(Biclusterer):
    name = "corner"
    summary = "Return two fixed, overlapping biclusters."

    side: int = 4

    def find(self, matrix, context):
        assert not matrix.is_sparse
        context.details["side"] = np.int64(self.side)
        indices = np.arange(self.side)
        return [
            Bicluster(
                indices + shift, indices + shift, -0.00123, details={"shift": np.int64(shift)}
            )
            for shift in (0, 2)
        ]


class EmptyBiclusterer(Biclusterer):
    name = "empty"
    summary = "Accept any matrix and return no biclusters."
    accepts_missing = accepts_sparse = True

    def find(self, matrix, context):
        context.notes.append(f"Sparse: {matrix.is_sparse}.")
        return []


CORNERS = [Corner(), Corner(side=6)]


@pytest.fixture
def install_biclusterers(monkeypatch):
    """Return a function that replaces the catalog's biclusterers with its arguments."""

    def replace_biclusterers(*classes):
        retained = [entry for entry in get_catalog().entries if entry.kind != "biclusterer"]
        added_entries = [
            MethodInfo(cls.name, cls.kind, cls.summary, "test", cls) for cls in classes
        ]
        monkeypatch.setattr(get_catalog(), "entries", retained + added_entries)

    return replace_biclusterers


def compute_recovery(data, truth):
    comparison = gingham.compare(data, methods=CORNERS, truth=truth, test=None)
    return comparison.measures["corner"].recovery


def test_each_result_equals_a_separate_bicluster_run(planted):
    matrix, truth = planted
    methods = [ISA, ISA_MEDIAN, ISA | {"row_threshold": 3.5}]
    settings = {"test": FAST_TEST_SETTINGS, "seed": 3, "groups": [0, *range(59)]}
    comparison = gingham.compare(matrix, methods=methods, truth=truth, **settings)
    assert isinstance(comparison, gingham.BiclusterComparisonResult)
    assert list(comparison) == ["isa", "isa-median", "isa 2"]
    table = comparison.to_frame().set_index("method")
    matches = comparison.to_frame("matches").set_index("method")
    for label, method in zip(comparison, methods, strict=True):
        actual, expected = comparison[label], gingham.bicluster(matrix, method, **settings)
        assert to_index_lists(actual.candidates) == to_index_lists(expected.candidates)
        assert (actual.summary(), actual.test, actual.details) == (
            expected.summary(),
            expected.test,
            expected.details,
        )
        assert table.recovery[label] == gingham.s1(truth, expected)
        assert table.relevance[label] == gingham.s1(expected, truth)
        assert matches.loc[label, "isa"] == gingham.s1(expected, comparison["isa"])
    assert table.recovery["isa"] > 0.9


def test_measures_match_a_worked_example():
    values = np.random.default_rng(0).normal(size=(20, 10))
    truth = [Bicluster(range(4), range(4))]
    methods = {"small": Corner(), "large": Corner(side=8), "none": EmptyBiclusterer()}
    comparison = gingham.compare(values, methods=methods, truth=truth, test=None)
    small_row, large_row, empty_row = comparison.rows()
    assert (small_row["biclusters"], small_row["median_rows"], empty_row["median_rows"]) == (
        2,
        4,
        None,
    )
    assert [small_row["coverage"], large_row["coverage"], empty_row["coverage"]] == [
        28 / 200,
        92 / 200,
        0,
    ]
    assert (small_row["recovery"], small_row["relevance"]) == pytest.approx((1, (1 + 4 / 12) / 2))
    assert comparison.matches["small"]["large"] == 0.5
    assert comparison.matches["large"]["small"] == 0.5
    assert "of 3 methods, small matches the ground truth best" in repr(comparison)
    assert "No bicluster was found by none" in Page.from_result(comparison).text


def test_truth_is_matched_by_name_if_both_truth_and_input_have_names():
    values = np.random.default_rng(0).normal(size=(20, 13))
    frame = pd.DataFrame(values, range(1, 21), [name[:50] for name in SPECIAL_NAMES])
    result = gingham.bicluster(frame, Corner(), test=None)
    members_path = result.save("known") / "bicluster.members.tsv"
    for truth in (result, list(result), "known", members_path):
        assert compute_recovery(frame, truth) == compute_recovery(values, truth) == 1
        assert compute_recovery(frame.iloc[::-1, ::-1], truth) == 0
    assert compute_recovery(frame, gingham.bicluster(values, Corner(), test=None)) == 1
    assert compute_recovery(frame.T, result) == 1
    Path("plain.tsv").write_text("bicluster\taxis\tname\na\trow\t1\na\tcolumn\t=1+1\n")
    assert compute_recovery(frame, "plain.tsv") == 2 / 8


@pytest.mark.parametrize("transpose", [False, True])
def test_truth_defaults_to_the_planted_biclusters_of_a_generator(transpose):
    sizes = {"rows": 12, "columns": 9, "blocks": 2, "block_rows": [3, 6], "block_columns": [2, 4]}
    source = {"generator": {"method": "planted-biclusters", **sizes}, "transpose": transpose}
    spec = {"input": source, "report": False, "analyses": {"a": {"compare": CORNERS, "test": None}}}
    comparison, truth = gingham.run(spec)["a"], gingham.datasets.planted_biclusters(**sizes).truth
    truth = [Bicluster(block.columns, block.rows) for block in truth] if transpose else truth
    assert comparison.measures["corner"].recovery == gingham.s1(truth, comparison["corner"]) > 0


def test_cli_writes_a_loadable_and_reproducible_result(cli, table, planted):
    Path("sets.gmt").write_text("\t".join(["first", "", *planted.truth[0].row_names]))
    gingham.bicluster(table, ISA, test=FAST_TEST_SETTINGS).save("known")
    exit_code, stdout, stderr = cli(
        *("compare", table, "--method", "isa,isa-median", "--replicates", 19),
        *("--set", "isa.starts=20", "--set", "isa-median.starts=20"),
        *("--truth", "known", "--gene-sets", "sets.gmt"),
    )
    assert (exit_code, stderr) == (0, "")
    loaded, spec = gingham.load("results"), yaml.safe_load(Path("results/spec.yaml").read_text())
    assert loaded.summary().splitlines()[2] in stdout
    first_row = loaded.rows()[0]
    assert (first_row["biclusters"], first_row["recovery"], first_row["enriched"]) == (2, 1, 0.5)
    assert spec["analyses"]["compare"]["test"]["null_model"]["method"] == "within-rows"
    jsonschema.validate(spec, json.loads(render_schema("spec")))
    result_json = json.loads(Path("results/result.json").read_text())
    jsonschema.validate(result_json, json.loads(render_schema("result")))
    assert (
        "Statistically significant, for 2 of 2 methods" in Path("results/report.html").read_text()
    )
    assert len(loaded.plot().axes) == 8
    rerun = gingham.run("results/spec.yaml")["compare"]
    time_columns = ["search_seconds", "test_seconds"]
    pd.testing.assert_frame_equal(
        *(result.to_frame().drop(columns=time_columns) for result in (loaded, rerun))
    )
    loaded["isa-median"].save("single")
    assert to_index_lists(gingham.run("single/spec.yaml")["compare"]) == to_index_lists(
        loaded["isa-median"]
    )


@pytest.mark.parametrize("delimiter", "\t,;")
def test_members_table_is_read_from_a_spreadsheet_export(delimiter):
    lines = ["Known modules||", "", "Name|Bicluster|Axis", "b|1|Row", "||", "c|1|row", "x|1|COLUMN"]
    Path("truth.csv").write_text("\r\n".join(lines).replace("|", delimiter), "utf-8-sig")
    (block,) = read_members_table(Path("truth.csv"))
    assert (block.row_names, block.column_names) == (["b", "c"], ["x"])


def test_in_memory_truth_is_saved_in_the_spec(install_biclusterers, table, planted):
    install_biclusterers(Corner)
    comparison = gingham.compare(table, methods=CORNERS, truth=planted.truth, test=None)
    spec = comparison.save("saved") / "spec.yaml"
    jsonschema.validate(yaml.safe_load(spec.read_text()), json.loads(render_schema("spec")))
    rerun = gingham.run(spec)["compare"]
    assert rerun.measures["corner"].recovery == gingham.s1(planted.truth, rerun["corner"]) > 0


def test_plugin_scores_and_details_are_reported_and_saved(planted):
    methods = dict(zip(SPECIAL_NAMES[1:8:6], CORNERS, strict=True))
    comparison = gingham.compare(planted.matrix, methods=methods, test=FAST_TEST_SETTINGS)
    page = Page.from_result(comparison)
    assert "None of 2 methods found biclusters that are significant" in page.text
    assert not any("onerror" in attributes for _, attributes in page.tags)
    loaded = gingham.load("out")["../x"]
    assert (loaded.details, loaded.candidates[1].details) == ({"side": 6}, {"shift": 2})
    assert "score -0.00123" in gingham.bicluster(planted.matrix, Corner(), test=None).summary()


def test_labels_determine_the_kind_only_if_method_names_are_ambiguous(install_biclusterers):
    install_biclusterers(
        Corner, type("Duplicate", (EmptyBiclusterer,), {"name": "pca", "__module__": __name__})
    )
    for raw_methods in (None, "all", ["pca", "pca"]):
        kinds = [ComparisonRequest(raw_methods, has_labels).kind for has_labels in (True, False)]
        assert kinds == ["selector", "biclusterer"]
    assert ComparisonRequest(["pca", "corner"], has_labels=True).kind == "biclusterer"
    assert (
        ComparisonRequest({"a": "pca", "b": {"method": "anova"}}, has_labels=False).kind
        == "selector"
    )


def test_default_biclusterers_are_installed():
    assert {entry.name for entry in gingham.methods("biclusterer")} >= set(DEFAULT_BICLUSTERERS)


def test_method_that_rejects_the_input_is_skipped_unless_named_explicitly(
    install_biclusterers, cli
):
    install_biclusterers(
        Corner,
        EmptyBiclusterer,
        type("Duplicate", (EmptyBiclusterer,), {"name": "duplicate", "__module__": __name__}),
    )
    values = np.random.default_rng(0).normal(size=(20, 10))
    values[3, 3] = np.nan
    np.save("data.npy", values)
    exit_code, stdout, _ = cli("compare", "data.npy", "--method", "all", "--test", "none")
    assert (exit_code, list(gingham.load("results"))) == (0, ["empty", "duplicate"])
    assert "corner was skipped: corner does not accept missing values" in stdout
    with pytest.raises(GinghamError, match="corner does not accept missing values"):
        gingham.compare(values, methods=["all", "corner"])


def test_sparse_input_is_densified_only_for_methods_that_require_it():
    values = scipy.sparse.random_array((20, 10), density=0.6, rng=0)
    comparison = gingham.compare(values, methods=[Corner(), EmptyBiclusterer()], test=None)
    assert comparison.notes == [
        "For corner: The sparse matrix was made dense for corner.",
        "For empty: Sparse: True.",
    ]


def test_backend_is_selected_per_method(mock_cupy):
    gpu_class = type(
        "GpuCapable", (EmptyBiclusterer,), {"runs_on_gpu": True, "__module__": __name__}
    )
    comparison = gingham.compare(
        np.eye(8), methods=[Corner(), gpu_class()], test=None, backend="cupy"
    )
    assert [comparison[label].backend for label in comparison] == ["numpy", "cupy"]


def test_search_seconds_exclude_first_call_overhead(monkeypatch):
    clock = SimpleNamespace(now=0, is_loaded=False)

    class SlowFirstCall(EmptyBiclusterer):
        def find(self, matrix, context):
            clock.now, clock.is_loaded = clock.now + (1 if clock.is_loaded else 5), True
            return []

    module = sys.modules["gingham.pipeline.runner"]
    monkeypatch.setattr(module, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    comparison = gingham.compare(np.eye(8), methods=[SlowFirstCall(), SlowFirstCall()], test=None)
    assert [row["search_seconds"] for row in comparison.rows()] == [1, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["isa", "anova"]}, "anova is a selector and isa is a biclusterer"),
        ({"methods": ["anova", "pls"]}, "needs labels"),
        ({"labels": ["isa", "isa-abs"]}, "pass the methods as methods="),
        ({"labels": [0, 1] * 4, "methods": CORNERS}, "labels are for selectors"),
        ({"labels": [0, 1] * 4, "truth": []}, "truth applies to compare of biclusterers"),
        ({"methods": ["isa", "isa-medain"]}, "did you mean 'isa-median'"),
        ({"methods": "isa"}, "pass 2 to 200"),
        ({"evaluate": {"outer": 3}}, "evaluate applies to select"),
        ({"truth": 3}, "3 is not a valid ground truth"),
        ({"truth": [{"rows": [1]}]}, "bicluster 0: it has no columns"),
        ({"truth": [Bicluster([8], [0])]}, "row index 8 is out of range"),
        ({"truth": [{"row_names": ["z"], "columns": [0]}]}, "truth: the data has no row 'z'"),
        ({"truth": "absent.tsv"}, "absent.tsv: No such file"),
        ({"truth": __file__}, "not a members table"),
        ({"truth": "."}, "has no result.json"),
    ],
)
def test_invalid_arguments_raise(arguments, message):
    with pytest.raises(GinghamError, match=message):
        gingham.compare(Matrix(np.eye(8), "abcdefgh"), **arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "isa,anova"], "compare methods of one kind"),
        (["--method", "anova,pls"], "--labels is missing"),
        (["--method", "isa,isa-abs", "--labels", "c0"], "--labels is for selectors"),
        (["--set", "starts=5"], "prefix it with the method's name"),
        (["--truth", "results"], "contains the input"),
    ],
)
def test_invalid_options_print_a_one_line_error(cli, table, options, message):
    exit_code, _, stderr = cli("compare", table, *options)
    assert (exit_code, stderr.count("\n")) == (1, 1)
    assert message in stderr
