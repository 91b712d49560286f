"""The adapter from a scikit-learn selector, or a Pipeline that has one, to `Selector`."""

from typing import Any, ClassVar, Self, cast

import numpy as np

from gingham.adapters.estimators import (
    SklearnEstimator,
    check_refittable,
    clone_with_seed,
    wrap_estimator_errors,
)
from gingham.adapters.feature_importance import FeatureImportance, extract_importance, find_support
from gingham.backends import FloatArray, IntArray
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError, format_value
from gingham.folds.batch import Folds
from gingham.folds.ranking import Ranking
from gingham.interfaces import Context, Selector


class _EstimatorName:
    """A descriptor that names an instance after its estimator, such as "StandardScaler+RFE"."""

    def __get__(self, selector: "SklearnSelector | None", owner: type) -> str:
        if selector is None:
            return "scikit-learn"
        return "+".join(type(step).__name__ for step in _flatten_steps(selector.estimator))


class SklearnSelector(Selector):
    """A `Selector` that fits a clone of a scikit-learn selector or Pipeline to each fold.

    It is not in the catalog, so a spec file cannot select it.
    """

    name: ClassVar[str] = cast(str, _EstimatorName())
    summary = "A scikit-learn selector, passed from Python."
    accepts_missing = True

    estimator: SklearnEstimator

    @classmethod
    def from_estimator(cls, estimator: Any) -> Self:
        """Validate and wrap a scikit-learn selector, or a Pipeline of scalers and selectors.

        Raises
        ------
        GinghamError
            If `estimator` is a class, is prefit, or has a step that is not a transformer.
        """
        if isinstance(estimator, type):
            raise GinghamError(
                f"{estimator.__name__} is a class; pass an instance, {estimator.__name__}()"
            )
        for step in _flatten_steps(estimator) or [None]:
            if not (hasattr(step, "transform") and hasattr(step, "get_params")):
                raise GinghamError(
                    f"{format_value(step)} is not a selector; pass one such as SelectKBest(). "
                    "Wrap a model in SelectFromModel or RFE to select with it, or pass it as "
                    "evaluate.classifier to classify with it"
                )
        check_refittable(estimator)
        return cls(estimator=estimator)

    @property
    def decides_size(self) -> bool:
        return True

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 16 * feature_count

    def rank(self, samples: Matrix, labels: IntArray, context: Context) -> IntArray:
        """Rank the features by treating `samples` as a single fold."""
        folds = Folds.from_matrix(samples, labels, context.backend)
        top_k = self.size or folds.feature_count
        return np.asarray(self.rank_folds(folds, top_k, context).list_panels(top_k)[0])

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking:
        """Fit each fold separately, after mean imputation unless the first step is an imputer."""
        size = depth if self.size or depth < folds.max_usable_count else None
        if not hasattr(_flatten_steps(self.estimator)[0], "missing_values"):
            folds = folds.impute_missing(folds.compute_mean_and_sd()[0])
        orders, scores = [], []
        for fold_index, usable_mask in enumerate(folds.usable_mask):
            importance = (
                self._fit_fold(folds, fold_index, size, context.seed)
                if usable_mask.any()
                else FeatureImportance.create_empty()
            )
            order = importance.rank_features(
                folds.moments.explained_variance_ratio[fold_index], size
            )
            orders.append(importance.features[order])
            scores.append(None if importance.scores is None else importance.scores[order])
        has_scores = all(fold_scores is not None for fold_scores in scores)
        return Ranking.from_lists(folds, orders, scores if has_scores else ())

    def _fit_fold(
        self, folds: Folds, fold_index: int, size: int | None, seed: int
    ) -> FeatureImportance:
        """Fit a clone's steps to a copy of one fold, and return the last selector's importances."""
        features, labels = np.flatnonzero(folds.usable_mask[fold_index]), folds.labels[fold_index]
        values, groups = (
            folds[fold_index : fold_index + 1].gather_training_values(features[None])[0],
            folds.samples.units,
        )
        steps, importance = _flatten_steps(clone_with_seed(self.estimator, seed)), None
        for step in steps:
            with wrap_estimator_errors(step, values):
                if size and step is steps[-1] and size < len(features):
                    _set_target_size(size, step)
                _set_group_splits(groups[folds.row_indices[fold_index]], step, values, labels)
                step.fit(values, labels.copy())
                outputs = np.asarray(step.transform(values))
            support, is_selector = find_support(step, values, outputs)
            importance = extract_importance(step, support, features) if is_selector else importance
            values, features = outputs, features[support]
            if not len(features):
                break
        if importance is None:
            raise GinghamError(f"{self.name} selects nothing; append a selector such as RFE")
        return importance


def _flatten_steps(estimator: Any) -> list[Any]:
    """List the steps of nested Pipelines, omitting None and "passthrough"."""
    if not hasattr(estimator, "steps"):
        return [] if estimator is None or isinstance(estimator, str) else [estimator]
    return [step for _, child in estimator.steps for step in _flatten_steps(child)]


def _set_target_size(size: int, step: Any) -> None:
    """Set `n_features_to_select`, because a subset search does not rank within its subset.

    An RFE with a smaller target is left unchanged, because it ranks the features that it drops.
    """
    from sklearn.feature_selection import RFE

    if "n_features_to_select" in (parameters := step.get_params(deep=False)):
        current_size = parameters["n_features_to_select"]
        if not (isinstance(step, RFE) and isinstance(current_size, int) and current_size < size):
            step.set_params(n_features_to_select=size)


def _set_group_splits(groups: IntArray, step: Any, values: FloatArray, labels: IntArray) -> None:
    """Replace splitters such as GroupKFold by their splits, so no metadata routing is needed."""
    for key, value in step.get_params().items():
        is_splitter = hasattr(value, "get_n_splits") and hasattr(value, "get_metadata_routing")
        if is_splitter and value.get_metadata_routing().consumes("split", ["groups"]):
            step.set_params(**{key: list(value.split(values, labels, groups))})
