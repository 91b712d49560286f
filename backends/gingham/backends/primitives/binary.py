"""Primitives on batches of sparse binary matrices.

A batch is stored along its *major* axis, which is either the rows or the columns; the other axis is
the *minor* axis. A *vector* is one row or column of the major axis. Its *coordinate* is a float64
in [0, 1] that is its position along that axis. The *offset* of a nonzero is the distance
between the coordinates of its row and its column, and is unrelated to `CsrBatch.offsets`.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

from gingham.backends.types import Array, ArrayNamespace, FloatArray, IntArray

OCTAVE_COUNT, BINS_PER_OCTAVE = 20, 4
OFFSET_BIN_COUNT = OCTAVE_COUNT * BINS_PER_OCTAVE
"""Offsets below 1 are binned by the exponent and the top two mantissa bits of their float32."""
OFFSET_SHIFT, FIRST_OFFSET_CODE = 21, (127 - OCTAVE_COUNT) * BINS_PER_OCTAVE

GRID_SIZE = 64
"""The number of candidate coordinates in a window."""
CANDIDATE_CENTER_COUNT = 3
"""The number of alternative window centers that `estimate_coordinates` evaluates."""
WEIGHT_SCALE = 2**20
"""Weights are fixed-point numbers with this scale, so their sums are independent of order."""

REJECTION_SAMPLING_THRESHOLD = 512
"""With more candidate bits than this, a trade samples one by rejection instead of by rank."""


class CsrBatch(NamedTuple):
    """The rows, or the columns, of equally shaped binary matrices, as concatenated CSR arrays.

    Attributes
    ----------
    offsets : IntArray of shape (matrix_count * major_size + 1,)
        The int64 start of each vector in `indices`, followed by `len(indices)`.
    indices : IntArray of shape (nonzero_count,)
        The int32 minor index of each nonzero, ascending within a vector.
    nonzero_counts : FloatArray of shape (matrix_count, major_size)
        The number of nonzeros in each vector, as float64.
    minor_size : int
        The length of the minor axis.
    """

    offsets: IntArray
    indices: IntArray
    nonzero_counts: FloatArray
    minor_size: int

    @classmethod
    def from_counts(
        cls, xp: ArrayNamespace, nonzero_counts: Array, indices: IntArray, minor_size: int
    ) -> CsrBatch:
        """Create a batch, computing `offsets` from `nonzero_counts`.

        Parameters
        ----------
        xp : ArrayNamespace
            The module of the arrays.
        nonzero_counts : Array of shape (matrix_count, major_size)
            The number of nonzeros in each vector.
        indices : IntArray of shape (nonzero_count,)
            The minor index of each nonzero, ascending within a vector.
        minor_size : int
            The length of the minor axis.

        Returns
        -------
        CsrBatch
            The batch, with each array converted to the dtype of its field.
        """
        offsets = xp.zeros(nonzero_counts.size + 1, xp.int64)
        offsets[1:] = xp.cumsum(nonzero_counts.astype(xp.int64).ravel())
        indices = indices.astype(xp.int32, copy=False)
        return cls(offsets, indices, nonzero_counts.astype(xp.float64, order="C"), minor_size)

    def compute_major_indices(self, xp: ArrayNamespace) -> IntArray:
        """Return the index of each nonzero's vector, numbered across the entire batch."""
        return xp.cumsum(xp.bincount(self.offsets[1:], minlength=len(self.indices) + 1)[:-1])

    def gather_values(self, values: Array, major_indices: IntArray) -> Array:
        """Return the entry of `values` at each nonzero's matrix and minor index.

        Parameters
        ----------
        values : Array of shape (matrix_count, minor_size)
            One value per minor index.
        major_indices : IntArray of shape (nonzero_count,)
            The result of `compute_major_indices`.

        Returns
        -------
        Array of shape (nonzero_count,)
            The gathered values.
        """
        flat_indices = major_indices // self.nonzero_counts.shape[1]
        flat_indices *= self.minor_size
        flat_indices += self.indices
        return values.ravel()[flat_indices]


class CoordinateWindows(NamedTuple):
    """The search window and likelihood model of each matrix, for `estimate_coordinates`.

    Attributes
    ----------
    tables : FloatArray of shape (table_count, GRID_SIZE, GRID_SIZE)
        The non-negative float32 log-likelihood of a nonzero, indexed by the bin of its minor
        coordinate and then by the candidate coordinate.
    table_indices : IntArray of shape (matrix_count,)
        The int64 index of each matrix's table.
    spans : FloatArray of shape (matrix_count,)
        The float64 window width. 1 is the entire axis; a smaller window is centered per vector.
    """

    tables: FloatArray
    table_indices: IntArray
    spans: FloatArray


class BinaryPrimitives(Protocol):
    """The primitives on a `CsrBatch`."""

    def transpose_batch(self, batch: CsrBatch) -> CsrBatch:
        """Return the same matrices with the major and minor axes exchanged."""

    def sum_values(self, batch: CsrBatch, values: FloatArray) -> FloatArray:
        """Sum `values` over the nonzeros of each vector.

        Parameters
        ----------
        batch : CsrBatch
            The binary matrices.
        values : FloatArray of shape (matrix_count, minor_size)
            One float64 per minor index.

        Returns
        -------
        FloatArray of shape (matrix_count, major_size)
            The sums.
        """

    def average_embeddings(self, batch: CsrBatch, embeddings: FloatArray) -> FloatArray:
        """Average `embeddings` over the nonzeros of each vector.

        Parameters
        ----------
        batch : CsrBatch
            The binary matrices.
        embeddings : FloatArray of shape (matrix_count, minor_size, dimension_count)
            One float64 point per minor index.

        Returns
        -------
        FloatArray of shape (matrix_count, major_size, dimension_count)
            The means, which are 0 for an empty vector.
        """

    def label_components(self, rows: CsrBatch) -> IntArray:
        """Label the connected components of each matrix's bipartite graph.

        Parameters
        ----------
        rows : CsrBatch
            The matrices, with the rows as the major axis.

        Returns
        -------
        IntArray of shape (matrix_count, row_count + column_count)
            For each node (the rows, then the columns), the lowest node index in its component.
        """

    def count_offsets(
        self, batch: CsrBatch, coordinates: FloatArray, minor_coordinates: FloatArray
    ) -> IntArray:
        """Compute each matrix's histogram of the offsets of its nonzeros from the diagonal.

        Parameters
        ----------
        batch : CsrBatch
            The binary matrices.
        coordinates : FloatArray of shape (matrix_count, major_size)
            The coordinates of the major axis.
        minor_coordinates : FloatArray of shape (matrix_count, minor_size)
            The coordinates of the minor axis.

        Returns
        -------
        IntArray of shape (matrix_count, OFFSET_BIN_COUNT)
            The nonzeros per logarithmic bin of the distance between their two coordinates.
        """

    def estimate_coordinates(
        self,
        batch: CsrBatch,
        coordinates: FloatArray,
        minor_coordinates: FloatArray,
        windows: CoordinateWindows,
        iteration: int,
    ) -> FloatArray:
        """Compute the likelihood-weighted mean coordinate of each vector within its window.

        The window is centered on the vector's current coordinate. If fewer than half of its
        nonzeros are near that center, the minor coordinates of `CANDIDATE_CENTER_COUNT` nonzeros
        are also evaluated, and the center with the most nonzeros nearby is used. The weights are
        (1 + x / 16) ^ 16, an approximation of exp(x) that rounds identically on every device.

        Parameters
        ----------
        batch : CsrBatch
            The binary matrices.
        coordinates : FloatArray of shape (matrix_count, major_size)
            The current coordinates of the major axis.
        minor_coordinates : FloatArray of shape (matrix_count, minor_size)
            The coordinates of the minor axis.
        windows : CoordinateWindows
            The window width and likelihood table of each matrix.
        iteration : int
            Determines which nonzeros are the candidate centers.

        Returns
        -------
        FloatArray of shape (matrix_count, major_size)
            The new coordinates.
        """

    def trade_bits(self, bits: IntArray, pairs: IntArray, keys: IntArray) -> None:
        """Perform one curveball trade per pair of bit-packed vectors, in place.

        The two vectors retain their common nonzeros, and the rest are redistributed at random. All
        backends produce the same result.

        Parameters
        ----------
        bits : IntArray of shape (matrix_count, major_size, word_count)
            The vectors, packed into uint64 words.
        pairs : IntArray of shape (matrix_count, major_size)
            An int32 permutation per matrix. Entries `2 * i` and `2 * i + 1` form a pair.
        keys : IntArray of shape (matrix_count,)
            The uint64 key of each matrix's random stream.
        """

    def trade_lists(
        self, offsets: IntArray, indices: IntArray, pairs: IntArray, keys: IntArray
    ) -> IntArray:
        """Perform one curveball trade per pair of vectors that are stored as index lists.

        Parameters
        ----------
        offsets : IntArray of shape (major_size + 1,)
            The CSR offsets, which all matrices have in common.
        indices : IntArray of shape (matrix_count, nonzero_count)
            The int32 minor indices.
        pairs, keys : IntArray
            As in `trade_bits`.

        Returns
        -------
        IntArray of shape (matrix_count, nonzero_count)
            The minor indices after the trades.
        """

    def unpack_bits(self, bits: IntArray, offsets: IntArray, nonzero_count: int) -> IntArray:
        """Convert bit-packed vectors to index lists.

        Parameters
        ----------
        bits, offsets : IntArray
            As in `trade_bits` and `trade_lists`.
        nonzero_count : int
            The number of nonzeros in each matrix.

        Returns
        -------
        IntArray of shape (matrix_count, nonzero_count)
            The int32 minor indices.
        """
