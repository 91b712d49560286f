"""The text summary of a comparison of biclusterers."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gingham.comparison.base import format_text_table
from gingham.comparison.biclusterers.data import BiclusterComparisonData
from gingham.comparison.biclusterers.record import TruthRecord
from gingham.errors import format_value
from gingham.results.formatting import format_count, format_list, shorten_name
from gingham.results.records import TestRecord
from gingham.results.significance import describe_null_distribution, list_test_caveats

_MAX_MATCH_TABLE_METHODS = 16
# The header and format spec of each numeric column of the methods table.
_COLUMN_FORMATS = {
    "coverage": ("coverage", ".1%"),
    "recovery": ("recovery", ".2f"),
    "relevance": ("relevance", ".2f"),
    "enriched": ("enriched", ".0%"),
    "search_seconds": ("search (s)", ".3f"),
    "test_seconds": ("test (s)", ".2f"),
}


def format_headline(result: BiclusterComparisonData) -> str:
    """Name the methods that best match the truth, or else count those that found biclusters."""
    best_labels, test = _find_best_methods(result), get_representative_test(result)
    if best_labels:
        verb = "matches" if len(best_labels) == 1 else "match"
        if len(best_labels) == len(result):
            quantifier = "both" if len(best_labels) == 2 else f"all {len(best_labels)}"
            return f"{quantifier} methods match the ground truth equally well"
        return (
            f"of {len(result)} methods, {format_list(best_labels, 3)} {verb} the ground truth best"
        )
    nonempty_count = sum(bool(result[label]) for label in result)
    outcome = (
        "; not tested for significance"
        if test is None
        else f" that are significant in the {test.method} test"
    )
    return f"{nonempty_count or 'none'} of {len(result)} methods found biclusters{outcome}"


def format_summary(result: BiclusterComparisonData) -> str:
    """Return the headline, the tables of measures and agreement, the test and the notes."""
    lines = [format_headline(result), *format_text_table(list(map(_format_row, result.rows())))]
    if result.truth is not None:
        lines.append(describe_truth(result.truth))
    if enrichment := result[next(iter(result))].enrichment:
        lines.append(
            "Enriched is the percentage of biclusters with an enriched gene set from "
            f"{Path(enrichment.source).name} (adjusted p <= {enrichment.alpha:g})."
        )
    if len(result) <= _MAX_MATCH_TABLE_METHODS and any(result[label] for label in result):
        lines += ["Agreement (S1) of each row's biclusters with each column's:"]
        lines += format_text_table(_format_matches(result))
    if test := get_representative_test(result):
        lines += [*describe_null_distribution(test), describe_separate_tests(result)]
        lines += list_test_caveats(test, "biclusters")
    return "\n".join(lines + [f"Note: {note}" for note in result.notes])


def get_representative_test(result: BiclusterComparisonData) -> TestRecord | None:
    """Return the test with the most replicates. The tests differ mainly in early stopping."""
    tests = [test for label in result if (test := result[label].test)]
    return max(tests, key=lambda test: len(test.null_scores or ()), default=None)


def describe_separate_tests(result: BiclusterComparisonData) -> str:
    """Explain that each method is tested separately, and name those whose test stopped early."""
    replicate_counts = {
        label: len(test.null_scores or ()) for label in result if (test := result[label].test)
    }
    stopped_labels = [
        label for label, count in replicate_counts.items() if count < max(replicate_counts.values())
    ]
    return (
        "Each method is tested separately, because their scores are on different scales. The "
        "p-values are not adjusted for the number of methods."
    ) + (f" The test stopped earlier for {format_list(stopped_labels)}." if stopped_labels else "")


def describe_truth(truth: TruthRecord) -> str:
    """Describe the ground truth, and define recovery and relevance."""
    path = Path(truth.source)
    source = format_value(path.name) if path.is_absolute() else truth.source
    return (
        f"The ground truth is {format_count(truth.biclusters, 'bicluster')} from {source}. "
        "Recovery measures how well the true biclusters were found, and relevance measures how "
        "well the reported biclusters match true ones (S1 scores, from 0 to 1)."
    )


def _find_best_methods(result: BiclusterComparisonData) -> list[str]:
    """Return the labels with the highest nonzero mean of recovery and relevance, at 2 decimals."""
    means = {
        label: round(((measures.recovery or 0) + (measures.relevance or 0)) / 2, 2)
        for label, measures in result.measures.items()
    }
    return [label for label, mean in means.items() if mean == max(means.values()) > 0]


def _format_row(row: dict[str, Any]) -> dict[str, str]:
    """Format a row of `BiclusterComparisonData.rows`, with the column headers as keys."""
    is_tested = "test_seconds" in row
    return {
        "method": shorten_name(row["method"], 30),
        "biclusters": ("{biclusters}" + " of {candidates}" * is_tested).format(**row),
        "median shape": "{median_rows} x {median_columns}".format(**row) * bool(row["biclusters"]),
        **{
            header: "" if row[key] is None else format(row[key], format_spec)
            for key, (header, format_spec) in _COLUMN_FORMATS.items()
            if key in row
        },
    }


def _format_matches(result: BiclusterComparisonData) -> list[dict[str, str]]:
    """Format `result.matches` with numbered columns, as labels would make the table too wide."""
    return [
        {
            "": f"{row_number} {shorten_name(label, 30)}",
            **{
                str(column_number): f"{score:.2f}"
                for column_number, score in enumerate(scores.values(), 1)
            },
        }
        for row_number, (label, scores) in enumerate(result.matches.items(), 1)
    ]
