"""The scikit-learn transformer that wraps a selector."""

from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gingham.backends import Array, BoolArray, FloatArray, SparseArray
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.inputs.arguments import build_labeled_input_fields
from gingham.interfaces import Selector
from gingham.pipeline.loading import validate_spec
from gingham.registry import resolve_method
from gingham.selection.evaluation.defaults import find_two_class_method
from gingham.sklearn.base import VALIDATION_OPTIONS, MethodEstimator, RandomStateLike
from gingham.sklearn.panel_fit import UnhashedMatrix, fit_panel


class GinghamSelector(SelectorMixin, MethodEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that selects the same features as `gingham.select`.

    It fits only the final panel. It neither estimates performance nor runs a significance test.

    Parameters
    ----------
    method : str, dict, Selector or scikit-learn selector, default="anova"
        The selector, as a name, a mapping of `method` and its parameters, or an instance.
    size : int or None, default=None
        The number of features to select. Without `size` or `evaluate`, the panel has at most 20
        features, unless the selector determines its size.
    prepare : str, dict, Preparation, list of these or None, default=None
        The preprocessing steps, as in `gingham.select`.
    evaluate : dict or None, default=None
        Evaluation settings, as in `gingham.select`. Any mapping, including `{}`, selects the panel
        size by inner cross-validation.
    random_state : int, RandomState or None, default=0
        An integer is used as gingham's `seed`. Otherwise a seed is drawn in each call of `fit`.
    backend : str, dict or BackendChoice, default="auto"
        The compute backend, such as "numpy" or "cupy".
    **parameters
        Parameters of the selector. They are validated by `fit`.

    Attributes
    ----------
    features_ : IntArray of shape (panel_size,)
        The indices of the selected features, best first. If the selector derives new features,
        the indices refer to those.
    feature_scores_ : list of float or None
        The score of each selected feature, or None if the selector provides no scores.
    notes_ : list of str
        Notes on the data and the fit, as in `PanelResult.notes`.
    details_ : dict
        Method-specific values, as in `PanelResult.details`.

    Examples
    --------
    >>> samples, truth = gingham.datasets.planted_markers(markers=5, effect=2)
    >>> selector = GinghamSelector("svm-rfe", size=5, step=0.5).fit(samples.values, truth.labels)
    >>> selector.transform(samples.values).shape[1]
    5
    """

    _interface = Selector
    # Request `groups` by default under metadata routing, as scikit-learn's group splitters do.
    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(
        self,
        method: Any = Selector.default_name,
        size: int | None = None,
        *,
        prepare: Any = None,
        evaluate: Any = None,
        random_state: RandomStateLike = 0,
        backend: Any = "auto",
        **parameters: Any,
    ) -> None:
        self.method, self.size, self.prepare, self.evaluate = method, size, prepare, evaluate
        self.random_state, self.backend, self._method_parameters = random_state, backend, parameters

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:  # noqa: N803
        """Select the features that separate the classes in `y`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (sample_count, feature_count)
            The training samples, which may contain NaN. The column names of a DataFrame are
            passed to the selector.
        y : array-like of shape (sample_count,)
            The class labels.
        groups : array-like of shape (sample_count,), optional
            Group labels, such as patient identifiers. Resampling never splits a group.

        Returns
        -------
        self
        """
        values, labels = validate_data(self, X, y, ensure_min_samples=2, **VALIDATION_OPTIONS)
        check_classification_targets(labels)
        source = build_labeled_input_fields(
            UnhashedMatrix(values, None, getattr(X, "columns", None)),
            labels=labels,
            groups=None if groups is None else np.asarray(groups),
        )
        analysis = {
            "select": self._resolve_selector(),
            "prepare": self.prepare,
            "evaluate": self.evaluate,
            "test": None,
        }
        settings = {"input": source, "seed": self._resolve_seed(), "backend": self.backend}
        spec = validate_spec({**settings, "analyses": {"select": analysis}})
        self._panel = panel = fit_panel(spec)
        self.features_, self.feature_scores_ = panel.features, panel.scores
        self.notes_, self.details_ = panel.notes, panel.details
        return self

    def transform(self, X: Any) -> FloatArray | SparseArray:  # noqa: N803
        """Reduce `X` to the features of the panel.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (sample_count, feature_count)

        Returns
        -------
        FloatArray or SparseArray of shape (sample_count, panel_size)
            The selected columns in input order, or the derived features best first. The result is
            dense if it is preprocessed or derived; otherwise sparsity and NaN are preserved.
        """
        check_is_fitted(self, "features_")
        if not self._panel.stages:
            return super().transform(X)
        matrix = Matrix(validate_data(self, X, reset=False, **VALIDATION_OPTIONS))
        return self._panel.transform(matrix.to_dense_checked("selection").values.astype(float))

    def inverse_transform(self, X: Any) -> FloatArray | SparseArray:  # noqa: N803
        """Restore the input shape by inserting zeros for the features that were not selected.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (sample_count, panel_size)

        Returns
        -------
        FloatArray or SparseArray of shape (sample_count, feature_count)

        Raises
        ------
        GinghamError
            If the features are preprocessed or derived.
        """
        check_is_fitted(self, "features_")
        if self._panel.stages:
            raise GinghamError(
                "inverse_transform does not support preprocessed or derived features; keep the "
                "input of transform instead"
            )
        return super().inverse_transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the columns that `transform` returns.

        Parameters
        ----------
        input_features : array-like of str of shape (feature_count,), optional
            The input names. They must match the column names that `fit` received, if any.

        Returns
        -------
        Array of str objects of shape (panel_size,)
        """
        # This call also validates `input_features`, so it is needed for derived features too.
        selected_names = super().get_feature_names_out(input_features)
        derived_names = self._panel.derived_names
        return selected_names if derived_names is None else np.array(derived_names, object)

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self, "features_")
        mask = np.zeros(self.n_features_in_, bool)
        mask[self._panel.input_features] = True
        return mask

    def _resolve_selector(self) -> Selector:
        size_override = {} if self.size is None else {"size": self.size}
        return resolve_method(Selector, self.method, **self._method_parameters, **size_override)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = True
        with suppress(GinghamError):  # Invalid parameters are reported by `fit`.
            if find_two_class_method(self._resolve_selector().list_methods()):
                tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
