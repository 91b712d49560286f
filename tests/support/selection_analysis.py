"""Settings and helpers that the tests of the selection analysis share."""

import numpy as np

import gingham
from gingham.selection import Design

FAST_SETTINGS = {"evaluate": {"sizes": [2, 4]}, "test": None}
BINARY_LABELS = np.arange(40) < 20


def summarize_result(result):
    """Return the fields by which two results are compared."""
    return (
        result.feature_names,
        result.classes,
        np.round(list(result.performance.values()), 9).tolist(),
    )


def make_design(labels, groups=None, batches=None):
    raw_annotations = {"labels": labels, "groups": groups, "batches": batches}
    annotations = {
        name: list(map(str, values))
        for name, values in raw_annotations.items()
        if values is not None
    }
    matrix = gingham.Matrix(np.zeros((len(labels), 1)), row_annotations=annotations)
    return Design.from_matrix(matrix, sorted(set(annotations["labels"])))
