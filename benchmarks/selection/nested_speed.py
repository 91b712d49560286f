"""Time the nested cross-validation of every selector.

The first table has each selector with its defaults on the colon data, as a multiple of the time of
scikit-learn's nested F filter on Arcene. The second compares the transformations with
scikit-learn's pipelines, over the same panel sizes.
"""

import warnings

from sklearn.decomposition import PCA, KernelPCA
from sklearn.feature_selection import SelectKBest
from sklearn.random_projection import GaussianRandomProjection

import gingham
from benchmarks.datasets import read_study
from benchmarks.selection.reference import PlsTransformer
from benchmarks.selection.speed import NESTED_SVM, time_sklearn_nested_cv
from benchmarks.tables import print_header, print_row, print_timing, print_timing_header
from benchmarks.timing import measure_adaptive_seconds

COMPONENT_COUNTS = [2, 5, 10, 20]
PEER_TRANSFORMERS = {
    "pca": PCA(),
    "kernel-pca": KernelPCA(kernel="rbf"),
    "pls": PlsTransformer(scale=False),
    "random-projection": GaussianRandomProjection(),
}


def time_selector(study, method, **parameters):
    return measure_adaptive_seconds(lambda: gingham.select(*study, method, test=None, **parameters))


def run_benchmark(options):
    warnings.simplefilter("ignore")  # The peers warn about Arcene's constant columns.
    studies = {}
    for study_name in ("colon", "Arcene"):
        features, labels, _ = read_study(study_name)
        studies[study_name] = features.to_numpy(float), labels.factorize()[0]

    reference_seconds = time_sklearn_nested_cv(*studies["Arcene"], SelectKBest(), "k")
    print(f"scikit-learn's nested F filter on Arcene: {reference_seconds:.2f} s")
    methods = [entry.name for entry in gingham.methods("selector")]
    seconds_by_method = {method: time_selector(studies["colon"], method) for method in methods}
    print_header("selector", "time on colon", "multiple")
    for method, seconds in sorted(seconds_by_method.items(), key=lambda item: -item[1]):
        print_row(method, f"{seconds:.2f} s", f"{seconds / reference_seconds:.2f}x")

    print_timing_header()
    for method, peer in PEER_TRANSFORMERS.items():
        for study_name, study in studies.items():
            seconds = time_selector(
                study, method, evaluate=NESTED_SVM | {"sizes": COMPONENT_COUNTS}
            )
            peer_seconds = time_sklearn_nested_cv(*study, peer, "n_components", COMPONENT_COUNTS)
            print_timing(f"{method}, {study_name}", seconds, "scikit-learn", peer_seconds)
