"""The report section of a biclustering analysis."""

from collections.abc import Sequence

from gingham.biclusters.cards import create_cards, sort_by_weight
from gingham.biclusters.result import BiclusterResult
from gingham.charts.null_distribution import create_null_chart
from gingham.gene_sets.report import add_enrichment
from gingham.report.model import Figure, MethodReference, ReportLimits, Section, Table
from gingham.report.significance import create_verdict, describe_test
from gingham.report.tables import create_table
from gingham.results.formatting import format_count, format_list
from gingham.results.significance import list_test_caveats

BICLUSTER_DEFINITION = (
    "A bicluster is a subset of rows (such as genes) that behave similarly in a subset of columns "
    "(such as conditions), for example by having high or low values together. Biclusters can "
    "overlap."
)
_MIN_SCORE_NOTE = (
    " A candidate whose score does not exceed the method's minimum has p = 1, even if it scores "
    "higher than random data sets."
)


def create_section(result: BiclusterResult, limits: ReportLimits) -> Section:
    """Return the report section of `result`, truncated to the size `limits`."""
    p_values = [
        candidate.p_value for candidate in result.candidates if candidate.p_value is not None
    ]
    cards = create_cards(result, limits)
    candidate_table = _create_candidate_table(result, limits)._replace(
        linked_values=[str(card.number) for card in cards]
    )
    report_section = Section(
        headline=_format_headline(result),
        paragraphs=[BICLUSTER_DEFINITION, _describe_result(result)],
        verdict=create_verdict(result.test, min(p_values, default=None), _list_caveats(result)),
        notes=result.notes,
        figures=_create_null_figures(result),
        cards=cards,
        bicluster_count=len(result),
        tables=[candidate_table] if result.candidates else [],
        search_description=[
            MethodReference(
                "Biclustering was performed with the method",
                result.settings["bicluster"],
                "biclusterer",
            )
        ],
        method_sentences=[describe_test(result.test)] if result.test else [],
    )
    if result.enrichment:
        add_enrichment(report_section, result.enrichment, limits)
    return report_section


def _format_headline(result: BiclusterResult) -> str:
    if not result:
        return "No bicluster is significant" if result.candidates else "No bicluster was found"
    if result.test is None or not result.test.corrected:
        return (
            f"The search found {format_count(len(result), 'bicluster')}, which may be due to chance"
        )
    return f"The search found {format_count(len(result), 'significant bicluster')}"


def _describe_result(result: BiclusterResult) -> str:
    description = f"The search returned {format_count(len(result.candidates), 'candidate')}"
    if result.test is not None and result.candidates:
        description += f", and {len(result) or 'none'} passed the significance test"
    if not result:
        return f"{description}."
    best_bicluster = result[0]
    row_count, column_count = best_bicluster.shape
    row_names = sort_by_weight(best_bicluster.row_names, best_bicluster.row_weights)
    shape = f"{format_count(row_count, 'row')} and {format_count(column_count, 'column')}"
    rows_sentence = f" Its rows are {format_list(row_names, 5)}." if row_names else ""
    return f"{description}. The best bicluster has {shape}.{rows_sentence}"


def _list_caveats(result: BiclusterResult) -> list[str]:
    caveats = list_test_caveats(result.test, "biclusters")
    if result.test is not None and len(result.candidates) > 1:
        caveats.insert(
            0, "This is the p-value of the best candidate. The table lists one per candidate."
        )
    return caveats


def _create_null_figures(result: BiclusterResult) -> list[Figure]:
    """Return the figure of the null distribution in a list, which is empty if there is none."""
    if result.test is None or result.test.null_scores is None or not result.candidates:
        return []
    secondary_scores = [bicluster.score for bicluster in result[1:]]
    chart = create_null_chart(result.test, result.candidates[0].score, secondary_scores)
    min_null_score = min(result.test.null_scores, default=0)
    if any(
        candidate.p_value == 1 and candidate.score > min_null_score
        for candidate in result.candidates
    ):
        chart = chart._replace(caption=chart.caption + _MIN_SCORE_NOTE)
    return [Figure.from_chart(chart)]


def _create_candidate_table(result: BiclusterResult, limits: ReportLimits) -> Table:
    candidates, significant = result.candidates, set(result)
    columns: dict[str, Sequence[object]] = {
        "bicluster": range(len(candidates)),
        "rows": [candidate.shape[0] for candidate in candidates],
        "columns": [candidate.shape[1] for candidate in candidates],
        "score": [candidate.score for candidate in candidates],
    }
    if result.test is not None:
        columns["p-value"] = [candidate.p_value for candidate in candidates]
        columns["passed"] = [candidate in significant for candidate in candidates]
    keywords = [
        "\n".join(candidate.row_names + candidate.column_names)
        for candidate in candidates[: limits.max_table_rows]
    ]
    description = (
        "The candidates are sorted by score and numbered from 0. A higher score is less likely to "
        "occur by chance. Search for a row or column name to find the biclusters that contain it."
    )
    return create_table("All candidates", description, columns, "biclusters.tsv", limits, keywords)
