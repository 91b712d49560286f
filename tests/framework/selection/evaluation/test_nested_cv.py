"""Nested cross-validation, compared with scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gingham
from gingham.selection import Splitter
from gingham.selection.evaluation.settings import Evaluation
from support.selection import make_marker_data
from support.selection_analysis import make_design


@pytest.mark.parametrize("imputation", [None, "median"])
@pytest.mark.parametrize("rule", ["one-standard-error", "best"])
def test_nested_cross_validation_matches_a_scikit_learn_loop(rule, imputation):
    values, labels, _ = make_marker_data((19, 26), effect=1, marker_count=8)
    values[np.random.default_rng(0).random(values.shape) < 0.05] = np.nan
    sizes, settings = [2, 6, 50], {"outer": 3, "inner": 4, "rule": rule}
    splitter = Splitter(make_design(labels), 0)
    outer = splitter.create_outer_splits(labels[None], Evaluation(**settings))

    def compute_reference_margins(train, test, size):
        classifier = LogisticRegression(alpha=5, class_weight="balanced", tol=1e-9)
        steps = SimpleImputer(strategy=imputation or "mean"), StandardScaler(), SelectKBest(k=size)
        model = make_pipeline(*steps, classifier).fit(values[train > 0], labels[train > 0])
        return model.decision_function(values[test])

    expected = []
    for index in range(3):
        inner = splitter.create_inner_splits(outer.take([index]), 4)
        accuracies = np.array(
            [
                [
                    metrics.balanced_accuracy_score(
                        labels[test], compute_reference_margins(train, test, k) > 0
                    )
                    for k in sizes
                ]
                for train, test in zip(inner.train, inner.test, strict=True)
            ]
        )
        means = accuracies.mean(axis=0)
        threshold = means.max() - stats.sem(accuracies)[means.argmax()] * (rule != "best")
        expected += [
            *compute_reference_margins(
                outer.train[index], outer.test[index], sizes[(means >= threshold).argmax()]
            )
        ]
    result = gingham.select(
        values,
        labels,
        prepare=imputation and "impute",
        evaluate=settings | {"sizes": sizes},
        test=None,
    )
    np.testing.assert_allclose(result.to_frame("predictions")["margin 1"], expected, atol=1e-3)
