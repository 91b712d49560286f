"""Reverse Cuthill-McKee ordering, computed by SciPy."""

import numpy as np

from gingham import Matrix
from gingham.backends import IntArray, SparseArray
from gingham.bands import Orders
from gingham.interfaces import Bander, Context


class Rcm(Bander):
    """The reverse Cuthill-McKee ordering of the bipartite graph of rows and columns."""

    name = "rcm"
    summary = "Breadth-first order of the bipartite row-column graph, for noise-free bands."
    citation = (
        "Cuthill E, McKee J (1969). Reducing the bandwidth of sparse symmetric matrices. "
        "Proceedings of the 24th ACM National Conference, 157-172."
    )
    accepts_sparse = thread_safe = True

    def order(self, matrix: Matrix, context: Context) -> Orders:
        """Order the bipartite graph's nodes, and split them into rows and columns."""
        from scipy import sparse
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        values, (row_count, column_count) = sparse.csr_array(matrix.values), matrix.shape
        if self.fixed == "columns":
            return _order_by_first_nonzero(values), np.arange(column_count)
        if self.fixed == "rows":
            return np.arange(row_count), _order_by_first_nonzero(values.T.tocsr())
        nodes = reverse_cuthill_mckee(build_bipartite_graph(values), symmetric_mode=True)
        return nodes[nodes < row_count], nodes[nodes >= row_count] - row_count


def build_bipartite_graph(values: SparseArray) -> SparseArray:
    """Build the graph that has an edge between row i and column j for each nonzero (i, j).

    Parameters
    ----------
    values : SparseArray of shape (row_count, column_count)
        The binary matrix.

    Returns
    -------
    SparseArray of shape (row_count + column_count, row_count + column_count)
        The symmetric adjacency matrix. Column j is node `row_count + j`.
    """
    from scipy import sparse

    row_count, column_count = values.shape
    transposed = values.T.tocsr()
    indices = np.concatenate([values.indices + row_count, transposed.indices])
    offsets = np.concatenate([values.indptr, transposed.indptr[1:] + values.nnz])
    return sparse.csr_array(
        (np.ones(len(indices), bool), indices, offsets), (row_count + column_count,) * 2
    )


def _order_by_first_nonzero(values: SparseArray) -> IntArray:
    """Order the rows as a breadth-first search from the columns would, with ties by nnz."""
    return np.lexsort((np.diff(values.indptr), values.argmax(axis=1)))
