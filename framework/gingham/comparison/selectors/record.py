"""The `result.json` entry of a comparison of selectors."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from gingham.results.records import AnalysisRecord, Record, TestRecord
from gingham.selection.record import SelectAnalysis


class Difference(Record):
    """The paired difference in held-out balanced accuracy between two selectors."""

    method: str = Field(description="The label of the later method.")
    against: str = Field(description="The label of the earlier method.")
    difference: float = Field(description="The balanced accuracy of method minus that of against.")
    low: float = Field(description="The lower limit of the paired 95% confidence interval.")
    high: float = Field(description="The upper limit of that interval.")
    p_value: float = Field(description="The two-sided p-value, unadjusted for multiple testing.")


class CompareAnalysis(AnalysisRecord):
    """A comparison of selectors. Mappings are keyed by method label, in the order of the spec."""

    kind: Literal["compare"] = "compare"
    panels: dict[str, SelectAnalysis] = Field(description="The result of each method.")
    seconds: dict[str, float] = Field(description="The time of each nested cross-validation.")
    differences: list[Difference] = Field(description="One entry for every pair of methods.")
    p_values: dict[str, float] | None = Field(
        description="Each method's p-value against the best score of all methods on permuted "
        "labels, or null without a test."
    )
    test: TestRecord | None
    notes: list[str]
