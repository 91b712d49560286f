"""Concurrent execution of batches.

Python threads over GIL-free kernels keep an entire task in one core's cache. Unlike numba's thread
pools, they are fork-safe and can be entered from several threads.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from gingham.backends.thread_pools import limit_openmp_threads

_thread_state = threading.local()


def is_worker_thread() -> bool:
    """Return whether the calling thread is a worker of `map_in_order`."""
    return getattr(_thread_state, "is_worker", False)


def _initialize_worker() -> None:
    _thread_state.is_worker = True
    # The limit is never restored, so it applies until the thread exits.
    limit_openmp_threads()


def start_thread[T](function: Callable[[], T]) -> Future[T]:
    """Run `function` in a new thread, and return its future."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(function)
    pool.shutdown(wait=False)
    return future


def map_in_order[T](
    function: Callable[[range], T], batches: Iterable[range], thread_count: int
) -> Iterator[T]:
    """Call `function` on each of `batches` in `thread_count` threads, and yield results in order.

    At most `2 * thread_count + 1` batches are pending, which bounds the memory and lets the caller
    stop at any time.
    """
    pool = ThreadPoolExecutor(thread_count, initializer=_initialize_worker)
    pending: deque[Future[T]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(function, batch))
            if len(pending) > 2 * thread_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
