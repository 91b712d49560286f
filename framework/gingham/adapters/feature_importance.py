"""Extraction of the support and the feature importances of a fitted scikit-learn step."""

from operator import attrgetter
from typing import Any, NamedTuple, Self, TypeGuard

import numpy as np
from numpy.typing import NDArray

from gingham.backends import Array, BoolArray, FloatArray, IntArray
from gingham.errors import GinghamError

_SCORE_ATTRIBUTES = ("scores_", "feature_importances_", "variances_")


class FeatureImportance(NamedTuple):
    """The support and the ranking criteria of a fitted scikit-learn selector.

    Attributes
    ----------
    features : IntArray of shape (input_count,)
        The indices of the features that the selector received.
    support_mask : BoolArray of shape (input_count,)
        The features that it selected.
    sort_keys : list of Array of shape (input_count,)
        The ranking criteria, where higher is better. Each breaks the ties of those before it.
    scores : FloatArray of shape (input_count,) or None
        The selector's scores, if it has any.
    """

    features: IntArray
    support_mask: BoolArray
    sort_keys: list[Array]
    scores: FloatArray | None = None

    @classmethod
    def create_empty(cls) -> Self:
        """Create the result for a fold without usable features."""
        return cls(np.empty(0, np.intp), np.empty(0, bool), [], np.empty(0))

    def rank_features(self, variance_ratios: FloatArray, size: int | None) -> IntArray:
        """Rank the features, with the support first.

        Parameters
        ----------
        variance_ratios : FloatArray of shape (feature_count,)
            The explained variance of all features in the fold, which breaks the remaining ties.
        size : int or None
            The maximum number of features, or None for exactly the support. The ranking extends
            beyond the support only if there are `sort_keys` or `size` covers all features.

        Returns
        -------
        IntArray of shape (ranked_count,)
            Indices into `features`, best first.
        """
        keys = [self.support_mask, *self.sort_keys, variance_ratios[self.features]]
        order = np.lexsort([-key.astype(float) for key in reversed(keys)])
        may_exceed_support = size is not None and (bool(self.sort_keys) or size >= len(order))
        return order[: None if may_exceed_support else self.support_mask.sum()][:size]


def find_support(step: Any, inputs: FloatArray, outputs: FloatArray) -> tuple[IntArray, bool]:
    """Find the input column of each output column of a fitted step.

    Parameters
    ----------
    step : scikit-learn transformer
        The fitted step.
    inputs : FloatArray of shape (row_count, input_count)
        The values that it was fitted on.
    outputs : FloatArray of shape (row_count, output_count)
        The result of `step.transform(inputs)`.

    Returns
    -------
    support : IntArray of shape (output_count,)
        Column indices of `inputs`.
    is_selector : bool
        Whether the step selects features, as opposed to scaling or imputing them.

    Raises
    ------
    GinghamError
        If the step derives new features.
    """
    from sklearn.preprocessing import FunctionTransformer

    all_columns = np.arange(inputs.shape[1])
    if isinstance(step, FunctionTransformer) and outputs.shape == inputs.shape:
        return all_columns, False
    if hasattr(step, "get_feature_names_out"):
        indices = {f"x{index}": index for index in all_columns.tolist()}
        support = np.array(
            [indices.get(name, -1) for name in step.get_feature_names_out()], np.intp
        )
        if (support >= 0).all():
            return support, hasattr(step, "get_support")
    else:  # As in skrebate. Transforming a row of column indices reveals the support.
        support = np.asarray(step.transform(all_columns[None].astype(float)))[0]
        if np.isin(support, all_columns).all():
            support = support.astype(np.intp)
            if np.array_equal(inputs[:, support], outputs, equal_nan=True):
                return support, True
    raise GinghamError(
        f"{type(step).__name__} derives features, but only scalers and selectors are supported; "
        "remove it, or chain a built-in transformation such as pca or pls with the selector"
    )


def extract_importance(selector: Any, support: IntArray, features: IntArray) -> FeatureImportance:
    """Extract the ranking criteria from the attributes of a fitted selector.

    Parameters
    ----------
    selector : scikit-learn selector
        The fitted step.
    support : IntArray of shape (output_count,)
        The selected entries of `features`, as indices into it.
    features : IntArray of shape (input_count,)
        The indices of the features that the selector received.

    Returns
    -------
    FeatureImportance
        The support mask, the sort keys and the scores.
    """
    support_mask = np.zeros(len(features), bool)
    support_mask[support] = True
    if _has_same_shape(ranking := getattr(selector, "ranking_", None), features):
        # Recursive elimination assigns rank 1 to the entire support, so its final model, which has
        # only those features, breaks the tie.
        weights, final_weights = _compute_model_weights(selector), np.zeros(len(features))
        final_weights[support] = weights if _has_same_shape(weights, support) else 0
        return FeatureImportance(features, support_mask, [-np.asarray(ranking), final_weights])
    candidates = [
        *(getattr(selector, name, None) for name in _SCORE_ATTRIBUTES),
        _compute_model_weights(selector),
    ]
    scores = next(
        (np.nan_to_num(array) for array in candidates if _has_same_shape(array, features)), None
    )
    if _has_same_shape(order := getattr(selector, "top_features_", None), features):
        return FeatureImportance(features, support_mask, [-np.argsort(order)], scores)
    return FeatureImportance(features, support_mask, [] if scores is None else [scores], scores)


def _compute_model_weights(selector: Any) -> FloatArray | None:
    """Return the importances of the model in SelectFromModel or RFE, as a norm over the classes."""
    if not (hasattr(selector, "estimator_") and hasattr(selector, "importance_getter")):
        return None
    model, getter = selector.estimator_, selector.importance_getter
    if getter == "auto":
        getter = "coef_" if hasattr(model, "coef_") else "feature_importances_"
    weights = np.atleast_2d((attrgetter(getter) if isinstance(getter, str) else getter)(model))
    return np.linalg.norm(weights, getattr(selector, "norm_order", 2), axis=0)


def _has_same_shape(values: Any, features: IntArray) -> TypeGuard[NDArray[Any]]:
    return values is not None and np.shape(values) == np.shape(features)
