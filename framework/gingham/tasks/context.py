"""The context of a running method, and the description of tasks that it distributes."""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gingham.backends import ArrayNamespace, Backend

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]
"""A progress reporter, used as `with progress(description, total) as advance: advance(steps)`."""


@contextmanager
def ignore_progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Implement `Progress` without displaying anything."""
    yield lambda steps: None


def create_seeded_rng(seed: int, purpose: str) -> np.random.Generator:
    """Create a random number generator that depends only on `seed` and `purpose`.

    Parameters
    ----------
    seed : int
        The seed of the run.
    purpose : str
        The name of the stream. Different names yield independent streams.

    Returns
    -------
    numpy.random.Generator
        A new generator.
    """
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


BatchFunction = Callable[[range], Any]
"""A function that runs the tasks with the given indices.

It returns host arrays, numbers, strings or None, or arbitrarily nested lists of those. A tuple may
be deserialized as a list.
"""


BatchResults = Generator[tuple[range, Any], None, None]
"""Consecutive ranges of task indices, each with the result of the `BatchFunction` for it."""


@dataclass(frozen=True)
class Tasks:
    """Independent, indexed tasks for `Context.spread` to run.

    The result of a task must not depend on how the tasks are divided into batches.

    Attributes
    ----------
    description : str
        The label of the progress bar.
    prepare : callable
        A function from a `Context` to the `BatchFunction` that runs a range of tasks. It is
        pickled, and called once in each participating process. It must therefore capture no
        backend or device array, and use the backend of the context that it receives.
    count : int
        The number of tasks.
    bytes_each : int
        The memory needed per task, which limits the batch size.
    identity : str, default=""
        A key that distinguishes these tasks from others with the same `description` in the same
        analysis.
    gradual : bool, default=False
        Whether to start with small batches, for a caller that may stop early.
    concurrent : bool, default=True
        Whether several threads may call the batch function concurrently.
    """

    description: str
    prepare: Callable[[Context], BatchFunction]
    count: int
    bytes_each: int
    identity: str = ""
    gradual: bool = False
    concurrent: bool = True

    def run_batches(
        self, batch_function: BatchFunction, indices: range, backend: Backend, *, gradual: bool
    ) -> BatchResults:
        """Run a range of the tasks in this process.

        Parameters
        ----------
        batch_function : BatchFunction
            The result of `prepare`.
        indices : range
            The indices of the tasks to run.
        backend : Backend
            The backend that divides them into batches and provides the threads.
        gradual : bool
            Whether to start with small batches.

        Yields
        ------
        indices : range
            The task indices of a batch, in ascending order.
        result : object
            The result of `batch_function` for them.
        """

        def run_batch(offsets: range) -> tuple[range, Any]:
            batch_indices = indices[offsets.start : offsets.stop]
            return batch_indices, batch_function(batch_indices)

        yield from backend.map_batches(
            run_batch, len(indices), self.bytes_each, ramp_up=gradual, concurrent=self.concurrent
        )


Executor = Callable[[Tasks, int, "Context"], BatchResults]
"""A function that runs tasks, starting from a given task index."""


def execute_in_process(tasks: Tasks, start_index: int, context: Context) -> BatchResults:
    """Run the tasks from `start_index` on in this process, as the default `Executor`."""
    batch_function, indices = (
        tasks.prepare(context.without_reporting()),
        range(start_index, tasks.count),
    )
    return tasks.run_batches(batch_function, indices, context.backend, gradual=tasks.gradual)


@dataclass(frozen=True)
class Context:
    """The services that the framework provides to a running method.

    Attributes
    ----------
    backend : Backend
        The array module, device transfers and numerical primitives.
    seed : int, default=0
        The seed of the run. Use `rng` to derive generators from it.
    progress : Progress
        The progress reporter, used as `with progress(description, total) as advance`.
    notes : list of str
        Sentences to include in the result. A method may append to it.
    details : dict
        JSON values to include in the result. A method may add to it.
    log_message : callable
        A function that shows a message to the user immediately, during a long run.
    executor : Executor
        The function with which `spread` runs tasks. By default they run in this process.
    clock : callable
        A timer in seconds. It includes the time that an interrupted run spent on the
        checkpointed tasks.
    """

    backend: Backend
    seed: int = 0
    progress: Progress = ignore_progress
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    log_message: Callable[[str], None] = lambda text: None
    executor: Executor = execute_in_process
    clock: Callable[[], float] = time.perf_counter

    @property
    def xp(self) -> ArrayNamespace:
        """The array module of the backend: `numpy` or `cupy`."""
        return self.backend.xp

    def rng(self, purpose: str = "search") -> np.random.Generator:
        """Create a random number generator that depends only on `seed` and `purpose`.

        Parameters
        ----------
        purpose : str, default="search"
            The name of the stream. Different names yield independent streams.

        Returns
        -------
        numpy.random.Generator
            A new generator. Each call with the same `purpose` restarts the same stream.
        """
        return create_seeded_rng(self.seed, purpose)

    @contextmanager
    def spread(self, tasks: Tasks) -> Iterator[BatchResults]:
        """Run tasks on threads or cluster workers, or replay them from a checkpoint.

        This is a context manager. It reports progress, and stops the remaining tasks on exit.

        Parameters
        ----------
        tasks : Tasks
            The tasks to run.

        Yields
        ------
        iterator of (range, object)
            The task indices and the result of each batch, in ascending order of the indices.
        """

        def report_progress(batches: BatchResults) -> BatchResults:
            for indices, result in batches:
                advance(len(indices))
                yield indices, result

        with (
            self.progress(tasks.description, tasks.count) as advance,
            closing(self.executor(tasks, 0, self)) as batches,
        ):
            yield report_progress(batches)

    def without_reporting(self) -> Context:
        """Create the context for a nested search, such as that of a null replicate.

        Returns
        -------
        Context
            A context with the same backend and seed. It runs tasks in this process, and its
            progress, notes and details are not reported.
        """
        return Context(self.backend, self.seed)
