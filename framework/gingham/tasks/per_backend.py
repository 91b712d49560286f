"""A value that is created once for each backend."""

from collections.abc import Callable

from gingham.backends import Backend


class PerBackend[T]:
    """A lazily created value, such as a device array, that is cached per backend.

    Only `factory` is pickled, so `Tasks.prepare` may capture an instance.

    Parameters
    ----------
    factory : callable
        A function that creates the value for a backend.
    cache : dict of Backend to T, optional
        The values that already exist.
    """

    def __init__(
        self, factory: Callable[[Backend], T], cache: dict[Backend, T] | None = None
    ) -> None:
        self._factory, self._cache = factory, cache or {}

    def get_value(self, backend: Backend) -> T:
        """Return the value for `backend`, creating it on first use."""
        if backend not in self._cache:
            self._cache[backend] = self._factory(backend)
        return self._cache[backend]

    def __reduce__(self) -> tuple[object, ...]:
        return PerBackend, (self._factory,)
