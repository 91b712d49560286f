"""Fourier and wavelet transforms, for rows that are signals such as spectra."""

from abc import abstractmethod
from importlib import import_module
from typing import Annotated, Self

import numpy as np
from pydantic import Field, StrictInt

from gingham import GinghamError, Matrix
from gingham.backends import FloatArray
from gingham.errors import format_unknown_name
from gingham.interfaces import Context, FittedState
from gingham.plugins.selectors.transformations.base import (
    STANDARDIZE_DESCRIPTION,
    VARIANCE_TOLERANCE,
    Transformation,
)
from gingham.selection import Folds


class _BasisTransform(Transformation):
    """A fixed orthonormal transform that retains the coefficients of highest training variance.

    In the fitted state, "kept" contains the indices of those coefficients, "scores" their fractions
    of the variance, and "sizes" is `[signal_length, coefficient_count]`.
    """

    uses_column_order = True
    largest_default_size = 200

    standardize: bool = Field(False, description=STANDARDIZE_DESCRIPTION)

    @abstractmethod
    def _decompose_signals(self, signals: FloatArray) -> FloatArray:
        """Transform (row_count, signal_length) to (row_count, coefficient_count)."""

    @abstractmethod
    def _reconstruct_signals(self, coefficients: FloatArray, signal_length: int) -> FloatArray:
        """Apply the inverse of `_decompose_signals`, which is also its transpose."""

    def fit(
        self, values: FloatArray, class_indicator: FloatArray, max_components: int, context: Context
    ) -> FittedState:
        return self._select_coefficients(
            self._decompose_signals(values), values.shape[1], max_components
        )

    def _fit_transform(
        self, fold: Folds, values: FloatArray, max_components: int, context: Context
    ) -> tuple[FittedState, FloatArray]:
        # Rows are transformed independently, so one pass serves both to fit and to derive.
        coefficients = self._decompose_signals(values)
        fitted_state = self._select_coefficients(
            coefficients[fold.row_indices[0]], values.shape[1], max_components
        )
        return fitted_state, coefficients[:, fitted_state["kept"]]

    def _select_coefficients(
        self, coefficients: FloatArray, signal_length: int, max_components: int
    ) -> FittedState:
        energies = np.einsum("ij,ij->j", coefficients, coefficients)
        variance_ratios = energies / energies.sum()
        selected_indices = np.argsort(-variance_ratios, kind="stable")[:max_components]
        selected_indices = selected_indices[
            variance_ratios[selected_indices] > VARIANCE_TOLERANCE**2
        ]
        sizes = np.array([signal_length, len(variance_ratios)])
        return {
            "kept": selected_indices,
            "sizes": sizes,
            "scores": variance_ratios[selected_indices],
        }

    def derive_features(
        self, values: FloatArray, names: list[str], learned: FittedState
    ) -> FloatArray:
        return self._decompose_signals(values)[:, learned["kept"]]

    def compute_loadings(self, weights: FloatArray, learned: FittedState) -> FloatArray:
        signal_length, coefficient_count = learned["sizes"].tolist()
        coefficients = np.zeros((weights.shape[1], coefficient_count))
        coefficients[:, learned["kept"]] = weights.T
        return self._reconstruct_signals(coefficients, signal_length).T


class Fourier(_BasisTransform):
    """The real discrete Fourier transform, with interleaved cosine and sine coefficients."""

    name = "fourier"
    summary = "The Fourier coefficients of each row that have the highest variance."

    def names(self, learned: FittedState) -> list[str]:
        """Return names such as "cos3" and "sin3", where the number is the frequency."""
        return [
            f"{'sin' if index % 2 else 'cos'}{index // 2}" for index in learned["kept"].tolist()
        ]

    def _decompose_signals(self, signals: FloatArray) -> FloatArray:
        coefficients = np.ascontiguousarray(np.fft.rfft(signals, norm="ortho"), complex).view(float)
        # The factor -1 conjugates the spectrum, which makes its imaginary part the sine term.
        coefficients *= np.outer(_compute_one_sided_scales(signals.shape[1]), [1, -1]).ravel()
        return coefficients

    def _reconstruct_signals(self, coefficients: FloatArray, signal_length: int) -> FloatArray:
        spectrum = coefficients.view(complex).conj() / _compute_one_sided_scales(signal_length)
        return np.fft.irfft(spectrum, signal_length, norm="ortho")


def _compute_one_sided_scales(signal_length: int) -> FloatArray:
    """Return the factors that make the one-sided spectrum orthonormal.

    Each frequency except 0 and the Nyquist frequency also represents its negative.
    """
    return np.where(2 * np.arange(signal_length // 2 + 1) % signal_length, np.sqrt(2), 1)


class Wavelet(_BasisTransform):
    """The periodized discrete wavelet transform, computed by PyWavelets."""

    name = "wavelet"
    summary = "The wavelet coefficients of each row that have the highest variance."
    citation = (
        "Qu Y, Adam BL, Thornquist M, et al. (2003). Data reduction using a discrete wavelet "
        "transform in discriminant analysis of very high dimensionality data. "
        "Biometrics 59:143-151."
    )

    wavelet: str = Field("db4", description="An orthogonal wavelet: haar, dbN, symN or coifN.")
    levels: Annotated[StrictInt, Field(ge=1)] | None = Field(
        None,
        description="The maximum number of decomposition levels. Defaults to as many as the number "
        "of columns allows.",
    )

    def settled(self, matrix: Matrix) -> Self:
        """Check that `wavelet` names an orthogonal wavelet."""
        pywt = import_module("pywt")
        known_names = [
            name for family in ("haar", "db", "sym", "coif") for name in pywt.wavelist(family)
        ]
        if self.wavelet not in known_names:
            raise GinghamError(
                f"wavelet: {format_unknown_name('orthogonal wavelet', self.wavelet, known_names)}"
            )
        return self

    def names(self, learned: FittedState) -> list[str]:
        """Return names such as "d3_17": the level-3 detail coefficient with index 17.

        Approximation coefficients have the prefix "a".
        """
        signal_length, coefficient_count = learned["sizes"].tolist()
        level_count, names = self._count_levels(signal_length), []
        for index in learned["kept"].tolist():
            level = ((coefficient_count - 1) // max(index, 1)).bit_length()
            is_detail = index >= coefficient_count >> level_count
            names.append(
                f"d{level}_{index - (coefficient_count >> level)}"
                if is_detail
                else f"a{level_count}_{index}"
            )
        return names

    def _count_levels(self, signal_length: int) -> int:
        import pywt

        return int(
            min(pywt.dwt_max_level(signal_length, self.wavelet), self.levels or signal_length)
        )

    def _decompose_signals(self, signals: FloatArray) -> FloatArray:
        import pywt

        level_count = self._count_levels(signals.shape[1])
        # The transform is orthogonal only if the length is a multiple of 2**level_count.
        padded = np.pad(signals, ((0, 0), (0, -signals.shape[1] % 2**level_count)))
        return np.hstack(pywt.wavedec(padded, self.wavelet, "periodization", level_count))

    def _reconstruct_signals(self, coefficients: FloatArray, signal_length: int) -> FloatArray:
        import pywt

        level_offsets = coefficients.shape[1] >> np.arange(self._count_levels(signal_length), 0, -1)
        padded = pywt.waverec(np.hsplit(coefficients, level_offsets), self.wavelet, "periodization")
        return padded[:, :signal_length]
