"""The `result.json` entry of a comparison of biclusterers."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from gingham.biclusters.record import BiclusterAnalysis
from gingham.results.records import AnalysisRecord, Record


class BiclustererMeasures(Record):
    """The quality and run time of one biclusterer. Only significant biclusters count."""

    coverage: float = Field(description="The fraction of the input's elements in any bicluster.")
    recovery: float | None = Field(description="S1(truth, biclusters), or null without a truth.")
    relevance: float | None = Field(description="S1(biclusters, truth), or null without a truth.")
    search_seconds: float = Field(description="The time of one search, excluding code loading.")
    test_seconds: float | None = Field(description="The time of the significance test, if any.")


class TruthRecord(Record):
    """The ground truth of a comparison."""

    source: str = Field(description="The path of a file or directory, or else a description.")
    biclusters: int = Field(description="The number of true biclusters.")


class BiclusterCompareAnalysis(AnalysisRecord):
    """A comparison of biclusterers. Mappings are keyed by method label, in the spec's order."""

    kind: Literal["compare-biclusterers"] = "compare-biclusterers"
    results: dict[str, BiclusterAnalysis] = Field(
        description="The result of each method, with a separate significance test."
    )
    measures: dict[str, BiclustererMeasures]
    matches: dict[str, dict[str, float]] = Field(
        description="matches[a][b] is the S1 score of a's biclusters against b's."
    )
    truth: TruthRecord | None
    notes: list[str]
