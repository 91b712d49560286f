"""Generators of matrices without any bicluster, of kinds that a naive test mistakes for signal.

Each accepts `(rng, row_count, column_count)` and returns an array of that shape.
"""

import numpy as np


def _sample_effects(rng, row_count, column_count):
    """Return random row offsets, row scales, column offsets and column scales."""
    return (
        rng.normal(0, 2, (row_count, 1)),
        rng.lognormal(0, 0.5, (row_count, 1)),
        rng.normal(0, 1, column_count),
        rng.lognormal(0, 0.5, column_count),
    )


def generate_normal_noise(rng, row_count, column_count):
    return rng.standard_normal((row_count, column_count))


def generate_heavy_tails(rng, row_count, column_count):
    return rng.standard_t(rng.choice([1, 2, 3]), (row_count, column_count))


def generate_skewed_noise(rng, row_count, column_count):
    return rng.lognormal(0, 1, (row_count, column_count))


def generate_unequal_noise(rng, row_count, column_count, generate_residuals=generate_normal_noise):
    row_offset, row_scale, column_offset, column_scale = _sample_effects(
        rng, row_count, column_count
    )
    residuals = generate_residuals(rng, row_count, column_count)
    return row_offset + column_offset + row_scale * column_scale * residuals


def generate_unequal_heavy_noise(rng, row_count, column_count):
    return generate_unequal_noise(rng, row_count, column_count, generate_heavy_tails)


def generate_column_gain(rng, row_count, column_count):
    """Return noise whose column scales also multiply the row offsets, like instrument gain."""
    row_offset, row_scale, column_offset, column_scale = _sample_effects(
        rng, row_count, column_count
    )
    residuals = generate_normal_noise(rng, row_count, column_count)
    return column_offset + column_scale * (row_offset + row_scale * residuals)


def generate_row_gain(rng, row_count, column_count):
    row_offset, row_scale, column_offset, column_scale = _sample_effects(
        rng, row_count, column_count
    )
    residuals = generate_normal_noise(rng, row_count, column_count)
    return row_offset + row_scale * (column_offset + column_scale * residuals)


def generate_rna_seq(rng, row_count, column_count):
    """Return negative binomial counts, with about a tenfold range of sequencing depth."""
    mean = rng.lognormal(4, 1.8, (row_count, 1)) * rng.lognormal(0, 0.6, column_count)
    dispersion = rng.choice([0.01, 0.05, 0.2]) * rng.lognormal(0, 0.5, (row_count, 1))
    return rng.poisson(rng.gamma(1 / dispersion, mean * dispersion))


def generate_incomplete_noise(rng, row_count, column_count):
    values = generate_unequal_noise(rng, row_count, column_count)
    values[rng.random((row_count, column_count)) < rng.uniform(0, 0.3, column_count)] = np.nan
    return values


def generate_ratings(rng, row_count, column_count):
    """Return integers from 1 to 5, with unequal row and column means."""
    offsets = rng.normal(0, 0.5, (row_count, 1)) + rng.normal(0, 0.3, column_count)
    return np.clip(
        np.round(3 + offsets + generate_normal_noise(rng, row_count, column_count)), 1, 5
    )


def generate_binary_noise(rng, row_count, column_count):
    return rng.random((row_count, column_count)) < rng.uniform(0.1, 0.5, (row_count, 1))


def generate_binary_unequal_noise(rng, row_count, column_count):
    odds = rng.lognormal(-1.5, 0.7, (row_count, 1)) * rng.lognormal(0, 0.7, column_count)
    return rng.random((row_count, column_count)) < odds / (1 + odds)


def generate_sparse_logs(rng, row_count, column_count):
    """Return log counts that are mostly zero, as in single-cell data."""
    mean = rng.lognormal(-0.5, 1, (row_count, 1)) * rng.lognormal(0, 0.5, column_count)
    return np.log1p(rng.poisson(mean))


def generate_mixed_tails(rng, row_count, column_count):
    is_skewed = rng.random(column_count) < 0.3
    return np.where(
        is_skewed,
        generate_skewed_noise(rng, row_count, column_count),
        generate_normal_noise(rng, row_count, column_count),
    )


def generate_intensities(rng, row_count, column_count):
    """Return log-normal intensities that have not been log-transformed."""
    offsets = rng.normal(5, 1.5, (row_count, 1)) + rng.normal(0, 0.3, column_count)
    return np.exp(offsets + 0.3 * generate_normal_noise(rng, row_count, column_count))


def generate_dropout(rng, row_count, column_count):
    """Return values that are replaced by zero at a rate that differs by column."""
    values = (
        8 + rng.normal(0, 2, (row_count, 1)) + generate_normal_noise(rng, row_count, column_count)
    )
    return values * (rng.random((row_count, column_count)) > rng.uniform(0, 0.4, column_count))


def generate_floored_noise(rng, row_count, column_count):
    return np.maximum(generate_unequal_noise(rng, row_count, column_count), 0)


def generate_sparse_binary_noise(rng, row_count, column_count):
    return rng.random((row_count, column_count)) < 0.02


# The keys seed the random streams of the calibration benchmark, so renaming one changes its data.
NOISE_GENERATORS = {
    "normal": generate_normal_noise,
    "heavy_tails": generate_heavy_tails,
    "skewed": generate_skewed_noise,
    "mixed_tails": generate_mixed_tails,
    "intensities": generate_intensities,
    "unequal": generate_unequal_noise,
    "unequal_heavy": generate_unequal_heavy_noise,
    "column_gain": generate_column_gain,
    "row_gain": generate_row_gain,
    "missing": generate_incomplete_noise,
    "rna_seq": generate_rna_seq,
    "sparse_logs": generate_sparse_logs,
    "ratings": generate_ratings,
    "binary": generate_binary_noise,
    "binary_unequal": generate_binary_unequal_noise,
    "dropout": generate_dropout,
    "floored": generate_floored_noise,
    "rare_ones": generate_sparse_binary_noise,
}
