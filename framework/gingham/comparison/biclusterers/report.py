"""The report section of a comparison of biclusterers."""

from collections.abc import Iterator

from gingham.biclusters.report import BICLUSTER_DEFINITION
from gingham.comparison.base import create_method_references
from gingham.comparison.biclusterers.data import BiclusterComparisonData
from gingham.comparison.biclusterers.plots import MATCHES_CAPTION
from gingham.comparison.biclusterers.summary import (
    describe_separate_tests,
    describe_truth,
    format_headline,
    get_representative_test,
)
from gingham.gene_sets import tables as gene_set_tables
from gingham.report.model import Figure, ReportLimits, Section, Verdict
from gingham.report.significance import create_verdict, describe_test
from gingham.report.tables import create_table, rename_for_display
from gingham.results.formatting import format_list, shorten_name
from gingham.results.significance import list_test_caveats

_METHODS_CAPTION = (
    "If there is a significance test, the measures count only significant biclusters. Coverage is "
    "the fraction of the input's elements that are in any of them. Each method's biclusters are "
    "in the subdirectory next to the TSV file."
)


def create_section(result: BiclusterComparisonData, limits: ReportLimits) -> Section:
    """Return the report section of `result`, with its tables truncated to `limits`."""
    tables, headline = result.create_tables(), format_headline(result)
    # Only the TSV file has this column, so that the table fits the page.
    del tables["methods"]["candidates"]
    matches = {
        key: [value if key == "method" else round(value, 2) for value in column]
        for key, column in tables["matches"].items()
    }
    return Section(
        headline=headline[0].upper() + headline[1:],
        paragraphs=list(_describe_results(result)),
        verdict=_create_overall_verdict(result),
        notes=result.notes,
        figures=list(map(Figure.from_chart, result.create_charts())),
        tables=[
            create_table(
                "Compared methods",
                _METHODS_CAPTION,
                rename_for_display(tables["methods"]),
                "methods.tsv",
                limits,
            ),
            create_table(
                "Agreement between methods", MATCHES_CAPTION, matches, "matches.tsv", limits
            ),
        ],
        search_description=create_method_references(result.settings, "biclusterer"),
        method_sentences=list(_describe_procedure(result)),
    )


def _describe_results(result: BiclusterComparisonData) -> Iterator[str]:
    yield f"Each method searched the same matrix for biclusters. {BICLUSTER_DEFINITION}"
    if result.truth is not None:
        yield f"{describe_truth(result.truth)} The best method has the highest mean of the two."
    if enrichment := result[next(iter(result))].enrichment:
        yield (
            "A bicluster is enriched if its overlap with a gene set is larger than expected by "
            f"chance (adjusted p ≤ {enrichment.alpha:g})."
        )
    if empty_labels := [label for label in result if not result[label]]:
        adjective = "" if get_representative_test(result) is None else "significant "
        yield f"No {adjective}bicluster was found by {format_list(empty_labels)}."


def _create_overall_verdict(result: BiclusterComparisonData) -> Verdict:
    """Return the verdict of the method with the smallest p-value."""
    min_p_values = {
        label: min(p_values)
        for label in result
        if (
            p_values := [
                candidate.p_value
                for candidate in result[label].candidates
                if candidate.p_value is not None
            ]
        )
    }
    if not min_p_values:
        return create_verdict(get_representative_test(result), None, [])
    best_label = min(min_p_values, key=min_p_values.__getitem__)
    attribution = (
        f"That p-value, from {shorten_name(best_label, 60)}, is the smallest of all methods. "
        f"{describe_separate_tests(result)}"
    )
    test = result[best_label].test
    best_verdict = create_verdict(
        test, min_p_values[best_label], [attribution, *list_test_caveats(test, "biclusters")]
    )
    if best_verdict.status != "passed":
        return best_verdict
    significant_count = sum(bool(result[label]) for label in result)
    return best_verdict._replace(
        label=f"{best_verdict.label}, for {significant_count} of {len(result)} methods"
    )


def _describe_procedure(result: BiclusterComparisonData) -> Iterator[str]:
    """Yield the sentences of the methods paragraph that the spec does not determine."""
    if test := get_representative_test(result):
        yield f"{describe_test(test)} {describe_separate_tests(result)}"
    yield (
        "Two sets of biclusters were compared by the S1 score: the mean, over the first set, of "
        "the highest Jaccard index between a bicluster's rows and columns and those of any "
        "bicluster in the second set."
    )
    if enrichment := result[next(iter(result))].enrichment:
        yield gene_set_tables.describe_enrichment_test(enrichment)
