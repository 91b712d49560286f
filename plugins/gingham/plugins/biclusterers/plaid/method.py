"""The plaid biclusterer, which adds one layer at a time while layers score above chance."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from gingham import Bicluster, Matrix
from gingham.backends import FloatArray
from gingham.biclusters import CHANCE_SCORE, BlockScorer, merge_overlapping
from gingham.interfaces import Biclusterer, Context
from gingham.plugins.biclusterers.plaid.model import Layer, PlaidModel
from gingham.plugins.biclusterers.plaid.search import (
    generate_starts,
    prune_layer,
    run_binary_least_squares,
)

_MAX_ATTEMPTS_PER_LAYER = 5


class Plaid(Biclusterer):
    """The plaid model, fitted by binary least squares."""

    name = "plaid"
    summary = "A sum of layers, each a mean plus row and column effects, over a background."
    citation = (
        "Lazzeroni L, Owen A (2002). Plaid models for gene expression data. Statistica Sinica "
        "12:61-86. Turner H, Bailey T, Krzanowski W (2005). Improved biclustering of microarray "
        "data demonstrated through systematic performance tests. Computational Statistics & Data "
        "Analysis 48:235-254."
    )
    accepts_missing = True
    thread_safe = True
    chance_score = CHANCE_SCORE

    max_layers: int = Field(
        20, ge=1, le=1000, description="Maximum number of layers, excluding the background."
    )
    row_release: float = Field(
        0.5,
        ge=0,
        lt=1,
        description="Fraction of a row's mean square that a layer must explain to keep the row.",
    )
    column_release: float = Field(
        0.5, ge=0, lt=1, description="The same as row_release, for columns."
    )
    starts: int = Field(
        16,
        ge=2,
        le=1000,
        description="Number of starts per layer, which alternate between positive and negative.",
    )
    iterations: int = Field(
        10, ge=0, le=1000, description="Maximum number of updates of a layer's rows and columns."
    )
    back_fits: int = Field(
        2, ge=0, le=1000, description="Number of backfitting rounds after adding a layer."
    )
    revisits: int = Field(
        2,
        ge=0,
        le=1000,
        description="Maximum number of rounds of reselecting a layer's rows and columns, after its "
        "backfitting and again once all layers are known. The papers use 0.",
    )
    shuffles: int = Field(
        0,
        ge=0,
        le=1000,
        description="Number of permutations of the residuals whose layers a new layer must exceed "
        "in sum of squares. This is the papers' stopping rule; the run's significance test makes "
        "it unnecessary.",
    )
    max_overlap: float | None = Field(
        0.5,
        ge=0,
        le=1,
        description="Drop a bicluster if more than this fraction of it overlaps higher-scoring "
        "biclusters. null (None in Python) keeps all layers.",
    )

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        """Fit layers to the residuals in sequence, backfitting after every new layer."""
        scorer = BlockScorer(matrix.values[None], context.backend)
        model, rng = PlaidModel(matrix.values), context.rng()
        while len(model.layers) < self.max_layers:
            candidates = self._generate_layers(model.residuals, rng)
            layer = next(
                (candidate for candidate in candidates if _score_layer(candidate, scorer) > 0), None
            )
            if layer is None or self._is_rejected_by_shuffles(layer, model.residuals, rng):
                break
            model.add_layer(layer)
            model.backfit_layers(self.back_fits)
            self._revisit_layers(model, [len(model.layers) - 1])
        self._revisit_layers(model, range(len(model.layers)))
        biclusters = [_create_bicluster(model, index, scorer) for index in range(len(model.layers))]
        if self.max_overlap is None:
            return biclusters
        return merge_overlapping(biclusters, self.max_overlap, scorer)

    def _generate_layers(self, residuals: FloatArray, rng: np.random.Generator) -> Iterator[Layer]:
        """Yield the layers that pruning does not empty, from the strongest start first."""
        for rows, columns in islice(
            generate_starts(residuals, self.starts, rng), _MAX_ATTEMPTS_PER_LAYER
        ):
            if layer := self._search_layer(residuals, rows, columns):
                yield layer

    def _search_layer(
        self, residuals: FloatArray, rows: NDArray[np.intp], columns: NDArray[np.intp]
    ) -> Layer | None:
        rows, columns = run_binary_least_squares(residuals, rows, columns, self.iterations)
        return prune_layer(residuals, rows, columns, self.row_release, self.column_release)

    def _is_rejected_by_shuffles(
        self, layer: Layer, residuals: FloatArray, rng: np.random.Generator
    ) -> bool:
        for _ in range(self.shuffles):
            shuffled = rng.permutation(residuals.ravel()).reshape(residuals.shape)
            null_layer = next(self._generate_layers(shuffled, rng), None)
            if null_layer and null_layer.sum_of_squares >= layer.sum_of_squares:
                return True
        return False

    def _revisit_layers(self, model: PlaidModel, layer_indices: Sequence[int]) -> None:
        """Reselect the rows and columns of some layers.

        When a layer was first selected, the background had absorbed some of its effect, and the
        residuals still contained the later layers that overlap it.
        """
        for _ in range(self.revisits):
            if not sum(model.reselect_layer(index, self._search_layer) for index in layer_indices):
                break
            model.backfit_layers(min(self.back_fits, 1))


def _score_layer(layer: Layer, scorer: BlockScorer) -> float:
    return float(scorer.score_biclusters([Bicluster(layer.rows, layer.columns)])[0])


def _create_bicluster(model: PlaidModel, layer_index: int, scorer: BlockScorer) -> Bicluster:
    layer = model.layers[layer_index]
    details = {
        "layer": layer_index + 1,
        "mean": float(layer.profile.mean()) * model.unit,
        "sum_of_squares": layer.sum_of_squares * model.unit**2,
    }
    return Bicluster(layer.rows, layer.columns, _score_layer(layer, scorer), details=details)
