"""The report's card for each bicluster, with its heat map and its row and column names."""

from math import isqrt

import numpy as np

from gingham.backends import FloatArray
from gingham.biclusters.plots import HeatMapBuilder
from gingham.biclusters.result import BiclusterResult
from gingham.charts.spec import Chart
from gingham.data.bicluster import Bicluster
from gingham.report.model import Card, Figure, NameList, ReportLimits, count_texts_within_limit
from gingham.report.significance import format_p_value
from gingham.results.formatting import format_count, format_number, shorten_name

# The largest block and its context have about one row for each pixel of the figure's height.
_MIN_BLOCK_SIZE, _MAX_BLOCK_SIZE = 10, 140


def create_cards(result: BiclusterResult, limits: ReportLimits) -> list[Card]:
    """Return a card for each of the best biclusters of `result`, within the size `limits`."""
    if not (biclusters := result[: limits.max_heat_maps]):
        return []
    index_by_bicluster = {bicluster: index for index, bicluster in enumerate(result.candidates)}
    builder = HeatMapBuilder(result.submatrix)
    image_size = isqrt(limits.max_pixels // len(biclusters))
    max_block_size = min(_MAX_BLOCK_SIZE, max(_MIN_BLOCK_SIZE, image_size // 2))
    max_characters = limits.max_characters // (2 * len(biclusters))
    cards = []
    for bicluster in biclusters:
        index = index_by_bicluster[bicluster]
        chart = builder.create_bicluster_chart(index, bicluster, max_block_size=max_block_size)
        name_lists = [
            _create_name_list(noun, sort_by_weight(names, weights), max_characters)
            for noun, names, weights in (
                ("row", bicluster.row_names, bicluster.row_weights),
                ("column", bicluster.column_names, bicluster.column_weights),
            )
        ]
        figure = Figure.from_chart(chart) if _has_block(chart) else None
        cards.append(Card(index, _format_statistics(bicluster), figure, name_lists, gene_sets=[]))
    return cards


def sort_by_weight(names: list[str], weights: FloatArray | None) -> list[str]:
    """Return `names` in the heat map's order: by descending weight, or unchanged without any."""
    if weights is None:
        return names
    return [names[index] for index in np.argsort(-weights, kind="stable")]


def _has_block(chart: Chart) -> bool:
    """Return whether the chart shows any element of its bicluster, which a submatrix may lack."""
    heat_map = chart.heat_map
    return heat_map is not None and heat_map.block_shape is not None and all(heat_map.block_shape)


def _format_statistics(bicluster: Bicluster) -> str:
    p_value = "" if bicluster.p_value is None else f"; {format_p_value(bicluster.p_value)}"
    return f"Score {format_number(bicluster.score)}{p_value}"


def _create_name_list(noun: str, names: list[str], max_characters: int) -> NameList:
    listed_count = count_texts_within_limit(map(shorten_name, names), max_characters)
    listed_names = [shorten_name(name) for name in names[:listed_count]]
    return NameList(format_count(len(names), noun), listed_names, len(names))
