"""Time selection on Arcene against scikit-learn, SciPy, fast-select, mrmr-selection and R.

    pip install fast-select mrmr-selection
    R packages: glmnet, multtest, limma and pamr

gingham's times cover the complete call of `select`. The peers' step-1 RFE and max-T times are
extrapolated from part of the job, and are marked as such.
"""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import feature_selection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import KBinsDiscretizer, StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import gingham
from benchmarks.datasets import get_study_path, read_study_arrays
from benchmarks.peers import add_rscript_argument, find_rscript, run_r_script
from benchmarks.selection.jobs import Job, add_job_arguments, rank_features, run_jobs
from benchmarks.timing import measure_adaptive_seconds, measure_command, measure_seconds
from gingham.interfaces import BackendChoice, Context, Selector
from gingham.registry import resolve_method
from gingham.selection import Design, Folds

SKLEARN = "scikit-learn"
PANEL_SIZES = [5, 10, 20, 50, 100, 200]
NESTED_SVM = {"classifier": {"method": "linear-svm", "balanced": False}, "sizes": PANEL_SIZES}


def create_timer(function, *arguments, **keywords):
    """Return a function that measures the seconds of `function(*arguments, **keywords)`."""
    return partial(measure_adaptive_seconds, partial(function, *arguments, **keywords))


def time_sklearn_nested_cv(x, y, selector, size_parameter, sizes=PANEL_SIZES):
    """Return the seconds of scikit-learn's nested 5 x 5 cross-validation with a linear SVM.

    The inner folds choose the parameter `size_parameter` of `selector` from `sizes`. The time is
    the faster of one process and one process per core.
    """
    steps = [("scale", StandardScaler()), ("select", selector), ("svm", SVC(kernel="linear"))]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)

    def time_grid_search(n_jobs):
        grid = {f"select__{size_parameter}": sizes}
        search = GridSearchCV(Pipeline(steps), grid, cv=folds, n_jobs=n_jobs)
        return measure_adaptive_seconds(
            lambda: cross_val_score(search, x, y, cv=folds, scoring="balanced_accuracy")
        )

    with threadpool_limits(1):
        return min(time_grid_search(1), time_grid_search(-1))


def estimate_sklearn_rfe_seconds(x, y):
    """Extrapolate the time of step-1 RFE from five steps at every 1000th feature count."""
    z, total_seconds = StandardScaler().fit_transform(x), 0
    for feature_count in range(500, x.shape[1], 1000):
        rfe = feature_selection.RFE(SVC(kernel="linear"), n_features_to_select=feature_count - 4)
        total_seconds += measure_seconds(partial(rfe.fit, z[:, :feature_count], y)) * 1000 / 5
    return total_seconds


def compute_anova_statistics(x, y, backend):
    """Compute only F and its p-value, without the input hash, correlates or classifier."""
    design = Design(["0", "1"], y, np.arange(len(y)), 0 * y)
    folds = Folds.from_matrix(gingham.Matrix(x), y, backend)
    return resolve_method(Selector, "anova").describe(folds, design, False, Context(backend))


def time_r_peer(rscripts, package, job_name, multiplier=1):
    """Return `multiplier` times the seconds of a job of peers.R, or None without `package`."""
    if rscript := find_rscript(rscripts, package):
        script = Path(__file__).with_name("peers.R")
        return multiplier * float(run_r_script(rscript, script, job_name, get_study_path("Arcene")))
    return None


def time_mrmr_selection(x, y):
    from mrmr import mrmr_classif

    return create_timer(mrmr_classif, pd.DataFrame(x), pd.Series(y), K=10, show_progress=False)()


def time_fast_select(x, y, class_name, **parameters):
    import fast_select

    estimator_class = getattr(fast_select, class_name)
    return measure_adaptive_seconds(lambda: estimator_class(backend="cpu", **parameters).fit(x, y))


def create_nested_jobs(x, y):
    def time_nested_cv(method, test=None, **parameters):
        return measure_adaptive_seconds(
            lambda: gingham.select(x, y, method, evaluate=NESTED_SVM, test=test, **parameters)
        )

    def time_sklearn_filter(labels=y):
        return time_sklearn_nested_cv(x, labels, feature_selection.SelectKBest(), "k")

    def time_default_command():
        arguments = "select", get_study_path("Arcene"), "--labels=class"
        return min(measure_command(*arguments).seconds for _ in range(2))

    test = {"replicates": 99, "stop_early": False}
    rfe = feature_selection.RFE(SVC(kernel="linear"), step=0.1)
    return {
        "nested F and SVM": Job(lambda: time_nested_cv("anova"), SKLEARN, time_sklearn_filter),
        "nested F and SVM, per permutation": Job(
            lambda: time_nested_cv("anova", test, permutations=0) / 100,
            SKLEARN,
            lambda: time_sklearn_filter(np.random.default_rng(0).permutation(y)),
        ),
        "default command, with its test": Job(
            time_default_command, "scikit-learn's nested F and SVM", time_sklearn_filter
        ),
        "nested RFE": Job(
            lambda: time_nested_cv("svm-rfe", step=1000, balanced=False),
            SKLEARN,
            lambda: time_sklearn_nested_cv(x, y, rfe, "n_features_to_select"),
        ),
    }


def create_ranking_jobs(x, y, rscripts):
    create_ranking_timer = partial(create_timer, rank_features, x, y)

    def create_r_job(package, job_name, method, **parameters):
        time_peer = partial(time_r_peer, rscripts, package, job_name)
        return Job(create_ranking_timer(method, **parameters), package, time_peer)

    def create_max_t_job(job_name, method, **parameters):
        return Job(
            create_ranking_timer(method, permutations=10_000, **parameters),
            "multtest (extrapolated)",
            partial(time_r_peer, rscripts, "multtest", job_name, 10),  # R runs 1000 permutations.
        )

    def create_job(method, peer_name, peer_function, *arguments):
        return Job(create_ranking_timer(method), peer_name, create_timer(peer_function, *arguments))

    classes = x[y == 0], x[y == 1]
    first_500_features = x[:, x.std(axis=0) > 0][:, :500]
    forward_search = feature_selection.SequentialFeatureSelector(
        LinearDiscriminantAnalysis(), n_features_to_select=10, n_jobs=-1
    )
    forward_parameters = {"fitness": "lda", "shortlist": 500, "size": 10}
    full_path = {"balanced": False, "size": x.shape[1]}
    backend = resolve_method(BackendChoice, "numpy").open(0, 0)
    return {
        "step-1 RFE": Job(
            create_ranking_timer("svm-rfe", step=1, balanced=False),
            "scikit-learn (extrapolated)",
            lambda: estimate_sklearn_rfe_seconds(x, y),
        ),
        "max-T, Welch": create_max_t_job("max-t", "t-test"),
        "max-T, pooled": create_max_t_job("max-t-pooled", "t-test", variance="pooled"),
        "max-T, Wilcoxon": create_max_t_job("max-t-wilcoxon", "wilcoxon"),
        "mRMR, 10": Job(
            create_ranking_timer("mrmr", size=10, least_correlation=0.001),
            "mrmr-selection",
            lambda: time_mrmr_selection(x, y),
            "mrmr",
        ),
        "CFS, 10 bins": Job(
            create_ranking_timer("cfs", bins=10, shortlist=None),
            "fast-select",
            lambda: time_fast_select(x, y, "CFS"),
            "fast_select",
        ),
        "forward LDA, 10 of 500": Job(
            create_timer(rank_features, first_500_features, y, "sequential", **forward_parameters),
            SKLEARN,
            create_timer(forward_search.fit, first_500_features, y),
        ),
        "ReliefF": Job(
            create_ranking_timer("relieff"),
            "fast-select",
            lambda: time_fast_select(x, y, "ReliefF", n_neighbors=10),
            "fast_select",
        ),
        "lasso path": create_r_job("glmnet", "lasso", "lasso", **full_path),
        "elastic-net path": create_r_job("glmnet", "elastic-net", "elastic-net", **full_path),
        "shrunken centroids": create_r_job("pamr", "pamr", "shrunken-centroids"),
        "moderated t": create_r_job("limma", "limma", "moderated-t"),
        "anova": create_job("anova", SKLEARN, feature_selection.f_classif, x, y),
        "anova, only F and p": Job(
            create_timer(compute_anova_statistics, x, y, backend),
            SKLEARN,
            create_timer(feature_selection.f_classif, x, y),
        ),
        "t-test": create_job("t-test", "SciPy", lambda: stats.ttest_ind(x[y == 0], x[y == 1])),
        "wilcoxon": create_job("wilcoxon", "SciPy", stats.mannwhitneyu, *classes),
        "kruskal": create_job("kruskal", "SciPy", stats.kruskal, *classes),
        "ks": create_job("ks", "SciPy", stats.ks_2samp, *classes),
        "chi2": create_job(
            "chi2",
            "scikit-learn, binned",
            lambda: feature_selection.chi2(KBinsDiscretizer(4).fit_transform(x), y),
        ),
        "mutual-info": create_job(
            "mutual-info", SKLEARN, lambda: feature_selection.mutual_info_classif(x, y, n_jobs=-1)
        ),
    }


def add_arguments(parser):
    add_job_arguments(parser)
    add_rscript_argument(parser)


def run_benchmark(options):
    warnings.simplefilter("ignore")  # The peers warn about Arcene's constant columns.
    x, y = read_study_arrays("Arcene")
    y = 1 - y  # "cancer" sorts first, and is class 1 as in peers.R.
    run_jobs(create_nested_jobs(x, y) | create_ranking_jobs(x, y, options.rscript), options)
