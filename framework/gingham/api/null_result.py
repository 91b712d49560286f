"""The result of a permutation test of a user's statistic."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gingham.api.null_search import StatisticSearch
from gingham.charts.null_distribution import create_null_chart
from gingham.data.matrix import Matrix
from gingham.interfaces import Context, SignificanceTest
from gingham.report import model
from gingham.report.model import Section
from gingham.report.significance import create_verdict
from gingham.results.records import TestRecord
from gingham.results.significance import list_test_caveats

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class NullTestResult:
    """The outcome of `gingham.null_test`.

    Attributes
    ----------
    statistic : float
        The statistic of the observed data.
    p_value : float
    z_score : float or None
        The distance of `statistic` from the mean of `null_values`, in their standard deviations.
    null_values : ndarray of shape (replicates,)
        The statistic of each random matrix.
    test : TestRecord
        The description and settings of the test.
    """

    statistic: float
    p_value: float
    z_score: float | None
    null_values: NDArray[np.float64]
    test: TestRecord

    def __repr__(self) -> str:
        reference = f"{len(self.null_values)} random matrices"
        return f"<NullTestResult: {self.statistic:.6g} against {reference}, p = {self.p_value:.3g}>"

    def plot(self) -> "Figure":
        """Draw the null distribution, with the observed statistic."""
        from gingham.charts.figures import create_figure

        return create_figure([create_null_chart(self.test, self.statistic)])

    def _repr_html_(self) -> str:
        from gingham.report.rendering import render_notebook

        section = Section(
            headline=f"The statistic is {self.statistic:.6g}",
            paragraphs=[],
            verdict=create_verdict(
                self.test, self.p_value, list_test_caveats(self.test, "patterns")
            ),
            notes=[],
            figures=[model.Figure.from_chart(create_null_chart(self.test, self.statistic))],
            tables=[],
            method_sentences=[],
        )
        return render_notebook({"": section})


@dataclass(frozen=True, repr=False)
class _Finding:
    score: float


def assess_statistic(
    search: StatisticSearch, matrix: Matrix, test: SignificanceTest, context: Context
) -> NullTestResult:
    """Test the statistic of `matrix`, and undo the negation that `alternative="less"` applies."""
    score = search.method.compute_score(matrix.values)
    sign = -1 if search.method.alternative == "less" else 1
    assessment = test.assess(search, [_Finding(score)], context)
    assert assessment.null_scores is not None
    null_values = sign * assessment.null_scores
    record = TestRecord.from_assessment(test, assessment).model_copy(
        update={"null_scores": null_values.tolist(), "statistic": "statistic"}
    )
    z_score = None if assessment.z_scores is None else sign * float(assessment.z_scores[0])
    return NullTestResult(sign * score, float(assessment.p_values[0]), z_score, null_values, record)
