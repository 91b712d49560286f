"""Execution of the CUDA kernels on the host, one thread at a time.

The kernels are compiled with g++. A cooperative block has a single active thread.
"""

import ctypes
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from gingham.backends import Array

PRELUDE = """
#include <cmath>
#include <cstring>
#define __global__
#define __device__
#define __shared__
#define __syncthreads()
static struct { unsigned x; } blockIdx, blockDim, threadIdx;
static float __int_as_float(int bits) { float f; std::memcpy(&f, &bits, 4); return f; }
static int __float_as_int(float f) { int bits; std::memcpy(&bits, &f, 4); return bits; }
static int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
template <typename T> void atomicAdd(T* address, T value) { *address += value; }
static void atomicMin(int* address, int value) { if (value < *address) *address = value; }
"""
LAUNCHER_TEMPLATE = """
extern "C" void launch_{name}(unsigned block_count, unsigned block_size, const u64* words) {{
    blockDim.x = block_size;
    for (blockIdx.x = block_count; blockIdx.x-- > 0;)  // reversed, to expose order dependence
        for (threadIdx.x = 0; threadIdx.x < block_size; ++threadIdx.x) {name}({arguments});
}}
"""
_DTYPE_BY_C_TYPE = {
    "float": "f4",
    "int": "i4",
    "i64": "i8",
    "u64": "u8",
    "bool": "?",
    "i8": "i1",
    "unsigned": "u4",
    "double": "f8",
}


def parse_signatures(source: str) -> dict[str, list[str]]:
    """Return the C parameter types of each kernel in `source`, by kernel name."""
    return {
        name: [
            parameter.strip().removeprefix("const ").split()[0]
            for parameter in parameters.split(",")
        ]
        for name, parameters in re.findall(r"\nKERNEL (\w+)\((.*?)\)", source, re.DOTALL)
    }


@cache
def compile_library(
    source: str, prelude: str = PRELUDE, launcher_template: str = LAUNCHER_TEMPLATE
) -> tuple[ctypes.CDLL, dict[str, list[str]]]:
    """Compile CUDA source into a shared library for the host.

    Parameters
    ----------
    source : str
        The CUDA source.
    prelude : str
        C++ definitions of the CUDA built-ins.
    launcher_template : str
        The format string of the C function that loops over a kernel's grid.

    Returns
    -------
    library : ctypes.CDLL
        Exports `launch_NAME` for each kernel.
    signatures : dict
        The result of `parse_signatures`.
    """
    launchers = [
        launcher_template.format(
            name=name,
            arguments=", ".join(f"({c_type})words[{i}]" for i, c_type in enumerate(types)),
        )
        for name, types in parse_signatures(source).items()
    ]
    with tempfile.TemporaryDirectory() as directory:
        library = Path(directory, "kernels.so")
        command = ["g++", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", "-xc++", "-"]
        command += ["-Wno-unknown-pragmas", "-fno-strict-aliasing"]
        code = prelude + source + "".join(launchers)
        subprocess.run([*command, "-o", str(library)], input=code.encode(), check=True)
        return ctypes.CDLL(str(library)), parse_signatures(source)


def launch_kernel(
    source: str, name: str, grid: tuple[int], block: tuple[int], arguments: tuple[Array, ...]
) -> None:
    """Run the kernel `name` of `source` on host arrays, after validating `arguments`.

    CUDA does not validate arguments, so on a GPU these errors would silently corrupt the result.
    """
    library, types = compile_library(source)
    words = []
    for index, (c_type, argument) in enumerate(zip(types[name], arguments, strict=True)):
        if not c_type.endswith("*"):
            assert c_type == "i64"
            assert isinstance(argument, np.int64), f"{name}: argument {index} is not an np.int64"
            words.append(int(argument))
            continue
        expected_dtype = np.dtype(_DTYPE_BY_C_TYPE[c_type[:-1]])
        is_opaque = (
            name.startswith("shuffle")
            and index == 1
            and argument.itemsize == expected_dtype.itemsize
        )
        assert is_opaque or argument.dtype == expected_dtype, (
            f"{name}: argument {index} has dtype {argument.dtype}, not {expected_dtype}"
        )
        assert argument.flags.c_contiguous, f"{name}: argument {index} is not C-contiguous"
        words.append(argument.ctypes.data)
    getattr(library, f"launch_{name}")(*grid, *block, (ctypes.c_uint64 * len(words))(*words))
