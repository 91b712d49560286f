"""Measure the absolute Spearman correlation of each bander's row order with the truth."""

import numpy as np

import gingham
from benchmarks.bands.cases import LARGE_CASE_NAME, compute_agreement, get_case_loaders
from benchmarks.tables import print_header, print_row

METHODS = ["multistart", "spectral", "bpm", "barycenter", "rcm"]
ESTIMATE_NAMES = ["multistart", "spectral", "with the true column order"]
PARAMETER_NAMES = ["rows", "columns", "width", "inside", "outside"]


def compare_methods():
    print_header("mean (worst)", *METHODS, "default p-value (smallest possible)")
    for name, load_case in get_case_loaders().items():
        cases = [load_case(seed) for seed in range(3 if name == LARGE_CASE_NAME else 20)]
        summaries = []
        for method in METHODS:
            agreements = []
            for seed, (matrix, truth) in enumerate(cases):
                row_order = gingham.band(matrix, method, test=None, seed=seed).row_order
                agreements.append(compute_agreement(row_order, truth))
            summaries.append(f"{np.mean(agreements):.3f} ({min(agreements):.3f})")
        result = gingham.band(cases[0][0])
        print_row(name, *summaries, f"{result.p_value:g} ({result.test.smallest_p:g})")


def sample_band_parameters(rng):
    """Return random `planted_band` parameters for a detectable band with under 1e6 nonzeros.

    The band adds at least 4 nonzeros to each row and column. `signal_to_noise` is the squared
    ratio of the band's leading singular value to that of the noise.
    """
    while True:
        shape = np.exp(rng.uniform(np.log(30), np.log(10_000), 2)).astype(int).tolist()
        row_count, column_count = shape
        width, inside = np.exp(rng.uniform(np.log(0.003), np.log(0.5))), rng.uniform(0.05, 0.95)
        outside = inside * np.exp(rng.uniform(np.log(0.0005), np.log(0.3)))
        excess_density = width * (inside - outside)
        density = outside + excess_density
        noise_norm = row_count**0.5 + column_count**0.5
        signal_to_noise = excess_density**2 * row_count * column_count / density / noise_norm**2
        is_small = row_count * column_count * density < 1e6
        if excess_density * min(shape) >= 4 and signal_to_noise > 0.5 and is_small:
            return dict(zip(PARAMETER_NAMES, (*shape, width, inside, outside), strict=True))


def evaluate_random_bands(band_count, seed):
    rng, records = np.random.default_rng(seed), []
    for band_index in range(band_count):
        parameters = sample_band_parameters(rng)
        matrix, truth = gingham.datasets.planted_band(**parameters, seed=band_index)
        with_sorted_columns = matrix.values[:, np.argsort(truth.column_ranks)]
        results = [
            gingham.band(matrix, test=None),
            gingham.band(matrix, "spectral", test=None),
            gingham.band(with_sorted_columns, fixed="columns", test=None),
        ]
        agreements = [compute_agreement(result.row_order, truth.row_ranks) for result in results]
        records.append([*agreements, *parameters.values()])
    table = np.array(sorted(records))

    print_header(f"{band_count} random bands", "median", ">= 0.99", ">= 0.95")
    for name, agreements in zip(ESTIMATE_NAMES, table.T, strict=False):
        fractions = (f"{np.mean(agreements >= threshold):.0%}" for threshold in (0.99, 0.95))
        print_row(name, f"{np.median(agreements):.3f}", *fractions)
    print("\nThe worst bands for multistart:")
    print_header(*ESTIMATE_NAMES, *PARAMETER_NAMES)
    for record in table[:6]:
        print_row(*(f"{value:.4g}" for value in record))


def add_arguments(parser):
    parser.add_argument("--bands", type=int, default=200, help="number of random bands")
    parser.add_argument("--seed", type=int, default=2027, help="seed of their parameters")


def run_benchmark(options):
    compare_methods()
    evaluate_random_bands(options.bands, options.seed)
