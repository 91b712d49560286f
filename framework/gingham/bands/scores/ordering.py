"""All scores of one order of the rows and columns."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Backend, FloatArray, Patterns, SparseArray
from gingham.bands.permutations import (
    Orders,
    compute_coordinates,
    compute_positions,
    create_identity_order,
)
from gingham.bands.scores.banding_score import compute_axis_gbs, compute_banding_scores
from gingham.bands.scores.likelihood import fit_band
from gingham.errors import GinghamError, format_value


class BandScores(dict[str, float]):
    """The scores of one seriation, as a dictionary with additional attributes.

    The keys are `gbs`, `row_gbs`, `column_gbs`, `average_band_width` and `flips`, for which lower
    is more banded, and `log_likelihood`, for which higher is more banded.

    Attributes
    ----------
    row_scores : FloatArray of shape (row_count,)
        The banding score of each row (Abdullahi and Coenen), in the scored order.
    column_scores : FloatArray of shape (column_count,)
        The banding score of each column, in the scored order.
    flips_are_exact : bool
        Whether `flips` is the minimum, as opposed to an upper bound.
    """

    row_scores: NDArray[np.float64]
    column_scores: NDArray[np.float64]
    flips_are_exact: bool = True


class BandFinding(NamedTuple):
    """The single finding of a seriation, as a significance test receives it.

    Attributes
    ----------
    score : float
        The statistic that is compared with the null replicates. Higher is more banded.
    scores : dict of str to float
        All scores of the order by name, as `gingham.band_scores` returns them.
    shape : tuple of int
        The numbers of rows and columns, including the empty ones.
    density : float
        The fraction of elements that are 1.
    """

    score: float
    scores: dict[str, float]
    shape: tuple[int, int]
    density: float


def parse_order(raw_order: Any, names: list[str], axis: str) -> NDArray[np.intp]:
    """Convert a user's order of one axis to a permutation of its indices.

    Parameters
    ----------
    raw_order : array-like of int or str, or None
        Every index or every name, once. None is the identity order.
    names : list of str
        The names of the axis.
    axis : {"row", "column"}
        The axis, for the error message.

    Returns
    -------
    IntArray of shape (len(names),)

    Raises
    ------
    GinghamError
        If `raw_order` is not a permutation.
    """
    if raw_order is None:
        return np.arange(len(names))
    keys = np.ravel(raw_order).tolist()
    index_by_key: dict[Any, int] = {name: index for index, name in enumerate(names)}
    if not any(isinstance(key, str) for key in keys):
        index_by_key = {index: index for index in range(len(names))}
    if len(keys) != len(index_by_key) or index_by_key.keys() != set(keys):
        missing_keys = index_by_key.keys() - set(keys)
        problem = (
            f"lacks {format_value(min(missing_keys))}"
            if missing_keys
            else f"has {len(keys)} entries"
        )
        raise GinghamError(
            f"{axis}_order {problem}; list each of the {len(names)} {axis}s once, "
            "by name or by zero-based index"
        )
    return np.array([index_by_key[key] for key in keys])


def _score_axes(
    patterns: Patterns, orders: Orders | None = None
) -> list[tuple[FloatArray, FloatArray]]:
    """Return the (banding scores, GBS) of the rows and then of the columns."""
    backend, axes = patterns.backend, (patterns.rows, patterns.columns)
    axis_orders = orders or [create_identity_order(backend.xp, batch) for batch in axes]
    positions = [compute_positions(backend.xp, order) for order in axis_orders]
    results = []
    for batch, major_positions, minor_positions in zip(
        axes, positions, positions[::-1], strict=True
    ):
        scores = compute_banding_scores(backend, batch, minor_positions, batch.minor_size)
        results.append(
            (
                scores,
                compute_axis_gbs(backend.xp, scores, major_positions, major_positions.shape[1]),
            )
        )
    return results


def compute_gbs(patterns: Patterns, orders: Orders | None = None) -> NDArray[np.float64]:
    """Compute the global banding score (GBS) of Abdullahi and Coenen for each matrix.

    Parameters
    ----------
    patterns : Patterns of shape (matrix_count, row_count, column_count)
        The binary matrices.
    orders : Orders, optional
        The row and column orders to score, on the device. The default is the identity order.

    Returns
    -------
    FloatArray of shape (matrix_count,)
        The mean of the row GBS and the column GBS, on the host. Lower is more banded.
    """
    (_, row_gbs), (_, column_gbs) = _score_axes(patterns, orders)
    return np.asarray(patterns.backend.to_host((row_gbs + column_gbs) / 2))


def score_ordering(ordered: SparseArray, backend: Backend) -> BandScores:
    """Compute all scores of a binary matrix in its current order.

    Parameters
    ----------
    ordered : SparseArray of shape (row_count, column_count)
        The reordered matrix. Its indices are sorted in place.
    backend : Backend

    Returns
    -------
    BandScores
    """
    from gingham.bands.scores.flips import compute_min_flips  # Lazy, because it imports numba.

    ordered.sort_indices()
    wait_for_flips = backend.run_in_background(lambda: compute_min_flips(ordered), ordered.nnz)
    patterns, xp = Patterns.from_matrices(backend, [ordered]), backend.xp
    (row_scores, row_gbs), (column_scores, column_gbs) = (
        [backend.to_host(array)[0] for array in axis_result]
        for axis_result in _score_axes(patterns)
    )
    coordinates = (
        compute_coordinates(xp, create_identity_order(xp, batch), batch)
        for batch in (patterns.rows, patterns.columns)
    )
    log_likelihood = backend.to_host(fit_band(patterns, *coordinates).scores)[0]
    band_width = _compute_average_band_width(ordered)
    flip_count, is_exact = wait_for_flips()
    scores = BandScores(
        gbs=float(row_gbs + column_gbs) / 2,
        row_gbs=float(row_gbs),
        column_gbs=float(column_gbs),
        average_band_width=band_width,
        flips=flip_count,
        log_likelihood=float(log_likelihood),
    )
    scores.row_scores, scores.column_scores = row_scores, column_scores
    scores.flips_are_exact = is_exact
    return scores


def _compute_average_band_width(ordered: SparseArray) -> float:
    """Return the mean offset of the ones from the diagonal, with both axes scaled to [0, 1]."""
    row_centers, column_centers = ((np.arange(size) + 0.5) / size for size in ordered.shape)
    offsets = np.repeat(row_centers, np.diff(ordered.indptr))
    offsets -= column_centers[ordered.indices]
    return float(np.abs(offsets, out=offsets).sum() / max(1, len(offsets)))
