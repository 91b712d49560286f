"""The result of a biclustering analysis."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from gingham.analysis.result import AnalysisResult
from gingham.biclusters.plots import HeatMapBuilder
from gingham.biclusters.record import BiclusterAnalysis, BiclusterRecord
from gingham.biclusters.submatrix import Submatrix
from gingham.data.bicluster import Bicluster
from gingham.errors import GinghamError
from gingham.gene_sets import tables as gene_sets
from gingham.gene_sets.records import Enrichment
from gingham.results.formatting import format_count
from gingham.results.records import TestRecord, to_json_compatible
from gingham.results.significance import describe_null_distribution, list_test_caveats
from gingham.results.tsv import write_table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MAX_PLOTTED_BICLUSTERS = 9
_MAX_SUMMARIZED_BICLUSTERS = 10
_LARGE_PANEL_SIZE, _SMALL_PANEL_SIZE = (7.5, 6.5), (4.4, 3.7)  # In inches.
_CANDIDATE_HEADER = ("bicluster", "n_rows", "n_columns", "score", "p_value", "z_score", "passed")
_MEMBERSHIP_HEADER = ("bicluster", "axis", "name", "position", "weight")


@dataclass(eq=False, repr=False)
class BiclusterResult(AnalysisResult, Sequence[Bicluster]):
    """The result of a biclustering analysis: a sequence of the significant biclusters, best first.

    Iteration, indexing and `len` refer to `biclusters`. The row and column indices of a bicluster
    refer to the input, even if preprocessing dropped or merged rows or columns.

    Attributes
    ----------
    method : str
        The name of the biclustering method.
    backend : str
        The name of the backend that ran the search.
    biclusters : list of Bicluster
        The candidates whose p-value is at most `test.alpha`, or all of them if there was no test.
    candidates : list of Bicluster
        Every bicluster that the search returned, significant or not, best first. Tables, files and
        figures number a bicluster by its index in this list.
    test : TestRecord or None
        The significance test and its null distribution, or None if it was skipped.
    notes : list of str
        The warnings and assumptions of the analysis.
    details : dict
        Method-specific information about the search.
    submatrix : Submatrix
        The preprocessed values that heat maps show, subsampled to at most 3000 x 500.
    enrichment : Enrichment or None
        The gene-set enrichment of the biclusters, or None if `gene_sets` was not passed.
    provenance : Provenance
        The versions, backend, seed and input hashes of the run.
    input_record : InputRecord
        The description of this analysis's input.
    settings : dict
        This analysis's section of the spec, with all defaults resolved.
    """

    method: str
    backend: str
    candidates: list[Bicluster]
    test: TestRecord | None
    notes: list[str]
    details: dict[str, Any]
    submatrix: Submatrix
    enrichment: Enrichment | None = None

    def __post_init__(self) -> None:
        self.biclusters = [
            candidate for candidate in self.candidates if self._is_accepted(candidate)
        ]

    @overload
    def __getitem__(self, index: int) -> Bicluster: ...
    @overload
    def __getitem__(self, index: slice) -> list[Bicluster]: ...
    def __getitem__(self, index: int | slice) -> Bicluster | list[Bicluster]:
        return self.biclusters[index]

    def __len__(self) -> int:
        return len(self.biclusters)

    def __repr__(self) -> str:
        return f"<BiclusterResult: {self._format_headline()}>"

    def to_frame(self, *, candidates: bool = False) -> pd.DataFrame:
        """Return a table with one row per bicluster.

        Parameters
        ----------
        candidates : bool, default False
            Whether to include the candidates that are not significant.

        Returns
        -------
        pandas.DataFrame
            Indexed by bicluster number, with the columns `n_rows`, `n_columns`, `score`,
            `p_value`, `z_score`, `passed`, `row_names` and `column_names`.
        """
        import pandas as pd

        rows = [
            (*row, candidate.row_names, candidate.column_names)
            for candidate, row in zip(self.candidates, self._iter_candidate_rows(), strict=True)
            if candidates or self._is_accepted(candidate)
        ]
        frame = pd.DataFrame(rows, columns=[*_CANDIDATE_HEADER, "row_names", "column_names"])
        return frame.set_index("bicluster")

    def enrichment_frame(self) -> pd.DataFrame:
        """Return a table with one row per pair of a bicluster and a gene set enriched in it.

        Returns
        -------
        pandas.DataFrame

        Raises
        ------
        GinghamError
            If the analysis ran without `gene_sets`.
        """
        import pandas as pd

        if self.enrichment is None:
            raise GinghamError("this result has no enrichment; pass gene_sets to the analysis")
        return pd.DataFrame(gene_sets.tabulate_hits(self.enrichment))

    def to_gmt(self, path: str | PathLike[str]) -> None:
        """Write a GMT file with one gene set per bicluster.

        The genes are the bicluster's rows, unless the enrichment matched its columns or, without
        enrichment, the input's rows are known to be samples.

        Parameters
        ----------
        path : path-like
            The file to write.
        """
        has_gene_columns = self.input_record.samples == "rows"
        if self.enrichment:
            has_gene_columns = self.enrichment.axis == "columns"
        lines = [
            [
                f"bicluster_{index}",
                _describe_bicluster(candidate),
                *(candidate.column_names if has_gene_columns else candidate.row_names),
            ]
            for index, candidate in enumerate(self.candidates)
            if self._is_accepted(candidate)
        ]
        write_table(Path(path), lines[0] if lines else [], lines[1:])

    def plot(self, which: int | Bicluster | None = None) -> Figure:
        """Draw heat maps of biclusters, each outlined beside a sample of other rows and columns.

        Parameters
        ----------
        which : int or Bicluster, optional
            An index into `biclusters`, or an element of `candidates`, to draw with its row and
            column names. By default, the nine best biclusters are drawn.

        Returns
        -------
        matplotlib.figure.Figure
            If there is no bicluster to draw, it shows the matrix in input order.

        Raises
        ------
        GinghamError
            If `which` is out of range.
        """
        from gingham.charts.figures import create_figure  # Imports matplotlib.

        if which is None:
            selected = self[:_MAX_PLOTTED_BICLUSTERS]
        elif isinstance(which, Bicluster):
            selected = [which]
        elif -len(self) <= which < len(self):
            selected = [self[which]]
        else:
            raise GinghamError(
                f"bicluster index {which} is out of range; the result has "
                f"{format_count(len(self), 'bicluster')}, indexed from 0"
            )
        builder, charts = HeatMapBuilder(self.submatrix), []
        for bicluster in selected:
            index = self.candidates.index(bicluster)
            title = f"{index}: {_describe_bicluster(bicluster)}"
            charts.append(
                builder.create_bicluster_chart(
                    index, bicluster, title=title, include_names=len(selected) == 1
                )
            )
        charts = charts or [builder.create_matrix_chart("No bicluster passes")]
        return create_figure(charts, _LARGE_PANEL_SIZE if len(charts) == 1 else _SMALL_PANEL_SIZE)

    def summary(self) -> str:
        """Return the outcome of the test, the ten best biclusters and the notes, as text."""
        lines = [
            f"{self._format_headline()}.",
            *describe_null_distribution(self.test),
            *list_test_caveats(self.test, "biclusters"),
        ]
        for bicluster in self[:_MAX_SUMMARIZED_BICLUSTERS]:
            index = self.candidates.index(bicluster)
            lines.append(f"  {index:>2}: {_describe_bicluster(bicluster)}")
            lines += [
                f"      {hit}" for hit in gene_sets.format_top_hits(self.enrichment, index, 1)
            ]
        if len(self) > _MAX_SUMMARIZED_BICLUSTERS:
            lines.append(f"  and {len(self) - _MAX_SUMMARIZED_BICLUSTERS} more")
        if self.enrichment is not None:
            lines += [
                gene_sets.describe_enrichment_test(self.enrichment),
                *gene_sets.describe_enriched_fractions(self.enrichment),
            ]
        return "\n".join(lines + [f"Note: {note}" for note in self.notes])

    def write(self, directory: Path, stem: str) -> BiclusterAnalysis:
        """Write the tables, the GMT file and the submatrix, and return the `result.json` entry."""
        write_table(
            directory / f"{stem}.biclusters.tsv", _CANDIDATE_HEADER, self._iter_candidate_rows()
        )
        write_table(
            directory / f"{stem}.members.tsv", _MEMBERSHIP_HEADER, self._iter_membership_rows()
        )
        self.to_gmt(directory / f"{stem}.biclusters.gmt")
        gene_sets.write_enrichment(self.enrichment, directory, stem)
        np.savez(directory / f"{stem}.excerpt.npz", **self.submatrix._asdict())
        records = {id(candidate): _to_record(candidate) for candidate in self.candidates}
        return BiclusterAnalysis(
            method=self.method,
            backend=self.backend,
            biclusters=[records[id(bicluster)] for bicluster in self],
            candidates=list(records.values()),
            enrichment=self.enrichment,
            test=self.test,
            notes=self.notes,
            details=self.details,
        )

    @classmethod
    def read(cls, directory: Path, stem: str, record: BiclusterAnalysis) -> BiclusterResult:
        """Restore a result from its `result.json` entry and its saved submatrix."""
        with np.load(directory / f"{stem}.excerpt.npz", allow_pickle=False) as arrays:
            submatrix = Submatrix(**arrays)
        return cls(
            record.method,
            record.backend,
            [Bicluster(**dict(candidate)) for candidate in record.candidates],
            record.test,
            record.notes,
            record.details,
            submatrix,
            record.enrichment,
        )

    def _is_accepted(self, bicluster: Bicluster) -> bool:
        """Return whether `bicluster` is significant or untested."""
        return (
            self.test is None or bicluster.p_value is None or bicluster.p_value <= self.test.alpha
        )

    def _format_headline(self) -> str:
        if self.test is None:
            return (
                f"{self.method} found {format_count(len(self), 'bicluster')}; "
                "significance was not tested"
            )
        return (
            f"{len(self)} of {format_count(len(self.candidates), 'bicluster')} from {self.method} "
            f"passed the {self.test.method} test at p <= {self.test.alpha:g}"
        )

    def _iter_candidate_rows(self) -> Iterator[tuple[object, ...]]:
        """Yield the values of `_CANDIDATE_HEADER` for each candidate."""
        for index, candidate in enumerate(self.candidates):
            passed = None if self.test is None else self._is_accepted(candidate)
            statistics = candidate.score, candidate.p_value, candidate.z_score
            yield index, *candidate.shape, *statistics, passed

    def _iter_membership_rows(self) -> Iterator[tuple[object, ...]]:
        """Yield the values of `_MEMBERSHIP_HEADER` for each row and column of each bicluster."""
        for index, candidate in enumerate(self.candidates):
            if not self._is_accepted(candidate):
                continue
            for axis, names, input_indices, weights in (
                ("row", candidate.row_names, candidate.rows, candidate.row_weights),
                ("column", candidate.column_names, candidate.columns, candidate.column_weights),
            ):
                weight_values = [None] * len(names) if weights is None else weights.tolist()
                for values in zip(names, input_indices.tolist(), weight_values, strict=True):
                    yield index, axis, *values


def _describe_bicluster(bicluster: Bicluster) -> str:
    p_value = "" if bicluster.p_value is None else f", p = {bicluster.p_value:.3g}"
    row_count, column_count = bicluster.shape
    score = format(bicluster.score, ".1f" if 1 <= abs(bicluster.score) < 1e6 else ".3g")
    return f"{row_count} rows x {column_count} columns, score {score}{p_value}"


def _to_record(bicluster: Bicluster) -> BiclusterRecord:
    values = {field.name: getattr(bicluster, field.name) for field in fields(bicluster)}
    json_values = {
        name: value.tolist() if isinstance(value, np.ndarray) else value
        for name, value in values.items()
    }
    return BiclusterRecord(**json_values | {"details": to_json_compatible(bicluster.details)})
