"""The entry point of `python -m benchmarks`, which needs no install of gingham."""

import os
import sys

from benchmarks import REPOSITORY_ROOT
from benchmarks.cli import main

SOURCE_ROOTS = ("framework", "plugins", "backends", "schemas")


def prepend_source_roots():
    """Make this process and its subprocesses import gingham and `benchmarks` from the checkout."""
    paths = [str(REPOSITORY_ROOT / name) for name in (*SOURCE_ROOTS, "")]
    sys.path[:0] = paths
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*paths, os.getenv("PYTHONPATH")]))


if __name__ == "__main__":
    prepend_source_roots()
    sys.exit(main(sys.argv[1:]))
