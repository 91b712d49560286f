"""The Cheng-Church search, compared with reference algorithms and planted blocks."""

import numpy as np
import pytest
from scipy import stats

import gingham
from gingham import Bicluster, datasets, s1
from gingham.plugins.biclusterers.cheng_church.coherence import CoherenceModel
from gingham.plugins.biclusterers.cheng_church.nodes import add_nodes, delete_nodes

FAST_TEST = {"replicates": 19}
SMALL_DATASET = {
    "rows": 200,
    "columns": 40,
    "blocks": 2,
    "block_rows": (25, 40),
    "block_columns": (7, 12),
}


def run_cheng_church(values, **settings):
    return gingham.bicluster(values, "cheng-church", **{"test": None} | settings)


def compute_squared_residues(values, rows, columns):
    """Return the paper's squared residue of every matrix element, relative to the block."""
    row_means, column_means = values[:, columns].mean(axis=1), values[rows].mean(axis=0)
    return (values - row_means[:, None] - column_means + row_means[rows].mean()) ** 2


def compute_mean_squares(values, rows, columns):
    squares = compute_squared_residues(values, rows, columns)
    by_row = squares[:, columns].mean(axis=1)
    return by_row[rows].mean(), by_row, squares[rows].mean(axis=0)


def run_reference_deletion(values, delta, alpha):
    block = [np.arange(count) for count in values.shape]
    while compute_mean_squares(values, *block)[0] > delta:
        node_count = sum(map(len, block))
        for axis in (0, 1):
            block_residue, *node_residues = compute_mean_squares(values, *block)
            if len(block[axis]) >= 100:
                block[axis] = block[axis][node_residues[axis][block[axis]] <= alpha * block_residue]
        if sum(map(len, block)) == node_count:
            break
    while compute_mean_squares(values, *block)[0] > delta:
        _, *node_residues = compute_mean_squares(values, *block)
        block_node_residues = [node_residues[axis][block[axis]] for axis in (0, 1)]
        axis = int(block_node_residues[1].max() > block_node_residues[0].max())
        block[axis] = np.delete(block[axis], block_node_residues[axis].argmax())
    return block


def run_reference_addition(values, block):
    block, node_count = list(block), 0
    while sum(map(len, block)) > node_count:
        node_count = sum(map(len, block))
        for axis in (1, 0):
            block_residue, *node_residues = compute_mean_squares(values, *block)
            block[axis] = np.union1d(
                block[axis], np.flatnonzero(node_residues[axis] <= block_residue)
            )
    return block


def generate_heteroscedastic_noise(shape, seed):
    rng = np.random.default_rng(seed)
    scales = rng.lognormal(0, 0.3, (shape[0], 1)) * rng.lognormal(0, 0.3, shape[1])
    return scales * rng.standard_normal(shape)


@pytest.mark.parametrize("shape", [(40, 25), (300, 30), (30, 150), (160, 130)])
@pytest.mark.parametrize("delta", [0.2, 0.6])
def test_node_deletion_and_addition_match_reference(shape, delta):
    values = generate_heteroscedastic_noise(shape, seed=sum(shape))
    float32_values, full_block = values.astype(np.float32), tuple(map(np.arange, shape))
    expected = run_reference_deletion(values, delta, alpha=1.2)
    deleted = delete_nodes(float32_values, full_block, delta, alpha=1.2)
    np.testing.assert_equal(list(deleted), expected)
    np.testing.assert_equal(
        list(add_nodes(float32_values, deleted)), run_reference_addition(values, expected)
    )


def test_zero_starts_matches_paper_search_in_data_units():
    values = 50 + 10 * generate_heteroscedastic_noise((150, 30), seed=1)
    (bicluster,) = run_cheng_church(values, starts=0, delta=30, biclusters=1)
    expected = run_reference_addition(values, run_reference_deletion(values, 30, alpha=1.2))
    np.testing.assert_equal([bicluster.rows, bicluster.columns], expected)


@pytest.mark.parametrize("starts", [0, 50])
def test_reported_residue_is_correct_and_within_delta(starts):
    values = datasets.coherent_biclusters(**SMALL_DATASET).matrix.values
    result = run_cheng_church(values, starts=starts, delta=0.1, biclusters=2, mask="rows")
    assert len(result) == 2
    for bicluster in result:
        residue = compute_mean_squares(values, bicluster.rows, bicluster.columns)[0]
        assert bicluster.details["residue"] == pytest.approx(residue, rel=1e-3)
        assert residue <= 0.1


def test_mask_rows_yields_disjoint_row_sets():
    result = run_cheng_church(
        generate_heteroscedastic_noise((120, 20), seed=2), starts=0, delta=0.4, mask="rows"
    )
    rows = np.concatenate([bicluster.rows for bicluster in result])
    assert len(result) > 3
    assert len(set(rows)) == len(rows)


def test_defaults_recover_coherent_blocks_in_any_units():
    matrix, truth = datasets.coherent_biclusters(seed=11)
    result = run_cheng_church(1000 * matrix.values + 50, test=FAST_TEST)
    assert min(s1(truth, result), s1(result, truth)) > 0.95
    unscaled = run_cheng_church(matrix)
    assert [bicluster.score for bicluster in result] == pytest.approx(
        [bicluster.score for bicluster in unscaled], rel=1e-3
    )


@pytest.mark.parametrize(("noise", "missing", "is_wide"), [(0, 0, 0), (0.2, 0.1, 0), (0.2, 0, 1)])
def test_recovers_blocks_in_noise_free_incomplete_and_wide_matrices(noise, missing, is_wide):
    matrix, truth = datasets.coherent_biclusters(**SMALL_DATASET, noise=noise, seed=3)
    values = np.where(
        np.random.default_rng(0).random(matrix.shape) < missing, np.nan, matrix.values
    )
    if is_wide:
        values, truth = (
            values.T,
            [Bicluster(bicluster.columns, bicluster.rows) for bicluster in truth],
        )
    result = run_cheng_church(values)
    assert min(s1(truth, result), s1(result, truth)) > 0.9


def test_true_block_outscores_subsets_and_supersets():
    matrix, (block, _) = datasets.coherent_biclusters(**SMALL_DATASET, seed=4)
    score_block, rows, columns = (
        CoherenceModel(matrix.values).score_block,
        block.rows,
        block.columns,
    )
    more_rows = np.union1d(rows, np.setdiff1d(np.arange(200), rows)[:3])
    alternatives = [(rows[:15], columns), (rows, columns[:4]), (more_rows, columns)]
    assert score_block((rows, columns)) > max(map(score_block, alternatives))
    assert score_block((rows[:2], columns[:2])) < 0


def generate_noise(noise_type, rng, shape):
    noise, row_shape = rng.standard_normal(shape), (shape[0], 1)
    row_levels, levels = rng.normal(0, 2, row_shape), rng.normal(0, 1, shape[1])
    return {
        "normal": noise,
        "row gain": rng.lognormal(0, 0.5, row_shape)
        * (levels + rng.lognormal(0, 0.5, shape[1]) * noise),
        "intensities": np.exp(5 + 0.75 * row_levels + 0.3 * levels + 0.3 * noise),
        "dropout": (8 + row_levels + noise) * (rng.random(shape) > rng.uniform(0, 0.4, shape[1])),
        "ratings": np.clip(np.round(3 + noise), 1, 5),
        "binary": noise > 0.8,
    }[noise_type]


@pytest.mark.parametrize(
    "noise_type", ["normal", "row gain", "intensities", "dropout", "ratings", "binary"]
)
def test_noise_scores_at_chance_level(noise_type):
    rng = np.random.default_rng(5)
    for shape in (600, 30), (40, 200):
        assert all(
            bicluster.score <= 3
            for bicluster in run_cheng_church(generate_noise(noise_type, rng, shape))
        )


@pytest.mark.parametrize("settings", [{}, {"starts": 0}, {"delta": 1e-30}, {"delta": 1e30}])
def test_tiny_and_exactly_additive_matrices_yield_finite_scores(settings):
    additive = np.add.outer(np.arange(6.0), np.arange(5.0) ** 2)
    for values in np.eye(3), generate_heteroscedastic_noise((3, 3), seed=0), additive:
        assert all(
            np.isfinite(bicluster.score) for bicluster in run_cheng_church(values, **settings)
        )


def test_planted_coherent_blocks_have_low_residue_and_normal_marginals():
    matrix, truth = datasets.coherent_biclusters(rows=2000, blocks=20, block_columns=(20, 30))
    residues = [
        compute_mean_squares(matrix.values, bicluster.rows, bicluster.columns)[0]
        for bicluster in truth
    ]
    block_values = np.concatenate(
        [matrix.values[np.ix_(bicluster.rows, bicluster.columns)].ravel() for bicluster in truth]
    )
    assert np.mean(residues) == pytest.approx(0.2**2, rel=0.1)
    assert stats.kstest(block_values, "norm").statistic < 0.04
