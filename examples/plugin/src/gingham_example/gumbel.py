from collections.abc import Sequence

import numpy as np
from pydantic import Field

from gingham.interfaces import Assessment, Context, Finding, Search, SignificanceTest


class GumbelTail(SignificanceTest):
    name = "gumbel-tail"
    summary = "A permutation test that extrapolates beyond the best replicate with a Gumbel tail."
    accepts_sparse = accepts_missing = runs_on_gpu = True

    replicates: int = Field(default=39, ge=19, description="Number of random data sets to search.")

    def assess(self, search: Search, findings: Sequence[Finding], context: Context) -> Assessment:
        null_scores = search.null_scores(self.replicates, context)
        scores = np.array([finding.score for finding in findings])
        is_as_extreme = (null_scores > scores[:, None]) | np.isclose(null_scores, scores[:, None])
        p_values = (1 + is_as_extreme.sum(axis=1)) / (1 + len(null_scores))
        if len(np.unique(finite_scores := null_scores[np.isfinite(null_scores)])) > 1:
            # Each null score is a maximum over many candidates, so it is approximately Gumbel.
            scale = finite_scores.std(ddof=1) * np.sqrt(6) / np.pi
            p_values *= np.exp(-np.maximum(scores - finite_scores.max(), 0) / scale)
        description = f"the same search on {len(null_scores)} random data sets, with a Gumbel tail"
        return Assessment(p_values, description, corrected=True, null_scores=null_scores)
