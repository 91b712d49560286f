"""Peak binning across spectra, by the rule in MALDIquant's manual.

The pooled peaks are split recursively at their widest m/z gap, until each bin lies within the
tolerance of its mean and contains at most one peak per spectrum.
"""

import math

import numpy as np

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.backends.jit import helper, kernel
from gingham.plugins.preparation.spectra.peak_detection import PeakLists
from gingham.plugins.preparation.spectra.tagged_sort import sort_with_tags


def find_common_sites(peaks: PeakLists, tolerance: float, min_fraction: float) -> FloatArray:
    """Bin the peaks, and return the mean m/z of each bin that enough spectra contribute to.

    Parameters
    ----------
    peaks : PeakLists
        The peaks of all spectra.
    tolerance : float
        Limit on the relative m/z distance between a peak and the mean of its bin.
    min_fraction : float
        Minimum fraction of the spectra that have a peak in the bin.

    Returns
    -------
    FloatArray of shape (site_count,)
        Ascending m/z values.
    """
    spectrum_count = len(peaks.offsets) - 1
    min_count = max(1, math.ceil(min_fraction * spectrum_count - 1e-9))
    spectrum_indices: IntArray = np.repeat(np.arange(spectrum_count), np.diff(peaks.offsets))
    mz, spectrum_indices = sort_with_tags(peaks.mz, spectrum_indices, spectrum_count)
    stop_stack, sites = np.empty(len(mz) + 1, np.intp), np.empty(len(mz) // min_count)
    # Nonnegative floats have the same order as their int64 views, whose maximum vectorizes.
    gaps = np.diff(mz).view(np.int64)
    site_count = _split_into_bins(
        mz,
        gaps,
        spectrum_indices,
        tolerance,
        min_count,
        np.empty(spectrum_count, np.bool_),
        stop_stack,
        sites,
    )
    return sites[:site_count].copy()


@kernel
def _split_into_bins(
    mz: FloatArray,
    gaps: IntArray,
    spectrum_indices: IntArray,
    tolerance: float,
    min_count: int,
    is_seen: BoolArray,
    stop_stack: IntArray,
    sites: FloatArray,
) -> int:
    """Write the bin means to `sites`, and return their number.

    `stop_stack` contains the stop indices of the pending intervals, with the leftmost on top.
    """
    site_count, start, top, stop_stack[0] = 0, 0, 0, len(mz)
    while top >= 0:
        stop = stop_stack[top]
        if stop - start >= min_count:
            if not _is_valid_bin(mz[start:stop], spectrum_indices[start:stop], tolerance, is_seen):
                top += 1
                stop_stack[top] = start + 1 + _find_widest_gap(gaps[start : stop - 1])
                continue
            sites[site_count] = _compute_mean(mz[start:stop])
            site_count += 1
        start, top = stop, top - 1
    return site_count


@helper
def _is_valid_bin(
    mz: FloatArray, spectrum_indices: IntArray, tolerance: float, is_seen: BoolArray
) -> bool:
    """Test the tolerance and uniqueness conditions, using `is_seen` as a buffer."""
    if len(mz) > len(is_seen):
        return False
    mean = _compute_mean(mz)
    if max(mean - mz[0], mz[-1] - mean) >= tolerance * mean:
        return False
    for spectrum in range(len(is_seen)):
        is_seen[spectrum] = False
    for i in range(len(spectrum_indices)):
        if is_seen[spectrum_indices[i]]:
            return False
        is_seen[spectrum_indices[i]] = True
    return True


@helper
def _compute_mean(mz: FloatArray) -> float:
    total = 0.0
    for i in range(len(mz)):
        total += mz[i]
    return total / len(mz)


@helper
def _find_widest_gap(gaps: IntArray) -> int:
    max_gap, index = 0, 0
    for i in range(len(gaps)):
        max_gap = max(max_gap, gaps[i])
    while gaps[index] < max_gap:
        index += 1
    return index
