"""Time the sparse linear models, iterative Relief and IAMB against their peers.

    pip install skglm

gingham's times cover the complete call of `select`, and the peers receive standardized data. Where
no library has the method, the peer is a plain NumPy implementation. The peers' regularization paths
are extrapolated from every tenth penalty, and are marked as such.
"""

import warnings
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import minmax_scale, scale

from benchmarks.datasets import read_study_arrays
from benchmarks.selection.jobs import Job, add_job_arguments, rank_features, run_jobs
from benchmarks.selection.reference import (
    compute_iterative_relief_weights,
    fit_rvm,
    grow_markov_blanket,
    solve_l1_svm,
)
from benchmarks.selection.speed import create_timer
from benchmarks.timing import measure_adaptive_seconds

PENALTY = 0.02


def read_nonconstant_features(study_name):
    x, y = read_study_arrays(study_name)
    return x[:, x.std(axis=0) > 0], y


def fit_multinomial_lasso(x, y, penalty):
    model = LogisticRegression(alpha=penalty * len(y), l1_ratio=1, solver="saga", max_iter=10_000)
    return model.fit(scale(x), y)


def estimate_path_seconds(method, x, y, fit_peer):
    """Extrapolate the time of `fit_peer(penalty)` over the 100 penalties of `method`'s path."""
    max_penalty = rank_features(x, y, method, balanced=False, size=1).feature_scores[0]
    penalties = np.geomspace(max_penalty, max_penalty / 100, 100)[5::10]
    return 10 * measure_adaptive_seconds(lambda: [fit_peer(penalty) for penalty in penalties])


def time_skglm(z, y, prior):
    from skglm import SparseLogisticRegression

    def fit_model():
        return SparseLogisticRegression(alpha=PENALTY).fit(z * prior, y)

    fit_model()  # skglm compiles on first use.
    return measure_adaptive_seconds(fit_model)


def create_jobs():
    x, y = read_nonconstant_features("Arcene")
    srbct = read_nonconstant_features("SRBCT")
    z, prior = scale(x), np.random.default_rng(0).uniform(0.5, 2, x.shape[1])
    create_arcene_timer = partial(create_timer, rank_features, x, y)
    create_srbct_timer = partial(create_timer, rank_features, *srbct)
    single_penalty = {"penalty": PENALTY, "balanced": False}
    full_path = {"size": 10_000, "balanced": False}
    return {
        "liknon, one penalty, Arcene": Job(
            create_arcene_timer("liknon", **single_penalty),
            "SciPy's HiGHS",
            create_timer(solve_l1_svm, z, y, PENALTY),
        ),
        "liknon, path, Arcene": Job(
            create_arcene_timer("liknon", **full_path),
            "SciPy's HiGHS (extrapolated)",
            lambda: estimate_path_seconds("liknon", x, y, partial(solve_l1_svm, z, y)),
        ),
        "smlr, one penalty, SRBCT": Job(
            create_srbct_timer("smlr", **single_penalty),
            "scikit-learn",
            create_timer(fit_multinomial_lasso, *srbct, PENALTY),
        ),
        "smlr, path, SRBCT": Job(
            create_srbct_timer("smlr", **full_path),
            "scikit-learn (extrapolated)",
            lambda: estimate_path_seconds("smlr", *srbct, partial(fit_multinomial_lasso, *srbct)),
        ),
        "lasso with a prior, one penalty, Arcene": Job(
            create_arcene_timer("lasso", prior=prior, **single_penalty),
            "skglm",
            lambda: time_skglm(z, y, prior),
            "skglm",
        ),
        "rvm, flat prior, Arcene": Job(
            create_arcene_timer("rvm", penalty=0, balanced=False),
            "plain NumPy",
            create_timer(fit_rvm, z, y),
        ),
        "iterative-relief, 10 rounds, Arcene": Job(
            create_arcene_timer("iterative-relief", rounds=10, tolerance=0),
            "plain NumPy and SciPy",
            create_timer(lambda: compute_iterative_relief_weights(minmax_scale(x), y, 10)),
        ),
        "markov-blanket, Arcene": Job(
            create_arcene_timer("markov-blanket"),
            "plain NumPy, one test at a time",
            create_timer(grow_markov_blanket, z, y),
        ),
    }


def add_arguments(parser):
    add_job_arguments(parser)


def run_benchmark(options):
    warnings.simplefilter("ignore")  # The peers emit convergence warnings.
    run_jobs(create_jobs(), options)
