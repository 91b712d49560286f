"""Measure the fraction of ISA's yeast biclusters that are enriched in a GO term.

The control is the same number of random gene lists, of the same sizes. The columns are thresholds
on the adjusted p-value.
"""

from pathlib import Path

import numpy as np

import gingham
from benchmarks.datasets import BICLUSTER_DIRECTORY, GASCH_PATH, GO_PATH, GO_SLIM_PATH, require_file
from benchmarks.tables import print_header, print_row
from gingham.interfaces import Biclusterer

GENE_SET_FILE_NAMES = {"GO": GO_PATH.name, "GO slim": GO_SLIM_PATH.name}


def compute_enriched_fractions(matrix, gene_lists, gene_sets_path):
    """Return the fraction of `gene_lists` (arrays of row indices) enriched at each threshold."""

    class FixedGeneLists(Biclusterer):
        name = "fixed-gene-lists"
        summary = "Return one bicluster for each precomputed gene list."
        accepts_missing = True

        def find(self, matrix, context):
            return [gingham.Bicluster(rows, [0, 1], score=1.0) for rows in gene_lists]

    result = gingham.bicluster(matrix, FixedGeneLists(), test=None, gene_sets=gene_sets_path)
    return result.enrichment.share_enriched


def add_arguments(parser):
    parser.add_argument(
        "--data-directory",
        type=Path,
        default=BICLUSTER_DIRECTORY,
        help="directory of the Gasch matrix and the GO gene sets",
    )


def run_benchmark(options):
    matrix = gingham.read(require_file(options.data_directory / GASCH_PATH.name))
    gene_lists_by_method = {
        method: [bicluster.rows for bicluster in gingham.bicluster(matrix, method)]
        for method in ("isa", "isa-abs", "isa-median")
    }
    sizes = [len(rows) for gene_lists in gene_lists_by_method.values() for rows in gene_lists]
    rng = np.random.default_rng(0)
    gene_lists_by_method["control"] = [
        rng.choice(matrix.shape[0], size, replace=False) for size in sizes
    ]
    rows = []
    for title, file_name in GENE_SET_FILE_NAMES.items():
        path = require_file(options.data_directory / file_name)
        for method, gene_lists in gene_lists_by_method.items():
            fractions = compute_enriched_fractions(matrix, gene_lists, path)
            percentages = (f"{fraction:.0%}" for fraction in fractions.values())
            rows.append([title, method, len(gene_lists), *percentages])
    print_header("gene sets", "method", "biclusters", *fractions)
    for row in rows:
        print_row(*row)
