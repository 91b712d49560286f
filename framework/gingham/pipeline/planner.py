"""Planning of a run: validation of all inputs, settings and resources before any search starts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from gingham.analysis.analysis_type import AnalysisPlan, AnalysisRequest, SearchPlan
from gingham.analysis.preparation import coerce_input, find_default_steps
from gingham.backends import Backend
from gingham.data.device import is_on_device
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.execution.resources import (
    MemoryEstimate,
    ResourceRequest,
    check_memory,
    count_host_bytes,
    merge_requests,
    to_cpu_choice,
)
from gingham.inputs.loading import LoadedInput, load_input, orient_input
from gingham.interfaces import (
    BackendChoice,
    Method,
    NullModel,
    Preparation,
    ReplicateFormat,
    Search,
    SignificanceTest,
)
from gingham.pipeline.loading import load_run
from gingham.registry import resolve_method
from gingham.registry.error_attribution import attribute_plugin_errors
from gingham.specs.models import Analysis, RunSpec

_AVERAGING_STEP = "average-groups"


@dataclass(frozen=True)
class Job:
    """One analysis that is ready to run."""

    analysis: Analysis
    """Its settings, with all defaults resolved."""
    input: LoadedInput
    plan: AnalysisPlan
    resource_request: ResourceRequest
    methods: list[Method]
    """All methods that the job runs, including preprocessing steps and the test."""
    get_input_hash: Callable[[], str]
    """Waits for the SHA-256 of the input, which is computed in the background."""
    notes: list[str]


def plan_jobs(spec: RunSpec) -> dict[str, Job]:
    """Load the inputs of `spec`, and return a checked job for each analysis, by name."""
    inputs_by_id: dict[int, LoadedInput] = {}
    jobs = {}
    for name, analysis in spec.analyses.items():
        source = analysis.input or spec.input
        assert source is not None
        if id(source) not in inputs_by_id:
            inputs_by_id[id(source)] = load_input(source)
        try:
            with attribute_plugin_errors(analysis.list_methods()):
                jobs[name] = _plan_job(analysis, inputs_by_id[id(source)], spec)
        except GinghamError as error:
            if len(spec.analyses) > 1:
                error.args = (f"analyses.{name}: {error}",)
            raise
    return jobs


def _plan_job(analysis: Analysis, loaded_input: LoadedInput, spec: RunSpec) -> Job:
    analysis_type = analysis.analysis_type
    loaded_input = orient_input(loaded_input, features_in_rows=analysis_type.has_features_in_rows)
    matrix, source, _ = loaded_input
    notes, inferred_input = list(matrix.notes), dict[str, Any]()
    # This runs first, because the default steps depend on the values.
    if analysis_type.exclude_columns and source.labels is not None:
        matrix, names = analysis_type.exclude_columns(
            matrix, source.keep, notes, source.non_measurements
        )
        if names and source.non_measurements is None:
            inferred_input["non_measurements"] = names
    method = analysis.method.settled(matrix)

    steps = analysis.prepare
    if steps is None:
        steps = find_default_steps(matrix, method.kind, notes)
    has_replicate_columns = "groups" in source.metadata and "groups" in matrix.column_annotations
    needs_averaging = has_replicate_columns and all(step.name != _AVERAGING_STEP for step in steps)
    if needs_averaging:
        steps = [*steps, resolve_method(Preparation, _AVERAGING_STEP)]

    planner = _SearchPlanner(analysis.test, spec, matrix)
    plan = analysis_type.plan(
        AnalysisRequest(
            key=analysis_type.key,
            method=method,
            options=analysis.options,
            source=source,
            matrix=matrix,
            steps=steps,
            appended_averaging=needs_averaging,
            seed=spec.seed,
            notes=notes,
            inferred_input=inferred_input,
            planner=planner,
            load_results=load_run,
        )
    )
    source = source.model_copy(update=inferred_input)
    # What this analysis inferred about a shared input need not hold for the other analyses.
    has_own_input = analysis.input or (inferred_input and len(spec.analyses) > 1)
    settings = {
        "input": source if has_own_input else None,
        "prepare": steps,
        analysis_type.key: method,
    }
    analysis = analysis.model_copy(update={**settings, **plan.resolved_settings})
    return Job(
        analysis=analysis,
        input=loaded_input._replace(source=source),
        plan=plan,
        resource_request=merge_requests(planner.resource_requests),
        methods=planner.methods + (analysis.prepare or []),
        get_input_hash=_start_hashing(loaded_input.matrix, plan.backend),
        notes=notes,
    )


class _SearchPlanner:
    """The `SearchPlanner` of one analysis. It records the methods and resources of each search."""

    def __init__(self, test: SignificanceTest | None, spec: RunSpec, input_matrix: Matrix) -> None:
        self._test, self._spec, self._input_matrix = test, spec, input_matrix
        self.resource_requests: list[ResourceRequest] = []
        self.methods: list[Method] = []

    def plan_search[S: Search](self, search: S, notes: list[str]) -> SearchPlan[S]:
        test, backend_choice = self._test and self._test.settled(search), self._spec.backend
        methods = [search.method, *search.auxiliary_methods, *(test.list_methods() if test else [])]
        search_count = 1 + (test.searches if test else 0)
        if search.matrix.is_sparse:  # Check before a dense copy is allocated.
            check_memory(backend_choice, self._estimate_memory(search, search_count))
        search = replace(search, matrix=_coerce_search_input(search, methods, notes))

        cpu_only = [method.name for method in methods if not method.runs_on_gpu]
        if search.replicate_format is ReplicateFormat.SPARSE:
            cpu_only.append("A search of a large sparse matrix")
        request = ResourceRequest(
            backend_choice,
            search.matrix.device_data.size,
            search_count,
            self._estimate_memory(search, search_count),
            next(iter(cpu_only), None),
        )
        self.resource_requests.append(request)
        self.methods += methods
        if self._spec.scheduler:  # The workers have the GPUs, and this machine may have none.
            request = replace(request, choice=to_cpu_choice(backend_choice))
        return SearchPlan(search, test, request.open_backend(notes))

    def _estimate_memory(self, search: Search, search_count: int) -> MemoryEstimate:
        input_bytes = count_host_bytes(self._input_matrix, search.matrix)
        return MemoryEstimate(
            input_bytes + search.estimate_resident_bytes(search_count), search.working_bytes
        )


def _coerce_search_input(search: Search, methods: list[Method], notes: list[str]) -> Matrix:
    """Return `search.matrix` in a form that all `methods` accept."""
    matrix, replicate_format = search.matrix, search.replicate_format
    if replicate_format is ReplicateFormat.LABELS:  # Each fold imputes its own missing values.
        return matrix
    for method in methods:
        # For the sparse formats, a null model's sampler makes its own dense copy if it needs one.
        if replicate_format is ReplicateFormat.DENSE or not isinstance(method, NullModel):
            matrix = coerce_input(method, matrix, notes)
    return matrix


def _start_hashing(matrix: Matrix, backend: Backend) -> Callable[[], str]:
    """Start hashing `matrix`. During a GPU job the host's idle threads hash a host array."""
    if backend.is_gpu and not is_on_device(matrix.device_values):
        backend = resolve_method(BackendChoice, "numpy").open(0, 0)
    return backend.run_in_background(matrix.compute_sha256, matrix.device_data.size)
