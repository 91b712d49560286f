"""The binary primitives of every backend, compared with dense NumPy and SciPy."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gingham.backends import Backend, Patterns
from gingham.backends.numpy import NumpyBackend
from gingham.backends.primitives.binary import GRID_SIZE, OFFSET_BIN_COUNT, CoordinateWindows
from support.bands import make_noise_matrix

STACK = np.array(
    [make_noise_matrix(23, 70, density, seed=1) for density in (0.02, 0.3, 0.0, 0.06, 1.0)]
)
RNG = np.random.default_rng(0)
ROW_COORDINATES, COLUMN_COORDINATES = RNG.random((5, 23)), RNG.random((5, 70))


def test_patterns_round_trip_through_transpose_and_host(backend: Backend):
    patterns = Patterns.from_matrices(backend, STACK)
    assert patterns.shape == STACK.shape
    np.testing.assert_array_equal(backend.to_host(patterns.to_dense(float)), STACK)
    transposed = patterns.transpose_matrices().to_host()
    assert all(matrix.has_canonical_format for matrix in transposed)
    np.testing.assert_array_equal([matrix.toarray().T for matrix in transposed], STACK)
    np.testing.assert_array_equal(patterns.slice_matrix(3).to_host()[0].toarray(), STACK[3])


@pytest.mark.parametrize("dimension_count", [1, 16, 20, 32])
def test_sums_and_means_match_matrix_products(backend: Backend, dimension_count):
    rows, embeddings = (
        Patterns.from_matrices(backend, STACK).rows,
        RNG.normal(size=(5, 70, dimension_count)),
    )
    sums = backend.binary.sum_values(rows, backend.to_device(embeddings)[..., 0])
    np.testing.assert_allclose(backend.to_host(sums), (STACK @ embeddings)[..., 0], atol=1e-12)
    means = backend.binary.average_embeddings(rows, backend.to_device(embeddings))
    expected = STACK @ embeddings / np.maximum(STACK.sum(axis=2, keepdims=True), 1)
    np.testing.assert_allclose(backend.to_host(means), expected, atol=1e-12)


def test_means_are_independent_of_thread_count():
    values = sparse.random_array((3000, 500), density=0.4, rng=0, format="csr")
    embeddings = RNG.normal(size=(1, 500, 16))
    serial, threaded = (
        backend.binary.average_embeddings(
            Patterns.from_matrices(backend, [values]).rows, embeddings
        )
        for backend in (NumpyBackend(1), NumpyBackend(3))
    )
    np.testing.assert_array_equal(serial, threaded)


def test_component_labels_match_scipy(backend: Backend):
    stack = [*STACK, *(make_noise_matrix(23, 70, 0.12, seed) for seed in range(20))]
    labels = backend.to_host(
        backend.binary.label_components(Patterns.from_matrices(backend, stack).rows)
    )
    for values, actual in zip(stack, labels, strict=True):
        graph = np.block([[np.zeros((23, 23)), values], [values.T, np.zeros((70, 70))]])
        _, components = connected_components(graph)
        assert actual.tolist() == [np.argmax(components == component) for component in components]


def test_offsets_are_counted_in_quarter_octaves(backend: Backend):
    rows = Patterns.from_matrices(backend, STACK).rows
    counts = backend.binary.count_offsets(
        rows, *map(backend.to_device, (ROW_COORDINATES, COLUMN_COORDINATES))
    )
    edges = [
        0,
        *(
            2.0**exponent * mantissa
            for exponent in range(-20, 0)
            for mantissa in (1.25, 1.5, 1.75, 2)
        ),
    ]
    assert len(edges) == OFFSET_BIN_COUNT + 1
    for values, row_coordinates, column_coordinates, actual in zip(
        STACK, ROW_COORDINATES, COLUMN_COORDINATES, backend.to_host(counts), strict=True
    ):
        assert (
            actual.tolist()
            == np.histogram(abs(row_coordinates[:, None] - column_coordinates)[values > 0], edges)[
                0
            ].tolist()
        )


def test_estimated_coordinates_are_likelihood_weighted_means(backend: Backend):
    tables, spans = RNG.random((2, GRID_SIZE, GRID_SIZE), np.float32), np.array([1, 0.3, 1, 0.2, 1])
    table_indices, iteration = np.array([0, 1, 1, 0, 1]), 2
    windows = CoordinateWindows(*map(backend.to_device, (tables, table_indices, spans)))
    rows = Patterns.from_matrices(backend, STACK).rows
    actual = backend.binary.estimate_coordinates(
        rows, *map(backend.to_device, (ROW_COORDINATES, COLUMN_COORDINATES)), windows, iteration
    )
    for (matrix, row), coordinate in np.ndenumerate(backend.to_host(actual)):
        coordinates, span, window_start = (
            COLUMN_COORDINATES[matrix][STACK[matrix, row] > 0],
            spans[matrix],
            0,
        )
        if span < 1:
            centers = [
                ROW_COORDINATES[matrix, row],
                *(coordinates[i % len(coordinates)] for i in (6, 7, 8) if len(coordinates)),
            ]
            nearby_counts = [np.sum(abs(coordinates - center) < span / 4) for center in centers]
            window_start = (
                centers[0 if 2 * nearby_counts[0] >= len(coordinates) else np.argmax(nearby_counts)]
                - span / 2
            )
        bins = np.floor((coordinates - window_start) / span * GRID_SIZE).astype(int)
        log_likelihoods = tables[table_indices[matrix], bins[(bins >= 0) & (bins < GRID_SIZE)]].sum(
            axis=0
        )
        weights = np.maximum(1 + (log_likelihoods - log_likelihoods.max()) / 16, 0) ** 16
        grid = window_start + span * (np.arange(GRID_SIZE) + 0.5) / GRID_SIZE
        assert coordinate == pytest.approx(np.average(grid, weights=weights), abs=1e-4)
