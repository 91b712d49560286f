"""Classification metrics of held-out predictions, pooled over all splits."""

from typing import Any

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray

type MaskedFloatArray = np.ma.MaskedArray[Any, np.dtype[np.float64]] | Any
"""A NumPy masked array of floating-point numbers."""


def compute_class_recalls(
    set_indices: IntArray, labels: IntArray, predicted_labels: IntArray, shape: tuple[int, int]
) -> MaskedFloatArray:
    """Compute the recall of each class in each set of predictions.

    Parameters
    ----------
    set_indices : IntArray of shape (prediction_count,)
        The set that each prediction belongs to, such as its fold or its permutation.
    labels : IntArray of shape (prediction_count,)
        The true classes.
    predicted_labels : IntArray of shape (prediction_count, model_count)
    shape : (int, int)
        `set_count` and `class_count`.

    Returns
    -------
    MaskedFloatArray of shape (set_count, class_count, model_count)
        Masked where a set has no sample of the class.
    """
    bins, bin_count = set_indices * shape[1] + labels, shape[0] * shape[1]
    correct_counts = np.stack(
        [np.bincount(bins, column == labels, bin_count) for column in predicted_labels.T], axis=1
    )
    counts = np.broadcast_to(np.bincount(bins, minlength=bin_count)[:, None], correct_counts.shape)
    return np.ma.array(correct_counts / np.maximum(counts, 1), mask=counts == 0).reshape(*shape, -1)


def compute_margins(scores: FloatArray) -> FloatArray:
    """Compute each class's score minus the highest score of the other classes.

    Parameters
    ----------
    scores : FloatArray of shape (..., class_count)

    Returns
    -------
    FloatArray of shape (..., class_count)
    """
    sorted_scores = np.sort(scores.astype(float), axis=-1)
    return scores - np.where(
        scores == sorted_scores[..., -1:], sorted_scores[..., -2:-1], sorted_scores[..., -1:]
    )


def compute_confusion_matrix(labels: IntArray, scores: FloatArray) -> IntArray:
    """Count the predictions by true class and highest-scoring class.

    Parameters
    ----------
    labels : IntArray of shape (prediction_count,)
    scores : FloatArray of shape (prediction_count, class_count)

    Returns
    -------
    IntArray of shape (class_count, class_count)
        True classes are in rows, and predicted classes in columns.
    """
    class_count = scores.shape[1]
    bins = labels * class_count + scores.argmax(axis=1)
    return np.bincount(bins, minlength=class_count**2).reshape(class_count, class_count)


def compute_roc_curve(is_positive: BoolArray, scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Compute the ROC curve of one class against the rest.

    Parameters
    ----------
    is_positive : BoolArray of shape (prediction_count,)
    scores : FloatArray of shape (prediction_count,)
        Higher values indicate the positive class.

    Returns
    -------
    false_positive_rates, true_positive_rates : FloatArray of shape (threshold_count + 1,)
        The origin, followed by one point for each distinct score in descending order.
    """
    order = np.argsort(-scores)
    is_threshold = np.append(np.diff(scores[order]) != 0, True)
    false_positives, true_positives = (
        np.append(0, np.cumsum(mask[order])[is_threshold]) for mask in (~is_positive, is_positive)
    )
    return false_positives / false_positives[-1], true_positives / true_positives[-1]


def compute_recalls_and_specificities(confusion: IntArray) -> tuple[FloatArray, FloatArray]:
    """Compute the one-vs-rest recall and specificity of each class.

    Parameters
    ----------
    confusion : IntArray of shape (class_count, class_count)
        The confusion matrix, with true classes in rows.

    Returns
    -------
    recalls, specificities : FloatArray of shape (class_count,)
    """
    true_positives, class_sizes = np.diag(confusion), confusion.sum(axis=1)
    return (
        true_positives / class_sizes,
        1 - (confusion.sum(axis=0) - true_positives) / (confusion.sum() - class_sizes),
    )


def compute_performance(labels: IntArray, scores: FloatArray) -> dict[str, float]:
    """Compute the classification metrics of a set of predictions.

    With two classes, the second is the positive class. With more, sensitivity, specificity and
    AUC are macro-averages of the one-vs-rest values.

    Parameters
    ----------
    labels : IntArray of shape (prediction_count,)
    scores : FloatArray of shape (prediction_count, class_count)

    Returns
    -------
    dict of str to float
        "accuracy", "sensitivity", "specificity", "balanced_accuracy", "geometric_mean" (of the
        class recalls) and "auc".
    """
    confusion, class_margins = compute_confusion_matrix(labels, scores), compute_margins(scores)
    recalls, specificities = compute_recalls_and_specificities(confusion)
    positive_classes = list(range(len(confusion))) if len(confusion) > 2 else [1]
    curves = [
        compute_roc_curve(labels == label, class_margins[:, label]) for label in positive_classes
    ]
    metrics = {
        "accuracy": np.trace(confusion) / confusion.sum(),
        "sensitivity": recalls[positive_classes].mean(),
        "specificity": specificities[positive_classes].mean(),
        "balanced_accuracy": recalls.mean(),
        "geometric_mean": recalls.prod() ** (1 / len(recalls)),
        "auc": np.mean([np.trapezoid(tpr, fpr) for fpr, tpr in curves]),
    }
    return {name: float(value) for name, value in metrics.items()}
