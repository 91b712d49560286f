"""The default verdicts on studies with replicates, sites, unequal depth or identifier columns."""

import pytest

import gingham
from support import get_shared_path

TEST_SETTINGS = {"replicates": 19}


def get_case_path(name):
    return get_shared_path(f"cases/design/{name}.csv")


@pytest.mark.parametrize(
    "name", ["replicate_samples", "exact_copies", "identifier_feature", "unequal_depth"]
)
def test_study_without_an_effect_does_not_pass(name):
    panel = gingham.select(get_case_path(name), "class", test=TEST_SETTINGS)
    assert not panel.passed
    assert panel.score < 0.65


def test_sites_left_out_in_turn_have_a_narrow_interval():
    evaluate = {"scheme": "leave-one-group-out"}
    panel = gingham.select(
        get_case_path("four_sites"), "diagnosis", groups="site", evaluate=evaluate, test=None
    )
    assert panel.score == 1
    assert panel.intervals["balanced_accuracy"][0] > 0.9


def test_control_is_not_the_positive_class():
    panel = gingham.select(get_case_path("healthy_control"), "diagnosis", evaluate=None, test=None)
    assert list(panel.classes) == ["healthy control", "AD"]


def test_replicate_columns_give_no_bicluster():
    assert not gingham.bicluster(get_case_path("replicate_columns"), test=TEST_SETTINGS)


def test_bicluster_is_found_in_unlogged_tpm():
    result = gingham.bicluster(get_case_path("unlogged_tpm"), test=TEST_SETTINGS)
    assert gingham.s1([gingham.Bicluster(range(40), range(8))], result) > 0.9


def test_alzheimer_panel_passes_with_sites_left_out_in_turn():
    panel = gingham.select(
        get_shared_path("data/select/alzheimer_csf.xlsx"),
        "_primary biochemical AD classification",
        batches="_collection site",
        covariates=["_age at CSF collection", "_gender"],
        evaluate={"scheme": "leave-one-batch-out", "sizes": [5, 10], "inner": 2},
        test=TEST_SETTINGS,
    )
    assert panel.passed
    assert not any(name.startswith("_") for name in panel.feature_names)


def test_replicates_are_detected_in_raw_spectra():
    path = get_shared_path("data/select/fiedler_raw_spectra.csv.gz")
    settings = {"sample_sheet": get_shared_path("data/select/fiedler_samples.tsv"), "test": None}
    inferred, declared = (
        gingham.select(path, "class", groups=groups, **settings) for groups in (None, "patient")
    )
    assert inferred.performance == declared.performance
