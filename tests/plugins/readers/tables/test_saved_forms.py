"""Results do not depend on the dialect, encoding or layout in which a table was saved."""

import csv
import gzip
import json
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gingham
from gingham import GinghamError
from gingham.plugins.readers.tables import parser
from support import get_shared_path
from support.forms import FORMS, format_table, save_table, write_workbook

FILES = {
    "bicluster": ("bicluster/gasch_2993x173.tsv.gz", 120, 30, ["--set", "starts=5"]),
    "band": ("band/finches.csv", 99, 99, []),
    "select": ("select/colon_alon.csv.gz", 40, 25, ["--labels", "class"]),
}


@cache
def read_top_left_block(command):
    name, row_count, column_count, _ = FILES[command]
    with (gzip.open if name.endswith("gz") else open)(
        get_shared_path(f"data/{name}"), "rt"
    ) as file:
        reader = csv.reader(file, delimiter="\t" if ".tsv" in name else ",")
        return [row[:column_count] for row in islice(reader, row_count)]


@pytest.mark.parametrize("command", FILES)
def test_command_result_is_independent_of_the_saved_form(cli, command):
    def run_command(path):
        options = *FILES[command][3], "--test", "none", "--no-report"
        assert cli(command, path, *options)[::2] == (0, "")
        content = json.loads(Path("results/result.json").read_text())
        digest = content["provenance"]["inputs"][command]["sha256"]
        return digest, content["analyses"][command] | {"notes": None}

    rows = read_top_left_block(command)
    Path("clean.csv").write_text(format_table(rows))
    expected = run_command("clean.csv")
    assert [form for form in FORMS if run_command(save_table(rows, form)) != expected] == []


ROWS = [
    ["gene", "a", "µ 2", "c"],
    ["0007", "1.5", "-2", "300"],
    ["NA", "4.25", "", "6"],
    ["1-Mar", "7", "8.5", "1e-05"],
    ['é "5", b;c', "0.5", "1", "2"],
]
VALUES = [[1.5, -2, 300], [4.25, np.nan, 6], [7, 8.5, 1e-5], [0.5, 1, 2]]


@pytest.fixture(params=["python", "fast path"])
def parser_mode(request, monkeypatch):
    if request.param == "fast path":
        monkeypatch.setattr(parser, "_MIN_FAST_PATH_BYTES", 0)
        monkeypatch.setattr(parser, "_BLOCK_FIELD_COUNT", 7)


@pytest.mark.usefixtures("parser_mode")
@pytest.mark.parametrize("form", FORMS)
def test_names_are_preserved_verbatim(form):
    matrix = gingham.read(save_table(ROWS, form))
    assert (matrix.row_names, matrix.column_names) == ([row[0] for row in ROWS[1:]], ROWS[0][1:])
    np.testing.assert_array_equal(matrix.values, VALUES)


@pytest.mark.usefixtures("parser_mode")
@pytest.mark.parametrize("seed", range(12))
def test_random_pandas_tables_round_trip(seed):
    rng = np.random.default_rng(seed)
    row_count, column_count = rng.integers(3, 40, 2)
    values = rng.normal(0, 10.0 ** rng.integers(-3, 6), (row_count, column_count))
    values[1:][rng.random((row_count - 1, column_count)) < 0.1] = np.nan
    frame = pd.DataFrame(values).add_prefix("c").add_prefix("r ", axis=0)
    descriptions = [
        rng.choice(["a,b", 'say "x"', "two\nlines", "t\tab;", ""]) + "x" for _ in values
    ]
    frame.insert(rng.integers(column_count + 1), "about", descriptions)
    separator, decimal = [(",", "."), ("\t", "."), (";", ","), ("\t", ",")][seed % 4]
    frame.to_csv("t.csv", sep=separator, decimal=decimal, na_rep=rng.choice(["", "NA", "#N/A"]))
    matrix = gingham.read("t.csv")
    np.testing.assert_allclose(matrix.values, values, rtol=1e-12)
    assert (matrix.row_names, matrix.row_annotations) == (
        list(frame.index),
        {"about": descriptions},
    )


@pytest.mark.usefixtures("parser_mode")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("late,1,oops,3", "row 'late', column 'b' contains 'oops'"),
        ("late,1,1_2,3", "contains '1_2'"),
        ("late,1,True,3", "contains 'True'"),
        ('late,1,"2,5",3', "contains '2,5'"),
        ("late,1,2", "line 402 has 3 fields"),
        ("late,1,2,3,4", "line 402 has 5 fields"),
        ('"late,1,2,3', "quotation mark joins several rows from line 402"),
        ("g1,1,2,3", "'g1' appears 2 times"),
    ],
)
def test_error_beyond_the_first_rows_is_reported(line, message):
    body = [f"g{index},1.5,{index},3" for index in range(403)]
    Path("t.csv").write_text("\n".join(["gene,a,b,c", *body[:400], line, *body[400:]]))
    with pytest.raises(GinghamError, match=message):
        gingham.read("t.csv")


@pytest.mark.usefixtures("parser_mode")
@pytest.mark.parametrize(
    "fields",
    ['"1,234.5","2,000,000",7', "1.234,5;2.000.000;7", "1\xa0234,5;2\xa0000\xa0000;7"],
)
def test_unambiguous_thousands_separators_are_parsed(fields):
    separator = ";" if ";" in fields else ","
    lines = [separator.join(["id", *"abc"]), *(name + separator + fields for name in "gh")]
    Path("t.csv").write_bytes("\n".join(lines).encode())
    assert gingham.read("t.csv").values.tolist() == [[1234.5, 2e6, 7]] * 2


def test_text_beyond_the_first_rows_makes_a_column_an_annotation():
    body = [f"g{index},1.5,,3" for index in range(400)]
    Path("t.csv").write_text("\n".join(["gene,a,remark,c", *body, "h,2,odd,4"]))
    matrix = gingham.read("t.csv")
    assert (matrix.column_names, matrix.row_annotations["remark"][-1]) == (["a", "c"], "odd")


def test_encoding_detection_scans_the_entire_file():
    body = "".join(f"g{index},1.5,2\n" for index in range(20_000))
    for encoding in ("utf-8", "cp1252", "utf-16"):
        Path("t.csv").write_bytes(f"gene,a,b\n{body}é,1,2\n".encode(encoding))
        assert gingham.read("t.csv").row_names[-1] == "é"


def test_encoding_can_be_set_explicitly():
    Path("t.csv").write_bytes("ген,а,б\nж,1,2\nя,3,4\n".encode("cp1251"))  # noqa: RUF001
    assert "set reader.encoding" in gingham.read("t.csv").notes[0]
    assert gingham.read("t.csv", reader={"encoding": "windows-1251"}).row_names == ["ж", "я"]
    with pytest.raises(GinghamError, match="'zip' is not a text encoding"):
        gingham.read("t.csv", reader={"encoding": "zip"})


@pytest.mark.parametrize("label_row_index", [1, 9])
@pytest.mark.parametrize("classes", ["ab", "01"])
def test_label_row_transposes_the_table_for_select(label_row_index, classes):
    values = np.random.default_rng(0).normal(size=(8, 12)).round(2)
    values[3, 6:] += 9
    rows = [["gene", *(f"s{index}" for index in range(12))]]
    rows += [[f"g{index}", *row] for index, row in enumerate(values)]
    rows.insert(label_row_index, ["class", *np.repeat(list(classes), 6)])
    Path("t.csv").write_text(format_table(rows))
    panel = gingham.select("t.csv", "class", size=1, test=None, evaluate=None)
    assert (panel.feature_names, panel.class_counts) == (["g3"], [6, 6])
    assert "The samples are the rows" in panel.provenance.inputs["select"].format_description()


def test_text_rows_below_the_header_are_annotations():
    Path("t.csv").write_text("gene,a,b\ntissue,gut,skin\ng,1,2.5\nh,3,4\n")
    matrix = gingham.read("t.csv")
    assert (matrix.shape, matrix.column_annotations) == ((2, 2), {"tissue": ["gut", "skin"]})
    assert matrix.notes == ["The row 'tissue' was read as annotation, not data."]


def test_two_numeric_sheets_require_the_sheet_setting(cli):
    table = [["gene", "a", "b"], ["g", 1.5, 2], ["h", 3, 4]]
    write_workbook("t.xlsx", raw=table, tidy=[*table, ["i", 5, 6]])
    with pytest.raises(GinghamError, match=r"'raw', 'tidy' is ambiguous.*reader\.sheet"):
        gingham.read("t.xlsx")
    for sheet in ("tidy", 2):
        assert gingham.read("t.xlsx", reader={"sheet": sheet}).shape == (3, 2)
    assert "did you mean 'tidy'" in cli("bicluster", "t.xlsx", "--set", "reader.sheet=tiyd")[2]


def test_spreadsheet_error_is_not_a_missing_value():
    write_workbook("t.xlsx", s=[["gene", "a", "b"], ["g", 1.5, "#N/A"], ["h", 3, 4]])
    assert gingham.read("t.xlsx").missing_count == 1
    write_workbook("t.xlsx", s=[["gene", "a", "b"], ["g", 1.5, "#DIV/0!"], ["h", 3, 4]])
    with pytest.raises(GinghamError, match="row 'g', column 'b' contains '#DIV/0!'"):
        gingham.read("t.xlsx")


def test_labels_can_be_another_sheet_of_the_workbook():
    values = np.random.default_rng(0).normal(size=(5, 8))
    names = [f"s{index}" for index in range(8)]
    write_workbook(
        "t.xlsx",
        data=[["gene", *names], *([f"g{index}", *row] for index, row in enumerate(values))],
        samples=[["sample", "class"], *zip(names[::-1], "bbbbbaaa", strict=True)],
    )
    panel = gingham.select("t.xlsx", "t.xlsx:class", test=None, evaluate=None)
    assert (panel.classes, panel.class_counts, len(panel.input_names)) == (["a", "b"], [3, 5], 5)


def test_run_prints_the_input_summary_and_records_the_reader(cli):
    rows = [*ROWS, ["e", "3", "1", "0"]]
    path = save_table(
        [[*row, str(index or "d")] for index, row in enumerate(rows)], "xlsx"
    ).resolve()
    _, stdout, _ = cli(
        "bicluster", path, "--test", "none", "--ignore", "a", "--set", "reader.sheet=1"
    )
    assert stdout.splitlines()[0] == (
        f"bicluster: Read 5 rows (0007, NA, ...) x 3 columns (µ 2, c, ...) from {path}, with the "
        "xlsx reader. Missing values: 1 (6.7%). Annotations: a."
    )
    rerun = gingham.run("results/spec.yaml")
    assert (
        rerun.spec["input"]["reader"] | {"method": "xlsx", "sheet": 1}
        == rerun.spec["input"]["reader"]
    )
