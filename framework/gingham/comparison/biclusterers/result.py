"""The result of a comparison of biclusterers."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gingham.biclusters.result import BiclusterResult
from gingham.charts.spec import Chart
from gingham.comparison.biclusterers.data import BiclusterComparisonData
from gingham.comparison.biclusterers.plots import create_charts
from gingham.comparison.biclusterers.record import BiclusterCompareAnalysis
from gingham.comparison.biclusterers.summary import format_headline, format_summary


class BiclusterComparisonResult(BiclusterComparisonData):
    """Several biclusterers, run on the same matrix.

    `gingham.compare` returns it. Each method has a label, which is its key if `methods` was a
    mapping, and otherwise its name, with repeats numbered as in "isa 2". `result[label]` is that
    method's `BiclusterResult`, iteration yields the labels in the order in which the methods were
    passed, and `len(result)` is the number of methods.

    Attributes
    ----------
    results : dict of str to BiclusterResult
        The result of each method by label, identical to that of a separate run. Each method is
        tested separately, and the p-values are not adjusted for the number of methods.
    measures : dict of str to BiclustererMeasures
        For each method: `coverage`, the fraction of the input's elements in any bicluster;
        `recovery` and `relevance`, the S1 scores against the ground truth, or None without one;
        `search_seconds`; and `test_seconds`, or None without a test. If there is a test, only
        significant biclusters count.
    matches : dict of str to dict of str to float
        `matches[a][b]` is `gingham.s1(result[a], result[b])`, which measures from 0 to 1 how well
        the biclusters of `a` are matched by those of `b`. It is not symmetric.
    truth : TruthRecord or None
        The `source` of the ground truth and its number of `biclusters`, or None without one.
    notes : list of str
        The automatic decisions of the run. A note that applies to only some methods names them.
    provenance : Provenance
        The versions, backend, seed and input hashes of the run.
    input_record : InputRecord
        The description of the input.
    settings : dict
        This analysis's section of the spec, with its defaults resolved.

    See Also
    --------
    ComparisonResult : The result of a comparison of selectors.
    """

    def __repr__(self) -> str:
        return f"<BiclusterComparisonResult: {format_headline(self)}>"

    def summary(self) -> str:
        """Return text tables of the methods' measures and of their agreement."""
        return format_summary(self)

    def create_charts(self) -> list[Chart]:
        """Return one bar chart per measure, and a heat map of `matches`."""
        return create_charts(self)

    def write(self, directory: Path, stem: str) -> BiclusterCompareAnalysis:
        """Write the tables "methods" and "matches", and the files of each method's result."""
        records = self._write_files(directory, stem)
        return BiclusterCompareAnalysis.model_validate(vars(self) | {"results": records})

    @classmethod
    def read(
        cls, directory: Path, stem: str, record: BiclusterCompareAnalysis
    ) -> BiclusterComparisonResult:
        """Restore the comparison from `record` and the files of each method's result."""
        results = cls._read_method_results(BiclusterResult, directory, stem, record.results)
        fields: dict[str, Any] = dict(record) | {"results": results}
        del fields["kind"]
        return cls(**fields)
