"""Peak tables: detection, alignment to the training spectra, binning and quantification."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn, Self

import numpy as np
from pydantic import Field

from gingham import GinghamError, Matrix
from gingham.backends import FloatArray, IntArray
from gingham.interfaces import ExtractionStep, FittedState
from gingham.plugins.preparation.spectra.axis import format_mz_names, orient_spectra
from gingham.plugins.preparation.spectra.format_detection import detect_raw_spectra
from gingham.plugins.preparation.spectra.validation import (
    check_no_missing_values,
    check_window_size,
)

if TYPE_CHECKING:
    from gingham.plugins.preparation.spectra.alignment import Drift
    from gingham.plugins.preparation.spectra.peak_detection import Spectrum

_MIN_REFERENCE_FRACTION = 0.9


class _PeakTableBase(ExtractionStep):
    """A step that derives one feature per peak site of the training spectra."""

    thread_safe = True

    half_window: int = Field(
        20, ge=1, description="A peak is the maximum of this many points on each side."
    )
    snr: float = Field(
        2,
        ge=0,
        description="Signal-to-noise threshold: a peak exceeds this multiple of its spectrum's "
        "median absolute deviation (MAD).",
    )
    tolerance: float = Field(
        0.002, ge=1e-7, le=0.1, description="Maximum relative m/z deviation of the same peak."
    )
    align: bool = Field(
        True, description="Warp each spectrum to the peaks that 90% of training spectra have."
    )
    least_share: float = Field(
        0.25,
        ge=0,
        le=1,
        description="Minimum fraction of the spectra that must have a peak for its m/z to be kept.",
    )

    def settled(self, matrix: Matrix, notes: list[str]) -> Self:
        """Import the kernel modules before several threads import them concurrently."""
        for module in ("alignment", "binning", "split_points"):
            import_module(f"{__package__}.{module}")
        return self

    def survey(self, values: FloatArray, names: list[str]) -> list[Spectrum]:
        """Detect the peaks of each spectrum."""
        from gingham.plugins.preparation.spectra.peak_detection import detect_peaks

        mz_axis, spectra = orient_spectra(values, names, self.name)
        check_no_missing_values(values, self.name)
        check_window_size(values, self.half_window, self.name)
        return [detect_peaks(mz_axis, row, self.half_window, self.snr) for row in spectra]

    def fit(self, training: Sequence[Spectrum], labels: IntArray | None) -> FittedState:
        """Find the reference peaks, align the spectra to them, and bin the peaks into sites."""
        from gingham.plugins.preparation.spectra.alignment import estimate_drift
        from gingham.plugins.preparation.spectra.binning import find_common_sites
        from gingham.plugins.preparation.spectra.peak_detection import concatenate_peaks

        peaks = concatenate_peaks(training)
        references: FloatArray = np.empty(0)
        if self.align:
            references = find_common_sites(peaks, self.tolerance, _MIN_REFERENCE_FRACTION)
            peaks = estimate_drift(peaks, references, self.tolerance).correct_peaks(peaks)
        sites = find_common_sites(peaks, self.tolerance, self.least_share)
        if not len(sites):
            self._raise_no_sites_error(len(peaks.mz), len(training))
        return {"references": references, "sites": sites}

    def names(self, learned: FittedState) -> list[str]:
        return format_mz_names(learned["sites"])

    def _measure_heights(
        self, spectra: Sequence[Spectrum], fitted_state: FittedState
    ) -> tuple[FloatArray, Drift]:
        """Return the peak height per spectrum and site (0 without a peak), and the drift."""
        from gingham.plugins.preparation.spectra.alignment import estimate_drift
        from gingham.plugins.preparation.spectra.intensities import match_peaks_to_sites
        from gingham.plugins.preparation.spectra.peak_detection import concatenate_peaks

        peaks = concatenate_peaks(spectra)
        drift = estimate_drift(peaks, fitted_state["references"], self.tolerance)
        aligned_peaks = drift.correct_peaks(peaks)
        return match_peaks_to_sites(aligned_peaks, fitted_state["sites"], self.tolerance)[1], drift

    def _raise_no_sites_error(self, peak_count: int, spectrum_count: int) -> NoReturn:
        if not peak_count:
            raise GinghamError(
                f"{self.name}: none of {spectrum_count} spectra has a peak above {self.snr:g} "
                "times its noise; decrease snr, and check that the rows are raw spectra"
            )
        raise GinghamError(
            f"{self.name}: no peak is shared by {100 * self.least_share:g}% of {spectrum_count} "
            "spectra; decrease least_share or snr, or increase tolerance"
        )


class Peaks(_PeakTableBase):
    """Extraction of a table of peak intensities from profile spectra."""

    name = "peaks"
    summary = "Convert spectra to the heights of their common peaks, aligned and named by m/z."
    citation = (
        "Gibb S, Strimmer K (2012). MALDIquant: a versatile R package for the analysis of mass "
        "spectrometry data. Bioinformatics 28:2270-2271."
    )

    @classmethod
    def called_for(cls, matrix: Matrix, search_kind: str) -> tuple[Self, str] | None:
        return (cls(), reason) if (reason := detect_raw_spectra(matrix, search_kind)) else None

    def transform(self, surveys: Sequence[Spectrum], learned: FittedState) -> FloatArray:
        """Return the peak height at each site, or the interpolated intensity without a peak."""
        from gingham.plugins.preparation.spectra.intensities import fill_unmatched_sites

        heights, drift = self._measure_heights(surveys, learned)
        fill_unmatched_sites(
            heights, surveys, learned["sites"], drift.to_measured_mz(learned["sites"])
        )
        return heights


class PeakPresence(_PeakTableBase):
    """Extraction of a 0/1 table of peaks from profile spectra."""

    name = "peak-presence"
    summary = "Convert spectra to 0/1: a peak above the height that best splits the classes."
    citation = (
        "Tibshirani R, Hastie T, Narasimhan B, Soltys S, Shi G, Koong A, Le QT (2004). Sample "
        "classification from protein mass spectrometry, by 'peak probability contrasts'. "
        "Bioinformatics 20:3034-3044."
    )

    def fit(self, training: Sequence[Spectrum], labels: IntArray | None) -> FittedState:
        """Fit the sites and a split point per site. Without labels, all split points are 0."""
        from gingham.plugins.preparation.spectra.split_points import find_split_points

        fitted_state = super().fit(training, labels)
        if labels is None:
            return fitted_state | {"splits": np.zeros(len(fitted_state["sites"]))}
        heights = self._measure_heights(training, fitted_state)[0]
        return fitted_state | {"splits": find_split_points(heights, labels)}

    def transform(self, surveys: Sequence[Spectrum], learned: FittedState) -> FloatArray:
        """Return 1 where a spectrum has a peak above the site's split point, and 0 elsewhere."""
        return (self._measure_heights(surveys, learned)[0] > learned["splits"]).astype(float)
