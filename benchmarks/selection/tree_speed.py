"""Time the tree selectors against scikit-learn and BorutaPy.

    pip install Boruta

Both sides use one thread, and are timed in CPU seconds. A "nested" job puts scikit-learn's trees
through the same nested cross-validation, without a significance test.
"""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import gingham
from benchmarks.datasets import read_study_arrays
from benchmarks.selection.jobs import Job, add_job_arguments, run_jobs
from benchmarks.selection.reference import (
    ADABOOST,
    DECISION_TREE,
    EXTRA_TREES,
    RANDOM_FOREST,
    count_boruta_py_features,
)
from benchmarks.timing import SINGLE_THREAD_BACKEND, measure_adaptive_cpu_seconds
from gingham.interfaces import Selector

# Without the discount, trees are grown fully, as scikit-learn grows them.
UNDISCOUNTED_ENSEMBLE = {"method": "tree-ensemble", "discount": False}
# By name: gingham's selector, scikit-learn's estimator and the panel sizes.
MODEL_PAIRS = {
    "decision-tree": ({"method": "decision-tree"}, DECISION_TREE, [2, 5, 10, 20, 50]),
    "boosting": ({"method": "boosting"}, ADABOOST, [2, 5, 10, 20, 50, 100]),
    "extra-trees": (UNDISCOUNTED_ENSEMBLE, EXTRA_TREES, [2, 5, 10, 20, 50, 100, 200]),
    "random-forest": (
        UNDISCOUNTED_ENSEMBLE | {"forest": "random-forest"},
        RANDOM_FOREST,
        [2, 5, 10, 20, 50, 100, 200],
    ),
}


class ImportanceSelector(Selector):
    """A selector that ranks features by a scikit-learn estimator's `feature_importances_`."""

    name = "sklearn-importances"
    summary = "Rank features by a scikit-learn estimator's importances."

    estimator: Any

    def to_spec(self):
        return {"method": self.name}

    def rank(self, samples, labels, context):
        importances = clone(self.estimator).fit(samples.values, labels).feature_importances_
        return np.argsort(-importances)[: np.count_nonzero(importances)]


def create_cpu_timer(function, *arguments, **keywords):
    """Return a function that measures the CPU seconds of `function(*arguments, **keywords)`."""
    return partial(measure_adaptive_cpu_seconds, partial(function, *arguments, **keywords))


def create_jobs(study_name):
    x, y = read_study_arrays(study_name)
    select = partial(gingham.select, x, y, test=None, backend=SINGLE_THREAD_BACKEND)
    jobs = {}
    for name, (method, peer, sizes) in MODEL_PAIRS.items():
        selector = method | {"balanced": False}
        classifier = peer if peer is DECISION_TREE else clone(peer).set_params(n_estimators=100)
        peer_evaluation = {"sizes": sizes, "classifier": classifier}
        jobs[f"{study_name}, {name}, one ranking"] = Job(
            create_cpu_timer(select, selector, evaluate=None),
            "scikit-learn",
            create_cpu_timer(clone(peer).fit, x, y),
        )
        jobs[f"{study_name}, {name}, nested"] = Job(
            create_cpu_timer(select, selector, evaluate={"sizes": sizes}),
            "scikit-learn",
            create_cpu_timer(select, ImportanceSelector(estimator=peer), evaluate=peer_evaluation),
        )
    # gingham runs Boruta's rounds twice: for the panel, and for the table of decisions.
    jobs[f"{study_name}, boruta, one ranking"] = Job(
        create_cpu_timer(select, "boruta", evaluate=None),
        "BorutaPy",
        create_cpu_timer(count_boruta_py_features, x, y),
        "boruta",
    )
    return jobs


def add_arguments(parser):
    add_job_arguments(parser)


def run_benchmark(options):
    with threadpool_limits(1):
        x, y = read_study_arrays("colon")
        # Compile or load the kernels before timing.
        gingham.select(x, y, "decision-tree", test=None, backend=SINGLE_THREAD_BACKEND)
        run_jobs(create_jobs("colon") | create_jobs("Arcene"), options)
