"""Data and helpers for the tests of the scikit-learn integration."""

import numpy as np
import pandas as pd
from sklearn import feature_selection as fs
from sklearn.utils import estimator_checks

from gingham.interfaces import Selector
from support.selection import make_marker_data

X, Y, MARKERS = make_marker_data(feature_count=30, effect=2)
FRAME = pd.DataFrame(X).add_prefix("gene")
GROUPS = np.arange(len(Y)) // 2
ANOVA_RANKING = np.argsort(-fs.f_classif(X, Y)[0]).tolist()


class ByDeviation(Selector):
    """A third-party selector that also records the number of groups it receives."""

    name = "by-deviation"
    summary = "Rank by standard deviation, in descending order if sign is 1."

    sign: int = 1

    def rank(self, samples, labels, context):
        context.details["groups"] = len(set(samples.row_annotations["groups"]))
        return np.argsort(-self.sign * samples.values.std(axis=0))


def collect_check_failures(estimator):
    results = estimator_checks.check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 30
    return [repr(result["exception"]) for result in results if result["status"] == "failed"]
