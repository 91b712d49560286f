"""The interface of feature selection methods."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, StrictInt

from gingham.backends import Array, IntArray
from gingham.data.matrix import Matrix
from gingham.folds.batch import Folds
from gingham.folds.design import Design
from gingham.folds.ranking import Ranking
from gingham.interfaces.method import SearchMethod
from gingham.interfaces.stages import Ranked
from gingham.tasks.context import Context


class Selector(SearchMethod):
    """A feature selection method, which ranks features by how well they separate the classes.

    A subclass implements `rank`, which receives only training samples. It may also implement
    `rank_folds` to rank many training sets at once, or `reduce` to derive new features. List it
    in the hook `gingham_selectors`.

    Parameters
    ----------
    size : int or None, default=None
        The number of features in the panel. By default cross-validation chooses it, and without
        an evaluation it is 20.

    Attributes
    ----------
    two_classes_only : bool, default=False
        Whether labels with more than two classes raise an error.
    largest_default_size : int, default=1000
        The upper limit of the default panel sizes. Lower it if each additional feature is
        expensive to select.
    """

    kind = "selector"
    default_name = "anova"

    two_classes_only: ClassVar[bool] = False
    largest_default_size: ClassVar[int] = 1000

    size: Annotated[StrictInt, Field(ge=1)] | None = Field(
        default=None,
        description="Number of features in the panel. By default cross-validation chooses it; "
        "without an evaluation it is 20.",
    )

    @property
    def decides_size(self) -> bool:
        """Whether all ranked features form the panel when no size is specified."""
        return False

    @property
    def max_default_size(self) -> int:
        """`largest_default_size`, unless an override derives the limit from the parameters."""
        return self.largest_default_size

    @property
    def makes_features(self) -> bool:
        """Whether a panel can consist of derived features, which `reduce` produces."""
        return False

    @property
    def runs_inner_folds(self) -> bool:
        """Whether the selector runs the inner cross-validation itself; see `bind_evaluation`."""
        return False

    def bind_evaluation(self, evaluation: Any) -> Self:
        """Return the selector to use with the analysis's cross-validation settings.

        Parameters
        ----------
        evaluation : gingham.selection.Evaluation
            The settings of the inner cross-validation.

        Returns
        -------
        Self
            A copy that stores `evaluation` if `runs_inner_folds` is true, and otherwise `self`.
        """
        return self

    @abstractmethod
    def rank(self, samples: Matrix, labels: NDArray[np.intp], context: Context) -> IntArray:
        """Rank the features of one training set.

        Parameters
        ----------
        samples : Matrix of shape (row_count, feature_count)
            A copy of the training samples, on the host, without constant or filtered features.
            Missing values are replaced by the mean unless `accepts_missing` is set. The row
            annotation "groups" identifies samples that belong together.
        labels : IntArray of shape (row_count,)
            The class index of each sample, starting from 0.
        context : Context
            The backend, the random number generator and the result's notes.

        Returns
        -------
        IntArray of shape (ranked_count,)
            Distinct column indices of `samples`, best first. Features may be omitted.
        """

    def rank_folds(self, folds: Folds, depth: int, context: Context) -> Ranking | None:
        """Rank the features of many training sets at once (optional).

        Parameters
        ----------
        folds : Folds
            The training sets, on the device.
        depth : int
            The number of top features to rank in each fold. Further features are ignored.
        context : Context
            The backend, the random number generator and the result's notes.

        Returns
        -------
        Ranking or None
            The ranking of each fold, which must agree with `rank`. With None, the default,
            `rank` is called for each fold.
        """
        return None

    def reduce(self, folds: Folds, depth: int, context: Context) -> Iterable[Ranked] | None:
        """Derive new features in each training set and rank them (optional).

        A selector that implements this must also set `makes_features`.

        Parameters
        ----------
        folds : Folds
            The training sets, on the device.
        depth : int
            The number of top features to rank in each fold.
        context : Context
            The backend, the random number generator and the result's notes.

        Returns
        -------
        iterable of Ranked, or None
            Results that together cover every fold, each with the `Derivation` that computes its
            features. With None, the default, the input's features are ranked.
        """
        return None

    def classifier(self) -> Any:
        """Return the classifier for this selector's panels, unless the evaluation specifies one.

        Returns
        -------
        str, dict or Classifier
            A name, a mapping as in a spec, or an instance. The default, an empty mapping, selects
            the default classifier.
        """
        return {}

    def describe(
        self, folds: Folds, design: Design, is_tested: bool, context: Context
    ) -> dict[str, Array]:
        """Compute additional columns for the table of all features (optional).

        Parameters
        ----------
        folds : Folds
            A single fold that contains all samples.
        design : Design
            The classes, groups and batches of the samples.
        is_tested : bool
            Whether the analysis runs a significance test.
        context : Context
            The backend, the random number generator and the result's notes.

        Returns
        -------
        dict of str to ndarray of shape (feature_count,)
            Host arrays by column name. By default there are none.
        """
        return {}

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        """Estimate the memory that `rank_folds` needs per fold, which limits the batch size.

        Parameters
        ----------
        row_count : int
            The number of training samples in a fold.
        feature_count : int
            The number of features.

        Returns
        -------
        int
            The estimate in bytes.
        """
        return 0
