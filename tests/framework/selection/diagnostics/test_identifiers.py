"""The detection of identifiers and label copies from the names and values of columns."""

import numpy as np
import pytest

import gingham
from gingham.selection.diagnostics.leakage import create_masking_stages, exclude_non_measurements

LABELS = np.repeat(["a", "b"], 20)
RECORD_NUMBERS = 1000 + np.sort(np.random.default_rng(0).choice(900, 40, replace=False))
SKEWED_COUNTS = np.random.default_rng(0).lognormal(6, 1, 40).round()


def make_matrix(column, name=None, labels=LABELS, is_count_table=False, is_shuffled=False):
    """Return a noise matrix whose column 3 is `column`. Without `name`, no column has a name."""
    rng = np.random.default_rng(1)
    values = rng.normal(8, 1, (len(column), 50))
    if is_count_table:
        values = rng.poisson(np.exp(values / 2 + rng.normal(2, 1, 50))).astype(float)
    values[:, 3] = column
    names = name and [name if index == 3 else f"g{index}" for index in range(50)]
    rows = rng.permutation(len(column)) if is_shuffled else np.arange(len(column))
    annotations = {"labels": np.array(labels)[rows].tolist()}
    return gingham.Matrix(values[rows], None, names, row_annotations=annotations)


def find_excluded_names(matrix, keep_patterns=()):
    return exclude_non_measurements(matrix, keep_patterns, [])[1]


@pytest.mark.parametrize(
    "name", ["MRN", "Sample #", "barcode", "run_order", "PatientID", "subjectid", "Inj. No."]
)
def test_identifier_name_excludes_only_integers(name):
    assert find_excluded_names(make_matrix(SKEWED_COUNTS, name, is_count_table=True)) == [name]
    assert not find_excluded_names(make_matrix(SKEWED_COUNTS + 0.5, name))


@pytest.mark.parametrize("name", ["ID1", "ID2", "PID1", "run", "lipid", "copy number", "NO"])
@pytest.mark.parametrize("is_count_table", [False, True])
def test_measurement_with_a_similar_name_is_retained(name, is_count_table):
    assert not find_excluded_names(make_matrix(SKEWED_COUNTS, name, LABELS, is_count_table))


@pytest.mark.parametrize(
    "column",
    [
        np.arange(40),
        RECORD_NUMBERS,
        RECORD_NUMBERS[::-1],
        np.where(np.arange(40) == 7, np.nan, RECORD_NUMBERS),
        np.r_[1001:1021, 5001:5021],
        np.arange(40) // 2,
        20240301 + np.arange(40) // 7,
        45000 + np.arange(40) ** 2 // 30,
    ],
)
@pytest.mark.parametrize("is_count_table", [False, True])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_unnamed_identifier_is_excluded(column, is_count_table, is_shuffled):
    matrix = make_matrix(column, None, LABELS, is_count_table, is_shuffled)
    assert find_excluded_names(matrix) == ["3"]


@pytest.mark.parametrize(
    "column",
    [
        np.sort(SKEWED_COUNTS),
        np.sort(np.random.default_rng(0).integers(20, 90, 40)),
        np.random.default_rng(0).poisson(np.repeat([2000, 6000], 20)),
        np.linspace(0.1, 9.7, 40),
    ],
)
@pytest.mark.parametrize("is_count_table", [False, True])
def test_sorted_or_separating_measurement_is_retained(column, is_count_table):
    assert not find_excluded_names(make_matrix(column, None, LABELS, is_count_table))


def test_tables_of_ranks_and_of_uniform_integers_are_retained():
    rng = np.random.default_rng(0)
    for values in (rng.random((40, 30)).argsort(axis=0), rng.integers(0, 5000, (40, 300))):
        assert not find_excluded_names(gingham.Matrix(values, row_annotations={"labels": LABELS}))


@pytest.mark.parametrize(("class_size", "expected"), [(3, []), (5, []), (6, ["flag"])])
def test_label_copy_is_excluded_unless_chance_explains_it(class_size, expected):
    labels = np.repeat([0, 1], class_size)
    assert find_excluded_names(make_matrix(labels, "flag", labels.astype(str))) == expected


def test_label_copy_threshold_depends_on_discrete_features_and_groups():
    labels = np.repeat([0, 1], 6)
    values = np.c_[labels, np.random.default_rng(0).integers(0, 2, (12, 100))]
    annotations = {"labels": list(map(str, labels))}
    assert not find_excluded_names(gingham.Matrix(values, row_annotations=annotations))
    annotations["groups"] = list(map(str, np.arange(12) // 2))
    matrix = make_matrix(labels, "flag", labels).replace(row_annotations=annotations)
    assert not find_excluded_names(matrix)


def test_indicator_of_one_class_is_excluded_despite_unlabeled_samples():
    labels = np.repeat(["a", "b", "c", ""], 10)
    assert find_excluded_names(make_matrix(labels == "b", "is_b", labels)) == ["is_b"]


def test_exclusion_preserves_indices_and_masks_new_samples():
    matrix, notes = make_matrix(RECORD_NUMBERS, "MRN"), []
    masked, _ = exclude_non_measurements(matrix, [], notes)
    expected = np.where(np.arange(50) == 3, np.nan, matrix.values)
    np.testing.assert_array_equal(masked.values, expected)
    np.testing.assert_array_equal(create_masking_stages(masked)[0].apply(matrix.values), expected)
    assert "'MRN' contain sample identifiers" in notes[0]
    assert not create_masking_stages(matrix)
    assert not find_excluded_names(matrix, ["M*"])
