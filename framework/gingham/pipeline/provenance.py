"""The provenance of a run, and the spec that repeats it."""

import platform
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from gingham.data.names import has_default_names
from gingham.interfaces import Method
from gingham.interfaces.method import Model
from gingham.pipeline.planner import Job
from gingham.registry import get_catalog
from gingham.registry.catalog import BUILT_IN_ORIGIN, REGISTERED_ORIGIN
from gingham.results.records import InputRecord, Provenance
from gingham.specs.models import RunSpec
from gingham.version import VERSION

_LIBRARIES = ("numpy", "scipy", "numba", "cupy", "pandas", "pydantic", "sklearn")


def create_provenance(
    spec: RunSpec, jobs: dict[str, Job], workers: dict[str, tuple[str, str]], seconds: float
) -> Provenance:
    """Record the versions, devices, inputs and citations of a finished run.

    Parameters
    ----------
    spec : RunSpec
    jobs : dict of str to Job
    workers : dict of str to (str, str)
        The backend's name and the device of each Dask worker that ran tasks, by address.
    seconds : float
        The duration of the searches and tests.

    Returns
    -------
    Provenance
    """
    local_backends = [job.plan.backend for job in jobs.values()]
    backends = [*workers.values(), *((backend.name, backend.device) for backend in local_backends)]
    methods = [method for job in jobs.values() for method in _list_methods(job)]
    versions = {"gingham": VERSION, "python": platform.python_version()}
    versions |= {
        name: sys.modules[name].__version__ for name in _LIBRARIES if sys.modules.get(name)
    }
    origins = {get_catalog().get_origin(type(method)) or BUILT_IN_ORIGIN for method in methods}
    return Provenance(
        versions=versions,
        plugins=sorted(origins - {BUILT_IN_ORIGIN}),
        backend=_join_distinct(name for name, _ in backends),
        device=_join_distinct(device for _, device in backends),
        workers=len(workers),
        seed=spec.seed,
        inputs={name: _describe_input(job) for name, job in jobs.items()},
        citations=list(dict.fromkeys(method.citation for method in methods if method.citation)),
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=round(seconds, 3),
    )


def dump_resolved_spec(spec: RunSpec, jobs: dict[str, Job]) -> dict[str, Any]:
    """Return the content of `spec.yaml`: `spec` with all defaults resolved."""
    analyses = {name: job.analysis for name, job in jobs.items()}
    run_input = next((job.input.source for job in jobs.values() if not job.analysis.input), None)
    resolved_spec = spec.model_copy(
        update={"input": run_input, "analyses": analyses, "scheduler": None}
    )
    content = resolved_spec.model_dump(mode="json") | {"output": "rerun"}
    if reason := _get_not_repeatable_reason(resolved_spec):
        return {"not_repeatable": reason, **content}
    return content


def _get_not_repeatable_reason(spec: RunSpec) -> str | None:
    """Return the reason why the saved spec cannot repeat the run, if there is one."""
    sources = [analysis.input or spec.input for analysis in spec.analyses.values()]
    if any(source and source.data is not None for source in sources):
        return "its data was in memory"
    name = find_uninstalled_method(spec)
    return name and f"{name} was a Python object and not an installed plugin"


def find_uninstalled_method(settings: Model) -> str | None:
    """Return the name of a method in `settings` that no installed plugin provides, if any."""
    for method in settings.list_methods():
        if get_catalog().get_origin(type(method)) in (None, REGISTERED_ORIGIN):
            return method.name
    return None


def _list_methods(job: Job) -> list[Method]:
    reader = job.input.source.reader
    return [*([reader] if reader else []), *job.analysis.list_methods()]


def _describe_input(job: Job) -> InputRecord:
    matrix, source, annotation_names = job.input
    origin = source.generator.name if source.generator else "memory"
    return InputRecord(
        source=str(source.path or origin),
        sha256=job.get_input_hash(),
        shape=matrix.shape,
        missing=matrix.missing_count,
        reader=source.reader.name if source.reader else None,
        sparse=matrix.is_sparse,
        samples=matrix.samples,
        quantity=matrix.quantity,
        first_rows=[] if has_default_names(matrix.row_names) else matrix.row_names[:2],
        first_columns=[] if has_default_names(matrix.column_names) else matrix.column_names[:2],
        set_aside=annotation_names,
    )


def _join_distinct(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))
