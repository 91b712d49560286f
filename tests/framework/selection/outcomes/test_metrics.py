"""The classification metrics."""

from collections import Counter

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import gingham
from support.selection import make_marker_data


@pytest.mark.parametrize("class_sizes", [(12, 40), (15, 20, 25)])
def test_performance_matches_scikit_learn(class_sizes):
    values, labels, _ = make_marker_data(class_sizes, effect=1)
    result = gingham.select(values, labels, evaluate={"repeats": 2, "classifier": "knn"}, test=None)
    table = result.to_frame("predictions")
    true_labels, predicted = table["class"], table["predicted"]
    positive_classes = range(len(class_sizes) == 2, len(class_sizes))
    recalls = metrics.recall_score(true_labels, predicted, average=None)
    assert result.performance == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(true_labels, predicted),
            "sensitivity": recalls[positive_classes].mean(),
            "specificity": np.mean(
                [metrics.recall_score(true_labels != c, predicted != c) for c in positive_classes]
            ),
            "balanced_accuracy": metrics.balanced_accuracy_score(true_labels, predicted),
            "geometric_mean": stats.gmean(recalls),
            "auc": np.mean(
                [
                    metrics.roc_auc_score(true_labels == c, table[f"margin {c}"])
                    for c in positive_classes
                ]
            ),
        }
    )
    assert result.confusion == metrics.confusion_matrix(true_labels, predicted).tolist()
    assert Counter(table["sample"]) == dict.fromkeys(map(str, range(len(labels))), 2)
    for name, value in result.performance.items():
        assert result.intervals[name][0] <= value <= result.intervals[name][1]
