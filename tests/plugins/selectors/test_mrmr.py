import numpy as np
from sklearn.feature_selection import f_classif

from support.selection import make_marker_data, select_without_evaluation


def test_mrmr_matches_a_reference_implementation():
    values, labels, _ = make_marker_data((15, 15, 15))
    relevance, correlations = (
        f_classif(values, labels)[0],
        abs(np.corrcoef(values.T)).clip(45**-0.5),
    )
    expected = [relevance.argmax()]
    while len(expected) < 15:
        criterion = relevance / correlations[expected].mean(axis=0)
        criterion[expected] = -1
        expected.append(criterion.argmax())
    assert select_without_evaluation(values, labels, "mrmr", size=15).features.tolist() == expected
