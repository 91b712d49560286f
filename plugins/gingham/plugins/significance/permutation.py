"""The permutation test, which is the default for all analysis types.

It repeats the full search on replicates of a null model, and compares each finding with the maximum
score per replicate. The p-values are therefore corrected for the search.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StrictInt

from gingham import GinghamError
from gingham.interfaces import Assessment, Context, Finding, NullModel, Search, SignificanceTest
from gingham.registry import ByName

_TIE_TOLERANCE = 1e-5  # Relative. Scores are float32 sums, so closer scores count as equal.


class Permutation(SignificanceTest):
    """The permutation test, which repeats the full search on each null replicate."""

    name = "permutation"
    summary = "Compare each finding with the best score of the same search on randomized data."
    citation = "Besag J, Clifford P (1991). Sequential Monte Carlo p-values. Biometrika 78:301-304."
    accepts_sparse = accepts_missing = runs_on_gpu = True

    null_model: Annotated[NullModel, ByName(NullModel)] | None = Field(
        None,
        description="How the data is randomized. Defaults to within-rows for biclusters, "
        "fixed-margins for bands, and labels for selection.",
    )
    replicates: Annotated[StrictInt, Field(ge=1, le=10_000_000)] | None = Field(
        None,
        description="Number of randomized data sets to search. Defaults to 99 for biclusters and "
        "selection, 999 for bands, and fewer for very large sparse matrices.",
    )
    stop_early: bool = Field(
        True, description="Stop as soon as no finding can reach a p-value of alpha."
    )

    def settled(self, search: Search) -> Self:
        """Resolve `replicates` and `null_model`, and check that p <= `alpha` is attainable."""
        replicates = self.replicates or search.default_replicate_count
        if 1 / (1 + replicates) > self.alpha:
            raise GinghamError(
                f"{self.name}: {replicates} replicates cannot reach a p-value of {self.alpha:g}; "
                f"set replicates to at least {math.ceil(1 / self.alpha) - 1}, or increase alpha"
            )
        null_model = search.resolve_null_model(self.null_model)
        return self.model_copy(update={"replicates": replicates, "null_model": null_model})

    @property
    def searches(self) -> int:
        """The number of replicates, or 0 before the defaults are resolved."""
        return self.replicates or 0

    def assess(self, search: Search, findings: Sequence[Finding], context: Context) -> Assessment:
        """Compute each p-value as (1 + exceedance count) / (1 + replicate count)."""
        test = self.settled(search)
        assert test.null_model is not None
        scores = np.array([finding.score for finding in findings], float)
        eligible_scores = np.where(scores > search.chance_score, scores, -np.inf)
        null_scores = test._sample_null_scores(
            search, eligible_scores.max(initial=-np.inf), context
        )
        exceedance_counts = len(null_scores) - np.searchsorted(
            np.sort(null_scores), _subtract_tie_tolerance(eligible_scores)
        )
        has_stopped_early = len(null_scores) < test.searches
        noun_phrase = "data sets that keep" if len(null_scores) > 1 else "data set that keeps"
        return Assessment(
            p_values=(1 + exceedance_counts) / (1 + len(null_scores)),
            description=f"the same search on {len(null_scores)} random {noun_phrase} "
            f"{test.null_model.keeps()}"
            f"{' (stopped early: no finding could be significant)' if has_stopped_early else ''}",
            corrected=True,
            z_scores=_compute_z_scores(scores, null_scores),
            null_scores=null_scores,
            smallest_p=1 / (1 + test.searches),
        )

    def _sample_null_scores(
        self, search: Search, best_score: float, context: Context
    ) -> NDArray[np.float64]:
        """Return the maximum score per replicate, until `best_score` cannot be significant."""
        exceedance_count, threshold = 0, _subtract_tie_tolerance(np.array(best_score))

        def is_decided(null_score: float) -> bool:
            nonlocal exceedance_count
            exceedance_count += int(null_score >= threshold)
            return self.stop_early and (1 + exceedance_count) / (1 + self.searches) > self.alpha

        return search.null_scores(self.searches, context, self.null_model, until=is_decided)


def _subtract_tie_tolerance(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the lowest values that tie with `scores`."""
    return scores - _TIE_TOLERANCE * np.abs(np.nan_to_num(scores, posinf=0, neginf=0))


def _compute_z_scores(
    scores: NDArray[np.float64], null_scores: NDArray[np.float64]
) -> NDArray[np.float64] | None:
    """Standardize `scores` by the finite null scores, or return None if those do not vary."""
    finite_scores = null_scores[np.isfinite(null_scores)]
    if len(finite_scores) < 2 or np.ptp(finite_scores) == 0:
        return None
    return np.asarray((scores - finite_scores.mean()) / finite_scores.std(ddof=1))
