"""Measure the nested balanced accuracy of default selection on public data, and after shuffling."""

import numpy as np

import gingham
from benchmarks.datasets import STUDY_FILE_STEMS, read_study
from benchmarks.tables import print_header, print_row


def print_study_accuracy(study_name):
    features, labels, groups = read_study(study_name)
    results = [
        gingham.select(features, labels, groups=groups, test=None, seed=seed) for seed in range(5)
    ]
    scores = [result.score for result in results]
    sizes = [len(result.features) for result in results]
    baseline = np.mean([result.baseline["balanced_accuracy"] for result in results])
    print_row(
        study_name,
        "{} x {}".format(*features.shape),
        f"{np.mean(scores):.3f}",
        f"{min(scores):.2f} to {max(scores):.2f}",
        f"{baseline:.2f}",
        f"{min(sizes)} to {max(sizes)}",
    )


def print_shuffled_accuracy():
    rng = np.random.default_rng(0)
    features, labels, _ = read_study("colon")
    scores = [
        gingham.select(features, rng.permutation(labels), test=None).score for _ in range(200)
    ]
    print(f"\nColon, 200 shuffles of the labels: {np.mean(scores):.3f}", flush=True)

    features, labels, pairs = read_study("prostate")
    pair_labels, scores = labels.groupby(pairs).first(), []
    for _ in range(20):
        pair_labels[:] = rng.permutation(pair_labels)
        results = (
            gingham.select(features, pairs.map(pair_labels), groups=groups, test=None)
            for groups in (pairs, "none")
        )
        scores.append([result.score for result in results])
    grouped, ungrouped = np.mean(scores, axis=0)
    print(f"Prostate, 20 shuffles by pair: {grouped:.3f} with groups, {ungrouped:.3f} with none")


def run_benchmark(options):
    print_header(
        "data", "shape", "balanced accuracy", "range over seeds", "all features", "panel sizes"
    )
    for study_name in STUDY_FILE_STEMS:
        print_study_accuracy(study_name)
    print_shuffled_accuracy()
