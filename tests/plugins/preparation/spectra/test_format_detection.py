"""Detection of raw spectra for the default preprocessing."""

import numpy as np
import pandas as pd
import pytest

import gingham
from gingham import Matrix
from gingham.plugins.preparation.spectra.format_detection import detect_raw_spectra
from support.selection import load_real_dataset
from support.spectra import PROFILE_STEPS, list_default_steps, make_raw_spectra, parse_mz


@pytest.fixture(scope="module")
def labeled_spectra():
    matrix, truth = make_raw_spectra(class_size=4)
    names = [f"mz{mz}" for mz in parse_mz(matrix.column_names)]
    return pd.DataFrame(matrix.values, matrix.row_names, names), truth.labels


def test_decimal_commas_in_axis_yield_same_peak_table(labeled_spectra):
    frame, labels = labeled_spectra
    comma_frame = frame.rename(columns=lambda name: name.replace(".", ","))
    first, second = (gingham.prepare(data, labels=labels) for data in (frame, comma_frame))
    assert first.column_names == second.column_names
    assert first.shape[1] < 1000


@pytest.mark.parametrize(
    ("corrupt_frame", "message"),
    [
        (lambda frame: frame.assign(age=50.5), "the column 'age' is not an m/z value; ignore it"),
        (lambda frame: frame.mask(frame == frame.iloc[2, 90]), "impute the missing values"),
        (lambda frame: frame - frame.min().min() - 1, "list the steps in prepare, without sqrt"),
        (lambda frame: frame.iloc[:, [1, 0, *range(2, frame.shape[1])]], "sort the columns"),
        (lambda frame: frame.rename(index={frame.index[0]: "mz"}), "'mz' is read as a sample"),
    ],
)
def test_invalid_raw_spectra_raise_instead_of_skipping_default_steps(
    labeled_spectra, corrupt_frame, message
):
    frame, labels = labeled_spectra
    with pytest.raises(gingham.GinghamError, match=message):
        gingham.select(corrupt_frame(frame), labels, test=None)


def test_raw_spectra_have_default_steps_only_for_selection():
    matrix = make_raw_spectra(points=8000).matrix
    uniform_names = [f"m/z {mz:.1f}" for mz in np.linspace(3599.8, 2000, 8000)]
    assert sorted(list_default_steps(matrix)) == sorted([*PROFILE_STEPS, "peaks"])
    assert list_default_steps(matrix.replace(column_names=uniform_names)) == list_default_steps(
        matrix
    )
    assert not {*PROFILE_STEPS, "peaks"} & {
        *list_default_steps(matrix, "biclusterer"),
        *list_default_steps(matrix, "bander"),
    }


def test_lookalike_data_has_no_spectrum_steps():
    matrix, rng, indices = (
        make_raw_spectra(points=8000).matrix,
        np.random.default_rng(0),
        np.arange(8000),
    )
    axes = {
        "positions": None,
        "numbered": indices + 1,
        "features": [f"f{i + 1}" for i in indices],
        "gene identifiers": np.sort(rng.choice(100_000, 8000, replace=False)) + 1,
        "chemical shifts": np.linspace(10, 0.2, 8000),
        "wavelengths": 400 + indices / 4,
        "wavelengths from even wavenumbers": 1e7 / np.linspace(10_000, 4000, 8000),
        "coarse bins": [f"mz{mz}" for mz in np.geomspace(1, 1e5, 8000)],
    }
    for description, names in axes.items():
        assert not detect_raw_spectra(matrix.replace(column_names=names), "selector"), description
    matrices = {
        "a peak table": rng.lognormal(size=matrix.shape) * rng.lognormal(size=8000),
        "flat": np.ones(matrix.shape),
    }
    for description, values in matrices.items():
        assert not detect_raw_spectra(matrix.replace(values=values), "selector"), description


@pytest.mark.parametrize("name", ["arcene", "prostate_seldi_adam", "fiedler_peak_table"])
def test_processed_public_spectra_have_no_default_steps(name):
    assert not list_default_steps(Matrix.of(load_real_dataset(name).select_dtypes("number")))
