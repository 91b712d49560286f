"""The generators of synthetic data sets."""

import numpy as np
import pytest

from gingham import GinghamError, datasets


def test_checkerboard_truth_is_its_high_and_low_tiles():
    data = datasets.checkerboard(rows=40, columns=30, clusters=(5, 4), shift=2, noise=0)
    values, cover_counts = data.matrix.values, np.zeros((40, 30), int)
    for tile in data.truth:
        assert np.unique(values[np.ix_(tile.rows, tile.columns)]).tolist() in ([2], [-2])
        cover_counts[np.ix_(tile.rows, tile.columns)] += 1
    np.testing.assert_array_equal(cover_counts, values != 0)
    tile_means = np.unique(np.unique(values, axis=0), axis=1)
    assert tile_means.shape == (5, 4)
    assert not tile_means.sum(axis=0).any()
    assert not tile_means.sum(axis=1).any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"rows": 3}, "at most 3 and 120"), ({"clusters": (4, 2)}, "closer together")],
)
def test_checkerboard_rejects_infeasible_clusters(settings, message):
    with pytest.raises(GinghamError, match=message):
        datasets.checkerboard(**settings)


def test_coherent_biclusters_rejects_too_few_rows():
    with pytest.raises(GinghamError, match=r"block_rows is 30 to 60; .* the 25 rows"):
        datasets.coherent_biclusters(rows=100)


def test_planted_biclusters_have_the_requested_shifts_sizes_and_missing_fraction():
    matrix, truth = datasets.planted_biclusters(seed=3, missing=0.1)
    means = [np.nanmean(matrix.values[np.ix_(block.rows, block.columns)]) for block in truth]
    assert means == pytest.approx([2, -2] * 4, abs=0.25)
    assert all(30 <= block.shape[0] <= 100 and 8 <= block.shape[1] <= 20 for block in truth)
    assert (matrix.shape, matrix.missing_count) == ((2000, 200), 40_000)


@pytest.mark.parametrize(
    "generate_dataset", [datasets.constant_biclusters, datasets.additive_biclusters]
)
@pytest.mark.parametrize(
    ("overlap", "matrix_shape", "bicluster_shape"),
    [(None, (100, 50), (10, 5)), (8, (108, 108), (18, 18))],
)
def test_prelic_datasets_have_the_published_shapes(
    generate_dataset, overlap, matrix_shape, bicluster_shape
):
    matrix, truth = generate_dataset(overlap=overlap)
    is_planted = np.zeros(matrix_shape, bool)
    for bicluster in truth:
        is_planted[np.ix_(bicluster.rows, bicluster.columns)] = True
    assert [bicluster.shape for bicluster in truth] == [bicluster_shape] * 10
    assert ((matrix.values >= 1) == is_planted).all()
    assert not matrix.values[~is_planted].any()


def test_planted_band_has_the_requested_densities():
    matrix, truth = datasets.planted_band(rows=400, columns=600, width=0.2)
    offsets = (truth.row_ranks[:, None] + 0.5) / 400 - (truth.column_ranks + 0.5) / 600
    values, is_in_band = matrix.values.toarray(), abs(offsets) <= 0.1
    densities = values[is_in_band].mean(), values[~is_in_band].mean()
    assert densities == pytest.approx((0.5, 0.02), rel=0.05)
