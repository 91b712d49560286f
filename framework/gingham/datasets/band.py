"""A generator of noisy banded binary matrices, as test cases for seriation."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from gingham.backends import IntArray
from gingham.data.matrix import Matrix
from gingham.interfaces import Dataset, Generator

_MAX_NNZ = 200_000_000


class BandTruth(NamedTuple):
    """The planted order of a banded matrix.

    Attributes
    ----------
    row_ranks : IntArray of shape (row_count,)
        The zero-based rank of each row in that order.
    column_ranks : IntArray of shape (column_count,)
        The zero-based rank of each column in that order.
    """

    row_ranks: NDArray[np.intp]
    column_ranks: NDArray[np.intp]


class PlantedBand(Generator):
    """Independent Bernoulli elements, with one probability inside a band and one outside it."""

    name = "planted-band"
    summary = "A shuffled sparse binary matrix with a noisy diagonal band, for seriation."

    rows: int = Field(1000, ge=1, le=20_000_000, description="Number of rows.")
    columns: int = Field(1000, ge=1, le=20_000_000, description="Number of columns.")
    width: float = Field(
        0.05, ge=0, le=2, description="Width of the band, as a fraction of the columns."
    )
    inside: float = Field(0.5, ge=0, le=1, description="Probability of a 1 inside the band.")
    outside: float = Field(0.02, ge=0, le=1, description="Probability of a 1 outside the band.")
    shuffle: bool = Field(True, description="Permute the rows and columns at random.")
    seed: int = Field(0, ge=0, description="Random seed of the data, independent of the run seed.")

    @model_validator(mode="after")
    def _validate_size(self) -> Self:
        if self.rows * self.columns * (self.width * self.inside + self.outside) > _MAX_NNZ:
            raise ValueError(
                f"the matrix would have more than {_MAX_NNZ:,} ones; "
                "decrease rows, columns, width, inside or outside"
            )
        return self

    def generate(self) -> Dataset:
        """Sample the ones inside and outside the band, without creating a dense matrix."""
        from scipy import sparse

        rng = np.random.default_rng(self.seed)
        centers = (np.arange(self.rows) + 0.5) / self.rows * self.columns - 0.5
        half_width = self.width * self.columns / 2
        starts = np.clip(np.ceil(centers - half_width), 0, self.columns).astype(int)
        widths = np.clip(np.floor(centers + half_width) + 1, 0, self.columns).astype(int) - starts
        band_rows, band_offsets = _sample_nonzeros(widths, self.inside, rng)
        noise_rows, noise_offsets = _sample_nonzeros(self.columns - widths, self.outside, rng)
        rows = np.concatenate([band_rows, noise_rows])
        columns = np.concatenate(
            [
                band_offsets + starts[band_rows],
                noise_offsets + (noise_offsets >= starts[noise_rows]) * widths[noise_rows],
            ]
        )
        create_ranks = rng.permutation if self.shuffle else np.arange
        truth = BandTruth(create_ranks(self.rows), create_ranks(self.columns))
        indices = np.argsort(truth.row_ranks)[rows], np.argsort(truth.column_ranks)[columns]
        values = sparse.csr_array(
            (np.ones(len(rows), np.float32), indices), (self.rows, self.columns)
        )
        names = (f"r{i}" for i in range(self.rows)), (f"c{j}" for j in range(self.columns))
        return Dataset(Matrix(values, *names), truth)


def _sample_nonzeros(
    row_lengths: IntArray, probability: float, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Sample a ragged Bernoulli matrix, and return each nonzero's row and offset in that row."""
    stops = np.cumsum(row_lengths)
    flat_indices = np.sort(
        rng.choice(stops[-1], rng.binomial(stops[-1], probability), replace=False, shuffle=False)
    )
    rows = np.searchsorted(stops, flat_indices, side="right")
    return rows, flat_indices - (stops - row_lengths)[rows]
