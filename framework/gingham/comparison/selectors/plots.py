"""Bar charts of the selectors' performance, paired differences, panel size, stability and time."""

from __future__ import annotations

from gingham.charts.null_distribution import create_null_chart
from gingham.charts.spec import DARK_GRAY, GRAY, Chart, Mark, Rule
from gingham.comparison.base import create_bars
from gingham.comparison.selectors.data import ComparisonData
from gingham.results.formatting import shorten_name


def create_charts(result: ComparisonData) -> list[Chart]:
    """Return one chart per measure, and the null distribution if the test has one."""
    rows, reference_panel = result.rows(), result[result.reference]
    assert reference_panel.baseline is not None
    accuracy_marks: list[Mark] = [
        create_bars(rows, "balanced_accuracy", ("low", "high"), min_extent=1),
        Rule(
            "x",
            [reference_panel.baseline["balanced_accuracy"]],
            DARK_GRAY,
            "all features",
            "dashed",
        ),
        Rule("x", [1 / len(reference_panel.classes)], GRAY, "chance level", "dotted"),
    ]
    charts = [
        Chart(
            "accuracy",
            "Held-out performance",
            "balanced accuracy",
            "",
            accuracy_marks,
            "Error bars are 95% confidence intervals. The dashed line is the first method's "
            "classifier on all features.",
        ),
        Chart(
            "differences",
            f"Paired differences from {shorten_name(result.reference, 24)}",
            "difference in balanced accuracy",
            "",
            [create_bars(rows, "difference", ("difference_low", "difference_high"))],
            "The methods predicted the same samples, so these paired 95% confidence intervals are "
            "narrower. An interval that contains 0 indicates no significant difference.",
        ),
        Chart(
            "size",
            "Panel size",
            "features",
            "",
            [create_bars(rows, "size")],
            "Each bar is the number of features in the final panel. A transformation derives its "
            "few features from many input features.",
        ),
        Chart(
            "stability",
            "Stability",
            "Nogueira's stability index",
            "",
            [create_bars(rows, "stability", min_extent=1)],
            "A stability of 1 means that every fold selected the same features. It is undefined "
            "for transformations.",
        ),
        Chart(
            "time",
            "Time",
            "seconds",
            "",
            [create_bars(rows, "seconds")],
            "Each bar is the time of the method's nested cross-validation, excluding the fit of "
            "the final panel.",
        ),
    ]
    if result.test is not None and result.test.null_scores is not None:
        charts.append(create_null_chart(result.test, result[result.best].score))
    return charts
