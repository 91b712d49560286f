"""The base class and the output helpers of both types of comparison result."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from gingham.analysis.analysis_type import AnalysisType
from gingham.analysis.result import AnalysisResult, Origin
from gingham.charts.spec import Bars, Chart
from gingham.errors import GinghamError, format_unknown_name
from gingham.report.model import MethodReference
from gingham.results.output_directory import create_file_stems
from gingham.results.records import AnalysisRecord
from gingham.results.tsv import write_table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Rows = list[dict[str, Any]]
"""A table, as one mapping from column names to values per row."""


class ComparisonResultBase[ResultT: AnalysisResult](AnalysisResult):
    """The results of several methods, indexed by their labels."""

    _METHOD_ANALYSIS_TYPE: ClassVar[AnalysisType]
    """The analysis type of one method's result."""
    _SUBDIRECTORY_SUFFIX: ClassVar[str]
    """The methods' files are saved in the subdirectory "STEM.SUFFIX"."""

    @property
    @abstractmethod
    def _results_by_label(self) -> dict[str, ResultT]: ...

    @abstractmethod
    def _create_row_tables(self) -> dict[str, Rows]:
        """Return the comparison's tables, by name."""

    @abstractmethod
    def _create_method_settings(
        self, shared_settings: dict[str, Any], method_spec: dict[str, Any]
    ) -> dict[str, Any]:
        """Return the settings of an analysis that runs only the method `method_spec`.

        `shared_settings` are the comparison's settings without the key `compare`.
        """

    @abstractmethod
    def create_charts(self) -> list[Chart]:
        """Return the descriptions of the charts that `plot` and the report draw."""

    def __getitem__(self, label: str) -> ResultT:
        """Return the result of the method `label`."""
        if label not in self._results_by_label:
            raise KeyError(format_unknown_name("method", label, self._results_by_label))
        return self._results_by_label[label]

    def __len__(self) -> int:
        """Return the number of methods."""
        return len(self._results_by_label)

    def create_tables(self) -> dict[str, dict[str, list[Any]]]:
        """Return each table by name, as a mapping from column names to values."""
        return {
            name: {key: [row[key] for row in rows] for key in rows[0]}
            for name, rows in self._create_row_tables().items()
        }

    def to_frame(self, table: str = "methods") -> pd.DataFrame:
        """Return one table of the comparison.

        Parameters
        ----------
        table : {"methods", "differences", "matches"}
            "methods" has one row per method, with the columns of `rows`. "differences" has one row
            per pair of selectors. "matches" has one row and one column of S1 scores per
            biclusterer.

        Returns
        -------
        pandas.DataFrame

        Raises
        ------
        GinghamError
            If this type of comparison has no such table.
        """
        import pandas as pd

        if table not in (tables := self.create_tables()):
            raise GinghamError(format_unknown_name("table", table, tables))
        return pd.DataFrame(tables[table])

    def plot(self) -> Figure:
        """Draw one bar chart per measure, with one bar per method.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from gingham.charts.figures import create_figure

        return create_figure(self.create_charts())

    def attach_origin(self, origin: Origin) -> None:
        """Record the run, and attach to each method's result a spec that produces only it."""
        super().attach_origin(origin)
        shared_settings = self.settings
        for label, method_spec in shared_settings.pop("compare").items():
            method_settings = self._create_method_settings(shared_settings, method_spec)
            spec = origin.spec | {"analyses": {origin.name: method_settings}}
            create_section = self._METHOD_ANALYSIS_TYPE.create_section
            self[label].attach_origin(origin._replace(spec=spec, create_section=create_section))

    def _write_files(self, directory: Path, stem: str) -> dict[str, AnalysisRecord]:
        """Write the tables and each method's files, and return the methods' records by label."""
        for name, rows in self._create_row_tables().items():
            row_values = (list(row.values()) for row in rows)
            write_table(directory / f"{stem}.{name}.tsv", list(rows[0]), row_values)
        (subdirectory := directory / f"{stem}.{self._SUBDIRECTORY_SUFFIX}").mkdir()
        return {
            label: self[label].write(subdirectory, method_stem)
            for label, method_stem in create_file_stems(self._results_by_label).items()
        }

    @classmethod
    def _read_method_results(
        cls,
        result_class: type[ResultT],
        directory: Path,
        stem: str,
        records: Mapping[str, AnalysisRecord],
    ) -> dict[str, ResultT]:
        """Restore the methods' results from the files and `records` of `_write_files`."""
        subdirectory = directory / f"{stem}.{cls._SUBDIRECTORY_SUFFIX}"
        return {
            label: result_class.read(subdirectory, method_stem, records[label])
            for label, method_stem in create_file_stems(records).items()
        }


def create_bars(
    rows: Rows, key: str, interval_keys: tuple[str, str] | None = None, min_extent: float = 0
) -> Bars:
    """Create one bar per method from a column of the methods table.

    Parameters
    ----------
    rows : Rows
        The methods table. A method whose value is None is listed with a bar of length 0.
    key : str
        The column of the bar lengths.
    interval_keys : tuple of two str, optional
        The columns of the lower and upper limits of the error bars.
    min_extent : float
        The value axis extends at least to this value.

    Returns
    -------
    Bars
    """

    def get_column(column_key: str) -> list[float]:
        return [row[column_key] or 0 for row in rows]

    intervals = interval_keys and (get_column(interval_keys[0]), get_column(interval_keys[1]))
    return Bars([row["method"] for row in rows], get_column(key), min_extent, intervals)


def format_text_table(rows: list[dict[str, str]]) -> list[str]:
    """Return `rows` as indented lines with left-aligned columns, below a header of their keys."""
    table_rows = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table_rows, strict=True)]
    return [("  " + "  ".join(map(str.ljust, row, widths))).rstrip() for row in table_rows]


def create_method_references(settings: Mapping[str, Any], kind: str) -> list[MethodReference | str]:
    """Return the methods paragraph's entry for each method in the `compare` of `settings`."""
    return [
        MethodReference("One of the methods compared was", method_spec, kind)
        for method_spec in settings["compare"].values()
    ]
