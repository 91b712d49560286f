"""Steps that filter each profile spectrum independently.

Window sizes are numbers of points, regardless of the m/z spacing.
"""

from importlib import import_module
from typing import Literal, NoReturn, Self

import numpy as np
from pydantic import Field, model_validator

from gingham import GinghamError, Matrix
from gingham.backends import FloatArray
from gingham.interfaces import FittedState, SampleStep
from gingham.plugins.preparation.spectra.format_detection import detect_raw_spectra
from gingham.plugins.preparation.spectra.validation import (
    check_no_missing_values,
    check_window_size,
)

_FILTERS_MODULE = "gingham.plugins.preparation.spectra.filters"


class _ProfileStepBase(SampleStep):
    """A stateless step that is a default for raw spectra."""

    thread_safe = True
    requires_fit = False

    @classmethod
    def called_for(cls, matrix: Matrix, search_kind: str) -> tuple[Self, str] | None:
        return (cls(), reason) if (reason := detect_raw_spectra(matrix, search_kind)) else None


class Sqrt(_ProfileStepBase):
    """The square root, as a variance-stabilizing transform."""

    name = "sqrt"
    summary = "Take the square root, which stabilizes the variance of counts."
    accepts_missing = is_elementwise = True

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        """Check the signs first, so that an error can name the row and the column."""
        if (is_negative := matrix.values < 0).any():
            self._raise_domain_error(matrix.describe_first_match(is_negative))
        return super().apply(matrix, notes)

    def transform(self, values: FloatArray, learned: FittedState) -> FloatArray:
        if (is_negative := values < 0).any():
            self._raise_domain_error(f"a sample contains {values[is_negative][0]:g}")
        return np.sqrt(values)

    def _raise_domain_error(self, value_description: str) -> NoReturn:
        raise GinghamError(
            f"{self.name}: {value_description}, which has no square root; "
            "omit this step, or move it before any step that subtracts"
        )


class Smooth(_ProfileStepBase):
    """Smoothing of each spectrum."""

    name = "smooth"
    summary = "Savitzky-Golay smoothing along each row."
    citation = (
        "Savitzky A, Golay MJE (1964). Smoothing and differentiation of data by simplified least "
        "squares procedures. Analytical Chemistry 36:1627-1639."
    )

    half_window: int = Field(
        10,
        ge=1,
        le=1000,
        description="Number of points on each side of the window's center. Keep it below the peak "
        "width.",
    )
    degree: int = Field(
        3, ge=0, le=10, description="Degree of the polynomial. 0 is a moving average."
    )

    @model_validator(mode="after")
    def _validate_degree(self) -> Self:
        if self.degree > 2 * self.half_window:
            raise ValueError(
                f"a window of {2 * self.half_window + 1} points cannot determine a polynomial of "
                f"degree {self.degree}; decrease degree, or increase half_window"
            )
        return self

    def settled(self, matrix: Matrix, notes: list[str]) -> Self:
        """Import the filter before several threads import it concurrently."""
        import_module(_FILTERS_MODULE)
        return self

    def transform(self, values: FloatArray, learned: FittedState) -> FloatArray:
        from gingham.plugins.preparation.spectra.filters import apply_savitzky_golay

        check_no_missing_values(values, self.name)
        check_window_size(values, self.half_window, self.name)
        return apply_savitzky_golay(values, self.half_window, self.degree)


class SubtractBaseline(_ProfileStepBase):
    """Baseline subtraction for each spectrum."""

    name = "subtract-baseline"
    summary = "Subtract the slowly varying baseline from each row."
    citation = (
        "Ryan CG, Clayton E, Griffin WL, Sie SH, Cousens DR (1988). SNIP, a statistics-sensitive "
        "background treatment for the quantitative analysis of PIXE spectra in geoscience "
        "applications. Nuclear Instruments and Methods in Physics Research B 34:396-402."
    )

    using: Literal["snip", "top-hat"] = Field(
        "snip",
        description="The baseline estimator. snip clips peaks iteratively. top-hat is a moving "
        "minimum followed by a moving maximum.",
    )
    half_window: int = Field(
        100,
        ge=1,
        description="Number of points on each side of the window's center, and of snip iterations. "
        "Wider peaks are treated as baseline.",
    )

    def settled(self, matrix: Matrix, notes: list[str]) -> Self:
        """Import the filter before several threads import it concurrently."""
        import_module(_FILTERS_MODULE if self.using == "snip" else "scipy.ndimage")
        return self

    def transform(self, values: FloatArray, learned: FittedState) -> FloatArray:
        check_no_missing_values(values, self.name)
        check_window_size(values, self.half_window, self.name)
        if self.using == "top-hat":
            from scipy.ndimage import white_tophat

            return white_tophat(values, size=(1, 2 * self.half_window + 1))
        from gingham.plugins.preparation.spectra.filters import subtract_snip_baseline

        return subtract_snip_baseline(values, self.half_window)
