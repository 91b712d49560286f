"""Opening the GPU, and running the tests that compare it with the CPU."""

import subprocess
import sys

from benchmarks import REPOSITORY_ROOT
from gingham.backends import DeviceError
from gingham.backends.cupy import CupyBackend

PYTEST_OPTIONS = ["-q", "-m", "gpu", "-p", "no:cacheprovider", "--no-header"]


def open_gpu():
    """Print the name of the GPU and return the `cupy` module, or exit if there is no GPU."""
    try:
        backend = CupyBackend.from_current_device(0)
    except DeviceError as error:
        sys.exit(f"error: {error}")
    print(backend.device, flush=True)
    return backend.xp


def run_parity_tests(pytest_command, *arguments):
    """Run the tests marked `gpu` with `pytest_command`, a list, and return the exit code."""
    command = [*pytest_command, *PYTEST_OPTIONS, *arguments]
    return subprocess.run(command, cwd=REPOSITORY_ROOT).returncode
