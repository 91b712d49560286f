"""The coherence score: the log-likelihood ratio of an additive block against the background.

    score = log(density as row effect + column effect + normal residue / density as background)
            - log(number of blocks of that shape)

The effects are integrated out, so only the residue's degrees of freedom count. A small residue is
no evidence where the background variance is also small, or where the values are frequently tied.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gingham.backends import FloatArray, IntArray
from gingham.biclusters import log_choices
from gingham.plugins.biclusterers.cheng_church.kernels import accumulate_deviations
from gingham.plugins.biclusterers.cheng_church.nodes import Block
from gingham.plugins.biclusterers.cheng_church.surprisal import Surprisal

_MIN_VARIANCE = 1e-6  # relative to the typical background variance; less is rounding error
_MAX_REFINEMENT_ROUNDS = 8
# Refinement stops if this many more rounds with the last gain would leave the score negative.
_LOOKAHEAD_ROUNDS = 4


class _AxisFit(NamedTuple):
    """The fit of every node of one axis, with the block's effects on the other axis fixed."""

    observed_counts: NDArray[np.float64]
    effects: FloatArray
    residue_squares: NDArray[np.float64]  # sums of squared residues
    log_ratios: FloatArray  # log-likelihood ratios against the background


class CoherenceModel:
    """Scoring and refinement of additive blocks in one matrix.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        NaN marks a missing value.

    Attributes
    ----------
    unit : float
        The typical SD of the background.
    values : FloatArray of shape (row_count, column_count)
        The input, centered by row and divided by `unit`.
    is_frequent : BoolArray of shape (row_count, column_count)
        Marks the values that are tied too often to be evidence.
    """

    def __init__(self, values: FloatArray) -> None:
        channels = np.empty((3, *values.shape), np.float32)  # value, surprisal, maximum evidence
        self.unit, channels[1], channels[2] = Surprisal.from_values(values)
        channels[0] = (values - np.nanmean(values, axis=1, keepdims=True, dtype=float)) / self.unit
        self.values: FloatArray = channels[0]
        self.is_frequent = channels[2] <= 0
        # Entry `axis` has that axis last, so that the kernel's inner loop is contiguous.
        self._channels_by_axis = np.ascontiguousarray(channels.swapaxes(1, 2)), channels

    def score_block(self, block: Block) -> float:
        """Return the coherence score, or -inf for fewer than two rows or columns."""
        if min(map(len, block)) < 2:
            return -np.inf
        _, column_effects, variance = self._fit_effects(block)
        fit = self._fit_axis(0, block[1], column_effects, variance)
        return self._combine_log_ratios(fit.log_ratios, 0, block)

    def refine_block(self, block: Block, delta: float) -> Block:
        """Alternately select the rows and the columns that raise the score.

        Parameters
        ----------
        block : Block
        delta : float
            Upper limit on the residue variance that the selection assumes, in `unit` squared.

        Returns
        -------
        Block
        """
        nodes, score = list(block), -np.inf
        for _ in range(_MAX_REFINEMENT_ROUNDS):
            previous_nodes, previous_score = list(nodes), score
            *effects, variance = self._fit_effects((nodes[0], nodes[1]))
            for axis in np.argsort([len(indices) for indices in block]):
                fit = self._fit_axis(axis, nodes[1 - axis], effects[1 - axis], min(variance, delta))
                prior_odds = max(len(fit.log_ratios) / max(len(nodes[axis]), 1) - 1, 1)
                nodes[axis] = np.flatnonzero(fit.log_ratios > log(prior_odds))
                effects[axis] = fit.effects[nodes[axis]]
            if min(map(len, nodes)) < 2 or all(map(np.array_equal, previous_nodes, nodes)):
                break
            score = self._combine_log_ratios(fit.log_ratios, axis, nodes)
            if score + _LOOKAHEAD_ROUNDS * max(score - previous_score, 0) < 0:
                break
        return nodes[0], nodes[1]

    def exclude_block(self, block: Block) -> None:
        """Stop the elements of `block` from counting as evidence for later blocks."""
        self._channels_by_axis[0][2][np.ix_(*block[::-1])] = 0
        self._channels_by_axis[1][2][np.ix_(*block)] = 0

    def impute_block(self, block: Block) -> FloatArray:
        """Return the submatrix of `block`, with missing values replaced by the additive fit."""
        row_effects, column_effects, _ = self._fit_effects(block)
        submatrix = self.values[np.ix_(*block)]
        return np.where(np.isnan(submatrix), np.add.outer(row_effects, column_effects), submatrix)

    def _combine_log_ratios(
        self, log_ratios: FloatArray, axis: int, block: Sequence[IntArray]
    ) -> float:
        """Compute the score of `block` from the log-likelihood ratios of the nodes of `axis`."""
        node_count, cross_count = len(block[axis]), len(block[1 - axis])
        # Fitting the other axis's effects costs one node's evidence, plus a BIC penalty per effect.
        evidence = (
            log_ratios[block[axis]].sum() * (1 - 1 / node_count) - cross_count * log(node_count) / 2
        )
        return float(evidence - log_choices(self.values.shape, list(map(len, block))).sum())

    def _fit_effects(self, block: Block) -> tuple[FloatArray, FloatArray, float]:
        """Return row effects, column effects and residue variance, by alternating least squares."""
        rows, columns = block
        row_effects = np.zeros(len(rows), np.float32)
        for _ in range(4):
            column_effects = self._fit_axis(1, rows, row_effects, 1).effects[columns]
            fit = self._fit_axis(0, columns, column_effects, 1)
            row_effects, observed_count = fit.effects[rows], fit.observed_counts[rows].sum()
            if observed_count == len(rows) * len(columns):
                break
        degrees_of_freedom = max(observed_count - len(rows) - len(columns) + 1, 1)
        variance: float = fit.residue_squares[rows].sum() / degrees_of_freedom
        return row_effects, column_effects, max(variance, _MIN_VARIANCE)

    def _fit_axis(
        self, axis: int, cross_nodes: IntArray, cross_effects: FloatArray, variance: float
    ) -> _AxisFit:
        variance = max(variance, _MIN_VARIANCE)
        totals = np.zeros((4, self.values.shape[axis]))
        accumulate_deviations(
            self._channels_by_axis[axis], cross_nodes, cross_effects, log(variance) / 2, totals
        )
        observed_counts, sums, square_sums, evidence = totals
        counts = np.maximum(observed_counts, 1)
        residue_sum_of_squares = np.maximum(square_sums - sums**2 / counts, 0)
        log_ratios = (
            evidence * (1 - 1 / counts)
            - residue_sum_of_squares / (2 * variance)
            - np.log(counts) / 2
        )
        return _AxisFit(
            observed_counts, (sums / counts).astype(np.float32), residue_sum_of_squares, log_ratios
        )
