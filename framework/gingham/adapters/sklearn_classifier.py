"""The adapter from a scikit-learn classifier to `Classifier`."""

from typing import Any

import numpy as np

from gingham.adapters.estimators import (
    SklearnEstimator,
    check_refittable,
    clone_with_seed,
    wrap_estimator_errors,
)
from gingham.backends import Array, ArrayNamespace, FloatArray
from gingham.folds.panel import Panel
from gingham.interfaces import Classifier
from gingham.interfaces.classifier import FittedModels


def wrap_estimator(value: Any) -> Any:
    """Wrap a scikit-learn classifier as a `Classifier`, before pydantic validates a field.

    Parameters
    ----------
    value : object
        The user's value for a classifier parameter.

    Returns
    -------
    object
        A `SklearnClassifier` if `value` has `fit` and `predict`, and otherwise `value` itself.

    Raises
    ------
    ValueError
        If `value` has those methods but is a class, is not a classifier, or is prefit.
    """
    if not (hasattr(value, "fit") and hasattr(value, "predict")):
        return value
    from sklearn.base import is_classifier

    if isinstance(value, type) or not is_classifier(value):
        raise ValueError(f"{value!r} is not a classifier; pass one such as SVC(kernel='rbf')")
    check_refittable(value)
    return SklearnClassifier(estimator=value)


class SklearnClassifier(Classifier):
    """A `Classifier` that fits a clone of a scikit-learn classifier to each training set."""

    name = "scikit-learn"
    summary = "A scikit-learn classifier, passed from Python."

    estimator: SklearnEstimator

    def fit(self, panel: Panel) -> FittedModels:
        """Return the fitted clones, and a mask of the classes in each training set."""
        estimators = np.empty(len(panel.values), object)
        for index, (values, one_hot) in enumerate(zip(panel.values, panel.members, strict=True)):
            clone = clone_with_seed(self.estimator, panel.seed)
            with wrap_estimator_errors(clone, values):
                estimators[index] = clone.fit(values.astype(float), one_hot.argmax(axis=1))
        return {"estimators": estimators, "present": panel.members.any(axis=1)}

    def scores(self, fitted: FittedModels, values: FloatArray, xp: ArrayNamespace) -> FloatArray:
        """Score samples with each clone. A class absent from its training set scores -1e30."""
        scores = np.full((*values.shape[:2], fitted["present"].shape[1]), -1e30)
        for index, estimator in enumerate(fitted["estimators"]):
            scores[index][:, fitted["present"][index]] = _compute_class_scores(
                estimator, values[index].astype(float)
            )
        return scores


def _compute_class_scores(estimator: Any, values: FloatArray) -> Array:
    """Return decision values, else probabilities, else one-hot predictions.

    If the highest score disagrees with `predict`, the predicted class is raised just above it.
    """
    predicted = estimator.predict(values)[:, None] == estimator.classes_
    for name in ("decision_function", "predict_proba"):
        if hasattr(estimator, name):
            scores = getattr(estimator, name)(values)
            scores = np.stack([0 * scores, scores], axis=1) if scores.ndim == 1 else scores
            if scores.shape == predicted.shape and np.isfinite(scores).all():
                max_scores = scores.max(axis=1, keepdims=True)
                is_inconsistent = (
                    predicted & (scores.argmax(axis=1) != predicted.argmax(axis=1))[:, None]
                )
                return np.where(is_inconsistent, max_scores + 1e-5 * (1 + abs(max_scores)), scores)
    return predicted
