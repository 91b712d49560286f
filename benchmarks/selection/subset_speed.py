"""Time the fitness evaluation of `genetic` against a cross_val_score loop.

gingham's time is a complete call of `select` with the default search, divided by the number of
distinct subsets that it scored. scikit-learn scores a random sample of those subsets on the same
folds. Both run on one thread. They break ties differently: between equidistant samples, which
Arcene's zeros make common, and between the votes for more than two classes.
"""

import time

import numpy as np
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.datasets import read_study_arrays
from benchmarks.selection.jobs import rank_features
from benchmarks.selection.reference import FITNESS_CLASSIFIERS, standardize_columns
from benchmarks.tables import print_header, print_row
from benchmarks.timing import SINGLE_THREAD_BACKEND, measure_median_seconds, measure_seconds
from gingham.plugins.selectors.wrappers.accuracy import assign_inner_folds
from gingham.plugins.selectors.wrappers.genetic import Genetic

PEER_SUBSET_COUNT = 100


def record_scored_subsets(x, y, fitness):
    """Return the feature indices and the fitness of every subset that the search scores."""
    subsets, fitness_values = [], []

    class RecordingGenetic(Genetic):
        def create_fitness(self, folds, pool, context):
            evaluator = super().create_fitness(folds, pool, context)
            evaluate_subsets = evaluator.evaluate_subsets

            def record_subset_scores(fold_indices, pool_indices):
                scores = evaluate_subsets(fold_indices, pool_indices)
                subsets.extend(pool[0][pool_indices])
                fitness_values.extend(scores)
                return scores

            evaluator.evaluate_subsets = record_subset_scores
            return evaluator

    rank_features(x, y, RecordingGenetic(fitness=fitness), backend=SINGLE_THREAD_BACKEND)
    return subsets, np.array(fitness_values)


def compare_fitness(x, y, classifier_name, clock):
    """Return the formatted subset count, times per subset, speedup and fitness agreement."""
    fitness, class_count = {"method": classifier_name, "balanced": False}, y.max() + 1
    subsets, fitness_values = record_scored_subsets(x, y, fitness)
    seconds = measure_median_seconds(
        lambda: rank_features(x, y, Genetic(fitness=fitness), backend=SINGLE_THREAD_BACKEND),
        repeat_count=3,
        clock=clock,
        warm_up=False,
    ) / len(subsets)

    folds = PredefinedSplit(assign_inner_folds(y, np.arange(len(y)), class_count, 5, seed=0))
    indices = np.random.default_rng(0).choice(len(subsets), PEER_SUBSET_COUNT, replace=False)
    panels = [standardize_columns(x[:, subsets[index]]) for index in indices]
    peer = FITNESS_CLASSIFIERS[classifier_name]
    if classifier_name == "linear-svm" and class_count > 2:
        peer = OneVsRestClassifier(peer)
    expected = [
        balanced_accuracy_score(y, cross_val_predict(peer, panel, y, cv=folds)) for panel in panels
    ]
    peer_seconds = measure_seconds(
        lambda: [cross_val_score(peer, panel, y, cv=folds) for panel in panels], clock
    ) / len(panels)
    return (
        len(subsets),
        f"{1e6 * seconds:.1f} µs",
        f"{1e3 * peer_seconds:.1f} ms",
        f"{peer_seconds / seconds:.0f}x",
        f"{np.isclose(fitness_values[indices], expected).mean():.0%}",
    )


def add_arguments(parser):
    parser.add_argument("data", nargs="*", default=["colon", "Arcene"], help="data set names")
    parser.add_argument("--cpu", action="store_true", help="measure CPU time, on a busy machine")


def run_benchmark(options):
    clock = time.process_time if options.cpu else time.perf_counter
    print_header(
        "data", "fitness", "subsets", "gingham", "cross_val_score", "speedup", "equal fitness"
    )
    for study_name in options.data:
        x, y = read_study_arrays(study_name)
        for classifier_name in FITNESS_CLASSIFIERS:
            with threadpool_limits(1):
                measurements = compare_fitness(x, y, classifier_name, clock)
            print_row(study_name, classifier_name, *measurements)
