"""The matplotlib renderer of charts, which `plot()` uses."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.container import Container
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.patches import Rectangle

from gingham.charts.spec import (
    BLUE,
    DARK_GRAY,
    GRAY,
    MISSING_VALUE_COLOR,
    PALE_BLUE,
    AxisLabels,
    Bars,
    Chart,
    ColorScale,
    Curve,
    HeatMap,
    Histogram,
    Mark,
    Rule,
)
from gingham.results.formatting import escape_character, shorten_name

# Text options that keep a name such as "$x_1$" from being parsed as a formula.
_LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
_BARS_PER_INCH = 7
_MAX_NAMES_PER_AXIS = 70
_NAME_AXIS_POINTS = 340  # The length of a heat map's axis that its names may fill.


def create_figure(charts: Sequence[Chart], panel_size: tuple[float, float] = (5.5, 4.5)) -> Figure:
    """Draw charts as the panels of one figure, in rows of at most three.

    Parameters
    ----------
    charts : sequence of Chart
    panel_size : tuple of (float, float)
        The width and height of a panel in inches. The height grows to fit a long bar chart.

    Returns
    -------
    matplotlib.figure.Figure
    """
    column_count = 2 if len(charts) == 4 else min(3, len(charts))
    row_count = ceil(len(charts) / column_count)
    bar_counts = [
        len(mark.names) for chart in charts for mark in chart.marks if isinstance(mark, Bars)
    ]
    width = panel_size[0]
    height = max([panel_size[1], *(1 + count / _BARS_PER_INCH for count in bar_counts)])
    figure = plt.figure(figsize=(width * column_count, height * row_count), layout="constrained")
    for subplot_index, chart in enumerate(charts, 1):
        axes = figure.add_subplot(row_count, column_count, subplot_index)
        axes.set_title(chart.title, fontsize="large" if width >= 5 else "medium", **_LITERAL_TEXT)
        _draw_chart(axes, chart)
    _add_colorbars(figure, charts)
    return figure


def _draw_chart(axes: Axes, chart: Chart) -> None:
    if chart.linear_width:
        axes.set_xscale("asinh", linear_width=chart.linear_width)
    axes.set_xlabel(chart.x_label, **_LITERAL_TEXT)
    axes.set_ylabel(chart.y_label, **_LITERAL_TEXT)
    handles, labels = [], []
    for mark in chart.marks:
        handle = _draw_mark(axes, mark)
        if not isinstance(mark, Bars | HeatMap) and mark.label:
            handles.append(handle)
            labels.append(_format_label(mark.label, 40))
    if handles:
        legend = axes.legend(handles, labels, fontsize="small", loc="best")
        plt.setp(legend.get_texts(), **_LITERAL_TEXT)
    if chart.x_ticks is not None:
        axes.set_xticks(chart.x_ticks, [f"{tick:,.10g}" for tick in chart.x_ticks])
        axes.minorticks_off()


def _draw_mark(axes: Axes, mark: Mark) -> Artist | Container:
    """Draw `mark`, and return its legend handle."""
    match mark:
        case Curve(x, y, color, _, line_style, interval, width):
            if interval is None:
                return axes.plot(x, y, color=color, linestyle=line_style, lw=width)[0]
            lower, upper = interval
            errors = np.maximum([np.subtract(y, lower), np.subtract(upper, y)], 0)
            return axes.errorbar(x, y, errors, fmt="o-", color=color)
        case Rule(axis, values, color, _, line_style, length_fraction, width):
            draw_line = axes.axvline if axis == "x" else axes.axhline
            lines = [
                draw_line(value, 0, length_fraction, color=color, ls=line_style, lw=width)
                for value in values
            ]
            return lines[0]
        case Histogram(edges, counts):
            return axes.bar(edges[:-1], counts, np.diff(edges), align="edge", color=GRAY)
        case Bars(names, values, min_extent, intervals):
            axes.update_datalim([(min_extent, 0)])
            _set_tick_names(axes.yaxis, names, fontsize=8)
            axes.invert_yaxis()
            if intervals:
                axes.hlines(range(len(names)), *intervals, color=DARK_GRAY, zorder=3)
            return axes.barh(range(len(names)), values, color=PALE_BLUE if intervals else BLUE)
        case HeatMap():
            return _draw_heat_map(axes, mark)


def _draw_heat_map(axes: Axes, heat_map: HeatMap) -> Artist:
    scale = heat_map.scale
    row_count = heat_map.rows.index_count or heat_map.values.shape[0]
    column_count = heat_map.columns.index_count or heat_map.values.shape[1]
    colormap = LinearSegmentedColormap.from_list("heat map", scale.colormap)
    image = axes.imshow(
        heat_map.values,
        colormap.with_extremes(bad=MISSING_VALUE_COLOR),
        PowerNorm(scale.exponent, scale.minimum, scale.maximum),
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, column_count - 0.5, row_count - 0.5, -0.5),
    )
    if heat_map.block_shape is not None:
        block_row_count, block_column_count = heat_map.block_shape
        axes.add_patch(
            Rectangle((-0.5, -0.5), block_column_count, block_row_count, fill=False, linewidth=1.5)
        )
    _label_axis(axes.yaxis, heat_map.rows, row_count, rotation=0)
    _label_axis(axes.xaxis, heat_map.columns, column_count, rotation=90)
    return image


def _label_axis(axis: Axis, labels: AxisLabels, length: int, rotation: int) -> None:
    """Label a heat map's axis of `length` rows or columns with as many names as fit."""
    step = ceil(length / _MAX_NAMES_PER_AXIS)
    if labels.names:
        font_size = min(9, _NAME_AXIS_POINTS * step / length)
        _set_tick_names(axis, labels.names, step, fontsize=font_size, rotation=rotation)
    elif labels.index_count is None:
        axis.set_ticks([])
    if not labels.names or labels.is_sampled or step > 1:
        text = ", then ".join(filter(None, (labels.label, labels.context_label)))
        axis.set_label_text(text, **_LITERAL_TEXT)


def _add_colorbars(figure: Figure, charts: Sequence[Chart]) -> None:
    """Add one colorbar for each group of heat maps that have the same scale and label."""
    groups: dict[tuple[ColorScale, str], list[Axes]] = {}
    for axes, chart in zip(figure.axes, charts, strict=True):
        if (heat_map := chart.heat_map) and heat_map.colorbar_label is not None:
            groups.setdefault((heat_map.scale, heat_map.colorbar_label), []).append(axes)
    for (_, label), group in groups.items():
        image = group[0].images[0]
        if len(group) == 1:
            figure.colorbar(image, cax=group[0].inset_axes((1.02, 0, 0.03, 1)), label=label)
        else:
            figure.colorbar(image, ax=group, shrink=0.6, label=label)


def _set_tick_names(axis: Axis, names: Sequence[str], step: int = 1, **style: Any) -> None:
    labels = [_format_label(name, 30) for name in names[::step]]
    axis.set_ticks(range(0, len(names), step), labels, **style, **_LITERAL_TEXT)


def _format_label(name: str, max_width: int) -> str:
    """Truncate `name`, and escape the characters that the configured fonts lack.

    matplotlib would draw a missing glyph as a box and issue a warning.
    """
    text = shorten_name(name, max_width)
    if text.isascii():
        return text
    families = (FontProperties(family=[family]) for family in plt.rcParams["font.family"])
    fonts = [get_font(findfont(family)) for family in families]
    return "".join(
        character
        if any(font.get_char_index(ord(character)) for font in fonts)
        else escape_character(character)
        for character in text
    )
