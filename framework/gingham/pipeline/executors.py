"""Selection of the executors of a run: this process, or a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import NamedTuple

from gingham.errors import GinghamError
from gingham.execution.progress import log_message
from gingham.execution.scheduler import is_scheduler_file
from gingham.inputs.settings import is_file
from gingham.pipeline.planner import Job
from gingham.specs.models import RunSpec
from gingham.tasks.context import Executor, execute_in_process


class Executors(NamedTuple):
    """The executors of one run.

    Attributes
    ----------
    by_analysis : dict of str to Executor
        The executor of each analysis, by name.
    worker_backends : dict of str to (str, str)
        The backend name and device name of each worker that has finished a batch, by address.
        It is updated during the run, and stays empty without a cluster.
    """

    by_analysis: dict[str, Executor]
    worker_backends: dict[str, tuple[str, str]]


@contextmanager
def open_executors(spec: RunSpec, jobs: dict[str, Job]) -> Iterator[Executors]:
    """Yield the executors for `jobs`, after checking the workers if `spec` has a scheduler.

    Raises
    ------
    GinghamError
        If the scheduler is unreachable, or a worker lacks the code, the memory or the device.
    """
    if (scheduler := spec.scheduler) is None:
        yield Executors(dict.fromkeys(jobs, execute_in_process), {})
        return
    if find_spec("distributed") is None:
        raise GinghamError(
            'scheduler: Dask is not installed; install gingham\'s extra (pip install ".[dask]")'
        )
    if is_scheduler_file(scheduler) and not is_file(scheduler):
        raise GinghamError(f"scheduler: there is no file {scheduler}; start the scheduler first")
    from gingham.execution.dask.executor import DaskExecutor, open_worker_pool

    with open_worker_pool(scheduler) as pool:
        executors = {
            name: DaskExecutor(pool, job.methods, job.resource_request)
            for name, job in jobs.items()
        }
        for executor in executors.values():
            executor.check_workers()
        if not pool.get_thread_counts():
            log_message("The cluster has no running worker, so none was checked.")
        yield Executors(dict(executors), pool.worker_backends)
