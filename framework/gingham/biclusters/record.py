"""The `result.json` entry of a biclustering analysis."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from gingham.gene_sets.records import Enrichment
from gingham.results.records import AnalysisRecord, Record, TestRecord


class BiclusterRecord(Record):
    """One bicluster, with names and indices that refer to the input."""

    row_names: list[str]
    column_names: list[str]
    score: float
    p_value: float | None
    z_score: float | None
    rows: list[int] = Field(description="Zero-based indices into the input.")
    columns: list[int]
    row_weights: list[float] | None
    column_weights: list[float] | None
    details: dict[str, Any]


class BiclusterAnalysis(AnalysisRecord):
    """The result of a biclustering analysis."""

    kind: Literal["bicluster"] = "bicluster"
    method: str
    backend: str
    biclusters: list[BiclusterRecord] = Field(
        description="The candidates that pass the significance test, best first."
    )
    candidates: list[BiclusterRecord] = Field(
        description="All biclusters that the search returned, significant or not."
    )
    enrichment: Enrichment | None = None
    test: TestRecord | None
    notes: list[str]
    details: dict[str, Any]
