"""A generator of shifted biclusters in Gaussian noise, and utilities of bicluster generators."""

from typing import Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from gingham.backends import FloatArray
from gingham.data.bicluster import Bicluster
from gingham.data.matrix import Matrix
from gingham.interfaces import Dataset, Generator

_MAX_ELEMENTS = 2_000_000_000


class PlantedBiclusters(Generator):
    """Standard normal noise, with a constant added to each of several random submatrices."""

    name = "planted-biclusters"
    summary = "Standard normal noise with shifted biclusters at random rows and columns."

    rows: int = Field(2000, ge=2, description="Number of rows.")
    columns: int = Field(200, ge=2, description="Number of columns.")
    blocks: int = Field(
        8, ge=0, le=10_000, description="Number of biclusters. They may overlap by chance."
    )
    block_rows: tuple[PositiveInt, PositiveInt] = Field(
        (30, 100), description="Minimum and maximum number of rows of a bicluster."
    )
    block_columns: tuple[PositiveInt, PositiveInt] = Field(
        (8, 20), description="Minimum and maximum number of columns of a bicluster."
    )
    shifts: tuple[float, ...] = Field(
        (2.0, -2.0),
        min_length=1,
        description="The constant added to each bicluster. The values are reused cyclically.",
    )
    baseline_sd: float = Field(
        0, ge=0, description="Standard deviation of a random offset added to each row."
    )
    outliers: float = Field(0, ge=0, le=1, description="Fraction of values set to 50 or -50.")
    missing: float = Field(0, ge=0, lt=1, description="Fraction of values that are missing.")
    seed: int = Field(0, ge=0, description="Random seed of the data, independent of the run seed.")

    @model_validator(mode="after")
    def _validate_block_sizes(self) -> Self:
        check_element_count(self.rows, self.columns)
        for axis in ("rows", "columns") if self.blocks else ():
            min_size, max_size = getattr(self, f"block_{axis}")
            if not min_size <= max_size <= getattr(self, axis):
                raise ValueError(
                    f"block_{axis} is {min_size} to {max_size}; "
                    f"pass an ascending range within the {getattr(self, axis)} {axis}"
                )
        return self

    def generate(self) -> Dataset:
        """Shift the biclusters, and then add the baselines, outliers and missing values."""
        rng = np.random.default_rng(self.seed)
        values = rng.standard_normal((self.rows, self.columns))
        truth = []
        for index in range(self.blocks):
            rows, columns = (
                np.sort(rng.choice(axis_size, rng.integers(min_size, max_size + 1), replace=False))
                for axis_size, (min_size, max_size) in (
                    (self.rows, self.block_rows),
                    (self.columns, self.block_columns),
                )
            )
            values[np.ix_(rows, columns)] += self.shifts[index % len(self.shifts)]
            truth.append(Bicluster(rows, columns))
        values += rng.normal(0, self.baseline_sd, (self.rows, 1))
        outlier_indices, missing_indices = (
            rng.choice(values.size, round(fraction * values.size), replace=False)
            for fraction in (self.outliers, self.missing)
        )
        values.flat[outlier_indices] = rng.choice([-50.0, 50.0], len(outlier_indices))
        values.flat[missing_indices] = np.nan
        return create_named_dataset(values, truth)


def check_element_count(row_count: int, column_count: int) -> None:
    """Raise `ValueError` if a dense matrix of this shape is too large to generate."""
    if row_count * column_count > _MAX_ELEMENTS:
        raise ValueError(
            f"the matrix would have more than {_MAX_ELEMENTS:,} elements; decrease rows or columns"
        )


def create_named_dataset(values: FloatArray, truth: list[Bicluster]) -> Dataset:
    """Create a data set with the row names r0, r1, ... and the column names c0, c1, ...

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
    truth : list of Bicluster
        The planted biclusters, which receive the names too.

    Returns
    -------
    Dataset
    """
    row_count, column_count = values.shape
    matrix = Matrix(
        values, (f"r{i}" for i in range(row_count)), (f"c{j}" for j in range(column_count))
    )
    return Dataset(matrix, [bicluster.attach_names(matrix) for bicluster in truth])
