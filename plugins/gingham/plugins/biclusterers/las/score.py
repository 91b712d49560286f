"""The significance score that LAS maximizes."""

import numpy as np
from scipy.special import log_ndtr

from gingham.backends import FloatArray
from gingham.biclusters import log_choices


def compute_las_score(
    sums: FloatArray | float,
    row_counts: FloatArray | int,
    column_counts: FloatArray | int,
    shape: tuple[int, ...],
) -> FloatArray:
    """Compute -log(number of blocks of that shape * P(such a sum in standard normal noise)).

    Parameters
    ----------
    sums, row_counts, column_counts : scalar or FloatArray of shape (block_count,)
        The sum and the dimensions of every block.
    shape : tuple of int
        The shape of the matrix.

    Returns
    -------
    scalar or FloatArray of shape (block_count,)
    """
    log_block_counts = log_choices(shape[0], row_counts) + log_choices(shape[1], column_counts)
    return -log_ndtr(-sums / np.sqrt(row_counts * column_counts)) - log_block_counts
