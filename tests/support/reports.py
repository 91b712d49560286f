"""Specs whose reports the tests inspect, and parsers of report pages and figures."""

import re
from base64 import b64decode
from html.parser import HTMLParser
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.image
import numpy as np

import gingham
from gingham import Matrix

FAST_TEST_SETTINGS = {"replicates": 19}
MAX_REPORT_BYTES = 5_000_000
# Names that need escaping. Only the last two are altered for display.
SPECIAL_NAMES = [
    "<script>document.title='owned'</script>",
    "</script><img src=x onerror=alert(1)>",
    "<!--<script>",
    "=1+1",
    " =1+1",
    "$x_1$",
    r"$\frac$",
    "../x",
    "{{7*7}}",
    "\"a\" & 'b'",
    "基因🧬",
    "long" * 1000,
    "bell\a\u202eright",
]


def make_three_analysis_spec(
    names=(), classes=("control", "case"), analysis_names=("blocks", "band", "panel")
):
    """Return a spec with a biclustering, a seriation and a selection that all report `names`."""
    rng = np.random.default_rng(0)
    row_names, column_names = (
        [*names, *(f"{prefix}{i}" for i in range(len(names), 120))] for prefix in "gc"
    )
    blocks = rng.normal(size=(120, 50))
    blocks[:16, :13] += 4
    band = abs(np.subtract.outer(np.arange(30), np.arange(30))) < 4
    samples = rng.normal(size=(40, 120))
    samples[20:, :13] += 2
    block_input = {"data": Matrix(blocks, row_names, column_names[:50])}
    band_input = {"data": Matrix(band, row_names[:30], column_names[:30])}
    labeled_input = {
        "data": Matrix(samples, row_names[:40], column_names),
        "labels": np.repeat(classes, 20),
    }
    analyses = [
        {"input": block_input, "bicluster": {"starts": 30}},
        {"input": band_input, "band": "multistart"},
        {"input": labeled_input, "select": "anova", "evaluate": {"sizes": [13]}},
    ]
    tested_analyses = (analysis | {"test": FAST_TEST_SETTINGS} for analysis in analyses)
    return {"analyses": dict(zip(analysis_names, tested_analyses, strict=True))}


def run_with_special_names(output_directory):
    """Run the three analyses with row, column, class and analysis names that need escaping."""
    spec = make_three_analysis_spec(
        SPECIAL_NAMES, SPECIAL_NAMES[:7:6], (SPECIAL_NAMES[1], "../x", "基因 {{7*7}}")
    )
    return gingham.run(spec, out=output_directory)


class Page(HTMLParser):
    """A parsed page: the `text` that displays without JavaScript, and all `tags`."""

    def __init__(self, html):
        super().__init__()
        self.tags, self._text_fragments = [], []
        self.feed(html)
        self.text = " ".join("".join(self._text_fragments).split())

    @classmethod
    def from_result(cls, result, output_directory="out"):
        """Save `result`, and parse its report."""
        return cls((result.save(output_directory) / "report.html").read_text("utf-8"))

    def find_tags(self, name):
        """Return the attributes of each tag called `name`."""
        return [attributes for tag, attributes in self.tags if tag == name]

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem not in ("script", "style"):
            self._text_fragments.append(data)


def read_svg_elements(path, tag):
    return ElementTree.parse(path).findall(f"{{http://www.w3.org/2000/svg}}{tag}")


def read_svg_texts(path):
    return [element.text for element in read_svg_elements(path, "text")]


def read_svg_image(path):
    """Return the first image in an SVG file, as an RGB array of shape (height, width, 3)."""
    encoded = re.search(r"base64,([^\"]+)", Path(path).read_text("utf-8"))[1]
    return matplotlib.image.imread(BytesIO(b64decode(encoded)))[..., :3]
