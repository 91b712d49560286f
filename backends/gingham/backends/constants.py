"""Cache of constant arrays, which are uploaded once per backend."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

from gingham.backends.protocol import Backend
from gingham.backends.types import Array

_constants_by_backend: WeakKeyDictionary[Backend, dict[object, Array]] = WeakKeyDictionary()


def get_device_constant(backend: Backend, factory: Callable[[], Array]) -> Array:
    """Return the result of `factory()` on the device, computing and uploading it on first use.

    Parameters
    ----------
    backend : Backend
        The backend that owns the device.
    factory : callable
        Returns a host array. It is the cache key, so pass the same function in every call.

    Returns
    -------
    Array
        The cached device array.
    """
    constants = _constants_by_backend.setdefault(backend, {})
    if factory not in constants:
        constants[factory] = backend.to_device(factory())
    return constants[factory]
