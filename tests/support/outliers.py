"""A complete fourth kind of search, which finds the row with the most extreme mean."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from gingham.analysis.analysis_type import AnalysisPlan, AnalysisType, SpecField
from gingham.analysis.preparation import create_preprocessed_search
from gingham.analysis.result import AnalysisResult
from gingham.charts.figures import create_figure
from gingham.charts.null_distribution import create_null_chart
from gingham.interfaces import NullModel, Search
from gingham.interfaces.method import SearchMethod
from gingham.registry import resolve_method
from gingham.report.model import Figure, MethodReference, Section
from gingham.report.significance import create_verdict
from gingham.results import records


class OutlierDetector(SearchMethod):
    kind = "outlier-detector"

    @abstractmethod
    def score_rows(self, values): ...


class RowMean(OutlierDetector):
    name = "row-mean"
    summary = "The absolute mean of each row."

    def score_rows(self, values):
        return abs(values.mean(axis=-1))


@dataclass(frozen=True)
class OutlierSearch(Search):
    default_replicate_count = 19

    @property
    def default_null_model(self):
        return resolve_method(NullModel, "within-columns")

    def compute_best_scores(self, replicates, context):
        return self.method.score_rows(replicates).max(axis=1)


class OutlierRecord(records.AnalysisRecord):
    kind: Literal["outlier"] = "outlier"
    row_name: str
    score: float
    p_value: float | None = None
    test: records.TestRecord | None = None


@dataclass
class OutlierResult(AnalysisResult):
    record: OutlierRecord

    def summary(self):
        return f"The outlier is {self.record.row_name}"

    def to_frame(self):
        return pd.DataFrame([self.record.model_dump(exclude={"test"})])

    def plot(self):
        return create_figure([create_null_chart(self.record.test, self.record.score)])

    def write(self, directory, stem):
        return self.record

    @classmethod
    def read(cls, directory, stem, record):
        return cls(record)


def plan_analysis(request):
    search, steps = create_preprocessed_search(
        request, lambda method, matrix, seed, notes: OutlierSearch(method, matrix)
    )
    search, test, backend = request.planner.plan_search(search, request.notes)
    run = partial(run_analysis, search, test, request.options["prefix"] or "")
    return AnalysisPlan(search, backend, {"prepare": steps, "test": test}, run)


def run_analysis(search, test, prefix, context):
    scores = search.method.score_rows(search.matrix.values)
    row_name = prefix + search.matrix.row_names[np.argmax(scores)]
    record = OutlierRecord(row_name=row_name, score=scores.max())
    assessment = test.assess_and_validate(search, [record], context)
    test_record = records.TestRecord.from_assessment(test, assessment)
    changes = {"p_value": float(assessment.p_values[0]), "test": test_record}
    return OutlierResult(record.model_copy(update=changes))


def create_section(result, limits):
    record, method = result.record, result.settings["outlier"]
    return Section(
        headline=result.summary(),
        paragraphs=[],
        verdict=create_verdict(record.test, record.p_value, []),
        notes=[],
        figures=[Figure.from_chart(create_null_chart(record.test, record.score))],
        tables=[],
        search_description=[MethodReference("Rows were scored by", method, OutlierDetector.kind)],
        method_sentences=[],
    )


OUTLIER = AnalysisType(
    key="outlier",
    interface=OutlierDetector,
    plan=plan_analysis,
    record=OutlierRecord,
    result=OutlierResult,
    create_section=create_section,
    options={"prefix": SpecField(str | None, Field(None, description="Precedes the row name."))},
)
