"""Alignment of spectra to reference peaks by estimating each spectrum's m/z drift.

The drift is a robust local linear regression (Cleveland's lowess) of the relative shifts of the
matched peaks. It is fitted at a few knots, interpolated linearly between them, and constant beyond
the outer knots.
"""

from typing import NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray
from gingham.backends.jit import kernel
from gingham.plugins.preparation.spectra.intensities import match_peaks_to_sites
from gingham.plugins.preparation.spectra.peak_detection import PeakLists

_MAX_KNOTS, _LOWESS_SPAN, _ROBUSTNESS_ITERATIONS = 8, 2 / 3, 3
_EPSILON = 1e-9


class Drift(NamedTuple):
    """The piecewise linear m/z drift of several spectra.

    Attributes
    ----------
    knots : FloatArray of shape (knot_count,)
        Ascending m/z values.
    shifts : FloatArray of shape (spectrum_count, knot_count)
        Measured m/z divided by true m/z, minus 1.
    """

    knots: FloatArray
    shifts: FloatArray

    def correct_peaks(self, peaks: PeakLists) -> PeakLists:
        """Return `peaks` with the drift removed from their m/z values."""
        return peaks._replace(mz=peaks.mz / (1 + self._interpolate_shifts(peaks.mz, peaks.offsets)))

    def to_measured_mz(self, sites: FloatArray) -> FloatArray:
        """Return each site's m/z in each spectrum, with shape (spectrum_count, site_count)."""
        return sites * (1 + self.compute_site_shifts(sites))

    def compute_site_shifts(self, sites: FloatArray) -> FloatArray:
        """Return the relative shift at each site, with shape (spectrum_count, site_count)."""
        spectrum_count = len(self.shifts)
        shifts = self._interpolate_shifts(
            np.tile(sites, spectrum_count), np.arange(spectrum_count + 1) * len(sites)
        )
        return shifts.reshape(spectrum_count, len(sites))

    def _interpolate_shifts(self, mz: FloatArray, offsets: IntArray) -> FloatArray:
        """Return the shifts at `mz`, in which spectrum i starts at `offsets[i]`."""
        result = np.empty(len(mz))
        _interpolate_knots(self.knots, self.shifts, mz, offsets, result)
        return result


def estimate_drift(peaks: PeakLists, references: FloatArray, tolerance: float) -> Drift:
    """Estimate the drift of each spectrum from the peaks that match `references`.

    Parameters
    ----------
    peaks : PeakLists
        The detected peaks.
    references : FloatArray of shape (reference_count,)
        Ascending m/z values of the reference peaks.
    tolerance : float
        Maximum relative m/z distance of a match, and maximum absolute value of a shift.

    Returns
    -------
    Drift
        A spectrum that matches no reference has zero drift.
    """
    if not len(references):
        return Drift(np.zeros(1), np.zeros((len(peaks.offsets) - 1, 1)))
    matched_mz = match_peaks_to_sites(peaks, references, tolerance)[0]
    is_matched, shifts = matched_mz > 0, matched_mz / references - 1
    regression = _LocalLinearRegression(references)
    drift = regression.fit(shifts, is_matched.astype(float))
    for _ in range(_ROBUSTNESS_ITERATIONS):
        residuals = np.where(
            is_matched, abs(shifts - drift.compute_site_shifts(references)), np.inf
        )
        drift = regression.fit(
            shifts, _compute_bisquare_weights(residuals, is_matched.sum(axis=1), tolerance)
        )
    return drift._replace(shifts=drift.shifts.clip(-tolerance, tolerance))


class _LocalLinearRegression:
    """Weighted linear regression around each knot, with a tricube kernel."""

    def __init__(self, references: FloatArray) -> None:
        reference_count = len(references)
        self.knots = references[
            np.linspace(0, reference_count - 1, min(reference_count, _MAX_KNOTS))
            .round()
            .astype(int)
        ]
        differences = references[:, None] - self.knots
        bandwidths = np.sort(abs(differences), axis=0)[int(_LOWESS_SPAN * reference_count)]
        x = differences / (bandwidths * 1.001 + _EPSILON)
        tricube = np.maximum(1 - abs(x * x * x), 0) ** 3
        self.weighted_powers = np.hstack([tricube, tricube * x, tricube * x * x])

    def fit(self, shifts: FloatArray, weights: FloatArray) -> Drift:
        """Fit `shifts` with `weights`, both of shape (spectrum_count, reference_count)."""
        # One small matrix product per spectrum keeps its rounding independent of the other spectra.
        sums = np.stack([weights, weights * shifts], axis=1) @ self.weighted_powers
        (total, x, xx), (y, xy, _) = sums.reshape(len(sums), 2, 3, -1).transpose(1, 2, 0, 3)
        xx = xx + 1e-3 * total  # The ridge term yields slope 0 if all matches have the same m/z.
        return Drift(self.knots, (xx * y - x * xy) / (total * xx - x * x + _EPSILON**2))


def _compute_bisquare_weights(
    residuals: FloatArray, match_counts: IntArray, tolerance: float
) -> FloatArray:
    """Return weights that reach 0 at six times the spectrum's median absolute residual."""
    medians = np.sort(residuals)[np.arange(len(residuals)), match_counts // 2]
    scaled = np.minimum(residuals / (6 * medians.clip(_EPSILON, tolerance))[:, None], 1)
    return (1 - scaled * scaled) ** 2


@kernel
def _interpolate_knots(
    knots: FloatArray, shifts: FloatArray, mz: FloatArray, offsets: IntArray, result: FloatArray
) -> None:
    for row in range(len(shifts)):
        right = 0
        for i in range(offsets[row], offsets[row + 1]):
            while right < len(knots) and knots[right] < mz[i]:
                right += 1
            if 0 < right < len(knots):
                weight = (knots[right] - mz[i]) / (knots[right] - knots[right - 1])
                result[i] = weight * shifts[row, right - 1] + (1 - weight) * shifts[row, right]
            else:
                result[i] = shifts[row, max(right - 1, 0)]
