"""Every built-in satisfies the contract, and a violation is reported with its clause and fix."""

import doctest
import shutil
import time
from collections.abc import Callable

import numpy as np
import pytest
from pydantic import Field, field_validator

import gingham
from gingham import Bicluster, GinghamError
from gingham.interfaces import (
    Assessment,
    Bander,
    Biclusterer,
    Classifier,
    NullModel,
    SampleStep,
    Selector,
    SignificanceTest,
)
from gingham.selection import Ranking
from gingham.testing import CLAUSES, ContractError, check_plugin, contract


@pytest.mark.parametrize("entry", gingham.methods(), ids=lambda entry: f"{entry.kind}-{entry.name}")
def test_builtin_method_satisfies_the_contract(entry):
    outcomes = check_plugin(entry.cls)
    assert tuple(outcomes) == CLAUSES
    if entry.kind not in ("reader", "generator", "backend"):
        assert outcomes["determinism"] == "passed"
    if entry.kind in ("selector", "classifier"):
        assert outcomes["no leak"] == outcomes["batch"] == "passed"


def find_corner(values, row_count=10):
    columns = np.argsort(values.mean(axis=0))[-5:]
    return Bicluster(np.argsort(values[:, columns].mean(axis=1))[-row_count:], columns)


class Corner(Biclusterer):
    name, summary = "corner", "The highest rows of the highest columns."

    def find(self, matrix, context):
        return [find_corner(matrix.values)]


class ByTotals(Bander):
    name, summary = "by-totals", "Sort rows and columns by decreasing totals."

    def order(self, matrix, context):
        return [
            np.argsort(-matrix.values.sum(axis=1 - axis) * (self.fixed != name), kind="stable")
            for axis, name in enumerate(["rows", "columns"])
        ]


class MeanDifference(Selector):
    name, summary = "mean-difference", "The absolute difference of the class means."
    two_classes_only = True

    def rank(self, samples, labels, context):
        first, second = (samples.values[labels == label].mean(axis=0) for label in (0, 1))
        return np.argsort(-abs(first - second))


class MonteCarlo(SignificanceTest):
    name, summary = "monte-carlo", "Ranks a finding among replicates."

    def assess(self, search, findings, context):
        null_scores = search.null_scores(19, context)
        p_values = [(1 + (null_scores >= finding.score).sum()) / 20 for finding in findings]
        return Assessment(p_values, "noise", True)


class Shuffle(NullModel):
    name, summary = "shuffle", "Shuffles all values."

    def keeps(self):
        return "the values"

    def sampler(self, matrix, context):
        def draw_replicate(i):
            return context.rng(f"replicate {i}").permuted(matrix.values)

        return lambda replicates: np.array([draw_replicate(i) for i in replicates])


class Centroids(Classifier):
    name, summary = "centroids", "The class whose sum has the largest inner product."

    def fit(self, panel):
        return {"sums": panel.values.swapaxes(1, 2) @ panel.members}

    def scores(self, fitted, values, xp):
        return values @ fitted["sums"]


@pytest.mark.parametrize("cls", [Corner, ByTotals, MeanDifference, MonteCarlo, Shuffle, Centroids])
def test_base_classes_of_the_invalid_plugins_satisfy_the_contract(cls):
    assert check_plugin(cls)["valid output"] == "passed"


INVALID_PLUGINS = []


def expect_violation(clause, message):
    """Return a class decorator that registers a plugin which must fail only `clause`."""

    def register_plugin(cls):
        INVALID_PLUGINS.append(pytest.param(cls, clause, message, id=cls.__name__))

    return register_plugin


@expect_violation("declaration", "lacks the method find; implement it")
class MisspelledMethod(Biclusterer):
    name, summary = "misspelled", "Its method has another name."

    def search(self, matrix, context): ...


@expect_violation("declaration", 'has no name; add name = "..."')
class MissingName(Biclusterer):
    find = Corner.find


@expect_violation("declaration", "parameter named 'seed', which gingham uses; rename it")
class ReservedParameter(Corner):
    seed: int = Field(0, description="A reserved name.")


@expect_violation("declaration", "rows has no description; write Field(")
class Undescribed(Corner):
    rows: int = 10


@expect_violation("round trip", "make each default satisfy its type and bounds")
class OutOfBounds(Corner):
    rows: int = Field(0, ge=2, description="Rows.")


@expect_violation("round trip", "fraction is written to a spec as 50.0 but read back as 0.5")
class Rescaling(Corner):
    fraction: float = Field(50.0, description="In percent.")

    @field_validator("fraction")
    @classmethod
    def _convert_percent(cls, percent):
        return percent / 100


@expect_violation("input unchanged", "work on a copy")
class CentersInPlace(Corner):
    def find(self, matrix, context):
        values = matrix.values
        values -= values.mean()
        return [find_corner(values)]


@expect_violation("input unchanged", "work on a copy")
class ScalesSparseInPlace(ByTotals):
    accepts_sparse = True

    def order(self, matrix, context):
        if matrix.is_sparse:
            matrix.values.data *= 2
        return super().order(matrix, context)


@expect_violation("input unchanged", "work on a copy")
class SortsNames(Corner):
    def find(self, matrix, context):
        matrix.row_names.sort()
        return [find_corner(matrix.values)]


@expect_violation("valid output", "find must return a list of gingham.Bicluster(rows, columns)")
class ReturnsTuples(Corner):
    def find(self, matrix, context):
        return [([0, 1], [0, 1])]


@expect_violation("valid output", "found nothing in data with clear structure")
class FindsNothing(Corner):
    def find(self, matrix, context):
        return []


@expect_violation("valid output", "failed in find, at " + __file__)
class DividesByZero(Corner):
    def find(self, matrix, context):
        return 1 / 0


@expect_violation("valid output", "identity order for the axis in self.fixed")
class IgnoresFixed(ByTotals):
    def order(self, matrix, context):
        return [np.argsort(matrix.values.sum(axis=axis)) for axis in (1, 0)]


@expect_violation("valid output", "should return distinct indices from 0 to 23, best first")
class ReturnsScores(MeanDifference):
    def rank(self, samples, labels, context):
        return samples.values.std(axis=0)


@expect_violation("valid output", "a high score must yield a low p-value")
class InvertsPValues(MonteCarlo):
    def assess(self, search, findings, context):
        return Assessment(1 - super().assess(search, findings, context).p_values, "noise", True)


@expect_violation("determinism", "draw all random numbers from context.rng()")
class Unseeded(Corner):
    def find(self, matrix, context):
        return [find_corner(matrix.values + np.random.default_rng().normal(size=matrix.shape), 30)]


@expect_violation("determinism", "keep no state between calls")
class KeepsState(MeanDifference):
    def rank(self, samples, labels, context, calls=[]):  # noqa: B006
        calls.append(1)
        return np.roll(super().rank(samples, labels, context), len(calls))


@expect_violation("declared needs", "or remove accepts_sparse")
class FailsOnSparse(Corner):
    accepts_sparse = True

    def find(self, matrix, context):
        return [find_corner(matrix.values - np.median(matrix.values))]


@expect_violation("declared needs", "missing values change the result substantially; ignore NaN")
class PropagatesNan(Corner):
    accepts_missing = True


@expect_violation("declared needs", "support them, or set two_classes_only")
class FailsOnThreeClasses(MeanDifference):
    two_classes_only = False

    def rank(self, samples, labels, context):
        first, second = (
            samples.values[labels == label].mean(axis=0) for label in np.unique(labels)
        )
        return np.argsort(-abs(first - second))


@expect_violation("declared needs", "keep no state outside a call, or remove thread_safe")
class SharesABuffer(Corner):
    thread_safe = True

    def find(self, matrix, context, buffer={}):  # noqa: B006
        buffer["values"] = matrix.values
        time.sleep(0.02)
        return [find_corner(buffer["values"])]


@expect_violation("declared needs", "noise data sets; compare scores with search.null_scores")
class AntiConservative(MonteCarlo):
    def assess(self, search, findings, context):
        return Assessment([0.01 if finding.score > 0 else 1 for finding in findings], "zero", True)


@expect_violation("declared needs", "preserve them, or remove keeps_totals")
class ChangesTotals(Shuffle):
    keeps_totals = True


@expect_violation(
    "batch", "run the same search in both, because lower null scores make p-values too small"
)
class LowerBatchScores(Corner):
    def best_scores(self, stack, like, context):
        return np.zeros(len(stack))


@expect_violation("batch", "order_stack and order return different orders")
class StacksDifferently(ByTotals):
    def order_stack(self, patterns, context):
        matrix_count, *shape = patterns.shape
        return [np.tile(np.arange(length), (matrix_count, 1)) for length in shape]


@expect_violation("batch", "rank and rank_folds return different rankings")
class RanksFoldsDifferently(MeanDifference):
    def rank_folds(self, folds, depth, context):
        return Ranking.by_score(folds, -folds.moments.explained_variance_ratio, depth)


@expect_violation("batch", "make replicate i depend only on the seed and on i")
class OneStreamForABatch(Shuffle):
    def sampler(self, matrix, context):
        def draw_batch(replicates):
            rng = context.rng(str(replicates.start))
            return np.array([rng.permuted(matrix.values) for _ in replicates])

        return draw_batch


@expect_violation("backends", "compute with context.xp; or remove runs_on_gpu")
class MixesArrays(Corner):
    runs_on_gpu = True

    def find(self, matrix, context):
        return [
            find_corner(matrix.values - context.xp.asarray(matrix.values).mean(axis=1)[:, None])
        ]


@expect_violation("backends", "and the CPU produce different results")
class DiffersOnTheGpu(Corner):
    runs_on_gpu = True

    def find(self, matrix, context):
        return [find_corner(matrix.values, 10 + context.backend.is_gpu)]


@expect_violation("no leak", "use only the training rows")
class ScalesByAllRows(MeanDifference):
    def rank(self, samples, labels, context):
        return np.argsort(-samples.values.std(axis=0))

    def rank_folds(self, folds, depth, context):
        return Ranking.by_score(folds, np.tile(folds.samples.values.std(0), (len(folds), 1)), depth)


@expect_violation("no leak", "held-out rows affect the fit or another row's prediction")
class CentersHeldOutRows(Centroids):
    def scores(self, fitted, values, xp):
        return (values - values.mean(axis=1, keepdims=True)) @ fitted["sums"]


@expect_violation("no leak", "held-out rows affect the fit or another row's prediction")
class CentersEveryInput(SampleStep):
    name, summary = "center", "Subtracts the mean of the rows that it receives."

    def transform(self, values, learned):
        return values - values.mean(axis=0)


@pytest.mark.parametrize(("cls", "clause", "message"), INVALID_PLUGINS)
def test_violation_reports_its_clause_and_fix(cls, clause, message):
    if clause == "backends" and not shutil.which("g++"):
        pytest.skip("the CuPy mock requires g++")
    with pytest.raises(ContractError) as error_info:
        check_plugin(cls)
    assert list(error_info.value.broken) == [clause]
    assert message in str(error_info.value)


def test_every_clause_has_an_invalid_plugin():
    assert {case.values[1] for case in INVALID_PLUGINS} == set(CLAUSES)


def test_unserializable_parameter_fails_declaration_and_round_trip():
    class CallableParameter(Corner):
        statistic: Callable = Field(np.mean, description="The column statistic.")

    with pytest.raises(ContractError, match="use JSON-compatible types") as error_info:
        check_plugin(CallableParameter)
    assert list(error_info.value.broken)[:2] == ["declaration", "round trip"]


def test_instance_and_data_replace_the_defaults():
    class RequiresCounts(Corner):
        rows: int = Field(description="Rows.")

        def find(self, matrix, context):
            if matrix.values.max() < 50:
                raise GinghamError("pass counts")
            return [find_corner(matrix.values, self.rows)]

    with pytest.raises(GinghamError, match="no default for rows; pass an instance to check_plugin"):
        check_plugin(RequiresCounts)
    with pytest.raises(
        ContractError, match=r"pass counts\. If the method requires other data, pass data="
    ):
        check_plugin(RequiresCounts(rows=5))
    counts = np.random.default_rng(0).poisson(60, (40, 20))
    assert check_plugin(RequiresCounts(rows=5), data=counts)["determinism"] == "passed"


def test_docstring_example_runs():
    results = doctest.testmod(contract, extraglobs={"gingham": gingham})
    assert (results.failed, results.attempted > 0) == (0, True)
