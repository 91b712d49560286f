"""The text summary of a comparison of selectors."""

from __future__ import annotations

from typing import Any

from gingham.comparison.base import format_text_table
from gingham.comparison.selectors.data import ComparisonData
from gingham.results.formatting import format_list, shorten_name
from gingham.results.significance import describe_null_distribution
from gingham.selection.output.summary import format_adjustment

_ALPHA = 0.05
SELECTION_BIAS_CAVEAT = (
    "The highest of several estimates is optimistically biased. To report one estimate, run the "
    "selector best-of, which selects a method within each fold."
)


def format_headline(result: ComparisonData) -> str:
    """Return one line that names the method with the highest balanced accuracy."""
    return (
        f"of {len(result.panels)} methods, {shorten_name(result.best, 60)} has the highest "
        f"balanced accuracy, {result[result.best].score:.2f}"
    )


def describe_differences(result: ComparisonData) -> str:
    """Name the methods that differ significantly from the reference, after Holm's adjustment."""
    compared_rows = [row for row in result.rows() if row["method"] != result.reference]
    significant_rows = [row for row in compared_rows if row["difference_p_holm"] <= _ALPHA]
    reference, sentences = shorten_name(result.reference, 60), []
    for direction, sign in (("better", 1), ("worse", -1)):
        if labels := [row["method"] for row in significant_rows if sign * row["difference"] > 0]:
            sentences.append(f"Significantly {direction} than {reference}: {format_list(labels)}.")
    if len(significant_rows) < len(compared_rows):
        sentences.append(
            f"No {'other ' * bool(significant_rows)}method differs significantly from {reference}."
        )
    if len(compared_rows) > 1:
        sentences.append(f"The tests are Holm-adjusted for {len(compared_rows)} comparisons.")
    return " ".join(sentences)


def format_summary(result: ComparisonData) -> str:
    """Return the headline, the table of methods, the significant differences and the notes."""
    reference_panel = result[result.reference]
    lines = [
        format_headline(result),
        *([f"Warning: {reference_panel.warning}"] if reference_panel.warning else []),
        *format_adjustment(reference_panel),
        f"Held-out performance on the same folds ({reference_panel.evaluation}; "
        "95% confidence intervals):",
        *format_text_table([_format_row(row, result.reference) for row in result.rows()]),
        describe_differences(result),
        SELECTION_BIAS_CAVEAT,
        *describe_null_distribution(result.test),
        *(f"Note: {note}" for note in result.notes),
    ]
    return "\n".join(lines)


def _format_row(row: dict[str, Any], reference: str) -> dict[str, str]:
    """Format a row of `ComparisonData.rows`, with the column headers as keys."""
    difference_template = "{difference:+z.2f} ({difference_low:+z.2f} to {difference_high:+z.2f})"
    return {
        "method": shorten_name(row["method"], 30),
        "balanced accuracy": "{balanced_accuracy:.2f} ({low:.2f} to {high:.2f})".format(**row),
        f"difference from {shorten_name(reference, 16)}": (
            "" if row["difference"] is None else difference_template.format(**row)
        ),
        "AUC": f"{row['auc']:.2f}",
        "size": str(row["size"]),
        "stability": "" if row["stability"] is None else f"{row['stability']:z.2f}",
        "seconds": f"{row['seconds']:.2f}",
        **({"p": f"{row['p_value']:.3g}"} if "p_value" in row else {}),
    }
