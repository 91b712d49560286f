"""A generator of labeled samples with known biomarkers."""

from typing import Annotated, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from gingham.data.matrix import MAX_DENSE_ELEMENTS, Matrix
from gingham.interfaces import Dataset, Generator


class MarkerTruth(NamedTuple):
    """The labels and the planted biomarkers of a data set.

    Attributes
    ----------
    labels : array of str of shape (sample_count,)
        The class of each sample.
    markers : IntArray of shape (marker_count,)
        The sorted indices of the features that differ by class.
    """

    labels: NDArray[np.str_]
    markers: NDArray[np.intp]


class PlantedMarkers(Generator):
    """Gaussian samples whose marker features are each shifted in one class."""

    name = "planted-markers"
    summary = "Labeled samples of Gaussian noise, with a few features shifted in one class."

    samples: list[Annotated[int, Field(ge=1)]] = Field(
        [40, 40], min_length=2, max_length=26, description="Number of samples in each class."
    )
    features: int = Field(1000, ge=1, description="Number of features, which are the columns.")
    markers: int = Field(
        10,
        ge=0,
        description="Number of marker features. Each is shifted in one class, cycling through the "
        "classes.",
    )
    effect: float = Field(
        1.5, description="Shift of a marker in its class, in standard deviations."
    )
    correlation: float = Field(
        0, ge=0, lt=1, description="Correlation within each block of ten consecutive features."
    )
    seed: int = Field(0, ge=0, description="Random seed of the data, independent of the run seed.")

    @model_validator(mode="after")
    def _validate_size(self) -> Self:
        if self.markers > self.features:
            raise ValueError(
                f"markers={self.markers} exceeds features={self.features}; decrease markers"
            )
        if sum(self.samples) * self.features > MAX_DENSE_ELEMENTS:
            raise ValueError(
                f"the matrix would have more than {MAX_DENSE_ELEMENTS:,} elements; "
                "decrease samples or features"
            )
        return self

    def generate(self) -> Dataset:
        """Sample block-correlated noise, and shift each marker in its class."""
        rng = np.random.default_rng(self.seed)
        markers = rng.choice(self.features, self.markers, replace=False)
        labels = rng.permutation(np.repeat(np.arange(len(self.samples)), self.samples))
        values = rng.standard_normal((len(labels), self.features))
        block_factors = rng.standard_normal((len(labels), -(-self.features // 10)))
        values *= np.sqrt(1 - self.correlation)
        values += np.sqrt(self.correlation) * block_factors[:, np.arange(self.features) // 10]
        marker_classes = np.arange(self.markers) % len(self.samples)
        values[:, markers] += self.effect * (labels[:, None] == marker_classes)
        label_names = np.array([chr(ord("a") + label) for label in labels])
        matrix = Matrix(
            values,
            (f"s{i}" for i in range(len(labels))),
            (f"f{j}" for j in range(self.features)),
            row_annotations={"class": label_names.tolist()},
        )
        return Dataset(matrix, MarkerTruth(label_names, np.sort(markers)))
