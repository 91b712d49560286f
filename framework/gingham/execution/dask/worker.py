"""The worker side of a Dask run, and the format of the requests that a worker receives."""

from __future__ import annotations

import pickle
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from dask.tokenize import tokenize
from distributed import get_worker
from numpy.typing import NDArray

from gingham.backends import Backend
from gingham.errors import GinghamError, format_exception
from gingham.execution.resources import ResourceRequest, format_bytes
from gingham.interfaces import Context, Method
from gingham.registry import get_catalog
from gingham.registry.error_attribution import attribute_plugin_errors
from gingham.registry.fingerprints import compute_fingerprints
from gingham.tasks.context import BatchFunction, Tasks

type Payload = list[tuple[str, NDArray[np.uint8]]]
"""The arguments of a `WorkerSession` as byte arrays, each with the Dask token of its content."""

_MAX_MEMORY_FRACTION = 0.8  # Dask pauses a worker that uses more of its memory limit.
_MIN_OUT_OF_BAND_BYTES = 1 << 16
_ALIGNMENT_BYTES = 16
_PRELOADED_LIBRARIES = "scipy", "sklearn", "pywt"

# A batch uses all threads of the worker, and the BLAS thread limit applies to the entire process.
_batch_lock = threading.Lock()


class Requirements(NamedTuple):
    """The code that a worker must have before it unpickles a `TaskRequest`.

    Attributes
    ----------
    method_keys : list of (str, str)
        The kind and name of each method of the analysis.
    fingerprints : dict of str to str
        The build fingerprint of gingham and of each installed plugin that provides a method.
    module_names : list of str
        Modules to import up front, so that several threads do not import them concurrently.
    """

    method_keys: list[tuple[str, str]]
    fingerprints: dict[str, str]
    module_names: list[str]

    @classmethod
    def from_methods(cls, methods: Iterable[Method]) -> Requirements:
        """Describe the code that `methods` use in this process."""
        keys = {type(method): (method.kind, method.name) for method in methods}
        module_names = list(filter(_is_preloaded_module, sys.modules))
        return cls(sorted(keys.values()), compute_fingerprints(keys), module_names)

    def check_installation(self) -> None:
        """Raise `GinghamError` unless this process has the same builds, then import the modules."""
        installed = compute_fingerprints(
            entry.cls
            for entry in get_catalog().entries
            if (entry.kind, entry.name) in self.method_keys
        )
        for origin, fingerprint in self.fingerprints.items():
            if origin not in installed:
                raise GinghamError(f"it lacks {origin}; install it there, and restart the worker")
            if installed[origin] != fingerprint:
                raise GinghamError(
                    f"it has a different build of {origin}; install the client's build there, and "
                    "restart the worker"
                )
        for name in self.module_names:
            with suppress(ImportError):  # A task that needs the module raises the error itself.
                import_module(name)


class TaskRequest(NamedTuple):
    """Everything that a worker needs to run any batch of `tasks`.

    `methods` is included because unpickling it shows whether the worker has their code.
    """

    tasks: Tasks
    resource_request: ResourceRequest
    seed: int
    methods: list[Method]


class TaskResponse(NamedTuple):
    """The results of one batch, as consecutive `(indices, result)` pairs, or else its error."""

    batches: list[tuple[range, Any]]
    seconds: float = 0
    backend_name: str = ""
    device_name: str = ""
    error: Exception | None = None


def serialize_request(requirements: Requirements, request: TaskRequest) -> Payload:
    """Pickle `request` with its large arrays out of band, so that requests can share them."""
    large_buffers: list[memoryview] = []

    def is_in_band(buffer: pickle.PickleBuffer) -> bool:
        if is_large := buffer.raw().nbytes >= _MIN_OUT_OF_BAND_BYTES:
            large_buffers.append(buffer.raw())
        return not is_large

    try:
        pickled_request = cloudpickle.dumps(request, protocol=5, buffer_callback=is_in_band)
    except (pickle.PicklingError, TypeError) as error:
        raise GinghamError(
            f"the analysis cannot be sent to the workers ({format_exception(error)}); remove "
            "unpicklable objects such as open files and locks from its methods, or run it "
            "without a scheduler"
        ) from error
    buffers = [pickle.dumps(requirements), pickled_request, *large_buffers]
    arrays = [np.frombuffer(buffer, np.uint8) for buffer in buffers]
    return [(tokenize(array), array) for array in arrays]


class WorkerSession:
    """The state of one request on one worker: its data, its backend and its batch function.

    Dask stores the session as a task result, and frees it when the client finishes or dies.

    Parameters
    ----------
    *buffers : ndarray of uint8
        The pickled `Requirements`, the pickled `TaskRequest`, and the request's large arrays.
    """

    def __init__(self, *buffers: NDArray[np.uint8]) -> None:
        self._buffers, self._has_backend = buffers, False

    def __call__(self, start: int, stop: int) -> bytes:
        """Run the tasks in `range(start, stop)`, and return a pickled `TaskResponse`."""
        with _batch_lock:
            try:
                return pickle.dumps(self._run_batch(range(start, stop)))
            except Exception as error:
                return pickle.dumps(TaskResponse([], error=self._convert_error(error)))

    def _run_batch(self, batch: range) -> TaskResponse:
        backend = self._backend
        self._has_backend = True
        with attribute_plugin_errors(), backend.apply_settings():
            batch_function, start_time = self._batch_function, time.perf_counter()
            results = list(
                self._request.tasks.run_batches(batch_function, batch, backend, gradual=False)
            )
        return TaskResponse(results, time.perf_counter() - start_time, backend.name, backend.device)

    @cached_property
    def _request(self) -> TaskRequest:
        pickled_requirements, pickled_request, *arrays = self._buffers
        try:
            requirements: Requirements = pickle.loads(pickled_requirements.data)
            requirements.check_installation()
            request: TaskRequest = pickle.loads(
                pickled_request.data, buffers=map(_align_array, arrays)
            )
        except (ImportError, AttributeError) as error:
            raise GinghamError(
                f"it lacks code that the analysis uses ({format_exception(error)}); install it "
                "there"
            ) from None
        return request

    @cached_property
    def _backend(self) -> Backend:
        worker, request = get_worker(), self._request.resource_request
        limit = worker.memory_manager.memory_limit
        if limit and request.memory_estimate.total_bytes > _MAX_MEMORY_FRACTION * limit:
            min_limit = format_bytes(
                int(request.memory_estimate.total_bytes / _MAX_MEMORY_FRACTION)
            )
            raise GinghamError(
                f"its memory limit is {format_bytes(limit)}; raise it to at least {min_limit}"
            )
        budget = limit and int(_MAX_MEMORY_FRACTION * limit)
        choice = request.choice.apply_limits(worker.state.nthreads, budget)
        return replace(request, choice=choice).open_backend([])

    @cached_property
    def _batch_function(self) -> BatchFunction:
        return self._request.tasks.prepare(Context(self._backend, self._request.seed))

    def _convert_error(self, error: Exception) -> Exception:
        """Return an error that the client can unpickle, naming the worker where that matters."""
        worker_name = f"the worker {get_worker().address}"
        if isinstance(error, GinghamError) and self._has_backend:
            return error
        if isinstance(error, GinghamError):
            return GinghamError(f"{worker_name} cannot run the analysis: {error}")
        if isinstance(error, MemoryError):
            return GinghamError(f"{worker_name} ran out of memory; raise the workers' memory limit")
        return RuntimeError(f"{worker_name} failed:\n{''.join(traceback.format_exception(error))}")


def _is_preloaded_module(module_name: str) -> bool:
    """Return whether a module is a built-in plugin, or a public subpackage that plugins use."""
    if module_name.startswith("gingham.plugins.") or module_name == "sklearn.utils.extmath":
        return True
    package, _, submodule = module_name.partition(".")
    is_public_subpackage = not submodule.startswith("_") and "." not in submodule
    return package in _PRELOADED_LIBRARIES and is_public_subpackage


def _align_array(array: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Copy `array` unless it is writable and aligned.

    Dask receives all arrays into one buffer, and numba would recompile for an unaligned array.
    """
    is_usable = array.flags.writeable and not array.ctypes.data % _ALIGNMENT_BYTES
    return array if is_usable else np.array(array)
