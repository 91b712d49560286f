"""Batched permutations of one axis, in three representations.

Each array has the shape (matrix_count, axis_size). A *vector* is a row or a column.

- An *order* lists the indices of the vectors from first to last.
- A vector's *position* is its rank in that list, from 1.
- A vector's *coordinate* is the fraction of the matrix's ones that precede its midpoint. The
  coordinates of the ones are thus uniformly distributed, regardless of the margins.
"""

from gingham.backends import ArrayNamespace, CsrBatch, FloatArray, IntArray

Orders = tuple[IntArray, IntArray]
"""The row orders and the column orders of a batch of matrices.

Their shapes are (matrix_count, row_count) and (matrix_count, column_count). Each order lists the
indices of its axis from first to last.
"""


def create_identity_order(xp: ArrayNamespace, batch: CsrBatch) -> IntArray:
    """Create the identity order of one axis for every matrix of a batch.

    Parameters
    ----------
    xp : ArrayNamespace
        The backend's array module.
    batch : CsrBatch
        `patterns.rows` or `patterns.columns`.

    Returns
    -------
    IntArray of shape (matrix_count, axis_size)
        The indices 0 to `axis_size - 1` for each matrix.
    """
    matrix_count, axis_size = batch.nonzero_counts.shape
    return xp.tile(xp.arange(axis_size), (matrix_count, 1))


def argsort_keys(xp: ArrayNamespace, keys: FloatArray) -> IntArray:
    """Compute the order that sorts each matrix's keys ascending, breaking ties by index.

    The keys are rounded to at most 36 bits relative to their largest magnitude, and packed into
    integers together with their indices. Sorting those is several times as fast as a stable
    argsort.

    Parameters
    ----------
    xp : ArrayNamespace
        The backend's array module.
    keys : FloatArray of shape (matrix_count, axis_size)
        The finite sort key of each row or column.

    Returns
    -------
    IntArray of shape (matrix_count, axis_size)
        The indices in sorted order.
    """
    index_bits = keys.shape[1].bit_length()
    max_magnitudes = xp.maximum(abs(keys).max(axis=1, keepdims=True), 1e-200)
    packed = xp.rint(keys * (2.0 ** min(36, 61 - index_bits) / max_magnitudes)).astype(xp.int64)
    packed <<= index_bits
    packed |= xp.arange(keys.shape[1])
    packed.sort(axis=1)
    packed &= (1 << index_bits) - 1
    return packed


def reorder_by_keys(xp: ArrayNamespace, order: IntArray, keys: FloatArray) -> IntArray:
    """Sort an existing order by ascending keys, keeping ties in that order.

    Parameters
    ----------
    xp : ArrayNamespace
        The backend's array module.
    order : IntArray of shape (matrix_count, axis_size)
        The current order.
    keys : FloatArray of shape (matrix_count, axis_size)
        The finite sort key of each row or column, by its index in the matrix.

    Returns
    -------
    IntArray of shape (matrix_count, axis_size)
        The new order.
    """
    permutation = argsort_keys(xp, keys.ravel()[_to_flat_indices(xp, order)])
    return order.ravel()[_to_flat_indices(xp, permutation)]


def compute_positions(xp: ArrayNamespace, order: IntArray) -> FloatArray:
    """Compute the position of each row or column in an order, which inverts the permutation.

    Parameters
    ----------
    xp : ArrayNamespace
        The backend's array module.
    order : IntArray of shape (matrix_count, axis_size)
        The indices from first to last.

    Returns
    -------
    FloatArray of shape (matrix_count, axis_size)
        The float64 position of each index, from 1.
    """
    positions = xp.empty(order.size)
    positions[_to_flat_indices(xp, order)] = xp.arange(1.0, order.shape[1] + 1)
    return positions.reshape(order.shape)


def compute_coordinates(xp: ArrayNamespace, order: IntArray, batch: CsrBatch) -> FloatArray:
    """Compute the coordinate of each row or column in an order, as `fit_band` expects it.

    A coordinate is the fraction of the matrix's ones that precede the midpoint of the row or
    column. The coordinates of the ones are thus uniformly distributed, regardless of the margins.

    Parameters
    ----------
    xp : ArrayNamespace
        The backend's array module.
    order : IntArray of shape (matrix_count, axis_size)
        The indices from first to last.
    batch : CsrBatch
        `patterns.rows` for a row order, or `patterns.columns` for a column order.

    Returns
    -------
    FloatArray of shape (matrix_count, axis_size)
        The float64 coordinate of each index, from 0 to 1.
    """
    flat_indices = _to_flat_indices(xp, order)
    nonzero_counts = batch.nonzero_counts.ravel()[flat_indices]
    cumulative_counts, coordinates = xp.cumsum(nonzero_counts, axis=1), xp.empty(order.size)
    coordinates[flat_indices] = (cumulative_counts - nonzero_counts / 2) / xp.maximum(
        cumulative_counts[:, -1:], 1
    )
    return coordinates.reshape(order.shape)


def _to_flat_indices(xp: ArrayNamespace, order: IntArray) -> IntArray:
    """Convert indices within each matrix to indices into a flattened array of the same shape."""
    return order + xp.arange(0, order.size, order.shape[1])[:, None]
