"""The plan of an ISA search: the initial rows, thresholds and directions of every run."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from gingham.backends import FloatArray, IntArray

Direction = Literal["high", "low", "both", "either"]

_TAIL_CODES = {"high": 1, "low": -1, "both": 0}
_MAX_START_SIZE = 5


class RunPlan(NamedTuple):
    """The runs of one search.

    Attributes
    ----------
    start_rows : IntArray of shape (start_count, max_start_size)
        The ascending row indices of every start, padded on the right.
    start_sizes : IntArray of shape (start_count,)
    start_indices : IntArray of shape (run_count,)
        The start that every run uses.
    row_thresholds, column_thresholds : FloatArray of shape (run_count,)
    row_tails, column_tails : IntArray of shape (run_count,)
        1 selects the upper tail, -1 the lower tail, and 0 both.
    """

    start_rows: IntArray
    start_sizes: IntArray
    start_indices: IntArray
    row_thresholds: FloatArray
    column_thresholds: FloatArray
    row_tails: IntArray
    column_tails: IntArray


def resolve_directions(
    row_direction: Direction, column_direction: Direction
) -> list[tuple[int, int]]:
    """Return the (row, column) pairs of tail codes to search.

    `either` follows the other axis if that is `high` or `low`, and otherwise expands to both.
    """
    if "either" not in (row_direction, column_direction):
        tails = [0]
    else:
        tails = [
            _TAIL_CODES[direction]
            for direction in (row_direction, column_direction)
            if direction in ("high", "low")
        ] or [1, -1]
    return [
        (_TAIL_CODES.get(row_direction, tail), _TAIL_CODES.get(column_direction, tail))
        for tail in tails
    ]


def plan_runs(
    starts: int | Sequence[Sequence[int]],
    row_thresholds: Sequence[float],
    column_thresholds: Sequence[float],
    tail_pairs: list[tuple[int, int]],
    row_count: int,
    rng: np.random.Generator,
) -> RunPlan:
    """Combine the starts with the threshold grid and the directions.

    Parameters
    ----------
    starts : int, or sequence of sequences of int
        A number of random starts, which are drawn anew for every pair of thresholds and cycle
        through `tail_pairs`. Or sets of row indices, which all run with every pair of thresholds
        and every pair of tails.
    row_thresholds, column_thresholds : sequence of float
    tail_pairs : list of tuple of int
        The result of `resolve_directions`.
    row_count : int
        Number of rows of the matrix.
    rng : np.random.Generator

    Returns
    -------
    RunPlan
    """
    runs_per_pair = starts if isinstance(starts, int) else len(starts) * len(tail_pairs)
    row_grid, column_grid, run_numbers = (
        grid.ravel()
        for grid in np.meshgrid(
            row_thresholds, column_thresholds, range(runs_per_pair), indexing="ij"
        )
    )
    if isinstance(starts, int):
        start_indices = np.arange(len(run_numbers))
        start_rows, sizes = _sample_starts(len(run_numbers), row_count, rng)
    else:
        start_indices = run_numbers // len(tail_pairs)
        sizes = np.array([len(start) for start in starts])
        start_rows = np.zeros((len(starts), sizes.max()), np.int32)
        start_rows[np.arange(sizes.max()) < sizes[:, None]] = np.concatenate(
            list(map(sorted, starts))
        )
    row_tails, column_tails = np.array(tail_pairs, np.int8)[run_numbers % len(tail_pairs)].T
    return RunPlan(start_rows, sizes, start_indices, row_grid, column_grid, row_tails, column_tails)


def _sample_starts(
    start_count: int, row_count: int, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return the padded row indices and the sizes of random starts.

    The sizes vary, because one row finds small blocks best and several are robust to an outlier.
    """
    offsets = np.arange(min(_MAX_START_SIZE, row_count - 1))
    sizes = rng.integers(1, len(offsets) + 1, (start_count, 1))
    samples = np.where(
        offsets < sizes,
        rng.integers(0, row_count - sizes + 1, (start_count, len(offsets))),
        row_count,
    )
    return np.sort(samples) + offsets, sizes[:, 0]  # The offsets make a start's rows distinct.
