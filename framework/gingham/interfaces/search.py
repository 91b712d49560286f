"""The interfaces of null models and of the searches that are repeated on their replicates."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Array, FloatArray, Patterns
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.interfaces.method import Method
from gingham.interfaces.validation import validate_scores
from gingham.tasks.context import BatchFunction, BatchResults, Context, Tasks

Sampler = Callable[[range], Array]
"""A function that draws the replicates with the given indices, in one `ReplicateFormat`."""


class ReplicateFormat(Enum):
    """The data structure that contains a batch of null replicates."""

    DENSE = auto()
    """A device array of shape (replicate_count, row_count, column_count)."""
    SPARSE = auto()
    """A list of SciPy CSR arrays on the host."""
    BINARY = auto()
    """A `Patterns` batch of sparse 0/1 matrices."""
    LABELS = auto()
    """For each replicate and row, the index of the row whose label it takes."""


@dataclass(frozen=True)
class Search(ABC):
    """A method bound to its data, which can be repeated on null replicates.

    Each analysis type has a subclass. A `SignificanceTest` uses only this interface, usually
    through `null_scores`, so one test works for biclusters, bands and panels.

    Attributes
    ----------
    method : Method
        The biclusterer, bander or selector.
    matrix : Matrix of shape (row_count, column_count)
        The data that a null model randomizes.
    """

    method: Method
    matrix: Matrix

    @property
    @abstractmethod
    def default_null_model(self) -> "NullModel":
        """The null model to use if the test specifies none."""

    @property
    def replicate_format(self) -> ReplicateFormat:
        """The format that `create_sampler` draws and `compute_best_scores` accepts."""
        return ReplicateFormat.DENSE

    @property
    @abstractmethod
    def default_replicate_count(self) -> int:
        """The number of replicates to use if the test specifies none."""

    @property
    def chance_score(self) -> float:
        """The score that a finding must exceed to be significant."""
        return -np.inf

    @property
    def auxiliary_methods(self) -> list[Method]:
        """The other methods that the search runs, whose requirements also apply to it."""
        return []

    @property
    def thread_safe(self) -> bool:
        """Whether several threads may search replicates concurrently."""
        return self.method.thread_safe

    @property
    def replicate_bytes(self) -> int:
        """The memory needed to draw and search one replicate."""
        return 48 * self.matrix.device_data.size

    def estimate_resident_bytes(self, search_count: int) -> int:
        """Estimate the memory that stays allocated across searches, excluding the matrix.

        Parameters
        ----------
        search_count : int
            The number of times that the search is run.

        Returns
        -------
        int
            The estimate in bytes.
        """
        return 0

    @property
    def working_bytes(self) -> int:
        """The memory needed by the largest indivisible task."""
        return self.replicate_bytes

    def create_sampler(self, null_model: "NullModel", context: Context) -> Sampler:
        """Create the function that draws replicates for `compute_best_scores`.

        Parameters
        ----------
        null_model : NullModel
            The result of `resolve_null_model`.
        context : Context
            The backend and the seed.

        Returns
        -------
        Sampler
            A function from replicate indices to a batch in `replicate_format`.
        """
        matrix = (
            self.matrix
            if null_model.accepts_sparse
            else self.matrix.to_dense_checked(null_model.name)
        )
        return null_model.sampler(matrix, context)

    @abstractmethod
    def compute_best_scores(self, replicates: Array, context: Context) -> FloatArray:
        """Repeat the entire search on each replicate of a batch.

        Parameters
        ----------
        replicates : array, list or Patterns
            `replicate_count` replicates in `replicate_format`.
        context : Context
            A context that discards notes and progress.

        Returns
        -------
        FloatArray of shape (replicate_count,)
            The best score in each replicate, or minus infinity if nothing was found.
        """

    def resolve_null_model(self, requested_model: "NullModel | None" = None) -> "NullModel":
        """Return the null model to use, with its defaults resolved for this search.

        Parameters
        ----------
        requested_model : NullModel or None, default=None
            The model that the test specifies, or None for `default_null_model`.

        Returns
        -------
        NullModel
            The result of the model's `settled`.

        Raises
        ------
        GinghamError
            If the model permutes labels and the search needs matrices, or vice versa.
        """
        model = requested_model or self.default_null_model
        if model.permutes_labels != (self.replicate_format is ReplicateFormat.LABELS):
            raise GinghamError(
                f"the null model {model.name} is incompatible with {self.method.name}; "
                f"use {self.default_null_model.name}"
            )
        return model.settled(self)

    def null_scores(
        self,
        replicates: int,
        context: Context,
        null_model: "NullModel | None" = None,
        until: Callable[[float], bool] = lambda score: False,
    ) -> NDArray[np.float64]:
        """Sample the null distribution of the best score, by repeating the entire search.

        The replicates are batched, distributed and checkpointed by `context.spread`.

        Parameters
        ----------
        replicates : int
            The maximum number of null replicates.
        context : Context
            The test's context. The null model's notes and details are added to it.
        null_model : NullModel or None, default=None
            The model that draws the replicates, or None for `default_null_model`.
        until : callable, optional
            A stopping rule. It is called with each score in replicate order, and sampling stops
            when it returns true.

        Returns
        -------
        FloatArray of shape (completed_count,)
            The best score in each replicate, on the host, or minus infinity if nothing was found.
            `completed_count` equals `replicates` unless `until` stopped the sampling.
        """
        model = self.resolve_null_model(null_model)

        def prepare_worker(context: Context) -> BatchFunction:
            sampler, replicate_context = (
                self.create_sampler(model, context),
                context.without_reporting(),
            )
            metadata_json = json.dumps(
                [context.notes, context.details], default=lambda array: array.tolist()
            )

            def search_batch(indices: range) -> tuple[NDArray[np.float64], str | None]:
                """Return the scores, and with the first batch the null model's metadata."""
                scores = self.compute_best_scores(sampler(indices), replicate_context)
                scores = validate_scores(scores, len(indices), f"{self.method.name}.best_scores")
                return scores, None if indices.start else metadata_json

            return search_batch

        def iter_scores(batches: BatchResults) -> Iterator[float]:
            for _, (scores, metadata_json) in batches:
                notes, details = json.loads(metadata_json or "[[], {}]")
                context.notes.extend(notes)
                context.details.update(details)
                yield from scores

        tasks = Tasks(
            "Searching null replicates",
            prepare_worker,
            replicates,
            self.replicate_bytes,
            identity=repr((self.method.name, model)),
            gradual=True,
            concurrent=self.thread_safe,
        )
        completed_scores: list[float] = []
        with context.spread(tasks) as batches:
            for score in iter_scores(batches):
                completed_scores.append(score)
                if until(score):
                    break
        return np.array(completed_scores)


class NullModel(Method):
    """A null model, which draws random data that preserves some properties of the real data.

    A subclass implements `sampler` and `keeps`. It may also implement `sparse_sampler` and
    `pattern_sampler` to avoid dense replicates. List it in the hook `gingham_null_models`.

    Attributes
    ----------
    keeps_totals : bool, default=False
        Whether every row total and column total is preserved, so that empty rows and columns can
        be removed before sampling.
    permutes_labels : bool, default=False
        Whether replicates are label permutations (`ReplicateFormat.LABELS`) instead of matrices.
    """

    kind = "null-model"

    keeps_totals: ClassVar[bool] = False
    permutes_labels: ClassVar[bool] = False

    def settled(self, search: Search) -> Self:
        """Resolve the parameters whose defaults depend on the search.

        Parameters
        ----------
        search : Search
            The search that will be repeated on the replicates.

        Returns
        -------
        Self
            The model to use: `self`, or a copy with updated parameters.
        """
        return self

    @abstractmethod
    def keeps(self) -> str:
        """Describe the properties that the replicates preserve.

        Returns
        -------
        str
            A phrase that completes "random data sets that keep ...".
        """

    @abstractmethod
    def sampler(self, matrix: Matrix, context: Context) -> Sampler:
        """Create the function that draws dense replicates.

        Parameters
        ----------
        matrix : Matrix of shape (row_count, column_count)
            The data to randomize.
        context : Context
            The backend, the seed and the result's notes.

        Returns
        -------
        Sampler
            A thread-safe function from a range of replicate indices to a device array of shape
            (replicate_count, row_count, column_count). The randomness of replicate `i` must depend
            only on `context.seed` and `i`.
        """

    def sparse_sampler(self, matrix: Matrix, context: Context) -> Sampler:
        """Create the function that draws replicates of a large sparse matrix (optional).

        The default draws dense replicates with `sampler`, one at a time, and converts them.

        Parameters
        ----------
        matrix : Matrix of shape (row_count, column_count)
            The sparse data to randomize.
        context : Context
            The backend, the seed and the result's notes.

        Returns
        -------
        Sampler
            A function as from `sampler`, but returning a list of SciPy CSR arrays.
        """
        dense_sampler, sparse_type = (
            self.sampler(matrix.to_dense_checked(self.name), context),
            type(matrix.values),
        )
        return lambda indices: [sparse_type(dense_sampler(range(i, i + 1))[0]) for i in indices]

    def pattern_sampler(self, matrix: Matrix, context: Context) -> Sampler:
        """Create the function that draws replicates of a 0/1 matrix, for seriation (optional).

        The default draws dense replicates with `sampler`, one at a time, and converts them.

        Parameters
        ----------
        matrix : Matrix of shape (row_count, column_count)
            The 0/1 data to randomize, dense or sparse.
        context : Context
            The backend, the seed and the result's notes.

        Returns
        -------
        Sampler
            A function as from `sampler`, but returning `Patterns`.
        """
        backend, dense_sampler = (
            context.backend,
            self.sampler(matrix.to_dense_checked(self.name), context),
        )
        return lambda indices: Patterns.from_matrices(
            backend, (backend.to_host(dense_sampler(range(i, i + 1)))[0] for i in indices)
        )
