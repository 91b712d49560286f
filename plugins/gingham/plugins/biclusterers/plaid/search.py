"""The search for one layer: initialization, binary least squares, and pruning.

The private functions are written for rows, and receive the transpose to work on columns.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gingham.backends import FloatArray
from gingham.plugins.biclusterers.plaid.model import Layer, compute_row_means

_POWER_ITERATIONS = 10
_MAX_START_COSINE = 0.9  # Starts whose column weights are more similar than this are duplicates.
_MIN_RELATIVE_WEIGHT = 0.3  # relative to the typical weight within a start
_CLIP_FACTOR = 4  # times the mean absolute residual
_EPSILON = 1e-30


def generate_starts(
    residuals: FloatArray, start_count: int, rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Yield distinct high or low blocks, strongest first, by sparse power iteration.

    Parameters
    ----------
    residuals : FloatArray of shape (row_count, column_count)
    start_count : int
        Number of initial vectors, with alternating signs.
    rng : np.random.Generator

    Yields
    ------
    rows, columns : IntArray
    """
    limit = _CLIP_FACTOR * abs(residuals).mean()
    residuals = residuals.clip(-limit, limit)  # Otherwise one outlier would be the strongest block.
    signs = np.resize(np.array([1, -1], np.float32), start_count)[:, None]
    column_weights = rng.standard_normal((start_count, residuals.shape[1]), np.float32)
    skewed_rows = _find_skewed_rows(residuals, start_count // 4)
    column_weights[: len(skewed_rows)] = _sparsify_weights(
        signs[: len(skewed_rows)] * residuals[skewed_rows]
    )
    for _ in range(_POWER_ITERATIONS):
        row_weights = _sparsify_weights((signs * column_weights) @ residuals.T)
        sums = signs * (row_weights @ residuals)
        column_weights = _sparsify_weights(sums)
    yielded_starts: list[int] = []
    for start in np.argsort(-(sums * column_weights).sum(axis=1), kind="stable"):
        if not (column_weights[yielded_starts] @ column_weights[start] > _MAX_START_COSINE).any():
            yielded_starts.append(start)
            yield _threshold_weights(row_weights[start]), _threshold_weights(column_weights[start])


def _find_skewed_rows(residuals: FloatArray, pair_count: int) -> NDArray[np.intp]:
    """Return the rows of highest and lowest skewness, alternating.

    They tend to belong to small layers, which random starts miss.
    """
    squares = np.square(residuals)
    skewness = (
        np.einsum("ij,ij->i", squares, residuals)
        / (compute_row_means(squares) + _EPSILON**0.5) ** 1.5
    )
    order = np.argsort(skewness, kind="stable")
    return np.column_stack([order[::-1][:pair_count], order[:pair_count]]).ravel()


def _sparsify_weights(sums: FloatArray) -> FloatArray:
    """Square the positive sums, zero the rest, and scale every row to unit norm."""
    weights = np.square(np.maximum(sums, 0))
    weights /= np.sqrt(np.einsum("sl,sl->s", weights, weights) + _EPSILON)[:, None]
    return weights


def _threshold_weights(weights: FloatArray) -> NDArray[np.intp]:
    return np.flatnonzero(
        weights > _MIN_RELATIVE_WEIGHT * (weights**3).sum() / ((weights**2).sum() + _EPSILON)
    )


def run_binary_least_squares(
    residuals: FloatArray, rows: NDArray[np.intp], columns: NDArray[np.intp], max_iterations: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Alternately select the rows and the columns whose sum of squares the layer reduces.

    This is the binary least squares update of Turner et al. (2005).

    Parameters
    ----------
    residuals : FloatArray of shape (row_count, column_count)
    rows, columns : IntArray
        Indices of the initial block.
    max_iterations : int

    Returns
    -------
    rows, columns : IntArray
    """
    row_count, column_count = residuals.shape
    row_means, column_means = compute_row_means(residuals), compute_row_means(residuals.T)
    for _ in range(max_iterations):
        if min(len(rows), len(columns)) < 2:
            break
        previous_block = rows, columns
        rows = _update_membership(residuals.take(columns, axis=1), rows, row_means, column_count)
        if len(rows):
            columns = _update_membership(residuals[rows].T, columns, column_means, row_count)
        if all(map(np.array_equal, previous_block, (rows, columns))):
            break
    return rows, columns


def _update_membership(
    values: FloatArray, layer_rows: NDArray[np.intp], row_means: FloatArray, column_count: int
) -> NDArray[np.intp]:
    """Return the rows that the layer fits better, after refitting their background effects.

    `values` has only the layer's columns, and `row_means` are over all `column_count` columns.
    Without the refit an excluded row would stay excluded, since its background absorbs some of the
    layer's effect.
    """
    profile_sum = compute_row_means(values[layer_rows].T).sum()
    refit_gains = profile_sum * (profile_sum / column_count - 2 * row_means)
    return np.flatnonzero(_compute_explained_sum_of_squares(values, layer_rows) + refit_gains > 0)


def _compute_explained_sum_of_squares(
    values: FloatArray, layer_rows: NDArray[np.intp]
) -> FloatArray:
    """Return the reduction of every row's sum of squares. Only `layer_rows` have a row effect."""
    block = values[layer_rows]
    profile = compute_row_means(block.T)
    explained_sum_of_squares = 2 * (values @ profile) - profile @ profile
    explained_sum_of_squares[layer_rows] += (
        len(profile) * (compute_row_means(block) - profile.mean()) ** 2
    )
    return explained_sum_of_squares


def prune_layer(
    residuals: FloatArray,
    rows: NDArray[np.intp],
    columns: NDArray[np.intp],
    row_release: float,
    column_release: float,
) -> Layer | None:
    """Release rows and columns alternately, until the layer explains all remaining ones well.

    Parameters
    ----------
    residuals : FloatArray of shape (row_count, column_count)
    rows, columns : IntArray
        Indices of the block.
    row_release, column_release : float
        The fraction of a row's or column's mean square that the layer must explain.

    Returns
    -------
    Layer or None
        None if fewer than two rows or columns remain.
    """
    block = residuals[np.ix_(rows, columns)]
    while min(shape := block.shape) >= 2:
        selected = _select_explained_rows(block, row_release)
        rows, block = rows[selected], block[selected]
        if len(rows) < 2:
            break
        selected = _select_explained_rows(block.T, column_release)
        columns, block = columns[selected], block[:, selected]
        if block.shape == shape:
            return Layer.from_block(block, rows, columns)
    return None


def _select_explained_rows(block: FloatArray, min_fraction: float) -> NDArray[np.intp]:
    """Return the rows for which the layer explains over `min_fraction` of the mean square.

    Mean squares correct for the many parameters per value of a small layer.
    """
    row_count, column_count = block.shape
    total_sum_of_squares = np.einsum("ij,ij->i", block, block)
    residual_sum_of_squares = total_sum_of_squares - _compute_explained_sum_of_squares(
        block, np.arange(row_count)
    )
    dof_fraction = (row_count - 1) * (column_count - 1) / (row_count * column_count)
    return np.flatnonzero(
        residual_sum_of_squares < (1 - min_fraction) * dof_fraction * total_sum_of_squares
    )
