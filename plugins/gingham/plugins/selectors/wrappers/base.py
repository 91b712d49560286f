"""The base class of subset searches, which configures their fitness function."""

from dataclasses import replace
from importlib import import_module
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import Field, StrictInt, field_validator

from gingham import Matrix
from gingham.backends import IntArray
from gingham.errors import format_unknown_name
from gingham.interfaces import Classifier, Context
from gingham.plugins.selectors.base import BatchSelector
from gingham.plugins.selectors.wrappers.accuracy import create_accuracy_fitness
from gingham.plugins.selectors.wrappers.fitness import Fitness
from gingham.plugins.selectors.wrappers.mahalanobis import MahalanobisFitness
from gingham.registry import ByName, get_catalog, resolve_method
from gingham.selection import Folds, Ranking, wrap_estimator

_BuiltinFitness = Literal["mahalanobis", "som"]


class Wrapper(BatchSelector):
    """A selector that searches a pool of candidate features for subsets of high fitness."""

    fitness: _BuiltinFitness | Annotated[Classifier, ByName(Classifier)] = Field(
        "mahalanobis",
        union_mode="left_to_right",
        description="The function that scores a subset: the Mahalanobis distance between the "
        "classes, the class purity of a self-organizing map (som), or the cross-validated balanced "
        "accuracy of a classifier, which then also classifies the panel.",
    )
    folds: StrictInt = Field(
        5, ge=2, le=100, description="Number of cross-validation folds if fitness is a classifier."
    )
    ridge: float = Field(
        0.1,
        ge=1e-5,
        description="Regularization added to each standardized feature's variance in the "
        "Mahalanobis distance.",
    )
    map_side: StrictInt = Field(
        3, ge=2, le=20, description="Number of nodes along each side of the self-organizing map."
    )

    @field_validator("fitness", mode="before")
    @classmethod
    def _resolve_fitness(cls, raw_value: Any) -> str | Classifier:
        """Resolve `fitness` here, because pydantic's error would cover only one union branch."""
        if isinstance(raw_value, str):
            builtin_names: tuple[str, ...] = get_args(_BuiltinFitness)
            if raw_value in builtin_names:
                return raw_value
            classifier_names = [entry.name for entry in get_catalog().list_entries(Classifier.kind)]
            if raw_value not in classifier_names:
                raise ValueError(
                    format_unknown_name("fitness", raw_value, [*builtin_names, *classifier_names])
                )
        return resolve_method(Classifier, wrap_estimator(raw_value))

    def classifier(self) -> Classifier | dict[str, object]:
        """Return `fitness` if it is a classifier, and otherwise the default classifier's spec."""
        return {} if isinstance(self.fitness, str) else self.fitness

    def settled(self, matrix: Matrix) -> Self:
        """Import the SOM kernels now, so that worker threads do not import them concurrently."""
        if self.fitness == "som":
            import_module("gingham.plugins.selectors.wrappers.som")
        return self

    def create_fitness(self, folds: Folds, pool: IntArray, context: Context) -> Fitness:
        """Create the fitness function that the `fitness` parameter specifies.

        Parameters
        ----------
        folds : Folds
            The training folds.
        pool : IntArray of shape (fold_count, pool_size)
            The indices of each fold's candidate features, on the device.
        context : Context
            Provides the seed.

        Returns
        -------
        Fitness
        """
        if not isinstance(self.fitness, str):
            return create_accuracy_fitness(folds, pool, context, self.fitness, self.folds)
        if self.fitness == "mahalanobis":
            return MahalanobisFitness(folds, pool, context, self.ridge)
        from gingham.plugins.selectors.wrappers.som import SomPurityFitness

        return SomPurityFitness(folds, pool, context, self.map_side)


def build_ranking_from_paths(
    folds: Folds, pool: Ranking, paths: list[list[list[int]]], is_nested: bool
) -> Ranking:
    """Convert each fold's sequence of best subsets to a ranking.

    Parameters
    ----------
    folds : Folds
        The training folds.
    pool : Ranking
        Each fold's candidate features.
    paths : list of list of list of int
        For each fold, subsets of increasing size, as indices into that fold's pool.
    is_nested : bool
        Whether each subset is a prefix of the next. Then only the largest subset is stored.

    Returns
    -------
    Ranking
        In terms of feature indices. Its `subsets` is set unless `is_nested` is true.
    """
    largest_subsets = [np.array(path[-1] if path else [], np.intp) for path in paths]
    ranking = Ranking.from_lists(folds, largest_subsets).map_to_features(folds, pool)
    if is_nested:
        return ranking
    pool_indices = np.zeros((len(folds), *[ranking.features.shape[1]] * 2), np.intp)
    for fold_index, path in enumerate(paths):
        for subset in path:
            pool_indices[fold_index, len(subset) - 1, : len(subset)] = subset
    subsets = folds.take_per_fold(
        pool.features, folds.backend.to_device(pool_indices.reshape(len(folds), -1))
    )
    return replace(ranking, subsets=subsets.reshape(pool_indices.shape))
