"""False positive rates of the permutation test for biclusters."""

import numpy as np
import pytest
from scipy import stats

import gingham
from support import ROOT


@pytest.mark.parametrize("method", ["isa", "isa-abs", "isa-median"])
def test_all_noise_models_are_rarely_significant(method, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks.biclusters.noise import NOISE_GENERATORS

    false_positives = [
        name
        for name, generate_noise in NOISE_GENERATORS.items()
        for seed in range(6)
        if gingham.bicluster(
            generate_noise(np.random.default_rng(seed), 300, 30),
            method,
            starts=8,
            test={"replicates": 19},
        )
    ]
    assert len(false_positives) <= stats.binom.ppf(0.9, 6 * len(NOISE_GENERATORS), 0.05)
    assert all(false_positives.count(name) <= 1 for name in NOISE_GENERATORS)


def test_column_dependent_dropout_is_false_positive_without_equalize():
    def is_significant(seed, equalize):
        rng, size = np.random.default_rng(seed), (2000, 100)
        values = rng.normal(rng.normal(8, 2, (2000, 1)), size=size)
        values *= rng.random(size) > rng.uniform(0, 0.4, 100)
        test = {"null_model": {"method": "within-rows", "equalize": equalize}, "replicates": 19}
        return len(gingham.bicluster(values, starts=8, test=test)) > 0

    assert sum(is_significant(seed, False) for seed in range(6)) >= 4
    assert sum(is_significant(seed, None) for seed in range(6)) <= 1


@pytest.mark.parametrize("seed", range(2))
def test_censored_heteroscedastic_noise_is_not_significant(seed):
    rng = np.random.default_rng(seed)
    scales = rng.lognormal(0, 0.5, (2000, 1)) * rng.lognormal(0, 0.5, 200)
    values = rng.normal(rng.normal(0, 2, (2000, 1)) + rng.normal(0, 1, 200), scales)
    assert not gingham.bicluster(np.maximum(values, 0), starts=10, test={"replicates": 19})
