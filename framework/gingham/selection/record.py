"""The `result.json` entry of a selection analysis."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from gingham.gene_sets.records import Enrichment
from gingham.results.records import AnalysisRecord, BestScore, TestRecord

Label = bool | int | float | str


class SelectAnalysis(AnalysisRecord):
    """A biomarker panel. Fields measured on held-out samples are null without an evaluation."""

    kind: Literal["select"] = "select"
    method: str
    classifier: str
    backend: str
    classes: list[Label] = Field(
        description="The class labels. With two classes, the second is the positive class."
    )
    class_counts: list[int]
    feature_names: list[str] = Field(
        description="The panel's features, best first. The next five lists have the same order."
    )
    features: list[int] = Field(
        description="Zero-based indices into the input's features, or into the derived features."
    )
    feature_scores: list[float] | None
    higher_in: list[Label] = Field(description="The class in which each feature's mean is highest.")
    correlates: list[dict[str, float]] = Field(
        description="For each feature, the most strongly correlated features and Pearson's r."
    )
    frequencies: list[float] | None = Field(
        description="The fraction of outer folds that select each feature at the final panel size."
    )
    derived_by: list[str] = Field(
        [], description="The methods that derived the features. Empty for input features."
    )
    loadings: list[dict[str, float]] | None = Field(
        None, description="The ten largest weights of each derived feature, if it is linear."
    )
    adjusted_for: list[str] = Field(
        [], description="The batch variable and the covariates whose effects were removed."
    )
    evaluation: str | None = Field(description="A description of the resampling scheme.")
    performance: dict[str, float] | None
    intervals: dict[str, tuple[float, float]] = Field(
        description="95% confidence intervals of the performance metrics and of stability."
    )
    interval_method: str | None
    confusion: list[list[int]] | None = Field(
        description="The confusion matrix, with true classes in rows."
    )
    size_curve: dict[str, list[int | float]] | None
    baseline: dict[str, float] | None = Field(
        description="The performance of the classifier on all features."
    )
    batch_baseline: dict[str, float] | None = Field(
        description="The performance of predicting the class from the batch alone."
    )
    stability: float | None = Field(
        description="Nogueira's stability of the outer folds' panels at the final panel size."
    )
    jaccard: float | None
    kuncheva: float | None
    fold_panels: list[list[int]] | None = Field(
        description="The feature indices that each outer fold used for its predictions."
    )
    score: BestScore = Field(description="The statistic of the permutation test.")
    p_value: float | None
    z_score: float | None
    test: TestRecord | None
    model: dict[str, Any] | None = Field(
        description="The specs of the fitted stages and the classifier, if the model was saved."
    )
    enrichment: Enrichment | None = None
    warning: str | None
    notes: list[str]
    details: dict[str, Any]
