"""Peak detection, alignment, binning and split points, against references."""

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage, stats

import gingham
from gingham import GinghamError, Matrix
from gingham.plugins.preparation.spectra.alignment import estimate_drift
from gingham.plugins.preparation.spectra.binning import find_common_sites
from gingham.plugins.preparation.spectra.peak_detection import PeakLists
from gingham.plugins.preparation.spectra.split_points import find_split_points
from support import get_shared_path
from support.selection import load_real_dataset
from support.spectra import (
    PROFILE_STEPS,
    create_step,
    list_default_steps,
    make_raw_spectra,
    parse_mz,
)


def make_peak_lists(mz_lists):
    mz = np.concatenate(mz_lists)
    return PeakLists(mz, np.ones(len(mz)), np.cumsum([0, *map(len, mz_lists)]))


@pytest.mark.parametrize("point_count", [2999, 3000])
def test_peaks_are_local_maxima_above_noise_threshold(preprocessed_spectra, point_count):
    values, names = (
        preprocessed_spectra.values[:4, :point_count],
        preprocessed_spectra.column_names[:point_count],
    )
    mz_axis = parse_mz(names)
    for row, spectrum in zip(
        values, create_step("peaks", snr=3).survey(values, names), strict=True
    ):
        is_peak = row == ndimage.maximum_filter1d(row, 41)
        is_peak &= row > 3 * stats.median_abs_deviation(row, scale="normal")
        np.testing.assert_array_equal(spectrum.peak_heights, row[is_peak])
        np.testing.assert_allclose(
            spectrum.peak_mz, mz_axis[is_peak], atol=np.diff(mz_axis).max() / 2
        )


def test_apex_is_interpolated_and_plateau_is_one_peak():
    x = np.arange(1000.0, 1200)
    values = np.maximum(100 - (x - 1050.3) ** 2, 0) + 7 * (abs(x - 1150.5) < 1)
    [spectrum] = create_step("peaks").survey(values[None], list(map(str, x)))
    np.testing.assert_allclose(spectrum.peak_mz, [1050.3, 1150.5])


@pytest.mark.parametrize("min_fraction", [0, 0.25, 1])
def test_binning_matches_recursive_reference(min_fraction):
    def compute_bin_means(mz, spectrum_indices):
        if len(set(spectrum_indices)) == len(mz) and (abs(mz / mz.mean() - 1) < 0.002).all():
            return [mz.mean()] if len(mz) >= 12 * min_fraction else []
        split_index = np.diff(mz).argmax() + 1
        return compute_bin_means(
            mz[:split_index], spectrum_indices[:split_index]
        ) + compute_bin_means(mz[split_index:], spectrum_indices[split_index:])

    rng = np.random.default_rng(0)
    mz_lists = [
        np.sort([*rng.normal([1100, 1500], 0.2), *rng.uniform(1000, 2000, 3 * i)])
        for i in range(12)
    ]
    mz, spectrum_indices = np.concatenate(mz_lists), np.repeat(range(12), [*map(len, mz_lists)])
    expected = compute_bin_means(np.sort(mz), spectrum_indices[mz.argsort()])
    assert expected
    np.testing.assert_allclose(
        find_common_sites(make_peak_lists(mz_lists), 0.002, min_fraction), expected
    )


def test_nonlinear_drift_is_removed_despite_outliers_and_absent_peaks():
    references = np.geomspace(1000, 9000, 60)
    drifted = references * (1 + 0.0015 * np.sin(references / 6000 - 0.7))
    drifted[5::10] = references[5::10] * 0.9982
    is_inlier = np.arange(60) % 10 != 5
    peaks = make_peak_lists(
        [drifted, drifted[is_inlier][::2], [], [500.0], [references[9] * 1.001]]
    )
    aligned = estimate_drift(peaks, references, 0.002).correct_peaks(peaks).mz
    np.testing.assert_allclose(aligned[:60][is_inlier], references[is_inlier], rtol=1.5e-4)
    np.testing.assert_allclose(aligned[60:-2], references[is_inlier][::2], rtol=1.5e-4)
    np.testing.assert_allclose(aligned[-2:], [500, references[9]], rtol=1e-5)


@pytest.mark.parametrize("align", [True, False])
def test_close_drifting_peaks_are_resolved_only_with_alignment(align):
    mz_axis, centers = np.arange(1000, 1400, 0.02), np.array([1050, 1120, 1200, 1201.5, 1280, 1350])
    heights = np.array([50, 60, 70, 30, 80, 90])
    drifted = centers * (1 + np.linspace(-0.001, 0.001, 21))[:, None]
    values = np.exp(-20 * (mz_axis[:, None] - drifted[:, None]) ** 2) @ heights
    table = gingham.prepare(Matrix(values, None, mz_axis), [create_step("peaks", align=align)])
    assert (table.shape == (21, 6) and np.allclose(table.values, heights, rtol=0.01)) == align


def test_hundreds_of_spectra_yield_one_site_per_peak():
    matrix, truth = make_raw_spectra(class_size=200)
    sites = parse_mz(gingham.prepare(matrix, [*PROFILE_STEPS, "peaks"]).column_names)
    assert ((abs(sites[:, None] / truth.peaks - 1) < 2e-4).sum(axis=0) == 1).all()


def test_absent_peak_is_interpolated_at_drifted_mz():
    mz_axis = np.sort(np.random.default_rng(0).uniform(1000, 1400, 4000))
    step, names = create_step("peaks", snr=5), list(map(str, mz_axis))

    def make_spectrum(*centers):
        return (
            sum(100 * np.exp(-2 * (mz_axis - center) ** 2) for center in centers)
            + mz_axis / 1000
            - 1
        )

    values = np.array([make_spectrum(1100, 1200, 1300), make_spectrum(1101.1, 1301.3)])
    spectra = step.survey(values, names)
    fitted_state = {"references": np.array([1100.0, 1300]), "sites": np.array([1100.0, 1200, 1300])}
    heights = step.transform(spectra, fitted_state)
    np.testing.assert_allclose(heights[0], 100, rtol=0.05)
    assert heights[1, 1] == pytest.approx(0.2012, abs=1e-4)


@pytest.mark.parametrize("classes", [[0, 1], [0, 2], [0, 1, 1, 2]])
def test_split_points_match_brute_force(classes):
    rng = np.random.default_rng(0)
    labels, heights = np.resize(classes, 23), np.maximum(rng.integers(-3, 9, (23, 40)), 0.0)
    heights[:, 0] = 5

    def compute_contrast(column, split):
        fractions = np.array([np.mean(column[labels == k] > split) for k in set(classes)])
        return abs(fractions - fractions.mean()).sum()

    for column, split in zip(heights.T, find_split_points(heights, labels), strict=True):
        assert compute_contrast(column, split) == pytest.approx(
            max(compute_contrast(column, height) for height in column)
        )


def test_peak_presence_without_labels_indicates_any_peak(preprocessed_spectra):
    heights, presence = (
        gingham.prepare(preprocessed_spectra, [name]) for name in ("peaks", "peak-presence")
    )
    assert presence.column_names == heights.column_names
    spectra = create_step("peaks").survey(
        preprocessed_spectra.values, preprocessed_spectra.column_names
    )
    for row, flags, spectrum in zip(heights.values, presence.values, spectra, strict=True):
        np.testing.assert_array_equal(flags, np.isin(row, spectrum.peak_heights))


def test_detected_spectra_are_views_of_input(preprocessed_spectra):
    spectrum = create_step("peaks").survey(
        preprocessed_spectra.values, preprocessed_spectra.column_names
    )[3]
    assert np.shares_memory(spectrum.intensities, preprocessed_spectra.values)


def test_planted_spectra_is_deterministic_and_validates_point_count():
    first, second = (gingham.datasets.planted_spectra(points=1000, peaks=5) for _ in range(2))
    assert first.matrix.compute_sha256() == second.matrix.compute_sha256()
    assert set(first.truth.markers) < set(first.truth.peaks)
    with pytest.raises(GinghamError, match="50 peaks need 5100 points"):
        gingham.datasets.planted_spectra(points=1000)


def test_fiedler_profiles_and_peaks_match_maldiquant(fiedler_spectra):
    preprocessed, mz_axis = (
        gingham.prepare(fiedler_spectra, PROFILE_STEPS),
        parse_mz(fiedler_spectra.column_names),
    )
    expected_profile = pd.read_csv(
        get_shared_path("data/select/fiedler_spec01_processed.tsv.gz"), sep="\t"
    ).intensity
    area_normalized = preprocessed.values[0] / np.trapezoid(preprocessed.values[0], mz_axis)
    np.testing.assert_allclose(
        area_normalized, expected_profile, atol=1e-6 * expected_profile.max()
    )
    unaligned = pd.read_csv(get_shared_path("data/select/fiedler_peaks_unaligned.tsv"), sep="\t")
    spectra = create_step("peaks").survey(preprocessed.values, preprocessed.column_names)
    peak_mz = np.concatenate([spectrum.peak_mz for spectrum in spectra])
    np.testing.assert_allclose(peak_mz, unaligned.mz, rtol=6e-5)


def test_fiedler_peak_table_matches_maldiquant(fiedler_spectra):
    assert sorted(list_default_steps(fiedler_spectra)) == sorted([*PROFILE_STEPS, "peaks"])
    expected = load_real_dataset("fiedler_peak_table").filter(regex="^mz")
    table = gingham.prepare(fiedler_spectra, [*PROFILE_STEPS, "peaks"])
    np.testing.assert_allclose(parse_mz(table.column_names), parse_mz(expected.columns), rtol=2e-4)
    for row, expected_row in zip(table.values, expected.values, strict=True):
        assert np.corrcoef(row, expected_row)[0, 1] > 0.999
