"""A user's statistic wrapped as a `Search`, so that the permutation test can repeat it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Array, FloatArray, Patterns, SparseArray
from gingham.errors import GinghamError, format_value
from gingham.interfaces import Context, Method, NullModel, Sampler, Search
from gingham.registry import resolve_method

Alternative = Literal["greater", "less"]

_MIN_ELEMENTS_FOR_THREADS = 500_000  # Drawing fewer takes less time than starting threads.


class Statistic(Method):
    """A function from a matrix to one number."""

    kind = name = "statistic"
    accepts_sparse = accepts_missing = runs_on_gpu = True

    function: Callable[[Any], Any]
    alternative: Alternative = "greater"

    def compute_score(self, values: FloatArray | SparseArray) -> float:
        """Return the statistic of `values`, negated if low values count as extreme."""
        value = self.function(values)
        if np.ndim(value) or np.asarray(value).dtype.kind not in "biuf" or np.isnan(value):
            raise GinghamError(
                f"statistic returned {format_value(value)}; it must return one number"
            )
        return float(value) if self.alternative == "greater" else -float(value)


@dataclass(frozen=True)
class StatisticSearch(Search):
    """A statistic bound to its matrix. Replicates have the input's format: dense or CSR."""

    method: Statistic
    is_sparse_input: bool

    @property
    def default_null_model(self) -> NullModel:
        return resolve_method(NullModel, "fixed-margins")

    @property
    def default_replicate_count(self) -> int:
        return 999

    @property
    def replicate_bytes(self) -> int:
        return 16 * (self.matrix.device_data.size + sum(self.matrix.shape))

    def create_sampler(self, null_model: NullModel, context: Context) -> Sampler:
        factory = null_model.pattern_sampler if self.matrix.is_sparse else null_model.sampler
        return factory(self.matrix, context)

    def compute_best_scores(self, replicates: Array, context: Context) -> NDArray[np.float64]:
        matrices = self._convert_replicates(replicates, context)
        return np.array([self.method.compute_score(values) for values in matrices])

    def draw_matrices(
        self, null_model: NullModel, count: int, context: Context
    ) -> Iterator[FloatArray | SparseArray]:
        """Return an iterator over `count` replicates on the host, which draws them in batches."""
        sampler = self.create_sampler(null_model, context)
        batches = context.backend.map_batches(
            lambda replicate_indices: self._convert_replicates(sampler(replicate_indices), context),
            count,
            self.replicate_bytes,
            concurrent=count * self.matrix.device_data.size > _MIN_ELEMENTS_FOR_THREADS,
        )
        return chain.from_iterable(batches)

    def _convert_replicates(
        self, replicates: Array, context: Context
    ) -> list[FloatArray | SparseArray]:
        """Return a batch of replicates as host matrices in the input's format."""
        if isinstance(replicates, Patterns):
            return replicates.to_host(self.matrix.host_data.dtype)
        stack = context.backend.to_host(replicates)
        if not self.is_sparse_input:
            return list(stack)
        from scipy import sparse

        return [sparse.csr_array(values) for values in stack]
