"""The interfaces of preprocessing steps."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np

from gingham.backends import Array, FloatArray
from gingham.data.matrix import Matrix
from gingham.folds.batch import Folds
from gingham.interfaces.feature_derivation import FeatureDeriver, FittedState
from gingham.interfaces.method import Method


class Preparation(Method):
    """A preprocessing step, which transforms a matrix before it is searched.

    A subclass implements `apply`. To be usable inside cross-validation, a step must instead
    subclass `SampleStep`, `ExtractionStep` or `FeatureStep`. List it in the hook
    `gingham_preparations`.

    Attributes
    ----------
    sample_axis : {"rows", "columns"} or None, default=None
        The axis on which the step expects the samples. A matrix that is known to have them on the
        other axis is transposed for the step.
    """

    kind = "preparation"

    sample_axis: ClassVar[Literal["rows", "columns"] | None] = None

    @abstractmethod
    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        """Transform an entire matrix.

        Parameters
        ----------
        matrix : Matrix of shape (row_count, column_count)
            The input, which must not be modified.
        notes : list of str
            The result's notes, to which the step may append sentences.

        Returns
        -------
        Matrix
            The transformed matrix. Rows and columns may be dropped, and those that remain keep
            their names.
        """

    def settled(self, matrix: Matrix, notes: list[str]) -> Self:
        """Resolve the parameters whose defaults depend on the kind of data.

        Parameters
        ----------
        matrix : Matrix of shape (row_count, column_count)
            The data to be preprocessed.
        notes : list of str
            The result's notes, to which the step may append sentences.

        Returns
        -------
        Self
            The step to run: `self`, or a copy with updated parameters.
        """
        return self

    @classmethod
    def called_for(cls, matrix: Matrix, search_kind: str) -> tuple[Self, str] | None:
        """Return this step if it is part of the default preprocessing of `matrix`.

        Parameters
        ----------
        matrix : Matrix of shape (row_count, column_count)
            The input, whose `quantity` may identify the kind of data.
        search_kind : str
            The `kind` of the method that will search it, such as "biclusterer".

        Returns
        -------
        tuple of (Self, str), or None
            The configured step and the reason to report for applying it, or None if the step is
            not a default for this data.
        """
        return None


class SampleStep(Preparation):
    """A step that is fitted on the training samples and transforms each sample independently.

    A subclass implements `transform`, and `fit` if it has fitted state.

    Attributes
    ----------
    requires_fit : bool, default=True
        Whether the result depends on the training samples. If false, the step may be applied
        once, before the data is split.
    is_elementwise : bool, default=False
        Whether each output value depends on no other feature, so that new samples need only the
        features of the panel.
    """

    sample_axis = "rows"

    requires_fit: ClassVar[bool] = True
    is_elementwise: ClassVar[bool] = False

    def fit(self, training: Array) -> FittedState:
        """Fit the step to the training samples.

        Parameters
        ----------
        training : FloatArray of shape (row_count, feature_count)
            The training samples, on the host. NaN marks a missing value.

        Returns
        -------
        dict of str to ndarray
            The fitted state, which is saved with the result. By default it is empty.
        """
        return {}

    @abstractmethod
    def transform(self, values: Array, learned: FittedState) -> FloatArray:
        """Transform each sample independently of the others.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, feature_count)
            Training, held-out or new samples, on the host. NaN marks a missing value.
        learned : dict of str to ndarray
            The result of `fit`.

        Returns
        -------
        FloatArray of shape (sample_count, feature_count)
            The transformed values, which may be NaN but not infinite.
        """

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        """Fit the step on all rows of `matrix`, and transform them."""
        return matrix.replace(values=self.transform(matrix.values, self.fit(matrix.values)))


class ExtractionStep(Preparation, FeatureDeriver):
    """A step that extracts new features, such as the peaks of spectra, separately in each fold.

    A subclass implements `survey`, `fit`, `transform` and `names`.
    """

    sample_axis = "rows"

    @abstractmethod
    def survey(self, values: Array, names: list[str]) -> Sequence[Any]:
        """Extract information from each sample independently, once for all folds.

        Parameters
        ----------
        values : FloatArray of shape (sample_count, feature_count)
            The samples, on the host.
        names : list of str
            The name of each feature.

        Returns
        -------
        sequence of length sample_count
            One survey per sample: an object of any type, such as its list of peaks.
        """

    @abstractmethod
    def fit(self, training: Sequence[Any], labels: Array) -> FittedState:
        """Determine the new features from the surveys of the training samples.

        Parameters
        ----------
        training : sequence of length row_count
            The result of `survey` for each training sample.
        labels : IntArray of shape (row_count,), or None
            The class index of each training sample, starting from 0, or None for unlabeled data.

        Returns
        -------
        dict of str to ndarray
            The fitted state, which is saved with the result.
        """

    @abstractmethod
    def transform(self, surveys: Sequence[Any], learned: FittedState) -> FloatArray:
        """Compute the new features of each sample from that sample's survey alone.

        Parameters
        ----------
        surveys : sequence of length sample_count
            The result of `survey` for each sample.
        learned : dict of str to ndarray
            The result of `fit`.

        Returns
        -------
        FloatArray of shape (sample_count, derived_count)
            One column per entry of `names(learned)`. NaN marks a missing value.
        """

    def derive_features(self, values: Array, names: list[str], learned: FittedState) -> FloatArray:
        """Call `survey` and then `transform`."""
        return self.transform(self.survey(values, names), learned)

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        """Fit the step on all rows of `matrix`, and return their new features."""
        surveys = self.survey(matrix.values, matrix.column_names)
        raw_labels = matrix.row_annotations.get("labels")
        labels = None if raw_labels is None else np.unique(raw_labels, return_inverse=True)[1]
        learned = self.fit(surveys, labels)
        values, names = self.transform(surveys, learned), self.names(learned)
        return Matrix(
            values, matrix.row_names, names, row_annotations=matrix.row_annotations, samples="rows"
        )


class FeatureStep(Preparation):
    """A step that imputes, scales or drops each feature based on its training values.

    A subclass implements `adjust`, which handles many folds at once.

    Attributes
    ----------
    reads_values : bool, default=True
        Whether the step depends on the values. If false, it depends only on which values are
        missing, so a later elementwise step such as `log2` may run before it.
    """

    sample_axis = "rows"

    reads_values: ClassVar[bool] = True

    @abstractmethod
    def adjust(self, folds: Folds) -> Folds:
        """Fit the step to the training rows of each fold.

        Parameters
        ----------
        folds : Folds
            The training sets, with the preprocessing of the earlier steps.

        Returns
        -------
        Folds
            The result of `folds.impute_missing`, `folds.scale_features` or
            `folds.filter_features`.
        """

    def apply(self, matrix: Matrix, notes: list[str]) -> Matrix:
        """Fit the step on all rows of `matrix` as a single fold, and transform them."""
        from gingham.backends.numpy import NumpyBackend  # Lazy, because it imports numba.

        constant_labels = np.zeros(matrix.shape[0], np.intp)
        fold = Folds.from_matrix(matrix, constant_labels, NumpyBackend())
        column_map = self.adjust(fold).build_column_map()
        column_indices = np.flatnonzero(~np.isnan(column_map.factor))
        return matrix.replace(values=column_map.apply(matrix.values)).take(
            np.arange(fold.row_count), column_indices
        )
