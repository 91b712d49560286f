"""Restricted label permutations, which exchange only samples that are exchangeable."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np

from gingham.backends import Backend, BoolArray, FloatArray, IntArray
from gingham.backends.random import GOLDEN_GAMMA, derive_replicate_keys, mix_bits
from gingham.folds.design import Design, encode_labels
from gingham.selection.outcomes.propensity import fit_class_logits
from gingham.tasks.context import create_seeded_rng

_SWEEP_COUNT = 60  # Each sweep proposes one exchange for every unit.


class _StratifiedShuffle:
    """Permutations of items within strata.

    `log_count` is the logarithm of the number of distinct arrangements of the items' `values`.
    """

    def __init__(self, stratum_keys: Sequence[Hashable], values: Sequence[Hashable]) -> None:
        self._strata = strata = encode_labels(stratum_keys)
        self._order = np.argsort(strata, kind="stable")
        self._bounds = np.concatenate([[0], np.cumsum(np.bincount(strata))])
        multiplicities = Counter(zip(stratum_keys, values, strict=True)).values()
        self.log_count = math.fsum(
            [math.lgamma(count + 1) for count in np.diff(self._bounds).tolist()]
            + [-math.lgamma(count + 1) for count in multiplicities]
        )

    def sample_permutations(self, random_keys: IntArray, backend: Backend) -> IntArray:
        """Return one permutation per key, of shape (key_count, item_count), on the device."""
        host_arrays = self._order, self._bounds, random_keys, np.argsort(self._order)
        order, bounds, random_keys, inverse_order = map(backend.to_device, host_arrays)
        return backend.shuffle_segments(order, bounds, random_keys)[:, inverse_order]

    def sample_pairs(
        self, is_fixed: BoolArray, rng: np.random.Generator
    ) -> tuple[IntArray, IntArray]:
        """Return disjoint random pairs of items in the same stratum, omitting the fixed items."""
        items = rng.permutation(np.flatnonzero(~is_fixed))
        items = items[np.argsort(self._strata[items], kind="stable")]
        strata = self._strata[items]
        ranks = np.arange(len(items)) - np.searchsorted(strata, strata)
        second_indices = np.flatnonzero(ranks % 2)
        return items[second_indices - 1], items[second_indices]


def _encode_batch_sets(design: Design) -> list[int]:
    """Return a code for the set of batches that each block's samples belong to."""
    batches: dict[int, set[int]] = defaultdict(set)
    for block, batch in zip(design.blocks.tolist(), design.batches.tolist(), strict=True):
        batches[block].add(batch)
    return list(encode_labels(frozenset(batches[block]) for block in range(len(batches))).tolist())


class LabelPermuter:
    """A sampler of the label permutations that respect a design's groups, batches and covariates.

    The samples of a block always have the same label. Labels are permuted in two steps:

    1. Units whose blocks are in the same batches exchange all their labels. Units with several
       classes do so only with units that have the same classes.
    2. Within each unit, the blocks that are in the same batches exchange their labels.

    With covariates, these permutations are not equally likely. Each is weighted by the probability
    of its labels under a logistic regression on the covariates, which is the conditional
    permutation test of Berrett et al. (2020). A block with a missing covariate keeps its label.

    Parameters
    ----------
    design : Design
    """

    def __init__(self, design: Design) -> None:
        self._design, self._blocks = design, design.blocks
        # The arrays and lists below have one entry per block, unless they are named for units.
        self._first_rows = np.unique(self._blocks, return_index=True)[1]
        self._block_units = design.units[self._first_rows]
        batch_sets = (
            _encode_batch_sets(design) if design.has_batches else [0] * len(self._first_rows)
        )
        labels, block_units = design.labels[self._first_rows].tolist(), self._block_units.tolist()

        self._block_order = np.lexsort((labels, batch_sets, block_units))
        self._unit_starts = np.unique(self._block_units[self._block_order], return_index=True)[1]
        self._offsets = np.argsort(self._block_order) - self._unit_starts[self._block_units]
        if not design.has_groups:  # Each unit is one block, so the second step is the identity.
            self._between_units, self._within_units = (
                _StratifiedShuffle(batch_sets, labels),
                _StratifiedShuffle([0], [0]),
            )
            return
        unit_blocks: list[list[int]] = [[] for _ in self._unit_starts]
        for block in self._block_order.tolist():
            unit_blocks[block_units[block]].append(block)
        unit_labels = [tuple(labels[block] for block in blocks) for blocks in unit_blocks]
        unit_strata = [
            (
                tuple(batch_sets[block] for block in blocks),
                tuple(sorted(block_labels)) if len(blocks) > 1 else (),
            )
            for blocks, block_labels in zip(unit_blocks, unit_labels, strict=True)
        ]
        self._between_units = _StratifiedShuffle(unit_strata, unit_labels)
        self._within_units = _StratifiedShuffle(
            list(zip(block_units, batch_sets, strict=True)), labels
        )

    @property
    def log_labeling_count(self) -> float:
        """The natural logarithm of the number of distinct labelings."""
        return self._between_units.log_count + self._within_units.log_count

    def sample_permutations(self, replicates: range, seed: int, backend: Backend) -> IntArray:
        """Sample one label permutation for each replicate.

        Parameters
        ----------
        replicates : range
            The replicate indices. A permutation depends only on its index and `seed`.
        seed : int
        backend : Backend

        Returns
        -------
        IntArray of shape (replicate_count, sample_count)
            For each sample, the index of the sample whose label it receives. On the device.
        """
        if self._design.has_covariates:
            return backend.to_device(self.sample_conditional_permutations(replicates, seed))
        random_keys = derive_replicate_keys(seed, replicates)
        host_arrays = (
            self._first_rows[self._block_order],
            self._unit_starts,
            self._block_units,
            self._offsets,
            self._blocks,
        )
        first_rows, unit_starts, block_units, offsets, blocks = map(backend.to_device, host_arrays)
        source_units = self._between_units.sample_permutations(random_keys, backend)
        source_rows = first_rows[unit_starts[source_units[:, block_units]] + offsets]
        if self._within_units.log_count:
            source_blocks = self._within_units.sample_permutations(
                mix_bits(random_keys ^ GOLDEN_GAMMA), backend
            )
            source_rows = backend.xp.take_along_axis(source_rows, source_blocks, axis=1)
        return source_rows[:, blocks]

    @cached_property
    def _class_logits(self) -> FloatArray:
        return fit_class_logits(self._design)

    def sample_conditional_permutations(self, replicates: range, seed: int) -> IntArray:
        """Return the result of `sample_permutations` for a design with covariates, on the host.

        Each replicate is a Markov chain of pairwise exchanges with Barker's acceptance rule. The
        chains start at the observed labels, so incomplete mixing is conservative.
        """
        random_keys = derive_replicate_keys(seed, replicates)
        logits, labels = self._class_logits, self._design.labels[self._first_rows]
        sources, draw_count = np.tile(np.arange(len(labels)), (len(random_keys), 1)), 0
        for left, right, move_indices in self._propose_exchanges(seed):
            left_sources, right_sources = sources[:, left], sources[:, right]
            differences, pair_indices = logits[left] - logits[right], np.arange(len(left))
            gains = differences[pair_indices, labels[right_sources]]
            gains -= differences[pair_indices, labels[left_sources]]
            gains = np.add.reduceat(gains, np.unique(move_indices, return_index=True)[1], axis=1)
            counters = np.arange(draw_count, draw_count := draw_count + gains.shape[1]) + 1
            bits = mix_bits(random_keys[:, None] + counters.astype(np.uint64) * GOLDEN_GAMMA)
            is_accepted = (bits / 2.0**63 - 1 < np.tanh(gains / 2))[:, move_indices]
            sources[:, left] = np.where(is_accepted, right_sources, left_sources)
            sources[:, right] = np.where(is_accepted, left_sources, right_sources)
        return self._first_rows[sources][:, self._blocks]

    def _propose_exchanges(self, seed: int) -> Iterator[tuple[IntArray, IntArray, IntArray]]:
        """Yield disjoint pairs of blocks, and the index of the move that exchanges each pair."""
        design, rng = self._design, create_seeded_rng(seed, "exchanges")
        assert design.covariates is not None
        is_incomplete = np.isnan(design.covariates).any(axis=1)
        is_fixed_unit = np.bincount(design.units, is_incomplete) > 0
        is_fixed_block = np.bincount(design.blocks, is_incomplete) > 0
        unit_sizes = np.bincount(self._block_units)
        for _ in range(_SWEEP_COUNT):
            left, right = self._between_units.sample_pairs(is_fixed_unit, rng)
            if len(move_indices := np.repeat(np.arange(len(left)), unit_sizes[left])):
                offsets = np.arange(len(move_indices)) - np.searchsorted(move_indices, move_indices)
                yield (
                    self._block_order[self._unit_starts[left[move_indices]] + offsets],
                    self._block_order[self._unit_starts[right[move_indices]] + offsets],
                    move_indices,
                )
            if self._within_units.log_count:
                left, right = self._within_units.sample_pairs(is_fixed_block, rng)
                if len(left):
                    yield left, right, np.arange(len(left))
