"""The models of `result.json` that all analysis types share. Field names are its keys."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SerializeAsAny, WithJsonSchema

from gingham.errors import format_names
from gingham.interfaces import Assessment, SignificanceTest
from gingham.results.formatting import shorten_name

FORMAT_VERSION = 1

# A search that finds nothing scores minus infinity, which JSON lacks, so it is saved as null.
BestScore = Annotated[
    float,
    BeforeValidator(lambda score: -math.inf if score is None else score),
    WithJsonSchema({"type": ["number", "null"]}),
]


def to_json_compatible(details: Mapping[str, Any]) -> dict[str, Any]:
    """Convert a plugin's `details` to JSON types, so that NumPy values do not fail on saving."""

    def to_builtin(value: object) -> object:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    return dict(json.loads(json.dumps(dict(details), default=to_builtin)))


class Record(BaseModel):
    """The base class of the immutable objects in `result.json`."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class InputRecord(Record):
    """The input of one analysis, before preprocessing."""

    source: str = Field(description="The file path, the generator's name, or 'memory'.")
    sha256: str = Field(description="The hash of the names and values as they were read.")
    shape: tuple[int, int] = Field(description="The numbers of rows and columns.")
    missing: int = Field(description="The number of missing values.")
    reader: str | None = Field(None, description="The method that read the file.")
    sparse: bool = Field(False, description="Whether the matrix is stored in a sparse format.")
    samples: Literal["rows", "columns"] | None = Field(
        None, description="The axis of the samples, if it is known."
    )
    quantity: str | None = Field(
        None, description="The measured quantity, if the file format specifies it."
    )
    first_rows: list[str] = Field([], description="The first few row names.")
    first_columns: list[str] = Field([], description="The first few column names.")
    set_aside: list[str] = Field(
        [], description="The names of the annotations, which are excluded from the values."
    )

    def format_description(self) -> str:
        """Return a few sentences on the shape, source and missing values of the input."""
        rows_text, columns_text = (
            f"{count:,} {axis}" + f" ({_format_first_names(names, count)})" * bool(names)
            for count, axis, names in zip(
                self.shape, ("rows", "columns"), (self.first_rows, self.first_columns), strict=True
            )
        )
        missing_fraction = self.missing / math.prod(self.shape)
        sentences = [
            f"Read {rows_text} x {columns_text} from {self.source}"
            + f", with the {self.reader} reader" * bool(self.reader),
            *[f"The samples are the {self.samples}"] * bool(self.samples),
            *["The matrix is sparse"] * self.sparse,
            f"Missing values: {self.missing:,} ({missing_fraction:.1%})"
            if missing_fraction
            else "There are no missing values",
            *[f"Annotations: {format_names(self.set_aside, 8)}"] * bool(self.set_aside),
        ]
        return ". ".join(sentences) + "."


def _format_first_names(first_names: list[str], total_count: int) -> str:
    return ", ".join(
        [
            *(shorten_name(name, 24) for name in first_names),
            *["..."] * (total_count > len(first_names)),
        ]
    )


class Provenance(Record):
    """The software, hardware, seed and inputs of a run."""

    versions: dict[str, str] = Field(description="Software versions, by name.")
    plugins: list[str] = Field(description="The third-party distributions whose methods ran.")
    backend: str = Field(description="The name of the backend.")
    device: str = Field(description="A description of the backend's device.")
    workers: int = Field(0, description="The number of cluster workers that ran tasks.")
    seed: int = Field(description="The random seed.")
    inputs: dict[str, InputRecord] = Field(description="The inputs, by analysis name.")
    citations: list[str] = Field(description="The references of the methods that ran.")
    finished: str = Field(description="The time at which the run finished.")
    seconds: float = Field(description="The duration of the run.")


class TestRecord(Record):
    """The settings and null distribution of a significance test."""

    method: str = Field(description="The name of the test.")
    alpha: float = Field(description="The significance level.")
    description: str = Field(description="The null distribution, as a noun phrase.")
    corrected: bool = Field(description="Whether the p-values are corrected for the search.")
    null_scores: list[BestScore] | None = Field(description="The best score of each replicate.")
    smallest_p: float | None = Field(description="The smallest p-value that the test can return.")
    statistic: str = Field("score", description="The name of the statistic in null_scores.")
    verdicts: dict[str, bool] = Field(
        {}, description="Whether the result is significant by each additional decision rule."
    )
    limits: dict[str, float] = Field({}, description="The thresholds of those decision rules.")

    @classmethod
    def from_assessment(cls, test: SignificanceTest, assessment: Assessment) -> TestRecord:
        """Create the record of `test` from the `assessment` that it returned."""
        null_scores = assessment.null_scores
        return cls(
            method=test.name,
            alpha=test.alpha,
            description=assessment.description,
            corrected=assessment.corrected,
            null_scores=None if null_scores is None else null_scores.tolist(),
            smallest_p=assessment.smallest_p,
            statistic=assessment.statistic,
            verdicts=assessment.verdicts,
            limits=assessment.limits,
        )


class AnalysisRecord(Record):
    """The base class of one analysis's entry in `result.json`."""

    kind: str
    """A subclass narrows this to one literal, which selects its analysis type on loading."""


class ResultFile(Record):
    """The result.json of a gingham result directory."""

    format: Literal[1] = 1
    from_call: bool = Field(
        description="Whether a function call or a single-analysis command made the result, "
        "rather than a spec."
    )
    provenance: Provenance
    analyses: dict[str, SerializeAsAny[AnalysisRecord]]
