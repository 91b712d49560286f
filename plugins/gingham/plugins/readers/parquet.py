"""Reader for Parquet tables, using PyArrow."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gingham import GinghamError, Matrix
from gingham.data import MAX_DENSE_ELEMENTS, expand_name_patterns
from gingham.interfaces import Reader
from gingham.plugins.readers.common import (
    check_axis_lengths,
    import_optional_module,
    translate_library_errors,
)
from gingham.plugins.readers.tables.annotations import Table, find_annotation_candidates
from gingham.plugins.readers.tables.parser import ParsedBody
from gingham.plugins.readers.tables.source import HasRowNames

if TYPE_CHECKING:
    import pyarrow


class Parquet(Reader):
    """Reader for Parquet tables, whose columns are classified as in a delimited file."""

    name = "parquet"
    summary = "A Parquet table. Needs the parquet extra."
    suffixes = (".parquet", ".pq")

    row_names: HasRowNames = None

    def read(self, path: Path, set_aside: list[str]) -> Matrix:
        """Read the table. The first level of a pandas index supplies the row names."""
        parquet = import_optional_module("pyarrow.parquet", "parquet")
        with path.open("rb") as file, translate_library_errors():
            parquet_file = parquet.ParquetFile(file)
            _check_table_size(parquet_file.metadata.num_rows, parquet_file.metadata.num_columns)
            table, index_names = _move_index_to_front(parquet_file.read())
            header = [name.removeprefix("__index_level_0__") for name in table.column_names]
            set_aside = expand_name_patterns(set_aside, header)
            body = _convert_columns(
                table.columns, find_annotation_candidates(header, set_aside), table.num_rows
            )
        has_row_names = self.row_names
        if has_row_names is None and index_names and header[0] not in set_aside:
            has_row_names = True
        return Table(body, header, ".", []).to_matrix(has_row_names, [*set_aside, *index_names[1:]])


def _move_index_to_front(table: pyarrow.Table) -> tuple[pyarrow.Table, list[str]]:
    """Return `table` with the pandas index columns first, and the names of those columns.

    pandas stores an index in the last columns, but a `RangeIndex` only in the metadata.
    """
    index_names = []
    for level in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(level, str):
            index_names.append(level)
            continue
        index_range = range(level["start"], level["stop"], level["step"])
        if len(index_range) == table.num_rows and index_range != range(table.num_rows):
            index_names.append(str(level["name"] or "__index_level_0__"))
            table = table.append_column(index_names[-1], [index_range])
    names = table.column_names
    order = sorted(range(len(names)), key=lambda index: names[index] not in index_names)
    return table.select(order), index_names


def _check_table_size(row_count: int, column_count: int) -> None:
    check_axis_lengths(row_count, column_count)
    if not 0 < row_count * column_count <= MAX_DENSE_ELEMENTS:
        raise GinghamError(
            f"the table has {row_count} x {column_count} values; pass a table with 1 to "
            f"{MAX_DENSE_ELEMENTS:,} values"
        )


def _convert_columns(
    columns: list[pyarrow.ChunkedArray], text_indices: set[int], row_count: int
) -> ParsedBody:
    """Convert the numeric columns outside `text_indices` to floats, and the rest to text."""
    import pyarrow as pa

    def is_numeric(data_type: pyarrow.DataType) -> bool:
        return any(
            predicate(data_type)
            for predicate in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
        )

    numeric_indices = [
        index
        for index, column in enumerate(columns)
        if index not in text_indices and is_numeric(column.type)
    ]
    numeric_columns = np.empty((len(numeric_indices), row_count))
    for output, index in zip(numeric_columns, numeric_indices, strict=True):
        output[:] = columns[index].cast(pa.float64(), safe=False).to_numpy()
    text_columns = {
        index: [
            "" if value is None else str(int(value) if type(value) is bool else value)
            for value in columns[index].to_pylist()
        ]
        for index in sorted(set(range(len(columns))) - set(numeric_indices))
    }
    return ParsedBody(numeric_columns.T, text_columns, {})
