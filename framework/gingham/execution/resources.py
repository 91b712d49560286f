"""Memory estimates, and opening a backend within the memory budget."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from gingham.backends import Backend
from gingham.backends.resources import get_memory_limit
from gingham.data.device import is_on_device
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.interfaces import BackendChoice
from gingham.registry import resolve_method

_BASELINE_BYTES = 320_000_000  # The interpreter, the libraries, and the compilation of a kernel.
_BYTES_PER_NAME = 150
_MIN_BATCH_BYTES = 10**6
_DEFAULT_MEMORY_FRACTION = 0.9


class MemoryEstimate(NamedTuple):
    """An estimate of the host memory that a job needs.

    Attributes
    ----------
    resident_bytes : int
        The memory that stays allocated from the start of the job to its end.
    working_bytes : int
        The additional memory of the largest unit of work that cannot be split.
    """

    resident_bytes: int = 0
    working_bytes: int = 0

    @property
    def total_bytes(self) -> int:
        """The peak memory in bytes, including the interpreter and libraries."""
        return _BASELINE_BYTES + self.resident_bytes + self.working_bytes


@dataclass(frozen=True)
class ResourceRequest:
    """Everything that determines the backend of an analysis, in the client or on a worker.

    Attributes
    ----------
    choice : BackendChoice
        The backend settings of the spec.
    element_count : int
        The number of stored elements of the matrix.
    search_count : int
        The number of searches, including those of null replicates.
    memory_estimate : MemoryEstimate
    cpu_only_name : str or None
        The name of a method or search that has no GPU implementation, if there is one.
    """

    choice: BackendChoice
    element_count: int
    search_count: int
    memory_estimate: MemoryEstimate
    cpu_only_name: str | None

    def open_backend(self, notes: list[str]) -> Backend:
        """Open the backend, and limit its batches to the remaining memory budget.

        Parameters
        ----------
        notes : list of str
            A note is appended if the analysis falls back from the GPU to the CPU.

        Raises
        ------
        GinghamError
            If the estimate exceeds the budget.
        """
        batch_bytes = (
            _get_memory_budget(self.choice)
            - self.memory_estimate.total_bytes
            + self.memory_estimate.working_bytes
        )
        choice = self.choice.model_copy(update={"memory": max(_MIN_BATCH_BYTES, batch_bytes)})
        backend = choice.open(self.element_count, self.search_count)
        if backend.is_gpu and (name := self.cpu_only_name):
            notes.append(f"{name} has no GPU path, so this analysis ran on the CPU.")
            backend = to_cpu_choice(choice).open(self.element_count, self.search_count)
        # With a GPU, the host processes the full matrix only to set up a null model.
        uses_host = self.search_count > 1 or not backend.is_gpu
        check_memory(
            self.choice,
            self.memory_estimate
            if uses_host
            else MemoryEstimate(self.memory_estimate.resident_bytes),
        )
        return backend


def merge_requests(requests: list[ResourceRequest]) -> ResourceRequest:
    """Return one request that covers several searches that run sequentially."""
    cpu_only_name = next(filter(None, (request.cpu_only_name for request in requests)), None)
    max_request = max(requests, key=lambda request: request.memory_estimate.total_bytes)
    return replace(max_request, cpu_only_name=cpu_only_name)


def count_host_bytes(*matrices: Matrix) -> int:
    """Return the host memory of the values and names of `matrices`. Shared arrays count once."""
    arrays = [matrix.device_data for matrix in matrices if not is_on_device(matrix.device_values)]
    arrays += [matrix.values.indices for matrix in matrices if matrix.is_sparse]
    name_count = sum(map(sum, {matrix.shape for matrix in matrices}))
    bytes_by_address = {array.ctypes.data: array.nbytes for array in arrays}
    return sum(bytes_by_address.values()) + _BYTES_PER_NAME * name_count


def to_cpu_choice(choice: BackendChoice) -> BackendChoice:
    """Return the `numpy` backend choice with the thread and memory limits of `choice`."""
    return resolve_method(BackendChoice, "numpy", threads=choice.threads, memory=choice.memory)


def check_memory(choice: BackendChoice, estimate: MemoryEstimate) -> None:
    """Raise `GinghamError` if `estimate` exceeds the memory budget of `choice`."""
    if estimate.total_bytes > (budget := _get_memory_budget(choice)):
        limit_phrase = "the budget is" if choice.memory else "this machine provides"
        fix = "raise backend.memory" if choice.memory else "use a larger machine"
        raise GinghamError(
            f"the job needs about {format_bytes(estimate.total_bytes)} of memory, but "
            f"{limit_phrase} {format_bytes(budget)}; {fix}, or use fewer rows or columns"
        )


def _get_memory_budget(choice: BackendChoice) -> int:
    return choice.memory or int(_DEFAULT_MEMORY_FRACTION * get_memory_limit())


def format_bytes(byte_count: int) -> str:
    """Format `byte_count` in MB, or in GB from 10 GB on."""
    return f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e10 else f"{byte_count / 1e6:,.0f} MB"
