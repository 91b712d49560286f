"""Measure ISA's memory use and false positive rate on sparse simulated single-cell counts.

`memory` runs the command on 20,000 genes x 100,000 cells at 3% density, with eight cell types.
`noise` counts the default runs that report a bicluster in smaller matrices without cell types.
"""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from scipy import sparse

import gingham
from benchmarks.datasets import generate_single_cell_counts
from benchmarks.tables import print_header, print_row
from benchmarks.timing import measure_command
from gingham.biclusters import CHANCE_SCORE

COMMAND_OPTIONS = ["--set row_threshold=3 --set column_threshold=2 --replicates 19", "--test none"]


def measure_memory(shape):
    counts, truth = generate_single_cell_counts(
        np.random.default_rng(0), *shape, density=0.033, type_count=8, type_fraction=0.03
    )
    print(f"{counts.shape[0]:,} x {counts.shape[1]:,} with {counts.nnz:,} nonzeros")
    print_header("options", "time", "peak memory", "recovery", "relevance")
    with tempfile.TemporaryDirectory() as directory:
        path, output_directory = Path(directory, "counts.npz"), Path(directory, "results")
        sparse.save_npz(path, counts.astype(np.int32), compressed=False)
        del counts
        for options in COMMAND_OPTIONS:
            usage = measure_command("bicluster", path, "--out", output_directory, *options.split())
            result = gingham.load(output_directory)
            biclusters = [bicluster for bicluster in result if bicluster.score > CHANCE_SCORE]
            print_row(
                f"`{options}`",
                f"{usage.seconds:.0f} s",
                f"{usage.peak_megabytes:,.0f} MB",
                f"{gingham.s1(truth, biclusters):.2f}",
                f"{gingham.s1(biclusters, truth):.2f}",
            )


def count_false_positives(repeats):
    cases = list(product([0.02, 0.1], [0.3, 1.0], [None, []], [(2000, 1500), (600, 6000)]))
    cases *= repeats
    false_positive_count, max_score = 0, -np.inf
    for seed, (density, depth_sd, prepare, shape) in enumerate(cases):
        rng = np.random.default_rng(seed)
        counts, _ = generate_single_cell_counts(rng, *shape, density, depth_sd=depth_sd)
        result = gingham.bicluster(counts, prepare=prepare, seed=seed)
        false_positive_count += bool(result)
        max_score = max(max_score, result.candidates[0].score)
    print(
        f"\n{false_positive_count} of {len(cases)} runs on noise report a bicluster; "
        f"the highest score is {max_score:.0f}"
    )


def add_arguments(parser):
    parser.add_argument("--only", choices=["memory", "noise"], help="run only one measurement")
    parser.add_argument(
        "--shape", type=int, nargs=2, default=(20_000, 100_000), help="genes and cells for memory"
    )
    parser.add_argument("--repeats", type=int, default=2, help="matrices per kind of noise")


def run_benchmark(options):
    if options.only != "noise":
        measure_memory(options.shape)
    if options.only != "memory":
        count_false_positives(options.repeats)
