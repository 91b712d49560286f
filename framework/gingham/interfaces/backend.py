"""The interface of backend factories."""

from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Self

from pydantic import ByteSize, Field, ValidationError, WrapValidator

from gingham.backends import Backend
from gingham.errors import format_value
from gingham.interfaces.method import Method


def _validate_memory_size(raw_value: object, parse_size: Callable[[object], int]) -> int:
    """Parse a size, rejecting percentages and sizes below 1 MB, which probably lack a unit."""
    with suppress(ValidationError):
        if "%" not in str(raw_value) and (size := parse_size(raw_value)) >= 10**6:
            return size
    raise ValueError(
        f"{format_value(raw_value)} is not a memory size; pass a number with a unit, such as 8GB"
    )


MemorySize = Annotated[ByteSize, WrapValidator(_validate_memory_size)]
"""The type of a pydantic field for a memory size of at least 1 MB, such as "8GB"."""


class BackendChoice(Method):
    """A factory of backends, which the `backend` argument or spec key selects.

    A subclass implements `open`. List it in the hook `gingham_backends`.

    Parameters
    ----------
    threads : int or None, default=None
        The number of CPU threads. It defaults to NUMBA_NUM_THREADS, or else to the number of CPUs
        available to the process.
    memory : str, int or None, default=None
        The host memory limit, such as "8GB". It defaults to 90% of the available memory.
    """

    kind = "backend"
    default_name = "auto"

    threads: int | None = Field(
        default=None,
        ge=1,
        le=4096,
        description="Number of CPU threads. Defaults to NUMBA_NUM_THREADS, or else to the number "
        "of CPUs available to the process.",
    )
    memory: MemorySize | None = Field(
        default=None,
        description="Host memory limit, such as 8GB. Defaults to 90% of the memory available to "
        "the process.",
    )

    def apply_limits(self, max_threads: int, max_memory: int | None) -> Self:
        """Return a copy that also respects the resource limits of a cluster worker.

        Parameters
        ----------
        max_threads : int
            The worker's thread count.
        max_memory : int or None
            The worker's memory limit in bytes, or None if it has no limit.

        Returns
        -------
        Self
            A copy whose `threads` and `memory` do not exceed these limits.
        """
        memory = min(filter(None, (self.memory, max_memory)), default=None)
        limits = {"threads": min(max_threads, self.threads or max_threads), "memory": memory}
        return self.model_copy(update=limits)

    @abstractmethod
    def open(self, cells: int, searches: int) -> Backend:
        """Create the backend for a job of a given size.

        Parameters
        ----------
        cells : int
            The number of elements in the matrix.
        searches : int
            The number of times that the matrix or a replicate of it will be searched.

        Returns
        -------
        Backend
            The backend that runs the job.
        """
