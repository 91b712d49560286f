"""The intensity of each spectrum at each site."""

from collections.abc import Sequence

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.backends.jit import kernel
from gingham.plugins.preparation.spectra.peak_detection import PeakLists, Spectrum


def match_peaks_to_sites(
    peaks: PeakLists, sites: FloatArray, tolerance: float
) -> tuple[FloatArray, FloatArray]:
    """Find each spectrum's highest peak per site. A peak can match only its nearest site.

    Parameters
    ----------
    peaks : PeakLists
        The peaks of all spectra.
    sites : FloatArray of shape (site_count,)
        Ascending m/z values.
    tolerance : float
        Maximum relative m/z distance between a peak and its site.

    Returns
    -------
    mz, heights : FloatArray of shape (spectrum_count, site_count)
        The matched peaks, with 0 where no peak matches.
    """
    boundaries = np.concatenate([[0], (sites[:-1] + sites[1:]) / 2, [np.inf]])
    lower_bounds = np.maximum(sites * (1 - tolerance), boundaries[:-1])
    upper_bounds = np.minimum(sites * (1 + tolerance), boundaries[1:])
    mz, heights = np.zeros((2, len(peaks.offsets) - 1, len(sites)))
    _select_highest_peaks(peaks, lower_bounds, upper_bounds, mz, heights)
    return mz, heights


@kernel
def _select_highest_peaks(
    peaks: PeakLists,
    lower_bounds: FloatArray,
    upper_bounds: FloatArray,
    mz: FloatArray,
    heights: FloatArray,
) -> None:
    for row in range(len(mz)):
        site = 0
        for peak in range(peaks.offsets[row], peaks.offsets[row + 1]):
            peak_mz, height = peaks.mz[peak], peaks.heights[peak]
            while site < len(upper_bounds) and upper_bounds[site] <= peak_mz:
                site += 1
            if (
                site < len(upper_bounds)
                and peak_mz >= lower_bounds[site]
                and height > heights[row, site]
            ):
                mz[row, site], heights[row, site] = peak_mz, height


def fill_unmatched_sites(
    heights: FloatArray, spectra: Sequence[Spectrum], sites: FloatArray, measured_mz: FloatArray
) -> None:
    """Interpolate the spectrum's intensity at each site that has no matching peak.

    Parameters
    ----------
    heights : FloatArray of shape (spectrum_count, site_count)
        Peak heights. The zeros are overwritten in place.
    spectra : sequence of Spectrum
        The spectra.
    sites : FloatArray of shape (site_count,)
        Ascending m/z values.
    measured_mz : FloatArray of shape (spectrum_count, site_count)
        The m/z of each site in each spectrum, including the drift.
    """
    mz_axis = spectra[0].mz_axis
    site_indices = np.searchsorted(mz_axis, sites).clip(1, len(mz_axis) - 1)
    points_per_mz = 1 / (mz_axis[site_indices] - mz_axis[site_indices - 1])
    # A linear estimate of each index is far faster than a binary search per spectrum.
    index_hints = (site_indices + (measured_mz - mz_axis[site_indices]) * points_per_mz).astype(
        np.intp
    )
    for spectrum, row_mz, row_hints, row_heights in zip(
        spectra, measured_mz, index_hints, heights, strict=True
    ):
        _interpolate_intensities(
            spectrum.mz_axis, spectrum.intensities, row_mz, row_hints, row_heights
        )


@kernel
def _interpolate_intensities(
    mz_axis: FloatArray,
    intensities: FloatArray,
    mz: FloatArray,
    index_hints: IntArray,
    heights: FloatArray,
) -> None:
    max_index = len(mz_axis) - 2
    for site in range(len(mz)):
        if heights[site] == 0:
            i = min(max(index_hints[site], 0), max_index)
            while i > 0 and mz_axis[i] > mz[site]:
                i -= 1
            while i < max_index and mz_axis[i + 1] <= mz[site]:
                i += 1
            weight = min(max((mz[site] - mz_axis[i]) / (mz_axis[i + 1] - mz_axis[i]), 0.0), 1.0)
            heights[site] = (1 - weight) * intensities[i] + weight * intensities[i + 1]
