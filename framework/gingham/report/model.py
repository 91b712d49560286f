"""The data model of a report. The templates only lay it out, and read its attributes by name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import quote

from gingham.charts.spec import Chart
from gingham.charts.svg.charts import render_svg

_MAX_FULL_SIZE_ANALYSES = 3
_ESCAPED_CHARACTER_PATTERN = re.compile(r"[<>&'\x80-\U0010ffff]")


class ReportLimits(NamedTuple):
    """The size limits of one analysis's section, which keep a report small enough to email.

    Attributes
    ----------
    max_heat_maps : int
    max_pixels : int
        The limit for all heat maps together.
    max_characters : int
        The limit for each table, and for all lists of row and column names together.
    max_table_rows : int
    """

    max_heat_maps: int = 200
    max_pixels: int = 1_600_000
    max_characters: int = 600_000
    max_table_rows: int = 20_000

    def divide_limits(self, analysis_count: int) -> Self:
        """Return the limits per analysis in a report of `analysis_count` analyses.

        Up to three analyses have the full limits. More divide the total of three among them.
        """
        divisor = max(_MAX_FULL_SIZE_ANALYSES, analysis_count)
        return type(self)(*(max(1, limit * _MAX_FULL_SIZE_ANALYSES // divisor) for limit in self))


NOTEBOOK_LIMITS = ReportLimits(max_heat_maps=3, max_pixels=100_000, max_table_rows=5)


class Figure(NamedTuple):
    """A rendered chart.

    Attributes
    ----------
    name : str
        An identifier that appears in file names, so it must never contain user input.
    svg : str
    alt_text : str
        The description for screen readers.
    caption : str
    """

    name: str
    svg: str
    alt_text: str
    caption: str

    @classmethod
    def from_chart(cls, chart: Chart) -> Self:
        """Render `chart` as SVG, and derive the alternative text from its title and axis labels."""
        if heat_map := chart.heat_map:
            shape = " by ".join(filter(None, (heat_map.rows.label, heat_map.columns.label)))
            description = f"heat map of {shape}" if shape else "heat map"
        else:
            description = " against ".join(filter(None, (chart.y_label, chart.x_label)))
        alt_text = ": ".join(filter(None, (chart.title, description)))
        return cls(chart.name, render_svg(chart), alt_text, chart.caption)

    @property
    def data_uri(self) -> str:
        """The SVG as a data URI, percent-encoded because its images are already in base64."""
        return "data:image/svg+xml," + quote(self.svg, safe=" /=:;,+()")


class Table(NamedTuple):
    """A sortable, searchable table of formatted values.

    Attributes
    ----------
    title, description : str
    column_names : list of str
    is_numeric : list of bool
        Whether each column is sorted and aligned as numbers.
    rows : list of tuple of str
    total_row_count : int
        The number of rows before truncation.
    file_suffix : str
        The name of the table's TSV file after the analysis's stem, or empty if it has no file.
    keywords : list of str, or None
        Hidden text that the search box matches, for as many leading rows as the limits allow.
    linked_values : sequence of str
        The values in the first column that link to the card with that number.
    """

    title: str
    description: str
    column_names: list[str]
    is_numeric: list[bool]
    rows: list[tuple[str, ...]]
    total_row_count: int
    file_suffix: str
    keywords: list[str] | None
    linked_values: Sequence[str] = ()


class NameList(NamedTuple):
    """A collapsible list of the row or column names of a bicluster.

    Attributes
    ----------
    label : str
        The count and noun, such as "12 rows".
    names : list of str
    total_count : int
        The number of names before truncation.
    """

    label: str
    names: list[str]
    total_count: int


class Card(NamedTuple):
    """The presentation of one bicluster.

    Attributes
    ----------
    number : int
        The bicluster's index among the candidates.
    statistics : str
        Its score and p-value.
    figure : Figure or None
        Its heat map, or None if the result stores none of its values.
    name_lists : list of NameList
    gene_sets : list of str
        A description of each of its most enriched gene sets.
    """

    number: int
    statistics: str
    figure: Figure | None
    name_lists: list[NameList]
    gene_sets: list[str]


class Verdict(NamedTuple):
    """The outcome of a significance test.

    Attributes
    ----------
    status : {"passed", "failed", "unsure"}
        The CSS class, which selects the color and the icon.
    label : str
        The outcome in a few words.
    sentences : list of str
        The explanation and the caveats.
    """

    status: Literal["passed", "failed", "unsure"]
    label: str
    sentences: list[str]


class MethodReference(NamedTuple):
    """A method that the methods paragraph describes and cites.

    Attributes
    ----------
    introduction : str
        The start of the sentence, which the method's name follows.
    spec : mapping
        The method's mapping in the saved spec.
    kind : str
        The method's kind in the registry, such as "biclusterer".
    """

    introduction: str
    spec: Mapping[str, Any]
    kind: str


@dataclass(kw_only=True)
class Section:
    """The report of one analysis.

    Attributes
    ----------
    headline : str
        The main result, without a final period.
    paragraphs : list of str
        The opening paragraphs, which explain the main result.
    verdict : Verdict
    warning : str or None
        A reason to distrust the result, which is displayed before it.
    notes : list of str
    figures : list of Figure
    cards : list of Card
    bicluster_count : int
        The number of cards before truncation.
    tables : list of Table
    search_description : list of MethodReference or str
        The methods paragraph's account of the search: methods to cite, and plain sentences.
    method_sentences : list of str
        The end of the methods paragraph, for facts that are not in the spec.
    """

    headline: str
    paragraphs: list[str]
    verdict: Verdict
    warning: str | None = None
    notes: list[str]
    figures: list[Figure]
    cards: list[Card] = field(default_factory=list)
    bicluster_count: int = 0
    tables: list[Table]
    search_description: list[MethodReference | str] = field(default_factory=list)
    method_sentences: list[str]

    @property
    def all_figures(self) -> list[Figure]:
        """The figures of the cards, followed by `figures`."""
        return [card.figure for card in self.cards if card.figure] + self.figures


def count_texts_within_limit(texts: Iterable[str], max_characters: int) -> int:
    """Return how many leading `texts` fit in `max_characters`, including escapes and separators."""
    sizes = (len(text) + 5 * len(_ESCAPED_CHARACTER_PATTERN.findall(text)) + 4 for text in texts)
    return sum(1 for _ in takewhile(lambda total: total <= max_characters, accumulate(sizes)))
