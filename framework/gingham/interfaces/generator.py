"""The interface of synthetic data generators."""

from abc import abstractmethod
from typing import Any, NamedTuple

from gingham.data.matrix import Matrix
from gingham.interfaces.method import Method


class Dataset(NamedTuple):
    """A synthetic matrix with its ground truth.

    Attributes
    ----------
    matrix : Matrix of shape (row_count, column_count)
        The generated data.
    truth : object
        The planted structure, whose type depends on the generator.
    """

    matrix: Matrix
    truth: Any


class Generator(Method):
    """A generator of synthetic data with a known ground truth.

    A subclass implements `generate`. List it in the hook `gingham_generators`.
    """

    kind = "generator"

    @abstractmethod
    def generate(self) -> Dataset:
        """Generate the data set that the parameters specify.

        Returns
        -------
        Dataset
            The matrix and its planted structure.
        """
