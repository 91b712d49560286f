"""The CUDA implementation of `Backend`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Self

from gingham.backends.batching import split_into_batches
from gingham.backends.cupy.binary import CupyBinary
from gingham.backends.cupy.dense import CupyDense
from gingham.backends.cupy.launcher import KernelLauncher
from gingham.backends.cupy.supervised import CupySupervised
from gingham.backends.device import DeviceError
from gingham.backends.primitives.binary import BinaryPrimitives
from gingham.backends.primitives.sparse import SparsePrimitives
from gingham.backends.primitives.supervised import SupervisedPrimitives
from gingham.backends.protocol import Backend
from gingham.backends.thread_pools import limit_blas_threads
from gingham.backends.types import Array, ArrayNamespace

# The matrix and the work buffers of one search.
_BYTES_PER_ELEMENT = 52
# Also includes the tables of a null model and one replicate.
_BYTES_PER_ELEMENT_WITH_TEST = 100
# A small fraction, because batches nest and array operations allocate temporaries.
_BATCH_MEMORY_FRACTION = 1 / 8


class CupyBackend(CupyDense, Backend):
    """The backend that runs on the current CUDA device.

    Parameters
    ----------
    cupy : ArrayNamespace
        The `cupy` module, or a mock of it.
    memory : int, optional
        Budget of device memory, in bytes. The default is the free memory.
    """

    name = "cupy"
    is_gpu = True
    thread_count = 64
    sparse: SparsePrimitives | None = None

    def __init__(self, cupy: ArrayNamespace, memory: int | None = None) -> None:
        self.xp, self._memory_budget = cupy, memory
        properties = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())
        self.device: str = properties["name"].decode()
        self._launcher = KernelLauncher(cupy)
        self.binary: BinaryPrimitives = CupyBinary(cupy, self._launcher)
        self.supervised: SupervisedPrimitives = CupySupervised(cupy, self._launcher)

    @classmethod
    def from_current_device(
        cls, element_count: int, search_count: int = 1, memory: int | None = None
    ) -> Self:
        """Open the current device, and check that it works and has enough memory.

        CuPy can be imported without a device, so the check runs NVRTC and cuBLAS.

        Parameters
        ----------
        element_count : int
            Number of elements in the data matrix.
        search_count : int
            Number of searches. More than one implies a significance test.
        memory : int, optional
            Budget of device memory, in bytes.

        Raises
        ------
        DeviceError
            If CuPy is not installed, no GPU is usable, or the job does not fit in memory.
        """
        try:
            cupy = import_module("cupy")
        except ImportError:
            raise DeviceError(
                "CuPy is not installed; on a machine with an NVIDIA GPU, "
                'install gingham with a CUDA extra (pip install ".[cuda12]" or ".[cuda13]")'
            ) from None
        try:
            backend = cls(cupy, memory)
            backend.shuffle_segments(cupy.zeros(2), cupy.asarray([0, 2], "q"), cupy.zeros(1, "Q"))
            identities = cupy.ones((2, 1, 1)) * cupy.eye(3)
            cupy.linalg.solve(identities, identities @ identities).get()
        except Exception as error:
            # The driver, the runtime and NVRTC have no common exception class.
            cause = " ".join(str(error).split())[:120]
            raise DeviceError(
                f"no usable GPU was found ({cause}); check nvidia-smi and the cuda extra"
            ) from None
        required_bytes = element_count * (
            _BYTES_PER_ELEMENT_WITH_TEST if search_count > 1 else _BYTES_PER_ELEMENT
        )
        if required_bytes > (free_bytes := backend._get_free_bytes()):
            raise DeviceError(
                f"the job needs about {required_bytes / 2**30:.1f} GiB and {backend.device} has "
                f"{free_bytes / 2**30:.1f} GiB free{' within the budget' * bool(memory)}; "
                "reduce the number of rows or columns"
            )
        return backend

    @contextmanager
    def apply_settings(self) -> Iterator[None]:
        try:
            with limit_blas_threads():
                yield
        finally:
            self.xp.get_default_memory_pool().free_all_blocks()

    def to_device(self, array: Array) -> Array:
        return self.xp.asarray(array, order="C")

    def to_host(self, array: Array) -> Array:
        return self.xp.asnumpy(array)

    def map_batches[T](
        self,
        function: Callable[[range], T],
        task_count: int,
        bytes_per_task: int,
        *,
        ramp_up: bool = False,
        concurrent: bool = True,
    ) -> Iterator[T]:
        max_size = int(self._get_free_bytes() * _BATCH_MEMORY_FRACTION) // bytes_per_task
        # A small batch takes nearly as long as a large one, so the growth factor is large.
        return map(function, split_into_batches(task_count, max_size, 3 if ramp_up else None))

    def run_in_background[T](
        self, function: Callable[[], T], element_count: int
    ) -> Callable[[], T]:
        result = function()
        return lambda: result

    def _get_free_bytes(self) -> int:
        unallocated_bytes: int = self.xp.cuda.runtime.memGetInfo()[0]
        pool = self.xp.get_default_memory_pool()
        free_bytes: int = unallocated_bytes + pool.free_bytes()
        return (
            free_bytes
            if self._memory_budget is None
            else min(free_bytes, self._memory_budget - int(pool.used_bytes()))
        )
