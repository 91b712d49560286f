"""Benchmarks of gingham. Run `python -m benchmarks` in the repository root to list them.

A benchmark is a module `SUBJECT/NAME.py` that defines `run_benchmark(options)`, and optionally
`add_arguments(parser)`. Its docstring is its help text. The other modules are shared code.
"""

from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parents[1]
