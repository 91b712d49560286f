"""The CPU backend: NumPy, with numba kernels that release the GIL."""

from gingham.backends.numpy.backend import NumpyBackend

__all__ = ["NumpyBackend"]
