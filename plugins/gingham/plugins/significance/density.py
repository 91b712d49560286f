"""The density test of Freitas et al. (2011), section 3.

It is a one-sided z-test of a bicluster's fraction of extreme values against that of the matrix.
"""

import math
from collections.abc import Sequence
from typing import Literal, Self, cast

import numpy as np
from pydantic import Field

from gingham import Bicluster, GinghamError
from gingham.interfaces import Assessment, Context, Finding, Search, SignificanceTest
from gingham.plugins.biclusterers.isa.variants import FREITAS_2011


class Density(SignificanceTest):
    """The ISA paper's test of a bicluster's density of extreme values."""

    name = "density"
    summary = "The ISA paper's z-test for a dense bicluster. Biclusters in noise also pass it."
    citation = FREITAS_2011
    # The test is cheap on the host, so it must not force the search onto the CPU.
    accepts_missing = runs_on_gpu = True

    cutoff: float = Field(
        1,
        gt=0,
        description="The paper's lambda: a value is extreme beyond this many standard deviations "
        "from the mean.",
    )
    direction: Literal["high", "low", "both"] | None = Field(
        None,
        description="The tail that counts as extreme. Defaults to the method's column_direction.",
    )

    def settled(self, search: Search) -> Self:
        """Require a biclusterer, and default `direction` to its `column_direction`."""
        if search.method.kind != "biclusterer":
            raise GinghamError(f"{self.name} tests only biclusters; use the permutation test")
        method_direction = getattr(search.method, "column_direction", None)
        direction = self.direction or (
            method_direction if method_direction in ("high", "low") else "both"
        )
        return self.model_copy(update={"direction": direction})

    def assess(self, search: Search, findings: Sequence[Finding], context: Context) -> Assessment:
        """Compute a p-value per bicluster, without correcting for the search."""
        values, direction = search.matrix.values, self.settled(search).direction
        centered = values - np.nanmean(values, dtype=float)
        deviations = (
            abs(centered) if direction == "both" else centered * (direction == "high" or -1)
        )
        is_extreme = deviations > self.cutoff * np.nanstd(centered, ddof=1)
        is_observed = ~np.isnan(values)
        null_fraction = is_extreme.sum() / is_observed.sum()

        def compute_z_score(bicluster: Bicluster) -> float:
            block = np.ix_(bicluster.rows, bicluster.columns)
            if not 0 < null_fraction < 1 or not (observed_count := is_observed[block].sum()):
                return -math.inf
            return float(is_extreme[block].sum() / observed_count - null_fraction) / math.sqrt(
                null_fraction * (1 - null_fraction) / observed_count
            )

        z_scores = np.array([compute_z_score(cast(Bicluster, finding)) for finding in findings])
        return Assessment(
            p_values=np.array([math.erfc(z / math.sqrt(2)) / 2 for z in z_scores]),
            description="the fraction of extreme values in the full matrix",
            corrected=False,
            z_scores=z_scores,
        )
