"""The interface of classifiers, which predict classes from a panel of features."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar

from gingham.backends import Array, ArrayNamespace, FloatArray
from gingham.folds.panel import Panel
from gingham.interfaces.method import Method

FittedModels = dict[str, Array]
"""The fitted models of a batch, as named arrays whose first axis has length `fit_count`."""


class Classifier(Method):
    """A classifier that fits many training sets at once.

    A subclass implements `fit` and `scores`. List it in the hook `gingham_classifiers`.

    Attributes
    ----------
    two_classes_only : bool, default=False
        Whether labels with more than two classes raise an error.
    """

    kind = "classifier"
    default_name = "logistic"

    two_classes_only: ClassVar[bool] = False

    @abstractmethod
    def fit(self, panel: Panel) -> FittedModels:
        """Fit one model to each training set of a batch.

        Parameters
        ----------
        panel : Panel
            The standardized values, of shape (fit_count, row_count, feature_count), and the
            one-hot labels, on the device.

        Returns
        -------
        dict of str to Array of shape (fit_count, ...)
            The models. They are passed to `scores` and saved with the result.
        """

    @abstractmethod
    def scores(self, fitted: FittedModels, values: Array, xp: ArrayNamespace) -> FloatArray:
        """Compute the class scores of samples under each model.

        Parameters
        ----------
        fitted : dict of str to Array of shape (fit_count, ...)
            The result of `fit`.
        values : FloatArray of shape (fit_count, row_count, feature_count)
            The samples to score, standardized by the statistics of each training set.
        xp : ArrayNamespace
            The array module of `fitted` and `values`.

        Returns
        -------
        FloatArray of shape (fit_count, row_count, class_count)
            The scores. The class with the highest score is the prediction.
        """

    def estimate_fit_bytes(self, row_count: int, feature_count: int) -> int:
        """Estimate the memory that one fit needs, excluding its values.

        Parameters
        ----------
        row_count : int
            The number of training samples.
        feature_count : int
            The number of features in the panel.

        Returns
        -------
        int
            The estimate in bytes, which limits the batch size.
        """
        return 16 * min(row_count, feature_count) ** 2
