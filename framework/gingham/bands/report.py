"""The report section of a seriation analysis."""

from gingham.bands.result import BandResult, format_order
from gingham.report.model import Figure, MethodReference, ReportLimits, Section, Table
from gingham.report.significance import create_verdict, describe_test
from gingham.report.tables import create_table
from gingham.results.formatting import format_count

_SERIATION_DEFINITION = (
    "The matrix contains zeros and ones, such as absence and presence. Seriation reorders its rows "
    "and columns so that the ones form a band along the diagonal, which is the pattern that a "
    "gradient such as time or depth produces. The data alone cannot determine the direction of the "
    "order."
)
# The display name and the description of each key of `BandResult.scores`.
_SCORE_DESCRIPTIONS = {
    "average_band_width": (
        "average band width",
        "The mean distance of the ones from the diagonal, as a fraction of the axis length. It is "
        "1/3 for random data.",
    ),
    "flips": ("flips", "The number of values that must change to form a perfect band."),
    "gbs": ("GBS", "The global banding score. A lower value means a stronger band."),
    "log_likelihood": (
        "log-likelihood",
        "The fit of a band model with noise. A higher value means a stronger band.",
    ),
}


def create_section(result: BandResult, limits: ReportLimits) -> Section:
    """Return the report section of `result`, truncated to the size `limits`."""
    return Section(
        headline=_format_headline(result),
        paragraphs=[
            _SERIATION_DEFINITION,
            f"The row order is {format_order(result.row_names)}.",
            f"The column order is {format_order(result.column_names)}.",
        ],
        verdict=create_verdict(result.test, result.p_value, result.list_caveats()),
        notes=result.notes,
        figures=[Figure.from_chart(chart) for chart in result.create_charts()],
        tables=[*_create_order_tables(result, limits), _create_score_table(result, limits)],
        search_description=[
            MethodReference(
                "Seriation was performed with the method", result.settings["band"], "bander"
            )
        ],
        method_sentences=[describe_test(result.test)] if result.test else [],
    )


def _format_headline(result: BandResult) -> str:
    row_count, column_count = len(result.row_order), len(result.column_order)
    shape = f"{format_count(row_count, 'row')} and {format_count(column_count, 'column')}"
    if result.passed is False:
        return f"Seriation of {shape} found no significant order"
    if result.passed and result.test and result.test.corrected:
        return f"Seriation of {shape} found a significant order"
    return f"Seriation of {shape} found an order, which may be due to chance"


def _create_order_tables(result: BandResult, limits: ReportLimits) -> list[Table]:
    description = (
        "Rank is the index after seriation, and position is the index in the input. Both start "
        "at 0."
    )
    return [
        create_table(
            title,
            description,
            {"rank": range(len(names)), "name": names, "position": order.tolist()},
            "order.tsv",
            limits,
        )
        for title, names, order in (
            ("Row order", result.row_names, result.row_order),
            ("Column order", result.column_names, result.column_order),
        )
    ]


def _create_score_table(result: BandResult, limits: ReportLimits) -> Table:
    names, descriptions = zip(*_SCORE_DESCRIPTIONS.values(), strict=True)
    columns = {
        "score": names,
        "value": [float(result.scores[key]) for key in _SCORE_DESCRIPTIONS],
        "description": descriptions,
    }
    return create_table("Band scores", "", columns, "", limits)
