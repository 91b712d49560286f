"""The training data of a batch of classifier fits."""

from __future__ import annotations

from dataclasses import dataclass

from gingham.backends import ArrayNamespace, Backend, FloatArray, IntArray
from gingham.folds.batch import Folds


@dataclass
class Panel:
    """A batch of training sets, each restricted to its selected features, on the device.

    Attributes
    ----------
    backend : Backend
        The backend whose device stores the arrays.
    values : FloatArray of shape (fit_count, row_count, feature_count)
        The standardized training samples, as float32.
    members : FloatArray of shape (fit_count, row_count, class_count)
        The one-hot labels, as float32.
    seed : int, default=0
        The seed for a randomized classifier.
    source : tuple of (Folds, IntArray) or None, default=None
        The folds and the feature indices, of shape (fit_count, feature_count), from which `values`
        was gathered. It is None while a wrapper selector evaluates candidate subsets.
    """

    backend: Backend
    values: FloatArray
    members: FloatArray
    seed: int = 0
    source: tuple[Folds, IntArray] | None = None
    _gram: FloatArray | None = None
    _gram_feature_count: int = 0

    @property
    def xp(self) -> ArrayNamespace:
        """The array module of the backend."""
        return self.backend.xp

    def compute_gram(self) -> FloatArray:
        """Compute the Gram matrix of each training set, and cache it.

        Returns
        -------
        FloatArray of shape (fit_count, row_count, row_count)
            The inner products of the rows of `values`.
        """
        if self._gram_feature_count < self.values.shape[2]:
            new_columns = self.values[:, :, self._gram_feature_count :]
            gram = new_columns @ new_columns.swapaxes(1, 2)
            if self._gram is not None:
                gram += self._gram
            self._gram, self._gram_feature_count = gram, self.values.shape[2]
        return self._gram

    def reuse_gram(self, prefix_panel: Panel) -> None:
        """Reuse a cached Gram matrix, so that `compute_gram` adds only the remaining features.

        Parameters
        ----------
        prefix_panel : Panel
            A panel with the same rows, whose features are the first features of this panel.
        """
        self._gram, self._gram_feature_count = prefix_panel._gram, prefix_panel._gram_feature_count

    def compute_signs(self) -> FloatArray:
        """Encode the labels as the targets of one-versus-rest binary problems.

        Returns
        -------
        FloatArray of shape (fit_count, problem_count, row_count)
            +1 for the rows of each class, and -1 for the other rows. Two classes form a single
            problem, in which class 1 is positive.
        """
        signs = 2 * self.members.swapaxes(1, 2) - 1
        return signs[:, 1:] if signs.shape[1] == 2 else signs

    def compute_sample_weights(self, balanced: bool) -> FloatArray:
        """Compute the sample weights.

        Parameters
        ----------
        balanced : bool
            Whether every class has the same total weight. If false, every weight is 1.

        Returns
        -------
        FloatArray of shape (fit_count, row_count)
            The weights, whose mean is 1.
        """
        _, row_count, class_count = self.members.shape
        if not balanced:
            return self.members.sum(axis=2)
        class_sizes = self.xp.maximum(self.members.sum(axis=1), 1)
        return (self.members @ (row_count / class_count / class_sizes)[:, :, None])[:, :, 0]
