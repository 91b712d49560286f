"""Reduction of the final states of ISA runs to distinct biclusters."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gingham import Bicluster
from gingham.backends import Backend, BoolArray, FloatArray, IndexSetBatch, IntArray
from gingham.plugins.biclusterers.isa.iteration import Outcome, hash_states
from gingham.plugins.biclusterers.isa.runs import RunPlan


class FinalStates(NamedTuple):
    """The final states of a batch of runs.

    Attributes
    ----------
    run_indices : IntArray of shape (run_count,)
        Indices into the `RunPlan`.
    matrix_indices : IntArray of shape (run_count,)
        Indices into the stack of matrices.
    scores : FloatArray of shape (run_count,)
    outcomes : IntArray of shape (run_count,)
        `Outcome` codes, on the device.
    rows, columns : IndexSetBatch
        On the device.
    """

    run_indices: IntArray
    matrix_indices: IntArray
    scores: FloatArray
    outcomes: IntArray
    rows: IndexSetBatch
    columns: IndexSetBatch


class _Block(NamedTuple):
    state_hash: int
    run_index: int
    score: float
    outcome: int
    rows: tuple[NDArray[np.intp], FloatArray]  # indices and weights
    columns: tuple[NDArray[np.intp], FloatArray]


def extract_distinct_blocks(
    states: FinalStates, backend: Backend, max_chance_blocks: int | None
) -> tuple[IntArray, list[_Block]]:
    """Copy the distinct blocks of a batch of runs to the host.

    Parameters
    ----------
    states : FinalStates
    backend : Backend
    max_chance_blocks : int or None
        Maximum number of blocks with a score of 0 or less to keep. None keeps all.

    Returns
    -------
    outcomes : IntArray of shape (run_count,)
    blocks : list
        Every distinct block, from the first run that reached it.
    """
    outcomes = backend.to_host(states.outcomes)
    state_hashes = backend.to_host(
        hash_states(backend.xp, states.rows, states.columns, slice(None))
    )
    scored_runs = np.flatnonzero(np.isfinite(states.scores))
    first_runs = np.sort(scored_runs[np.unique(state_hashes[scored_runs], return_index=True)[1]])
    first_runs = first_runs[_compute_keep_mask(states.scores[first_runs], max_chance_blocks)]
    scalar_fields = (
        array[first_runs].tolist()
        for array in (state_hashes, states.run_indices, states.scores, outcomes)
    )
    index_sets = (sets.to_host(backend, first_runs) for sets in (states.rows, states.columns))
    return outcomes, list(map(_Block, *scalar_fields, *index_sets))


class BlockAccumulator:
    """The distinct blocks and the outcome counts of all batches of a search.

    Parameters
    ----------
    plan : RunPlan
    max_chance_blocks : int or None
        Of the blocks with a score of 0 or less, only this many of the best are kept. None keeps
        all.
    """

    def __init__(self, plan: RunPlan, max_chance_blocks: int | None) -> None:
        self._plan, self._max_chance_blocks = plan, max_chance_blocks
        self._blocks, self._outcome_counts = dict[int, _Block](), Counter[int]()

    def add_batch(self, outcomes: IntArray, blocks: list[Any]) -> None:
        """Add a result of `extract_distinct_blocks`, whose blocks may be plain sequences."""
        self._outcome_counts.update(outcomes.tolist())
        for block in map(_Block._make, blocks):
            self._blocks.setdefault(block.state_hash, block)
        if self._max_chance_blocks is not None:
            all_blocks = list(self._blocks.values())
            keep_mask = _compute_keep_mask(
                np.array([block.score for block in all_blocks]), self._max_chance_blocks
            )
            self._blocks = {
                all_blocks[i].state_hash: all_blocks[i] for i in np.flatnonzero(keep_mask)
            }

    def count_outcomes(self) -> dict[str, int]:
        """Return the number of runs per lowercase `Outcome` name."""
        return {outcome.name.lower(): self._outcome_counts[outcome] for outcome in Outcome}

    def to_biclusters(self) -> list[Bicluster]:
        """Return the blocks, with the thresholds and outcome of their runs as details."""
        return [
            Bicluster(
                block.rows[0],
                block.columns[0],
                block.score,
                row_weights=block.rows[1],
                column_weights=block.columns[1],
                details={
                    "row_threshold": float(self._plan.row_thresholds[block.run_index]),
                    "column_threshold": float(self._plan.column_thresholds[block.run_index]),
                    "outcome": Outcome(block.outcome).name.lower(),
                },
            )
            for block in self._blocks.values()
        ]


def _compute_keep_mask(scores: FloatArray, max_chance_blocks: int | None) -> BoolArray:
    """Mark all positive scores, and the highest `max_chance_blocks` of the rest."""
    keep_mask = scores > 0
    nonpositive_indices = np.flatnonzero(~keep_mask)
    keep_mask[
        nonpositive_indices[
            np.argsort(-scores[nonpositive_indices], kind="stable")[:max_chance_blocks]
        ]
    ] = True
    return keep_mask
