"""Limits on the BLAS and OpenMP thread pools during an analysis."""

import sys
from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

# Importing either module loads another thread pool.
_MODULES_WITH_THREAD_POOLS = "scipy.linalg", "sklearn"


def limit_blas_threads(openmp_threads: int = 1) -> AbstractContextManager[object]:
    """Limit BLAS to one thread and OpenMP to `openmp_threads`, and return the context manager.

    BLAS threads would compete with the backend's threads, and their number changes the rounding of
    sums.
    """
    limits = {"blas": 1, "openmp": openmp_threads}
    limiter: AbstractContextManager[object] = _get_controller().limit(limits=limits)
    return limiter


def limit_openmp_threads() -> AbstractContextManager[object]:
    """Limit OpenMP to one thread in the calling thread only, and return the context manager."""
    pools = _get_controller().select(user_api="openmp")
    limiter: AbstractContextManager[object] = pools.limit(limits=1)
    return limiter


def _get_controller() -> ThreadpoolController:
    return _create_controller(tuple(name in sys.modules for name in _MODULES_WITH_THREAD_POOLS))


@cache
def _create_controller(import_state: tuple[bool, ...]) -> ThreadpoolController:
    """Scan the loaded libraries once per `import_state`, which serves only as the cache key."""
    return ThreadpoolController()
