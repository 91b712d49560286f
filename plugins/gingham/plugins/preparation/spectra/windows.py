"""Fixed-width m/z binning, for spectra in which peak detection is unreliable."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from gingham.backends import FloatArray, IntArray
from gingham.interfaces import ExtractionStep, FittedState
from gingham.plugins.preparation.spectra.axis import format_mz_names, orient_spectra
from gingham.plugins.preparation.spectra.validation import check_no_missing_values


class _BinnedSpectrum(NamedTuple):
    """The center m/z and the aggregated intensity of each nonempty bin."""

    centers: FloatArray
    intensities: FloatArray


class BinSpectra(ExtractionStep):
    """Aggregation of each spectrum into m/z windows."""

    name = "bin-spectra"
    summary = "Convert spectra to their intensity in fixed-width m/z bins, named by bin center."
    thread_safe = True

    width: float = Field(
        3,
        ge=1e-6,
        description="Bin width in m/z. Bins start at its multiples, and empty bins are omitted.",
    )
    using: Literal["mean", "sum", "maximum"] = Field(
        "mean", description="How the intensities within a bin are aggregated."
    )

    def survey(self, values: FloatArray, names: list[str]) -> list[_BinnedSpectrum]:
        """Aggregate each spectrum's intensities by bin."""
        mz_axis, spectra = orient_spectra(values, names, self.name)
        check_no_missing_values(values, self.name)
        # The factor corrects rounding at bin edges: 0.3 / 0.1 is slightly less than 3.
        point_bins = np.floor(mz_axis / self.width * (1 + 1e-14))
        bins, start_offsets, point_counts = np.unique(
            point_bins, return_index=True, return_counts=True
        )
        ufunc = np.maximum if self.using == "maximum" else np.add
        intensities = ufunc.reduceat(spectra, start_offsets, axis=1, dtype=float)
        if self.using == "mean":
            intensities /= point_counts
        centers = (bins + 0.5) * self.width
        return [_BinnedSpectrum(centers, row) for row in intensities]

    def fit(self, training: Sequence[_BinnedSpectrum], labels: IntArray | None) -> FittedState:
        # Result format 1 fixes the spelling of this key.
        return {"centres": training[0].centers}

    def transform(self, surveys: Sequence[_BinnedSpectrum], learned: FittedState) -> FloatArray:
        return np.array([spectrum.intensities for spectrum in surveys])

    def names(self, learned: FittedState) -> list[str]:
        return format_mz_names(learned["centres"])
