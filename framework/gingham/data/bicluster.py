"""The `Bicluster` type: a subset of rows paired with a subset of columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gingham.data.device import to_numpy
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError, format_value


@dataclass(frozen=True, eq=False)
class Bicluster:
    """A subset of the rows and a subset of the columns of a matrix.

    A biclustering method must set only `rows` and `columns`; the run computes the remaining fields.
    In a result, indices and names refer to the input matrix, even if preprocessing dropped or
    merged rows or columns.

    Parameters
    ----------
    rows, columns : array-like or set
        Indices or a boolean mask, on the host or the GPU. They are stored as NumPy index arrays.
    score : float, default NaN
        The quality of the bicluster; higher is better. NaN means that it has not been scored.
    p_value, z_score : float, optional
        The outcome of the significance test, if one was run.
    row_names, column_names : list of str
        The names of `rows` and of `columns`, in the same order.
    row_weights : array-like of shape (len(rows),), optional
        The weight of each row, stored as float32. A row with a negative weight is anticorrelated
        with the rows of positive weight.
    column_weights : array-like of shape (len(columns),), optional
        The weight of each column, stored as float32.
    details : mapping
        Method-specific values to record in the result.

    Raises
    ------
    GinghamError
        If `rows` or `columns` is neither indices nor a mask, or if weights have the wrong shape.
    """

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    score: float = float("nan")
    p_value: float | None = None
    z_score: float | None = None
    row_names: list[str] = field(default_factory=list)
    column_names: list[str] = field(default_factory=list)
    row_weights: NDArray[np.float32] | None = None
    column_weights: NDArray[np.float32] | None = None
    details: Mapping[str, Any] = field(default_factory=dict)
    _mask_lengths: dict[str, int] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        for name in ("rows", "columns"):
            indices = _validate_indices(getattr(self, name), name)
            if indices.dtype == bool:
                self._mask_lengths[name], indices = len(indices), np.flatnonzero(indices)
            object.__setattr__(self, name, indices.astype(np.intp))
        for name, count in zip(("row_weights", "column_weights"), self.shape, strict=True):
            if (weights := getattr(self, name)) is not None:
                object.__setattr__(self, name, _validate_weights(weights, count, name))
        object.__setattr__(self, "score", float(self.score))

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and the number of columns."""
        return len(self.rows), len(self.columns)

    def describe_shape_mismatch(self, shape: tuple[int, ...]) -> str | None:
        """Describe why the bicluster is invalid for a matrix of shape `shape`.

        Parameters
        ----------
        shape : tuple of (row_count, column_count)

        Returns
        -------
        str or None
            A noun phrase for the defect followed by the fix, or None if the bicluster is valid.
        """
        for axis, count in zip(("rows", "columns"), shape, strict=True):
            indices = getattr(self, axis)
            if (mask_length := self._mask_lengths.get(axis, count)) != count:
                return f"a mask of {mask_length} {axis}; use a mask of length {count}"
            if not (np.diff(np.concatenate([[-1], np.sort(indices), [count]])) > 0).all():
                mask_hint = ", or a boolean mask" * (len(indices) == count)
                return (
                    f"duplicate or out-of-range indices of {axis}; "
                    f"use distinct indices from 0 to {count - 1}{mask_hint}"
                )
        return None

    def attach_names(self, matrix: Matrix) -> Self:
        """Return a copy whose `row_names` and `column_names` are looked up in `matrix`."""
        return replace(
            self,
            row_names=list(map(matrix.row_names.__getitem__, self.rows.tolist())),
            column_names=list(map(matrix.column_names.__getitem__, self.columns.tolist())),
        )

    def __repr__(self) -> str:
        score = "" if np.isnan(self.score) else f", score {self.score:z.1f}"
        p_value = "" if self.p_value is None else f", p = {self.p_value:.3g}"
        return f"<Bicluster {self.shape[0]} x {self.shape[1]}{score}{p_value}>"


def _validate_indices(raw_value: Any, axis: str) -> NDArray[Any]:
    """Return `raw_value` as a one-dimensional host array of booleans or integer values."""
    indices = to_numpy(sorted(raw_value) if isinstance(raw_value, set | frozenset) else raw_value)
    kind = indices.dtype.kind
    if indices.ndim != 1 or not (kind in "biu" or (kind == "f" and (indices % 1 == 0).all())):
        description = "names" if kind in "USO" and indices.ndim == 1 else format_value(raw_value)
        raise GinghamError(
            f"a bicluster's {axis} must be a list of indices or a mask, not {description}; "
            "np.flatnonzero returns such a list"
        )
    return indices


def _validate_weights(raw_value: Any, count: int, name: str) -> NDArray[np.float32]:
    weights = to_numpy(raw_value).astype(np.float32, copy=False)
    if weights.shape != (count,):
        raise GinghamError(
            f"a bicluster's {name} has shape {weights.shape}; pass one weight for each of its "
            f"{count} indices"
        )
    return weights
