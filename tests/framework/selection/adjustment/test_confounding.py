"""The errors for complete confounding, and the designs that resemble it but are valid."""

import numpy as np
import pytest

import gingham
from support.selection import make_marker_data, select_without_evaluation

LABELS, NOISE = np.arange(40) // 20, np.random.default_rng(0).normal(size=40)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"batches": np.arange(40) // 10}, "class is confounded with batch"),
        (
            {"labels": np.arange(40) % 2 + 2 * LABELS, "batches": LABELS},
            "no batch has '0', '1' together with another class",
        ),
        ({"covariates": {"age": NOISE, "sex": np.array(["f", "m"])[LABELS]}}, "with 'sex', so"),
        ({"covariates": {"a": NOISE, "b": LABELS - NOISE}}, "confounded with 'a', 'b'"),
        ({"covariates": {"age": 30 * LABELS + NOISE}}, "confounded with 'age', whose"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_complete_confounding_raises(arguments, message):
    with pytest.raises(gingham.GinghamError, match=message):
        gingham.select(**{"data": make_marker_data()[0], "labels": LABELS, **arguments})


def test_single_class_batch_and_redundant_or_incomplete_covariates_are_valid():
    values, labels, markers = make_marker_data(effect=3)
    batches = np.where((labels == 0) & (np.arange(40) % 3 == 0), 2, np.arange(40) % 2)
    covariates = {
        "age": np.r_[np.nan, NOISE[1:]],
        "altitude": 100 * batches,
        "constant": 0 * labels,
    }
    result = select_without_evaluation(
        values + 5 * batches[:, None], labels, size=4, batches=batches, covariates=covariates
    )
    assert set(result.features) == set(markers)
    assert "1 sample(s) have no value for the covariate age" in result.summary()
