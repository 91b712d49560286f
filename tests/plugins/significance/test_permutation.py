"""P-values and early stopping of the permutation test, on stub searches."""

import itertools
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

import gingham
from gingham import GinghamError, Matrix
from gingham.backends.numpy import NumpyBackend
from gingham.interfaces import Bander, Context, NullModel, Search, Selector
from gingham.plugins.significance.permutation import Permutation
from gingham.registry import resolve_method


class IndexNullModel(NullModel):
    """A null model whose replicate i is the number i."""

    name = summary = "index"

    def keeps(self):
        return "nothing"

    def sampler(self, matrix, context):
        return lambda replicates: np.array(replicates)


class CentroidBander(Bander):
    name = summary = "centroid"

    def order(self, matrix, context):
        columns = np.arange(matrix.shape[1])
        return np.argsort(matrix.values @ columns / matrix.values.sum(axis=1).clip(1)), columns


def compute_mean_differences(samples, labels):
    return samples[labels == 1].mean(axis=0) - samples[labels == 0].mean(axis=0)


class MeanDifferenceSelector(Selector):
    name = summary = "mean-difference"

    def rank(self, samples, labels, context):
        return np.argsort(-compute_mean_differences(samples.values, labels))


@dataclass(frozen=True)
class StubSearch(Search):
    compute_score: object = None
    default_null_model = resolve_method(NullModel, "within-columns")
    default_replicate_count = 99

    def compute_best_scores(self, replicates, context):
        return np.array([self.compute_score(replicate) for replicate in replicates], float)


def assess_scores(search, scores, **settings):
    findings = [SimpleNamespace(score=score) for score in scores]
    return Permutation(**settings).assess(search, findings, Context(NumpyBackend()))


def make_scripted_search(null_scores):
    return StubSearch(CentroidBander(), Matrix([[0]]), null_scores.__getitem__)


def test_p_values_count_null_scores_that_tie_or_exceed():
    null_scores = [*range(1, 99), -np.inf]
    scores = [200, 98, 98 + 1e-5, 50.5, -5, -np.inf]
    result = assess_scores(make_scripted_search(null_scores), scores, null_model=IndexNullModel())
    assert result.p_values == pytest.approx([0.01, 0.02, 0.02, 0.49, 0.99, 1])
    assert result.z_scores[0] == pytest.approx((200 - 49.5) / np.std(range(1, 99), ddof=1))
    assert (result.smallest_p, result.null_scores.tolist()) == (0.01, null_scores)


@pytest.mark.parametrize("seed", range(30))
def test_early_stopping_preserves_significance_decisions(seed):
    rng = np.random.default_rng(seed)
    search, scores = make_scripted_search(rng.random(99)), rng.uniform(0.85, 1, 2)
    early_result, full_result = (
        assess_scores(search, scores, null_model=IndexNullModel(), stop_early=stop_early)
        for stop_early in (True, False)
    )
    assert ((early_result.p_values <= 0.05) == (full_result.p_values <= 0.05)).all()
    fifth_exceedance = np.flatnonzero(full_result.null_scores >= scores.max())[4:5]
    assert len(early_result.null_scores) == (
        fifth_exceedance[0] + 1 if len(fifth_exceedance) else 99
    )


def test_permutation_supports_bander():
    def compute_diagonal_score(values):
        ordered = values[np.ix_(*CentroidBander().order(Matrix(values), None))]
        return -abs(np.subtract(*np.nonzero(ordered))).mean()

    band = abs(np.subtract.outer(range(30), range(30))) < 3
    band = np.random.default_rng(0).permutation(band)
    search = StubSearch(CentroidBander(), Matrix(band), compute_diagonal_score)
    assert assess_scores(search, [compute_diagonal_score(band)]).p_values == [0.01]


def test_permutation_supports_selector_and_matches_exact_enumeration():
    labels = np.arange(12) % 2
    samples = Matrix(np.random.default_rng(0).normal(size=(12, 3)) + 0.6 * labels[:, None])

    def compute_max_difference(column):
        return compute_mean_differences(samples.values, column[:, 0])[
            MeanDifferenceSelector().rank(samples, column[:, 0], None)[0]
        ]

    observed = compute_max_difference(labels[:, None])
    search = StubSearch(MeanDifferenceSelector(), Matrix(labels[:, None]), compute_max_difference)
    result = assess_scores(search, [observed], replicates=9999, stop_early=False)
    labelings = (
        np.isin(range(12), positive_indices)
        for positive_indices in itertools.combinations(range(12), 6)
    )
    exact = np.mean(
        [
            compute_mean_differences(samples.values, labeling).max() >= observed
            for labeling in labelings
        ]
    )
    assert result.p_values[0] == pytest.approx(exact, abs=0.015)


def test_score_at_or_below_chance_score_is_never_significant():
    class ZeroChanceSearch(StubSearch):
        chance_score = 0

    search = ZeroChanceSearch(CentroidBander(), Matrix([[0]]), lambda replicate: -10)
    assert assess_scores(search, [1, -1], null_model=IndexNullModel()).p_values.tolist() == [
        0.01,
        1,
    ]


@pytest.mark.parametrize("test", [{"replicates": 18}, {"alpha": 0.001}])
def test_too_few_replicates_for_alpha_raises(planted, test):
    with pytest.raises(GinghamError, match=r"set replicates to at least (19|999),"):
        gingham.bicluster(planted.matrix, test=test)
