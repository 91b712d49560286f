"""The ground truth of a comparison: its forms in a spec, and its resolution to input indices."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, ConfigDict, Field, StrictInt, model_validator

from gingham.data.bicluster import Bicluster
from gingham.data.matrix import Matrix
from gingham.data.names import has_default_names
from gingham.data.text import make_corrupt_file_error, read_text
from gingham.errors import GinghamError, format_names, format_value
from gingham.interfaces.method import Model
from gingham.registry.validation import validate_model
from gingham.results.tsv import unescape_field

_AXES = ("row", "column")
_REQUIRED_COLUMNS = ("bicluster", "axis", "name")
_MAX_HEADER_LINE = 20  # Title lines may precede the header.
_Indices = list[Annotated[StrictInt, Field(ge=0)]]


class TrueBicluster(Model):
    """A bicluster of the ground truth, specified by names or by indices. Names take precedence."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    row_names: list[str] = Field([], description="Row names of the input.")
    column_names: list[str] = Field([], description="Column names of the input.")
    rows: _Indices = Field([], description="Zero-based row indices into the input.")
    columns: _Indices = Field([], description="Zero-based column indices into the input.")

    @model_validator(mode="before")
    @classmethod
    def _convert_bicluster(cls, raw_value: Any) -> Any:
        if isinstance(raw_value, Bicluster):
            return {key: getattr(raw_value, key) for key in cls.model_fields}
        return raw_value

    @model_validator(mode="after")
    def _check_axes_nonempty(self) -> Self:
        for axis in _AXES:
            if not any(self.get_names_and_indices(axis)):
                raise ValueError(f"it has no {axis}s; set {axis}_names, or set {axis}s to indices")
        return self

    def get_names_and_indices(self, axis: str) -> tuple[list[str], list[int]]:
        """Return the names and the indices along `axis`, which is "row" or "column"."""
        return getattr(self, f"{axis}_names"), getattr(self, f"{axis}s")

    def transpose(self) -> "TrueBicluster":
        """Return a copy with the rows and columns swapped."""
        return TrueBicluster(
            row_names=self.column_names,
            column_names=self.row_names,
            rows=self.columns,
            columns=self.rows,
        )


def validate_truth(raw_value: Any) -> Any:
    """Convert the `truth` option to a `Path` or a list of `TrueBicluster`."""
    if isinstance(raw_value, str | PathLike):
        return Path(raw_value)
    if isinstance(raw_value, Mapping) or not isinstance(raw_value, Iterable):
        raise ValueError(
            f"{format_value(raw_value)} is not a valid ground truth; pass a list of biclusters, a "
            "result directory, or its members.tsv"
        )
    return [
        validate_model(TrueBicluster, raw_bicluster, f"bicluster {index}")
        for index, raw_bicluster in enumerate(raw_value)
    ]


Truth = Annotated[Path | list[TrueBicluster], BeforeValidator(validate_truth)]


def read_members_table(path: Path) -> list[TrueBicluster]:
    """Read biclusters from a table in the format of a result's `members.tsv`.

    The columns `bicluster`, `axis` and `name` are required, and `position` is optional.

    Raises
    ------
    GinghamError
        If a required column is missing, an axis is invalid, or a bicluster has an empty axis.
    """
    fields_by_id: dict[str, dict[str, list[Any]]] = {}
    try:
        for line_number, record in _parse_records(read_text(path)):
            if (axis := record.get("axis", "").strip().lower()) not in _AXES:
                raise GinghamError(
                    f"line {line_number}: the axis is {format_value(axis)}; write row or column"
                )
            fields = fields_by_id.setdefault(record.get("bicluster", ""), {})
            fields.setdefault(f"{axis}_names", []).append(unescape_field(record.get("name", "")))
            if record.get("position", "").isdecimal():
                fields.setdefault(f"{axis}s", []).append(int(record["position"]))
    except csv.Error as error:
        raise make_corrupt_file_error(error) from None
    return [
        validate_model(TrueBicluster, fields, f"bicluster {bicluster_id}")
        for bicluster_id, fields in fields_by_id.items()
    ]


def _parse_records(text: str) -> list[tuple[int, dict[str, str]]]:
    """Return the line number and fields of each nonempty record below the header.

    The delimiter is the first one with which a header has the required columns.
    """
    for delimiter in "\t,;":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter)
        for fields in islice(reader, _MAX_HEADER_LINE):
            if set(_REQUIRED_COLUMNS) <= set(header := [name.strip().lower() for name in fields]):
                rows = (row for row in reader if any(row))
                return [(reader.line_num, dict(zip(header, row, strict=False))) for row in rows]
    raise GinghamError(
        f"the file is not a members table; pass a table with the columns "
        f"{format_names(_REQUIRED_COLUMNS)}, or a result directory"
    )


def resolve_truth_indices(truth: Sequence[TrueBicluster], matrix: Matrix) -> list[Bicluster]:
    """Convert `truth` to biclusters whose indices refer to `matrix`.

    If the names in `truth` match only the opposite axes of `matrix`, it is transposed first.

    Raises
    ------
    GinghamError
        If a name is not in `matrix`, or an index is out of range.
    """
    row_axis = _AxisIndex("row", matrix.row_names)
    column_axis = _AxisIndex("column", matrix.column_names)
    axes = row_axis, column_axis
    if not all(axis.has_all_names(truth) for axis in axes) and (
        row_axis.is_named or column_axis.is_named
    ):
        transposed = [bicluster.transpose() for bicluster in truth]
        truth = transposed if all(axis.has_all_names(transposed) for axis in axes) else truth
    return list(map(Bicluster, row_axis.resolve_indices(truth), column_axis.resolve_indices(truth)))


class _AxisIndex:
    """The mapping from names to indices along one axis of the input."""

    def __init__(self, axis: str, names: list[str]) -> None:
        self._axis, self.is_named = axis, not has_default_names(names)
        self._indices_by_name = {name: index for index, name in enumerate(names)}

    def has_all_names(self, truth: Sequence[TrueBicluster]) -> bool:
        """Return whether every bicluster has names along this axis, all of which the input has."""
        name_lists = (bicluster.get_names_and_indices(self._axis)[0] for bicluster in truth)
        return all(names and self._indices_by_name.keys() >= set(names) for names in name_lists)

    def resolve_indices(self, truth: Sequence[TrueBicluster]) -> list[NDArray[np.intp]]:
        """Return each bicluster's sorted indices along this axis.

        Names take precedence, unless the input or `truth` has only the default names "0", "1", ...
        """
        names_and_indices = [bicluster.get_names_and_indices(self._axis) for bicluster in truth]
        use_names = self.is_named and any(
            names and names != [*map(str, indices)] for names, indices in names_and_indices
        )
        return [
            np.unique(
                self._look_up_names(names)
                if (names and use_names) or not indices
                else self._validate_indices(indices)
            )
            for names, indices in names_and_indices
        ]

    def _look_up_names(self, names: list[str]) -> list[int]:
        if unknown_names := [name for name in names if name not in self._indices_by_name]:
            raise GinghamError(
                f"the data has no {self._axis} {format_value(unknown_names[0])} (its names are "
                f"{format_names(self._indices_by_name, 3)}); pass a truth that uses the data's "
                "names"
            )
        return [self._indices_by_name[name] for name in names]

    def _validate_indices(self, indices: list[int]) -> list[int]:
        if max(indices) >= len(self._indices_by_name):
            raise GinghamError(
                f"the {self._axis} index {max(indices)} is out of range; pass indices from 0 "
                f"to {len(self._indices_by_name) - 1}"
            )
        return indices
