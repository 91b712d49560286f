"""The result of a comparison of selectors."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gingham.charts.spec import Chart
from gingham.comparison.selectors.data import ComparisonData
from gingham.comparison.selectors.plots import create_charts
from gingham.comparison.selectors.record import CompareAnalysis
from gingham.comparison.selectors.summary import format_headline, format_summary
from gingham.selection.result import PanelResult


class ComparisonResult(ComparisonData):
    """Several selectors, evaluated by nested cross-validation on the same folds.

    `gingham.compare` returns it. Each method has a label, which is its key if `methods` was a
    mapping, and otherwise its name, with repeats numbered as in "anova 2". `result[label]` is that
    method's `PanelResult`, iteration yields the labels in descending order of balanced accuracy,
    and `len(result)` is the number of methods.

    Attributes
    ----------
    panels : dict of str to PanelResult
        The result of each method by label, in the order in which the methods were passed.
    seconds : dict of str to float
        The time of each method's nested cross-validation, excluding the fit of the final panel.
    differences : list of Difference
        The paired difference in balanced accuracy for every pair of methods. Each has the labels
        `method` and `against`, the `difference`, its 95% confidence limits `low` and `high`, and a
        two-sided `p_value` that is not adjusted for multiple testing.
    p_values : dict of str to float, or None
        Each method's p-value against the best score of all methods on permuted labels, which
        corrects for having tried several. None if there was no test, which is the default.
    test : TestRecord or None
        The settings and null distribution of that permutation test.
    notes : list of str
        The automatic decisions of the run, such as skipped methods.
    best : str
        The label of the method with the highest balanced accuracy. That accuracy is optimistically
        biased, because it is a maximum.
    reference : str
        The label of the first method, from which `rows` and `to_frame` measure differences.
    provenance : Provenance
        The versions, backend, seed and input hashes of the run.
    input_record : InputRecord
        The description of the input.
    settings : dict
        This analysis's section of the spec, with its defaults resolved.

    See Also
    --------
    BiclusterComparisonResult : The result of a comparison of biclusterers.
    """

    def __repr__(self) -> str:
        return f"<ComparisonResult: {format_headline(self)}>"

    def summary(self) -> str:
        """Return a text table of the methods, with their differences from `reference`."""
        return format_summary(self)

    def create_charts(self) -> list[Chart]:
        """Return the charts of performance, differences, panel size, stability and time."""
        return create_charts(self)

    def write(self, directory: Path, stem: str) -> CompareAnalysis:
        """Write the tables "methods" and "differences", and the files of each panel."""
        records = self._write_files(directory, stem)
        return CompareAnalysis.model_validate(vars(self) | {"panels": records})

    @classmethod
    def read(cls, directory: Path, stem: str, record: CompareAnalysis) -> ComparisonResult:
        """Restore the comparison from `record` and the files of each panel."""
        panels = cls._read_method_results(PanelResult, directory, stem, record.panels)
        fields: dict[str, Any] = dict(record) | {"panels": panels}
        del fields["kind"]
        return cls(**fields)
