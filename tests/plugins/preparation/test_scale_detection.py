"""The default steps of each measurement scale."""

import numpy as np
import pytest
from scipy import sparse

import gingham
from gingham import Matrix
from gingham.plugins.preparation import scale_detection
from support.spectra import list_default_steps

SHAPE = (300, 40)


def make_levels(rng, log_mean, log_sd, noise_sd=0.3):
    """Return log-normal values with features in rows, and unequal depth."""
    means = rng.lognormal(log_mean, log_sd, (SHAPE[0], 1)) * rng.lognormal(0, 0.4, SHAPE[1])
    return means * rng.lognormal(0, noise_sd, SHAPE)


def replace_random_values(rng, values, replacement):
    return np.where(rng.random(SHAPE) < 0.3, replacement, values)


def add_identifier_row(values):
    return np.vstack([values, 1e6 + 997 * np.arange(SHAPE[1])])


def make_clinical_table(rng):
    means, variations = rng.lognormal(4, 1.5, (60, 1)), np.resize([0.02, 0.2, 0.5], (60, 1))
    return means * rng.lognormal(0, variations, (60, 100))


# The default step for biclustering, and a generator of matrices with features in rows.
SCALES = {
    "bulk": ("log-cpm", lambda rng: rng.poisson(make_levels(rng, 5, 1.5))),
    "equal-means": ("log-cpm", lambda rng: rng.poisson(np.resize([200, 300], SHAPE))),
    "umi": ("log-normalize", lambda rng: rng.poisson(make_levels(rng, 0.5, 1.3, 0))),
    "sparse-umi": (
        "log-normalize",
        lambda rng: sparse.csr_array(rng.poisson(make_levels(rng, -2, 1.5))),
    ),
    "intensities": ("log2", lambda rng: make_levels(rng, 10, 1.5)),
    "rounded-intensities": ("log2", lambda rng: make_levels(rng, 16, 1.5).round()),
    "tpm-zeros": (
        "log-size-factor",
        lambda rng: replace_random_values(rng, make_levels(rng, 3, 1.5), 0),
    ),
    "missing": ("log2", lambda rng: replace_random_values(rng, make_levels(rng, 10, 1.5), np.nan)),
    "logarithms": (None, lambda rng: np.log2(make_levels(rng, 10, 1.5))),
    "integer-logarithms": (None, lambda rng: np.round(100 * np.log1p(make_levels(rng, 2, 1.5)))),
    "integer-logarithms-zeros": (
        None,
        lambda rng: replace_random_values(rng, np.round(100 * np.log(make_levels(rng, 9, 1))), 0),
    ),
    "logarithms-identifier": (None, lambda rng: add_identifier_row(rng.normal(25, 1, SHAPE))),
    "genotypes-identifier": (None, lambda rng: add_identifier_row(rng.binomial(2, 0.1, SHAPE))),
    "square-roots": (None, lambda rng: rng.normal(rng.uniform(5, 30, (300, 1)), 3, SHAPE) ** 2),
    "negative": (None, lambda rng: make_levels(rng, 5, 1.5) - 5),
    "binary": (None, lambda rng: rng.random(SHAPE) < 0.2),
    "genotypes": (None, lambda rng: rng.binomial(2, rng.uniform(0, 0.5, (300, 1)), SHAPE)),
    "ratings": (None, lambda rng: replace_random_values(rng, rng.integers(1, 11, SHAPE), 0)),
    "percentages": (None, lambda rng: 100 * rng.beta(0.5, 3, SHAPE)),
    "clinical": (None, make_clinical_table),
    "integer-clinical": (None, lambda rng: make_clinical_table(rng).round()),
    "few-features": (None, lambda rng: make_levels(rng, 5, 1.5)[:12]),
    "constant": (None, lambda rng: np.full(SHAPE, 500)),
    "all-missing": (None, lambda rng: np.full(SHAPE, np.nan)),
}


@pytest.mark.parametrize("name", SCALES)
def test_each_scale_selects_its_default_steps(name):
    step_name, generate = SCALES[name]
    for seed in range(3):
        values = generate(np.random.default_rng(seed))
        expected = [step_name] if step_name else []
        assert list_default_steps(Matrix(values), "biclusterer") == expected
        labeled = Matrix(values.T, row_annotations={"labels": ["a"] * values.shape[1]})
        assert list_default_steps(labeled, "selector") == ["log-size-factor"] * len(expected)
        assert list_default_steps(Matrix(values), "bander") == []


def test_negative_value_outside_the_submatrix_prevents_the_transform():
    values = np.tile(make_levels(np.random.default_rng(0), 5, 1.5), (4, 4))
    values[1, 1] = -1
    assert list_default_steps(Matrix(values), "biclusterer") == []


def test_scale_is_computed_once_for_all_steps(monkeypatch):
    calls = []
    monkeypatch.setattr(scale_detection, "_classify_matrix", lambda *args: calls.append(args))
    list_default_steps(Matrix(np.ones(SHAPE)), "biclusterer")
    assert len(calls) == 1


@pytest.mark.parametrize(("is_transposed", "step"), [(False, "log-cpm"), (True, "log-size-factor")])
def test_prepare_infers_the_sample_axis_and_reports_the_steps(is_transposed, step):
    counts = SCALES["bulk"][1](np.random.default_rng(0))
    assert gingham.prepare(counts.T if is_transposed else counts).notes[0] == (
        f"The values look like raw counts from bulk sequencing, so {step} was applied; "
        "prepare: none disables this."
    )


@pytest.mark.parametrize("is_umi", [False, True])
def test_default_biclustering_recovers_a_block_in_unlogged_data(is_umi):
    rng = np.random.default_rng(0)
    values = make_levels(rng, 0.5, 1.3, 0) if is_umi else make_levels(rng, 4, 1.5, 0.5)
    values[:40, :10] *= 5
    result = gingham.bicluster(rng.poisson(values) if is_umi else values, test={"replicates": 19})
    assert gingham.s1([gingham.Bicluster(range(40), range(10))], result) > 0.8


def test_biclustering_normalizes_the_columns_of_intensities_with_zeros():
    values = make_levels(np.random.default_rng(0), 6, 1.5)
    values[values < 50] = 0
    expected = gingham.prepare(values.T, "log-size-factor").values.T
    actual = gingham.bicluster(values, starts=1, test=None).submatrix
    assert np.isin(actual.values.astype("f"), expected.astype("f")).all()
    np.testing.assert_array_equal(gingham.prepare(values).values, expected)
