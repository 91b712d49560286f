"""SVG rendering of charts: axes, marks and legend."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gingham.backends import FloatArray
from gingham.charts.spec import (
    BLUE,
    DARK_GRAY,
    GRAY,
    PALE_BLUE,
    Bars,
    Chart,
    Curve,
    HeatMap,
    Histogram,
    Mark,
    Rule,
)
from gingham.charts.svg.canvas import CANVAS_WIDTH, TOP_MARGIN, Box, Canvas, estimate_text_width
from gingham.charts.svg.heat_maps import draw_heat_map
from gingham.charts.svg.scales import Scale
from gingham.results.formatting import shorten_name

_MIN_HEIGHT, _LEFT_MARGIN, _RIGHT_MARGIN = 270, 62, 18
_NAME_FONT_SIZE, _MAX_NAME_WIDTH = 11, 28
_LEGEND_ROW_HEIGHT, _MIN_BAR_SPACING = 19, 13
_GRID_COLOR = "#ECECEC"
_DASH_ARRAYS = {"solid": "none", "dashed": "7 4", "dotted": "2 3", "dashdot": "8 3 2 3"}


def render_svg(chart: Chart) -> str:
    """Return `chart` as a standalone SVG document."""
    canvas, heat_map = Canvas(chart.title), chart.heat_map
    height = draw_heat_map(canvas, heat_map) if heat_map else _draw_chart(canvas, chart)
    return canvas.to_svg(height)


def _draw_chart(canvas: Canvas, chart: Chart) -> float:
    """Draw a chart with numeric axes, and return the height that the canvas needs."""
    bar_names = _format_bar_names(chart)
    left = max(_LEFT_MARGIN, estimate_text_width(bar_names, _NAME_FONT_SIZE) + 14)
    height = max(_MIN_HEIGHT, _MIN_BAR_SPACING * len(bar_names))
    frame = Box(left, TOP_MARGIN, CANVAS_WIDTH - left - _RIGHT_MARGIN, height)
    x_extents, y_extents = zip(*map(_compute_extent, chart.marks), strict=True)
    x_scale = Scale.from_values(np.concatenate(x_extents), frame.x, frame.width, chart.linear_width)
    y_scale = Scale.from_values(np.concatenate(y_extents), frame.bottom, -frame.height)
    _draw_x_axis(canvas, frame, x_scale, chart)
    if not bar_names:
        _draw_y_axis(canvas, frame, y_scale, chart)
    for mark in chart.marks:
        _draw_mark(canvas, frame, x_scale, y_scale, mark)
    for index, name in enumerate(bar_names):
        canvas.draw_text(left - 5, float(y_scale(-index)), name, "end", font_size=_NAME_FONT_SIZE)
    canvas.draw_box(frame, stroke=GRAY)
    return _draw_legend(canvas, frame.bottom + 58, chart.marks)


def _format_bar_names(chart: Chart) -> list[str]:
    bar_marks = [mark for mark in chart.marks if isinstance(mark, Bars)]
    return [shorten_name(name, _MAX_NAME_WIDTH) for mark in bar_marks for name in mark.names]


def _compute_extent(mark: Mark) -> tuple[ArrayLike, ArrayLike]:
    """Return the x and y values that the axes must cover. Bar `i` is centered on y = -i."""
    match mark:
        case Curve(x, y, interval=interval):
            return x, np.concatenate([y, *(interval or ())])
        case Rule(axis, values):
            return (values, []) if axis == "x" else ([], values)
        case Histogram(edges, counts):
            return edges, [0, int(counts.max())]
        case Bars(_, values, min_extent, intervals):
            x_values = np.concatenate([[0, min_extent], values, *(intervals or ())])
            return x_values, [0.4, 0.6 - len(values)]
    return [], []


def _draw_x_axis(canvas: Canvas, frame: Box, scale: Scale, chart: Chart) -> None:
    """Draw all ticks, and the tick labels that do not overlap their predecessor."""
    previous_label_end = -np.inf
    for tick in scale.compute_ticks() if chart.x_ticks is None else chart.x_ticks:
        label, x = f"{tick:,.10g}", float(scale(tick))
        canvas.draw_line([x, x], [frame.bottom, frame.bottom + 4], GRAY)
        half_width = estimate_text_width([label]) / 2
        if x - half_width > previous_label_end:
            canvas.draw_text(min(x, CANVAS_WIDTH - half_width), frame.bottom + 14, label)
            previous_label_end = x + half_width
    canvas.draw_text(frame.x + frame.width / 2, frame.bottom + 34, chart.x_label)


def _draw_y_axis(canvas: Canvas, frame: Box, scale: Scale, chart: Chart) -> None:
    has_counts = any(isinstance(mark, Histogram) for mark in chart.marks)
    for tick in scale.compute_ticks(min_step=1 if has_counts else 0):
        y = float(scale(tick))
        canvas.draw_line([frame.x, frame.right], [y, y], _GRID_COLOR)
        canvas.draw_text(frame.x - 6, y, f"{tick:,.10g}", "end")
    canvas.draw_text(12, frame.y + frame.height / 2, chart.y_label, rotation=-90)


def _draw_mark(canvas: Canvas, frame: Box, x_scale: Scale, y_scale: Scale, mark: Mark) -> None:
    match mark:
        case Curve():
            canvas.draw_line(x_scale(mark.x), y_scale(mark.y), **_get_stroke(mark))
            if mark.interval:
                ys = y_scale(np.array([mark.y, *mark.interval]))
                _draw_error_bars(canvas, mark.color, x_scale(mark.x), ys)
        case Rule("x", values, length_fraction=length_fraction):
            endpoints = frame.bottom, frame.bottom - length_fraction * frame.height
            for x in np.unique(x_scale(values).round(1)):
                canvas.draw_line([x, x], endpoints, **_get_stroke(mark))
        case Rule("y", values):
            for y in y_scale(values):
                canvas.draw_line([frame.x, frame.right], [y, y], **_get_stroke(mark))
        case Histogram(edges, counts):
            for i in np.flatnonzero(counts).tolist():
                box = _compute_bounding_box(x_scale(edges[i : i + 2]), y_scale([0, counts[i]]))
                canvas.draw_box(box, GRAY)
        case Bars(_, values, intervals=intervals):
            lengths = np.nan_to_num(values, posinf=x_scale.maximum, neginf=x_scale.minimum)
            for i, length in enumerate(lengths):
                box = _compute_bounding_box(x_scale([0, length]), y_scale([0.38 - i, -0.38 - i]))
                canvas.draw_box(box, PALE_BLUE if intervals else BLUE)
            for i, bounds in enumerate(zip(*intervals or (), strict=True)):
                canvas.draw_line(x_scale(bounds), y_scale([-i, -i]), DARK_GRAY)


def _draw_error_bars(canvas: Canvas, color: str, xs: FloatArray, ys: FloatArray) -> None:
    """Draw markers and error bars. The rows of `ys` are the values, lower and upper bounds."""
    for x, (y, lower, upper) in zip(xs, ys.T, strict=True):
        canvas.draw_line([x, x], [lower, upper], color)
        canvas.add_element("circle", cx=x, cy=y, r=3.5, fill=color)


def _compute_bounding_box(xs: FloatArray, ys: FloatArray) -> Box:
    return Box(float(xs.min()), float(ys.min()), float(np.ptp(xs)), float(np.ptp(ys)))


def _get_stroke(mark: Curve | Rule) -> dict[str, Any]:
    """Return the keyword arguments of `Canvas.draw_line` for the style of `mark`."""
    dash_array = _DASH_ARRAYS[mark.line_style]
    return {"color": mark.color, "stroke_width": mark.width, "stroke_dasharray": dash_array}


def _draw_legend(canvas: Canvas, y: float, marks: Iterable[Mark]) -> float:
    """Draw the legend below the axes, where it covers no data, and return its bottom edge."""
    x, bottom = float(_LEFT_MARGIN), y - _LEGEND_ROW_HEIGHT / 2
    for mark in marks:
        if isinstance(mark, Bars | HeatMap) or mark.label is None:
            continue
        label = shorten_name(mark.label, 44)
        label_width = estimate_text_width([label])
        if x > _LEFT_MARGIN and x + 26 + label_width > CANVAS_WIDTH:
            x, y = _LEFT_MARGIN, y + _LEGEND_ROW_HEIGHT
        if isinstance(mark, Histogram):
            canvas.draw_box(Box(x, y - 5, 20, 10), GRAY)
        else:
            canvas.draw_line([x, x + 20], [y, y], **_get_stroke(mark))
        canvas.draw_text(x + 25, y, label, "start")
        x, bottom = x + 32 + label_width, y + _LEGEND_ROW_HEIGHT * 0.7
    return bottom
