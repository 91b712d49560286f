"""The numba kernel of `average-groups`."""

from gingham.backends import FloatArray, IntArray
from gingham.backends.jit import kernel


@kernel
def average_columns(
    values: FloatArray, groups: IntArray, sums: FloatArray, counts: FloatArray, means: FloatArray
) -> None:
    """Average the observed values of each column group, row by row.

    Parameters
    ----------
    values : FloatArray of shape (row_count, column_count)
        The matrix, with NaN for missing values.
    groups : IntArray of shape (column_count,)
        The group index of each column.
    sums, counts : FloatArray of shape (group_count,)
        Buffers.
    means : FloatArray of shape (row_count, group_count)
        Output. A group without observed values is NaN.
    """
    for row in range(len(values)):
        sums[:], counts[:] = 0, 0
        for column, group in enumerate(groups):
            value = values[row, column]
            sums[group] += value if value == value else 0
            counts[group] += value == value
        for group in range(len(sums)):
            means[row, group] = sums[group] / counts[group]
