"""Algorithms 1 to 3 of the paper, which delete and add nodes (rows and columns)."""

import numpy as np
from numpy.typing import NDArray

from gingham.backends import FloatArray, IntArray
from gingham.plugins.biclusterers.cheng_church.kernels import delete_single_nodes

type Block = tuple[NDArray[np.intp], NDArray[np.intp]]
"""The ascending row indices and column indices of a submatrix."""

_MIN_NODES_FOR_MULTIPLE_DELETION = 100  # The paper uses single node deletion on a shorter axis.


def delete_nodes(values: FloatArray, block: Block, delta: float, alpha: float) -> Block:
    """Apply multiple node deletion (Algorithm 2) and then single node deletion (Algorithm 1).

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        Without missing values.
    block : Block
        The initial submatrix.
    delta : float
        Maximum mean squared residue.
    alpha : float
        The threshold of multiple node deletion, relative to the block's mean squared residue.

    Returns
    -------
    Block
        A submatrix of `block` whose mean squared residue is at most `delta`.
    """
    rows, columns = block
    submatrix = values[rows].take(columns, axis=1)
    while max(shape := submatrix.shape) >= _MIN_NODES_FOR_MULTIPLE_DELETION:
        mean_squares = compute_mean_squared_residues(submatrix)
        if mean_squares.mean() <= delta:
            return rows, columns
        selected = _select_low_residue_nodes(mean_squares, alpha)
        rows, submatrix = rows[selected], submatrix[selected]
        selected = _select_low_residue_nodes(compute_mean_squared_residues(submatrix.T), alpha)
        columns, submatrix = columns[selected], submatrix.take(selected, axis=1)
        if submatrix.shape == shape:
            break
    selected_rows, selected_columns = _run_single_node_deletion(submatrix, delta)
    return rows[selected_rows], columns[selected_columns]


def add_nodes(values: FloatArray, block: Block) -> Block:
    """Add the columns and then the rows that do not raise the residue, repeatedly (Algorithm 3).

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        Without missing values.
    block : Block

    Returns
    -------
    Block
    """
    rows, columns = block
    while True:
        node_count = len(rows) + len(columns)
        columns = _add_low_residue_rows(values[rows].T, columns)
        rows = _add_low_residue_rows(values.take(columns, axis=1), rows)
        if len(rows) + len(columns) == node_count:
            return rows, columns


def compute_mean_squared_residues(
    values: FloatArray, block_rows: IntArray | slice = slice(None)
) -> FloatArray:
    """Compute every row's mean squared residue against the column means of `block_rows`.

    Parameters
    ----------
    values : FloatArray of shape (row_count, block_column_count)
    block_rows : IntArray or slice, default all rows

    Returns
    -------
    FloatArray of shape (row_count,)
    """
    residues = values - values[block_rows].mean(axis=0)
    residues -= residues.mean(axis=1, keepdims=True)
    return np.einsum("ij,ij->i", residues, residues) / values.shape[1]


def _select_low_residue_nodes(mean_squares: FloatArray, alpha: float) -> NDArray[np.intp]:
    limit = (
        alpha * mean_squares.mean()
        if len(mean_squares) >= _MIN_NODES_FOR_MULTIPLE_DELETION
        else np.inf
    )
    # Rounding can make `limit` less than the minimum, and at least one node must remain.
    return np.flatnonzero(mean_squares <= max(limit, mean_squares.min()))


def _add_low_residue_rows(values: FloatArray, block_rows: IntArray) -> NDArray[np.intp]:
    mean_squares = compute_mean_squared_residues(values, block_rows)
    is_selected = mean_squares <= mean_squares[block_rows].mean()
    is_selected[block_rows] = True
    return np.flatnonzero(is_selected)


def _run_single_node_deletion(submatrix: FloatArray, delta: float) -> Block:
    residues = submatrix - submatrix.mean(axis=0, dtype=float)
    residues -= residues.mean(axis=1, keepdims=True)
    vectors_by_axis = np.ascontiguousarray(residues), np.ascontiguousarray(residues.T)
    nodes = tuple(np.arange(len(vectors), dtype=np.uint32) for vectors in vectors_by_axis)
    sums = tuple(np.zeros(len(vectors)) for vectors in vectors_by_axis)
    norms = tuple(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) for vectors in vectors_by_axis)
    sizes = np.array(submatrix.shape)
    delete_single_nodes(vectors_by_axis, nodes, sums, norms, sizes, delta)
    rows, columns = (np.sort(nodes[axis][: sizes[axis]]).astype(np.intp) for axis in (0, 1))
    return rows, columns
