"""SVG rendering of heat maps, with row and column names where they fit."""

from functools import cache
from typing import NamedTuple

import numpy as np

from gingham.charts.spec import GRAY, AxisLabels, ColorScale, HeatMap
from gingham.charts.svg.canvas import CANVAS_WIDTH, TOP_MARGIN, Box, Canvas, estimate_text_width
from gingham.charts.svg.rasters import encode_raster
from gingham.results.formatting import shorten_name

_MIN_HEIGHT, _MAX_HEIGHT, _RIGHT_MARGIN = 280, 480, 12
_MIN_FONT_SIZE, _MAX_FONT_SIZE, _MAX_NAME_WIDTH = 6.5, 12.0, 20
_FONT_SIZE_FRACTION = 0.95  # The font size of a name, relative to the size of its row or column.


class _NameLayout(NamedTuple):
    """The names to draw along one axis, their font size, and the margin that the axis needs."""

    names: list[str]
    font_size: float
    margin: float


def draw_heat_map(canvas: Canvas, heat_map: HeatMap) -> float:
    """Draw `heat_map` below the title, and return the height that the canvas needs."""
    rows, columns, scale = heat_map.rows, heat_map.columns, heat_map.scale
    row_count, column_count = heat_map.values.shape
    height = _select_height(rows, row_count)
    row_layout = _fit_names(rows, height / row_count)
    width = CANVAS_WIDTH - row_layout.margin - _RIGHT_MARGIN
    column_layout = _fit_names(columns, width / column_count)
    frame = Box(row_layout.margin, TOP_MARGIN + column_layout.margin - 6, width, height)
    column_width, row_height = width / column_count, height / row_count

    image = encode_raster(scale.normalize_values(heat_map.values), scale.colormap)
    canvas.draw_image(frame, image, image_rendering="pixelated")
    canvas.draw_box(frame, stroke=GRAY)
    block_row_count, block_column_count = heat_map.block_shape or (row_count, column_count)
    block = Box(frame.x, frame.y, block_column_count * column_width, block_row_count * row_height)
    if heat_map.block_shape is not None:
        canvas.draw_box(block, stroke="black", stroke_width=2)

    for index, name in enumerate(row_layout.names):
        y = frame.y + (index + 0.5) * row_height
        canvas.draw_text(frame.x - 5, y, name, "end", font_size=row_layout.font_size)
    for index, name in enumerate(column_layout.names):
        x = frame.x + (index + 0.5) * column_width
        canvas.draw_text(x, frame.y - 5, name, "start", -90, font_size=column_layout.font_size)
    for offset, label in _fit_labels(rows, row_layout, block.height, height):
        canvas.draw_text(frame.x - 12, frame.y + offset, label, rotation=-90, font_size=14)
    for offset, label in _fit_labels(columns, column_layout, block.width, width):
        canvas.draw_text(frame.x + offset, frame.y - 12, label, font_size=14)

    if heat_map.colorbar_label is None:
        return frame.bottom + 8
    return _draw_colorbar(canvas, frame, scale, heat_map.colorbar_label)


def _select_height(rows: AxisLabels, row_count: int) -> float:
    """Return the height of the image, which grows only if the row names then fit."""
    has_names = rows.names and not rows.is_sampled
    if has_names and row_count * _MIN_FONT_SIZE < _FONT_SIZE_FRACTION * _MAX_HEIGHT:
        return min(max(_MIN_HEIGHT, row_count * _MAX_FONT_SIZE), _MAX_HEIGHT)
    return _MIN_HEIGHT


def _fit_names(labels: AxisLabels, spacing: float) -> _NameLayout:
    """Lay out all names `spacing` pixels apart, or none if they would be illegible."""
    font_size = min(_FONT_SIZE_FRACTION * spacing, _MAX_FONT_SIZE)
    is_visible = font_size >= _MIN_FONT_SIZE and not labels.is_sampled
    names = [shorten_name(name, _MAX_NAME_WIDTH) for name in labels.names] if is_visible else []
    return _NameLayout(names, font_size, max(26, estimate_text_width(names, font_size) * 1.1 + 10))


def _fit_labels(
    labels: AxisLabels, layout: _NameLayout, block_length: float, axis_length: float
) -> list[tuple[float, str]]:
    """Return the center offset and text of the block and context labels that fit on an axis."""
    fitted_labels, context_start = [], block_length
    if not layout.names:
        context_start = max(block_length, estimate_text_width([labels.label]))
        fitted_labels.append((context_start / 2, labels.label))
    context_length = axis_length - context_start
    if labels.context_label and context_length > estimate_text_width([labels.context_label]):
        fitted_labels.append(((context_start + axis_length) / 2, labels.context_label))
    return fitted_labels


def _draw_colorbar(canvas: Canvas, frame: Box, scale: ColorScale, label: str) -> float:
    """Draw a colorbar below `frame`, and return the y coordinate at which it ends."""
    colorbar = Box(frame.right - 190, frame.bottom + 12, 170, 10)
    canvas.draw_image(colorbar, _encode_gradient(scale.colormap))
    canvas.draw_box(colorbar, stroke=GRAY, stroke_width=0.5)
    canvas.draw_text(colorbar.x - 10, colorbar.y + 5, label, "end")
    for coordinate in (0, 0.5, 1):
        x = colorbar.x + coordinate * colorbar.width
        canvas.draw_text(x, colorbar.bottom + 10, f"{scale.compute_value(coordinate):.2g}")
    return colorbar.bottom + 22


@cache
def _encode_gradient(colormap: tuple[str, ...]) -> str:
    return encode_raster(np.linspace(0, 1, 101)[None], colormap)
