"""Interfaces of the batched primitives, which the `numpy` and `cupy` packages implement."""
