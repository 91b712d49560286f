"""Peer models and plain NumPy implementations that selection benchmarks and the sweep share.

`x` is a float array of shape (sample_count, feature_count), `z` is the same after standardization,
and `y` is an int array of shape (sample_count,) with class indices.
"""

import numpy as np
from scipy import sparse, stats
from scipy.optimize import linprog
from scipy.spatial.distance import pdist, squareform
from scipy.special import expit
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

DECISION_TREE = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2)
ADABOOST = AdaBoostClassifier(n_estimators=100)
EXTRA_TREES = ExtraTreesClassifier(500, criterion="entropy")
RANDOM_FOREST = RandomForestClassifier(500, criterion="entropy")
FITNESS_CLASSIFIERS = {
    "knn": KNeighborsClassifier(5),
    "linear-svm": SVC(kernel="linear"),
    "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.2),
}


class PlsTransformer(PLSRegression):
    """PLS whose `fit_transform` returns only the scores of `x`, as a pipeline step must."""

    def fit_transform(self, x, y):
        return self.fit(x, y).transform(x)


def standardize_columns(x):
    """Return `x` with zero mean and unit variance in each column."""
    return (x - x.mean(axis=0)) / x.std(axis=0)


def count_boruta_py_features(x, y, seed=0):
    """Return how many features BorutaPy confirms, with gingham's default forest and settings."""
    from boruta import BorutaPy

    settings = {"n_estimators": 200, "max_iter": 51, "alpha": 0.01, "two_step": False}
    return BorutaPy(clone(EXTRA_TREES), random_state=seed, **settings).fit(x, y).support_.sum()


def solve_l1_svm(z, y, penalty):
    """Minimize mean hinge loss + `penalty` * L1 norm as a linear program, with SciPy's HiGHS."""
    signs = 2.0 * y[:, None] - 1
    sample_count, feature_count = z.shape
    constraints = -sparse.hstack([signs * z, -signs * z, sparse.eye(sample_count), signs])
    costs = np.concatenate(
        [np.full(2 * feature_count, penalty), np.full(sample_count, 1 / sample_count), [0]]
    )
    bounds = [(0, None)] * (2 * feature_count + sample_count) + [(None, None)]
    return linprog(costs, constraints, -np.ones(sample_count), bounds=bounds)


def fit_rvm(z, y):
    """Return the features that Tipping and Faul's fast marginal likelihood algorithm selects.

    As in the paper, each iteration changes one prior variance and then recomputes all sparsity
    factors `s` and quality factors `q`.
    """
    z = np.column_stack([np.ones(len(y)), z])
    variances, weights = np.zeros((2, z.shape[1]))
    variances[0] = 1e4
    for _ in range(2000):
        active_indices = np.flatnonzero(variances)
        design = z[:, active_indices]
        for _ in range(25):
            probabilities = expit(design @ weights[active_indices])
            hessian_diagonal = probabilities * (1 - probabilities)
            precision = design.T * hessian_diagonal @ design + np.diag(
                1 / variances[active_indices]
            )
            covariance = np.linalg.inv(precision)
            gradient = (
                design.T @ (y - probabilities) - weights[active_indices] / variances[active_indices]
            )
            step = covariance @ gradient
            weights[active_indices] += step / max(1, abs(step).max())
            if abs(step).max() < 1e-4:
                break
        cross_products = design.T * hessian_diagonal @ z
        s = np.einsum("i,ij,ij->j", hessian_diagonal, z, z)
        s -= (covariance @ cross_products * cross_products).sum(axis=0)
        s, q = np.array([s, (y - probabilities) @ z]) / (1 - variances * s)
        # Row 0 contains the optimal variances, and row 1 the current variances.
        candidates = np.array([np.maximum(q**2 - s, 0) / s**2, variances])
        likelihoods = q**2 * candidates / (1 + candidates * s) - np.log1p(candidates * s)
        gains = np.subtract(*likelihoods) / 2
        best_index = 1 + gains[1:].argmax()
        if gains[best_index] < 1e-4:
            break
        variances[best_index] = candidates[0, best_index]
    return active_indices[1:] - 1


def compute_iterative_relief_weights(x, y, round_count):
    """Return the feature weights of iterative Relief, for `x` scaled to [0, 1]."""
    weights = np.full(x.shape[1], x.shape[1] ** -0.5)
    for _ in range(round_count):
        distances, margins = pdist(x * weights, "cityblock"), 0
        kernel = squareform(np.exp((distances.min() - distances) / distances.std()))
        for sample, label, similarities in zip(x, y, kernel, strict=True):
            hits, misses = similarities * (y == label), similarities * (y != label)
            inlier_probability = hits.sum() / similarities.sum()
            coefficients = inlier_probability * (misses / misses.sum() - hits / hits.sum())
            margins += coefficients @ abs(x - sample)
        weights += margins.clip(0) / np.linalg.norm(margins.clip(0))
        weights /= np.linalg.norm(weights)
    return weights


def grow_markov_blanket(z, y):
    """Return the features of IAMB's growing phase, with one partial correlation at a time."""
    blanket = []
    while True:
        basis = np.linalg.qr(np.column_stack([np.ones(len(y)), z[:, blanket]]))[0]
        target, *residuals = (column - basis @ (basis.T @ column) for column in (y, *z.T))
        correlations = np.array([abs(np.corrcoef(target, column)[0, 1]) for column in residuals])
        correlations[blanket] = 0
        fisher_z = np.arctanh(np.nanmax(correlations)) * np.sqrt(len(y) - len(blanket) - 3)
        if 2 * stats.norm.sf(fisher_z) > 0.05 / len(correlations):
            return blanket
        blanket.append(np.nanargmax(correlations))
