"""The printed summaries of a run and of a check.

They are plain text, so that names from the user's data are never interpreted as markup.
"""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

from gingham.execution.progress import print_text

if TYPE_CHECKING:
    from gingham.analysis.run import Run
    from gingham.pipeline.planner import Job


def print_run(run: Run) -> None:
    """Print the summary of each analysis, and the location of the output."""
    from gingham.results.output_directory import REPORT_FILE, is_result_directory

    for name, result in run.items():
        print_text(f"{name}: {run.provenance.inputs[name].format_description()}")
        print_text(textwrap.indent(result.summary(), "  ") + "\n")
    worker_count = run.provenance.workers
    workers = f", with {worker_count} worker{'s' * (worker_count > 1)}" if worker_count else ""
    print_text(
        f"Wrote {run.directory} ({run.provenance.seconds:.1f} s on "
        f"{run.provenance.backend}{workers})."
    )
    if run.directory and (report_path := run.directory / REPORT_FILE).exists():
        print_text(f"Open {report_path} in a browser.")
    if run.backup_directory:
        print_text(
            f"The previous result was moved to {run.backup_directory}."
            if is_result_directory(run.backup_directory)
            else f"The previous files in the output directory were moved to {run.backup_directory}."
        )


def print_plan(jobs: dict[str, Job]) -> None:
    """Print the matrix shape, methods, backend and memory estimate of each job."""
    from gingham.execution.resources import format_bytes

    for name, job in jobs.items():
        row_count, column_count = job.plan.search.matrix.shape
        method_names = ", ".join(method.name for method in job.analysis.list_methods())
        print_text(
            f"{name}: {row_count} rows x {column_count} columns; {method_names}; "
            f"on {job.plan.backend.name}"
        )
        print_text(
            f"  It needs about {format_bytes(job.resource_request.memory_estimate.total_bytes)} "
            "of memory."
        )
        for note in job.notes:
            print_text(f"  Note: {note}")
    print_text("The spec is ready to run.")
