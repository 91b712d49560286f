"""The ISA iteration, steps 1 to 10 of Freitas et al. (2011), vectorized over runs."""

from enum import IntEnum
from typing import NamedTuple

from gingham.backends import (
    ArrayNamespace,
    ColumnReducer,
    FloatArray,
    IndexSetBatch,
    IntArray,
    ThresholdRule,
    Weighting,
)

_HASH_MULTIPLIER = 0x2545F4914F6CDD1D  # odd, so multiplication modulo 2^64 is a bijection


class Outcome(IntEnum):
    """The reason why a run stopped. `CAPPED` means that it reached `max_iterations`."""

    FIXED_POINT = 0
    CYCLE = 1
    EMPTY = 2
    CAPPED = 3


class Stage(NamedTuple):
    """Half an iteration: summarize over the set on one axis, and threshold the other axis.

    Attributes
    ----------
    reducer : ColumnReducer
    weighting : Weighting
    sigma : float or None
        The paper's SD of the summary statistic for a set of size 1. None uses the empirical SD.
    thresholds : FloatArray of shape (run_count,)
        In SDs of the summary statistic.
    tails : IntArray of shape (run_count,)
        1 selects the upper tail, -1 the lower tail, and 0 both.
    """

    reducer: ColumnReducer
    weighting: Weighting
    sigma: float | None
    thresholds: FloatArray
    tails: IntArray

    def select_indices(
        self, xp: ArrayNamespace, source: IndexSetBatch, target: IndexSetBatch, runs: IntArray
    ) -> FloatArray:
        """Recompute the sets in `target` from the sets in `source`.

        Parameters
        ----------
        xp : ArrayNamespace
        source, target : IndexSetBatch
            Sets on opposite axes. `target` is modified in place.
        runs : IntArray of shape (active_count,)
            Indices of the runs to update.

        Returns
        -------
        FloatArray of shape (active_count,)
            The largest change of a weight in every run.
        """
        if self.sigma is None:
            scales = xp.full(len(runs), xp.nan, xp.float32)
        else:
            set_sizes = xp.maximum(source.sizes[runs], 1).astype(xp.float32)
            scales = self.sigma / xp.sqrt(set_sizes)
            if self.weighting != Weighting.UNIT:  # These reducers return sums, not means.
                scales *= source.l1_norms[runs]
        rule = ThresholdRule(self.thresholds[runs], self.tails[runs], scales, self.weighting)
        return self.reducer.reduce_and_threshold(source, target, runs, rule)


def iterate_runs(
    xp: ArrayNamespace,
    rows: IndexSetBatch,
    columns: IndexSetBatch,
    stages: tuple[Stage, Stage],
    tolerance: float,
    max_iterations: int,
) -> IntArray:
    """Alternate the two stages until every run converges, cycles or becomes empty.

    Parameters
    ----------
    xp : ArrayNamespace
    rows, columns : IndexSetBatch
        `rows` contains the initial sets. Both are overwritten with the final sets.
    stages : tuple of Stage
        The stage that selects columns, and the stage that selects rows.
    tolerance : float
        Maximum change of a column weight at a fixed point.
    max_iterations : int

    Returns
    -------
    IntArray of shape (run_count,)
        The `Outcome` of every run.
    """
    column_stage, row_stage = stages
    runs = xp.arange(len(rows.sizes))
    outcomes = xp.full(len(runs), int(Outcome.CAPPED), xp.int8)
    state_hashes = xp.zeros(len(runs), xp.uint64)
    past_transitions = xp.zeros((len(runs), 0), xp.uint64)

    for _ in range(max_iterations):
        old_column_hashes, old_state_hashes = columns.hashes[runs], state_hashes
        weight_changes = column_stage.select_indices(xp, rows, columns, runs)

        # The columns and their weights determine all later iterations.
        is_fixed = (columns.hashes[runs] == old_column_hashes) & (weight_changes <= tolerance)
        # The weights may still be converging when a state recurs once, so a cycle is defined as a
        # repeated transition between two different states.
        state_hashes = hash_states(xp, rows, columns, runs)
        transitions = old_state_hashes * xp.uint64(_HASH_MULTIPLIER) + state_hashes
        is_cycle = (state_hashes != old_state_hashes) & (
            past_transitions == transitions[:, None]
        ).any(axis=1)
        outcomes[runs] = xp.where(
            is_fixed,
            int(Outcome.FIXED_POINT),
            xp.where(is_cycle, int(Outcome.CYCLE), outcomes[runs]),
        )

        active_indices = xp.flatnonzero(~(is_fixed | is_cycle) & (columns.sizes[runs] > 0))
        if not len(active_indices):
            break
        runs, state_hashes = runs[active_indices], state_hashes[active_indices]
        past_transitions = xp.concatenate([past_transitions, transitions[:, None]], axis=1)[
            active_indices
        ]
        row_stage.select_indices(xp, columns, rows, runs)

    return xp.where((rows.sizes == 0) | (columns.sizes == 0), int(Outcome.EMPTY), outcomes)


def hash_states(
    xp: ArrayNamespace, rows: IndexSetBatch, columns: IndexSetBatch, runs: IntArray | slice
) -> IntArray:
    """Hash the row set and the column set of some runs.

    Parameters
    ----------
    xp : ArrayNamespace
    rows, columns : IndexSetBatch
    runs : IntArray of shape (run_count,), or slice

    Returns
    -------
    IntArray of shape (run_count,)
        uint64 hashes, which are equal for runs that have the same block.
    """
    return (rows.hashes[runs] ^ xp.uint64(_HASH_MULTIPLIER)) * xp.uint64(3) - columns.hashes[runs]
