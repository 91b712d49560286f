"""A generator of noisy checkerboards, whose tiles are row clusters crossed with column clusters."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from gingham.backends import IntArray
from gingham.data.bicluster import Bicluster
from gingham.datasets.planted import check_element_count, create_named_dataset
from gingham.errors import GinghamError
from gingham.interfaces import Dataset, Generator

_ClusterCount = Annotated[int, Field(ge=2, le=20)]

_STEPS_PER_ATTEMPT, _MAX_ATTEMPTS = 400, 50


class Checkerboard(Generator):
    """A checkerboard in which every cluster has equally many positive and negative tiles.

    Row and column effects then explain none of a tile's mean, so the ground truth is unambiguous:
    it consists of the tiles whose mean is not zero.
    """

    name = "checkerboard"
    summary = "Shuffled row and column clusters, with a positive, negative or zero mean per tile."

    rows: int = Field(600, ge=2, description="Number of rows.")
    columns: int = Field(120, ge=2, description="Number of columns.")
    clusters: tuple[_ClusterCount, _ClusterCount] = Field(
        (4, 3),
        description="Numbers of row clusters and of column clusters, of about equal sizes.",
    )
    shift: float = Field(1.0, gt=0, description="Magnitude of a nonzero tile mean.")
    noise: float = Field(
        1.0, ge=0, description="Standard deviation of the Gaussian noise added to every value."
    )
    baseline_sd: float = Field(
        0,
        ge=0,
        description="Standard deviation of a random offset added to each row and to each column.",
    )
    seed: int = Field(0, ge=0, description="Random seed of the data, independent of the run seed.")

    @model_validator(mode="after")
    def _validate_clusters(self) -> Self:
        check_element_count(self.rows, self.columns)
        if self.clusters[0] > self.rows or self.clusters[1] > self.columns:
            raise ValueError(
                f"clusters is {self.clusters}, which exceeds the shape of the matrix; "
                f"pass at most {self.rows} and {self.columns}"
            )
        return self

    def generate(self) -> Dataset:
        """Sample the tile signs and the cluster labels, and add the noise and the baselines."""
        rng = np.random.default_rng(self.seed)
        signs = self._sample_tile_signs(rng)
        row_labels, column_labels = map(
            _sample_cluster_labels, (self.rows, self.columns), self.clusters, (rng, rng)
        )
        values = rng.normal(self.shift * signs[np.ix_(row_labels, column_labels)], self.noise)
        values += rng.normal(0, self.baseline_sd, (self.rows, 1))
        values += rng.normal(0, self.baseline_sd, self.columns)
        truth = [Bicluster(row_labels == i, column_labels == j) for i, j in np.argwhere(signs)]
        return create_named_dataset(values, truth)

    def _sample_tile_signs(self, rng: np.random.Generator) -> IntArray:
        """Sample a table of -1, 0 and 1 with zero margins, distinct rows and distinct columns.

        A random walk adds 2 x 2 moves that preserve the margins, until the table qualifies.
        """
        signs = np.zeros(self.clusters, int)
        for _ in range(_MAX_ATTEMPTS):
            for _ in range(_STEPS_PER_ATTEMPT):
                indices = np.ix_(*(rng.permutation(count)[:2] for count in self.clusters))
                if abs(proposal := signs[indices] + [[1, -1], [-1, 1]]).max() <= 1:
                    signs[indices] = proposal
            if all(np.unique(signs, axis=axis).shape == signs.shape for axis in (0, 1)):
                return signs
        raise GinghamError(
            f"{self.name}: clusters is {self.clusters}, but the smaller count allows too few sign "
            "patterns to distinguish the clusters of the other axis; pass counts that are closer "
            "together"
        )


def _sample_cluster_labels(
    axis_size: int, cluster_count: int, rng: np.random.Generator
) -> IntArray:
    """Assign each row or column to a random cluster, such that no cluster is empty."""
    return rng.permutation(
        np.r_[np.arange(cluster_count), rng.integers(cluster_count, size=axis_size - cluster_count)]
    )
