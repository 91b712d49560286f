"""Count the default runs that report a significant band in pure noise (false positives)."""

from functools import partial

import numpy as np
from scipy import stats

import gingham
from benchmarks.tables import print_header, print_row

SHAPES = [(60, 70), (200, 40), (30, 300), (150, 150), (20, 15)]


def generate_noise(log_odds_mean, log_odds_sd, rng, row_count, column_count):
    """Return independent binary values whose odds are a row factor times a column factor.

    The row and column totals then explain all structure in the matrix.
    """
    odds = np.outer(
        rng.lognormal(log_odds_mean, log_odds_sd, row_count),
        rng.lognormal(0, log_odds_sd, column_count),
    )
    return rng.random(odds.shape) < odds / (1 + odds)


def generate_sorted_noise(method, generate, rng, row_count, column_count):
    """Return the noise of `generate`, ordered by the bander `method` or by its "totals"."""
    values = generate(rng, row_count, column_count)
    if method == "totals":
        return values[np.argsort(values.sum(axis=1))][:, np.argsort(values.sum(axis=0))]
    result = gingham.band(values, method, test=None, seed=int(rng.integers(2**32)))
    return values[result.row_order][:, result.column_order]


generate_uniform_noise = partial(generate_noise, -2.2, 0)
generate_skewed_noise = partial(generate_noise, -2.5, 1.5)
# The keys seed the random streams, so renaming one changes its data.
NOISE_GENERATORS = {
    "even, 10% ones": generate_uniform_noise,
    "even, 3% ones": partial(generate_noise, -3.5, 0),
    "even, 60% ones": partial(generate_noise, 0.4, 0),
    "skewed totals": generate_skewed_noise,
    "very skewed totals": partial(generate_noise, -3, 2.5),
    "skewed, sorted by totals": partial(generate_sorted_noise, "totals", generate_skewed_noise),
    "even, sorted by bpm": partial(generate_sorted_noise, "bpm", generate_uniform_noise),
    "even, sorted by multistart": partial(
        generate_sorted_noise, "multistart", generate_uniform_noise
    ),
    "skewed, sorted by spectral": partial(generate_sorted_noise, "spectral", generate_skewed_noise),
    "skewed, sorted by multistart": partial(
        generate_sorted_noise, "multistart", generate_skewed_noise
    ),
}


def add_arguments(parser):
    parser.add_argument("--repeats", type=int, default=60, help="number of matrices per kind")
    parser.add_argument("--method", default="multistart", help="the bander")


def run_benchmark(options):
    print_header("noise", "false positives")
    total_count = 0
    for kind, generate in NOISE_GENERATORS.items():
        count = 0
        for seed in range(options.repeats):
            rng = np.random.default_rng([seed, *kind.encode()])
            values = generate(rng, *SHAPES[seed % len(SHAPES)])
            count += gingham.band(values, options.method, seed=seed).passed
        total_count += count
        print_row(kind, f"{count}/{options.repeats}")
    run_count = options.repeats * len(NOISE_GENERATORS)
    low, high = stats.binomtest(total_count, run_count).proportion_ci()
    rate = f"{total_count / run_count:.1%} ({low:.1%} to {high:.1%})"
    print_row("all", f"{total_count}/{run_count} = {rate}")
