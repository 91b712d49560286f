"""Decorators that compile functions with numba."""

from collections.abc import Callable
from typing import Any, cast

import numba

# fastmath allows reassociation, so that sums vectorize, but preserves NaN, which marks missing
# values.
# With `_nrt` disabled a kernel cannot allocate. In return it does no reference counting, which
# would take longer than the arithmetic.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` as an entry point that releases the GIL and is cached on disk.

    A kernel cannot allocate: its caller passes the output arrays and the work buffers.
    """
    return cast(F, numba.njit(cache=True, **_OPTIONS)(function))


def helper[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` for inlining into kernels, so that SIMD vectors stay in registers."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def inline_view_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function`, which returns an array view, for inlining into kernels.

    Without the numba runtime, only a function that numba itself inlines can return a view.
    """
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))
