"""The chart of a test's null distribution and the observed value."""

from collections.abc import Sequence

import numpy as np

from gingham.backends import FloatArray
from gingham.charts.spec import BOLD_LINE_WIDTH, DARK_GRAY, ORANGE, Chart, Histogram, Mark, Rule
from gingham.results.formatting import format_number
from gingham.results.records import TestRecord

_BIN_COUNT = 50
# A linear axis this many times wider than the null values would assign them all to one bin.
_MAX_LINEAR_RANGE_RATIO = 30


def create_null_chart(
    test: TestRecord, observed: float, secondary_scores: Sequence[float] = ()
) -> Chart:
    """Return a histogram of the null distribution, with lines for observed values and thresholds.

    Parameters
    ----------
    test : TestRecord
        A test that has `null_scores`.
    observed : float
        The best observed statistic. Here and in `test.null_scores`, minus infinity means that the
        search found nothing.
    secondary_scores : sequence of float
        The statistics of the remaining significant results.

    Returns
    -------
    Chart
    """
    null_scores = np.array(test.null_scores, float)
    null_values = null_scores[np.isfinite(null_scores)]
    observed_values = [observed] if np.isfinite(observed) else []
    all_values = np.concatenate(
        [null_values, observed_values, secondary_scores, list(test.limits.values())]
    )
    linear_width = _select_linear_width(null_values, all_values) if secondary_scores else None
    marks: list[Mark] = [_create_histogram(null_values, all_values, linear_width)]
    if observed_values:
        label = "best observed" if secondary_scores else "observed"
        marks.append(Rule("x", observed_values, ORANGE, label, width=BOLD_LINE_WIDTH))
    if secondary_scores:
        marks.append(Rule("x", secondary_scores, ORANGE, "also significant", length_fraction=0.12))
    for index, (label, threshold) in enumerate(test.limits.items()):
        marks.append(Rule("x", [threshold], DARK_GRAY, label, "dashed" if index % 2 else "dotted"))
    return Chart(
        name="null",
        title=f"Null distribution of the {test.method} test",
        x_label=test.statistic + (" (logarithmic away from 0)" if linear_width else ""),
        y_label="random data sets",
        marks=marks,
        caption=_format_caption(test, null_values, observed_values),
        x_ticks=_compute_log_ticks(linear_width, all_values) if linear_width else None,
        linear_width=linear_width,
    )


def _create_histogram(
    null_values: FloatArray, all_values: FloatArray, linear_width: float | None
) -> Histogram:
    """Bin over the range of `all_values`, so bars stay visible beside a distant observed value."""
    coordinates = np.arcsinh(all_values / linear_width) if linear_width else all_values
    lower, upper = (coordinates.min(), coordinates.max()) if len(coordinates) else (0, 0)
    margin = 0.03 * (upper - lower if not np.isclose(upper, lower) else max(1, abs(upper)))
    edges = np.linspace(lower - margin, upper + margin, _BIN_COUNT + 1)
    edges = linear_width * np.sinh(edges) if linear_width else edges
    return Histogram(edges, np.histogram(null_values, edges)[0], f"{len(null_values):,} random")


def _select_linear_width(null_values: FloatArray, all_values: FloatArray) -> float | None:
    """Return the linear width of an asinh axis, or None if a linear axis is adequate."""
    magnitude = abs(null_values).max(initial=0)
    if not magnitude or np.ptp(all_values) < _MAX_LINEAR_RANGE_RATIO * magnitude:
        return None
    return float(10 ** np.floor(np.log10(magnitude)))


def _compute_log_ticks(linear_width: float, all_values: FloatArray) -> list[float]:
    """Return 0 and the signed powers of ten within the range of `all_values`."""
    powers = linear_width * 10.0 ** np.arange(np.log10(abs(all_values).max() / linear_width))
    ticks = np.concatenate([-powers[::-1], [0], powers])
    return [float(tick) for tick in ticks if all_values.min() <= tick <= all_values.max()]


def _format_caption(test: TestRecord, null_values: FloatArray, observed_values: list[float]) -> str:
    sentences = [
        f"The tall orange line marks the observed value, {format_number(value)}."
        for value in observed_values
    ]
    if len(null_values):
        minimum, maximum = float(null_values.min()), float(null_values.max())
        sentences.append(
            f"The gray bars are the null distribution: the {test.statistic} of each random data "
            f"set, which ranges from {format_number(minimum)} to {format_number(maximum)}."
        )
    if empty_count := len(test.null_scores or ()) - len(null_values):
        sentences.append(f"The search found nothing in {empty_count:,} of the random data sets.")
    return " ".join(sentences)
