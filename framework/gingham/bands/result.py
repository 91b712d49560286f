"""The result of a seriation analysis."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gingham.analysis.result import AnalysisResult
from gingham.bands.plots import create_matrix_charts
from gingham.bands.record import BandAnalysis
from gingham.bands.scores.ordering import BandScores
from gingham.bands.thumbnail import Thumbnail
from gingham.charts.null_distribution import create_null_chart
from gingham.charts.spec import Chart
from gingham.results.formatting import format_count
from gingham.results.records import TestRecord
from gingham.results.significance import describe_null_distribution, list_test_caveats
from gingham.results.tsv import write_table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_PANEL_SIZE = (5.5, 6)  # In inches.
_ORDER_HEADER = ("axis", "rank", "name", "position", "score")
# The fields of the record that are attributes of `BandResult.scores`.
_SCORE_ATTRIBUTES = ("row_scores", "column_scores", "flips_are_exact")


@dataclass(eq=False, repr=False)
class BandResult(AnalysisResult):
    """The result of a seriation analysis: an order of the rows and columns, and its significance.

    To reorder a pandas DataFrame, use `frame.iloc[result.row_order, result.column_order]`.

    Attributes
    ----------
    method : str
        The name of the seriation method.
    backend : str
        The name of the backend that ran the search.
    row_order : ndarray of int, of shape (row_count,)
        Row indices into the input, from one end of the band to the other.
    column_order : ndarray of int, of shape (column_count,)
        Column indices into the input, likewise.
    row_names, column_names : list of str
        The names, in those orders.
    scores : BandScores
        The scores of the reordered matrix, under the keys `"gbs"`, `"average_band_width"`,
        `"flips"` and `"log_likelihood"`. With `groups`, they refer to the merged columns.
    row_scores : ndarray of float, of shape (row_count,)
        The banding score of each row, in the order of `row_names`.
    column_scores : ndarray of float, of shape (column_count,)
        The banding score of each column, in the order of `column_names`.
    score : float
        The statistic that the test compares with the null distribution. Higher is better.
    p_value : float or None
        None if the test was skipped.
    z_score : float or None
        The distance from the mean of the null distribution in standard deviations, if known.
    passed : bool or None
        Whether `p_value` is at most `test.alpha`, or None if the test was skipped.
    test : TestRecord or None
        The significance test and its null distribution, or None if it was skipped.
    notes : list of str
        The warnings and assumptions of the analysis.
    details : dict
        Method-specific information about the search.
    thumbnail : Thumbnail
        The images of the matrix that figures show, downsampled to at most 400 x 400.
    provenance : Provenance
        The versions, backend, seed and input hashes of the run.
    input_record : InputRecord
        The description of this analysis's input.
    settings : dict
        This analysis's section of the spec, with all defaults resolved.
    """

    # `write` and `read` match these fields by name with those of the record.
    method: str
    backend: str
    row_order: NDArray[np.intp]
    column_order: NDArray[np.intp]
    row_names: list[str]
    column_names: list[str]
    scores: BandScores
    score: float
    p_value: float | None
    z_score: float | None
    test: TestRecord | None
    notes: list[str]
    details: dict[str, Any]
    thumbnail: Thumbnail

    @property
    def passed(self) -> bool | None:
        """Whether the order is significant, or None if the test was skipped."""
        if self.test is None or self.p_value is None:
            return None
        return self.p_value <= self.test.alpha

    @property
    def row_scores(self) -> NDArray[np.float64]:
        """The banding score of each row."""
        return self.scores.row_scores

    @property
    def column_scores(self) -> NDArray[np.float64]:
        """The banding score of each column."""
        return self.scores.column_scores

    def __repr__(self) -> str:
        return f"<BandResult: {self._format_headline()}>"

    def to_frame(self) -> pd.DataFrame:
        """Return a table that lists the rows and then the columns, in seriation order.

        Returns
        -------
        pandas.DataFrame
            With the columns `axis` ("row" or "column"), `rank` (the index after seriation),
            `name`, `position` (the index in the input) and `score`.
        """
        import pandas as pd

        return pd.DataFrame(list(self._iter_order_rows()), columns=list(_ORDER_HEADER))

    def plot(self) -> Figure:
        """Draw the matrix before and after seriation, and the null distribution if there is one.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from gingham.charts.figures import create_figure  # Imports matplotlib.

        charts = self.create_charts()
        p_value = "" if self.p_value is None else f", p = {self.p_value:.3g}"
        charts[1] = charts[1]._replace(title=f"{charts[1].title} by {self.method}{p_value}")
        return create_figure(charts, _PANEL_SIZE)

    def create_charts(self) -> list[Chart]:
        """Return the charts of `plot()` and the report: before, after and any null distribution."""
        charts = list(create_matrix_charts(self.thumbnail))
        if self.test is not None and self.test.null_scores is not None:
            observed = self.scores.get(self.test.statistic, self.score)
            charts.append(create_null_chart(self.test, observed))
        return charts

    def summary(self) -> str:
        """Return the outcome of the test, the scores, the orders and the notes, as text."""
        scores = self.scores
        lines = [
            f"{self._format_headline()}.",
            *describe_null_distribution(self.test),
            *self.list_caveats(),
            f"Scores: GBS {scores['gbs']:.4f}; "
            f"average band width {scores['average_band_width']:.4f}; "
            f"{scores['flips']:,} flips from a perfect band; test statistic {self.score:,.1f}",
            f"Row order: {format_order(self.row_names)}",
            f"Column order: {format_order(self.column_names)}",
        ]
        return "\n".join(lines + [f"Note: {note}" for note in self.notes])

    def list_caveats(self) -> list[str]:
        """Return sentences that explain what the outcome of the test does and does not show."""
        caveats = list_test_caveats(self.test, "bands")
        if self.test is None or not self.test.corrected:
            return caveats
        if self.passed:
            interpretation = (
                "The matrix is more ordered than the random data sets. This does not prove a "
                "gradient, because two unordered clusters pass too."
            )
        else:
            interpretation = (
                "The matrix is no more ordered than the random data sets, so this order may be due "
                "to chance. If the null model fixes the row and column totals, a nested matrix "
                "does not pass either."
            )
        return [*caveats, interpretation]

    def write(self, directory: Path, stem: str) -> BandAnalysis:
        """Write the order table and the thumbnail, and return the `result.json` entry."""
        write_table(directory / f"{stem}.order.tsv", _ORDER_HEADER, self._iter_order_rows())
        np.savez_compressed(directory / f"{stem}.picture.npz", **self.thumbnail._asdict())
        return BandAnalysis.model_validate(
            {
                name: value.tolist() if isinstance(value, np.ndarray) else value
                for name, value in (vars(self) | vars(self.scores)).items()
            }
        )

    @classmethod
    def read(cls, directory: Path, stem: str, record: BandAnalysis) -> BandResult:
        """Restore a result from its `result.json` entry and its saved thumbnail."""
        values = dict(record)
        for name in ("row_order", "column_order", "row_scores", "column_scores"):
            values[name] = np.array(values[name])
        values["scores"] = BandScores(record.scores)
        vars(values["scores"]).update({name: values.pop(name) for name in _SCORE_ATTRIBUTES})
        del values["kind"]
        with np.load(directory / f"{stem}.picture.npz", allow_pickle=False) as arrays:
            return cls(**values, thumbnail=Thumbnail(**arrays))

    def _format_headline(self) -> str:
        row_text = format_count(len(self.row_order), "row")
        shape = f"{row_text} and {format_count(len(self.column_order), 'column')}"
        description = f"Seriation by {self.method} ordered {shape}"
        if self.test is None:
            return f"{description}; significance was not tested"
        outcome = "passes" if self.passed else "does not pass"
        return (
            f"{description}; the band {outcome} the {self.test.method} test, p = {self.p_value:.3g}"
        )

    def _iter_order_rows(self) -> Iterator[tuple[object, ...]]:
        """Yield the values of `_ORDER_HEADER` for each row and then each column."""
        for axis, names, order, scores in (
            ("row", self.row_names, self.row_order, self.row_scores),
            ("column", self.column_names, self.column_order, self.column_scores),
        ):
            for rank, values in enumerate(zip(names, order.tolist(), scores.tolist(), strict=True)):
                yield axis, rank, *values


def format_order(names: list[str]) -> str:
    """Join `names` with commas. Of more than seven, only the first and last three are listed."""
    listed_names = names if len(names) <= 7 else [*names[:3], "...", *names[-3:]]
    return ", ".join(name[:30] for name in listed_names)
