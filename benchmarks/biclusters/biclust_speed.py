"""Time Cheng-Church and plaid against R's biclust.

    micromamba create -p DIRECTORY -c conda-forge r-biclust

Both get the same file and parameters, and no significance test. biclust runs first, and both are
then limited to as many biclusters as it found. Their biclusters are summarized, with the S1 match
score between them. A call is timed inside Python or R. A command includes startup and reading,
and gingham's also writes its tables and report. The time of biclust is the minimum of a
single-threaded and a multithreaded run.
"""

import os
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import gingham
from benchmarks.biclusters.isa_speed import time_default_command
from benchmarks.datasets import GASCH_PATH, write_tsv
from benchmarks.peers import add_rscript_argument, find_rscript, report_skip, run_r_script
from benchmarks.tables import print_command_timing, print_timing, print_timing_header
from benchmarks.timing import format_set_options, measure_command, measure_median_seconds, time_call


class Parameter(NamedTuple):
    """One parameter value, with its names in gingham and in biclust."""

    name: str
    biclust_name: str
    value: float


class Job(NamedTuple):
    """Equivalent configurations of a gingham method and a biclust method."""

    title: str
    method: str
    biclust_method: str
    max_count: Parameter
    shared_parameters: list[Parameter]
    gingham_parameters: dict  # These reproduce behavior that biclust hard-codes.


class BiclustRun(NamedTuple):
    """The times and result of one run of biclust.R."""

    call_seconds: float | None
    command_seconds: float | None
    biclusters: list[gingham.Bicluster]


def create_cheng_church_job(delta, max_count):
    """Return the `Job` for at most `max_count` Cheng-Church biclusters."""
    return Job(
        f"cheng-church, delta {delta}",
        "cheng-church",
        "BCCC",
        Parameter("biclusters", "number", max_count),
        [Parameter("delta", "delta", delta), Parameter("alpha", "alpha", 1.5)],
        {"starts": 0, "mask": "rows"},  # biclust's biclusters have disjoint rows.
    )


def create_plaid_job(release, back_fits, max_count):
    """Return the `Job` for at most `max_count` plaid layers."""
    return Job(
        f"plaid, release {release}, {back_fits} back-fits",
        "plaid",
        "BCPlaid",
        Parameter("max_layers", "max.layers", max_count),
        [
            Parameter("row_release", "row.release", release),
            Parameter("column_release", "col.release", release),
            Parameter("back_fits", "back.fit", back_fits),
            Parameter("iterations", "iter.layer", 10),
            Parameter("shuffles", "shuffle", 3),
        ],
        {"revisits": 0, "max_overlap": None},
    )


def generate_planted_cases():
    """Yield the name, matrix and jobs of each generated input."""
    plaid_job = create_plaid_job(0.5, 2, 4)
    small_dataset = gingham.datasets.plaid_biclusters(
        rows=500, columns=80, blocks=4, block_rows=(30, 60), block_columns=(8, 20)
    )
    yield "500 x 80", small_dataset.matrix, [create_cheng_church_job(0.5, 10), plaid_job]
    large_dataset = gingham.datasets.plaid_biclusters(
        rows=10_000, columns=300, blocks=4, block_rows=(500, 1000), block_columns=(30, 60)
    )
    # At this size, biclust takes over ten minutes for one Cheng-Church bicluster.
    yield "10,000 x 300", large_dataset.matrix, [plaid_job]


def run_biclust(rscript, job, path, max_count, thread_count):
    parameters = [*job.shared_parameters, job.max_count._replace(value=max_count)]
    assignments = [f"{parameter.biclust_name}={parameter.value}" for parameter in parameters]
    arguments = Path(__file__).with_name("biclust.R"), path, job.biclust_method, *assignments
    command_seconds, output = time_call(
        lambda: run_r_script(rscript, *arguments, thread_count=thread_count)
    )
    call_seconds, *lines = output.splitlines()
    biclusters = [
        gingham.Bicluster(*(list(map(int, indices.split())) for indices in line.split("|")))
        for line in lines
    ]
    return BiclustRun(float(call_seconds), command_seconds, biclusters)


def find_fastest_biclust_run(rscript, job, path):
    """Return the faster of a single-threaded and a multithreaded run.

    The time excludes a final search that finds nothing, unless that is the only search.
    """
    serial_run = run_biclust(rscript, job, path, job.max_count.value, 1)
    max_count = max(len(serial_run.biclusters), 1)
    if max_count < job.max_count.value:
        serial_run = run_biclust(rscript, job, path, max_count, 1)
    parallel_run = run_biclust(rscript, job, path, max_count, os.cpu_count())
    return min(serial_run, parallel_run, key=lambda run: run.call_seconds)


def describe_biclusters(biclusters):
    shapes = [(len(bicluster.rows), len(bicluster.columns)) for bicluster in biclusters]
    shapes.sort(key=lambda shape: -shape[0] * shape[1])
    element_count = sum(row_count * column_count for row_count, column_count in shapes)
    largest_shapes = ", ".join("{} x {}".format(*shape) for shape in shapes[:4])
    return f"{len(shapes)} with {element_count:,} elements; the largest: {largest_shapes}"


def time_job(name, path, job, rscript):
    """Print the times of `job` on the matrix at `path`, and the biclusters of both sides."""
    peer = find_fastest_biclust_run(rscript, job, path) if rscript else BiclustRun(None, None, [])
    parameters = {parameter.name: parameter.value for parameter in job.shared_parameters}
    parameters |= job.gingham_parameters
    parameters[job.max_count.name] = len(peer.biclusters) or job.max_count.value
    matrix = gingham.read(path)

    def run_search():
        return gingham.bicluster(matrix, job.method, test=None, backend="numpy", **parameters)

    print_timing_header(f"{name}: {job.title}")
    print_timing("call", measure_median_seconds(run_search), "biclust", peer.call_seconds)
    options = ["--backend=numpy", "--test=none", "--method", job.method]
    options += format_set_options(parameters)
    usage = statistics.median_low(measure_command("bicluster", path, *options) for _ in range(3))
    print_command_timing("command", usage, "Rscript", peer.command_seconds)

    candidates = run_search().candidates
    print(f"\ngingham found {describe_biclusters(candidates)}")
    if rscript:
        print(f"biclust found {describe_biclusters(peer.biclusters)}")
        print(
            f"S1 against gingham's: {gingham.s1(peer.biclusters[:1], candidates):.2f} for "
            f"biclust's first, {gingham.s1(peer.biclusters, candidates):.2f} for all"
        )


def add_arguments(parser):
    add_rscript_argument(parser, packages="biclust")
    parser.add_argument("--gasch", type=Path, default=GASCH_PATH, help="path of the Gasch matrix")
    parser.add_argument("--only", choices=["gasch", "generated"], help="run one group of inputs")


def run_benchmark(options):
    rscript = find_rscript(options.rscript, "biclust")
    if not options.gasch.exists():
        report_skip(f"{options.gasch} does not exist")
    elif options.only != "generated":
        path = options.gasch.resolve()
        plaid_jobs = create_plaid_job(0.7, 0, 20), create_plaid_job(0.5, 2, 20)
        for job in (create_cheng_church_job(0.1, 100), *plaid_jobs):
            time_job("Gasch", path, job, rscript)
        print_timing_header()
        for method in ("cheng-church", "plaid"):
            time_default_command("Gasch", path, method)
    if options.only != "gasch":
        with tempfile.TemporaryDirectory() as directory:
            for name, matrix, jobs in generate_planted_cases():
                path = write_tsv(matrix, Path(directory, "matrix.tsv"))
                for job in jobs:
                    time_job(name, path, job, rscript)
