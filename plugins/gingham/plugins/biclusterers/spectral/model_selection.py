"""Estimation of the numbers of singular vectors and clusters of a checkerboard."""

import numpy as np
from scipy.cluster.hierarchy import ward

from gingham.backends import FloatArray
from gingham.plugins.biclusterers.svd import compute_truncated_svd, estimate_signal_rank

_MAX_CLUSTERS = 12
_MAX_WARD_POINTS = 1000  # Ward linkage takes quadratic time.
_MIN_NOISE_FRACTION = 1e-4  # of the variance, for noise-free data


def estimate_component_count(residuals: FloatArray, rng: np.random.Generator) -> int:
    """Return the smaller signal rank of `residuals` with and without equalized variances.

    Rows and columns of high variance resemble structure in the unscaled matrix, and those of
    near-zero variance do so in the equalized matrix.

    Parameters
    ----------
    residuals : FloatArray of shape (row_count, column_count)
    rng : np.random.Generator

    Returns
    -------
    int
    """
    equalized = residuals.copy()
    for axis in (1, 0, 1, 0):
        norms = np.linalg.norm(equalized, axis=axis, keepdims=True)
        equalized /= np.where(norms > 0, norms, 1)
    return min(
        estimate_signal_rank(
            values, compute_truncated_svd(values, _MAX_CLUSTERS - 1, rng).singular_values
        )
        for values in (equalized, residuals)
    )


def estimate_cluster_counts(
    residuals: FloatArray, component_count: int, rng: np.random.Generator
) -> tuple[int, int]:
    """Estimate the numbers of row and column clusters from the singular vectors.

    The rank does not determine both: it is one less than the smaller number.

    Parameters
    ----------
    residuals : FloatArray of shape (row_count, column_count)
    component_count : int
    rng : np.random.Generator

    Returns
    -------
    row_cluster_count, column_cluster_count : int
    """
    left, singular_values, right = compute_truncated_svd(residuals, component_count, rng)
    total_sum_of_squares = np.einsum("ij,ij->", residuals, residuals, dtype=float)
    noise_sum_of_squares = max(
        total_sum_of_squares - float(singular_values @ singular_values),
        _MIN_NOISE_FRACTION * total_sum_of_squares,
    )
    noise_variance = noise_sum_of_squares / np.prod(
        np.maximum(np.subtract(residuals.shape, len(singular_values) + 1), 1)
    )
    row_cluster_count, column_cluster_count = (
        _count_ward_clusters(vectors * singular_values / np.sqrt(noise_variance), rng)
        for vectors in (left, right)
    )
    return row_cluster_count, column_cluster_count


def _count_ward_clusters(points: FloatArray, rng: np.random.Generator) -> int:
    """Return 1 plus the number of Ward merges that cost more than in standard normal noise.

    Bisecting n standard normal points reduces the sum of squares by about 2n / pi, and by more
    for small n.
    """
    _, _, heights, sizes = ward(rng.permutation(points)[:_MAX_WARD_POINTS]).T
    null_costs = (np.sqrt(sizes) + np.sqrt(points.shape[1]) + 2) ** 2
    return int(np.clip(1 + (heights**2 / 2 > null_costs).sum(), 2, _MAX_CLUSTERS))
