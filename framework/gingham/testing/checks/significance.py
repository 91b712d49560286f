"""The contract cases of significance tests and null models."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from gingham.api.analyses import band, bicluster, select
from gingham.api.null_tests import null_matrices
from gingham.backends import FloatArray
from gingham.data.bicluster import Bicluster
from gingham.data.matrix import Matrix
from gingham.interfaces import Biclusterer, Context, NullModel, SignificanceTest
from gingham.testing.checks.bander import make_band_data
from gingham.testing.checks.base import (
    CPU_BACKEND,
    SEED,
    BackendSpec,
    ContractCase,
    Output,
    assert_condition,
    is_close,
)
from gingham.testing.checks.biclusterer import make_bicluster_data
from gingham.testing.checks.selector import make_marker_data, resolve_labels

_NOISE_DATASET_COUNT = 20


class _TopSumBiclusterer(Biclusterer):
    """A biclusterer that is fast enough for thousands of replicates."""

    name, summary = "high-corner", "The highest rows of the highest columns."
    accepts_sparse = accepts_missing = runs_on_gpu = thread_safe = True

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        values = np.nan_to_num(matrix.to_dense().values)
        rows = np.argsort(-values.sum(axis=1))[:10]
        for _ in range(2):
            columns = np.argsort(-values[rows].sum(axis=0))[:5]
            rows = np.argsort(-values[:, columns].sum(axis=1))[:10]
        return [Bicluster(rows, columns, values[np.ix_(rows, columns)].mean())]


def _run_with_test(
    matrix: Matrix,
    test: SignificanceTest | dict[str, Any],
    labels: Any,
    backend: BackendSpec,
    seed: int = SEED,
) -> Any:
    """Run selection on labeled data, seriation on binary data, and biclustering otherwise."""
    settings: dict[str, Any] = {"prepare": [], "test": test, "seed": seed, "backend": backend}
    if labels is not None or "class" in matrix.row_annotations:
        return select(matrix, resolve_labels(matrix, labels), evaluate=None, size=3, **settings)
    if np.isin(matrix.host_data[~np.isnan(matrix.host_data)], (0, 1)).all():
        return band(matrix, "barycenter", **settings)
    return bicluster(matrix, _TopSumBiclusterer(), **settings)


def _get_p_value(result: Any) -> float:
    """Return the p-value of a band or panel result, or of the best candidate bicluster."""
    return float(getattr(result, "candidates", [result])[0].p_value)


def _make_binary_noise(seed: int) -> Matrix:
    return make_band_data(seed, inside=0.3, outside=0.3)


class _SignificanceOutput(NamedTuple):
    p_value: float
    null_scores: FloatArray
    is_corrected: bool


class SignificanceTestCase(ContractCase[SignificanceTest]):
    """The case of a significance test, which is applied to a fast search that suits the data."""

    def generate_inputs(self) -> Iterator[Matrix]:
        yield from (make_bicluster_data(), make_band_data(), make_marker_data())

    def call_method(self, matrix: Matrix) -> None:
        self.run_analysis(matrix)

    def run_analysis(self, matrix: Matrix, backend: BackendSpec = CPU_BACKEND) -> Output:
        result = _run_with_test(matrix, self.method, self.labels, backend)
        null_scores = np.array(result.test.null_scores or [])
        return _SignificanceOutput(_get_p_value(result), null_scores, result.test.corrected)

    def check_output(self) -> None:
        """Check that clear structure is significant."""
        p_value = self.reference_output.p_value
        assert_condition(
            p_value <= self.method.alpha,
            f"the test returns p = {p_value:.3g} for clear structure; a high score must yield a "
            "low p-value, and the default parameters must be able to reach alpha",
        )

    def make_data_with_missing_values(self) -> Matrix:
        """Leave binary data complete, because seriation rejects missing values."""
        if self._noise_generator is _make_binary_noise:
            return self.data
        return super().make_data_with_missing_values()

    def is_similar_to_reference(self, output: Output) -> bool:
        """Return whether `output` is still significant."""
        return bool(output.p_value <= self.method.alpha)

    def check_kind_capabilities(self) -> None:
        """Check the false positive rate of a test that claims to correct for the search."""
        if not self.reference_output.is_corrected:
            return
        alpha = self.method.alpha
        results = (
            _run_with_test(self._noise_generator(seed), self.method, None, CPU_BACKEND, seed)
            for seed in range(_NOISE_DATASET_COUNT)
        )
        false_positive_count = sum(_get_p_value(result) <= alpha for result in results)
        assert_condition(
            stats.binom.sf(false_positive_count - 1, _NOISE_DATASET_COUNT, alpha) > 1e-3,
            f"the test reports corrected=True but is significant on {false_positive_count} of "
            f"{_NOISE_DATASET_COUNT} noise data sets; compare scores with search.null_scores, or "
            "report corrected=False",
        )

    @cached_property
    def _noise_generator(self) -> Callable[[int], Matrix]:
        """A function from a seed to a matrix of the same type as `data`, without structure."""
        if self.labels is not None or "class" in self.data.row_annotations:
            return lambda seed: make_marker_data(seed, effect=0)
        if np.isin(self.data.values, (0, 1)).all():
            return _make_binary_noise
        return lambda seed: make_bicluster_data(seed, shift=0)


class NullModelCase(ContractCase[NullModel]):
    """The case of a null model. Its output is the matrices, or the null scores for labels."""

    sparse_must_match_dense = False

    def generate_inputs(self) -> Iterator[Matrix]:
        if self.method.permutes_labels:
            yield make_marker_data()
        else:
            yield from (make_bicluster_data(), make_band_data())

    def call_method(self, matrix: Matrix) -> None:
        self.run_analysis(matrix)

    def run_analysis(self, matrix: Matrix, backend: BackendSpec = CPU_BACKEND) -> Output:
        if self.method.permutes_labels:
            test = {"null_model": self.method, "replicates": 19, "stop_early": False}
            return _run_with_test(matrix, test, self.labels, backend).test.null_scores
        replicates = null_matrices(matrix, self.method, 6, seed=SEED, backend=backend)
        return [Matrix(replicate).to_dense().values for replicate in replicates]

    def check_output(self) -> None:
        """Check that the replicates have the right shape and are not all identical."""
        replicates = self.reference_output
        shape = () if self.method.permutes_labels else self.data.shape
        assert_condition(
            all(np.shape(replicate) == shape for replicate in replicates),
            f"the replicates must have the shape of the data, {shape}",
        )
        assert_condition(
            not is_close(replicates[1:], replicates[:-1]),
            'all replicates are identical; draw replicate i from context.rng(f"replicate {i}")',
        )

    def check_kind_capabilities(self) -> None:
        """Check that a null model with `keeps_totals` preserves the row and column totals."""
        if self.method.keeps_totals:
            expected_totals = _compute_totals(self.data.values)
            assert_condition(
                all(
                    is_close(_compute_totals(replicate), expected_totals)
                    for replicate in self.reference_output
                ),
                "the replicates change the row or column totals; preserve them, or remove "
                "keeps_totals",
            )


def _compute_totals(values: FloatArray) -> list[FloatArray]:
    return [values.sum(axis=0), values.sum(axis=1)]
