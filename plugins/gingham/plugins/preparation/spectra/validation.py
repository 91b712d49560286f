"""Input checks for spectra, which are arrays of shape (spectrum_count, point_count)."""

import numpy as np

from gingham import GinghamError
from gingham.backends import FloatArray


def check_no_missing_values(spectra: FloatArray, step_name: str) -> None:
    """Raise `GinghamError`, naming `step_name`, if `spectra` contains NaN."""
    if np.isnan(spectra.min()):
        raise GinghamError(
            f"{step_name} does not accept missing values, but a spectrum is missing point "
            f"{np.isnan(spectra).any(axis=0).argmax() + 1}; pass complete spectra on one m/z axis"
        )


def check_window_size(spectra: FloatArray, half_window: int, step_name: str) -> None:
    """Raise `GinghamError`, naming `step_name`, if the window is longer than the spectra."""
    if spectra.shape[1] <= 2 * half_window:
        raise GinghamError(
            f"{step_name}: the spectra have {spectra.shape[1]} points, fewer than the window of "
            f"{2 * half_window + 1}; check that the rows are raw spectra, or decrease half_window"
        )
