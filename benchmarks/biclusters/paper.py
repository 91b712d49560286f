"""Reproduce the ISA experiments of Freitas et al. (2011).

Lists the biclusters that isa-median finds in the yeast codon-pair map, if that file exists. Then
plots recovery and relevance against noise and overlap, as in the paper's Figure 2, with the
paper's parameters and with gingham's defaults.
"""

from collections import Counter
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import gingham
from benchmarks.datasets import BICLUSTER_DIRECTORY
from benchmarks.peers import report_skip

METHOD_COLORS = {"isa": "#0072B2", "isa-abs": "#D55E00", "isa-median": "#009E73"}
FACTOR_LEVELS = {"noise": np.linspace(0, 0.25, 6), "overlap": range(9)}
GENERATORS = {
    "constant": gingham.datasets.constant_biclusters,
    "additive": gingham.datasets.additive_biclusters,
}


def get_paper_parameters(method):
    """Return the paper's Xmodule-Ygreater variant at thresholds 2 and 2, unmerged and untested."""
    parameters = {
        "starts": 500,
        "max_overlap": None,
        "test": None,
        "row_direction": "high",
        "column_direction": "both",
        "row_threshold": 2,
        "column_threshold": 2,
    }
    if method == "isa-median":
        parameters |= {"spread": "gaussian", "center": "none"}
    return parameters


def compute_curves(generate, factor, method, parameters, repeat_count):
    """Return the mean recovery and relevance at each level of `factor`, shape (2, level_count)."""

    def score_replicate(level, seed):
        matrix, truth = generate(seed=seed, **{factor: level})
        result = gingham.bicluster(matrix, method, seed=seed, **parameters)
        return gingham.s1(truth, result), gingham.s1(result, truth)

    scores = [
        [score_replicate(level, seed) for seed in range(repeat_count)]
        for level in FACTOR_LEVELS[factor]
    ]
    return np.mean(scores, axis=1).T


def plot_curves(output_path, repeat_count):
    figure, grid = plt.subplots(2, 4, figsize=(13, 6), sharey=True, layout="constrained")
    for (model, factor), column in zip(product(GENERATORS, FACTOR_LEVELS), grid.T, strict=True):
        levels = FACTOR_LEVELS[factor]
        for method, color in METHOD_COLORS.items():
            for label, parameters in (("defaults", {}), ("paper", get_paper_parameters(method))):
                curves = compute_curves(GENERATORS[model], factor, method, parameters, repeat_count)
                print(f"{model} {factor} {method} {label}:", *curves.round(2), flush=True)
                style = {"color": color, "linestyle": "--" if parameters else "-", "alpha": 0.8}
                for axes, curve in zip(column, curves, strict=True):
                    axes.plot(levels, curve, marker=".", label=f"{method}, {label}", **style)
        column[0].set(title=f"{model} blocks", ylim=(0, 1.05))
        column[1].set(xlabel=factor)
    grid[0, 0].set(ylabel="recovery")
    grid[1, 0].set(ylabel="relevance")
    grid[0, 0].legend(loc="lower left")
    figure.savefig(output_path, dpi=90)


def print_codon_patterns(path):
    """Print the most common bases at the junction of the codon pairs in each bicluster."""
    matrix = gingham.read(path)
    paper_parameters = get_paper_parameters("isa-median") | {"column_direction": "high"}
    for label, parameters in (("defaults", {}), ("paper", paper_parameters)):
        print(f"codon pairs, isa-median, {label}:")
        for bicluster in gingham.bicluster(matrix, "isa-median", **parameters)[:8]:
            last_bases = Counter(codon[2] for codon in bicluster.row_names)
            first_bases = Counter(codon[0] for codon in bicluster.column_names)
            last_base, row_count = last_bases.most_common(1)[0]
            first_base, column_count = first_bases.most_common(1)[0]
            mean = matrix.values[np.ix_(bicluster.rows, bicluster.columns)].mean()
            print(
                f"  NN{last_base}-{first_base}NN in {row_count} x {column_count} of {bicluster}, "
                f"mean {mean:.1f}"
            )


def add_arguments(parser):
    parser.add_argument("--figure", type=Path, default=Path("paper.png"), help="output image")
    parser.add_argument("--repeats", type=int, default=5, help="number of matrices per level")
    parser.add_argument(
        "--codon-pairs",
        type=Path,
        default=BICLUSTER_DIRECTORY / "codon_pair_residuals_64x64.tsv",
        help="path of the codon-pair map",
    )


def run_benchmark(options):
    if options.codon_pairs.exists():
        print_codon_patterns(options.codon_pairs)
    else:
        report_skip(f"{options.codon_pairs} does not exist")
    plot_curves(options.figure, options.repeats)
