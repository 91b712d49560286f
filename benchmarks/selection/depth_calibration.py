"""Measure the false positive rate and power of default runs on data with unequal depth.

In selection, the cases are sequenced or loaded more deeply than the controls. `--prepare` replaces
the default steps, for comparison.
"""

from functools import partial

import numpy as np

import gingham
from benchmarks.datasets import STUDY_FILE_STEMS, read_study
from benchmarks.tables import print_header, print_row
from benchmarks.timing import SINGLE_THREAD_BACKEND

MARKER_COUNT = 10
BLOCK_ROW_COUNT, BLOCK_COLUMN_COUNT = 30, 15


def generate_counts(rng, fold_changes, depths, log_mean, log_sd, dispersion):
    """Return negative binomial counts with the shape of `fold_changes`, with samples in rows."""
    means = rng.lognormal(log_mean, log_sd, fold_changes.shape[1]) * depths[:, None] * fold_changes
    return rng.poisson(rng.gamma(1 / dispersion, means * dispersion))


def generate_intensities(rng, fold_changes, depths, detection_limit=0):
    """Return log-normal intensities, in which values below `detection_limit` are 0."""
    levels = rng.lognormal(6, 1.5, fold_changes.shape[1]) * depths[:, None] * fold_changes
    values = levels * rng.lognormal(0, 0.4, fold_changes.shape)
    return values * (values > detection_limit)


GENERATORS = {
    "bulk": partial(generate_counts, log_mean=5, log_sd=1.5, dispersion=0.1),
    "shallow-bulk": partial(generate_counts, log_mean=2, log_sd=2, dispersion=0.1),
    "umi": partial(generate_counts, log_mean=0.5, log_sd=1.3, dispersion=0.001),
    "sparse-umi": partial(generate_counts, log_mean=-1.5, log_sd=1.5, dispersion=0.1),
    "intensities": generate_intensities,
    "censored-intensities": partial(generate_intensities, detection_limit=50),
}


def run_selection(generate, seed, options, fold_change):
    """Return whether the run passes, and the fraction of true markers among its top features."""
    rng, labels = np.random.default_rng([3, seed]), np.arange(options.samples) % 2
    fold_changes = np.ones((options.samples, 300))
    fold_changes[labels == 1, :MARKER_COUNT] = fold_change
    depths = options.depth_ratio**labels * rng.lognormal(0, 0.2, options.samples)
    result = gingham.select(
        generate(rng, fold_changes, depths),
        labels,
        prepare=options.prepare,
        test={"replicates": options.replicates},
        permutations=0,
        seed=seed,
        backend=SINGLE_THREAD_BACKEND,
    )
    return result.passed, np.mean(result.features[:MARKER_COUNT] < MARKER_COUNT)


def run_biclustering(generate, seed, options, fold_change):
    """Return whether the run reports a bicluster, and its recovery of the planted block."""
    rng, fold_changes = np.random.default_rng([4, seed]), np.ones((60, 300))
    fold_changes[:BLOCK_COLUMN_COUNT, :BLOCK_ROW_COUNT] = fold_change
    result = gingham.bicluster(
        generate(rng, fold_changes, rng.lognormal(0, 0.5, 60)).T,
        prepare=options.prepare,
        test={"replicates": options.replicates},
        seed=seed,
        backend=SINGLE_THREAD_BACKEND,
    )
    truth = [gingham.Bicluster(range(BLOCK_ROW_COUNT), range(BLOCK_COLUMN_COUNT))]
    return len(result) > 0, gingham.s1(truth, result) if len(result) else 0


def print_calibration(run, fold_change, score_name, options):
    print_header("data", "false positives", f"passes at {fold_change}-fold", score_name)
    for kind in options.kind or GENERATORS:
        null_runs, effect_runs = (
            np.array([run(GENERATORS[kind], seed, options, effect) for seed in range(count)])
            for effect, count in ((1, options.repeats), (fold_change, options.power_repeats))
        )
        pass_counts = (f"{runs[:, 0].sum():.0f}/{len(runs)}" for runs in (null_runs, effect_runs))
        print_row(kind, *pass_counts, f"{effect_runs[:, 1].mean():.2f}")


def print_public_accuracy(seed_count):
    print_header("balanced accuracy", "prepare: none", "default")
    for study_name in STUDY_FILE_STEMS:
        features, labels, groups = read_study(study_name)
        select = partial(gingham.select, features, labels, groups=groups, test=None)
        mean_scores = (
            np.mean([select(prepare=steps, seed=seed).score for seed in range(seed_count)])
            for steps in ([], None)
        )
        print_row(study_name, *(f"{score:.3f}" for score in mean_scores))


def add_arguments(parser):
    parser.add_argument("--only", choices=["select", "bicluster", "public"], help="print one table")
    parser.add_argument("--kind", action="append", choices=GENERATORS, help="run only this kind")
    parser.add_argument("--repeats", type=int, default=200, help="null data sets per kind")
    parser.add_argument("--power-repeats", type=int, default=20, help="data sets with an effect")
    parser.add_argument("--replicates", type=int, default=99, help="replicates of each test")
    parser.add_argument("--samples", type=int, default=40, help="samples in selection")
    parser.add_argument("--depth-ratio", type=float, default=1.5, help="depth of cases / controls")
    parser.add_argument("--prepare", nargs="*", help="steps to run instead of the default")


def run_benchmark(options):
    if options.only in (None, "select"):
        print_calibration(run_selection, 2, "true markers in the top ten", options)
    if options.only in (None, "bicluster"):
        print_calibration(run_biclustering, 5, "recovery", options)
    if options.only in (None, "public"):
        print_public_accuracy(seed_count=10)
