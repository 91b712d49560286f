"""Kernels that read the training rows of many folds from one matrix."""

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.simd import (
    NARROW_LANES,
    Vector,
    full_like,
    load_narrow,
    store_vector,
    where,
)
from gingham.backends.types import FloatArray, IntArray


@kernel
def compute_class_moments(
    values: FloatArray,
    row_indices: IntArray,
    class_end_offsets: IntArray,
    has_missing: bool,
    tile: FloatArray,
    moments: FloatArray,
) -> None:
    """Write the means, squared deviations and, if `has_missing`, the counts to `moments`.

    The work buffer `tile`, of shape (block_count, row_count, NARROW_LANES), stays in cache while
    all folds read it.
    """
    row_count, feature_count = values.shape
    block_count = -(-feature_count // NARROW_LANES)
    for first_block in range(0, block_count, len(tile)):
        blocks_in_tile = min(len(tile), block_count - first_block)
        for row in range(row_count):
            for block in range(blocks_in_tile):
                row_values = values[row, (first_block + block) * NARROW_LANES :]
                if len(row_values) >= NARROW_LANES:
                    store_vector(tile[block], row, load_narrow(row_values, 0))
                else:
                    for lane in range(NARROW_LANES):
                        tile[block, row, lane] = row_values[min(lane, len(row_values) - 1)]
        for block in range(blocks_in_tile):
            for fold in range(len(row_indices)):
                start = 0
                for label in range(class_end_offsets.shape[1]):
                    class_indices = row_indices[fold, start : class_end_offsets[fold, label]]
                    start = class_end_offsets[fold, label]
                    count, mean, sum_of_squares = _compute_moments(
                        tile[block], class_indices, has_missing
                    )
                    store_vector(moments[0, fold, label], first_block + block, mean)
                    store_vector(moments[1, fold, label], first_block + block, sum_of_squares)
                    if has_missing:
                        store_vector(moments[2, fold, label], first_block + block, count)


@helper
def _compute_moments(
    block: FloatArray, class_indices: IntArray, has_missing: bool
) -> tuple[Vector, Vector, Vector]:
    """Return the count, mean and squared deviations of the rows `class_indices` of `block`.

    The sums are relative to one of the values, so that a large mean costs no precision.
    """
    zero = full_like(load_narrow(block, 0), 0)
    one, count, origin, total, sum_of_squares = full_like(zero, 1), zero, zero, zero, zero
    if has_missing:
        for row in class_indices:
            value = load_narrow(block, row)
            origin = where(value == value, value, origin)
            count = count + where(value == value, one, zero)
        for row in class_indices:
            value = load_narrow(block, row)
            deviation = where(value == value, value - origin, zero)
            total, sum_of_squares = total + deviation, sum_of_squares + deviation * deviation
    elif len(class_indices):
        count, origin = full_like(zero, len(class_indices)), load_narrow(block, class_indices[0])
        for row in class_indices:
            deviation = load_narrow(block, row) - origin
            total, sum_of_squares = total + deviation, sum_of_squares + deviation * deviation
    shift = total / where(count > zero, count, one)
    sum_of_squares = sum_of_squares - total * shift
    return count, origin + shift, where(sum_of_squares > zero, sum_of_squares, zero)


@kernel
def gather_values(
    values: FloatArray,
    row_indices: IntArray,
    feature_indices: IntArray,
    output_indices: IntArray,
    transforms: FloatArray,
    limit: float,
    row_buffer: FloatArray,
    out: FloatArray,
) -> None:
    """Write the imputed, centered, scaled and clipped submatrix of each fold to `out`.

    `feature_indices` is ascending, so that the reads can be prefetched. `output_indices` contains
    the output column of each feature.
    """
    for fold in range(len(out)):
        fill, center, factor = transforms[fold, 0], transforms[fold, 1], transforms[fold, 2]
        source_columns, target_columns = feature_indices[fold], output_indices[fold]
        for i in range(out.shape[1]):
            row_values, out_row = values[row_indices[fold, i]], out[fold, i]
            # The gather is a separate loop, so that the arithmetic vectorizes.
            for j in range(len(row_buffer)):
                row_buffer[target_columns[j]] = row_values[source_columns[j]]
            for column in range(len(row_buffer)):
                value, fill_value = row_buffer[column], fill[column]
                value = ((value if value == value else fill_value) - center[column]) * factor[
                    column
                ]
                value = limit if value > limit else value
                out_row[column] = -limit if value < -limit else value


@kernel
def count_exceedances(
    null_statistics: FloatArray,
    order: IntArray,
    thresholds: FloatArray,
    buffer: FloatArray,
    counts: IntArray,
) -> None:
    """Add the pointwise and the running-maximum exceedances to the two rows of `counts`.

    `thresholds` and `counts` are already permuted by `order`.
    """
    ordered_values, maxima = buffer[0], buffer[1]
    for statistics in null_statistics:
        running_max = statistics[order[0]]
        for i in range(len(order)):
            value = statistics[np.uintp(order[i])]
            running_max = value if value > running_max else running_max
            ordered_values[i], maxima[i] = value, running_max
        # The counting is a separate loop, so that it vectorizes.
        for k in range(2):
            compared_values, row_counts = buffer[k], counts[k]
            for i in range(len(order)):
                row_counts[i] += compared_values[i] >= thresholds[i]
