"""The charts of a panel: ROC curve, accuracy by size, selection frequency and null distribution."""

from __future__ import annotations

from itertools import cycle, product
from typing import TYPE_CHECKING, get_args

from gingham.charts.null_distribution import create_null_chart
from gingham.charts.spec import (
    BLUE,
    DARK_GRAY,
    GRAY,
    PALE_ORANGE,
    PINK,
    SERIES_COLORS,
    THIN_LINE_WIDTH,
    Bars,
    Chart,
    Curve,
    LineStyle,
    Mark,
    Rule,
)
from gingham.selection.outcomes.metrics import compute_margins, compute_roc_curve
from gingham.selection.panel_data import PanelData

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_BARS, _MAX_LEGEND_CLASSES, _MAX_TICKS = 20, 10, 10


def create_charts(result: PanelData) -> list[Chart]:
    """Return every chart for which `result` has the data."""
    charts = [_create_roc_chart(result), _create_size_chart(result)] if result.performance else []
    charts.append(
        _create_frequency_chart(result, result.frequencies)
        if result.frequencies
        else _create_score_chart(result)
    )
    if result.test is not None and result.test.null_scores is not None:
        charts.append(create_null_chart(result.test, result.score))
    return charts


def plot_panel(result: PanelData) -> Figure:
    """Draw the charts of `result` in one matplotlib figure."""
    from gingham.charts.figures import create_figure

    return create_figure(create_charts(result))


def _create_roc_chart(result: PanelData) -> Chart:
    """Plot a one-versus-rest curve per class, or only the positive class's if there are two."""
    assert result.performance is not None
    class_margins, classes = compute_margins(result.held_out["scores"]), result.classes
    class_indices = range(len(classes)) if len(classes) > 2 else [1]
    marks: list[Mark] = [
        Curve([0, 1], [0, 1], GRAY, "chance level", "dotted", width=THIN_LINE_WIDTH)
    ]
    for class_index, (line_style, color) in zip(
        class_indices, cycle(product(get_args(LineStyle), SERIES_COLORS))
    ):
        false_positive_rates, true_positive_rates = compute_roc_curve(
            result.held_out["label"] == class_index, class_margins[:, class_index]
        )
        legend_label = str(classes[class_index]) if len(classes) <= _MAX_LEGEND_CLASSES else None
        marks.append(
            Curve(false_positive_rates, true_positive_rates, color, legend_label, line_style)
        )
    return Chart(
        name="roc",
        title=f"Held-out ROC, AUC {result.performance['auc']:.2f}",
        x_label="false positive rate (1 - specificity)",
        y_label="true positive rate (sensitivity)",
        marks=marks,
        caption="The ROC curve plots the fraction of a class that is predicted correctly against "
        "the fraction of other samples that are misclassified as that class. Curves nearer the top "
        "left are better. AUC is the area under the curve, which is 0.5 at chance level and 1 for "
        "perfect separation.",
    )


def _create_size_chart(result: PanelData) -> Chart:
    assert result.size_curve is not None
    assert result.baseline is not None
    curve, final_size = result.size_curve, max(1, len(result.features))
    sizes = curve["size"] if len(curve["size"]) > 1 else [final_size]
    interval = curve["low"], curve["high"]
    marks: list[Mark] = [
        Rule("x", [final_size], PALE_ORANGE, "final panel", width=9),
        Curve(sizes, curve["balanced_accuracy"], BLUE, "estimate, 95% CI", interval=interval),
        Rule("y", [result.baseline["balanced_accuracy"]], DARK_GRAY, "all features", "dashed"),
        Rule("y", [1 / len(result.classes)], GRAY, "chance level", "dotted"),
    ]
    if batch_baseline := result.batch_baseline:
        marks.append(
            Rule("y", [batch_baseline["balanced_accuracy"]], PINK, "batch alone", "dashdot")
        )
    return Chart(
        name="sizes",
        title="Accuracy by panel size",
        x_label="features in the panel",
        y_label="balanced accuracy",
        marks=marks,
        caption="The curve shows the held-out balanced accuracy at each panel size, with its 95% "
        "confidence interval (CI). Its maximum is optimistically biased, because it is selected "
        "after the evaluation. The overall estimate can differ from the value at the final panel's "
        "size, because nested cross-validation selects a size within each fold.",
        x_ticks=sizes[:: -(-len(sizes) // _MAX_TICKS)],
        linear_width=0.1,
    )


def _create_frequency_chart(result: PanelData, frequencies: list[float]) -> Chart:
    """Sample a large panel evenly by rank, as its top features would overstate its stability."""
    step = -(-len(frequencies) // _MAX_BARS)
    ranked_names = list(enumerate(result.feature_names, 1))[::step]
    names = [f"{rank}. {name}" if step > 1 else name for rank, name in ranked_names]
    title_suffix = f": {len(names)} of {len(frequencies):,} features, by rank" if step > 1 else ""
    return Chart(
        name="stability",
        title=f"Stability{title_suffix or ' of each feature'}",
        x_label="selection frequency",
        y_label="",
        marks=[Bars(names, frequencies[::step], min_extent=1)],
        caption="Each bar is the fraction of cross-validation folds that selected the feature. A "
        "low frequency means that its selection depends on which samples are used for training.",
    )


def _create_score_chart(result: PanelData) -> Chart:
    names, scores = result.feature_names[:_MAX_BARS], result.feature_scores
    quantity = "rank" if scores is None else "score"
    bars = Bars(names, (scores or list(range(1, len(names) + 1)))[: len(names)])
    title = f"Top {len(names)} of {len(result.features):,} features"
    caption = f"Each bar is the {quantity} that the selector assigned to the feature."
    return Chart("features", title, quantity, "", [bars], caption)
