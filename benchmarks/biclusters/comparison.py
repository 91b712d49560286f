"""Compare all biclusterers on planted data and on the Gasch yeast matrix.

Every method runs with its default parameters and the default test. The columns of planted data
show mean recovery / mean relevance.
"""

from functools import partial
from pathlib import Path

import numpy as np

import gingham
from benchmarks.datasets import BICLUSTER_DIRECTORY, GASCH_PATH, GO_PATH, require_file
from benchmarks.tables import print_header, print_row
from gingham import datasets

GENERATORS = {
    "shifted": partial(datasets.planted_biclusters, rows=1000, columns=100, blocks=4),
    "constant": partial(datasets.constant_biclusters, noise=0.1),
    "additive": partial(datasets.additive_biclusters, noise=0.1, overlap=2),
    "plaid": datasets.plaid_biclusters,
    "coherent": datasets.coherent_biclusters,
    "checkerboard": datasets.checkerboard,
}


def compute_planted_column(generate, methods, seeds):
    """Return each method's mean recovery and relevance, as text."""
    scores = []
    for seed in seeds:
        matrix, truth = generate(seed=seed)
        results = (gingham.bicluster(matrix, method) for method in methods)
        scores.append(
            [(gingham.s1(truth, result), gingham.s1(result, truth)) for result in results]
        )
    return [f"{recovery:.2f} / {relevance:.2f}" for recovery, relevance in np.mean(scores, axis=0)]


def compute_gasch_columns(matrix_path, gene_sets_path, methods):
    """Return the table columns for the Gasch matrix, by column name."""
    rows = gingham.compare(matrix_path, methods=methods, gene_sets=gene_sets_path).rows()
    return {
        "Gasch: significant": [f"{row['biclusters']} of {row['candidates']}" for row in rows],
        "enriched": ["" if row["enriched"] is None else f"{row['enriched']:.0%}" for row in rows],
        "search, s": [f"{row['search_seconds']:.2f}" for row in rows],
        "test, s": [f"{row['test_seconds']:.1f}" for row in rows],
    }


def add_arguments(parser):
    parser.add_argument("--seeds", type=int, default=3, help="number of matrices per generator")
    parser.add_argument("--method", action="append", help="run only this biclusterer")
    parser.add_argument(
        "--data-directory",
        type=Path,
        default=BICLUSTER_DIRECTORY,
        help="directory of the Gasch matrix and the GO gene sets",
    )


def run_benchmark(options):
    paths = [require_file(options.data_directory / path.name) for path in (GASCH_PATH, GO_PATH)]
    methods = options.method or [entry.name for entry in gingham.methods("biclusterer")]
    seeds = range(2000, 2000 + options.seeds)
    columns = {"method": [f"`{method}`" for method in methods]}
    for name, generate in GENERATORS.items():
        columns[name] = compute_planted_column(generate, methods, seeds)
    columns |= compute_gasch_columns(*paths, methods)
    print_header(*columns)
    for row in zip(*columns.values(), strict=True):
        print_row(*row)
