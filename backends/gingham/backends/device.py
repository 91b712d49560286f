"""The device interface: array namespace, transfers and batching."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from gingham.backends.types import Array, ArrayNamespace


class DeviceError(RuntimeError):
    """The device is unavailable or has too little memory. The message suggests a fix."""


class Device(Protocol):
    """A CPU or GPU on which arrays are stored and batches are run.

    Attributes
    ----------
    name : str
        The backend's name in a spec, "numpy" or "cupy".
    device : str
        A description of the hardware.
    is_gpu : bool
        Whether device arrays are in GPU memory.
    thread_count : int
        The approximate number of tasks that run in parallel.
    xp : ArrayNamespace
        The `numpy` or `cupy` module.
    """

    name: str
    device: str
    is_gpu: bool
    thread_count: int
    xp: ArrayNamespace

    def apply_settings(self) -> AbstractContextManager[object]:
        """Return a context manager that applies the backend's settings during an analysis."""

    def to_device(self, array: Array) -> Array:
        """Transfer `array` to the device, without a copy if it is already there."""

    def to_host(self, array: Array) -> Array:
        """Transfer the device array `array` to the host, as a NumPy array."""

    def map_batches[T](
        self,
        function: Callable[[range], T],
        task_count: int,
        bytes_per_task: int,
        *,
        ramp_up: bool = False,
        concurrent: bool = True,
    ) -> Iterator[T]:
        """Call `function` on batches of `range(task_count)` that fit in the device's memory.

        Parameters
        ----------
        function : callable
            Processes one range of task indices.
        task_count : int
            Number of tasks.
        bytes_per_task : int
            Estimated peak memory of one task.
        ramp_up : bool
            Start with small batches, for a caller that may stop early.
        concurrent : bool
            Allow `function` to run in several threads at once.

        Yields
        ------
        T
            The result of each batch, in task order.
        """

    def run_in_background[T](
        self, function: Callable[[], T], element_count: int
    ) -> Callable[[], T]:
        """Start `function`, in a background thread if its input is large enough to benefit.

        Parameters
        ----------
        function : callable
            The computation to start.
        element_count : int
            Number of array elements that `function` processes.

        Returns
        -------
        callable
            Blocks until `function` has finished, and returns its result.
        """
