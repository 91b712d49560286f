import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.svm import SVC

import gingham
from gingham.interfaces import Classifier
from gingham.registry import resolve_method
from gingham.selection import Panel
from support.selection import compute_z_scores, make_marker_data


def compute_scores(method_spec, values, labels, new_values, backend):
    """Fit a classifier to `values` and `labels`, and return its scores of `new_values`."""
    class_indicator = np.eye(labels.max() + 1, dtype="f")[labels]
    values, class_indicator, new_values = (
        backend.to_device(array.astype("f")[None])
        for array in (values, class_indicator, new_values)
    )
    classifier = resolve_method(Classifier, method_spec)
    fitted = classifier.fit(Panel(backend, values, class_indicator))
    return backend.to_host(classifier.scores(fitted, new_values, backend.xp))[0]


@pytest.fixture(params=[(3, 2), (25, 2), (120, 2), (6, 3), (120, 3)], ids=str)
def dataset(request):
    """Standardized training values, their labels, and 20 held-out samples."""
    feature_count, class_count = request.param
    values, labels, _ = make_marker_data(
        (40, 22, 30)[:class_count], feature_count, marker_count=3, effect=1
    )
    return (
        compute_z_scores(values[:-20]),
        labels[:-20],
        compute_z_scores(values[-20:], values[:-20]),
    )


@pytest.mark.parametrize("cost", [0.01, 1, 100])
@pytest.mark.parametrize(
    ("name", "estimator", "tolerance"),
    [
        ("logistic", LogisticRegression(solver="newton-cholesky", tol=1e-10), 2e-3),
        ("linear-svm", SVC(kernel="linear", tol=1e-8), 2e-2),
    ],
    ids=["logistic", "svm"],
)
def test_logistic_and_svm_match_scikit_learn(dataset, name, estimator, tolerance, cost, backend):
    values, labels, new_values = dataset
    actual = compute_scores({"method": name, "cost": cost}, *dataset, backend)
    estimator.set_params(**{"C": cost} if name == "linear-svm" else {"alpha": 1 / cost})
    weights = (len(labels) / (labels.max() + 1) / np.bincount(labels))[labels]
    for label in range(int(labels.max() == 1), labels.max() + 1):
        expected = estimator.fit(values, labels == label, weights).decision_function(new_values)
        if name == "linear-svm":
            # If every dual is at a bound, an interval of intercepts has the same loss, and LIBSVM
            # may return any of them.
            shift, signs = np.mean(actual[:, label] - expected), 2 * (labels == label) - 1
            margins = signs * (estimator.decision_function(values) + np.array([[0], [shift]]))
            expected_loss, actual_loss = np.maximum(1 - margins, 0) @ weights
            expected += shift * (actual_loss <= expected_loss * (1 + 1e-6) and expected_loss > 1)
        np.testing.assert_allclose(actual[:, label], expected, atol=tolerance * abs(expected).max())


@pytest.mark.parametrize("balanced", [False, True])
def test_lda_matches_scikit_learn(dataset, balanced, backend):
    values, labels, new_values = dataset
    priors = np.full(labels.max() + 1, 1 / (labels.max() + 1)) if balanced else None
    estimator = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.2, priors=priors).fit(
        values, labels
    )
    actual = compute_scores({"method": "lda", "balanced": balanced}, *dataset, backend)
    actual = actual[:, 1] - actual[:, 0] if labels.max() == 1 else actual
    np.testing.assert_allclose(actual, estimator.decision_function(new_values), atol=1e-3)


def test_knn_and_nearest_centroid_match_scikit_learn(dataset, backend):
    values, labels, new_values = dataset
    expected_votes = KNeighborsClassifier().fit(values, labels).predict_proba(new_values)
    votes = compute_scores({"method": "knn", "balanced": False}, *dataset, backend)
    np.testing.assert_allclose(votes, expected_votes, atol=1e-4)
    expected_labels = NearestCentroid().fit(values, labels).predict(new_values)
    scores = compute_scores("nearest-centroid", *dataset, backend)
    assert (scores.argmax(axis=1) == expected_labels).all()


@pytest.mark.parametrize(
    "estimator", [SVC(), RandomForestClassifier(5), KNeighborsClassifier(2)], ids=str
)
def test_wrapped_scikit_learn_classifier_matches_the_original_estimator(estimator):
    values, labels, _ = make_marker_data((15, 15, 15), marker_count=6)
    settings = {"evaluate": {"classifier": estimator, "sizes": [6]}, "test": None}
    result = gingham.select(values, labels, **settings)
    assert result.performance == gingham.select(values, labels, **settings).performance
    panel, new_values = (
        values[:, result.features],
        make_marker_data((15, 15, 15), marker_count=6)[0] + 0.7,
    )
    seed_parameters = {"random_state": 0} if "random_state" in estimator.get_params() else {}
    fitted = estimator.set_params(**seed_parameters).fit(compute_z_scores(panel), labels)
    expected = fitted.predict(compute_z_scores(new_values[:, result.features], panel))
    assert (result.predict(new_values) == expected).all()
    with pytest.raises(gingham.GinghamError, match="no pickles"):
        gingham.load(result.save("saved")).predict(new_values)


def test_regressor_is_rejected_as_classifier():
    with pytest.raises(gingham.GinghamError, match="not a classifier"):
        gingham.select(*make_marker_data()[:2], evaluate={"classifier": Ridge()})


@pytest.mark.parametrize("balanced", [True, False])
def test_naive_bayes_matches_scikit_learn(dataset, balanced, backend):
    values, labels, new_values = dataset
    class_count = labels.max() + 1
    estimator = GaussianNB(
        priors=np.full(class_count, 1 / class_count) if balanced else None, var_smoothing=0.01
    )
    expected = estimator.fit(values, labels).predict_joint_log_proba(new_values)
    actual = compute_scores({"method": "naive-bayes", "balanced": balanced}, *dataset, backend)
    np.testing.assert_allclose(actual, expected - expected.max(axis=1, keepdims=True), atol=1e-3)


@pytest.mark.parametrize("cost", [1e-4, 1e-3, 3e-3])
def test_svm_intercept_is_the_interval_midpoint_when_all_duals_are_at_bounds(cost, backend):
    for seed, class_sizes in enumerate([(17, 23), (13, 19), (14, 18), (9, 31), (50, 71)] * 3):
        values, labels, _ = make_marker_data(
            class_sizes, feature_count=5, marker_count=2, seed=seed
        )
        values = compute_z_scores(values)
        scores = compute_scores(
            {"method": "linear-svm", "cost": cost / len(labels)}, values, labels, values, backend
        )
        min_score, max_score = scores[labels == 0, 1].min(), scores[labels == 1, 1].max()
        assert min_score + max_score == pytest.approx(0, abs=1e-4)
