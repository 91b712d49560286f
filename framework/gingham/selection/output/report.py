"""The report section of a biomarker panel."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gingham.gene_sets.report import add_enrichment
from gingham.report.model import Figure, MethodReference, ReportLimits, Section, Table, Verdict
from gingham.report.significance import create_verdict, describe_test
from gingham.report.tables import create_table, get_display_name, rename_for_display
from gingham.results.formatting import format_count, format_list, shorten_name
from gingham.selection.output.plots import create_charts
from gingham.selection.output.summary import list_panel_caveats
from gingham.selection.output.tables import Columns, create_all_tables
from gingham.selection.panel_data import PanelData

_P_VALUE_CAPTION = (
    " The p-values test single features. Only BH (Benjamini-Hochberg) and max-T are adjusted for "
    "multiple testing."
)
# The title and caption of each table, by name.
_TABLE_TEXTS = {
    "panel": (
        "Biomarker panel",
        "Features are in rank order. Frequency is the fraction of folds that selected the feature. "
        "The top correlate is a strongly correlated feature that could replace it.",
    ),
    "performance": (
        "Performance on held-out samples",
        "Low and high are the limits of the 95% confidence interval. Sensitivity is the fraction "
        "of {positive_class} that is predicted correctly, and specificity is the fraction of the "
        "other samples that is not misclassified as that class.",
    ),
    "confusion": (
        "Confusion matrix",
        "The values are counts of held-out predictions, with one row per true class.",
    ),
    "sizes": (
        "Performance by panel size",
        "Low and high are the limits of the 95% confidence interval of balanced accuracy.",
    ),
    "predictions": (
        "Held-out predictions",
        "A margin is the score of a class minus the highest score of the other classes. Split is "
        "the index of the cross-validation fold.",
    ),
    "loadings": (
        "Loadings",
        "A loading is the weight of an input feature in a derived feature. Rows are sorted by "
        "absolute loading in the first derived feature.",
    ),
    "features": ("All features", "The table includes the features that are not in the panel."),
}
# These tables have class or feature names in their headers, which must not be reformatted.
_TABLES_WITH_USER_HEADERS = ("confusion", "predictions", "loadings")
_MAX_LOADING_COLUMNS = 10
_MAX_LISTED_SIZES = 20


def create_section(result: PanelData, limits: ReportLimits) -> Section:
    """Return the report section of `result`, with its tables truncated to `limits`."""
    panel_section = Section(
        headline=_format_headline(result),
        paragraphs=[_describe_panel(result), *_describe_performance(result)],
        verdict=_create_panel_verdict(result),
        warning=result.warning,
        notes=result.notes,
        figures=list(map(Figure.from_chart, create_charts(result))),
        tables=list(_create_report_tables(result, limits)),
        search_description=[
            MethodReference(
                "Features were selected with the method", result.settings["select"], "selector"
            ),
            *describe_classification(result.settings["evaluate"]),
        ],
        method_sentences=[
            *([describe_test(result.test)] if result.test else []),
            *describe_evaluation(result),
        ],
    )
    if result.enrichment:
        add_enrichment(panel_section, result.enrichment, limits)
    return panel_section


def describe_evaluation(result: PanelData) -> Iterator[str]:
    """Yield the methods paragraph's sentences on adjustment, cross-validation and intervals."""
    if result.adjusted_for:
        yield (
            f"Before selection and classification, each feature was adjusted for "
            f"{format_list(result.adjusted_for)} with a linear model that was fitted to the "
            "training samples and included an empirical Bayes estimate of the class effect."
        )
    if result.evaluation:
        yield (
            f"Performance was estimated on held-out samples ({result.evaluation}), and every "
            "fitted step was refitted to the training samples of each split."
        )
        yield f"Confidence intervals are {result.interval_method}."


def describe_classification(evaluation: dict[str, Any] | None) -> Iterator[MethodReference | str]:
    """Yield the classifier and the choice of panel size, from the saved `evaluate` section."""
    if not evaluation:
        return
    if classifier := evaluation["classifier"]:
        yield MethodReference("Samples were classified with the method", classifier, "classifier")
    if len(sizes := evaluation["sizes"] or []) > 1:
        rule = f"by the “{evaluation['rule']}” rule"
        yield f"The panel size was selected from {format_list(sizes, _MAX_LISTED_SIZES)} {rule}."


def _format_headline(result: PanelData) -> str:
    noun = "derived feature" if result.derived else "feature"
    panel, classes = f"A panel of {format_count(len(result.features), noun)}", result.classes
    contrast = f"{len(classes)} classes"
    if len(classes) == 2:
        contrast = f"{_format_class(classes[1])} from {_format_class(classes[0])}"
    if not len(result.features):
        return f"No feature was found that distinguishes {contrast}"
    if result.warning:
        return f"{panel} was selected, but a feature appears to duplicate the labels"
    if result.passed is False:
        return f"{panel} was selected, but it does not distinguish {contrast} better than chance"
    if result.performance is None:
        return f"{panel} was selected to distinguish {contrast}"
    accuracy = f"with {result.performance['balanced_accuracy']:.0%} balanced accuracy"
    if result.test and result.test.corrected:
        return f"{panel} distinguishes {contrast} better than chance, {accuracy}"
    return f"{panel} was selected to distinguish {contrast}, {accuracy}"


def _format_class(label: object) -> str:
    """Return `label` for use in a sentence, where a number needs the prefix "class"."""
    name = shorten_name(label, 40)
    return name if isinstance(label, str) and not name.isdigit() else f"class {name}"


def _describe_panel(result: PanelData) -> str:
    class_sizes = zip(result.classes, result.class_counts, strict=True)
    classes = format_list(f"{shorten_name(name, 40)} ({count:,})" for name, count in class_sizes)
    top_features = (
        f" The panel's ranking begins with {format_list(result.feature_names[:5])}."
        if len(result.features)
        else ""
    )
    candidates = format_count(len(result.input_names), "input feature")
    if result.derived:
        candidates = (
            f"{format_count(len(result.derived.names), 'feature')} derived by "
            f"{format_list(result.derived_by)} from the {candidates}"
        )
    return (
        f"The samples belong to the classes {classes}. Feature selection searched the {candidates} "
        f"for a small subset (a panel) that distinguishes the classes.{top_features}"
    )


def _describe_performance(result: PanelData) -> Iterator[str]:
    if result.performance is None or result.baseline is None:
        yield (
            "The panel was not evaluated on held-out samples, so its predictive performance is "
            "unknown."
        )
        return
    low, high = result.intervals["balanced_accuracy"]
    yield (
        "On held-out samples, which were not used for selection, the procedure has a balanced "
        f"accuracy of {result.performance['balanced_accuracy']:.0%} (95% confidence interval "
        f"{low:.0%} to {high:.0%}). Balanced accuracy is the fraction of correct predictions, "
        f"averaged over the classes. The chance level is {1 / len(result.classes):.0%}, and a "
        f"classifier on all features reaches {result.baseline['balanced_accuracy']:.0%}."
    )
    if result.stability is not None:
        yield (
            f"The selection stability is {result.stability:.2f}, where 1 means that every "
            "cross-validation fold selected the same panel. Independent random panels score 0, but "
            "even noise scores well above 0, because the folds share training samples."
        )


def _create_panel_verdict(result: PanelData) -> Verdict:
    """Return the test's verdict, qualified if label leakage or a batch effect may explain it."""
    test_verdict = create_verdict(result.test, result.p_value, list_panel_caveats(result))
    qualification = "a feature duplicates the labels" if result.warning else None
    if result.batch_baseline:
        batch_accuracy = result.batch_baseline["balanced_accuracy"]
        sentence = f"Predicting from the batch yields a balanced accuracy of {batch_accuracy:.0%}."
        lower_limit, chance_level = (
            result.intervals["balanced_accuracy"][0],
            1 / len(result.classes),
        )
        # An adjusted panel does not use the batch, so it need not outperform it.
        if (
            batch_accuracy >= lower_limit
            and batch_accuracy > chance_level
            and not result.adjusted_for
        ):
            sentence += " The panel is not clearly better than that."
            qualification = qualification or "the batch alone predicts about as well"
        test_verdict = test_verdict._replace(sentences=[*test_verdict.sentences, sentence])
    if qualification and test_verdict.status == "passed":
        label = f"{test_verdict.label}, but {qualification}"
        return test_verdict._replace(status="unsure", label=label)
    return test_verdict


def _create_report_tables(result: PanelData, limits: ReportLimits) -> Iterator[Table]:
    tables, classes = create_all_tables(result), result.classes
    positive_class = f"the class {shorten_name(classes[1], 40)}" if len(classes) == 2 else "a class"
    for name, (title, caption) in _TABLE_TEXTS.items():
        if name in tables:
            caption = caption.format(positive_class=positive_class)
            caption += _P_VALUE_CAPTION * bool(tables[name].keys() & {"p_bh", "p_max_t"})
            columns = _prepare_columns(result, name, tables[name])
            yield create_table(title, caption, columns, f"{name}.tsv", limits)


def _prepare_columns(result: PanelData, name: str, tsv_columns: Columns) -> Columns:
    """Adapt the headers, columns and row order of the table `name` for display."""
    columns = (
        dict(tsv_columns) if name in _TABLES_WITH_USER_HEADERS else rename_for_display(tsv_columns)
    )
    for key in columns.keys() & {"class", "predicted", "higher in"}:
        columns[key] = list(map(str, columns[key]))  # Show a label such as True or 1.5 verbatim.
    if name == "performance":
        columns["measure"] = list(map(get_display_name, columns["measure"]))
    if name == "panel":
        for key in ("position", "correlates", *["statistic"] * ("score" in columns)):
            columns.pop(key, None)
        if any(result.correlates):
            columns["top correlate"] = [next(iter(names), None) for names in result.correlates]
    if name == "features" and (p_keys := [key for key in tsv_columns if key.startswith("p_")]):
        # Sort by p-value, so that a truncated table retains the most significant features.
        return _sort_rows(columns, tsv_columns[p_keys[0]])
    if name == "loadings":
        leading_columns = dict(list(columns.items())[: 1 + _MAX_LOADING_COLUMNS])
        return _sort_rows(leading_columns, -np.abs(columns[result.feature_names[0]]))
    return columns


def _sort_rows(columns: Columns, sort_keys: ArrayLike) -> Columns:
    order = np.argsort(sort_keys, kind="stable").tolist()
    return {key: [column[index] for index in order] for key, column in columns.items()}
