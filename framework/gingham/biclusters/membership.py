"""Intersection sizes of many index sets, computed on bitsets."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gingham.backends import IntArray


class Membership:
    """A collection of index sets, packed into bitsets for fast intersection counts.

    Parameters
    ----------
    sets : sequence of IntArray of shape (set_size,)
        Non-negative indices on the host, such as the rows of each bicluster.

    Attributes
    ----------
    sizes : IntArray of shape (set_count,)
        The number of distinct indices in each set.
    """

    def __init__(self, sets: Sequence[IntArray]) -> None:
        word_count = max((int(index_set.max(initial=0)) for index_set in sets), default=0) // 64 + 1
        self._bitsets = np.empty((len(sets), word_count), np.uint64)
        for bitset, indices in zip(self._bitsets, sets, strict=True):
            mask = np.zeros(word_count * 64, bool)
            mask[indices] = True
            bitset[:] = np.packbits(mask).view(np.uint64)
        self.sizes: NDArray[np.int64] = np.bitwise_count(self._bitsets).sum(axis=1, dtype=np.int64)

    def count_intersections(self, index: int, other_indices: IntArray | slice) -> NDArray[np.int64]:
        """Count the indices that one set has in common with each of several sets.

        Parameters
        ----------
        index : int
            The index of the reference set in the collection.
        other_indices : IntArray of shape (other_count,) or slice
            The sets to intersect it with.

        Returns
        -------
        IntArray of shape (other_count,)
            The size of each intersection.
        """
        intersections = self._bitsets[other_indices] & self._bitsets[index]
        counts: NDArray[np.int64] = np.bitwise_count(intersections).sum(axis=1, dtype=np.int64)
        return counts
