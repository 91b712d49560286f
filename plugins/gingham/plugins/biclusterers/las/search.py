"""The outer loop of LAS: find the best submatrix, subtract its average, and repeat."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gingham import Bicluster
from gingham.backends import Backend, FloatArray
from gingham.biclusters import CHANCE_SCORE
from gingham.plugins.biclusterers.las.local_search import BlockBatch, LocalSearch
from gingham.plugins.biclusterers.las.score import compute_las_score

# The limit on starts x rows per batch. It affects the result, so it is the same on every device.
_MAX_BATCH_ELEMENTS = 4_000_000


def extract_submatrices(
    z_scores: FloatArray, start_count: int, rng: np.random.Generator, backend: Backend
) -> Iterator[Bicluster]:
    """Yield large average submatrices until a round finds none above `CHANCE_SCORE`.

    Parameters
    ----------
    z_scores : FloatArray of shape (row_count, column_count)
        Modified in place: the average of every yielded block is subtracted from it.
    start_count : int
        Number of starts per round and sign.
    rng : np.random.Generator
    backend : Backend
        The backend that stores `z_scores`.

    Yields
    ------
    Bicluster
        Unscored, with `average` and `las_score` in its details.
    """
    is_wide = z_scores.shape[1] > z_scores.shape[0]
    residuals = z_scores.T if is_wide else z_scores
    search, has_new_blocks = LocalSearch(residuals, backend), True
    while has_new_blocks:
        has_new_blocks = False
        for batch in _generate_starts(residuals.shape, start_count, rng):
            columns, signs = map(backend.to_device, batch)
            blocks = search.search_free_size(search.search_fixed_size(columns, signs, rng))
            for block in _deflate_residuals(residuals, blocks, search, backend):
                has_new_blocks = True
                yield replace(block, rows=block.columns, columns=block.rows) if is_wide else block


def _generate_starts(
    shape: tuple[int, ...], start_count: int, rng: np.random.Generator
) -> Iterator[tuple[FloatArray, FloatArray]]:
    """Yield batches of column indicators and signs, with every start once per sign.

    A start is a single column, so that other columns do not dilute a small block.
    """
    # No column repeats until all have been used.
    columns = np.resize(rng.permutation(shape[1]), start_count)
    batch_size = max(1, _MAX_BATCH_ELEMENTS // (2 * shape[0]))
    for batch in np.split(columns, range(batch_size, start_count, batch_size)):
        indicators = batch.repeat(2)[:, None] == np.arange(shape[1])
        yield (
            indicators.astype(np.float32),
            np.resize([1, -1], (len(indicators), 1)).astype(np.float32),
        )


def _deflate_residuals(
    residuals: FloatArray, blocks: BlockBatch, search: LocalSearch, backend: Backend
) -> Iterator[Bicluster]:
    """Refine, subtract and yield `blocks` greedily, rescoring the rest after every subtraction."""
    rows, columns, signs = blocks
    sums = (rows @ residuals * columns * signs).sum(axis=1, dtype=float)
    sizes = [backend.to_host(indicators.sum(axis=1, dtype=float)) for indicators in (rows, columns)]
    is_pending = np.ones(len(sums), bool)
    while True:
        scores = compute_las_score(backend.to_host(sums), sizes[0], sizes[1], residuals.shape)
        best_index = int(np.where(is_pending, scores, -np.inf).argmax())
        if not is_pending[best_index] or scores[best_index] <= CHANCE_SCORE:
            return
        is_pending[best_index] = False
        best_block = search.search_free_size(blocks.copy_block(best_index))
        bicluster = _subtract_average(residuals, best_block, backend)
        overlap_counts = (rows @ best_block.rows[0]) * (columns @ best_block.columns[0])
        sums -= bicluster.details["average"] * signs[:, 0] * overlap_counts
        yield bicluster


def _subtract_average(residuals: FloatArray, block: BlockBatch, backend: Backend) -> Bicluster:
    """Subtract a single block's average from `residuals`, and return it as a bicluster."""
    rows, columns = map(backend.xp.flatnonzero, (block.rows, block.columns))
    average = float(residuals[rows[:, None], columns].mean(dtype=float))
    residuals[rows[:, None], columns] -= average
    row_count, column_count = len(rows), len(columns)
    score = compute_las_score(
        abs(average) * row_count * column_count, row_count, column_count, residuals.shape
    )
    details = {"average": average, "las_score": float(score)}
    return Bicluster(backend.to_host(rows), backend.to_host(columns), details=details)
