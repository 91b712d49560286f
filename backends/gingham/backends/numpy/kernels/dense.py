"""Z-scores, shuffles and submatrix sums of dense stacks."""

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.primitives.dense import CONSTANT_SD_TOLERANCE, IndexSetBatch
from gingham.backends.random import GOLDEN_GAMMA, mix_bits
from gingham.backends.types import Array, FloatArray, IntArray

_mix_bits = helper(mix_bits)


@kernel
def standardize_rows(matrix: FloatArray, out: FloatArray) -> None:
    """Write the z-scores of each row of `matrix` to `out`."""
    for row in range(len(matrix)):
        values = matrix[row]
        count = mean = sum_of_squares = 0.0
        for column in range(len(values)):
            value = np.float64(values[column])
            count += 1.0 if value == value else 0.0
            mean += value if value == value else 0.0
        mean /= count
        for column in range(len(values)):
            deviation = values[column] - mean
            sum_of_squares += deviation * deviation if deviation == deviation else 0.0
        scale = _compute_inverse_sd(sum_of_squares, count, mean)
        for column in range(len(values)):
            out[row, column] = (values[column] - mean) * scale


@kernel
def standardize_columns(
    matrix: FloatArray, out: FloatArray, counts: FloatArray, means: FloatArray, scales: FloatArray
) -> None:
    """Write the z-scores of each column of `matrix` to `out`.

    `counts`, `means` and `scales` are zero-initialized work buffers of shape (column_count,).
    """
    row_count, column_count = matrix.shape
    for row in range(row_count):
        for column in range(column_count):
            value = np.float64(matrix[row, column])
            counts[column] += 1.0 if value == value else 0.0
            means[column] += value if value == value else 0.0
    for column in range(column_count):
        means[column] /= counts[column]
    for row in range(row_count):
        for column in range(column_count):
            deviation = matrix[row, column] - means[column]
            scales[column] += deviation * deviation if deviation == deviation else 0.0
    for column in range(column_count):
        scales[column] = _compute_inverse_sd(scales[column], counts[column], means[column])
    for row in range(row_count):
        for column in range(column_count):
            out[row, column] = (matrix[row, column] - means[column]) * scales[column]


@helper
def _compute_inverse_sd(squared_deviations: float, count: float, mean: float) -> float:
    sd = np.sqrt(squared_deviations / (count - 1))
    return 1 / sd if sd > CONSTANT_SD_TOLERANCE * abs(mean) else 0.0


@kernel
def shuffle_segments(copies: Array, bounds: IntArray, keys: IntArray) -> None:
    """Shuffle each segment of each row of `copies` in place, by the Fisher-Yates algorithm."""
    for copy in range(len(copies)):
        values = copies[copy]
        for segment in range(len(bounds) - 1):
            start = bounds[segment]
            for i in range(bounds[segment + 1] - 1, start, -1):
                draw = _mix_bits(keys[copy] + np.uint64(i) * GOLDEN_GAMMA) >> np.uint64(32)
                swap_index = start + np.int64((draw * np.uint64(i - start + 1)) >> np.uint64(32))
                values[i], values[swap_index] = values[swap_index], values[i]


@kernel
def sum_columns(
    stack: FloatArray,
    rows: IndexSetBatch,
    columns: IndexSetBatch,
    sums: FloatArray,
    observed_counts: IntArray,
) -> None:
    """Add the signed column sums of each run's submatrix to the zero-initialized `sums`."""
    for run in range(len(sums)):
        matrix_index, observed_count = rows.matrix_indices[run], 0
        for i in range(rows.sizes[run]):
            row = np.uint32(rows.indices[run, i])
            sign = np.float32(-1 if rows.weights[run, i] < 0 else 1)
            for j in range(columns.sizes[run]):
                value = stack[matrix_index, row, np.uint32(columns.indices[run, j])]
                if value == value:
                    sums[run, j] += sign * value
                    observed_count += 1
        observed_counts[run] = observed_count
