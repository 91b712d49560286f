"""Drawing primitives for an SVG document. Coordinates are in pixels, and y increases downward."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike

from gingham.charts.spec import DARK_GRAY
from gingham.results.formatting import (
    escape_unprintable_characters,
    measure_display_width,
    shorten_name,
)

CANVAS_WIDTH, TOP_MARGIN = 460, 34
_FONT_SIZE = 13
_CHARACTER_ASPECT_RATIO = 0.6  # An upper estimate of a character's width divided by its height.


class Box(NamedTuple):
    """A rectangle whose top left corner is at (`x`, `y`)."""

    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        """The x coordinate of the right edge."""
        return self.x + self.width

    @property
    def bottom(self) -> float:
        """The y coordinate of the bottom edge."""
        return self.y + self.height


class Canvas:
    """An SVG document of width `CANVAS_WIDTH`, with a white background and a title.

    The `**attributes` of each method are SVG attributes, with underscores for hyphens.
    """

    def __init__(self, title: str) -> None:
        attributes = _format_attributes(
            xmlns="http://www.w3.org/2000/svg",
            fill=DARK_GRAY,
            font_family="Helvetica, Arial, sans-serif",
            font_size=_FONT_SIZE,
        )
        self._root = Element("svg", attributes)
        self.add_element("title").text = escape_unprintable_characters(title)
        self.add_element("rect", width="100%", height="100%", fill="white")
        self.draw_text(
            CANVAS_WIDTH / 2, 16, shorten_name(title, 56), font_size=14, font_weight="bold"
        )

    def add_element(self, tag: str, **attributes: Any) -> Element:
        """Append an element to the document, and return it."""
        return SubElement(self._root, tag, _format_attributes(**attributes))

    def draw_text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "middle",
        rotation: int = 0,
        **attributes: Any,
    ) -> None:
        """Draw `text` vertically centered on `y`, then rotated clockwise by `rotation` degrees."""
        if rotation:
            attributes["transform"] = f"rotate({rotation} {x:.1f} {y:.1f})"
        element = self.add_element("text", x=x, y=y, dy="0.35em", text_anchor=anchor, **attributes)
        element.text = escape_unprintable_characters(text)

    def draw_line(
        self, xs: ArrayLike, ys: ArrayLike, color: str = DARK_GRAY, **attributes: Any
    ) -> None:
        """Draw a polyline through the points whose coordinates are `xs` and `ys`."""
        x_values, y_values = np.asarray(xs), np.round(np.asarray(ys), 1)
        # A horizontal segment needs only its endpoints, which bounds the size of a long curve.
        is_vertex = (np.diff(y_values, prepend=np.nan) != 0) | (
            np.diff(y_values, append=np.nan) != 0
        )
        vertices = zip(x_values[is_vertex], y_values[is_vertex], strict=True)
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in vertices)
        self.add_element("polyline", points=points, fill="none", stroke=color, **attributes)

    def draw_box(self, box: Box, fill: str = "none", **attributes: Any) -> None:
        """Draw a rectangle."""
        self.add_element("rect", **box._asdict(), fill=fill, **attributes)

    def draw_image(self, box: Box, uri: str, **attributes: Any) -> None:
        """Draw the image at `uri`, stretched to fill `box`."""
        self.add_element(
            "image", **box._asdict(), href=uri, preserveAspectRatio="none", **attributes
        )

    def to_svg(self, height: float) -> str:
        """Set the document's `height`, and return its markup."""
        view_box = f"0 0 {CANVAS_WIDTH} {round(height)}"
        self._root.attrib.update(
            _format_attributes(width=CANVAS_WIDTH, height=round(height), viewBox=view_box)
        )
        return tostring(self._root, encoding="unicode")


def estimate_text_width(texts: Iterable[str], font_size: float = _FONT_SIZE) -> float:
    """Return an upper estimate of the width of the widest of `texts`, in pixels."""
    return _CHARACTER_ASPECT_RATIO * font_size * max(map(measure_display_width, texts), default=0)


def _format_attributes(**attributes: object) -> dict[str, str]:
    return {
        name.replace("_", "-"): f"{value:.5g}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }
