"""Count the default runs that report a bicluster in pure noise (false positives)."""

import numpy as np
from scipy import stats

import gingham
from benchmarks.biclusters.noise import NOISE_GENERATORS
from benchmarks.tables import print_header, print_row

SHAPES = [(300, 40), (1000, 20), (600, 60), (150, 100)]


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=30, help="number of matrices per kind")
    parser.add_argument(
        "--kind", action="append", choices=NOISE_GENERATORS, help="run only this kind of noise"
    )
    parser.add_argument("--shape", type=int, nargs=2, help="run only this matrix shape")
    parser.add_argument("--method", action="append", help="run only this biclusterer")


def run_benchmark(options):
    methods = options.method or [entry.name for entry in gingham.methods("biclusterer")]
    kinds = options.kind or list(NOISE_GENERATORS)
    total_counts = np.zeros(len(methods), int)

    print_header("runs with a false positive", *methods)
    for kind in kinds:
        counts = np.zeros_like(total_counts)
        for seed in range(options.repeats):
            rng = np.random.default_rng([seed, *kind.encode()])
            values = NOISE_GENERATORS[kind](rng, *(options.shape or SHAPES[seed % len(SHAPES)]))
            counts += [len(gingham.bicluster(values, method, seed=seed)) > 0 for method in methods]
        total_counts += counts
        print_row(kind, *(f"{count}/{options.repeats}" for count in counts))

    run_count = options.repeats * len(kinds)
    print_row("all", *(f"{count}/{run_count}" for count in total_counts))
    p_values = stats.binom.sf(total_counts - 1, run_count, 0.05)
    print_row("binomial p-value at a rate of 5%", *(f"{p_value:.2f}" for p_value in p_values))
