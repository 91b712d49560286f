"""One bar chart per measure of the biclusterers, and a heat map of their agreement."""

from __future__ import annotations

from typing import NamedTuple

from gingham.charts.spec import Chart, create_pairwise_heat_map
from gingham.comparison.base import create_bars
from gingham.comparison.biclusterers.data import BiclusterComparisonData

MATCHES_CAPTION = (
    "Each value is the S1 score, from 0 to 1, of how well the biclusters of the row's method are "
    "matched by those of the column's method. The matrix is asymmetric where one method finds more "
    "biclusters. A method without biclusters scores 0."
)


class _BarChartLayout(NamedTuple):
    title: str
    axis_label: str
    min_extent: float
    caption: str


# The keys are columns of the methods table.
_BAR_CHART_LAYOUTS = {
    "recovery": _BarChartLayout(
        "Recovery",
        "S1(truth, result)",
        1,
        "A recovery of 1 means that every true bicluster was found.",
    ),
    "relevance": _BarChartLayout(
        "Relevance",
        "S1(result, truth)",
        1,
        "A relevance of 1 means that every reported bicluster is a true bicluster.",
    ),
    "enriched": _BarChartLayout(
        "Enrichment",
        "fraction of biclusters",
        1,
        "Each bar is the fraction of biclusters with an enriched gene set.",
    ),
    "biclusters": _BarChartLayout(
        "Biclusters",
        "biclusters",
        1,
        "If there is a significance test, only significant biclusters are counted.",
    ),
    "coverage": _BarChartLayout(
        "Coverage",
        "fraction of matrix elements",
        0,
        "Each bar is the fraction of the input's elements that are in any bicluster.",
    ),
    "search_seconds": _BarChartLayout(
        "Time of one search",
        "seconds",
        0,
        "The time excludes imports and the loading of compiled code.",
    ),
    "test_seconds": _BarChartLayout(
        "Time of the significance test",
        "seconds",
        0,
        "A test may stop early once no bicluster can become significant.",
    ),
}


def create_charts(result: BiclusterComparisonData) -> list[Chart]:
    """Return a bar chart for each measure that `result` has, and then the agreement heat map."""
    rows = result.rows()
    bar_charts = [
        Chart(
            key.replace("_", "-"),
            layout.title,
            layout.axis_label,
            "",
            [create_bars(rows, key, min_extent=layout.min_extent)],
            layout.caption,
        )
        for key, layout in _BAR_CHART_LAYOUTS.items()
        if key in rows[0]
    ]
    heat_map = create_pairwise_heat_map(
        list(result), [list(scores.values()) for scores in result.matches.values()], "S1"
    )
    return [
        *bar_charts,
        Chart("matches", "Agreement between methods", "", "", [heat_map], MATCHES_CAPTION),
    ]
