"""The Cheng-Church biclusterer, which finds and masks one bicluster at a time."""

from importlib import import_module
from itertools import islice
from typing import Literal, Self

from pydantic import Field

from gingham import Bicluster, Matrix
from gingham.biclusters import CHANCE_SCORE
from gingham.interfaces import Biclusterer, Context


class ChengChurch(Biclusterer):
    """The search for delta-biclusters, whose mean squared residue is at most `delta`."""

    name = "cheng-church"
    summary = "Blocks that are a row effect plus a column effect, with a small residue."
    citation = (
        "Cheng Y, Church GM (2000). Biclustering of expression data. Proceedings of the Eighth "
        "International Conference on Intelligent Systems for Molecular Biology, 93-103."
    )
    accepts_missing = True
    thread_safe = True
    chance_score = CHANCE_SCORE

    delta: float | None = Field(
        None,
        gt=0,
        description="Maximum mean squared residue of a bicluster, in the data's units squared. "
        "The default is a quarter of the background's typical variance.",
    )
    alpha: float = Field(
        1.2,
        ge=1,
        description="Multiple node deletion removes the rows and columns whose mean squared "
        "residue exceeds alpha times the block's.",
    )
    biclusters: int = Field(20, ge=1, le=10_000, description="Maximum number of biclusters.")
    starts: int = Field(
        50,
        ge=0,
        le=100_000,
        description="Number of small coherent seed blocks. 0 selects the paper's search, which "
        "starts from the full matrix and has no refinement step.",
    )
    mask: Literal["cells", "rows"] = Field(
        "cells",
        description="What to mask after finding a bicluster: its elements (cells), or its entire "
        "rows (rows), so that no two biclusters share a row.",
    )

    def settled(self, matrix: Matrix) -> Self:
        """Import the kernels, so that threads do not race to import them."""
        import_module(f"{__package__}.search")
        return self

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        """Search from seed blocks, or from the full matrix if `starts` is 0."""
        from gingham.plugins.biclusterers.cheng_church.search import DeltaBiclusterSearch

        search = DeltaBiclusterSearch(
            matrix.values, self.delta, self.alpha, self.mask == "rows", context.rng()
        )
        context.details["delta"] = self.delta or search.delta * search.unit**2
        candidates = (
            search.search_seeds(self.starts) if self.starts else search.search_full_matrix()
        )
        if not (biclusters := list(islice(candidates, self.biclusters))):
            context.notes.append(
                f"No block is additive to within delta={context.details['delta']:.3g}. For "
                "blocks that are as noisy as the background, raise delta or use las."
            )
        return biclusters
