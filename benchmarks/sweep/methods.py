"""Time every registered method against a peer or a baseline, over several input sizes.

    pip install fast-select mrmr-selection skglm pybirewirex cffi Boruta
    R packages: isa2, biclust, seriation, glmnet, pamr, MALDIquant and limma

A method whose peer is not installed is compared with a baseline. Each runs on small, typical and
10x inputs, tall and wide, with and without 5% missing values, and as a command on 100 x 50. A ratio
is the peer's time divided by gingham's, so below 1 gingham is slower. Both times are the fastest of
several consecutive complete calls. If a peer times out, its ratio is a lower bound, marked ">".
"""

import math
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import ExitStack, closing, suppress
from importlib import import_module
from pathlib import Path

import gingham
from benchmarks.peers import add_rscript_argument, has_python_peer, report_skip, resolve_rscripts
from benchmarks.sweep.cases import (
    BASELINE,
    SIZES,
    Case,
    Comparison,
    RExpression,
    generate_band,
    generate_biclusters,
    generate_markers,
    list_cases,
    write_input_file,
)
from benchmarks.sweep.preparation import create_preparation_comparisons
from benchmarks.sweep.readers import create_reader_comparisons
from benchmarks.sweep.report import CommandTiming, Measurement, print_report
from benchmarks.sweep.searches import (
    create_bander_comparisons,
    create_biclusterer_comparisons,
    create_null_model_comparisons,
    create_test_comparisons,
)
from benchmarks.sweep.selectors import create_classifier_comparisons, create_selector_comparisons
from benchmarks.sweep.workers import PythonWorker, RWorkerPool
from benchmarks.timing import measure_command

# By kind of method: a function from a method's name to its comparisons, with any baseline last.
COMPARISON_FACTORIES = {
    "biclusterer": create_biclusterer_comparisons,
    "bander": create_bander_comparisons,
    "selector": create_selector_comparisons,
    "classifier": create_classifier_comparisons,
    "preparation": create_preparation_comparisons,
    "null-model": create_null_model_comparisons,
    "test": create_test_comparisons,
    "reader": create_reader_comparisons,
}
# The commands with default options, which are timed without a peer.
DEFAULT_COMMANDS = [
    Comparison(
        generate_biclusters, lambda data: gingham.bicluster(data.x), ["bicluster"], "", None
    ),
    Comparison(generate_band, lambda data: gingham.band(data.x), ["band"], "", None),
    Comparison(generate_markers, lambda data: gingham.select(data.x, data.y), ["select"], "", None),
    Comparison(
        generate_markers, lambda data: gingham.compare(data.x, data.y), ["compare"], "", None
    ),
]
FORMATS_WITHOUT_MISSING_VALUES = ("transactions", "matrix-market", "10x", "fasta", "cls")
MIN_PEER_TIMEOUT_SECONDS = 0.25


def is_peer_installed(comparison, r_pool):
    if isinstance(comparison.run_peer, RExpression):
        package = comparison.run_peer.package
        if r_pool.find_process(package) is None:
            report_skip(f"the R package {package} is not installed")
            return False
    return comparison.peer_module is None or has_python_peer(comparison.peer_module)


def select_comparisons(options, r_pool):
    """Yield (method entry, comparison) for each installed peer, or else for one baseline."""
    for entry in gingham.methods():
        is_requested = not options.method or entry.name in options.method
        if is_requested and entry.kind in (options.kind or COMPARISON_FACTORIES):
            available = [
                comparison
                for comparison in COMPARISON_FACTORIES[entry.kind](entry.name)
                if is_peer_installed(comparison, r_pool)
            ]
            with_peer = [comparison for comparison in available if comparison.role != BASELINE]
            yield from ((entry, comparison) for comparison in with_peer or available[:1])


def supports_missing_values(entry):
    if entry.kind == "reader":
        return entry.name not in FORMATS_WITHOUT_MISSING_VALUES
    return entry.cls.accepts_missing


def time_command(comparison, case):
    """Return the seconds of the comparison's gingham command, or NaN if it fails."""
    data = comparison.generate_data(case)
    path = write_input_file(data, case.directory)
    subcommand, *options = comparison.command
    if path.suffix == ".cls":  # A CLS file contains only the labels of the matrix beside it.
        subcommand, options = "select", [f"--labels={path}", "--test=none"]
        path = path.with_suffix(".npy")
    if data.y is not None:
        options.append("--labels=label")
    try:
        return measure_command(subcommand, path, *options).seconds
    except subprocess.CalledProcessError:
        return math.nan


def run_sweep(options, directory, stack):
    """Return the list of `Measurement` and the list of `CommandTiming`.

    `stack` is the `ExitStack` that closes the worker processes.
    """
    r_pool = stack.enter_context(closing(RWorkerPool(resolve_rscripts(options.rscript))))
    selected = list(select_comparisons(options, r_pool))
    comparisons = [comparison for _, comparison in selected] + DEFAULT_COMMANDS
    # Import the peers before forking, or a worker would import them again after each timeout.
    for module_name in filter(None, (comparison.peer_module for comparison in comparisons)):
        with suppress(ImportError):
            import_module(module_name)
    gingham_worker = stack.enter_context(closing(PythonWorker(comparisons, is_gingham=True)))
    peer_worker = stack.enter_context(closing(PythonWorker(comparisons, is_gingham=False)))
    measurements, command_timings = [], []

    def record_command(index, kind, name):
        if not options.no_commands:
            case = Case("small", is_tall=True, has_missing=False, directory=directory)
            call_seconds = gingham_worker.measure_case(index, case, options.timeout).seconds
            seconds = min(time_command(comparisons[index], case) for _ in range(2))
            command_timings.append(CommandTiming(kind, name, seconds, call_seconds))

    def record_case(index, entry, case):
        comparison = comparisons[index]
        timing = gingham_worker.measure_case(index, case, options.timeout)
        timeout = max(MIN_PEER_TIMEOUT_SECONDS, options.timeout_factor * timing.seconds)
        timeout = min(options.timeout, timeout)
        if isinstance(comparison.run_peer, RExpression):
            data = comparison.generate_data(case)
            peer_timing = r_pool.measure_expression(comparison.run_peer, data, directory, timeout)
        else:
            peer_timing = peer_worker.measure_case(index, case, timeout)
        labels = entry.kind, entry.name, comparison.peer_name, comparison.role
        measurements.append(Measurement(*labels, case, timing, peer_timing))
        if options.verbose:
            print(measurements[-1], file=sys.stderr)

    for index, (entry, _) in enumerate(selected):
        start_time = time.perf_counter()
        for case in list_cases(options.size or SIZES, directory, options.scale):
            if not case.has_missing or supports_missing_values(entry):
                record_case(index, entry, case)
        if index == 0 or selected[index - 1][0] is not entry:
            record_command(index, entry.kind, entry.name)
        seconds = time.perf_counter() - start_time
        print(f"{entry.kind} {entry.name}: {seconds:.1f} s", file=sys.stderr)
    if not options.kind and not options.method:
        for index, comparison in enumerate(DEFAULT_COMMANDS, len(selected)):
            record_command(index, "default", comparison.command[0])
    return measurements, command_timings


def add_arguments(parser):
    names = sorted(
        {entry.name for entry in gingham.methods() if entry.kind in COMPARISON_FACTORIES}
    )
    parser.add_argument("--kind", nargs="+", choices=COMPARISON_FACTORIES, help="only these kinds")
    parser.add_argument(
        "--method", nargs="+", choices=names, metavar="NAME", help="only these methods"
    )
    parser.add_argument("--size", nargs="+", choices=SIZES, help="only these input sizes")
    add_rscript_argument(parser)
    parser.add_argument(
        "--scale", type=float, default=1, help="multiplier of the inputs' long axis"
    )
    parser.add_argument("--timeout", type=float, default=30, help="maximum seconds of one call")
    parser.add_argument(
        "--timeout-factor",
        type=float,
        default=2,
        help="a peer's timeout, as a multiple of gingham's time",
    )
    parser.add_argument("--no-commands", action="store_true", help="do not time the commands")
    parser.add_argument("--verbose", action="store_true", help="print each case when it finishes")


def run_benchmark(options):
    start_time = time.perf_counter()
    warnings.simplefilter("ignore")  # The peers emit convergence warnings.
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        print_report(*run_sweep(options, Path(directory), stack))
    print(f"\nThe sweep took {time.perf_counter() - start_time:.0f} s.")
