"""The numba kernel of the sparse shuffles."""

import numpy as np

from gingham.backends import GOLDEN_GAMMA, BoolArray, IntArray, mix_bits
from gingham.backends.jit import helper, kernel

_mix_bits = helper(mix_bits)


@kernel
def sample_distinct_columns(
    sampling_table: IntArray,
    row_offsets: IntArray,
    row_mask: BoolArray,
    key: np.uint64,
    last_rows: IntArray,
    indices: IntArray,
) -> None:
    """Sample distinct columns for the rows in `row_mask`, rejecting duplicates.

    Parameters
    ----------
    sampling_table : IntArray of shape (table_size,)
        Column indices, each repeated in proportion to its probability.
    row_offsets : IntArray of shape (row_count + 1,)
        The CSR row offsets into `indices`.
    row_mask : BoolArray of shape (row_count,)
        The rows to sample.
    key : np.uint64
        Initial state of the random stream.
    last_rows : IntArray of shape (column_count,)
        Buffer, initially -1, for the last row that sampled each column.
    indices : IntArray of shape (nnz,)
        Output: the sampled column indices.
    """
    for row in range(len(row_mask)):
        entry = row_offsets[row]
        while row_mask[row] and entry < row_offsets[row + 1]:
            key += GOLDEN_GAMMA
            random_bits = _mix_bits(key) >> np.uint64(32)
            column = sampling_table[(random_bits * np.uint64(len(sampling_table))) >> np.uint64(32)]
            indices[entry] = column
            entry += last_rows[column] != row
            last_rows[column] = row
