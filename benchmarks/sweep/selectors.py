"""The sweep's comparisons of selectors and classifiers.

`select` returns a panel and a classifier fitted to it. A peer that only selects features therefore
also fits scikit-learn's logistic regression, and the report lists the ratio without that fit too.
"""

from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
import pywt
from scipy import fft, stats
from sklearn import feature_selection
from sklearn.base import clone
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale
from sklearn.random_projection import GaussianRandomProjection
from sklearn.svm import SVC

import gingham
from benchmarks.selection.jobs import rank_features
from benchmarks.selection.reference import (
    ADABOOST,
    DECISION_TREE,
    EXTRA_TREES,
    FITNESS_CLASSIFIERS,
    PlsTransformer,
    compute_iterative_relief_weights,
    count_boruta_py_features,
    fit_rvm,
    grow_markov_blanket,
    solve_l1_svm,
    standardize_columns,
)
from benchmarks.sweep.cases import (
    BASELINE,
    PEER,
    WRAPPED,
    Comparison,
    RExpression,
    format_method_options,
    generate_markers,
    impute_means,
)

PANEL_SIZE = 20
PENALTY = 0.02
SKLEARN, NUMPY = "scikit-learn", "plain NumPy"


def _take_top_columns(x, scores, count=PANEL_SIZE):
    return x[:, np.argsort(-abs(scores))[:count]]


def _compute_f_statistics(x, y):
    return feature_selection.f_classif(x, y)[0]


def _prefilter_by_f(x, y, count):
    return _take_top_columns(x, _compute_f_statistics(x, y), count)


def _create_scorer(two_sample_test, **keywords):
    """Return a function of (x, y) that returns each feature's statistic from a SciPy test."""
    return lambda x, y: two_sample_test(x[y == 0], x[y == 1], **keywords).statistic


def _compute_signal_to_noise(x, y):
    first, second = x[y == 0], x[y == 1]
    return (first.mean(axis=0) - second.mean(axis=0)) / (first.std(axis=0) + second.std(axis=0))


def _bin_by_quartile(x):
    return sum(x > edge for edge in np.quantile(x, [0.25, 0.5, 0.75], axis=0))


def _compute_chi2(x, y):
    return feature_selection.chi2(_bin_by_quartile(x), y)[0]


def _compute_mutual_info(x, y):
    return feature_selection.mutual_info_classif(_bin_by_quartile(x), y, discrete_features=True)


def _compute_relieff(x, y):
    from fast_select import ReliefF

    return ReliefF(n_neighbors=10, backend="cpu").fit(x, y).feature_importances_


def _select_by_cfs(x, y):
    from fast_select import CFS

    return CFS(n_bins=3, backend="cpu").fit_transform(_prefilter_by_f(x, y, 1000), y)


def _select_by_mrmr(x, y):
    from mrmr import mrmr_classif

    frame, series = pd.DataFrame(x), pd.Series(y)
    return x[:, mrmr_classif(frame, series, PANEL_SIZE, n_jobs=1, show_progress=False)]


def _select_by_forward_search(x, y):
    classifier = FITNESS_CLASSIFIERS["lda"]
    search = feature_selection.SequentialFeatureSelector(classifier, n_features_to_select=5)
    return search.fit_transform(_prefilter_by_f(x, y, 50), y)


def _select_best_subset(prefilter_size, list_subsets, x, y):
    """Return the columns of the subset with the largest Mahalanobis distance between classes."""
    x = _prefilter_by_f(x, y, prefilter_size)
    means = np.array([x[y == 0].mean(axis=0), x[y == 1].mean(axis=0)])
    covariance = np.cov((x - means[y]).T) + 0.1 * np.eye(x.shape[1])
    difference = means[1] - means[0]

    def compute_distance(indices):
        submatrix = covariance[indices][:, indices]
        return difference[indices] @ np.linalg.solve(submatrix, difference[indices])

    return x[:, max(np.array(list_subsets(x.shape[1])), key=compute_distance)]


def _sample_subsets(feature_count):
    rng = np.random.default_rng(0)
    starts = rng.integers(feature_count, size=(9000, 1))
    return (starts + rng.integers(1, 10, (9000, 5)).cumsum(axis=1)) % feature_count


def _list_triples(feature_count):
    return list(combinations(range(feature_count), 3))


def _select_by_rfe(x, y):
    rfe = feature_selection.RFE(SVC(kernel="linear"), n_features_to_select=PANEL_SIZE, step=0.1)
    return rfe.fit_transform(standardize_columns(x), y)


def _fit_skglm(x, y):
    from skglm import SparseLogisticRegression

    return SparseLogisticRegression(alpha=PENALTY).fit(standardize_columns(x), y)


def _select_by_energy(coefficients):
    return _take_top_columns(coefficients, np.einsum("ij,ij->j", coefficients, coefficients))


def _select_fourier_coefficients(x, y):
    return _select_by_energy(fft.rfft(x - x.mean(axis=0)).view(float))


def _select_wavelet_coefficients(x, y):
    return _select_by_energy(np.hstack(pywt.wavedec(x - x.mean(axis=0), "db4", "periodization")))


def _fit_nca(x, y):
    scores = PCA(30).fit_transform(standardize_columns(x))
    nca = NeighborhoodComponentsAnalysis(init="identity", max_iter=30)
    return nca.fit_transform(scores / np.sqrt(scores.var(axis=0).sum()), y)[:, :5]


def _sum_f_over_halves(x, y):
    permutations = np.random.default_rng(0).permuted(np.tile(np.arange(len(y)), (50, 1)), axis=1)
    halves = (rows for permutation in permutations for rows in np.array_split(permutation, 2))
    return sum(_compute_f_statistics(x[rows], y[rows]) for rows in halves)


def _run_base_selectors(x, y):
    """Run three of a combination's base selectors. The cost of any others is omitted."""
    _select_by_rfe(x, y)
    return _compute_f_statistics(x, y) + _create_scorer(stats.kruskal)(x, y)


def _fit_logistic_regression(data, panel):
    nonconstant = panel[:, np.ptp(panel, axis=0) > 0]
    if nonconstant.size == 0:
        return None
    return LogisticRegression(alpha=5).fit(standardize_columns(nonconstant), data.y)


def create_selector_comparisons(name):
    """Return the list of `Comparison` for the selector `name`."""

    def compare_model(peer_name, fit_peer, role=PEER, parameters=None, **keywords):
        """Compare with `fit_peer(x, y)`. A value of `parameters` may be a function of `x`."""

        def resolve_parameters(x):
            items = (parameters or {}).items()
            return {key: value(x) if callable(value) else value for key, value in items}

        def run_gingham(data):
            return rank_features(data.x, data.y, name, **resolve_parameters(data.x))

        def run_python_peer(data):
            return fit_peer(impute_means(data.x), data.y)

        options = format_method_options(name, resolve_parameters(np.empty((100, 50))))
        command = ["select", *options, "--set=evaluate=none"]
        run_peer = fit_peer if isinstance(fit_peer, RExpression) else run_python_peer
        return Comparison(
            generate_markers, run_gingham, command, peer_name, run_peer, role, **keywords
        )

    # The peer returns the selected columns, to which a classifier is then fitted.
    compare_panel = partial(compare_model, postprocess=_fit_logistic_regression)

    def compare_scores(peer_name, compute_scores, *arguments, **keywords):
        def select_columns(x, y):
            return _take_top_columns(x, compute_scores(x, y))

        return compare_panel(peer_name, select_columns, *arguments, **keywords)

    def compare_projection(model):
        return compare_panel(
            SKLEARN, lambda x, y: clone(model).fit_transform(standardize_columns(x), y)
        )

    def compare_estimator(model, **parameters):
        return compare_model(SKLEARN, lambda x, y: clone(model).fit(x, y), PEER, parameters)

    def compare_r(package, code):
        return compare_model(package, RExpression(package, code))

    def compare_glmnet(arguments):
        return compare_r("glmnet", f"glmnet(impute_means(x), y, dfmax = {PANEL_SIZE}, {arguments})")

    random_search = compare_panel(
        "a NumPy loop over 9000 subsets",
        partial(_select_best_subset, 200, _sample_subsets),
        BASELINE,
    )
    base_selectors = compare_scores(
        "F, H and RFE of scikit-learn and SciPy", _run_base_selectors, BASELINE
    )
    fast_select = {"peer_module": "fast_select", "peer_compiles": True}
    skglm = {"peer_module": "skglm", "peer_compiles": True}
    single_penalty = {"penalty": PENALTY}
    comparisons = {
        "anova": compare_scores(SKLEARN, _compute_f_statistics),
        "t-test": compare_scores("SciPy", _create_scorer(stats.ttest_ind, equal_var=False)),
        "moderated-t": compare_r("limma", "eBayes(lmFit(t(x), cbind(1, y)))"),
        "signal-to-noise": compare_scores(NUMPY, _compute_signal_to_noise, BASELINE),
        "wilcoxon": compare_scores("SciPy", _create_scorer(stats.mannwhitneyu)),
        "kruskal": compare_scores("SciPy", _create_scorer(stats.kruskal)),
        "ks": compare_scores("SciPy", _create_scorer(stats.ks_2samp)),
        "chi2": compare_scores("scikit-learn, binned", _compute_chi2),
        "mutual-info": compare_scores("scikit-learn, binned", _compute_mutual_info),
        "relieff": compare_scores("fast-select", _compute_relieff, **fast_select),
        "cfs": compare_panel("fast-select", _select_by_cfs, **fast_select),
        "mrmr": compare_panel("mrmr-selection", _select_by_mrmr, peer_module="mrmr"),
        "sequential": compare_panel(
            SKLEARN, _select_by_forward_search, PEER, {"fitness": "lda", "size": 5}
        ),
        **dict.fromkeys(["genetic", "particle-swarm", "ant-colony"], random_search),
        "exhaustive": compare_panel(
            "a NumPy loop", partial(_select_best_subset, 50, _list_triples), BASELINE, {"size": 3}
        ),
        "svm-rfe": compare_model(
            SKLEARN, _select_by_rfe, PEER, {"step": lambda x: x.shape[1] // 10}
        ),
        "lasso": compare_glmnet('family = "binomial"'),
        "elastic-net": compare_glmnet('family = "binomial", alpha = 0.5'),
        "smlr": compare_glmnet('family = "multinomial"'),
        "shrunken-centroids": compare_r(
            "pamr", "pamr.train(list(x = t(impute_means(x)), y = factor(y)))"
        ),
        "compound-covariate": compare_model("SciPy's t", _create_scorer(stats.ttest_ind), BASELINE),
        "liknon": compare_model(
            "SciPy's HiGHS",
            lambda x, y: solve_l1_svm(standardize_columns(x), y, PENALTY),
            parameters=single_penalty,
        ),
        "rvm": compare_model(
            NUMPY, lambda x, y: fit_rvm(standardize_columns(x), y), BASELINE, {"penalty": 0}
        ),
        "iterative-relief": compare_scores(
            NUMPY,
            lambda x, y: compute_iterative_relief_weights(minmax_scale(x), y, 10),
            BASELINE,
            {"rounds": 10, "tolerance": 0},
        ),
        "markov-blanket": compare_panel(
            NUMPY, lambda x, y: x[:, grow_markov_blanket(standardize_columns(x), y)], BASELINE
        ),
        "decision-tree": compare_estimator(DECISION_TREE),
        "boosting": compare_estimator(ADABOOST),
        "tree-ensemble": compare_estimator(EXTRA_TREES, discount=False),
        "boruta": compare_model(
            "BorutaPy",
            lambda x, y: count_boruta_py_features(_prefilter_by_f(x, y, 500), y),
            peer_module="boruta",
        ),
        "pca": compare_projection(PCA(PANEL_SIZE)),
        "kernel-pca": compare_projection(KernelPCA(PANEL_SIZE, kernel="rbf")),
        "fisher-lda": compare_model(SKLEARN, lambda x, y: LinearDiscriminantAnalysis().fit(x, y)),
        "pls": compare_projection(PlsTransformer(PANEL_SIZE, scale=False)),
        "random-projection": compare_projection(GaussianRandomProjection(PANEL_SIZE)),
        "fourier": compare_panel("SciPy's FFT", _select_fourier_coefficients),
        "wavelet": compare_panel("PyWavelets", _select_wavelet_coefficients, WRAPPED),
        "nca": compare_model(SKLEARN, _fit_nca, WRAPPED),
        "chain": compare_model(SKLEARN, lambda x, y: _select_by_rfe(_prefilter_by_f(x, y, 200), y)),
        **dict.fromkeys(["vote", "weighted-score", "rank-aggregation", "best-of"], base_selectors),
        "stability-selection": compare_scores(
            "scikit-learn's F of 100 halves", _sum_f_over_halves, BASELINE
        ),
    }
    secondary_comparisons = {
        "moderated-t": compare_scores("SciPy's plain t", _create_scorer(stats.ttest_ind), BASELINE),
        "lasso": compare_model("skglm, one penalty", _fit_skglm, PEER, single_penalty, **skglm),
    }
    baseline = compare_model("scikit-learn's SVM-RFE", _select_by_rfe, BASELINE)
    return list(filter(None, [comparisons.get(name), secondary_comparisons.get(name), baseline]))


def create_filter_pipeline(classifier, x):
    """Return a pipeline of an F filter and `classifier`, with an imputer if `x` has NaN."""
    imputers = [SimpleImputer()] if np.isnan(x.sum()) else []
    selector = feature_selection.SelectKBest(k=PANEL_SIZE)
    return make_pipeline(*imputers, selector, StandardScaler(), clone(classifier))


def create_classifier_comparisons(name):
    """Return the list of `Comparison` for the classifier `name`.

    Like `select`, the peer fits five folds on all features, and five folds and a final model after
    an F filter.
    """
    models = {
        **FITNESS_CLASSIFIERS,
        "logistic": LogisticRegression(alpha=5),
        "nearest-centroid": NearestCentroid(),
        "naive-bayes": GaussianNB(),
        "shrunken-centroids": NearestCentroid(shrink_threshold=0.5),
        "decision-tree": DECISION_TREE,
        "boosting": ADABOOST,
        "tree-ensemble": clone(EXTRA_TREES).set_params(n_estimators=100),
    }
    if name in models:
        model, peer_name, role = models[name], SKLEARN, PEER
    else:
        model, peer_name, role = NearestCentroid(), "scikit-learn's nearest centroid", BASELINE

    def run_gingham(data):
        evaluate = {"classifier": name}
        return gingham.select(data.x, data.y, size=PANEL_SIZE, evaluate=evaluate, test=None)

    def run_peer(data):
        pipeline = create_filter_pipeline(model, data.x)
        cross_val_predict(clone(pipeline).set_params(selectkbest="passthrough"), data.x, data.y)
        return cross_val_predict(pipeline, data.x, data.y), pipeline.fit(data.x, data.y)

    options = format_method_options("anova", {"size": PANEL_SIZE, "evaluate.classifier": name})
    return [
        Comparison(generate_markers, run_gingham, ["select", *options], peer_name, run_peer, role)
    ]
