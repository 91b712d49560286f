"""The CPU implementation of `Backend`."""

import platform
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

import numba
import numpy as np

from gingham.backends.batching import split_into_batches
from gingham.backends.numpy.binary import NumpyBinary
from gingham.backends.numpy.dense import NumpyDense
from gingham.backends.numpy.sparse import NumpySparse
from gingham.backends.numpy.supervised import NumpySupervised
from gingham.backends.numpy.threads import is_worker_thread, map_in_order, start_thread
from gingham.backends.primitives.binary import BinaryPrimitives
from gingham.backends.primitives.sparse import SparsePrimitives
from gingham.backends.primitives.supervised import SupervisedPrimitives
from gingham.backends.protocol import Backend
from gingham.backends.resources import count_usable_cpus, get_memory_limit
from gingham.backends.thread_pools import limit_blas_threads
from gingham.backends.types import Array, ArrayNamespace

# Larger tasks run sequentially, so that their nested batches can use the threads.
_MAX_CONCURRENT_TASK_BYTES = 192 << 20
_MIN_BACKGROUND_ELEMENTS = 50_000


class NumpyBackend(NumpyDense, Backend):
    """The backend that runs on the CPU, with NumPy and numba.

    Parameters
    ----------
    threads : int, optional
        Number of threads. The default is the number of usable CPUs.
    batch_bytes : int
        Maximum memory of one thread's batch. Batches nest, so it is also limited to 1/8 of each
        thread's fraction of `memory`.
    memory : int, optional
        Memory budget of all concurrent batches, in bytes. The default is the process's limit.
    """

    name = "numpy"
    is_gpu = False
    xp: ArrayNamespace = np

    def __init__(
        self, threads: int | None = None, batch_bytes: int = 40 << 20, memory: int | None = None
    ) -> None:
        self.thread_count: int = threads or min(numba.config.NUMBA_NUM_THREADS, count_usable_cpus())
        self._memory_budget = memory or get_memory_limit()
        self.batch_bytes = min(batch_bytes, self._memory_budget // (8 * self.thread_count))
        self.binary: BinaryPrimitives = NumpyBinary(self.thread_count)
        self.supervised: SupervisedPrimitives = NumpySupervised()
        self.sparse: SparsePrimitives | None = NumpySparse()
        self.device = f"{platform.machine()} CPU, threads: {self.thread_count}"
        # numba imports SciPy when it runs its first kernel, which can deadlock with imports in
        # other threads. Run one kernel now.
        self.compute_z_scores(np.zeros((1, 1, 2), np.float32), axis=2)

    def apply_settings(self) -> AbstractContextManager[object]:
        return limit_blas_threads(self.thread_count)

    def to_device(self, array: Array) -> Array:
        return np.asarray(array)

    def to_host(self, array: Array) -> Array:
        return np.asarray(array)

    def map_batches[T](
        self,
        function: Callable[[range], T],
        task_count: int,
        bytes_per_task: int,
        *,
        ramp_up: bool = False,
        concurrent: bool = True,
    ) -> Iterator[T]:
        is_concurrent = (
            concurrent and bytes_per_task <= _MAX_CONCURRENT_TASK_BYTES and not is_worker_thread()
        )
        max_tasks_in_memory = 3 * self._memory_budget // (4 * bytes_per_task)
        thread_count = (
            min(task_count, self.thread_count, max_tasks_in_memory) if is_concurrent else 1
        )
        max_size = max(1, self.batch_bytes // bytes_per_task)
        growth_factor = 0.25 if ramp_up else None
        if thread_count <= 1:
            return map(function, split_into_batches(task_count, max_size, growth_factor))
        # Create several batches per thread, because their durations differ.
        max_size = min(max_size, -(-task_count // (3 * thread_count)))
        return map_in_order(
            function, split_into_batches(task_count, max_size, growth_factor), thread_count
        )

    def run_in_background[T](
        self, function: Callable[[], T], element_count: int
    ) -> Callable[[], T]:
        if self.thread_count == 1 or is_worker_thread() or element_count < _MIN_BACKGROUND_ELEMENTS:
            result = function()
            return lambda: result
        return start_thread(function).result
