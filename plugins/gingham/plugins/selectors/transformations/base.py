"""The base classes of transformations, which are fitted separately to each fold."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from pydantic import Field

from gingham.backends import FloatArray, IntArray
from gingham.interfaces import Context, FeatureDeriver, FittedState
from gingham.plugins.selectors.base import StagedSelector
from gingham.selection import ColumnMap, Derivation, Folds, Ranked, Ranking

STANDARDIZE_DESCRIPTION = (
    "Whether to divide each feature by its standard deviation first. Otherwise features are only "
    "centered."
)
VARIANCE_TOLERANCE = 1e-10
"""The fraction of the largest variance below which a variance counts as rounding error."""


class Transformation(StagedSelector, FeatureDeriver):
    """A selector that derives new features and ranks them in the order that `fit` returns.

    A subclass implements `fit` and `derive_features`. Both run on the host.
    """

    largest_default_size = 100

    name_prefix: ClassVar[str]
    """The prefix of the derived features' names, which their 1-based rank follows."""
    uses_column_order: ClassVar[bool] = False
    """Whether each row is a signal, so that all columns are passed in their original order."""

    standardize: bool = Field(True, description=STANDARDIZE_DESCRIPTION)

    @abstractmethod
    def fit(
        self, values: FloatArray, class_indicator: FloatArray, max_components: int, context: Context
    ) -> FittedState:
        """Fit the transformation to one fold's training rows.

        Parameters
        ----------
        values : FloatArray of shape (row_count, feature_count)
            The centered training values, which are also scaled if `standardize` is true.
        class_indicator : FloatArray of shape (row_count, class_count)
            The one-hot encoded labels.
        max_components : int
            The maximum number of features to derive.
        context : Context
            Provides the random number generator.

        Returns
        -------
        FittedState
            The arrays that `derive_features` needs. The entry "scores" has one value per derived
            feature, and the derived features are ordered best first.
        """

    def names(self, learned: FittedState) -> list[str]:
        return [f"{self.name_prefix}{index + 1}" for index in range(len(learned["scores"]))]

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 32 * row_count * feature_count + 24 * min(row_count, feature_count) ** 2

    def reduce(self, folds: Folds, depth: int, context: Context) -> Iterator[Ranked]:
        """Fit each fold separately, and yield its derived features with their `Derivation`."""
        pool = Ranking.from_explained_variance(folds)
        for fold_index, usable_indices in enumerate(pool.list_panels(folds.feature_count)):
            fold, fold_indices = folds[fold_index : fold_index + 1], np.array([fold_index])
            if not len(usable_indices):
                yield Ranked(fold_indices, fold, pool[fold_index : fold_index + 1], [])
                continue
            input_indices = (
                np.arange(folds.feature_count) if self.uses_column_order else usable_indices
            )
            centering = self._create_centering_map(fold, input_indices)
            values = fold.gather_mapped_values(input_indices, centering)
            fitted_state, derived_values = self._fit_transform(fold, values, depth, context)
            stage = Derivation(
                self, fitted_state, input_indices, centering, folds.samples.feature_names
            )
            derived_fold = stage.create_fold(fold, derived_values)
            order = np.arange(len(fitted_state["scores"]))
            ranking = Ranking.from_lists(fold, [order], [fitted_state["scores"]])
            yield Ranked(fold_indices, derived_fold, ranking, [stage])

    def _fit_transform(
        self, fold: Folds, values: FloatArray, max_components: int, context: Context
    ) -> tuple[FittedState, FloatArray]:
        """Fit to the training rows of `values`, and derive the features of all its rows."""
        fitted_state = self.fit(
            values[fold.row_indices[0]],
            fold.class_indicator[0].astype(float),
            max_components,
            context,
        )
        return fitted_state, self.derive_features(values, [], fitted_state)

    def _create_centering_map(self, fold: Folds, input_indices: IntArray) -> ColumnMap:
        """Return a map that imputes, centers, optionally scales, and zeroes unusable features."""
        standardization = fold.build_column_map(input_indices[None])
        if self.standardize:
            return standardization
        prepared_scale = 1.0 if fold.factor is None else fold.factor[0, input_indices]
        return standardization._replace(factor=prepared_scale * (standardization.factor > 0))


class Projection(Transformation):
    """A linear transformation, which fits "weights" of shape (feature_count, component_count)."""

    def derive_features(
        self, values: FloatArray, names: list[str], learned: FittedState
    ) -> FloatArray:
        return values @ learned["weights"]

    def compute_loadings(self, weights: FloatArray, learned: FittedState) -> FloatArray:
        return learned["weights"] @ weights


def normalize_signs(weights: FloatArray) -> FloatArray:
    """Resolve the sign ambiguity of each direction by making its largest weight positive.

    Parameters
    ----------
    weights : FloatArray of shape (feature_count, component_count)

    Returns
    -------
    FloatArray of shape (feature_count, component_count)
    """
    return weights * np.sign(weights[abs(weights).argmax(axis=0), np.arange(weights.shape[1])])


class PrincipalAxes:
    """The principal axes of a matrix, from the smaller of its Gram and scatter matrices.

    Parameters
    ----------
    values : FloatArray of shape (row_count, feature_count)
        Column-centered values, on the host.

    Attributes
    ----------
    eigenvalues : FloatArray of shape (axis_count,)
        The sum of squares along each axis, in descending order. Axes below `VARIANCE_TOLERANCE`
        are dropped.
    """

    def __init__(self, values: FloatArray) -> None:
        self._values, self._is_wide = values, values.shape[1] > len(values)
        eigenvalues, eigenvectors = np.linalg.eigh(
            values @ values.T if self._is_wide else values.T @ values
        )
        order = np.flatnonzero(eigenvalues > VARIANCE_TOLERANCE * eigenvalues[-1])[::-1]
        self.eigenvalues, self._eigenvectors = eigenvalues[order], eigenvectors[:, order]

    def compute_coordinates(self) -> FloatArray:
        """Project the rows onto the axes.

        Returns
        -------
        FloatArray of shape (row_count, axis_count)
        """
        if self._is_wide:
            return self._eigenvectors * np.sqrt(self.eigenvalues)
        return self._values @ self._eigenvectors

    def to_feature_weights(self, directions: FloatArray) -> FloatArray:
        """Convert directions from principal coordinates to sign-normalized feature weights.

        Parameters
        ----------
        directions : FloatArray of shape (leading_axis_count, component_count)
            Coefficients of the first `leading_axis_count` axes.

        Returns
        -------
        FloatArray of shape (feature_count, component_count)
        """
        eigenvectors = self._eigenvectors[:, : len(directions)]
        eigenvalues = self.eigenvalues[: len(directions)]
        if self._is_wide:
            return normalize_signs(
                self._values.T @ (eigenvectors / np.sqrt(eigenvalues) @ directions)
            )
        return normalize_signs(eigenvectors @ directions)
