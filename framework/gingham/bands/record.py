"""The `result.json` entry of a seriation (banding) analysis."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from gingham.results.records import AnalysisRecord, TestRecord


class BandAnalysis(AnalysisRecord):
    """The result of a seriation analysis."""

    kind: Literal["band"] = "band"
    method: str
    backend: str
    scores: dict[str, int | float]
    flips_are_exact: bool
    score: float
    p_value: float | None
    z_score: float | None
    row_names: list[str] = Field(
        description="In seriation order, as are the other lists of names, indices and scores."
    )
    column_names: list[str]
    row_order: list[int] = Field(description="Zero-based indices into the input.")
    column_order: list[int]
    row_scores: list[float]
    column_scores: list[float]
    test: TestRecord | None
    notes: list[str]
    details: dict[str, Any]
