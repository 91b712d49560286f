"""The client side of a Dask run: the assignment of task batches to workers.

Dask transfers the data, detects dead workers and reports finished futures. Placement and retries
stay here, because Dask's own do not suit a large payload that all tasks share:

- Dask schedules a task on a worker that already has its data, so a worker that joins late stays
  idle. It also runs one task per thread, whereas one batch uses all threads of a worker. Each batch
  is therefore pinned to an idle worker.
- Dask's active memory manager drops the replicas of broadcast data between stages. Each worker
  therefore receives a copy under its own key.
- Dask cancels, and does not retry, a task whose scattered data died with a worker, and it leaves a
  task queued on a paused worker. Both kinds of batch are therefore resubmitted.

Only standard library functions are submitted, so the scheduler does not need gingham.
"""

from __future__ import annotations

import math
import operator
import pickle
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from distributed import Client, Future, KilledWorker, wait

from gingham.errors import GinghamError, format_exception, format_value
from gingham.execution.dask.worker import (
    Payload,
    Requirements,
    TaskRequest,
    TaskResponse,
    WorkerSession,
    serialize_request,
)
from gingham.execution.resources import ResourceRequest
from gingham.execution.scheduler import is_scheduler_file
from gingham.interfaces import Context, Method
from gingham.tasks.context import BatchResults, Tasks

_TARGET_BATCH_SECONDS = 1.0  # The round trip of a batch takes about 1% of this.
_MIN_BATCH_FRACTION = 0.1  # Of the target size. The round trip would dominate a smaller batch.
_MAX_GROWTH_FACTOR = 4
_MAX_WORKER_DEATHS = 3
_POLL_INTERVAL_SECONDS = 0.25
_TIMEOUT_SECONDS = 10


class DaskExecutor:
    """The `Executor` that runs the tasks of one analysis on a cluster.

    Parameters
    ----------
    pool : WorkerPool
    methods : list of Method
        All methods of the analysis. Each worker must have their code.
    resource_request : ResourceRequest
        The request from which each worker opens its backend.
    """

    def __init__(
        self, pool: WorkerPool, methods: list[Method], resource_request: ResourceRequest
    ) -> None:
        self._pool, self._methods, self._resource_request = pool, methods, resource_request
        self._requirements = Requirements.from_methods(methods)

    def check_workers(self) -> None:
        """Raise `GinghamError` if a running worker lacks the code, the memory or the device."""
        pool, payload = (
            self._pool,
            self._serialize_tasks(Tasks("", lambda context: len, 0, 1), seed=0),
        )
        futures = {
            address: future
            for address in pool.get_thread_counts()
            if (future := pool.submit_batch(address, payload, range(0)))
        }
        while futures.keys() & pool.get_thread_counts().keys():
            for address, _ in pool.wait_for_responses(futures):
                del futures[address]

    def __call__(self, tasks: Tasks, start_index: int, context: Context) -> BatchResults:
        """Yield the batches from `start_index` on in order, with at most one running per worker."""
        pool, payload = self._pool, self._serialize_tasks(tasks, context.seed)
        sizer = _BatchSizer(tasks, start_index)
        futures: dict[str, Future[bytes]] = {}  # By worker address.
        batches: dict[str, range] = {}  # By worker address.
        death_counts: dict[range, int] = {}  # For each batch that was created but has no result.
        results: dict[int, tuple[range, Any]] = {}  # By start index.
        had_workers = True
        try:
            while start_index < tasks.count:
                thread_counts = pool.get_thread_counts()
                if had_workers and not thread_counts:
                    context.log_message(
                        "No worker is connected, or all are paused for lack of memory; waiting."
                    )
                had_workers = bool(thread_counts)

                # The batch of a dead or paused worker counts as unassigned. If a paused worker
                # still finishes it, the first of the two equal results is used.
                assigned = {batches[address] for address in futures if address in thread_counts}
                for address in [address for address in thread_counts if address not in futures]:
                    unassigned = (batch for batch in death_counts if batch not in assigned)
                    batch = next(unassigned, None) or sizer.create_batch(
                        thread_counts[address], len(thread_counts)
                    )
                    if not batch:
                        break
                    death_counts.setdefault(batch, 0)
                    if future := pool.submit_batch(address, payload, batch):
                        futures[address], batches[address] = future, batch
                        assigned.add(batch)

                for address, response in pool.wait_for_responses(futures):
                    del futures[address]
                    batch = batches.pop(address)
                    if response is None:
                        _record_death(death_counts, batch)
                        continue
                    pool.worker_backends[address] = response.backend_name, response.device_name
                    if death_counts.pop(batch, None) is not None:
                        sizer.record_duration(batch, response.seconds)
                        results |= {result[0].start: result for result in response.batches}

                while result := results.pop(start_index, None):
                    start_index = result[0].stop
                    yield result
        finally:
            for future in futures.values():
                future.release()

    def _serialize_tasks(self, tasks: Tasks, seed: int) -> Payload:
        request = TaskRequest(tasks, self._resource_request, seed, self._methods)
        return serialize_request(self._requirements, request)


def _record_death(death_counts: dict[range, int], batch: range) -> None:
    if batch in death_counts:
        death_counts[batch] += 1
        if death_counts[batch] >= _MAX_WORKER_DEATHS:
            raise GinghamError(
                f"{_MAX_WORKER_DEATHS} workers died on the same batch of tasks, most likely for "
                "lack of memory; check their logs, and raise their memory limit"
            )


class _BatchSizer:
    """A splitter of tasks into consecutive batches that take about `_TARGET_BATCH_SECONDS`."""

    def __init__(self, tasks: Tasks, start_index: int) -> None:
        self._tasks, self._next_index, self._target_size = tasks, start_index, 1.0
        self._task_count = tasks.count - start_index

    def create_batch(self, thread_count: int, worker_count: int) -> range:
        """Return the indices of the next batch, which is empty if no tasks remain."""
        tasks, start = self._tasks, self._next_index
        # Batches shrink toward the end, so that all workers finish together.
        size = min(self._target_size, (tasks.count - start) / (2 * worker_count))
        if tasks.gradual:  # Limit the work that is wasted if the caller stops early.
            size = min(size, start / (2 * worker_count))
        size = max(size, _MIN_BATCH_FRACTION * self._target_size)
        # A multiple of `step` keeps all threads of the worker busy.
        step = min(thread_count, math.ceil(self._task_count / worker_count))
        step = step if tasks.concurrent else 1
        self._next_index = min(tasks.count, start + step * max(1, int(size / step)))
        return range(start, self._next_index)

    def record_duration(self, batch: range, seconds: float) -> None:
        ideal_size = len(batch) * _TARGET_BATCH_SECONDS / max(seconds, 1e-6)
        self._target_size = min(ideal_size, _MAX_GROWTH_FACTOR * max(self._target_size, len(batch)))


class _RemoteSession(NamedTuple):
    """The futures that keep a `WorkerSession` and its buffers in the memory of one worker."""

    payload: Payload
    buffer_futures: dict[str, Future[Any]]
    future: Future[WorkerSession]


class WorkerPool:
    """The workers of a cluster, and the data that one run has sent to each.

    Attributes
    ----------
    worker_backends : dict of str to (str, str)
        The backend name and device name of each worker that has finished a batch, by address.
    """

    def __init__(self, client: Any) -> None:
        self._client, self._poll_time = client, -math.inf
        self._thread_counts: dict[str, int] = {}
        self._sessions: dict[str, _RemoteSession] = {}
        self.worker_backends: dict[str, tuple[str, str]] = {}

    def get_thread_counts(self) -> dict[str, int]:
        """Return the thread count of each worker that can start a task, by address."""
        # No future completes when a worker joins or pauses, so the scheduler must be polled.
        if time.monotonic() - self._poll_time > _POLL_INTERVAL_SECONDS:
            self._thread_counts, self._poll_time = self._poll_workers(), time.monotonic()
            for address in self._sessions.keys() - self._thread_counts.keys():
                del self._sessions[address]
        return self._thread_counts

    def submit_batch(self, address: str, payload: Payload, batch: range) -> Future[bytes] | None:
        """Submit `batch` to one worker, and return its future, or None if the worker is lost."""
        try:
            session = self._sessions.get(address)
            if session is None or session.payload is not payload:
                session = self._sessions[address] = self._create_session(address, payload)
            return self._submit_to_worker(
                address, operator.call, session.future, batch.start, batch.stop
            )
        except (OSError, KeyError, CancelledError):
            self._discard_worker(address)
            return None

    def wait_for_responses(
        self, futures: dict[str, Future[bytes]]
    ) -> list[tuple[str, TaskResponse | None]]:
        """Wait until a future is done, but no longer than the poll interval.

        Parameters
        ----------
        futures : dict of str to Future
            Futures from `submit_batch`, by worker address.

        Returns
        -------
        list of (str, TaskResponse or None)
            The address and response of each finished future. The response of a dead worker is
            None, and an error in a response is raised.
        """
        self._wait_for_first_future(futures.values())
        return [
            (address, self._read_response(address, future))
            for address, future in futures.items()
            if future.done()
        ]

    def release_data(self) -> None:
        """Let Dask free everything that this run has sent to the workers."""
        self._sessions.clear()

    def _wait_for_first_future(self, futures: Collection[Future[bytes]]) -> None:
        if not futures:
            time.sleep(_POLL_INTERVAL_SECONDS)
            return
        # `as_completed` has only an overall deadline, so it would not wake up for the next poll.
        with self._client.as_current(), suppress(TimeoutError, CancelledError):
            wait(list(futures), _POLL_INTERVAL_SECONDS, return_when="FIRST_COMPLETED")

    def _poll_workers(self) -> dict[str, int]:
        with suppress(OSError, CancelledError):
            if self._client.status == "running":
                workers = self._client.scheduler_info(n_workers=-1)["workers"]
                return {
                    address: worker["nthreads"]
                    for address, worker in workers.items()
                    if worker["status"] == "running"
                }
        raise GinghamError(
            "the connection to the Dask scheduler was lost; restart it, and repeat the run"
        )

    def _create_session(self, address: str, payload: Payload) -> _RemoteSession:
        # `scatter` transfers data again even if its hash matches, so skip what the worker has.
        previous_session = self._sessions.get(address)
        futures = dict(previous_session.buffer_futures) if previous_session else {}
        if buffers := {token: buffer for token, buffer in payload if token not in futures}:
            scattered = self._client.scatter([*buffers.values()], [address], hash=False, timeout=1)
            futures |= zip(buffers, scattered, strict=True)
        session_class = self._submit_to_worker(address, pickle.loads, pickle.dumps(WorkerSession))
        arguments = [futures[token] for token, _ in payload]
        future = self._submit_to_worker(address, operator.call, session_class, *arguments)
        return _RemoteSession(payload, {token: futures[token] for token, _ in payload}, future)

    def _submit_to_worker(
        self, address: str, function: Callable[..., Any], *arguments: object
    ) -> Any:
        return self._client.submit(function, *arguments, workers=[address], pure=False)

    def _read_response(self, address: str, future: Future[bytes]) -> TaskResponse | None:
        try:
            response: TaskResponse = pickle.loads(future.result(_TIMEOUT_SECONDS))
        except (OSError, CancelledError, KilledWorker):
            self._discard_worker(address)
            return None
        except (ImportError, AttributeError) as error:
            raise GinghamError(
                f"the worker {address} lacks this version of gingham ({format_exception(error)}); "
                "install it there, and restart the worker"
            ) from None
        finally:
            future.release()  # A `wait` that timed out leaves it in a reference cycle.
        if response.error is not None:
            raise response.error
        return response

    def _discard_worker(self, address: str) -> None:
        self._sessions.pop(address, None)
        self._poll_time = -math.inf


@contextmanager
def open_worker_pool(scheduler: str | Client) -> Iterator[WorkerPool]:
    """Connect to an address or a scheduler file, or use a client and leave it open."""
    with ExitStack() as stack:
        if isinstance(scheduler, str):
            scheduler = stack.enter_context(_connect_client(scheduler))
        pool = WorkerPool(scheduler)
        stack.callback(pool.release_data)
        yield pool


def _connect_client(scheduler: str) -> Any:
    location = {"scheduler_file" if is_scheduler_file(scheduler) else "address": scheduler}
    create_client: Callable[..., Any] = Client
    try:
        return create_client(**location, timeout=_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise GinghamError(
            f"scheduler: no Dask scheduler responds at {format_value(scheduler)} "
            f"({format_exception(error)}); start one with dask scheduler, and pass the address "
            "that it prints"
        ) from None
