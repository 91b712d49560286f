"""Time a fit of GinghamSelector against scikit-learn's SelectKBest and RFE.

Times are median CPU times on one thread, for selecting 20 features of planted markers.
"""

import time
from functools import partial

from sklearn.feature_selection import RFE, SelectKBest
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import gingham
from benchmarks.selection.jobs import rank_features
from benchmarks.selection.reference import standardize_columns
from benchmarks.tables import print_header, print_row
from benchmarks.timing import SINGLE_THREAD_BACKEND, measure_median_seconds
from gingham.sklearn import GinghamSelector

SHAPES = [(100, 50), (62, 2000), (200, 10_000), (20_000, 100)]
MAX_SVM_SAMPLES = 1000


def generate_cases(sample_count, feature_count):
    """Yield gingham's method and parameters, the equivalent estimator, and the repeat count."""
    yield "anova", {}, SelectKBest(k=20), 15
    if sample_count <= MAX_SVM_SAMPLES:
        step = feature_count // 10
        peer = RFE(SVC(kernel="linear"), n_features_to_select=20, step=step)
        yield "svm-rfe", {"step": step}, peer, 3


def time_shape(sample_count, feature_count):
    matrix, truth = gingham.datasets.planted_markers(
        samples=(sample_count // 2, sample_count // 2), features=feature_count
    )
    z = standardize_columns(matrix.values.astype(float))  # svm-rfe standardizes internally.
    y = [int(label == truth.labels[0]) for label in truth.labels]
    for method, method_parameters, peer, repeats in generate_cases(sample_count, feature_count):
        parameters = {"size": 20, "backend": SINGLE_THREAD_BACKEND, **method_parameters}
        fit_functions = [
            GinghamSelector(method, **parameters).fit,
            partial(rank_features, method=method, **parameters),
            peer.fit,
        ]
        durations = [
            measure_median_seconds(partial(fit, z, y), repeats, clock=time.process_time)
            for fit in fit_functions
        ]
        print_row(
            f"{sample_count} x {feature_count}",
            method,
            *(f"{1000 * seconds:.1f} ms" for seconds in durations),
            type(peer).__name__,
        )


def run_benchmark(options):
    print_header("data", "method", "GinghamSelector", "gingham.select", "scikit-learn", "estimator")
    with threadpool_limits(1):
        for shape in SHAPES:
            time_shape(*shape)
