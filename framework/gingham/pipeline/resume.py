"""The state of an unfinished run: checkpoints of tasks, and the results of finished analyses."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from gingham.analysis.run import Run
from gingham.errors import GinghamError
from gingham.execution.checkpoint.store import CheckpointStore
from gingham.pipeline.checkpoint_key import compute_checkpoint_key
from gingham.pipeline.loading import load_run
from gingham.pipeline.planner import Job
from gingham.results.output_directory import (
    CHECKPOINT_DIRECTORY,
    create_file_stems,
    is_result_directory,
    rename_to_backup,
)
from gingham.specs.models import RunSpec
from gingham.tasks.context import Executor

_PROTECTION_SUFFIX = ".kept"
"""The suffix of the marker file of a result whose path a failed run reported to the user.

No later run may delete such a result.
"""


class ResumeState:
    """The subdirectory of an output directory from which an interrupted run resumes.

    Only the holder of the output directory's lock may create one.

    Parameters
    ----------
    spec : RunSpec
    jobs : dict of str to Job
    log_message : callable
        A function that shows a message to the user.
    """

    def __init__(
        self, spec: RunSpec, jobs: dict[str, Job], log_message: Callable[[str], None]
    ) -> None:
        self.directory = spec.output / CHECKPOINT_DIRECTORY
        self.checkpoints = CheckpointStore(self.directory / "batches", log_message)
        self._output_directory, self._stems = spec.output, create_file_stems(jobs)
        self._key_getters = {
            name: cache(partial(compute_checkpoint_key, job, spec.seed))
            for name, job in jobs.items()
        }
        self._finished_runs: dict[str, Run] = {}

    def wrap_executor(self, name: str, executor: Executor) -> Executor:
        """Return `executor` with checkpointing, for the analysis `name`."""
        return self.checkpoints.wrap_executor(executor, self._key_getters[name])

    def load_result(self, name: str) -> Run | None:
        """Return the analysis `name` as a separate `Run`, if an earlier run finished it."""
        if not self.directory.exists():
            return None
        try:
            run = load_run(self._get_result_path(name))
        except GinghamError:
            return None
        self.add_result(name, run)
        self.checkpoints.log_resume()
        return run

    def add_result(self, name: str, run: Run) -> None:
        """Record a finished analysis, which `save_results` will write."""
        self._finished_runs[name] = run

    def save_results(self) -> list[str]:
        """Write the finished analyses if possible, and return the names of those on disk."""
        for name, run in self._finished_runs.items():
            try:
                if run.directory is None:
                    run.save(self._get_result_path(name))
            except GinghamError as error:
                self.checkpoints.log_message_once(
                    f"A finished analysis could not be saved: {error}."
                )
        return [name for name, run in self._finished_runs.items() if run.directory]

    def save_and_protect_results(self) -> list[str]:
        """Call `save_results`, and mark the results so that no later run deletes them."""
        saved_names = self.save_results()
        for name in saved_names:
            with suppress(OSError):
                Path(f"{self._get_result_path(name)}{_PROTECTION_SUFFIX}").touch()
        return saved_names

    def back_up_stale_results(self) -> None:
        """Move protected results that this run does not reuse out of the output directory."""
        for marker in sorted(self.directory.glob(f"*{_PROTECTION_SUFFIX}")):
            path = marker.with_suffix("")
            if is_result_directory(path) and path not in map(
                self._get_result_path, self._key_getters
            ):
                backup_path = rename_to_backup(path, self._output_directory)
                self.checkpoints.log_message_once(
                    f"An earlier run's analysis is now {backup_path}."
                )

    def _get_result_path(self, name: str) -> Path:
        return self.directory / f"{self._stems[name]}.{self._key_getters[name]()}"
