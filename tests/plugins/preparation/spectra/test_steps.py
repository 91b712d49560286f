"""Axis parsing, input validation and feature extraction of the spectra steps."""

import numpy as np
import pandas as pd
import pytest

import gingham
from gingham import GinghamError, Matrix
from gingham.plugins.preparation.spectra.axis import format_mz_names
from support.spectra import (
    PROFILE_STEPS,
    create_step,
    make_raw_spectra,
    parse_mz,
)

EXTRACTION_STEPS = ["peaks", "peak-presence", "bin-spectra"]


@pytest.mark.parametrize(
    ("using", "aggregation"), [("mean", "mean"), ("sum", "sum"), ("maximum", "max")]
)
def test_bin_spectra_matches_pandas_groupby(preprocessed_spectra, using, aggregation):
    spectra_with_gap = preprocessed_spectra.take(np.arange(3), np.r_[:500, 900:3000])
    table = gingham.prepare(spectra_with_gap, [create_step("bin-spectra", width=5, using=using)])
    expected = (
        pd.DataFrame(spectra_with_gap.values.T)
        .groupby(parse_mz(spectra_with_gap.column_names) // 5)
        .agg(aggregation)
    )
    np.testing.assert_allclose(table.values, expected.T)
    np.testing.assert_allclose(parse_mz(table.column_names), 5 * expected.index + 2.5)


@pytest.mark.parametrize("name", EXTRACTION_STEPS)
def test_transform_is_per_spectrum_and_fit_is_order_invariant(preprocessed_spectra, name):
    method, labels = create_step(name), np.arange(30) % 2
    spectra = method.survey(preprocessed_spectra.values, preprocessed_spectra.column_names)
    fitted_state = method.fit(spectra[:20], labels[:20])
    np.testing.assert_equal(method.fit(spectra[19::-1], labels[19::-1]), fitted_state)
    single_results = [
        method.derive_features(row[None], preprocessed_spectra.column_names, fitted_state)[0]
        for row in preprocessed_spectra.values
    ]
    np.testing.assert_array_equal(single_results, method.transform(spectra, fitted_state))


@pytest.mark.parametrize("template", ["mz{}", "m/z {}", "MS1_{}", "{} Da", "X{}"])
def test_axis_may_descend_and_have_constant_affixes(template):
    matrix = make_raw_spectra().matrix
    names = [template.format(name) for name in reversed(matrix.column_names)]
    steps = [*PROFILE_STEPS, "peaks"]
    table = gingham.prepare(Matrix(matrix.values[:, ::-1], None, names), steps)
    expected = gingham.prepare(matrix, steps)
    assert table.column_names == expected.column_names
    np.testing.assert_allclose(table.values, expected.values)


def test_close_mz_values_have_more_decimals():
    assert format_mz_names(np.array([100.0001, 100.0002])) == ["mz100.0001", "mz100.0002"]


@pytest.mark.parametrize("name", EXTRACTION_STEPS)
def test_invalid_axis_names_raise(preprocessed_spectra, name):
    names = preprocessed_spectra.column_names
    for column_names, message in [
        (None, "the columns have no names"),
        (["age", *names[1:]], "the column name 'age' is not an m/z value"),
        ([*names[:-1], "nan"], "the column name 'nan' is not an m/z value"),
        (["f7", *(f"mz{mz}" for mz in names[1:])], "the column name 'f7' is not"),
        ([*names[1:], names[0]], "the column '2000.0000' follows '2452"),
    ]:
        with pytest.raises(GinghamError, match=f"{name}: {message}"):
            gingham.prepare(Matrix(preprocessed_spectra.values, None, column_names), [name])


@pytest.mark.parametrize("name", ["smooth", "subtract-baseline", *EXTRACTION_STEPS])
def test_missing_value_raises(preprocessed_spectra, name):
    values = preprocessed_spectra.values.copy()
    values[2, 7] = np.nan
    with pytest.raises(GinghamError, match=f"{name} does not accept missing values, and row 's2'"):
        gingham.prepare(preprocessed_spectra.replace(values=values), [name])
    with pytest.raises(GinghamError, match="is missing point 8"):
        create_step(name).apply(preprocessed_spectra.replace(values=values), [])


@pytest.mark.parametrize("name", ["smooth", "subtract-baseline", "peaks"])
def test_spectra_shorter_than_window_raise(preprocessed_spectra, name):
    with pytest.raises(GinghamError, match=f"{name}: the spectra have 20 points.*half_window"):
        gingham.prepare(preprocessed_spectra.take(np.arange(3), np.arange(20)), [name])


def test_invalid_input_errors_suggest_fix(preprocessed_spectra):
    with pytest.raises(GinghamError, match="sqrt: row '0', column '1' contains -2, which has no"):
        gingham.prepare([[1, -2]], ["sqrt"])
    with pytest.raises(GinghamError, match="decrease degree"):
        create_step("smooth", half_window=1)
    with pytest.raises(GinghamError, match=r"none of 30 spectra has a peak .* decrease snr"):
        gingham.prepare(
            preprocessed_spectra.replace(values=0 * preprocessed_spectra.values), ["peaks"]
        )
    with pytest.raises(GinghamError, match="no peak is shared by 25% of 30 spectra"):
        gingham.prepare(preprocessed_spectra, [create_step("peaks", tolerance=1e-7)])
