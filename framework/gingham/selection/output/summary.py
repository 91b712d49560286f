"""The text summary of a biomarker panel."""

from __future__ import annotations

from collections.abc import Iterator

from gingham.gene_sets import tables as gene_set_tables
from gingham.results.formatting import format_list
from gingham.results.significance import describe_null_distribution, list_test_caveats
from gingham.selection.panel_data import PanelData

_MAX_LISTED_FEATURES = 10


def format_headline(result: PanelData) -> str:
    """Return one line with the panel's size, balanced accuracy and significance."""
    candidates = f"{len(result.candidate_names)} {'derived ' * bool(result.derived)}features"
    clauses = [f"{result.method} selected {len(result.features)} of {candidates}"]
    if result.performance:
        clauses.append(_format_metric(result, "balanced_accuracy"))
    if result.test is None:
        clauses.append("not tested for significance")
    else:
        outcome = "significant" if result.passed else "not significant"
        clauses.append(f"{outcome} in the {result.test.method} test, p = {result.p_value:.3g}")
    if result.warning:
        clauses.append("but a feature duplicates the labels")
    return "; ".join(clauses)


def format_summary(result: PanelData) -> str:
    """Return the headline, performance, significance, top features and notes of `result`."""
    class_sizes = zip(result.classes, result.class_counts, strict=True)
    lines = [
        format_headline(result),
        *([f"Warning: {result.warning}"] if result.warning else []),
        "Classes: " + ", ".join(f"{name} ({count})" for name, count in class_sizes),
        *format_adjustment(result),
        *_format_performance(result),
        *describe_null_distribution(result.test),
        *list_panel_caveats(result),
        *_format_features(result),
        *_format_enrichment(result),
        *(f"Note: {note}" for note in result.notes),
    ]
    return "\n".join(lines)


def format_adjustment(result: PanelData) -> list[str]:
    """Return a line that names what the features were adjusted for, or no line."""
    names = result.adjusted_for
    return [f"Features are adjusted for {format_list(names)}."] if names else []


def list_panel_caveats(result: PanelData) -> list[str]:
    """Return sentences on the interpretation of the panel's significance test."""
    caveats = list_test_caveats(result.test, "panels")
    if result.passed is False:
        causes = "chance or a batch effect" if result.batch_baseline else "chance"
        caveats.append(f"Permuted labels perform comparably, so this panel may be due to {causes}.")
    return caveats


def _format_metric(result: PanelData, metric: str) -> str:
    """Return the name, estimate and confidence interval of `metric`."""
    assert result.performance is not None
    low, high = result.intervals[metric]
    display_name = "AUC" if metric == "auc" else metric.replace("_", " ")
    return f"{display_name} {result.performance[metric]:.2f} ({low:.2f} to {high:.2f})"


def _format_performance(result: PanelData) -> Iterator[str]:
    if result.baseline is None or result.size_curve is None:
        return
    yield (
        f"Held-out performance of {result.classifier} ({result.evaluation}; "
        "95% confidence intervals):"
    )
    class_note = (
        f"with {result.classes[1]} as the positive class"
        if len(result.classes) == 2
        else "averaged over classes"
    )
    yield (
        f"  {_format_metric(result, 'sensitivity')} and {_format_metric(result, 'specificity')}, "
        f"{class_note}"
    )
    yield "  " + ", ".join(
        _format_metric(result, metric) for metric in ("auc", "accuracy", "geometric_mean")
    )
    curve = zip(result.size_curve["size"], result.size_curve["balanced_accuracy"], strict=True)
    points = [f"{accuracy:.2f} at {size}" for size, accuracy in curve]
    if len(points) > 1:
        yield f"  balanced accuracy by panel size: {', '.join(points[:: -(-len(points) // 10)])}"
    yield f"  balanced accuracy with all features: {result.baseline['balanced_accuracy']:.2f}"
    if result.batch_baseline:
        yield (
            "  balanced accuracy with the batch alone: "
            f"{result.batch_baseline['balanced_accuracy']:.2f}"
        )
    if result.stability is not None:
        limits = result.intervals.get("stability")
        interval = f" ({limits[0]:.2f} to {limits[1]:.2f})" if limits else ""
        yield (
            f"Selection stability {result.stability:z.2f}{interval}; "
            f"mean Jaccard index {result.jaccard:.2f}"
        )


def _format_enrichment(result: PanelData) -> Iterator[str]:
    if result.enrichment is not None:
        yield gene_set_tables.describe_enrichment_test(result.enrichment)
        hits = gene_set_tables.format_top_hits(result.enrichment, 0, 5) or ["No set is enriched."]
        yield from (f"  {hit}" for hit in hits)


def _format_features(result: PanelData) -> Iterator[str]:
    names = [name[:30] for name in result.feature_names[:_MAX_LISTED_FEATURES]]
    for index, name in enumerate(names):
        clauses = [f"higher in {result.higher_in[index]}"]
        if result.feature_scores is not None:
            clauses.insert(0, f"score {result.feature_scores[index]:.3g}")
        if result.frequencies is not None:
            clauses.append(f"selected in {result.frequencies[index]:.0%} of folds")
        if result.loadings and index < len(result.loadings):
            clauses.append(
                "largest loadings on "
                + ", ".join(source[:30] for source in [*result.loadings[index]][:3])
            )
        elif result.correlates[index]:
            clauses.append(f"correlated with {next(iter(result.correlates[index]))[:30]}")
        yield f"{index + 1:>3}. {name:<{max(map(len, names))}}  {'; '.join(clauses)}"
    if (omitted_count := len(result.features) - len(names)) > 0:
        yield f"     and {omitted_count} more"
