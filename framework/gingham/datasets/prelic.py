"""The synthetic data of Freitas et al. (2011), section 4.1, which follow Prelic et al. (2006)."""

import numpy as np
from pydantic import Field

from gingham.backends import FloatArray
from gingham.data.bicluster import Bicluster
from gingham.datasets.planted import create_named_dataset
from gingham.interfaces import Dataset, Generator

_BICLUSTER_COUNT = 10


class ConstantBiclusters(Generator):
    """The constant benchmark of Freitas et al. (2011)."""

    name = "constant-biclusters"
    summary = "Ten diagonal biclusters of ones among zeros, with optional noise and overlap."

    noise: float = Field(
        0, ge=0, description="Standard deviation of the Gaussian noise added to every value."
    )
    overlap: int | None = Field(
        None,
        ge=0,
        le=10,
        description="By default, the matrix is 100 x 50 and the biclusters are 10 x 5. With an "
        "integer d, they are (100 + d) x (100 + d) and (10 + d) x (10 + d), so that adjacent "
        "biclusters have d rows and d columns in common.",
    )
    seed: int = Field(0, ge=0, description="Random seed of the data, independent of the run seed.")

    def generate(self) -> Dataset:
        """Set each bicluster to the levels of its columns, and add the noise."""
        rng = np.random.default_rng(self.seed)
        overlap, column_step = self.overlap or 0, 5 if self.overlap is None else 10
        values = np.zeros(
            (10 * _BICLUSTER_COUNT + overlap, column_step * _BICLUSTER_COUNT + overlap)
        )
        levels = self._create_column_levels(rng, values.shape[1])
        truth = [
            Bicluster(
                10 * index + np.arange(10 + overlap),
                column_step * index + np.arange(column_step + overlap),
            )
            for index in range(_BICLUSTER_COUNT)
        ]
        for bicluster in truth:
            values[np.ix_(bicluster.rows, bicluster.columns)] = levels[bicluster.columns]
        return create_named_dataset(values + rng.normal(0, self.noise, values.shape), truth)

    def _create_column_levels(self, rng: np.random.Generator, column_count: int) -> FloatArray:
        return np.ones(column_count)


class AdditiveBiclusters(ConstantBiclusters):
    """An approximation of the additive benchmark, whose generation the paper does not specify."""

    name = "additive-biclusters"
    summary = "Ten diagonal biclusters among zeros, with column values uniform from 1 to 2."

    def _create_column_levels(self, rng: np.random.Generator, column_count: int) -> FloatArray:
        return rng.uniform(1, 2, column_count)
