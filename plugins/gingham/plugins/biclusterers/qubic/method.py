"""The QUBIC biclusterer: discretize, select seed edges, grow them, and merge the blocks."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, StrictInt

from gingham import Bicluster, Matrix
from gingham.biclusters import CHANCE_SCORE, merged
from gingham.interfaces import Biclusterer, Context
from gingham.plugins.biclusterers.qubic.levels import discretize_rows

if TYPE_CHECKING:
    from gingham.plugins.biclusterers.qubic.graph import PatternBlock, RowGraph

Fraction = Annotated[float, Field(gt=0, le=1)]
Fractions = Annotated[tuple[Fraction, ...], Field(min_length=1, max_length=100)]


class Qubic(Biclusterer):
    """Qualitative biclustering (QUBIC)."""

    name = "qubic"
    summary = "Rows with the same, or the opposite, up and down pattern over a set of columns."
    citation = (
        "Li G, Ma Q, Tang H, Paterson AH, Xu Y (2009). QUBIC: a qualitative biclustering "
        "algorithm for analyses of gene expression data. Nucleic Acids Research 37:e101."
    )
    accepts_missing = thread_safe = True
    chance_score = CHANCE_SCORE

    quantile: float = Field(
        0.1,
        gt=0,
        lt=0.5,
        description="Fraction of a row's values that count as regulated in its shorter tail. "
        "The paper's q is 0.06.",
    )
    ranks: StrictInt = Field(
        1, ge=1, le=100, description="Number of up levels, and of down levels: the paper's r."
    )
    consistency: Fraction | Fractions = Field(
        (0.95, 0.8, 0.65, 0.5),
        description="Fraction of a block's row or column that must match its pattern: a number, "
        "or a list from which every block uses the top-scoring value. The paper's c is 0.95.",
    )
    opposite: bool = Field(True, description="Add the rows that match the negated pattern.")
    center: bool = Field(
        True, description="Subtract the column medians first, which the paper does not do."
    )
    seeds: StrictInt = Field(
        200, ge=1, le=100_000, description="Maximum number of seed edges to grow."
    )
    max_overlap: float | None = Field(
        0.5,
        ge=0,
        lt=1,
        description="Drop a bicluster if more than this fraction of it overlaps higher-scoring "
        "biclusters. null (None in Python) drops only exact duplicates.",
    )

    def settled(self, matrix: Matrix) -> Self:
        """Import the kernels, so that threads do not race to import them."""
        import_module(f"{__package__}.graph")
        return self

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        """Grow blocks in the graph of discretized rows, and merge the distinct blocks."""
        from gingham.plugins.biclusterers.qubic.graph import RowGraph

        levels = discretize_rows(matrix.values, self.quantile, self.ranks, self.center)
        graph = RowGraph(levels, self.ranks)
        candidates = (block.to_bicluster() for block in self._grow_seeds(graph))
        distinct_biclusters = {
            (bicluster.rows.tobytes(), bicluster.columns.tobytes()): bicluster
            for bicluster in candidates
            if min(bicluster.shape) > 1
        }
        if self.max_overlap is None:
            return list(distinct_biclusters.values())
        return merged(distinct_biclusters.values(), matrix, context, self.max_overlap)

    def _grow_seeds(self, graph: RowGraph) -> Iterator[PatternBlock]:
        """Yield one or two blocks per seed, which is an edge that earlier blocks do not cover."""
        consistencies = np.ravel(self.consistency).tolist()
        seeds = (edge for edge in graph.list_seed_edges() if not graph.is_edge_covered(*edge))
        for seed in islice(seeds, self.seeds):
            core = graph.grow_core(*seed)
            expansions = [
                graph.expand_core(core, consistency, self.opposite) for consistency in consistencies
            ]
            expansions.sort(key=lambda expansion: -expansion.score)
            # The best expansion may have drifted to a larger block nearby, so also keep the best
            # one that still has the core's columns.
            best_block = expansions[0]
            core_preserving_block = next(
                (expansion for expansion in expansions if expansion.has_all_columns(core)), None
            )
            for block in (
                [best_block]
                if core_preserving_block is None or core_preserving_block is best_block
                else [best_block, core_preserving_block]
            ):
                if block.score > 0:  # Otherwise chance blocks would soon cover every row.
                    graph.mark_covered_elements(block)
                yield block
