"""The null model of binary matrices with the observed row and column totals."""

from typing import Annotated

import numpy as np
from pydantic import Field, StrictInt

from gingham import Matrix
from gingham.backends import IntArray, Patterns, SparseArray, derive_replicate_keys
from gingham.bands import to_binary_csr
from gingham.interfaces import Context, NullModel, Sampler
from gingham.plugins.null_models.curveball import Curveball

_MIN_ROUNDS, _MIN_TRADES, _MAX_DOUBLINGS = 20, 200, 8
_PILOT_TOTAL_NNZ, _MAX_PILOT_CHAINS = 100_000, 256


class FixedMargins(NullModel):
    """The null model of 0/1 matrices with the observed row and column totals."""

    name = "fixed-margins"
    summary = "Preserve all row and column totals of a 0/1 matrix, using curveball trades."
    citation = (
        "Strona G, Nappo D, Boccacci F, Fattorini S, San-Miguel-Ayanz J (2014). A fast and "
        "unbiased procedure to randomize ecological binary matrices with fixed row and column "
        "totals. Nature Communications 5:4114."
    )
    accepts_sparse = keeps_totals = runs_on_gpu = True

    trades: Annotated[StrictInt, Field(ge=1, le=10**10)] | None = Field(
        None,
        description="Curveball trades per replicate, rounded up to full rounds. Defaults to enough "
        "trades for the overlap with the data to converge.",
    )

    def keeps(self) -> str:
        return "every row total and column total"

    def sampler(self, matrix: Matrix, context: Context) -> Sampler:
        sample_patterns = self.pattern_sampler(matrix, context)
        return lambda replicates: sample_patterns(replicates).to_dense(matrix.device_data.dtype)

    def sparse_sampler(self, matrix: Matrix, context: Context) -> Sampler:
        sample_patterns = self.pattern_sampler(matrix, context)
        return lambda replicates: sample_patterns(replicates).to_host(np.float32)

    def pattern_sampler(self, matrix: Matrix, context: Context) -> Sampler:
        """Create a sampler that runs one curveball chain per replicate."""
        values = to_binary_csr(matrix, self.name)
        if _is_determined_by_margins(values):
            context.notes.append(
                "No other matrix has these row and column totals, so no result can be significant."
            )
            return lambda replicates: Patterns.from_matrices(
                context.backend, [values] * len(replicates)
            )
        chain = Curveball(values, context.backend)
        round_count = (
            -(-self.trades // chain.trades_per_round)
            if self.trades
            else _estimate_mixing_rounds(chain, context)
        )
        context.details["trades"] = round_count * chain.trades_per_round
        # All replicates start from hub_state, which is round_count rounds from the data. The chain
        # is reversible, so the data is exchangeable with the replicates, and the p-value is valid
        # even if the chain has not mixed.
        hub_state = chain.run_rounds(
            chain.initial_state, _sample_keys(context, "hub", 1), round_count
        )
        return lambda replicates: chain.to_patterns(
            chain.run_rounds(
                hub_state, derive_replicate_keys(context.seed, replicates), round_count
            )
        )


def _is_determined_by_margins(values: SparseArray) -> bool:
    """Test Ryser's condition: the totals determine the matrix exactly if its rows are nested."""
    conjugate_partition = np.cumsum(
        np.bincount(np.diff(values.indptr), None, values.shape[1] + 1)[::-1]
    )
    return np.array_equal(
        conjugate_partition[:-1], np.sort(np.bincount(values.indices, None, values.shape[1]))
    )


def _estimate_mixing_rounds(chain: Curveball, context: Context) -> int:
    """Double the rounds of pilot chains until the number of moved nonzeros stops increasing."""
    pilot_count = min(_MAX_PILOT_CHAINS, -(-_PILOT_TOTAL_NNZ // chain.nnz))
    round_count = -(-max(_MIN_ROUNDS, _MIN_TRADES // chain.trades_per_round) // 2)
    state = chain.run_rounds(
        chain.initial_state, _sample_keys(context, "pilot", pilot_count), round_count
    )
    moved_count = chain.count_moved_nonzeros(state)
    for _ in range(_MAX_DOUBLINGS):
        state = chain.run_rounds(
            state, _sample_keys(context, f"pilot {round_count}", pilot_count), round_count
        )
        previous_count = moved_count
        moved_count = chain.count_moved_nonzeros(state)
        round_count = 2 * round_count
        if moved_count and moved_count - previous_count <= 0.01 * moved_count + moved_count**0.5:
            return round_count
    context.notes.append(
        "These row and column totals allow few trades, so the random matrices may remain similar "
        "to the data. The p-value is valid, and increasing trades may lower it."
    )
    return round_count


def _sample_keys(context: Context, purpose: str, key_count: int) -> IntArray:
    """Return uint64 keys that are independent of the replicates' keys."""
    return context.rng(purpose).integers(2**64, size=key_count, dtype=np.uint64)
