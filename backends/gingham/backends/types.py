"""Type aliases for host and device arrays.

Backend-generic code receives NumPy or CuPy arrays, and CuPy has no type stubs. Each alias is
therefore a union of the NumPy type with `Any`: attribute access is checked against NumPy, and a
CuPy array is accepted wherever the alias is expected.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Array = Any
"""A NumPy or CuPy array of any dtype."""

type FloatArray = NDArray[np.floating[Any]] | Any
"""A NumPy or CuPy array of floating-point numbers."""

type IntArray = NDArray[np.integer[Any]] | Any
"""A NumPy or CuPy array of signed or unsigned integers."""

type BoolArray = NDArray[np.bool_] | Any
"""A NumPy or CuPy array of booleans."""

type SparseArray = csr_array[Any] | Any
"""A SciPy sparse array, in CSR format unless stated otherwise."""

type ArrayNamespace = Any
"""The `numpy` or `cupy` module, conventionally named `xp`."""
