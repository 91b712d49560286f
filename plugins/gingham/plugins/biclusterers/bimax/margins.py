"""A null model that separates real blocks from those that dense rows or columns form by chance."""

from gingham.backends import BoolArray, IntArray
from gingham.biclusters import log_choices


class MarginNullModel:
    """Random binary matrices with the row sums, or with the column sums, of `mask`.

    Parameters
    ----------
    mask : BoolArray of shape (row_count, column_count)
    """

    def __init__(self, mask: BoolArray) -> None:
        self._row_sums, self._column_sums = mask.sum(axis=1), mask.sum(axis=0)

    def score_block(self, rows: IntArray, columns: IntArray) -> float:
        """Compute -log(expected number of such blocks of ones) under the null model.

        Parameters
        ----------
        rows, columns : IntArray
            The indices of a block of ones.

        Returns
        -------
        float
            The lower of the scores for shuffling within rows and for shuffling within columns.
        """
        row_count, column_count = len(rows), len(columns)
        log_row_sets = log_choices(len(self._row_sums), row_count)
        log_column_sets = log_choices(len(self._column_sums), column_count)
        row_surprisal = (log_column_sets - log_choices(self._row_sums[rows], column_count)).sum()
        column_surprisal = (log_row_sets - log_choices(self._column_sums[columns], row_count)).sum()
        return float(min(row_surprisal, column_surprisal) - log_row_sets - log_column_sets)
