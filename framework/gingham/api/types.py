"""The argument types that the Python functions share."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Protocol

from gingham.interfaces import Method


class Estimator(Protocol):
    """A scikit-learn estimator."""

    def get_params(self, deep: bool = True) -> Any: ...


type MethodSpec = str | Mapping[str, Any] | Method | Estimator
"""A method's name, a mapping such as {"method": "isa", "starts": 500}, or an instance."""

type StepsSpec = MethodSpec | Sequence[MethodSpec] | None
"""One preprocessing step or several. None selects the default steps for the data."""

type GeneSetsSpec = str | PathLike[str] | Mapping[str, Any] | None
"""The path of a GMT file, or a mapping with `path` and the settings of the enrichment test."""

type MatrixLike = Any
"""A NumPy, SciPy sparse, pandas, CuPy or AnnData matrix, nested lists, a `Matrix` or a path."""

type SampleMetadata = Any
"""A value for each sample: a sequence, a Series, a mapping by name, a column's name or a file."""


type Covariates = Any
"""A list of column names, a DataFrame, a 2-D array, or one variable as `SampleMetadata`."""

type SampleSheet = Any
"""The path of a table with a row for each sample, or a DataFrame."""
