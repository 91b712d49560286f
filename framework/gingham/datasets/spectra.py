"""A generator of raw time-of-flight mass spectra with known peaks."""

from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from gingham.backends import FloatArray, IntArray
from gingham.data.matrix import MAX_DENSE_ELEMENTS, Matrix
from gingham.interfaces import Dataset, Generator

_MIN_MZ = 2000.0
_SQRT_MZ_STEP = 0.0016  # Points are equally spaced in sqrt(m/z), as in linear MALDI-TOF.
_PEAK_SD, _POINTS_PER_PEAK = 8, 100  # In points.
_LOG_HEIGHT_SD = 0.25  # Of one peak, across spectra.


class SpectraTruth(NamedTuple):
    """The labels and the planted peaks of a set of spectra.

    Attributes
    ----------
    labels : array of str of shape (spectrum_count,)
        The class of each spectrum.
    peaks : FloatArray of shape (peak_count,)
        The m/z of every peak, without drift.
    markers : FloatArray of shape (marker_count,)
        The m/z of the peaks that differ by class.
    """

    labels: NDArray[np.str_]
    peaks: FloatArray
    markers: FloatArray


class PlantedSpectra(Generator):
    """Spectra of Poisson ion counts, whose marker peaks are each scaled in one class."""

    name = "planted-spectra"
    summary = "Raw mass spectra with baselines and drift, in which a few peaks differ by class."

    samples: list[Annotated[int, Field(ge=1)]] = Field(
        [20, 20], min_length=2, max_length=26, description="Number of spectra in each class."
    )
    points: int = Field(10_000, ge=200, description="Number of m/z points, starting at m/z 2000.")
    peaks: int = Field(50, ge=1, description="Number of peaks, which all spectra have in common.")
    markers: int = Field(
        4,
        ge=0,
        description="Number of marker peaks. Each is scaled in one class, cycling through the "
        "classes.",
    )
    fold_change: float = Field(
        2,
        gt=0,
        le=1000,
        description="Height of a marker in its class, relative to the other classes.",
    )
    drift: float = Field(
        0.001, ge=0, le=0.05, description="Maximum relative m/z error of a spectrum."
    )
    seed: int = Field(0, ge=0, description="Random seed of the data, independent of the run seed.")

    @model_validator(mode="after")
    def _validate_size(self) -> Self:
        if self.markers > self.peaks:
            raise ValueError(f"markers={self.markers} exceeds peaks={self.peaks}; decrease markers")
        if (min_points := (self.peaks + 1) * _POINTS_PER_PEAK) > self.points:
            raise ValueError(
                f"{self.peaks} peaks need {min_points} points, but points={self.points}; "
                "decrease peaks or increase points"
            )
        if sum(self.samples) * self.points > MAX_DENSE_ELEMENTS:
            raise ValueError(
                f"the matrix would have more than {MAX_DENSE_ELEMENTS:,} elements; "
                "decrease samples or points"
            )
        return self

    def generate(self) -> Dataset:
        """Sample well-separated peaks and their log-normal heights, and then each spectrum."""
        rng = np.random.default_rng(self.seed)
        labels = rng.permutation(np.repeat(np.arange(len(self.samples)), self.samples))
        bins = np.sort(rng.choice(self.points // _POINTS_PER_PEAK - 1, self.peaks, replace=False))
        peak_mz = _to_mz((bins + 1 + rng.uniform(-0.1, 0.1, self.peaks)) * _POINTS_PER_PEAK)
        markers = rng.choice(self.peaks, self.markers, replace=False)
        log_medians = np.log(np.geomspace(300, 10_000, self.peaks))[rng.permutation(self.peaks)]
        heights = rng.lognormal(log_medians, _LOG_HEIGHT_SD, (len(labels), self.peaks))
        is_marker_class = labels[:, None] == np.arange(self.markers) % len(self.samples)
        heights[:, markers] *= np.where(is_marker_class, self.fold_change, 1)
        label_names = np.array([chr(ord("a") + label) for label in labels])
        matrix = Matrix(
            [self._sample_spectrum(peak_mz, peak_heights, rng) for peak_heights in heights],
            (f"s{i}" for i in range(len(labels))),
            (f"{mz:.4f}" for mz in _to_mz(np.arange(self.points))),
            row_annotations={"class": label_names.tolist()},
        )
        return Dataset(matrix, SpectraTruth(label_names, peak_mz, peak_mz[np.sort(markers)]))

    def _sample_spectrum(
        self, peak_mz: FloatArray, heights: FloatArray, rng: np.random.Generator
    ) -> IntArray:
        """Sample ion counts of Gaussian peaks on a decaying baseline, at random gain and drift."""
        mz_range = _to_mz(np.array([0, self.points]))
        drifted_mz = peak_mz * (
            1 + np.interp(peak_mz, mz_range, rng.uniform(-self.drift, self.drift, 2))
        )
        centers = (np.sqrt(drifted_mz) - np.sqrt(_MIN_MZ))[:, None] / _SQRT_MZ_STEP
        windows = centers.astype(int) + np.arange(-5 * _PEAK_SD, 5 * _PEAK_SD + 1)
        intensities = heights[:, None] * np.exp(-0.5 * ((windows - centers) / _PEAK_SD) ** 2)
        is_in_range = (windows >= 0) & (windows < self.points)
        signal = np.bincount(windows[is_in_range], intensities[is_in_range], self.points)
        decay = np.exp(-rng.uniform(2, 5) * np.arange(self.points) / self.points)
        baseline = 100 + rng.uniform(1000, 4000) * decay
        return rng.poisson(rng.lognormal(0, 0.3) * (signal + baseline))


def _to_mz(point_indices: FloatArray | IntArray) -> FloatArray:
    return (np.sqrt(_MIN_MZ) + _SQRT_MZ_STEP * point_indices) ** 2
