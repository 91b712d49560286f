"""Execution of a spec, for both the Python functions and the command line."""

import time
from collections.abc import Callable

from gingham.analysis.result import AnalysisResult
from gingham.analysis.run import Run
from gingham.errors import GinghamError, format_names
from gingham.execution.progress import log_message, show_terminal_progress
from gingham.interfaces import Context
from gingham.pipeline.executors import Executors, open_executors
from gingham.pipeline.planner import Job, plan_jobs
from gingham.pipeline.provenance import create_provenance, dump_resolved_spec
from gingham.pipeline.resume import ResumeState
from gingham.registry.error_attribution import attribute_plugin_errors
from gingham.results.output_directory import check_output_directory, lock_directory
from gingham.results.records import to_json_compatible
from gingham.specs.models import RunSpec
from gingham.tasks.context import Executor


def check_spec(spec: RunSpec) -> dict[str, Job]:
    """Raise any error that `run_and_save_results` would before searching, and return the jobs."""
    jobs = _plan_saved_run(spec)
    with open_executors(spec, jobs):
        return jobs


def run_in_memory(spec: RunSpec) -> Run:
    """Run `spec` for a Python call, with no output directory and no checkpoints."""
    jobs = plan_jobs(spec)
    with open_executors(spec, jobs) as executors:
        start_time = time.perf_counter()
        results = {
            name: _run_job(job, spec, executors.by_analysis[name], time.perf_counter)
            for name, job in jobs.items()
        }
    seconds = time.perf_counter() - start_time
    return _create_run(results, spec, jobs, executors, seconds, from_call=True)


def run_and_save_results(
    spec: RunSpec, *, from_call: bool = False, on_planned: Callable[[], None] = lambda: None
) -> Run:
    """Run `spec` and write its output directory, resuming from any checkpoints there.

    Parameters
    ----------
    spec : RunSpec
        With resolved paths.
    from_call : bool, default False
        Whether `gingham.load` should return the single result instead of a `Run`.
    on_planned : callable, optional
        Called once all inputs are loaded and checked.

    Returns
    -------
    Run
    """
    jobs = _plan_saved_run(spec)
    on_planned()
    with lock_directory(spec.output):
        state = ResumeState(spec, jobs, log_message)
        try:
            with open_executors(spec, jobs) as executors:
                results, seconds = _run_jobs(spec, jobs, executors, state)
            run = _create_run(results, spec, jobs, executors, seconds, from_call=from_call)
            state.back_up_stale_results()
            run.save(spec.output)
        except BaseException as error:
            if state.checkpoints.is_long_running:
                state.checkpoints.write_pending_batches()
                state.save_results()
            if isinstance(error, KeyboardInterrupt) and state.directory.exists():
                log_message(f"Stopped. The same command resumes from {state.directory}.")
            raise
    return run


def _plan_saved_run(spec: RunSpec) -> dict[str, Job]:
    check_output_directory(spec.output, spec.list_input_files())
    return plan_jobs(spec)


def _run_jobs(
    spec: RunSpec, jobs: dict[str, Job], executors: Executors, state: ResumeState
) -> tuple[dict[str, AnalysisResult], float]:
    """Return each job's result and their total seconds. A failing job does not stop the others."""
    results, errors = dict[str, AnalysisResult](), dict[str, Exception]()
    clock, total_seconds = state.checkpoints.read_clock, 0.0
    for name, job in jobs.items():
        if saved_run := state.load_result(name):
            (results[name],) = saved_run.values()
            total_seconds += saved_run.provenance.seconds
            continue
        start_time, executor = clock(), state.wrap_executor(name, executors.by_analysis[name])
        try:
            results[name] = _run_job(job, spec, executor, clock)
        except Exception as error:
            errors[name] = error
            continue
        seconds = clock() - start_time
        total_seconds += seconds
        if len(jobs) > 1:
            single_run = _create_run(
                {name: results[name]}, spec, {name: job}, executors, seconds, from_call=False
            )
            state.add_result(name, single_run)
        if state.checkpoints.is_long_running and len(results) + len(errors) < len(jobs):
            state.save_results()
    if errors:
        raise _summarize_errors(errors, len(jobs), state)
    return results, total_seconds


def _run_job(
    job: Job, spec: RunSpec, executor: Executor, clock: Callable[[], float]
) -> AnalysisResult:
    context = Context(
        job.plan.backend,
        spec.seed,
        show_terminal_progress,
        list(job.notes),
        log_message=log_message,
        executor=executor,
        clock=clock,
    )
    with attribute_plugin_errors(job.analysis.list_methods()), job.plan.backend.apply_settings():
        result = job.plan.run(context)
    context.details.update(to_json_compatible(context.details))
    return result


def _create_run(
    results: dict[str, AnalysisResult],
    spec: RunSpec,
    jobs: dict[str, Job],
    executors: Executors,
    seconds: float,
    *,
    from_call: bool,
) -> Run:
    provenance = create_provenance(spec, jobs, executors.worker_backends, seconds)
    types = {name: job.analysis.analysis_type for name, job in jobs.items()}
    return Run(results, types, provenance, dump_resolved_spec(spec, jobs), from_call=from_call)


def _summarize_errors(
    errors: dict[str, Exception], job_count: int, state: ResumeState
) -> Exception:
    """Return the first error, with the status of the remaining analyses appended."""
    first_name, *other_names = errors
    error = errors[first_name]
    if job_count == 1:
        return error
    suffix = f" {format_names(other_names)} failed too." if other_names else ""
    if saved_names := state.save_and_protect_results():
        names = format_names(saved_names)
        suffix += f" The results of {names} are in {state.directory}, and will be reused."
    if isinstance(error, GinghamError):
        error.args = (f"analyses.{first_name}: {error}.{suffix}",)
    else:
        error.add_note(f"The analysis {first_name} failed.{suffix}")
    return error
