"""The global banding score (GBS) of Abdullahi and Coenen. Lower is more banded."""

from gingham.backends import ArrayNamespace, Backend, CsrBatch, FloatArray


def compute_banding_scores(
    backend: Backend, batch: CsrBatch, minor_positions: FloatArray, minor_size: int | FloatArray
) -> FloatArray:
    """Compute the banding score of each row or column (Abdullahi and Coenen, Equations 1 and 2).

    The score is the sum of the positions of the vector's ones, divided by the maximum sum that this
    number of ones can have among `minor_size` positions. An empty vector scores 1.

    Parameters
    ----------
    backend : Backend
        The backend that stores the arrays.
    batch : CsrBatch
        `patterns.rows` to score the rows, or `patterns.columns` to score the columns.
    minor_positions : FloatArray of shape (matrix_count, batch.minor_size)
        The positions of the opposite axis, from 1.
    minor_size : int or FloatArray of shape (matrix_count, 1)
        The length of the opposite axis, excluding any padding.

    Returns
    -------
    FloatArray of shape (matrix_count, major_size)
        The scores, from 0 to 1.
    """
    max_sums = batch.nonzero_counts * (2 * minor_size + 1 - batch.nonzero_counts) / 2
    is_empty = batch.nonzero_counts == 0
    return (backend.binary.sum_values(batch, minor_positions) + is_empty) / (max_sums + is_empty)


def compute_axis_gbs(
    xp: ArrayNamespace, scores: FloatArray, positions: FloatArray, vector_count: int | FloatArray
) -> FloatArray:
    """Compute the global banding score of one axis (Abdullahi and Coenen, Equations 4 and 5).

    It is the weighted mean of the scores at the first `vector_count` positions, with the weights
    `vector_count`, `vector_count - 1`, ..., 1.

    Parameters
    ----------
    xp : ArrayNamespace
        The backend's array module.
    scores : FloatArray of shape (matrix_count, axis_size)
        The result of `compute_banding_scores`.
    positions : FloatArray of shape (matrix_count, axis_size)
        The position of each row or column, from 1.
    vector_count : int or FloatArray of shape (matrix_count, 1)
        The length of the axis, excluding any padding.

    Returns
    -------
    FloatArray of shape (matrix_count,)
        The scores, from 0 to 1. Lower is more banded.
    """
    weights = xp.maximum(vector_count + 1 - positions, 0)
    return (scores * weights).sum(axis=1) / xp.maximum(weights.sum(axis=1), 1)
