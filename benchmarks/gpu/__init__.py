"""Parity tests and speed of the CuPy backend."""
