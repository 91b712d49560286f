"""The generated reference pages of the methods."""

from pathlib import Path
from typing import Literal

from pydantic import Field

import gingham
from gingham.authoring.pages import render_pages
from gingham.interfaces import Selector
from support import ROOT


def test_committed_reference_is_up_to_date():
    """docs/development.md has the command that regenerates the pages."""
    directory = ROOT / "docs/reference"
    committed_pages = {
        path.relative_to(directory).as_posix(): path.read_text("utf-8")
        for path in directory.rglob("*.md")
    }
    assert committed_pages == render_pages(gingham.methods())


def test_page_describes_the_class_and_escapes_markdown(cli):
    @gingham.register
    class Custom(Selector):
        name, summary, citation = "custom", "Has <b>markup</b> and [a link](x).", "A paper."
        two_classes_only = True

        side: Literal["up", "down"] = Field("up", description="Of |t|,\nas *given*.")
        weights: list[float] = Field(description="Some.")
        steps: int = Field(3, ge=1, description="Count.")
        cost: float = Field(1, gt=0, le=10, description="More.")

        def rank(self, samples, labels, context): ...

    assert cli("methods", "custom", "--pages", "out")[0] == 0
    lines = Path("out/selector/custom.md").read_text().splitlines()
    assert r"Has \<b>markup\</b> and [a link\](x)." in lines
    assert "It supports only two classes. It runs only on the CPU." in lines
    assert r'| `side` | `"up"` | "up", "down" | Of \|t\|, as \*given\*. |' in lines
    assert "| `weights` | required | [number, ...] | Some. |" in lines
    assert "| `cost` | `1` | number > 0 and <= 10 | More. |" in lines
    assert "| `steps` | `3` | integer >= 1 | Count. |" in lines
    assert "| Parameter | Default | Accepts | Description |" in lines
    assert lines[-1] == "Cite: A paper."


def test_page_that_was_not_generated_is_not_overwritten(cli):
    Path("README.md").write_text("User content.")
    exit_code, _, stderr = cli("methods", "--pages", ".")
    assert (exit_code, "README.md is not a generated page" in stderr) == (1, True)
    assert [path.read_text() for path in Path().iterdir()] == ["User content."]
