"""The contract case of biclusterers."""

from collections.abc import Iterator

import numpy as np

from gingham.api.analyses import bicluster
from gingham.biclusters import findings, s1
from gingham.data.bicluster import Bicluster
from gingham.data.matrix import Matrix
from gingham.interfaces import Biclusterer
from gingham.interfaces.validation import validate_scores
from gingham.testing.checks.base import (
    CPU_BACKEND,
    SEED,
    BackendSpec,
    ContractCase,
    Output,
    SkipClause,
    assert_condition,
    create_context,
    is_close,
)


def make_bicluster_data(seed: int = 0, shift: float = 4) -> Matrix:
    """Return shuffled normal noise with a high and a low bicluster, or with none if `shift` is 0.

    The biclusters also have a low variance, so that methods that minimize a residue find them too.
    """
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((100, 30))
    for rows, columns, sign in ((np.s_[:20], np.s_[:8], 1), (np.s_[30:44], np.s_[10:16], -1)):
        if shift:
            values[rows, columns] = sign * shift + 0.1 * values[rows, columns]
    return Matrix(rng.permutation(rng.permutation(values), axis=1))


class BiclustererCase(ContractCase[Biclusterer]):
    """The case of a biclusterer. Its output is the rows, columns and score of each bicluster."""

    def generate_inputs(self) -> Iterator[Matrix]:
        yield make_bicluster_data()
        yield Matrix(make_bicluster_data().values > 1.5)

    def call_method(self, matrix: Matrix) -> None:
        findings(self.method.settled(matrix), matrix, create_context())

    def run_analysis(self, matrix: Matrix, backend: BackendSpec = CPU_BACKEND) -> Output:
        result = bicluster(matrix, self.method, prepare=[], test=None, seed=SEED, backend=backend)
        return [[np.sort(block.rows), np.sort(block.columns), block.score] for block in result]

    def is_similar_to_reference(self, output: Output) -> bool:
        """Return whether `output` recovers the best bicluster of the reference."""
        expected, actual = (
            [Bicluster(*fields) for fields in run_output]
            for run_output in (self.reference_output, output)
        )
        return s1(expected[:1], actual) > 1 / 3

    def check_batching(self) -> None:
        """Check that `best_scores` is independent of the stack, and never scores below `find`."""
        method, context = self.method.settled(self.data), create_context()
        values = self.data.values
        shuffled = np.random.default_rng(0).permuted(values, axis=1)
        stack = np.array([values, shuffled, values[::-1]])
        if (raw_scores := method.best_scores(stack, self.data, context)) is None:
            raise SkipClause("the method does not implement best_scores")
        batched_scores = validate_scores(raw_scores, len(stack), "best_scores")
        last_matrix_scores = method.best_scores(stack[-1:], self.data, context)
        assert_condition(
            is_close(batched_scores[-1:], last_matrix_scores),
            "best_scores scores a matrix differently in a stack and alone; search each matrix "
            "independently, with the same random numbers",
        )
        results = (
            findings(method, self.data.replace(values=replicate), context) for replicate in stack
        )
        find_scores = np.array([result[0].score if result else -np.inf for result in results])
        is_match = np.isclose(batched_scores, find_scores, rtol=1e-3, atol=1e-3)
        assert_condition(
            (is_match | (batched_scores > find_scores)).all() and is_match.any(),
            f"best_scores returns {batched_scores.round(2)} but the best scores of find are "
            f"{find_scores.round(2)}; run the same search in both, because lower null scores make "
            "p-values too small",
        )
