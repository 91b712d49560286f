"""The plaid model, compared with least squares and planted layers."""

import numpy as np
import pytest

import gingham
from gingham import datasets, s1
from gingham.plugins.biclusterers.plaid.model import Layer, PlaidModel
from gingham.plugins.biclusterers.plaid.search import prune_layer, run_binary_least_squares

FAST_TEST = {"replicates": 19}
SMALL_DATASET = {
    "rows": 300,
    "columns": 60,
    "blocks": 3,
    "block_rows": (25, 40),
    "block_columns": (8, 12),
}


def run_plaid(values, **settings):
    return gingham.bicluster(values, "plaid", **{"test": None} | settings)


def fit_two_way_model(values):
    return values.mean(axis=1, keepdims=True) + values.mean(axis=0) - values.mean()


def build_design_matrix(shape, rows, columns):
    """Return one indicator column per row effect and per column effect of a block."""
    effect_indices = [np.ix_([row], columns) for row in rows] + [np.ix_(rows, [j]) for j in columns]
    design = np.zeros((len(effect_indices), *shape))
    for indicator, index in zip(design, effect_indices, strict=True):
        indicator[index] = 1
    return design.reshape(len(effect_indices), -1).T


@pytest.mark.parametrize("missing_fraction", [0, 0.1])
def test_backfitting_converges_to_least_squares_fit_of_observed_values(missing_fraction):
    rng = np.random.default_rng(0)
    values = rng.standard_normal((20, 12))
    values[rng.random(values.shape) < missing_fraction] = np.nan
    blocks = [(np.arange(8), np.arange(5)), (np.arange(5, 14), np.arange(3, 9))]
    model = PlaidModel(values)
    for block in blocks:
        model.add_layer(Layer.from_block(model.residuals[np.ix_(*block)], *block))
    model.backfit_layers(300)

    background = np.arange(20), np.arange(12)
    design = np.hstack(
        [build_design_matrix(values.shape, *block) for block in [background, *blocks]]
    )
    is_observed = ~np.isnan(values)
    design, observed = design[is_observed.ravel()], values[is_observed]
    expected = observed - design @ np.linalg.lstsq(design, observed, rcond=None)[0]
    np.testing.assert_allclose(model.unit * model.residuals[is_observed], expected, atol=1e-3)


def test_row_is_selected_iff_layer_reduces_its_sum_of_squares():
    matrix, (block,) = datasets.plaid_biclusters(**SMALL_DATASET | {"blocks": 1}, shifts=[1.5])
    residuals, start = PlaidModel(matrix.values).residuals, block.rows[:15]
    rows, _ = run_binary_least_squares(residuals, start, block.columns, max_iterations=1)

    layer, index = np.zeros(residuals.shape), np.ix_(start, block.columns)
    layer[:, block.columns] = residuals[index].mean(axis=0)
    row_effects = np.zeros(len(residuals))
    row_effects[start] = residuals[index].mean(axis=1) - residuals[index].mean()
    gains = 60 * (residuals.var(axis=1) - (residuals - layer).var(axis=1))
    gains += len(block.columns) * row_effects**2
    np.testing.assert_equal(rows, np.flatnonzero(gains > 0))


@pytest.mark.parametrize("release", [0.5, 0.7])
def test_pruning_keeps_only_explained_rows_and_columns(release):
    matrix, (block,) = datasets.plaid_biclusters(**SMALL_DATASET | {"blocks": 1})
    residuals = PlaidModel(matrix.values).residuals
    start = np.union1d(block.rows, np.arange(5)), np.union1d(block.columns, np.arange(2))
    layer = prune_layer(residuals, *start, release, release)
    submatrix = residuals[np.ix_(layer.rows, layer.columns)]
    squared_residuals, degrees_of_freedom = (
        (submatrix - fit_two_way_model(submatrix)) ** 2,
        np.prod(np.subtract(submatrix.shape, 1)),
    )
    assert 0.5 * len(block.rows) < len(layer.rows) < len(start[0])
    for axis in (0, 1):
        assert (
            squared_residuals.sum(axis) / degrees_of_freedom
            < (1 - release) * (submatrix**2).sum(axis) / submatrix.size
        ).all()
    assert layer.sum_of_squares == pytest.approx(
        (fit_two_way_model(submatrix) ** 2).sum(), rel=1e-4
    )


def test_defaults_recover_layers_in_any_units():
    matrix, truth = datasets.plaid_biclusters(seed=11)
    result = run_plaid(1000 * matrix.values + 50, test=FAST_TEST)
    assert min(s1(truth, result), s1(result, truth)) > 0.95
    means = sorted(bicluster.details["mean"] for bicluster in result)
    assert means == pytest.approx([-2500] * 4 + [2500] * 4, rel=0.2)


def test_layers_are_recovered_with_missing_values():
    matrix, truth = datasets.plaid_biclusters(**SMALL_DATASET, missing=0.1, seed=1)
    result = run_plaid(matrix, test=FAST_TEST)
    assert min(s1(truth, result), s1(result, truth)) > 0.9


def test_overlapping_layers_are_separated():
    values = np.random.default_rng(2).standard_normal((300, 60))
    truth = [gingham.Bicluster(np.arange(40) + 25 * i, np.arange(12) + 7 * i) for i in (0, 1)]
    for block, mean in zip(truth, (4, 2.5), strict=True):
        values[np.ix_(block.rows, block.columns)] += mean
    result = run_plaid(values)
    assert min(s1(truth, result), s1(result, truth)) > 0.95
    assert [bicluster.details["layer"] for bicluster in result] == [1, 2]


def test_paper_settings_find_layers_up_to_max_layers():
    matrix, truth = datasets.plaid_biclusters(**SMALL_DATASET, seed=3)
    paper_settings = {"shuffles": 3, "revisits": 0, "max_overlap": None}
    assert s1(truth, run_plaid(matrix, **paper_settings)) > 0.85
    assert len(run_plaid(matrix, **paper_settings, max_layers=2)) == 2


def test_noise_with_row_and_column_effects_yields_no_layers():
    rng = np.random.default_rng(4)
    levels = rng.normal(0, 3, (300, 1)) + rng.normal(0, 3, 40)
    for noise in rng.standard_normal((300, 40)), rng.standard_t(2, (300, 40)):
        assert not run_plaid(levels + noise, test=FAST_TEST)


def test_tiny_binary_and_exactly_additive_matrices_yield_no_layers():
    rng, additive = np.random.default_rng(5), np.add.outer(np.arange(6.0), np.arange(5.0))
    for values in np.eye(3), rng.standard_normal((3, 3)), rng.random((40, 9)) < 0.3, additive:
        assert not run_plaid(values, shuffles=1, test=FAST_TEST)


@pytest.mark.parametrize("sentinel", [9999, -1e9])
def test_layer_is_recovered_despite_extreme_outlier(sentinel):
    values = np.random.default_rng(1).normal(size=(80, 24))
    values[:14, :7] += 4
    values[50, 15] = sentinel
    assert s1([gingham.Bicluster(range(14), range(7))], run_plaid(values)) > 0.9
