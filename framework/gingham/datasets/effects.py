"""Generators of biclusters with additive row and column effects: coherent and plaid models."""

from typing import Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from gingham.backends import FloatArray
from gingham.data.bicluster import Bicluster
from gingham.datasets.planted import PlantedBiclusters, create_named_dataset
from gingham.interfaces import Dataset, Generator


class CoherentBiclusters(Generator):
    """Biclusters of low mean squared residue, as in the model of Cheng and Church."""

    name = "coherent-biclusters"
    summary = "Low-noise additive biclusters with the same mean and variance as the background."

    rows: int = Field(500, ge=2, le=1_000_000, description="Number of rows.")
    columns: int = Field(80, ge=2, le=2000, description="Number of columns.")
    blocks: int = Field(
        4,
        ge=0,
        description="Number of biclusters. Their rows are disjoint, and their columns may overlap.",
    )
    block_rows: tuple[PositiveInt, PositiveInt] = Field(
        (30, 60), description="Minimum and maximum number of rows of a bicluster."
    )
    block_columns: tuple[PositiveInt, PositiveInt] = Field(
        (8, 20), description="Minimum and maximum number of columns of a bicluster."
    )
    noise: float = Field(
        0.2,
        ge=0,
        le=1,
        description="Standard deviation of the residuals within a bicluster. That of the "
        "background is 1.",
    )
    seed: int = Field(0, ge=0, description="Random seed of the data, independent of the run seed.")

    @model_validator(mode="after")
    def _validate_block_sizes(self) -> Self:
        for axis, limit in (("rows", self.rows // max(self.blocks, 1)), ("columns", self.columns)):
            min_size, max_size = getattr(self, f"block_{axis}")
            if self.blocks and not min_size <= max_size <= limit:
                raise ValueError(
                    f"block_{axis} is {min_size} to {max_size}; "
                    f"pass an ascending range within the {limit} {axis} available per bicluster"
                )
        return self

    def generate(self) -> Dataset:
        """Replace most of the variance of each bicluster with row and column effects."""
        rng = np.random.default_rng(self.seed)
        values = rng.standard_normal((self.rows, self.columns))
        unused_rows, truth = rng.permutation(self.rows), []
        for _ in range(self.blocks):
            row_count, column_count = (
                rng.integers(min_size, max_size + 1)
                for min_size, max_size in (self.block_rows, self.block_columns)
            )
            rows, unused_rows = np.split(unused_rows, [row_count])
            bicluster = Bicluster(
                np.sort(rows), np.sort(rng.choice(self.columns, column_count, replace=False))
            )
            indices = np.ix_(bicluster.rows, bicluster.columns)
            effects = _sample_effects(bicluster, np.sqrt((1 - self.noise**2) / 2), rng)
            values[indices] = effects + self.noise * values[indices]
            truth.append(bicluster)
        return create_named_dataset(values, truth)


class PlaidBiclusters(PlantedBiclusters):
    """The layers of a plaid model, which are summed where they overlap."""

    name = "plaid-biclusters"
    summary = "Gaussian noise plus plaid layers, each a mean plus row and column effects."

    baseline_sd: float = Field(
        1, ge=0, description="Standard deviation of a random offset added to each row."
    )
    effect_sd: float = Field(
        0.5, ge=0, description="Standard deviation of a layer's row effects and column effects."
    )
    shifts: tuple[float, ...] = Field(
        (2.5, -2.5),
        min_length=1,
        description="The mean of each layer. The values are reused cyclically.",
    )

    def generate(self) -> Dataset:
        """Add row and column effects to the shifted biclusters of the base class."""
        matrix, truth = super().generate()
        values, rng = matrix.values.copy(), np.random.default_rng([self.seed, 1])
        for layer in truth:
            values[np.ix_(layer.rows, layer.columns)] += _sample_effects(layer, self.effect_sd, rng)
        return Dataset(matrix.replace(values=values), truth)


def _sample_effects(bicluster: Bicluster, sd: float, rng: np.random.Generator) -> FloatArray:
    """Return the sum of Gaussian row and column effects, with the shape of the bicluster."""
    row_count, column_count = bicluster.shape
    return rng.normal(0, sd, (row_count, 1)) + rng.normal(0, sd, column_count)
