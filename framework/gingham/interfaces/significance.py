"""The interface of significance tests."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self, final

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from gingham.data.device import to_numpy
from gingham.errors import PluginError, format_value
from gingham.interfaces.method import Method
from gingham.interfaces.search import Search
from gingham.tasks.context import Context


class Finding(Protocol):
    """A result of a search that a test assesses: a bicluster, a band or a panel."""

    @property
    def score(self) -> float:
        """The test statistic, where higher is better."""


@dataclass(frozen=True)
class Assessment:
    """The result of a significance test.

    Arrays may be passed as lists or device arrays, and are converted to float64 host arrays.

    Attributes
    ----------
    p_values : FloatArray of shape (finding_count,)
        The p-value of each finding.
    description : str
        A description of what the findings were compared with.
    corrected : bool
        Whether the p-values account for the search that selected the findings.
    z_scores : FloatArray of shape (finding_count,) or None, default=None
        The z-score of each finding under the null distribution.
    null_scores : FloatArray of shape (replicate_count,) or None, default=None
        The sampled null distribution.
    smallest_p : float or None, default=None
        The smallest p-value that the test can attain.
    statistic : str, default="score"
        The name of the statistic in `null_scores`.
    verdicts : dict of str to bool, optional
        For each additional decision rule of the test, whether the finding is significant.
    limits : dict of str to float, optional
        The critical value of the statistic for each of those rules.
    """

    p_values: NDArray[np.float64]
    description: str
    corrected: bool
    z_scores: NDArray[np.float64] | None = None
    null_scores: NDArray[np.float64] | None = None
    smallest_p: float | None = None
    statistic: str = "score"
    verdicts: dict[str, bool] = field(default_factory=dict)
    limits: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("p_values", "z_scores", "null_scores"):
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, to_numpy(values).astype(float))


class SignificanceTest(Method):
    """A significance test, which computes a p-value for each finding of a search.

    A subclass implements `assess`. List it in the hook `gingham_tests`.

    Parameters
    ----------
    alpha : float, default=0.05
        The significance level. A finding is significant if its p-value is at most `alpha`.
    """

    kind = "test"
    default_name = "permutation"

    alpha: float = Field(
        default=0.05,
        gt=0,
        lt=1,
        description="Significance level. A finding is significant if p <= alpha.",
    )

    @property
    def searches(self) -> int:
        """The number of times that the test repeats the search, after `settled`.

        The framework uses it to estimate the size of the job and to select a backend.
        """
        return 0

    def settled(self, search: Search) -> Self:
        """Resolve the parameters that depend on the search, before anything is computed.

        Parameters
        ----------
        search : Search
            The search whose findings will be assessed.

        Returns
        -------
        Self
            The test to run: `self`, or a copy with updated parameters.

        Raises
        ------
        GinghamError
            If the test does not apply to this kind of search.
        """
        return self

    @abstractmethod
    def assess(self, search: Search, findings: Sequence[Finding], context: Context) -> Assessment:
        """Compute the p-value of each finding.

        Parameters
        ----------
        search : Search
            The search that produced the findings. `search.null_scores` repeats it on null
            replicates.
        findings : sequence of Finding
            The findings, whose row and column indices refer to `search.matrix`.
        context : Context
            The backend, the random number generator and the result's notes.

        Returns
        -------
        Assessment
            One p-value per finding, in the order of `findings`.
        """

    @final
    def assess_and_validate(
        self, search: Search, findings: Sequence[Finding], context: Context
    ) -> Assessment:
        """Call `assess`, validate its result, and apply `search.chance_score`.

        The framework calls this method, and a plugin must not override it.

        Parameters
        ----------
        search, findings, context
            As in `assess`.

        Returns
        -------
        Assessment
            The result of `assess`. If it is `corrected`, findings that do not score above
            `search.chance_score` have a p-value of 1.

        Raises
        ------
        PluginError
            If `assess` returns another type, a wrong shape or a p-value outside [0, 1].
        """
        result: object = self.assess(search, findings, context)
        if not isinstance(result, Assessment):
            raise PluginError(f"{self.name} returned {format_value(result)}; return an Assessment")
        p_values, z_scores, shape = result.p_values, result.z_scores, (len(findings),)
        if np.shape(p_values) != shape or not ((p_values >= 0) & (p_values <= 1)).all():
            raise PluginError(
                f"{self.name} returned the p-values {format_value(p_values)}; return one value "
                f"from 0 to 1 for each of the {len(findings)} finding(s)"
            )
        if z_scores is not None and z_scores.shape != shape:
            raise PluginError(
                f"{self.name} returned {z_scores.size} z-scores; return one per finding"
            )
        is_below_threshold = [
            result.corrected and finding.score <= search.chance_score for finding in findings
        ]
        return replace(result, p_values=np.where(is_below_threshold, 1.0, p_values))
