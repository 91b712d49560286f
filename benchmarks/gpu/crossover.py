"""Find the job size at which a cold start on the GPU becomes faster than on the CPU.

The first GPU call also initializes CUDA, so every measurement runs in a new process.
"""

import subprocess
import sys

from benchmarks.gpu.device import open_gpu
from benchmarks.tables import print_header, print_row
from benchmarks.timing import measure_seconds

COLUMN_COUNT = 100
REPLICATE_COUNT = 19
JOB_SCRIPT = """
from benchmarks.gpu.jobs import create_isa_job
create_isa_job("", 0, {shape}, replicate_count={replicate_count}).run({backend!r}, 1)
"""


def time_cold_start(backend, row_count):
    """Return the seconds of the faster of two new processes that run a default ISA job."""
    script = JOB_SCRIPT.format(
        shape=(row_count, COLUMN_COUNT), replicate_count=REPLICATE_COUNT, backend=backend
    )
    command = [sys.executable, "-c", script]
    return min(measure_seconds(lambda: subprocess.run(command, check=True)) for _ in range(2))


def run_benchmark(options):
    open_gpu()
    print_header("elements x searches", "GPU, cold", "numpy, cold")
    for row_count in (300, 1000, 3000, 10_000):
        print_row(
            f"{row_count * COLUMN_COUNT * (1 + REPLICATE_COUNT):,}",
            *(f"{time_cold_start(backend, row_count):.2f} s" for backend in ("cupy", "numpy")),
        )
