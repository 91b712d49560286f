"""`AnalysisType`, through which the pipeline plans, runs, saves and reports an analysis.

The pipeline names no particular search. A search's package exports one `AnalysisType`, and
`gingham.pipeline.analysis_types` lists it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gingham.analysis.result import AnalysisResult
from gingham.backends import Backend
from gingham.data.matrix import Matrix
from gingham.inputs.settings import Input
from gingham.interfaces import Context, Preparation, Search, SignificanceTest
from gingham.interfaces.method import SearchMethod
from gingham.report.model import ReportLimits, Section
from gingham.results.records import AnalysisRecord


class SpecField(NamedTuple):
    """A key of an analysis in a spec, as the arguments of a pydantic field."""

    annotation: Any
    info: Any
    """The return value of `pydantic.Field`."""


class SearchPlan[S: Search](NamedTuple):
    """A search whose matrix is in a format that its methods accept, with its test and backend."""

    search: S
    test: SignificanceTest | None
    backend: Backend


class SearchPlanner(Protocol):
    """The pipeline service that resolves the test and the backend of a search."""

    def plan_search[S: Search](self, search: S, notes: list[str]) -> SearchPlan[S]:
        """Resolve the test of `search`, check its memory estimate, and open its backend.

        The matrix is converted to dense if a method requires that. Such decisions are added to
        `notes`.
        """


type ColumnFilter = Callable[
    [Matrix, list[str], list[str], list[str] | None], tuple[Matrix, list[str]]
]
"""Its arguments are the matrix, `Input.keep`, the notes and `Input.non_measurements`."""


@dataclass(frozen=True)
class AnalysisRequest:
    """One validated analysis of a spec, with its loaded input."""

    key: str
    """The spec key that contains the method, such as "bicluster"."""
    method: Any
    """The value of that key, with its parameters checked against `matrix`."""
    options: Mapping[str, Any]
    """The value of each of the type's `options`."""
    source: Input
    matrix: Matrix
    """The input before preprocessing."""
    steps: list[Preparation]
    """The preprocessing steps that the spec names, or else the defaults for this input."""
    appended_averaging: bool
    """Whether `average-groups` was appended to `steps` because the input has replicate columns."""
    seed: int
    notes: list[str]
    """Sentences on the automatic decisions. Appended notes are included in the result."""
    inferred_input: dict[str, Any]
    """Receives the fields of `source` that were inferred from the values, for the saved spec."""
    planner: SearchPlanner
    load_results: Callable[[Path], Mapping[str, AnalysisResult]]
    """Loads the results in a result directory, of any analysis types, by analysis name."""

    def record_groups(self, input_names: Sequence[str], groups: Mapping[str, str]) -> None:
        """Record inferred groups for the saved spec, unless `source` declares its own.

        Parameters
        ----------
        input_names : sequence of str
            All samples of the input. One that is absent from `groups` is its own group.
        groups : mapping of str to str
            The group of each sample, by name.
        """
        if self.source.groups is None:
            self.inferred_input["groups"] = {name: groups.get(name, name) for name in input_names}


@dataclass(frozen=True)
class AnalysisPlan:
    """An analysis that has passed every check and is ready to run."""

    search: Search
    """The search, or the first of several on the same matrix."""
    backend: Backend
    resolved_settings: Mapping[str, Any]
    """The spec keys whose defaults planning resolved, with the values to save in `spec.yaml`."""
    run: Callable[[Context], AnalysisResult]
    """Runs the search and its test."""


@dataclass(frozen=True, eq=False)
class AnalysisType:
    """The spec keys, planning function, result types and report writer of one kind of analysis."""

    key: str
    """The spec key that selects it. Types that share a key differ in `interface`."""
    interface: type[SearchMethod]
    """The interface of its methods."""
    plan: Callable[[AnalysisRequest], AnalysisPlan]
    """Validates a request and resolves its defaults, before any search starts."""
    record: type[AnalysisRecord]
    """The model of its entry in `result.json`."""
    result: type[AnalysisResult]
    create_section: Callable[[Any, ReportLimits], Section]
    """Returns the report section of an instance of `result`."""
    options: Mapping[str, SpecField] = field(default_factory=dict)
    """The spec keys that it accepts besides `key`, `input`, `prepare` and `test`."""
    method_field: SpecField | None = None
    """The pydantic field of `key`, or None if `key` contains a single method of `interface`."""
    expand_settings: Callable[[Mapping[str, Any], bool], Mapping[str, Any]] | None = None
    """Rewrites the raw settings before validation, given whether the input has labels."""
    exclude_columns: ColumnFilter | None = None
    """Masks the non-measurement columns of a labeled input, and returns their names too."""
    has_features_in_rows: bool = False
    """Whether an input that is known to have samples in rows is transposed for it."""

    @property
    def kind(self) -> str:
        """The value of `kind` in its entry of `result.json`."""
        return str(self.record.model_fields["kind"].default)

    @property
    def title(self) -> str:
        """Its name in messages."""
        return self.key if self.method_field is None else f"{self.key} of {self.interface.kind}s"
