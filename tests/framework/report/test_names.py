"""User-supplied names are escaped in the page, the figures, the tables and the paths."""

import csv
import json
import re
import shutil
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import gingham
from gingham.results.formatting import measure_display_width, shorten_name
from gingham.results.tsv import write_table
from support.reports import SPECIAL_NAMES, Page, read_svg_texts


def read_tsv_fields(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return [field for row in csv.reader(file, delimiter="\t") for field in row]


def test_names_add_no_markup_to_the_page_or_a_notebook(special_name_run, standard_run):
    def list_attributes(html):
        return {(tag, name) for tag, attributes in Page(html).tags for name in attributes}

    html, standard_html = (
        (run.directory / "report.html").read_text("utf-8")
        for run in (special_name_run, standard_run)
    )
    assert list_attributes(html) == list_attributes(standard_html)
    assert len(Page(html).find_tags("script")) == len(Page(standard_html).find_tags("script"))
    assert all(name.strip() in Page(html).text for name in SPECIAL_NAMES[:-2])
    assert r"bell\x07\u202eright" in Page(html).text
    assert list_attributes(special_name_run._repr_html_()) == list_attributes(
        standard_run._repr_html_()
    )


def test_svg_figures_contain_names_as_text(special_name_run):
    texts = {
        path.name: read_svg_texts(path) for path in special_name_run.directory.glob("figures/*")
    }
    for figure in ("x.after.svg", "7_7.stability.svg"):
        assert set(SPECIAL_NAMES[2:-2]) < set(texts[figure])
        assert max(map(measure_display_width, texts[figure])) < 60
    assert set(SPECIAL_NAMES[:7:6]) & set(texts["7_7.roc.svg"])


def test_plots_draw_names_without_formulas_or_warnings(special_name_run):
    with warnings.catch_warnings(action="error"):
        figures = [*special_name_run.plot().values(), special_name_run[SPECIAL_NAMES[1]].plot(0)]
        for figure in figures:
            figure.canvas.draw()
    labels = {label.get_text() for label in figures[-1].axes[0].get_yticklabels()}
    plt.close("all")
    assert {"$x_1$", r"$\frac$", r"\u57fa\u56e0\U0001f9ec"} < labels


def test_file_names_contain_only_safe_characters(special_name_run):
    assert [path.name for path in special_name_run.directory.parent.iterdir()] == ["results"]
    for path in special_name_run.directory.rglob("*"):
        assert re.fullmatch(r"\w[\w.-]*", path.name, re.ASCII)


def test_result_json_preserves_names_exactly(special_name_run):
    saved = json.loads((special_name_run.directory / "result.json").read_bytes())["analyses"]
    blocks, band, panel = saved.values()
    assert list(saved) == list(special_name_run) == list(gingham.load(special_name_run.directory))
    assert set(SPECIAL_NAMES) <= set(blocks["biclusters"][0]["row_names"]) & set(
        band["column_names"]
    )
    assert set(SPECIAL_NAMES) == set(panel["feature_names"])


def test_no_tsv_field_is_a_spreadsheet_formula(special_name_run):
    fields = {
        field
        for path in special_name_run.directory.glob("*.tsv")
        for field in read_tsv_fields(path)
    }
    assert {"'=1+1", "' =1+1"} < fields
    assert not [field for field in fields if re.match(r"\s*([=+@]|-\D)", field)]


@pytest.mark.parametrize(
    "text", ["=1", "+A1", "-A1", "@x", "  =1", "\n=1", "\xa0=1", "\uff1d1", "\tx"]
)
def test_formulas_are_escaped_in_the_header_and_the_rows(text):
    write_table(Path("t.tsv"), [text, "a=1"], [[text, -1.5]])
    assert read_tsv_fields("t.tsv") == [f"'{text}", "a=1", f"'{text}", "-1.5"]


def test_a_carriage_return_cannot_start_a_line_with_a_formula():
    write_table(Path("t.tsv"), ["name"], [["a\r=1+1"]])
    assert read_tsv_fields("t.tsv") == ["name", "a\r=1+1"]


def test_input_file_name_is_escaped_in_the_report(table, cli):
    name = "<b>{{7*7}} $x_1$ 基因.tsv"
    shutil.copy(table, name)
    code, _, errors = cli("bicluster", name, "--test", "none", "--set", "starts=5")
    page = Page(Path("results/report.html").read_text("utf-8"))
    assert (code, errors, page.find_tags("b")) == (0, "", [])
    assert f"gingham report · {name}" in page.text


@pytest.mark.parametrize("name", ["x" * 99 + "_end", "基" * 99 + "末"])
def test_truncation_preserves_the_prefix_and_suffix(name):
    truncated = shorten_name(name, 20)
    assert (truncated[0], truncated[-1], measure_display_width(truncated) <= 20) == (
        name[0],
        name[-1],
        True,
    )
