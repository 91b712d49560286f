"""The base classes of all methods."""

from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, field_validator

from gingham.data.matrix import Matrix


class Model(BaseModel):
    """An immutable pydantic model that rejects unknown keys, NaN and infinity.

    NumPy and pandas values are accepted wherever numbers and lists are.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _convert_array_values(cls, value: Any) -> Any:
        return _to_builtin(value)

    def list_methods(self) -> list["Method"]:
        """List the methods in this model, recursively.

        Returns
        -------
        list of Method
            This model first, if it is a method, and then the methods in its fields, depth first.
        """
        methods = [self] if isinstance(self, Method) else []
        for _, value in self:
            items = value.values() if isinstance(value, dict) else value
            for item in items if isinstance(value, dict | list | tuple) else [value]:
                if isinstance(item, Model):
                    methods += item.list_methods()
        return methods


class Method(Model):
    """Base class of every plugin interface.

    The pydantic fields of a subclass are the method's parameters. They determine its help text,
    validation and JSON Schema. Set the class attributes below without a type annotation.

    Attributes
    ----------
    name : str
        The name that selects the method in specs, calls and commands. It consists of letters,
        digits and hyphens. Required.
    summary : str
        A one-line description, which `gingham methods` shows. Required.
    citation : str or None, default=None
        The publication to cite, which is recorded in the provenance of each result.
    accepts_sparse : bool, default=False
        Whether the method accepts a sparse matrix. If false, the matrix is converted to dense.
    accepts_missing : bool, default=False
        Whether the method accepts NaN. If false, a matrix with missing values raises an error.
    runs_on_gpu : bool, default=False
        Whether the method supports the `cupy` backend. If false, it uses the `numpy` backend.
    thread_safe : bool, default=False
        Whether several threads may call one instance concurrently, on different replicates.
    kind : str
        The name of the interface, such as "biclusterer". The interface sets it.
    default_name : str or None
        The method of this kind that is used when none is specified. The interface sets it.
    """

    kind: ClassVar[str]
    default_name: ClassVar[str | None] = None

    name: ClassVar[str]
    summary: ClassVar[str]
    citation: ClassVar[str | None] = None

    accepts_sparse: ClassVar[bool] = False
    accepts_missing: ClassVar[bool] = False
    runs_on_gpu: ClassVar[bool] = False
    thread_safe: ClassVar[bool] = False

    def to_spec(self) -> dict[str, Any]:
        """Convert the method to the mapping that represents it in a spec.

        Returns
        -------
        dict
            The name under the key "method", and every parameter as a JSON value.
        """
        return {"method": self.name, **self.model_dump(mode="json")}


def _to_builtin(value: Any, max_depth: int = 2) -> Any:
    """Convert NumPy and pandas values to Python numbers and lists, up to `max_depth` levels."""
    if isinstance(value, np.generic | np.ndarray) or hasattr(value, "to_list"):
        return value.tolist()
    if max_depth and isinstance(value, list | tuple | range | set | frozenset):
        if {str, int, float}.issuperset(map(type, value)):  # The fast path for long lists.
            return list(value)
        return [_to_builtin(item, max_depth - 1) for item in value]
    return value


class SearchMethod(Method):
    """Base class of the methods that an analysis runs: biclusterers, banders and selectors."""

    def settled(self, matrix: Matrix) -> Self:
        """Validate the parameters against the input, and resolve data-dependent defaults.

        It is called before anything is computed, so it is also where to import a heavy library.

        Parameters
        ----------
        matrix : Matrix of shape (row_count, column_count)
            The input as it was read, before preprocessing.

        Returns
        -------
        Self
            The method to run: `self`, or a copy with updated parameters.

        Raises
        ------
        GinghamError
            If a parameter is invalid for `matrix`.
        """
        return self
