"""The `auto`, `numpy` and `cupy` backends. Each imports its library only when it is opened."""

from contextlib import suppress

from pydantic import Field

from gingham import GinghamError
from gingham.backends import Backend, DeviceError
from gingham.interfaces import BackendChoice, MemorySize

# An estimate of one second of CPU work, which is also the time that CUDA takes to start.
_MIN_ELEMENTS_FOR_GPU = 20_000_000


class Numpy(BackendChoice):
    """The factory of `NumpyBackend`."""

    name = "numpy"
    summary = "The CPU, with NumPy and numba."

    batch_megabytes: float = Field(
        40, gt=0, description="Maximum memory of one thread's batch, in megabytes."
    )

    def open(self, cells: int, searches: int) -> Backend:
        from gingham.backends.numpy import NumpyBackend

        return NumpyBackend(self.threads, int(self.batch_megabytes * 2**20), self.memory)


class _GpuFactoryBase(BackendChoice):
    runs_on_gpu = True

    device_memory: MemorySize | None = Field(
        None, description="GPU memory budget, such as 20GB. Defaults to the free GPU memory."
    )


class Cupy(_GpuFactoryBase):
    """The factory of `CupyBackend`, which raises `GinghamError` if the GPU cannot run the job."""

    name = "cupy"
    summary = "An NVIDIA GPU, with CuPy."

    def open(self, cells: int, searches: int) -> Backend:
        from gingham.backends.cupy import CupyBackend

        try:
            return CupyBackend.from_current_device(cells, searches, self.device_memory)
        except DeviceError as error:
            raise GinghamError(f"backend cupy: {error}, or use the numpy backend") from None


class Auto(_GpuFactoryBase):
    """A factory that tries the GPU for a large job, and falls back to the CPU."""

    name = "auto"
    summary = "The GPU if one is usable and the job is large enough to benefit, else the CPU."

    def open(self, cells: int, searches: int) -> Backend:
        if cells * searches >= _MIN_ELEMENTS_FOR_GPU:
            with suppress(GinghamError):
                return Cupy(device_memory=self.device_memory).open(cells, searches)
        return Numpy(threads=self.threads, memory=self.memory).open(cells, searches)
