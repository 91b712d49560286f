"""A strict mock of CuPy that rejects implicit host-device transfers and counts explicit ones.

If CuPy is installed, the mock also accepts only the names and keyword arguments that CuPy has.
"""

import importlib
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from gingham.backends import Array, ArrayNamespace, IntArray
from gingham.testing._cupy_mock.kernels import launch_kernel

counts: Counter[str] = Counter()
"""The numbers of transfers, transferred bytes, synchronizations ("waits") and kernel launches."""

_BINARY_OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
_OTHER_OPERATORS = "lt le gt ge eq ne neg abs invert getitem setitem"
_LINALG_FUNCTIONS = (
    "cholesky det eigh eigvalsh inv lstsq matrix_power norm pinv qr slogdet solve svd"
)


@contextmanager
def mock_cupy() -> Iterator[ArrayNamespace]:
    """Make `import cupy` return a `MockCupy` within the context, and yield that mock."""
    real_cupy = _import_real_cupy()
    sys.modules["cupy"] = MockCupy()
    try:
        yield sys.modules["cupy"]
    finally:
        sys.modules.pop("cupy", None)
        sys.modules.update({"cupy": real_cupy} if real_cupy else {})


@cache
def _import_real_cupy() -> Any:
    with suppress(ImportError):
        return importlib.import_module("cupy")


def _wrap_arrays(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return DeviceArray(np.asarray(value))
    return tuple(map(_wrap_arrays, value)) if isinstance(value, tuple) else value


def _unwrap_arrays(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        raise TypeError("a host array was passed to a device operation; call to_device first")
    if type(value) in (tuple, list):
        return type(value)(map(_unwrap_arrays, value))
    return value._host_array if isinstance(value, DeviceArray) else value


def _to_device_function(
    function: Callable[..., Any], cupy_function: object = None
) -> Callable[..., Any]:
    """Wrap a NumPy `function` for device arrays, checking calls against `cupy_function`."""

    def call_function(*args: Any, **kwargs: Any) -> Any:
        with suppress(ValueError):  # A compiled function may have no signature.
            if inspect.isfunction(cupy_function):
                inspect.signature(cupy_function).bind(*args, **kwargs)
        with np.errstate(all="ignore"):  # A GPU raises no floating-point warnings.
            return _wrap_arrays(
                function(*_unwrap_arrays(args), **{k: _unwrap_arrays(v) for k, v in kwargs.items()})
            )

    return call_function


class DeviceArray:
    """A mock of `cupy.ndarray` that wraps a NumPy array and counts synchronizations."""

    __array_ufunc__ = None
    __cuda_array_interface__ = None

    def __init__(self, host_array: Array) -> None:
        self._host_array = host_array

    def __hash__(self) -> NoReturn:
        raise TypeError("a device array is not hashable")

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            "a device array was implicitly converted to a host array; call to_host first"
        )

    def __len__(self) -> int:
        return len(self._host_array)

    def __iter__(self) -> NoReturn:
        raise TypeError("iterating over a device array launches a kernel per element")

    def __bool__(self) -> bool:
        counts["waits"] += 1
        return bool(self._host_array)

    def __int__(self) -> int:
        counts["waits"] += 1
        return int(self._host_array)

    def __float__(self) -> float:
        counts["waits"] += 1
        return float(self._host_array)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in ("tolist", "item", "ctypes"):
            raise AttributeError(f"{name} requires a host array; call to_host first")
        if (real_cupy := _import_real_cupy()) and not hasattr(real_cupy.ndarray, name):
            raise AttributeError(f"CuPy arrays have no attribute {name}")
        value = getattr(self._host_array, name)
        return _to_device_function(value) if callable(value) else _wrap_arrays(value)

    def get(self) -> Array:
        counts["downloads"] += 1
        counts["downloaded_bytes"] += self._host_array.nbytes
        return self._host_array.copy()


for _name in [
    *(prefix + name for name in _BINARY_OPERATORS.split() for prefix in ("", "r", "i")),
    *_OTHER_OPERATORS.split(),
]:
    setattr(DeviceArray, f"__{_name}__", _to_device_function(getattr(np.ndarray, f"__{_name}__")))


class _RawModule:
    def __init__(self, code: str, options: tuple[str, ...]) -> None:
        self.code = code

    def get_function(self, name: str) -> Callable[..., None]:
        def launch_function(
            grid: tuple[int], block: tuple[int], arguments: tuple[object, ...]
        ) -> None:
            counts["launches"] += 1
            launch_kernel(self.code, name, grid, block, _unwrap_arrays(arguments))

        return launch_function


class MockCupy(ModuleType):
    """A mock of the `cupy` module, backed by NumPy.

    Parameters
    ----------
    free_bytes : int
        The free device memory that the mock reports.

    Attributes
    ----------
    counts : Counter
        The operations since the mock was created, under the keys "uploads", "uploaded_bytes",
        "downloads", "downloaded_bytes", "waits" and "launches".
    """

    RawModule, ndarray = _RawModule, DeviceArray
    __version__ = "mock"

    def __init__(self, free_bytes: int = 2**31) -> None:
        super().__init__("cupy")
        counts.clear()
        self.counts = counts
        self.linalg = SimpleNamespace(
            **{
                name: _to_device_function(getattr(np.linalg, name))
                for name in _LINALG_FUNCTIONS.split()
            }
        )
        runtime = SimpleNamespace(
            getDevice=lambda: 0,
            getDeviceProperties=lambda device: {"name": b"mock"},
            memGetInfo=lambda: (free_bytes, free_bytes),
        )
        self.cuda = SimpleNamespace(runtime=runtime)

    @property
    def random(self) -> NoReturn:
        raise TypeError("CuPy's random streams differ from NumPy's; use context.rng() instead")

    def get_default_memory_pool(self) -> SimpleNamespace:
        return SimpleNamespace(
            free_bytes=lambda: 0, used_bytes=lambda: 0, free_all_blocks=lambda: None
        )

    def asarray(self, array: Array, dtype: DTypeLike | None = None, order: Any = None) -> Array:
        if isinstance(array, DeviceArray):
            return _wrap_arrays(np.asarray(array._host_array, dtype, order))
        counts["uploads"] += 1
        counts["uploaded_bytes"] += np.asarray(array).nbytes
        return _wrap_arrays(np.array(array, dtype, order=order or "K"))

    def asnumpy(self, array: Array) -> Array:
        return array.get()

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike = float) -> Array:
        """Return an array of 0xFF bytes, which exposes reads of uninitialized device memory."""
        array = np.empty(shape, dtype)
        array.reshape(-1).view(np.uint8)[:] = 0xFF
        return _wrap_arrays(array)

    def nonzero(self, array: Array) -> tuple[IntArray, ...]:
        counts["waits"] += 1
        return tuple(map(_wrap_arrays, np.nonzero(array._host_array)))

    def flatnonzero(self, array: Array) -> IntArray:
        # The host needs the length of the result.
        counts["waits"] += 1
        return _wrap_arrays(np.flatnonzero(array._host_array))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        cupy_value = _import_real_cupy() and getattr(_import_real_cupy(), name)
        value = getattr(np, name)
        return (
            _to_device_function(value, cupy_value)
            if callable(value) and not isinstance(value, type)
            else value
        )
