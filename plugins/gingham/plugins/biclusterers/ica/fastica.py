"""Symmetric FastICA, the fixed-point iteration of Hyvarinen (1999).

scikit-learn's implementation warns when it does not converge, which is always the case on noise,
and a warning cannot be suppressed for a single thread.
"""

from typing import Literal

import numpy as np

from gingham.backends import FloatArray

Contrast = Literal["cumulants", "cube", "logcosh"]

_TOLERANCE = 1e-4


def run_fastica(
    whitened: FloatArray, initial_unmixing: FloatArray, contrast: Contrast, max_iterations: int
) -> FloatArray:
    """Find the rotation of whitened signals that maximizes their non-Gaussianity.

    Parameters
    ----------
    whitened : FloatArray of shape (component_count, observation_count)
        Uncorrelated rows with mean 0 and variance 1.
    initial_unmixing : FloatArray of shape (component_count, component_count)
        The initial W, which need not be orthogonal.
    contrast : Contrast
        The measure of non-Gaussianity.
    max_iterations : int
        The iteration stops here without a warning if it has not converged.

    Returns
    -------
    FloatArray of shape (component_count, observation_count)
        The independent sources.
    """
    unmixing = _orthogonalize_rows(initial_unmixing).astype(whitened.dtype)
    for _ in range(max_iterations):
        g, mean_g_prime = _apply_nonlinearity(unmixing @ whitened, contrast)
        previous = unmixing
        unmixing = _orthogonalize_rows(g @ whitened.T / whitened.shape[1] - mean_g_prime * unmixing)
        if abs(np.vecdot(unmixing, previous)).min() > 1 - _TOLERANCE:
            break
    return unmixing @ whitened


def initialize_unmixing(whitened: FloatArray) -> FloatArray:
    """Repeatedly select the observation farthest from the span of those selected (pivoted QR).

    From a random initialization, modules of equal size can converge to sources that only split
    the modules into two halves.

    Parameters
    ----------
    whitened : FloatArray of shape (component_count, observation_count)

    Returns
    -------
    FloatArray of shape (component_count, component_count)
        One selected observation per row.
    """
    squared_distances = (whitened * whitened).sum(axis=0)
    directions = np.zeros((len(whitened), len(whitened)))
    points = np.empty_like(directions)
    for point, direction in zip(points, directions, strict=True):
        point[:] = whitened[:, squared_distances.argmax()]
        direction[:] = point - directions @ point @ directions
        direction /= np.linalg.norm(direction)
        squared_distances -= (direction.astype(whitened.dtype) @ whitened) ** 2
    return points


def _apply_nonlinearity(
    sources: FloatArray, contrast: Contrast
) -> tuple[FloatArray, FloatArray | float]:
    """Return the paper's g of every value, and the mean of g' per unit-variance source."""

    def compute_mean_product(first: FloatArray, second: FloatArray) -> FloatArray:
        return np.vecdot(first, second)[:, None] / sources.shape[1]

    if contrast == "logcosh":
        g = np.tanh(sources)
        return g, 1 - compute_mean_product(g, g)
    squares = sources * sources
    if contrast == "cube":
        return squares * sources, 3
    # The gradient of skewness^2 / 12 + kurtosis^2 / 48, which approximates the negentropy.
    skewness = compute_mean_product(squares, sources)
    kurtosis = compute_mean_product(squares, squares) - 3
    return squares * (3 * skewness + kurtosis * sources), 3 * kurtosis


def _orthogonalize_rows(unmixing: FloatArray) -> FloatArray:
    """Return (W W')^(-1/2) W, computed by SVD so that W may be singular."""
    left, _, right = np.linalg.svd(unmixing)
    return left @ right
