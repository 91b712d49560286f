"""Truncated singular value decomposition (SVD), and an estimate of the signal rank."""

from importlib import import_module
from typing import NamedTuple

import numpy as np

from gingham.backends import FloatArray

# Above this size, a full eigendecomposition of the Gram matrix costs much more than randomized SVD.
_MAX_GRAM_SIZE = 1000
_RANK_TOLERANCE = 1e-5  # float32 rounding error, relative to the largest squared singular value


class TruncatedSvd(NamedTuple):
    """The leading singular triplets of a matrix.

    Attributes
    ----------
    left : FloatArray of shape (row_count, component_count)
    singular_values : FloatArray of shape (component_count,)
        In descending order.
    right : FloatArray of shape (column_count, component_count)
    """

    left: FloatArray
    singular_values: FloatArray
    right: FloatArray


def import_svd_solver(shape: tuple[int, ...]) -> None:
    """Import the solver for a matrix of this `shape`, so that threads do not race to import it."""
    if min(shape) > _MAX_GRAM_SIZE:
        import_module("sklearn.utils.extmath")


def compute_truncated_svd(
    values: FloatArray, max_components: int, rng: np.random.Generator
) -> TruncatedSvd:
    """Compute the leading singular triplets, without those at the level of rounding error.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        In float32, without missing values.
    max_components : int
        Maximum number of triplets.
    rng : np.random.Generator
        Seeds the randomized SVD, which is used for large matrices only.

    Returns
    -------
    TruncatedSvd
    """
    if values.shape[1] > values.shape[0]:
        right, singular_values, left = compute_truncated_svd(values.T, max_components, rng)
        return TruncatedSvd(left, singular_values, right)
    if values.shape[1] <= max(_MAX_GRAM_SIZE, max_components):
        eigenvalues, right = (
            factor[..., ::-1][..., :max_components] for factor in np.linalg.eigh(values.T @ values)
        )
    else:
        from sklearn.utils.extmath import randomized_svd

        _, singular_values, right_transposed = randomized_svd(
            values, max_components, random_state=rng.integers(2**32)
        )
        eigenvalues, right = singular_values**2, right_transposed.T
    keep_mask = eigenvalues > _RANK_TOLERANCE * eigenvalues[0]
    singular_values, right = np.sqrt(eigenvalues[keep_mask]), right[:, keep_mask]
    return TruncatedSvd(values @ right / singular_values, singular_values, right)


def estimate_signal_rank(values: FloatArray, singular_values: FloatArray) -> int:
    """Count the leading singular values above the Marchenko-Pastur edge.

    Singular values of noise rarely exceed SD * (sqrt(row_count) + sqrt(column_count)). The SD is
    that of the residual after removing the larger components, so that a strong component does not
    mask a weaker one.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        The centered matrix.
    singular_values : FloatArray of shape (component_count,)
        Its leading singular values, in descending order.

    Returns
    -------
    int
    """
    removed_counts, squares = np.arange(len(singular_values)), singular_values.astype(float) ** 2
    # Centering removes one more degree of freedom from both axes.
    row_dof, column_dof = (np.maximum(size - 1 - removed_counts, 1) for size in values.shape)
    residual_sum_of_squares = (
        np.einsum("ij,ij->", values, values, dtype=float) - np.cumsum(squares) + squares
    )
    edge = np.sqrt(row_dof) + np.sqrt(column_dof)
    # A margin of 2 on the Tracy-Widom scale.
    edge += (1 / np.sqrt(row_dof) + 1 / np.sqrt(column_dof)) ** (1 / 3)
    return int(
        np.cumprod(squares > residual_sum_of_squares / (row_dof * column_dof) * edge**2).sum()
    )
