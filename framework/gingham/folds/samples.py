"""The matrix from which all folds draw their rows."""

import copy
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, Protocol

import numpy as np

from gingham.backends import Array, Backend, FloatArray, IntArray
from gingham.backends.primitives.supervised import SortedColumns
from gingham.data.matrix import Matrix
from gingham.folds.design import Codes
from gingham.tasks.per_backend import PerBackend

_MIN_THREADED_ELEMENTS = 500_000  # Sorting fewer takes less time than starting the threads.


class _Extractor(Protocol):
    """The method of `ExtractionStep` whose output `Samples` caches."""

    def survey(self, values: Array, names: list[str]) -> Sequence[Any]: ...


class Samples:
    """The unlabeled values of all samples, with cached computations that all folds share.

    Parameters
    ----------
    backend : Backend
        The backend whose device stores the values.
    matrix : Matrix of shape (sample_count, feature_count)
        The dense data, with samples in rows.
    units : IntArray of shape (sample_count,)
        The group code of each sample, on the host, as in `Design.units`.

    Attributes
    ----------
    values : FloatArray of shape (sample_count, feature_count)
        The float64 values, on the device. NaN marks a missing value.
    feature_names : list of str
        The name of each feature.
    has_missing : bool
        Whether any value is missing.
    copy_count : int
        The number of copies of the samples that `values` stacks. It exceeds 1 if each fold has
        values of its own, as after batch adjustment. `units` is then repeated as often.
    """

    def __init__(self, backend: Backend, matrix: Matrix, units: Codes) -> None:
        self.backend, self.feature_names, self.units = backend, matrix.column_names, units
        self._matrix: Matrix | None = matrix
        self.copy_count = 1
        self.values: FloatArray = matrix.to_device(backend).device_values.astype(float, copy=False)
        self.has_missing = matrix.missing_count > 0
        self._surveys: dict[int, Sequence[Any]] = {}

    @cached_property
    def host_values(self) -> FloatArray:
        """The float64 values on the host, of shape (sample_count, feature_count)."""
        if self._matrix is None or not self.backend.is_gpu:
            return self.backend.to_host(self.values)
        return self._matrix.values.astype(float, copy=False)

    @property
    def sample_count(self) -> int:
        """The number of rows in one copy of the samples."""
        return len(self.units) // self.copy_count

    def to_per_backend(self) -> "PerBackend[Samples]":
        """Return a picklable handle that recreates these samples on any backend."""
        assert self._matrix is not None
        factory = partial(Samples, matrix=self._matrix, units=self.units)
        return PerBackend(factory, {self.backend: self})

    def replace_values(
        self, values: FloatArray, feature_names: list[str] | None = None
    ) -> "Samples":
        """Create samples with the same backend and units, and other values.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, new_feature_count)
            The new values, on the host.
        feature_names : list of str, optional
            The names of the new features. By default, the current names.

        Returns
        -------
        Samples
            The new samples, with empty caches.
        """
        return Samples(
            self.backend, Matrix(values, None, feature_names or self.feature_names), self.units
        )

    def stack_copies(self, values: FloatArray, has_missing: bool) -> "Samples":
        """Create samples that consist of several copies of these samples, with other values.

        Parameters
        ----------
        values : FloatArray of shape (copy_count, sample_count, feature_count)
            The values of each copy, on the device.
        has_missing : bool
            Whether `values` may contain NaN.

        Returns
        -------
        Samples
            The new samples, with empty caches.
        """
        stack = copy.copy(self)
        for name in ("host_values", "incomplete_feature_indices", "sorted_columns"):
            vars(stack).pop(name, None)
        stack.values, stack.copy_count = values.reshape(-1, values.shape[2]), len(values)
        stack.units = np.tile(self.units[: self.sample_count], len(values))
        stack.has_missing, stack._matrix, stack._surveys = has_missing, None, {}
        return stack

    def get_surveys(self, step: _Extractor) -> Sequence[Any]:
        """Return the result of `step.survey` for all samples, computing it once per step."""
        if id(step) not in self._surveys:
            self._surveys[id(step)] = step.survey(self.host_values, self.feature_names)
        return self._surveys[id(step)]

    @cached_property
    def incomplete_feature_indices(self) -> IntArray:
        """The indices of the features that have a missing value, on the device."""
        return self.backend.xp.flatnonzero(self.backend.xp.isnan(self.values).any(axis=0))

    @cached_property
    def name_ranks(self) -> FloatArray:
        """The sort rank of each feature's name, which breaks ties between identical features."""
        order = sorted(range(len(self.feature_names)), key=self.feature_names.__getitem__)
        return self.backend.to_device(np.argsort(order).astype(float))

    @cached_property
    def sorted_columns(self) -> SortedColumns:
        """The sort order of each feature over all samples, for rank statistics."""
        sample_count, feature_count = self.values.shape
        is_large = sample_count * feature_count > _MIN_THREADED_ELEMENTS
        batches = list(
            self.backend.map_batches(
                self._sort_columns, feature_count, 256 * sample_count, concurrent=is_large
            )
        )
        return SortedColumns(*map(self.backend.xp.concatenate, zip(*batches, strict=True)))

    def _sort_columns(self, features: range) -> SortedColumns:
        xp = self.backend.xp
        columns = self.values[:, features.start : features.stop].T.copy()
        observed_counts = xp.full(len(columns), columns.shape[1], "i")
        if self.has_missing:  # Replace NaN, for which NumPy falls back to a slower sort.
            observed_counts = (~xp.isnan(columns)).sum(axis=1, dtype="i")
            columns[xp.isnan(columns)] = xp.inf
        order, is_tie_end = xp.argsort(columns, axis=1).astype("i"), xp.ones(columns.shape, bool)
        columns.sort(axis=1)
        is_tie_end[:, :-1] = columns[:, :-1] != columns[:, 1:]
        return SortedColumns(order, is_tie_end, observed_counts)
