"""Run the CUDA kernels' tests under NVIDIA's compute-sanitizer.

It needs CuPy, pytest, pytest-xdist, and compute-sanitizer on PATH.
"""

import shutil
import sys

from benchmarks.gpu.device import open_gpu, run_parity_tests

SANITIZER_COMMAND = ["compute-sanitizer", "--error-exitcode", "1", "--target-processes", "all"]
# CuPy's memory pool would hide the boundaries between arrays from the sanitizer.
PYTEST_SCRIPT = "import cupy, pytest, sys; cupy.cuda.set_allocator(None); sys.exit(pytest.main())"


def run_benchmark(options):
    open_gpu()
    if shutil.which(SANITIZER_COMMAND[0]) is None:
        sys.exit("error: compute-sanitizer is not on PATH; install the CUDA toolkit")
    pytest_command = [*SANITIZER_COMMAND, sys.executable, "-c", PYTEST_SCRIPT]
    return run_parity_tests(pytest_command, "-n0", "tests/backends")
