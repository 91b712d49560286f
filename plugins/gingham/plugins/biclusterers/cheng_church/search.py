"""The outer loop of the Cheng-Church search: delete nodes, add nodes, and mask the result."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from gingham import Bicluster
from gingham.backends import FloatArray
from gingham.plugins.biclusterers.cheng_church.coherence import CoherenceModel
from gingham.plugins.biclusterers.cheng_church.nodes import (
    Block,
    add_nodes,
    compute_mean_squared_residues,
    delete_nodes,
)
from gingham.plugins.biclusterers.cheng_church.seeds import generate_seeds

_DEFAULT_DELTA = 0.25  # relative to the background variance
_DELTA_RANGE = 1e-10, 1e20  # A smaller delta is rounding error, and a larger one is no constraint.
_MAX_SEED_DELTA = 0.5  # With a wider window, the background would also form peaks.
_SEED_WINDOW_FACTOR = 2.0  # the range of a seed's column differences, in square roots of delta


class DeltaBiclusterSearch:
    """The state of one search of one matrix.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        As in the paper, node deletion and addition treat missing values as uniform random numbers.
    delta : float or None
        Maximum mean squared residue, in the units of `values` squared. None selects the default.
    alpha : float
        The threshold of multiple node deletion.
    mask_rows : bool
        Whether to mask a bicluster's entire rows instead of its elements.
    rng : np.random.Generator

    Attributes
    ----------
    unit : float
        The typical SD of the background, by which the search divides `values`.
    delta : float
        In multiples of `unit` squared.
    """

    def __init__(
        self,
        values: FloatArray,
        delta: float | None,
        alpha: float,
        mask_rows: bool,
        rng: np.random.Generator,
    ) -> None:
        self._model = CoherenceModel(values)
        self.unit = self._model.unit
        scaled_delta = _DEFAULT_DELTA if delta is None else delta / self.unit**2
        self.delta = float(np.clip(scaled_delta, *_DELTA_RANGE))
        self._alpha, self._mask_rows, self._rng = alpha, mask_rows, rng
        scaled = self._model.values
        self._value_range = np.nanmin(scaled), np.nanmax(scaled)
        self._imputed = scaled.copy()
        self._imputed[np.isnan(scaled)] = rng.uniform(*self._value_range, np.isnan(scaled).sum())
        self._masked = self._imputed.copy()
        self._seed_values = np.where(self._model.is_frequent, np.nan, scaled)
        self._unmasked_rows = np.arange(len(scaled))

    def search_full_matrix(self) -> Iterator[Bicluster]:
        """Yield the biclusters of Algorithm 4, which always starts from the masked matrix."""
        while len(self._unmasked_rows) >= 2:
            block = self._find_delta_bicluster(
                (self._unmasked_rows, np.arange(self._masked.shape[1]))
            )
            if min(map(len, block)) < 2:
                return
            yield self._mask_bicluster(block)

    def search_seeds(self, seed_count: int) -> Iterator[Bicluster]:
        """Yield a bicluster for every seed that scores above chance, of at most `seed_count`."""
        window_width = _SEED_WINDOW_FACTOR * min(self.delta, _MAX_SEED_DELTA) ** 0.5
        for seed in islice(generate_seeds(self._seed_values, window_width, self._rng), seed_count):
            if refined_seed := self._refine_block(seed):
                block = (
                    self._refine_block(self._find_delta_bicluster(self._expand_seed(seed)))
                    or refined_seed
                )
                yield self._mask_bicluster(block)
                self._model.exclude_block(block)

    def _expand_seed(self, seed: Block) -> Block:
        """Extend `seed` over the shorter axis, so that node deletion selects among all of it."""
        row_count, column_count = self._masked.shape
        return (
            (seed[0], np.arange(column_count))
            if row_count >= column_count
            else (self._unmasked_rows, seed[1])
        )

    def _refine_block(self, block: Block) -> Block | None:
        """Return the local maximum of the score near `block`, or None if it is not above chance."""
        rows, columns = self._model.refine_block(block, self.delta)
        block = np.intersect1d(rows, self._unmasked_rows, assume_unique=True), columns
        return self._enforce_delta(block) if self._model.score_block(block) > 0 else None

    def _find_delta_bicluster(self, start: Block) -> Block:
        """Delete nodes by masked values and add by unmasked ones, so biclusters can overlap."""
        rows, columns = delete_nodes(self._masked, start, self.delta, self._alpha)
        if not self._mask_rows:
            return add_nodes(self._imputed, (rows, columns))
        local_rows = np.searchsorted(self._unmasked_rows, rows)
        rows, columns = add_nodes(self._imputed[self._unmasked_rows], (local_rows, columns))
        return self._unmasked_rows[rows], columns

    def _enforce_delta(self, block: Block) -> Block:
        all_nodes = np.arange(len(block[0])), np.arange(len(block[1]))
        rows, columns = delete_nodes(
            self._model.impute_block(block), all_nodes, self.delta, self._alpha
        )
        return block[0][rows], block[1][columns]

    def _mask_bicluster(self, block: Block) -> Bicluster:
        """Mask `block` for later searches, and return it with its score and residue."""
        rows, columns = block
        if self._mask_rows:
            self._unmasked_rows = np.setdiff1d(self._unmasked_rows, rows, assume_unique=True)
            self._seed_values[rows] = np.nan
        else:
            index = np.ix_(rows, columns)
            self._masked[index] = self._rng.uniform(*self._value_range, (len(rows), len(columns)))
            self._seed_values[index] = np.nan
        residue = (
            float(compute_mean_squared_residues(self._model.impute_block(block)).mean())
            * self.unit**2
        )
        return Bicluster(
            rows, columns, self._model.score_block(block), details={"residue": residue}
        )
