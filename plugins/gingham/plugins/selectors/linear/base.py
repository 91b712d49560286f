"""The base class of the sparse linear models: feature priors, and one fit per fold."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator

from gingham import GinghamError, Matrix
from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.errors import format_unknown_name, format_value
from gingham.interfaces import Context
from gingham.plugins.selectors.base import BatchSelector
from gingham.selection import Folds, Panel, Ranking

_MIN_PRIOR, _MAX_PRIOR = 1e-6, 1e6  # A wider range would exceed the precision of float32 gradients.


class LinearTrainingSet(NamedTuple):
    """The training data of one fold, restricted to the selectable features.

    Attributes
    ----------
    features : FloatArray of shape (feature_count, row_count)
        Standardized float32 values, C-contiguous.
    penalty_factors : FloatArray of shape (feature_count,)
        The multiplier of each feature's penalty, which is the reciprocal of its prior.
    class_indicator : BoolArray of shape (class_count, row_count)
        One-hot labels. A two-class problem has only the row of the second class.
    sample_weights : FloatArray of shape (row_count,)
    """

    features: FloatArray
    penalty_factors: FloatArray
    class_indicator: BoolArray
    sample_weights: FloatArray


class LinearModelSelector(BatchSelector):
    """Base class of selectors that fit a sparse linear model to each fold on the CPU.

    Attributes
    ----------
    solver_module : str
        The module of this package that contains the solver. It is imported lazily, because it
        imports numba.
    """

    solver_module: ClassVar[str]

    prior: dict[str, float] | list[float] | None = Field(
        None,
        description="Feature weights from domain knowledge, as a mapping from feature names or a "
        "list with one weight per feature. A feature's penalty is divided by its weight, and 0 "
        "excludes the feature. Features that the mapping omits have the weight 1.",
    )
    balanced: bool = Field(
        True, description="Assign each class the same total weight, regardless of its size."
    )

    @field_validator("prior", mode="before")
    @classmethod
    def _validate_prior(cls, raw_value: Any) -> dict[str, float] | list[float] | None:
        """Convert `prior` first, because the base class would drop the index of a Series."""
        if raw_value is None:
            return None
        if isinstance(raw_value, list | tuple) or (
            isinstance(raw_value, np.ndarray) and raw_value.ndim
        ):
            return [_validate_weight(index, weight) for index, weight in enumerate(raw_value)]
        if not hasattr(raw_value, "items"):
            raise ValueError(
                f"{format_value(raw_value)} is not a collection of weights; pass a mapping from "
                "feature names to weights, or a list"
            )
        weights_by_name: dict[str, float] = {}
        for name, weight in raw_value.items():
            if str(name) in weights_by_name:
                raise ValueError(
                    f"the feature {format_value(name)} appears twice; remove one entry"
                )
            weights_by_name[str(name)] = _validate_weight(name, weight)
        return weights_by_name

    def settled(self, matrix: Matrix) -> Self:
        """Convert `prior` to a mapping, which stays valid if the input's columns are reordered."""
        # Import the solver now, so that worker threads do not import it concurrently.
        import_module(f"{__package__}.{self.solver_module}")
        if self.prior is None:
            return self
        priors = self._resolve_priors(matrix.column_names).tolist()
        weights_by_name = {
            name: weight
            for name, weight in zip(matrix.column_names, priors, strict=True)
            if weight != 1
        }
        return self.model_copy(update={"prior": weights_by_name})

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 12 * row_count * feature_count

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Fit each fold separately, without the features whose prior is 0."""
        priors = self._resolve_priors(folds.samples.feature_names)
        if not priors.all():
            folds = folds.filter_features(np.tile(priors > 0, (len(folds), 1)))
        candidates = Ranking.from_explained_variance(folds)
        targets = Panel(folds.backend, None, folds.class_indicator)
        top_k = None if self.is_size_automatic(folds, depth) else depth
        results: list[tuple[IntArray, FloatArray]] = []
        for values, features, usable_count, signs, sample_weights in zip(
            folds.standardized(candidates.features),
            candidates.features,
            candidates.lengths,
            targets.compute_signs(),
            targets.compute_sample_weights(self.balanced),
            strict=True,
        ):
            class_indicator = signs[np.ptp(signs, axis=1) > 0] > 0  # Skip classes the fold lacks.
            if not (usable_count and len(class_indicator)):
                results.append((features[:0], np.zeros(0)))
                continue
            transposed = np.ascontiguousarray(values[:, :usable_count].T)
            training_set = LinearTrainingSet(
                transposed, 1 / priors[features[:usable_count]], class_indicator, sample_weights
            )
            order, scores = self._rank_features(training_set, top_k)
            results.append((order[:depth], scores[order[:depth]]))
        return Ranking.from_lists(folds, *zip(*results, strict=True)).map_to_features(
            folds, candidates
        )

    @abstractmethod
    def _rank_features(
        self, training_set: LinearTrainingSet, top_k: int | None
    ) -> tuple[IntArray, FloatArray]:
        """Fit the model to one fold and rank its features.

        Parameters
        ----------
        training_set : LinearTrainingSet
        top_k : int or None
            The number of features requested, or None if the model determines the panel size.

        Returns
        -------
        order : IntArray of shape (ranked_count,)
            Indices into `training_set.features`, best first.
        scores : FloatArray of shape (feature_count,)
            The score of every feature, in the order of `training_set.features`.
        """

    def _resolve_priors(self, feature_names: Sequence[str]) -> FloatArray:
        """Return `prior` as one weight per feature, after checking it against `feature_names`."""
        if self.prior is None:
            return np.ones(len(feature_names))
        if isinstance(self.prior, dict):
            if unknown_names := self.prior.keys() - set(feature_names):
                raise GinghamError(
                    f"{self.name}: prior: "
                    f"{format_unknown_name('feature', min(unknown_names), feature_names)}"
                )
            priors = np.array([self.prior.get(name, 1.0) for name in feature_names])
        elif len(priors := np.array(self.prior)) != len(feature_names):
            raise GinghamError(
                f"{self.name}: prior has {len(priors)} weights but data has {len(feature_names)} "
                "features; pass one weight per feature, or a mapping from feature names"
            )
        if not priors.any():
            raise GinghamError(
                f"{self.name}: prior: every feature has the weight 0; set at least one above 0"
            )
        return priors


def _validate_weight(feature: object, weight: Any) -> float:
    """Return `weight` as a float. `feature` is the name or index that an error reports."""
    with suppress(TypeError, ValueError, OverflowError):
        weight = float(weight)
        if weight == 0 or _MIN_PRIOR <= weight <= _MAX_PRIOR:
            return float(weight)
    raise ValueError(
        f"the weight of feature {format_value(feature)} is {format_value(weight)}; pass 0, or a "
        f"number from {_MIN_PRIOR:g} to {_MAX_PRIOR:g}"
    )
