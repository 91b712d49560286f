"""The numba kernels of the CPU backend.

A kernel cannot allocate, so its caller passes the output arrays and the work buffers. The
interfaces in `gingham.backends.primitives` document the shapes of the inputs and results.
"""
