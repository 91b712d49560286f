"""Offsets of the nonzeros from the diagonal, and likelihood-weighted coordinates."""

import numpy as np

from gingham.backends.jit import helper, kernel
from gingham.backends.numpy.kernels.csr import get_indices
from gingham.backends.numpy.simd import Scalar, full_like, load_wide, store_vector
from gingham.backends.primitives.binary import (
    CANDIDATE_CENTER_COUNT,
    FIRST_OFFSET_CODE,
    GRID_SIZE,
    OFFSET_BIN_COUNT,
    OFFSET_SHIFT,
    WEIGHT_SCALE,
    CoordinateWindows,
    CsrBatch,
)
from gingham.backends.types import FloatArray, IntArray


@kernel
def count_offsets(
    batch: CsrBatch, coordinates: FloatArray, all_minor_coordinates: FloatArray, counts: IntArray
) -> None:
    """Add each matrix's histogram of offsets to the zero-initialized `counts`."""
    matrix_count, major_size = batch.nonzero_counts.shape
    for matrix in range(matrix_count):
        minor_coordinates, histogram = all_minor_coordinates[matrix], counts[matrix]
        for major_index in range(major_size):
            coordinate = coordinates[matrix, major_index]
            for minor_index in get_indices(batch, matrix * major_size + major_index):
                offset: Scalar = np.float32(abs(coordinate - minor_coordinates[minor_index]))
                code = offset.view(np.int32) >> OFFSET_SHIFT
                histogram[
                    np.uint32(min(max(code - FIRST_OFFSET_CODE, 0), OFFSET_BIN_COUNT - 1))
                ] += 1


@helper
def _count_nonzeros_in_radius(
    indices: IntArray, minor_coordinates: FloatArray, center: float, radius: float
) -> int:
    nearby_count = 0
    for minor_index in indices:
        nearby_count += abs(minor_coordinates[minor_index] - center) < radius
    return nearby_count


@helper
def _choose_window_center(
    indices: IntArray, minor_coordinates: FloatArray, center: float, radius: float, iteration: int
) -> float:
    max_count = _count_nonzeros_in_radius(indices, minor_coordinates, center, radius)
    for candidate in range(CANDIDATE_CENTER_COUNT if 2 * max_count < len(indices) else 0):
        coordinate = minor_coordinates[
            indices[(CANDIDATE_CENTER_COUNT * iteration + candidate) % len(indices)]
        ]
        nearby_count = _count_nonzeros_in_radius(indices, minor_coordinates, coordinate, radius)
        if nearby_count > max_count:
            max_count, center = nearby_count, coordinate
    return center


@helper
def _compute_mean_bin(log_likelihoods: FloatArray) -> float:
    """Return the mean bin index, weighted by an approximation of exp(`log_likelihoods`)."""
    # Non-negative floats have the same order as their bit patterns.
    codes, max_code = log_likelihoods.view(np.int32), np.int32(0)
    for bin_index in range(GRID_SIZE):
        max_code = max(max_code, codes[bin_index])
    max_log_likelihood = np.int32(max_code).view(np.float32)
    weight_sum = moment = np.int32(0)
    for bin_index in range(GRID_SIZE):
        weight = max(
            np.float32(1) + (log_likelihoods[bin_index] - max_log_likelihood) * np.float32(1 / 16),
            np.float32(0),
        )
        for _ in range(4):
            weight *= weight
        fixed_weight = np.int32(weight * np.float32(WEIGHT_SCALE))
        weight_sum = np.int32(weight_sum + fixed_weight)
        moment = np.int32(moment + fixed_weight * np.int32(bin_index))
    return float(moment / weight_sum)


@kernel
def estimate_coordinates(
    start: int,
    stop: int,
    batch: CsrBatch,
    coordinates: FloatArray,
    all_minor_coordinates: FloatArray,
    windows: CoordinateWindows,
    iteration: int,
    buffer: FloatArray,
    estimates: FloatArray,
) -> None:
    """Write the new coordinates of the vectors `start:stop` to the flat array `estimates`.

    `coordinates` is also flat, and `buffer` is a float32 work buffer of `GRID_SIZE` elements.
    """
    for major_index in range(start, stop):
        matrix = major_index // batch.nonzero_counts.shape[1]
        indices = get_indices(batch, major_index)
        minor_coordinates = all_minor_coordinates[matrix]
        span = windows.spans[matrix]
        table, window_start, scale = (
            windows.tables[windows.table_indices[matrix]],
            0.0,
            GRID_SIZE / span,
        )
        if span < 1:
            window_start = (
                _choose_window_center(
                    indices, minor_coordinates, coordinates[major_index], span / 4, iteration
                )
                - span / 2
            )
        log_likelihoods = full_like(table, 0)
        for minor_index in indices:
            bin_index = (minor_coordinates[minor_index] - window_start) * scale
            if 0 <= bin_index < GRID_SIZE:
                log_likelihoods = log_likelihoods + load_wide(table, np.intp(bin_index))
        store_vector(buffer, 0, log_likelihoods)
        estimates[major_index] = window_start + (_compute_mean_bin(buffer) + 0.5) / scale
