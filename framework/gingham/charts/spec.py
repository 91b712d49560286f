"""Declarative chart descriptions, which `plot()` renders with matplotlib and the report as SVG."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray

# The Okabe-Ito palette, which is distinguishable with color vision deficiency.
BLUE, ORANGE, PINK = "#0072B2", "#D55E00", "#CC79A7"
SERIES_COLORS = (BLUE, ORANGE, "#009E73", PINK, "#E69F00", "#56B4E9", "#000000")
DARK_GRAY, GRAY = "#333333", "#8C8C8C"
PALE_BLUE, PALE_ORANGE = "#8CC0DC", "#F6D3B6"

BLUE_COLORMAP = ("#FFFFFF", PALE_BLUE, BLUE)
GRAY_COLORMAP = ("#FFFFFF", "#000000")
# From blue through white to red, which is also distinguishable with color vision deficiency.
DIVERGING_COLORMAP = ("#12406F", "#4B94C6", "#FAFAFA", "#DD6B4D", "#7A0C20")
MISSING_VALUE_COLOR = "#A6A6A6"

THIN_LINE_WIDTH, BOLD_LINE_WIDTH = 1.3, 2.2

LineStyle = Literal["solid", "dashed", "dotted", "dashdot"]
Numbers = Sequence[float] | FloatArray | IntArray


class Curve(NamedTuple):
    """A line through a series of points.

    Attributes
    ----------
    x, y : Numbers of shape (point_count,)
    color : str
    label : str or None
        The legend entry.
    line_style : LineStyle
    interval : tuple of two Numbers of shape (point_count,), or None
        The lower and upper bounds of `y`. They are drawn as error bars, with a marker per point.
    width : float
        The line width.
    """

    x: Numbers
    y: Numbers
    color: str
    label: str | None = None
    line_style: LineStyle = "solid"
    interval: tuple[Numbers, Numbers] | None = None
    width: float = BOLD_LINE_WIDTH


class Rule(NamedTuple):
    """Reference lines that are perpendicular to one axis.

    Attributes
    ----------
    axis : {"x", "y"}
        The axis that `values` refer to. Lines at x values are vertical.
    values : sequence of float
    color : str
    label : str
        The legend entry.
    line_style : LineStyle
    length_fraction : float
        The fraction of the perpendicular axis that the lines span.
    width : float
        The line width.
    """

    axis: Literal["x", "y"]
    values: Sequence[float]
    color: str
    label: str
    line_style: LineStyle = "solid"
    length_fraction: float = 1
    width: float = THIN_LINE_WIDTH


class Histogram(NamedTuple):
    """Counts in adjacent bins.

    Attributes
    ----------
    edges : FloatArray of shape (bin_count + 1,)
    counts : IntArray of shape (bin_count,)
    label : str
        The legend entry.
    """

    edges: FloatArray
    counts: IntArray
    label: str


class Bars(NamedTuple):
    """Named horizontal bars, from top to bottom.

    Attributes
    ----------
    names : list of str
    values : list of float
    min_extent : float
        The x axis extends at least to this value.
    intervals : tuple of two lists of float, or None
        The lower and upper bounds of `values`, which are drawn as error bars.
    """

    names: list[str]
    values: list[float]
    min_extent: float = 0
    intervals: tuple[list[float], list[float]] | None = None


class ColorScale(NamedTuple):
    """A mapping from values to colors.

    Attributes
    ----------
    colormap : tuple of str
        Evenly spaced hexadecimal colors, which are interpolated linearly.
    minimum, maximum : float
        The values of the first and the last color. Values outside this range are clipped.
    exponent : float
        The gamma correction. An exponent below 1 increases the contrast of small values.
    """

    colormap: tuple[str, ...]
    minimum: float
    maximum: float
    exponent: float = 1

    def normalize_values(self, values: FloatArray) -> FloatArray:
        """Return the coordinates of `values` on the colormap, from 0 to 1. NaN stays NaN."""
        fractions = np.clip((values - self.minimum) / (self.maximum - self.minimum), 0, 1)
        return np.asarray(fractions**self.exponent)

    def compute_value(self, coordinate: float) -> float:
        """Return the value that maps to `coordinate` on the colormap."""
        return float(
            self.minimum + (self.maximum - self.minimum) * coordinate ** (1 / self.exponent)
        )


class AxisLabels(NamedTuple):
    """The text along one axis of a heat map.

    Attributes
    ----------
    label : str
        Describes the rows or columns of the outlined block, or all of them if there is no block.
    names : sequence of str
        The names of those rows or columns, or empty. They replace `label` if they all fit.
    context_label : str
        Describes the rows or columns outside the outlined block.
    is_sampled : bool
        Whether only a sample of the block's rows or columns is drawn. If so, `names` never
        replace `label`.
    index_count : int or None
        The length of the axis before downsampling, if its indices are meaningful as tick labels.
    """

    label: str = ""
    names: Sequence[str] = ()
    context_label: str = ""
    is_sampled: bool = False
    index_count: int | None = None


class HeatMap(NamedTuple):
    """A matrix drawn as colors. It must be the only mark of its chart.

    Attributes
    ----------
    values : FloatArray of shape (row_count, column_count)
        NaN is drawn in `MISSING_VALUE_COLOR`.
    scale : ColorScale
    rows, columns : AxisLabels
    block_shape : tuple of (int, int), or None
        The shape of the block to outline at the top left.
    colorbar_label : str or None
        None omits the colorbar.
    """

    values: FloatArray
    scale: ColorScale
    rows: AxisLabels = AxisLabels()
    columns: AxisLabels = AxisLabels()
    block_shape: tuple[int, int] | None = None
    colorbar_label: str | None = None


Mark = Curve | Rule | Histogram | Bars | HeatMap


class Chart(NamedTuple):
    """A titled pair of axes and the marks on them.

    Attributes
    ----------
    name : str
        An identifier that appears in file names, so it must never contain user input.
    title : str
    x_label, y_label : str
        The axis labels. A `HeatMap` has its own instead.
    marks : list of Mark
        In drawing order.
    caption : str
        The explanation that the report prints below the chart.
    x_ticks : sequence of float, or None
        None selects the ticks automatically.
    linear_width : float or None
        If set, the x axis has an asinh scale: approximately linear within this distance of 0, and
        logarithmic beyond it.
    """

    name: str
    title: str
    x_label: str
    y_label: str
    marks: list[Mark]
    caption: str
    x_ticks: Sequence[float] | None = None
    linear_width: float | None = None

    @property
    def heat_map(self) -> HeatMap | None:
        """The chart's heat map, or None if it has marks of other types."""
        return next((mark for mark in self.marks if isinstance(mark, HeatMap)), None)


def create_pairwise_heat_map(
    names: list[str], values: list[list[float]], colorbar_label: str
) -> HeatMap:
    """Return a heat map of a pairwise measure that ranges from 0 to 1.

    Parameters
    ----------
    names : list of str
        The names of both the rows and the columns.
    values : nested list of shape (len(names), len(names))
    colorbar_label : str
        The name of the measure.

    Returns
    -------
    HeatMap
    """
    labels, scale = AxisLabels(names=names), ColorScale(BLUE_COLORMAP, 0, 1)
    return HeatMap(np.array(values, float), scale, labels, labels, colorbar_label=colorbar_label)
