"""Moving-window filters for spectra.

The inner loops index slices from 0, because numba does not vectorize a loop whose index may be
negative.
"""

import numpy as np

from gingham.backends import FloatArray
from gingham.backends.jit import helper, kernel

_POINTS_PER_BLOCK = 1024  # The sums of one block fit in the L1 cache.


def apply_savitzky_golay(spectra: FloatArray, half_window: int, degree: int) -> FloatArray:
    """Smooth each spectrum with a Savitzky-Golay filter.

    The result equals that of SciPy's `savgol_filter`. This function is three times as fast, and
    avoids the slow import of `scipy.signal`.

    Parameters
    ----------
    spectra : FloatArray of shape (spectrum_count, point_count)
        The spectra.
    half_window : int
        Number of points on each side of the window's center.
    degree : int
        Degree of the fitted polynomial.

    Returns
    -------
    FloatArray of shape (spectrum_count, point_count)
    """
    basis = np.linalg.qr(np.vander(np.linspace(-1, 1, 2 * half_window + 1), degree + 1))[0]
    smoothed = np.zeros(spectra.shape, spectra.dtype)
    _fit_windows(np.ascontiguousarray(spectra), basis @ basis.T, smoothed)
    return smoothed


@kernel
def _fit_windows(spectra: FloatArray, hat_matrix: FloatArray, smoothed: FloatArray) -> None:
    """Add the fitted values to `smoothed`. Row i of `hat_matrix` fits point i of a window."""
    half_window, point_count = len(hat_matrix) // 2, spectra.shape[1]
    for row in range(len(spectra)):
        signal, output = spectra[row], smoothed[row]
        for start in range(half_window, point_count - half_window, _POINTS_PER_BLOCK):
            block = output[start : min(start + _POINTS_PER_BLOCK, point_count - half_window)]
            for tap in range(len(hat_matrix)):
                weight, shifted = hat_matrix[half_window, tap], signal[start - half_window + tap :]
                for i in range(len(block)):
                    block[i] += weight * shifted[i]
        for edge_index in range(half_window):
            for tap in range(len(hat_matrix)):
                output[edge_index] += hat_matrix[edge_index, tap] * signal[tap]
                output[-1 - edge_index] += hat_matrix[edge_index, tap] * signal[-1 - tap]


def subtract_snip_baseline(spectra: FloatArray, half_window: int) -> FloatArray:
    """Subtract the SNIP baseline from each spectrum.

    The baseline is computed in float32, which is twice as fast as float64 and more precise than any
    detector.

    Parameters
    ----------
    spectra : FloatArray of shape (spectrum_count, point_count)
        The spectra.
    half_window : int
        Radius of the first clipping window, and the number of iterations.

    Returns
    -------
    FloatArray of shape (spectrum_count, point_count)
    """
    corrected = np.empty(spectra.shape, spectra.dtype)
    baseline_buffers = np.empty((2, spectra.shape[1]), "f")
    _run_snip(np.ascontiguousarray(spectra), half_window, baseline_buffers, corrected)
    return corrected


@kernel
def _run_snip(
    spectra: FloatArray, half_window: int, baselines: FloatArray, corrected: FloatArray
) -> None:
    """Clip with a decreasing window, which yields a smoother baseline (Morhac 2009)."""
    for row in range(len(spectra)):
        signal, output = spectra[row], corrected[row]
        for i in range(len(signal)):
            baselines[0, i] = baselines[1, i] = signal[i]
        for radius in range(half_window, 0, -1):
            _clip_peaks(baselines[radius % 2], radius, baselines[1 - radius % 2][radius:-radius])
        for i in range(len(signal)):
            output[i] = np.float32(signal[i]) - baselines[0, i]


@helper
def _clip_peaks(baseline: FloatArray, radius: int, clipped: FloatArray) -> None:
    center, right = baseline[radius:], baseline[2 * radius :]
    for i in range(len(clipped)):
        mean = np.float32(0.5) * (baseline[i] + right[i])
        clipped[i] = mean if mean < center[i] else center[i]
