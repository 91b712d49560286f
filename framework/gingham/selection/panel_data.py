"""The fields of a selection result, from which its summary, tables and charts are built."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from gingham.analysis.result import AnalysisResult
from gingham.backends import IntArray
from gingham.gene_sets.records import Enrichment
from gingham.results.records import TestRecord
from gingham.selection.model.derived_features import DerivedFeatures


@dataclass(eq=False, repr=False, kw_only=True)
class PanelData(AnalysisResult):
    """The fields of `PanelResult`, whose docstring describes them.

    They are a separate class so that `gingham.selection.output` can depend on them without
    importing `PanelResult`, which calls that package.
    """

    method: str
    classifier: str
    backend: str
    classes: list[Any]
    class_counts: list[int]
    features: IntArray
    feature_names: list[str]
    feature_scores: list[float] | None
    higher_in: list[Any]
    correlates: list[dict[str, float]]
    derived_by: list[str] = field(default_factory=list)
    loadings: list[dict[str, float]] | None = None
    adjusted_for: list[str] = field(default_factory=list)
    frequencies: list[float] | None = None
    evaluation: str | None = None
    performance: dict[str, float] | None = None
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    interval_method: str | None = None
    confusion: list[list[int]] | None = None
    size_curve: dict[str, list[Any]] | None = None
    baseline: dict[str, float] | None = None
    batch_baseline: dict[str, float] | None = None
    stability: float | None = None
    jaccard: float | None = None
    kuncheva: float | None = None
    fold_panels: list[list[int]] | None = None
    score: float
    p_value: float | None = None
    z_score: float | None = None
    test: TestRecord | None = None
    enrichment: Enrichment | None = None
    warning: str | None
    notes: list[str]
    details: dict[str, Any]
    input_names: list[str]
    derived: DerivedFeatures | None = None
    statistics: dict[str, NDArray[Any]]
    held_out: dict[str, NDArray[Any]]

    @property
    def passed(self) -> bool | None:
        """Whether `p_value` is at most the test's `alpha`, or None without a test."""
        return (
            None if self.test is None or self.p_value is None else self.p_value <= self.test.alpha
        )

    @property
    def candidate_names(self) -> list[str]:
        """The names of the features that `features` and `statistics` are indexed by."""
        return self.derived.names if self.derived else self.input_names
