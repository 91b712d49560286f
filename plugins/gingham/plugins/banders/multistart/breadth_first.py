"""Initial order for a very long noise-free band, whose first axis converges too slowly."""

import numpy as np

from gingham.backends import FloatArray, Patterns
from gingham.plugins.banders.base import compute_row_means
from gingham.plugins.banders.rcm import build_bipartite_graph

_SMOOTHING_ITERATIONS = 40


def compute_breadth_first_keys(patterns: Patterns) -> tuple[FloatArray, FloatArray]:
    """Rank the nodes breadth-first from a peripheral node, and smooth by reciprocal averaging.

    Parameters
    ----------
    patterns : Patterns of shape (1, row_count, column_count)
        A single connected matrix.

    Returns
    -------
    row_keys : FloatArray of shape (1, row_count)
    column_keys : FloatArray of shape (1, column_count)
    """
    from scipy.sparse.csgraph import breadth_first_order

    _, row_count, column_count = patterns.shape
    graph, visit_order = build_bipartite_graph(patterns.to_host()[0]), np.zeros(1, int)
    for _ in range(2):  # The first traversal only finds a peripheral node.
        visit_order = breadth_first_order(graph, visit_order[-1], return_predecessors=False)
    visit_ranks = np.zeros(row_count + column_count)
    visit_ranks[visit_order] = np.arange(len(visit_order))
    row_keys = patterns.backend.to_device(visit_ranks[None, :row_count])
    for _ in range(_SMOOTHING_ITERATIONS):
        column_keys = compute_row_means(patterns.transpose_matrices(), row_keys)
        row_keys = compute_row_means(patterns, column_keys)
    return row_keys, column_keys
