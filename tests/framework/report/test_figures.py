"""The figures match the values of the result, in both renderers."""

from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import gingham
from gingham.charts.figures import create_figure
from gingham.charts.null_distribution import create_null_chart
from gingham.charts.spec import (
    BLUE,
    DIVERGING_COLORMAP,
    GRAY,
    ORANGE,
    AxisLabels,
    Chart,
    ColorScale,
    HeatMap,
)
from gingham.charts.svg.charts import render_svg
from gingham.charts.svg.scales import Scale
from support.reports import Page, read_svg_elements, read_svg_image, read_svg_texts


def read_line_points(path, color):
    line = next(
        element for element in read_svg_elements(path, "polyline") if element.get("stroke") == color
    )
    return np.array([point.split(",") for point in line.get("points").split()], float)


def test_all_figures_are_saved_and_have_alternative_text(standard_run):
    heat_map_names = {f"blocks.bicluster-{index}" for index in range(len(standard_run["blocks"]))}
    assert {path.stem for path in standard_run.directory.glob("figures/*")} == heat_map_names | {
        *("blocks.null", "band.before", "band.after", "band.null"),
        *("panel.roc", "panel.sizes", "panel.stability", "panel.null"),
    }
    images = Page((standard_run.directory / "report.html").read_text("utf-8")).find_tags("img")
    assert len(images) == len(heat_map_names) + 8
    assert all(image["alt"] for image in images)


def test_seriation_image_matches_the_reordered_matrix(standard_run):
    path, seriation = standard_run.directory / "figures/band.after.svg", standard_run["band"]
    np.testing.assert_array_equal(read_svg_image(path)[::6, ::6, 0], 1 - seriation.thumbnail.after)
    assert read_svg_texts(path)[1:] == seriation.row_names + seriation.column_names


def test_high_valued_bicluster_is_red_inside_its_outline(standard_run):
    path, block = (
        standard_run.directory / "figures/blocks.bicluster-0.svg",
        standard_run["blocks"][0],
    )
    image, frame, outline = read_svg_image(path), *read_svg_elements(path, "rect")[1:3]
    block_height, block_width = (
        round(float(outline.get(dimension)) / float(frame.get(dimension)) * count)
        for dimension, count in zip(("height", "width"), image.shape, strict=False)
    )
    red_minus_blue = image[..., 0] - image[..., 2]
    assert (red_minus_blue[:block_height, :block_width] > 0.1).mean() > 0.95
    assert abs(red_minus_blue[block_height:].mean()) < 0.05
    assert {*block.row_names, *block.column_names} < set(read_svg_texts(path))


def test_missing_values_are_gray(standard_run):
    result = standard_run["blocks"]
    values = result.submatrix.values.copy()
    values[result[0].rows[result[0].row_weights.argmax()]] = np.nan
    incomplete = replace(result, submatrix=result.submatrix._replace(values=values))
    incomplete._origin = result._origin
    assert read_svg_image(incomplete.save("out") / "figures/blocks.bicluster-0.svg")[
        0
    ] == pytest.approx(0.651, abs=1e-3)


def test_area_under_the_drawn_roc_curve_equals_the_auc():
    samples, truth = gingham.datasets.planted_markers(features=50, effect=0.5)
    panel = gingham.select(samples, truth.labels, test=None)
    path = panel.save("out") / "figures/select.roc.svg"
    curve = read_line_points(path, BLUE)
    false_positive_rates, true_positive_rates = ((curve - curve[0]) / (curve[-1] - curve[0])).T
    assert np.trapezoid(true_positive_rates, false_positive_rates) == pytest.approx(
        panel.performance["auc"], abs=0.002
    )
    assert panel.performance["auc"] < 0.95


def test_observed_score_is_drawn_right_of_the_null_distribution(standard_run):
    path = standard_run.directory / "figures/band.null.svg"
    bars = [element for element in read_svg_elements(path, "rect") if element.get("fill") == GRAY]
    assert max(float(bar.get("x")) for bar in bars) < read_line_points(path, ORANGE)[0, 0]
    assert standard_run["band"].create_charts()[-1].marks[0].counts.sum() == 19


@pytest.mark.parametrize(
    ("scores", "observed", "secondary_scores"),
    [
        ([-np.inf] * 3, -np.inf, []),
        ([-np.inf] * 3, 5, [4]),
        ([0, 0], 0, []),
        ([1e-12, 2e-12], 3e-12, []),
        ([-12, -9, -np.inf], 1e6, [40, 900]),
    ],
)
def test_degenerate_null_distributions_render(standard_run, scores, observed, secondary_scores):
    test = standard_run["band"].test.model_copy(update={"null_scores": scores})
    chart = create_null_chart(test, observed, secondary_scores)
    assert chart.marks[0].counts.sum() == np.isfinite(scores).sum()
    assert ("found nothing" in chart.caption) == (-np.inf in scores)
    assert "nan" not in render_svg(chart)


@pytest.mark.parametrize(
    ("values", "ticks"),
    [([0, 1], [0, 0.2, 0.4, 0.6, 0.8, 1]), ([-13, 1510], [0, 500, 1000, 1500])],
)
def test_ticks_are_multiples_of_a_round_step(values, ticks):
    assert Scale.from_values(values, 0, 100).compute_ticks() == pytest.approx(ticks)


def draw_with_both_renderers(heat_map):
    """Return the matplotlib axes and the path of the SVG file."""
    chart, path = Chart("test", "Title", "", "", [heat_map], ""), Path("chart.svg")
    path.write_text(render_svg(chart), "utf-8")
    figure = create_figure([chart])
    plt.close(figure)
    return figure.axes[0], path


@pytest.mark.parametrize("exponent", [1, 0.5])
def test_both_renderers_map_values_to_the_same_colors(exponent):
    values = np.array([[-9, -2, -1, 0], [0.5, 2, 9, np.nan]])
    scale = ColorScale(DIVERGING_COLORMAP, -2, 2, exponent)
    axes, path = draw_with_both_renderers(HeatMap(values, scale))
    image = axes.images[0]
    # The tolerance covers the 31 color levels of the SVG renderer.
    np.testing.assert_allclose(
        read_svg_image(path)[::100, ::50], image.to_rgba(image.get_array())[..., :3], atol=0.05
    )


@pytest.mark.parametrize(("size", "is_sampled"), [(3, False), (3, True), (200, False)])
def test_axis_label_is_shown_unless_all_names_are(size, is_sampled):
    labels = AxisLabels("label", [f"name{i}" for i in range(size)], is_sampled=is_sampled)
    heat_map = HeatMap(np.eye(size), ColorScale(DIVERGING_COLORMAP, -1, 1), rows=labels)
    axes, path = draw_with_both_renderers(heat_map)
    expects_label = is_sampled or size == 200
    assert (axes.get_ylabel() == "label") == ("label" in read_svg_texts(path)) == expects_label
    assert 3 <= len(axes.get_yticklabels()) <= 70
