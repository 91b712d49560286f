"""Time banding and its null models against vegan, seriation, pybirewirex and SciPy.

    apt-get install r-cran-vegan
    micromamba create -p DIRECTORY -c conda-forge r-seriation
    pip install pybirewirex cffi

R peers are timed inside R, excluding startup and reading. A number in parentheses is the absolute
Spearman correlation of that row order with the truth.
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import io, sparse
from scipy.sparse.linalg import svds

import gingham
from benchmarks.bands.cases import compute_agreement, get_case_loaders
from benchmarks.datasets import BAND_DIRECTORY
from benchmarks.peers import (
    add_rscript_argument,
    find_rscript,
    has_python_peer,
    import_pybirewirex,
    report_skip,
    run_r_script,
)
from benchmarks.tables import print_command_timing, print_timing, print_timing_header
from benchmarks.timing import measure_command, measure_median_seconds


def run_r_peer(rscript, job_name, *arguments):
    """Return the seconds and the row order that peers.R prints, or `(None, [])` if skipped."""
    if rscript is None:
        return None, []
    try:
        output = run_r_script(rscript, Path(__file__).with_name("peers.R"), job_name, *arguments)
    except subprocess.CalledProcessError:
        report_skip(f"{job_name} failed in R")
        return None, []
    seconds, *row_order = map(float, output.split())
    return seconds, row_order


def write_matrix_market(values, directory):
    path = Path(directory, "matrix.mtx")
    io.mmwrite(path, sparse.coo_array(values).astype(int), symmetry="general")
    return path


def order_by_correspondence_analysis(values):
    """Return the row order along the first correspondence analysis axis of a sparse matrix."""
    row_weights, column_weights = (
        np.maximum(values.sum(axis=axis, dtype=float), 1) ** -0.5 for axis in (1, 0)
    )
    normalized = sparse.diags_array(row_weights) @ values @ sparse.diags_array(column_weights)
    left_vectors, singular_values, _ = svds(normalized, 2, tol=1e-3)
    return np.argsort(left_vectors[:, singular_values.argmin()] * row_weights)


def order_rows(values, method):
    return gingham.band(values, method, test=None, backend="numpy").row_order


def time_banders(name, values, truth, directory, rscript):
    path = write_matrix_market(values, directory)
    repeat_count = 3 if values.nnz > 10**6 else 9
    seconds = measure_median_seconds(partial(order_rows, values, "multistart"), repeat_count)
    peer_seconds = measure_median_seconds(
        lambda: order_by_correspondence_analysis(values), repeat_count
    )
    job_name = (
        f"{name}: multistart ({compute_agreement(order_rows(values, 'multistart'), truth):.3f})"
    )
    agreement = compute_agreement(order_by_correspondence_analysis(values), truth)
    print_timing(job_name, seconds, f"SciPy's CA ({agreement:.3f})", peer_seconds)
    for peer_method in ("CA", "PCA_angle", "BK_unconstrained") if values.nnz < 10**6 else ():
        peer_seconds, row_order = run_r_peer(rscript, peer_method, path)
        if row_order:
            peer_name = f"seriation's {peer_method} ({compute_agreement(row_order, truth):.3f})"
            print_timing(job_name, seconds, peer_name, peer_seconds)
    for method in ("spectral", "bpm", "barycenter", "rcm"):
        seconds = measure_median_seconds(partial(order_rows, values, method), repeat_count)
        print_timing(f"{name}: {method}", seconds)
    for title, test_options in (("no test", ["--test=none"]), ("default test", [])):
        usage = measure_command("band", path, "--backend=numpy", *test_options)
        print_command_timing(f"{name}: command, {title}", usage)


def time_null_model(values, replicate_count, path, rscript):
    """Print the times of fixed-margin sampling, at a fixed number of trades and until mixed."""
    name, csr_values = "{} x {}".format(*values.shape), sparse.csr_array(values)

    def time_sampling(null_model):
        return measure_median_seconds(
            lambda: sum(
                1
                for _ in gingham.null_matrices(
                    csr_values, null_model, replicate_count, backend="numpy"
                )
            )
        )

    trade_count = 10 * len(values)
    seconds = time_sampling({"method": "fixed-margins", "trades": trade_count})
    peer_seconds, _ = run_r_peer(rscript, "curveball", path, trade_count * replicate_count)
    print_timing(
        f"{name}: {trade_count * replicate_count:,} trades", seconds, "vegan", peer_seconds
    )
    if has_python_peer("pybirewirex"):
        rewire = import_pybirewirex().rewire_bipartite
        peer_seconds = replicate_count * min(
            measure_median_seconds(partial(rewire, peer_input, seed=1), 9)
            for peer_input in (values.astype(np.int16), sparse.csr_matrix(values, dtype=np.int16))
        )
        seconds = time_sampling("fixed-margins")
        print_timing(
            f"{name}: {replicate_count} mixed matrices", seconds, "pybirewirex", peer_seconds
        )


def time_permutation_test(values, path, rscript):
    name, test = "{} x {}".format(*values.shape), {"replicates": 999, "stop_early": False}
    seconds = measure_median_seconds(
        lambda: gingham.band(values, "bpm", test=test, backend="numpy"), 3
    )
    peer_seconds, _ = run_r_peer(rscript, "oecosimu", path, 10 * len(values))
    job_name = f"{name}: 999 replicates, banded by bpm"
    print_timing(job_name, seconds, "vegan's oecosimu, not banded", peer_seconds)
    for replicate_count in (999, 9999):
        test_options = ["--replicates", replicate_count, "--set=test.stop_early=false"]
        usage = measure_command("band", path, "--method=bpm", "--backend=numpy", *test_options)
        print_command_timing(f"{name}: command, {replicate_count} replicates", usage)


def add_arguments(parser):
    add_rscript_argument(parser, "--vegan", "vegan")
    add_rscript_argument(parser, "--seriation", "seriation")


def run_benchmark(options):
    vegan_rscript = find_rscript(options.vegan, "vegan")
    seriation_rscript = find_rscript(options.seriation, "seriation")
    print_timing_header()
    with tempfile.TemporaryDirectory() as directory:
        for size, density, replicate_count in ((316, 0.1, 999), (2000, 0.05, 50)):
            values = np.random.default_rng(size).random((size, size)) < density
            path = write_matrix_market(values, directory)
            time_null_model(values, replicate_count, path, vegan_rscript)
            if size == 316:
                time_permutation_test(values, path, vegan_rscript)
        for name, load_case in get_case_loaders().items():
            time_banders(name, *load_case(), directory, seriation_rscript)
    for name in ("mushroom", "retail", "wordnet_glosses") if BAND_DIRECTORY.exists() else ():
        path = BAND_DIRECTORY / f"{name}.dat.gz"
        usage = measure_command("band", path, "--backend=numpy", "--test=none")
        print_command_timing(f"{name}: command, no test", usage)
