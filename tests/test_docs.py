"""Code examples and links in the README and the documentation."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest
import yaml

import gingham
from gingham.pipeline.loading import read_spec
from support import ROOT
from support.selection import make_marker_data, select_without_evaluation

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "examples/plugin/README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
]
# The tutorial's Python blocks depend on each other, so test_new_plugin.py runs them in order.
TUTORIAL = ROOT / "docs/plugins/tutorial.md"
GENERATED_DIRECTORY = ROOT / "docs/reference"


def get_page_id(page):
    return page.relative_to(ROOT).as_posix()


def collect_examples(language):
    return [
        pytest.param(code, id=get_page_id(page))
        for page in PAGES
        if (page, language) != (TUTORIAL, "python") and GENERATED_DIRECTORY not in page.parents
        for code in re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]


def read_prose(page):
    """Return the text of a Markdown page without its fenced code blocks."""
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def collect_anchors(page):
    """Return the anchors that GitHub generates for the headings of a page."""
    anchors = set()
    for heading in re.findall(r"^#+ (.+)$", read_prose(page), re.MULTILINE):
        title = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading)
        slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
        anchor, duplicate_count = slug, 0
        while anchor in anchors:
            duplicate_count += 1
            anchor = f"{slug}-{duplicate_count}"
        anchors.add(anchor)
    return anchors


def collect_relative_links(page):
    """Return `(target_path, anchor)` for each link that has no URL scheme."""
    links = re.findall(r"\]\((?![a-z]+:)([^)\s#]*)#?([^)\s]*)\)", read_prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


@pytest.mark.parametrize("code", collect_examples("python"))
def test_python_example_runs(code):
    namespace = {"__name__": "example"}
    exec(code, namespace)
    assert "matrix" in namespace


@pytest.mark.parametrize("spec_text", collect_examples("yaml"))
def test_spec_example_is_valid(spec_text):
    Path("spec.yaml").write_text(spec_text)
    assert read_spec(Path("spec.yaml")).analyses


@pytest.mark.parametrize(
    "module_name",
    [gingham.bicluster.__module__, gingham.null_test.__module__, gingham.read.__module__],
)
def test_docstring_examples_run(module_name):
    results = doctest.testmod(import_module(module_name), extraglobs={"gingham": gingham})
    assert (results.failed, results.attempted > 0) == (0, True)


def test_every_spec_in_the_biomarker_review_index_runs():
    page_text = (ROOT / "docs/methods/biomarker-review.md").read_text("utf-8")
    specs = re.findall(r"`(\{method: .*?\})`", page_text)
    assert len(specs) > 8
    values, labels, _ = make_marker_data(feature_count=40, effect=3)
    matrix = gingham.Matrix(values, None, ["TP53", *range(39)])
    for spec in specs:
        assert (
            select_without_evaluation(matrix, labels, yaml.safe_load(spec)).predict(matrix)
            == labels
        ).mean() > 0.9


def test_relative_links_and_anchors_resolve():
    broken_links = [
        f"{get_page_id(page)} -> {target}#{anchor}"
        for page in PAGES
        for target, anchor in collect_relative_links(page)
        if not target.exists() or (anchor and anchor not in collect_anchors(target))
    ]
    assert broken_links == []


def test_readme_links_to_every_written_page():
    linked_paths = {target for target, _ in collect_relative_links(ROOT / "README.md")}
    pages = {page for page in ROOT.glob("docs/**/*.md") if GENERATED_DIRECTORY not in page.parents}
    assert pages - linked_paths == set()
