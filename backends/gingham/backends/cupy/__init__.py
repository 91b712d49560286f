"""The GPU backend. Importing this package requires neither CuPy nor a GPU."""

from gingham.backends.cupy.backend import CupyBackend

__all__ = ["CupyBackend"]
