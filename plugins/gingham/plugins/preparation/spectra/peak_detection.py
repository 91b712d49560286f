"""Peak detection in single spectra."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.backends.jit import helper, kernel

_SD_PER_MAD = 1.4826


class Spectrum(NamedTuple):
    """One spectrum and its detected peaks.

    Attributes
    ----------
    mz_axis : FloatArray of shape (point_count,)
        Ascending m/z values.
    intensities : FloatArray of shape (point_count,)
        A view of the spectrum's row in the matrix.
    peak_mz, peak_heights : FloatArray of shape (peak_count,)
        The peaks, by ascending m/z.
    """

    mz_axis: FloatArray
    intensities: FloatArray
    peak_mz: FloatArray
    peak_heights: FloatArray


class PeakLists(NamedTuple):
    """The concatenated peaks of several spectra.

    Attributes
    ----------
    mz, heights : FloatArray of shape (peak_count,)
        The peaks, by ascending m/z within each spectrum.
    offsets : IntArray of shape (spectrum_count + 1,)
        The peaks of spectrum i are `offsets[i]:offsets[i + 1]`.
    """

    mz: FloatArray
    heights: FloatArray
    offsets: IntArray


def concatenate_peaks(spectra: Sequence[Spectrum]) -> PeakLists:
    """Concatenate the peaks of `spectra`, in order."""
    _, _, mz, heights = zip(*spectra, strict=True)
    return PeakLists(np.concatenate(mz), np.concatenate(heights), np.cumsum([0, *map(len, mz)]))


def detect_peaks(
    mz_axis: FloatArray, intensities: FloatArray, half_window: int, snr: float
) -> Spectrum:
    """Detect the local maxima that exceed the noise threshold.

    Parameters
    ----------
    mz_axis : FloatArray of shape (point_count,)
        Ascending m/z values.
    intensities : FloatArray of shape (point_count,)
        The spectrum.
    half_window : int
        A peak is the maximum of this many points on each side.
    snr : float
        A peak exceeds `snr` times the scaled median absolute deviation (MAD) of `intensities`.

    Returns
    -------
    Spectrum
    """
    signal = np.array(intensities, float)
    peak_buffer = np.empty((2, len(signal) // (half_window + 1) + 1))
    peak_count = _find_maxima(
        mz_axis, signal, half_window, snr * _estimate_noise(signal), *peak_buffer
    )
    return Spectrum(mz_axis, intensities, *peak_buffer[:, :peak_count].copy())


def _estimate_noise(signal: FloatArray) -> float:
    deviations = signal.copy()
    deviations -= _compute_median(deviations)
    return _SD_PER_MAD * _compute_median(np.abs(deviations, out=deviations))


def _compute_median(values: FloatArray) -> float:
    """Partition `values` in place once. `np.median` uses several pivots, which is far slower."""
    middle = len(values) // 2
    values.partition(middle)
    return float(values[middle] + values[: len(values) - middle].max()) / 2


@kernel
def _find_maxima(
    mz_axis: FloatArray,
    signal: FloatArray,
    half_window: int,
    threshold: float,
    mz: FloatArray,
    heights: FloatArray,
) -> int:
    """Write the peaks to `mz` and `heights`, and return their number."""
    peak_count = 0
    for i in range(len(signal)):
        if signal[i] > threshold and _is_local_maximum(signal, i, half_window):
            mz[peak_count], heights[peak_count] = _interpolate_apex(mz_axis, signal, i), signal[i]
            peak_count += 1
    return peak_count


@helper
def _is_local_maximum(signal: FloatArray, index: int, half_window: int) -> bool:
    """Test for a local maximum, excluding endpoints and all but the first of tied points."""
    if index == 0 or index == len(signal) - 1:
        return False
    for offset in range(1, half_window + 1):
        left, right = signal[max(index - offset, 0)], signal[min(index + offset, len(signal) - 1)]
        if left >= signal[index] or right > signal[index]:
            return False
    return True


@helper
def _interpolate_apex(mz_axis: FloatArray, signal: FloatArray, index: int) -> float:
    """Return the m/z at the vertex of the parabola through the three points around `index`.

    Without interpolation, the peaks of hundreds of spectra would occupy all grid points, and the
    gaps between peaks would no longer indicate the bin boundaries.
    """
    left_drop, right_drop = signal[index] - signal[index - 1], signal[index] - signal[index + 1]
    offset = (left_drop - right_drop) / (left_drop + right_drop) / 2
    apex: float = mz_axis[index] + abs(offset) * (
        mz_axis[index + 1 if offset > 0 else index - 1] - mz_axis[index]
    )
    return apex
