"""The `Backend` protocol and the types that its primitives accept.

The implementations, `gingham.backends.numpy` and `gingham.backends.cupy`, are imported on demand.
"""

from gingham.backends.constants import get_device_constant
from gingham.backends.device import DeviceError
from gingham.backends.patterns import Patterns
from gingham.backends.primitives.binary import (
    GRID_SIZE,
    BinaryPrimitives,
    CoordinateWindows,
    CsrBatch,
)
from gingham.backends.primitives.dense import ColumnReducer, IndexSetBatch, ThresholdRule, Weighting
from gingham.backends.primitives.sparse import SparsePrimitives
from gingham.backends.primitives.supervised import (
    MAX_NEIGHBORS,
    KnnVotingInput,
    SupervisedPrimitives,
)
from gingham.backends.protocol import Backend
from gingham.backends.random import GOLDEN_GAMMA, derive_replicate_keys, mix_bits
from gingham.backends.resources import count_usable_cpus
from gingham.backends.thread_pools import limit_openmp_threads
from gingham.backends.types import (
    Array,
    ArrayNamespace,
    BoolArray,
    FloatArray,
    IntArray,
    SparseArray,
)

__all__ = [
    "GOLDEN_GAMMA",
    "GRID_SIZE",
    "MAX_NEIGHBORS",
    "Array",
    "ArrayNamespace",
    "Backend",
    "BinaryPrimitives",
    "BoolArray",
    "ColumnReducer",
    "CoordinateWindows",
    "CsrBatch",
    "DeviceError",
    "FloatArray",
    "IndexSetBatch",
    "IntArray",
    "KnnVotingInput",
    "Patterns",
    "SparseArray",
    "SparsePrimitives",
    "SupervisedPrimitives",
    "ThresholdRule",
    "Weighting",
    "count_usable_cpus",
    "derive_replicate_keys",
    "get_device_constant",
    "limit_openmp_threads",
    "mix_bits",
]
