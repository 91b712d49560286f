"""The contract case of banders."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gingham import datasets
from gingham.api.analyses import band
from gingham.backends import Patterns
from gingham.data.matrix import Matrix
from gingham.interfaces import Bander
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


def make_band_data(seed: int = 0, inside: float = 0.9, outside: float = 0.02) -> Matrix:
    """Return a shuffled binary matrix with the densities `inside` and `outside` its band."""
    parameters = {"width": 0.3, "inside": inside, "outside": outside, "seed": seed}
    return datasets.planted_band(rows=40, columns=30, **parameters).matrix.to_dense()


class BanderCase(ContractCase[Bander]):
    """The case of a bander. Its output is the row order, the column order and the score."""

    def generate_inputs(self) -> Iterator[Matrix]:
        yield make_band_data()

    def call_method(self, matrix: Matrix) -> None:
        self.method.settled(matrix).order(matrix, create_context())

    def run_analysis(
        self, matrix: Matrix, backend: BackendSpec = CPU_BACKEND, **overrides: Any
    ) -> Output:
        settings = {"prepare": [], "test": None, "seed": SEED, "backend": backend, **overrides}
        result = band(matrix, self.method, **settings)
        return [result.row_order, result.column_order, result.score]

    def check_output(self) -> None:
        """Also run with each axis fixed, which raises an error if the bander reorders it."""
        super().check_output()
        for axis in ("rows", "columns"):
            self.run_analysis(self.data, fixed=axis)

    def make_data_with_missing_values(self) -> Matrix:
        """Return `data` unchanged, because seriation rejects missing values before any bander."""
        return self.data

    def check_batching(self) -> None:
        """Check that `order_stack` agrees with `order` on each matrix of a stack."""
        method, context = self.method.settled(self.data), create_context()
        values = self.data.values
        stack = [values, np.roll(values, 3, axis=1), values[::-1]]
        batched_orders = method.order_stack(Patterns.from_matrices(context.backend, stack), context)
        if batched_orders is None:
            raise SkipClause("the method does not implement order_stack")
        unbatched_orders = [
            method.order(self.data.replace(values=replicate), context) for replicate in stack
        ]
        assert_condition(
            is_close(list(zip(*batched_orders, strict=True)), unbatched_orders),
            "order_stack and order return different orders; run the same search in both, on each "
            "matrix independently and with the same random numbers",
        )
