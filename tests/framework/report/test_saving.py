"""Report generation: failure handling, lazy imports, size limits and notebook display."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gingham
from gingham import Bicluster, Matrix
from gingham.interfaces import Biclusterer
from gingham.report import html
from support.reports import MAX_REPORT_BYTES, Page, make_three_analysis_spec


def test_loaded_run_regenerates_an_identical_report(standard_run):
    resaved = gingham.load(standard_run.directory).save("resaved")
    assert (resaved / "report.html").read_bytes() == (
        standard_run.directory / "report.html"
    ).read_bytes()


def test_report_false_skips_the_report_and_figures():
    directory = gingham.run(make_three_analysis_spec() | {"report": False}).directory
    assert {"report.html", "figures"}.isdisjoint(path.name for path in directory.iterdir())


@pytest.mark.parametrize("error", [ZeroDivisionError(), OSError(28, "No space left on device")])
def test_report_failure_warns_and_preserves_the_result(standard_run, monkeypatch, error):
    def raise_error(*args, **kwargs):
        raise error

    monkeypatch.setattr(html, "render_template", raise_error)
    with warnings.catch_warnings(action="error"), pytest.raises(RuntimeWarning, match="report"):
        standard_run["band"].save("out")
    assert gingham.load("out").row_names == standard_run["band"].row_names
    assert not Path("out/figures").exists()


def test_only_saving_imports_jinja_and_pillow_and_nothing_imports_matplotlib(python):
    code = (
        "import gingham, sys\n"
        "def print_imports(): print(*(m in sys.modules for m in ('jinja2', 'PIL', 'matplotlib')))\n"
        "seriation = gingham.band([[1, 1, 0], [0, 1, 1], [0, 0, 1]], 'rcm', test=None)\n"
        "print_imports(); seriation.save('out'); print_imports()"
    )
    assert python("-c", code).stdout.split() == ["False"] * 3 + ["True", "True", "False"]


class RandomBiclusterer(Biclusterer):
    name = summary = "many"

    def find(self, matrix, context):
        rng, (row_count, column_count) = context.rng("many"), matrix.shape
        return [
            Bicluster(
                rng.permutation(row_count)[:150], rng.permutation(column_count)[:60], score=score
            )
            for score in range(1000)
        ]


def save_and_check_size(result):
    text = Page.from_result(result).text
    assert Path("out/report.html").stat().st_size < MAX_REPORT_BYTES
    return text


def test_truncation_of_1000_biclusters_is_reported():
    noise = np.random.default_rng(0).normal(size=(4000, 200))
    matrix = Matrix(noise, [f"<遺伝子 {i}>" for i in range(4000)])
    text = save_and_check_size(gingham.bicluster(matrix, RandomBiclusterer(), test=None))
    assert "Only the best 200 of 1,000 biclusters are drawn here. bicluster.biclusters.tsv" in text
    assert "The search box covers the row and column names of only the first" in text
    assert "more, in bicluster.members.tsv" in text
    assert len(list(Path("out/figures").iterdir())) == 200


def test_missing_heat_map_of_a_bicluster_outside_the_submatrix_is_explained(standard_run):
    result = standard_run["blocks"]
    shifted = replace(
        result, submatrix=result.submatrix._replace(rows=result.submatrix.rows + 1000)
    )
    shifted._origin = result._origin
    assert "Bicluster 0 has no heat map" in Page.from_result(shifted).text


def test_truncation_of_a_long_order_table_is_reported():
    band = gingham.datasets.planted_band(rows=60_000, columns=500, width=0.01, outside=0).matrix
    text = save_and_check_size(gingham.band(band, "rcm", test=None))
    assert "of 60,000 rows can be viewed, sorted and searched here. band.order.tsv" in text


def test_truncated_feature_table_includes_the_best_feature():
    values = np.random.default_rng(0).normal(size=(20, 50_000))
    values[10:, -1] += 20
    text = save_and_check_size(
        gingham.select(values, [0] * 10 + [1] * 10, evaluate=None, test=None)
    )
    table = text.partition("All features")[2]
    assert "of 50,000 rows can be viewed" in table
    assert "p BH 49999" in table


@pytest.mark.parametrize("name", ["blocks", "band", "panel", None])
def test_notebook_displays_the_verdict_without_scripts_or_style_sheets(standard_run, name):
    html = (standard_run[name] if name else standard_run)._repr_html_()
    page = Page(html)
    assert (
        page.text.count("Statistically significant")
        == len(page.find_tags("table"))
        == (1 if name else 3)
    )
    assert page.find_tags("img")
    assert page.find_tags("script") == page.find_tags("style") == []
    assert len(html) < 200_000


def test_notebook_displays_a_null_test_result(planted):
    result = gingham.null_test(planted.matrix, lambda values: values[:, 0].var(), "within-rows", 19)
    page = Page(result._repr_html_())
    assert f"p = {result.p_value:.3g}" in page.text
    assert len(page.find_tags("img")) == 1
