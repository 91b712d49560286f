"""The curveball Markov chain, which samples binary matrices with fixed row and column totals.

In each round, all rows are paired at random and each pair trades once. A trade that changes nothing
also counts as a step, which makes the stationary distribution uniform.
"""

import numpy as np

from gingham.backends import (
    GOLDEN_GAMMA,
    Backend,
    CsrBatch,
    IntArray,
    Patterns,
    SparseArray,
    mix_bits,
)

_ROUNDS_PER_CHUNK = 128


class Curveball:
    """A batch of curveball chains that start from one matrix.

    The chain trades along the axis that mixes faster. The names in this class call that axis the
    rows. A state contains the nonempty rows of each matrix: bit-packed with shape (chain_count,
    row_count, word_count) or, if they are very sparse, as column indices with shape (chain_count,
    nnz).

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)
        The observed binary matrix.
    backend : Backend
        The device that runs the chains.

    Attributes
    ----------
    nnz : int
        Number of nonzeros per matrix.
    trades_per_round : int
        Number of row pairs.
    initial_state : IntArray
        The state of the observed matrix, with chain_count = 1.
    """

    def __init__(self, values: SparseArray, backend: Backend) -> None:
        self._backend, self.nnz = backend, int(values.nnz)
        transposed = values.T.tocsr()
        self._is_transposed = _estimate_mixing_cost(transposed) < _estimate_mixing_cost(values)
        rows = transposed if self._is_transposed else values
        row_totals, self._column_count = np.diff(rows.indptr), int(rows.shape[1])
        self._row_count = int(np.count_nonzero(row_totals))
        self.trades_per_round = self._row_count // 2
        self._row_totals = backend.to_device(row_totals[None].astype(float))
        self._row_offsets = backend.to_device(np.unique(rows.indptr).astype(np.int64))
        self._shuffle_bounds = backend.to_device(np.array([0, self._row_count], np.int64))

        row_indices = np.repeat(np.arange(self._row_count), row_totals[row_totals > 0])
        self._flat_indices = backend.to_device(row_indices * self._column_count + rows.indices)
        word_count = -(-self._column_count // 64)
        self._is_packed = word_count * self._row_count <= 2 * self.nnz
        state = rows.indices.astype(np.int32)
        if self._is_packed:
            state = np.zeros((self._row_count, word_count), np.uint64)
            bits = np.uint64(1) << (rows.indices % 64).astype(np.uint64)
            np.add.at(state.ravel(), row_indices * word_count + rows.indices // 64, bits)
        self.initial_state = backend.to_device(state[None])

    def run_rounds(self, start_state: IntArray, keys: IntArray, round_count: int) -> IntArray:
        """Advance one chain per key.

        Parameters
        ----------
        start_state : IntArray of shape (1, ...) or (chain_count, ...)
            The state to start from. It is not modified.
        keys : IntArray of shape (chain_count,)
            The uint64 random key of each chain, on the host.
        round_count : int
            Number of rounds.

        Returns
        -------
        IntArray of shape (chain_count, ...)
            The final states.
        """
        backend, xp = self._backend, self._backend.xp
        state = xp.empty((len(keys), *start_state.shape[1:]), start_state.dtype)
        state[:] = start_state
        row_indices = xp.arange(self._row_count, dtype=xp.int32)
        for first_round in range(0, round_count, _ROUNDS_PER_CHUNK):
            # Each round uses two keys: one for the pairing and one for the trades.
            counters = np.arange(
                2 * first_round,
                2 * min(round_count, first_round + _ROUNDS_PER_CHUNK),
                dtype=np.uint64,
            )
            round_keys = backend.to_device(mix_bits(keys + counters[:, None] * GOLDEN_GAMMA))
            for i in range(0, len(counters), 2):
                pairs = backend.shuffle_segments(row_indices, self._shuffle_bounds, round_keys[i])
                if self._is_packed:
                    backend.binary.trade_bits(state, pairs, round_keys[i + 1])
                else:
                    state = backend.binary.trade_lists(
                        self._row_offsets, state, pairs, round_keys[i + 1]
                    )
        return state

    def to_patterns(self, state: IntArray) -> Patterns:
        """Convert `state` to a batch of matrices with the shape of the observed matrix."""
        xp = self._backend.xp
        row_totals = xp.tile(self._row_totals, (len(state), 1))
        rows = CsrBatch.from_counts(
            xp, row_totals, self._to_column_indices(state).ravel(), self._column_count
        )
        return Patterns(self._backend, **{"columns" if self._is_transposed else "rows": rows})

    def count_moved_nonzeros(self, state: IntArray) -> int:
        """Count the nonzeros, over all chains of `state`, where the observed matrix has a zero."""
        observed = self._flat_indices
        flat_indices = observed - observed % self._column_count + self._to_column_indices(state)
        insertion_indices = self._backend.xp.searchsorted(observed[:-1], flat_indices.ravel())
        return int((observed[insertion_indices] != flat_indices.ravel()).sum())

    def _to_column_indices(self, state: IntArray) -> IntArray:
        if self._is_packed:
            return self._backend.binary.unpack_bits(state, self._row_offsets, self.nnz)
        return state


def _estimate_mixing_cost(values: SparseArray) -> float:
    """Estimate the relative cost of mixing by trades between the rows of `values`.

    A row exchanges at most as many nonzeros as its partner has, so uneven row totals mix slowly.
    The exponent of 0.1 accounts for a round being slightly faster with fewer rows.
    """
    row_totals = np.diff(values.indptr)
    row_count = np.count_nonzero(row_totals)
    return float(row_totals.max() * row_count * row_count**0.1)
