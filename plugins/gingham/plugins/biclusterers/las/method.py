"""The LAS biclusterer: its parameters, and the standardization of its input."""

from itertools import islice
from typing import Literal

from pydantic import Field

from gingham import Bicluster, Matrix
from gingham.backends import FloatArray
from gingham.biclusters import CHANCE_SCORE, merged, search_z_scores
from gingham.interfaces import Biclusterer, Context


class Las(Biclusterer):
    """Large average submatrices (LAS)."""

    name = "las"
    summary = "Submatrices whose average is unusually high or low for their size."
    citation = (
        "Shabalin AA, Weigman VJ, Perou CM, Nobel AB (2009). Finding large average submatrices in "
        "high dimensional data. Annals of Applied Statistics 3:985-1012."
    )
    accepts_missing = True
    runs_on_gpu = True
    thread_safe = True
    chance_score = CHANCE_SCORE

    direction: Literal["high", "low", "either"] = Field(
        "either", description="Report biclusters with a high average, a low average, or either."
    )
    starts: int = Field(
        100,
        ge=1,
        le=100_000,
        description="Number of random starts per round, each run for high and for low blocks.",
    )
    max_biclusters: int = Field(
        50,
        ge=1,
        le=10_000,
        description="Maximum number of blocks to subtract, counting both high and low blocks.",
    )
    standardize: Literal["background", "overall"] = Field(
        "background",
        description="background removes the location and scale of every row and column. overall "
        "removes only the global mean and standard deviation, for data that already fits the "
        "paper's model.",
    )
    max_overlap: float = Field(
        0.5,
        ge=0,
        lt=1,
        description="Drop a bicluster if more than this fraction of it overlaps higher-scoring "
        "biclusters.",
    )

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        """Extract submatrices from the z-scores, merge them, and filter them by `direction`."""
        from gingham.plugins.biclusterers.las.search import extract_submatrices

        z_scores = self._compute_z_scores(matrix, context)
        submatrices = extract_submatrices(z_scores, self.starts, context.rng(), context.backend)
        candidates = list(islice(submatrices, self.max_biclusters))
        if len(candidates) == self.max_biclusters:
            context.notes.append(
                f"The search stopped at {len(candidates)} block(s); raise max_biclusters for more."
            )
        # Both signs are always searched: an unsubtracted low block would bias its rows upward.
        return [
            bicluster
            for bicluster in merged(candidates, matrix, context, self.max_overlap)
            if self.direction in ("either", "high" if bicluster.details["average"] > 0 else "low")
        ]

    def _compute_z_scores(self, matrix: Matrix, context: Context) -> FloatArray:
        """Standardize `matrix`. A missing value becomes 0, which supports neither sign."""
        stack = matrix.to_device(context.backend).device_values[None]
        if self.standardize == "background":
            return search_z_scores(stack, context.backend)[0]
        z_scores = context.backend.compute_z_scores(stack.reshape(1, 1, -1), axis=2)
        return context.xp.nan_to_num(z_scores.reshape(matrix.shape))
