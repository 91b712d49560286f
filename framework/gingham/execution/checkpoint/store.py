"""Recording of finished batches as checkpoints, and their replay when a run resumes."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from gingham.execution.checkpoint.serialization import read_checkpoint, write_checkpoint
from gingham.interfaces import Context
from gingham.tasks.context import BatchResults, Executor, Tasks

# Checkpoints are written at intervals of this fraction of the elapsed time, within these limits.
_INTERVAL_FRACTION = 0.02
_MIN_INTERVAL_SECONDS, _MAX_INTERVAL_SECONDS = 1.0, 60.0

type _StemGetter = Callable[[], str]
"""A function that returns the file name prefix of the checkpoints of one `Tasks` object."""


class CheckpointStore:
    """The checkpoints of one run. Nothing is written until the run has taken a second.

    Parameters
    ----------
    directory : Path
        The directory of the checkpoint files. It is created on the first write.
    log_message : callable
        A function that shows a message to the user.
    """

    def __init__(self, directory: Path, log_message: Callable[[str], None]) -> None:
        self._directory, self._log_message = directory, log_message
        self._has_checkpoints, self._logged_messages = directory.exists(), set[str]()
        self._start_time = self._last_write_time = time.perf_counter()
        self._pending_records: dict[_StemGetter, list[tuple[int, int, float, Any]]] = {}
        self._replayed_seconds = 0.0

    def read_clock(self) -> float:
        """Return a time in seconds, in which replayed batches count for their original duration."""
        return time.perf_counter() + self._replayed_seconds

    @property
    def is_long_running(self) -> bool:
        """Whether the run has taken long enough for checkpoints to be written."""
        return self.read_clock() - self._start_time >= _MIN_INTERVAL_SECONDS

    def wrap_executor(self, executor: Executor, get_key: Callable[[], str]) -> Executor:
        """Return an executor that replays existing checkpoints, and records all other batches.

        Parameters
        ----------
        executor : Executor
            The executor of one analysis. It runs the tasks that have no checkpoint.
        get_key : callable
            A function that returns the checkpoint key of the analysis. The key is expensive, so
            it is requested only when a file is read or written.
        """
        call_counts = Counter[str]()

        def execute_tasks(tasks: Tasks, start_index: int, context: Context) -> BatchResults:
            signature = repr((tasks.description, tasks.identity, tasks.count, context.seed))
            call_counts[signature] += 1
            call_id = f"{signature} {call_counts[signature]}"
            digest = hashlib.sha256(call_id.encode()).hexdigest()[:16]

            def get_stem() -> str:
                return f"{get_key()}-{digest}"

            for batch, result in self._replay_batches(get_stem, start_index):
                start_index = batch.stop
                yield batch, result
            if start_index < tasks.count:
                yield from self._record_batches(get_stem, executor(tasks, start_index, context))

        return execute_tasks

    def write_pending_batches(self) -> None:
        """Write the pending batches. Those that cannot be written stay pending."""
        try:
            for get_stem, records in list(self._pending_records.items()):
                write_checkpoint(self._get_path(get_stem, records[0][0]), records)
                del self._pending_records[get_stem]
        except OSError as error:
            self.log_message_once(
                f"Checkpoints cannot be written to {self._directory} ({error.strerror})."
            )
        self._last_write_time = time.perf_counter()

    def log_message_once(self, message: str) -> None:
        """Show `message` to the user, unless it has been shown before."""
        if message not in self._logged_messages:
            self._logged_messages.add(message)
            self._log_message(message)

    def log_resume(self) -> None:
        """Report that the run resumes from a checkpoint."""
        self.log_message_once("Resuming from the checkpoints of an earlier run.")

    def _get_path(self, get_stem: _StemGetter, start_index: int) -> Path:
        return self._directory / f"{get_stem()}-{start_index}.zip"

    def _replay_batches(self, get_stem: _StemGetter, next_index: int) -> BatchResults:
        while self._has_checkpoints and (
            records := read_checkpoint(self._get_path(get_stem, next_index))
        ):
            self.log_resume()
            for start_index, next_index, seconds, result in records:
                self._replayed_seconds += seconds
                yield range(start_index, next_index), result

    def _record_batches(self, get_stem: _StemGetter, batches: BatchResults) -> BatchResults:
        previous_time = time.perf_counter()
        with closing(batches):
            for batch, result in batches:
                now = time.perf_counter()
                record = batch.start, batch.stop, now - previous_time, result
                self._pending_records.setdefault(get_stem, []).append(record)
                interval = max(_MIN_INTERVAL_SECONDS, _INTERVAL_FRACTION * (now - self._start_time))
                if now - self._last_write_time >= min(interval, _MAX_INTERVAL_SECONDS):
                    self.write_pending_batches()
                previous_time = now
                yield batch, result
