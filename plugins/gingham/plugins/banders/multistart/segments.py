"""Reordering of a band whose segments are internally correct but joined in the wrong order.

A refinement sweep moves rows and columns individually, so it cannot reverse a segment. This module
processes one matrix on the host. That is affordable because only a matrix with a clear band reaches
it, and a random matrix rarely has one.

Segment i has the endpoints 2 * i (its start) and 2 * i + 1 (its stop).
"""

import numpy as np

from gingham.backends import FloatArray, IntArray, Patterns
from gingham.bands import PROFILES
from gingham.plugins.banders.multistart.layout import Layout, create_layout

_BINS_PER_BAND_WIDTH = 4
_MAX_CROSSING_RATIO = 0.4


def reorder_segments(patterns: Patterns, layout: Layout) -> Layout | None:
    """Split the band where few nonzeros cross, and join the most strongly linked endpoints.

    Parameters
    ----------
    patterns : Patterns of shape (1, row_count, column_count)
        A single matrix.
    layout : Layout
        Its current layout.

    Returns
    -------
    Layout or None
        The reordered layout, or None if the band has no breakpoint.
    """
    backend = patterns.backend
    row_coordinates, column_coordinates, _, profile = (
        backend.to_host(field)[0] for field in layout
    )
    band_width = float(PROFILES.flat_widths[profile])
    row_indices, column_indices = map(
        backend.to_host, (patterns.rows.compute_major_indices(backend.xp), patterns.rows.indices)
    )
    nonzeros = row_coordinates.clip(0, 1)[row_indices], column_coordinates[column_indices]
    boundaries = np.concatenate([[0], _find_breakpoints(*nonzeros, band_width), [1]])
    if len(boundaries) == 2:
        return None
    entry_points = _join_segments(
        _rank_endpoint_pairs(boundaries, nonzeros, band_width), len(boundaries) - 1
    )
    ranks, directions = np.empty((2, len(entry_points)))
    ranks[entry_points // 2], directions[entry_points // 2] = (
        np.arange(len(entry_points)),
        1 - 2 * (entry_points % 2),
    )

    def compute_keys(coordinates: FloatArray) -> FloatArray:
        segments = _find_segments(boundaries, coordinates)
        keys = 2 * ranks[segments] + directions[segments] * (coordinates - boundaries[segments])
        return backend.to_device(keys[None])

    return create_layout(patterns, compute_keys(row_coordinates), compute_keys(column_coordinates))


def _find_breakpoints(
    row_coordinates: FloatArray, column_coordinates: FloatArray, band_width: float
) -> FloatArray:
    """Return the coordinates that far fewer in-band nonzeros cross than the median coordinate.

    The two arrays have one element per nonzero.
    """
    bin_count, radius = int(_BINS_PER_BAND_WIDTH / band_width), _BINS_PER_BAND_WIDTH
    is_in_band = abs(row_coordinates - column_coordinates) < 1.5 * band_width
    start_counts, stop_counts = (
        np.bincount(
            (extremum(row_coordinates, column_coordinates)[is_in_band] * bin_count).astype(int),
            minlength=bin_count + 1,
        )
        for extremum in (np.minimum, np.maximum)
    )
    crossing_counts = np.cumsum(start_counts - stop_counts)[: bin_count - 1]
    if len(crossing_counts) <= 2 * radius:
        return np.empty(0)
    windows = np.lib.stride_tricks.sliding_window_view(crossing_counts, 2 * radius + 1)
    is_breakpoint = (windows.argmin(axis=1) == radius) & (
        windows[:, radius] < _MAX_CROSSING_RATIO * np.median(crossing_counts)
    )
    return (np.flatnonzero(is_breakpoint) + radius + 1) / bin_count


def _find_segments(boundaries: FloatArray, coordinates: FloatArray) -> IntArray:
    """Return the index of the segment that contains each coordinate."""
    return np.searchsorted(boundaries[1:-1], coordinates, side="right")


def _rank_endpoint_pairs(
    boundaries: FloatArray, nonzeros: tuple[FloatArray, FloatArray], band_width: float
) -> list[tuple[int, int]]:
    """Return pairs of endpoints by decreasing weight of the nonzeros that link them."""
    endpoints = []
    weight: FloatArray | float = 1.0
    for coordinates in nonzeros:
        segments = _find_segments(boundaries, coordinates)
        start_distances = coordinates - boundaries[segments]
        stop_distances = boundaries[segments + 1] - coordinates
        endpoints.append(2 * segments + (stop_distances < start_distances))
        weight = weight * np.maximum(
            1 - np.minimum(start_distances, stop_distances) / (3 * band_width), 0
        )
    radix = 2 * len(boundaries)
    is_link = (weight > 0) & (endpoints[0] // 2 != endpoints[1] // 2)
    pair_codes = (np.minimum(*endpoints) * radix + np.maximum(*endpoints))[is_link]
    unique_codes, pair_indices = np.unique(pair_codes, return_inverse=True)
    pair_weights = np.bincount(pair_indices, np.asarray(weight)[is_link])
    return [
        divmod(code, radix)
        for code in unique_codes[np.argsort(-pair_weights, kind="stable")].tolist()
    ]


def _join_segments(endpoint_pairs: list[tuple[int, int]], segment_count: int) -> IntArray:
    """Join free endpoints greedily without forming a cycle.

    The result lists, in path order, the endpoint through which the path enters each segment.
    """
    opposite_endpoints, joined_endpoints = (
        {endpoint: endpoint ^ 1 for endpoint in range(2 * segment_count)},
        {},
    )
    for left, right in endpoint_pairs:
        if (
            left in opposite_endpoints
            and right in opposite_endpoints
            and opposite_endpoints[left] != right
        ):
            joined_endpoints[left], joined_endpoints[right] = right, left
            head, tail = opposite_endpoints.pop(left), opposite_endpoints.pop(right)
            opposite_endpoints[head], opposite_endpoints[tail] = tail, head
    entry_points = []
    for start in sorted(
        endpoint for endpoint in opposite_endpoints if endpoint < opposite_endpoints[endpoint]
    ):
        entry_points.append(start)
        while entry_points[-1] ^ 1 in joined_endpoints:
            entry_points.append(joined_endpoints[entry_points[-1] ^ 1])
    return np.array(entry_points)
