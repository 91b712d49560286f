"""The scikit-learn estimator that wraps a biclusterer."""

from contextlib import suppress
from typing import Any, Self

import numpy as np
from sklearn.base import BiclusterMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_array, validate_data

from gingham.api.analyses import bicluster
from gingham.backends import BoolArray, FloatArray, IntArray, SparseArray
from gingham.data.matrix import Matrix
from gingham.errors import GinghamError
from gingham.interfaces import Biclusterer
from gingham.registry import resolve_method
from gingham.sklearn.base import VALIDATION_OPTIONS, MethodEstimator, RandomStateLike


class GinghamBiclustering(BiclusterMixin, MethodEstimator):  # type: ignore[misc]
    """A scikit-learn estimator that finds significant biclusters with `gingham.bicluster`.

    Parameters
    ----------
    method : str, dict or Biclusterer, default="isa"
        The biclusterer, as a name, a mapping of `method` and its parameters, or an instance.
    prepare : str, dict, Preparation, list of these or None, default=None
        The preprocessing steps, as in `gingham.bicluster`.
    test : str, dict, SignificanceTest or None, default="permutation"
        The significance test. With None, every candidate bicluster is kept.
    random_state : int, RandomState or None, default=0
        An integer is used as gingham's `seed`. Otherwise a seed is drawn in each call of `fit`.
    backend : str, dict or BackendChoice, default="auto"
        The compute backend, such as "numpy" or "cupy".
    **parameters
        Parameters of the biclusterer. They are validated by `fit`.

    Attributes
    ----------
    rows_ : BoolArray of shape (bicluster_count, row_count)
        The row mask of each significant bicluster, best first. Biclusters may overlap.
    columns_ : BoolArray of shape (bicluster_count, column_count)
        The column mask of each bicluster.
    biclusters_ : tuple of BoolArray
        The pair `(rows_, columns_)`.
    scores_ : FloatArray of shape (bicluster_count,)
        The score of each bicluster.
    p_values_ : FloatArray of shape (bicluster_count,)
        The p-value of each bicluster, or NaN if `test` is None.
    result_ : BiclusterResult
        The full result, including the candidates that are not significant.

    Examples
    --------
    >>> matrix, truth = gingham.datasets.planted_biclusters(rows=300, blocks=1, shifts=[3])
    >>> model = GinghamBiclustering("isa", starts=20, test={"replicates": 19}).fit(matrix.values)
    >>> model.rows_.shape, model.p_values_.tolist()
    ((1, 300), [0.05])
    """

    _interface = Biclusterer

    def __init__(
        self,
        method: Any = Biclusterer.default_name,
        *,
        prepare: Any = None,
        test: Any = "permutation",
        random_state: RandomStateLike = 0,
        backend: Any = "auto",
        **parameters: Any,
    ) -> None:
        self.method, self.prepare, self.test = method, prepare, test
        self.random_state, self.backend, self._method_parameters = random_state, backend, parameters

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803
        """Find and test the biclusters of `X`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (row_count, column_count)
            The data. The index and columns of a DataFrame become the names in `result_`. NaN
            requires a biclusterer that accepts missing values, or a step that imputes them.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        method = self._resolve_biclusterer()
        allow_nan = get_tags(self).input_tags.allow_nan
        options = VALIDATION_OPTIONS | {"ensure_all_finite": not allow_nan}
        values = validate_data(self, X, ensure_min_samples=2, ensure_min_features=2, **options)
        index = getattr(X, "index", None)
        row_names = index if getattr(index, "is_unique", False) else None
        self.result_ = result = bicluster(
            Matrix(values, row_names, getattr(X, "columns", None)),
            method,
            prepare=self.prepare,
            test=self.test,
            seed=self._resolve_seed(),
            backend=self.backend,
        )
        self.rows_ = _to_masks([block.rows for block in result], values.shape[0])
        self.columns_ = _to_masks([block.columns for block in result], values.shape[1])
        self.scores_ = np.array([block.score for block in result], float)
        self.p_values_ = np.array([block.p_value for block in result], float)
        return self

    def get_submatrix(self, i: int, data: Any) -> FloatArray | SparseArray:
        """Return the values of one bicluster.

        Parameters
        ----------
        i : int
            The index of the bicluster.
        data : array-like or sparse matrix of shape (row_count, column_count)
            The data, which may contain NaN.

        Returns
        -------
        FloatArray or SparseArray of shape (bicluster_row_count, bicluster_column_count)
        """
        values = check_array(data, accept_sparse="csr", ensure_all_finite=False)
        return values[np.ix_(*self.get_indices(i))]

    def _resolve_biclusterer(self) -> Biclusterer:
        return resolve_method(Biclusterer, self.method, **self._method_parameters)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        with suppress(GinghamError):  # Invalid parameters are reported by `fit`.
            accepts_missing = self._resolve_biclusterer().accepts_missing
            # A preprocessing step may impute the missing values.
            tags.input_tags.allow_nan = accepts_missing or bool(self.prepare)
        return tags


def _to_masks(index_sets: list[IntArray], length: int) -> BoolArray:
    masks = np.zeros((len(index_sets), length), bool)
    for mask, indices in zip(masks, index_sets, strict=True):
        mask[indices] = True
    return masks
