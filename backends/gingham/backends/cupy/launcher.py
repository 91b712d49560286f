"""Compilation and launching of the CUDA kernels in the `kernels` directory."""

from functools import cache
from importlib.resources import files

import numpy as np

from gingham.backends.primitives.binary import (
    CANDIDATE_CENTER_COUNT,
    FIRST_OFFSET_CODE,
    GRID_SIZE,
    OFFSET_BIN_COUNT,
    OFFSET_SHIFT,
    REJECTION_SAMPLING_THRESHOLD,
    WEIGHT_SCALE,
)
from gingham.backends.primitives.dense import CONSTANT_SD_TOLERANCE, HASH_MULTIPLIER, Weighting
from gingham.backends.primitives.supervised import (
    MAX_NEIGHBORS,
    MAX_SVM_ITERATIONS,
    SVM_BOUND_PRECISION,
)
from gingham.backends.random import FIRST_MULTIPLIER, GOLDEN_GAMMA, SECOND_MULTIPLIER
from gingham.backends.types import Array, ArrayNamespace

COMPILER_OPTIONS = ("--std=c++17",)
THREADS_PER_BLOCK, WARP_SIZE = 256, 32
# The files are concatenated in this order, so a file may use the definitions of earlier ones.
_SOURCE_NAMES = ("common", "shuffle", "dense", "binary", "curveball", "supervised", "svm")
# The constants that the kernels have in common with the CPU backend.
_MACROS = {
    "GOLDEN_GAMMA": f"{GOLDEN_GAMMA}ULL",
    "FIRST_MULTIPLIER": f"{FIRST_MULTIPLIER}ULL",
    "SECOND_MULTIPLIER": f"{SECOND_MULTIPLIER}ULL",
    "HASH_MULTIPLIER": f"{HASH_MULTIPLIER}U",
    "CONSTANT_SD_TOLERANCE": CONSTANT_SD_TOLERANCE,
    **{weighting.name: weighting.value for weighting in Weighting},
    "OFFSET_BIN_COUNT": OFFSET_BIN_COUNT,
    "OFFSET_SHIFT": OFFSET_SHIFT,
    "FIRST_OFFSET_CODE": FIRST_OFFSET_CODE,
    "GRID_SIZE": GRID_SIZE,
    "CANDIDATE_CENTER_COUNT": CANDIDATE_CENTER_COUNT,
    "WEIGHT_SCALE": WEIGHT_SCALE,
    "REJECTION_SAMPLING_THRESHOLD": REJECTION_SAMPLING_THRESHOLD,
    "MAX_SVM_ITERATIONS": MAX_SVM_ITERATIONS,
    "SVM_BOUND_PRECISION": SVM_BOUND_PRECISION,
    "MAX_NEIGHBORS": MAX_NEIGHBORS,
}


@cache
def load_source() -> str:
    """Return the source of all kernels as one translation unit, preceded by `_MACROS`."""
    definitions = [f"#define {name} {value}\n" for name, value in _MACROS.items()]
    directory = files(__package__) / "kernels"
    sources = [(directory / f"{name}.cu").read_text("utf-8") for name in _SOURCE_NAMES]
    return "".join(definitions + sources)


def get_typed_kernel_name(name: str, array: Array) -> str:
    """Return the variant of the kernel `name` for the item size of `array`, such as `name_32`."""
    return f"{name}_{8 * array.dtype.itemsize}"


class KernelLauncher:
    """A launcher of the CUDA kernels, which are compiled on first use.

    Kernels ignore strides, so every array argument must be C-contiguous. Python integers are passed
    as int64.
    """

    def __init__(self, cupy: ArrayNamespace) -> None:
        self._get_kernel = cache(
            cupy.RawModule(code=load_source(), options=COMPILER_OPTIONS).get_function
        )

    def launch_threads(self, name: str, item_count: int, *arguments: object) -> None:
        """Launch one thread per work item, passing `item_count` before `arguments`."""
        self.launch_blocks(
            name, -(-item_count // THREADS_PER_BLOCK), THREADS_PER_BLOCK, item_count, *arguments
        )

    def launch_cooperative(
        self, name: str, item_count: int, threads_per_item: int, *arguments: object
    ) -> None:
        """Launch one thread block per work item.

        `threads_per_item` is rounded down to a multiple of `WARP_SIZE`, and clipped to the range
        from `WARP_SIZE` to `THREADS_PER_BLOCK`.
        """
        block_size = min(THREADS_PER_BLOCK, WARP_SIZE * max(1, threads_per_item // WARP_SIZE))
        self.launch_blocks(name, item_count, block_size, *arguments)

    def launch_blocks(
        self, name: str, block_count: int, block_size: int, *arguments: object
    ) -> None:
        """Launch `block_count` blocks of `block_size` threads, or nothing for an empty grid."""
        if block_count:
            converted = tuple(
                np.int64(value) if isinstance(value, int) else value for value in arguments
            )
            self._get_kernel(name)((block_count,), (block_size,), converted)
