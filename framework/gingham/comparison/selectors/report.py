"""The report section of a comparison of selectors."""

from gingham.comparison.base import create_method_references
from gingham.comparison.selectors.data import ComparisonData
from gingham.comparison.selectors.summary import (
    SELECTION_BIAS_CAVEAT,
    describe_differences,
    format_headline,
)
from gingham.report.model import Figure, ReportLimits, Section
from gingham.report.significance import create_verdict, describe_test
from gingham.report.tables import create_table, rename_for_display
from gingham.results.significance import list_test_caveats
from gingham.selection.output.report import describe_classification, describe_evaluation

_TSV_ONLY_COLUMNS = ("classifier", "difference_low", "difference_high")
# The title and caption of each table, by name.
_TABLE_TEXTS = {
    "methods": (
        "Compared methods",
        "Methods are sorted by balanced accuracy. Low and high are the limits of its 95% "
        "confidence interval. Each difference is measured from the first method in the spec, and "
        "its p-value is Holm-adjusted for the number of methods.",
    ),
    "differences": (
        "Pairwise differences",
        "Each difference is the balanced accuracy of the first method in the row minus that of the "
        "second. These p-values are not adjusted for multiple testing.",
    ),
}


def create_section(result: ComparisonData, limits: ReportLimits) -> Section:
    """Return the report section of `result`, with its tables truncated to `limits`."""
    reference_panel, tables = result[result.reference], result.create_tables()
    headline = format_headline(result)
    for key in _TSV_ONLY_COLUMNS:
        del tables["methods"][key]
    best_p_value = result.p_values[result.best] if result.p_values else None
    return Section(
        headline=headline[0].upper() + headline[1:],
        paragraphs=[
            "Each method selected a panel from the same training samples and predicted the same "
            "held-out samples. Balanced accuracy is the fraction of correct predictions, averaged "
            f"over the classes. The chance level is {1 / len(reference_panel.classes):.2f}.",
            f"{describe_differences(result)} {SELECTION_BIAS_CAVEAT}",
        ],
        verdict=create_verdict(result.test, best_p_value, list_test_caveats(result.test, "panels")),
        warning=reference_panel.warning,
        notes=result.notes,
        figures=list(map(Figure.from_chart, result.create_charts())),
        tables=[
            create_table(title, caption, rename_for_display(tables[name]), f"{name}.tsv", limits)
            for name, (title, caption) in _TABLE_TEXTS.items()
        ],
        search_description=[
            *create_method_references(result.settings, "selector"),
            *describe_classification(result.settings["evaluate"]),
        ],
        method_sentences=[
            *([describe_test(result.test)] if result.test else []),
            *describe_evaluation(reference_panel),
            "Methods were compared by paired differences on the same splits. The variance between "
            "samples or groups was doubled to account for the overlap of training sets, and "
            "p-values were adjusted with Holm's method.",
        ],
    )
