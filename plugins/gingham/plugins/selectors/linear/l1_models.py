"""Selectors that rank features along the regularization path of an L1-penalized model."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from gingham.backends import BoolArray, FloatArray, IntArray
from gingham.plugins.selectors.linear.base import LinearModelSelector, LinearTrainingSet

if TYPE_CHECKING:
    from gingham.plugins.selectors.linear.path_kernels import RegularizationPath


class _PathSelector(LinearModelSelector):
    """Base class of selectors that rank features by the penalty at which they enter the model."""

    largest_default_size = 100

    penalty: float | None = Field(
        None,
        ge=1e-5,
        description="The regularization strength relative to the mean loss, like glmnet's lambda. "
        "The panel is then the features with a nonzero coefficient, ordered by its magnitude. By "
        "default, features are ranked by the penalty at which they enter the model.",
    )

    @property
    def decides_size(self) -> bool:
        return self.penalty is not None

    @abstractmethod
    def _compute_paths(
        self, training_set: LinearTrainingSet, max_features: int
    ) -> list[RegularizationPath]:
        """Return one path per model. A path may end once `max_features` features have entered."""

    def _rank_features(
        self, training_set: LinearTrainingSet, top_k: int | None
    ) -> tuple[IntArray, FloatArray]:
        """Score a feature by its maximum over the classes. Its entry coefficient breaks ties."""
        max_features = top_k if top_k and not self.penalty else len(training_set.features) + 1
        entry_penalties, entry_coefficients, coefficients = (
            np.abs(np.vstack(arrays)).max(axis=0)
            for arrays in zip(*self._compute_paths(training_set, max_features), strict=True)
        )
        scores = coefficients if self.penalty else entry_penalties
        selected = np.flatnonzero(scores > 0)
        return selected[np.lexsort((-entry_coefficients[selected], -scores[selected]))], scores


class _LogisticPathSelector(_PathSelector):
    """Base class of the penalized logistic models, which are fitted by coordinate descent."""

    solver_module = "coordinate_descent_kernels"
    citation = (
        "Friedman J, Hastie T, Tibshirani R (2010). Regularization paths for generalized linear "
        "models via coordinate descent. Journal of Statistical Software 33:1-22."
    )

    @property
    def _l1_ratio(self) -> float:
        return 1.0

    def _split_classes(self, class_indicator: BoolArray) -> Iterable[BoolArray]:
        """Return the class indicator of each model to fit. The default is one-versus-rest."""
        return class_indicator[:, None]

    def _compute_paths(
        self, training_set: LinearTrainingSet, max_features: int
    ) -> list[RegularizationPath]:
        from gingham.plugins.selectors.linear.coordinate_descent_kernels import (
            compute_logistic_path,
        )

        return [
            compute_logistic_path(
                training_set._replace(class_indicator=class_indicator),
                self._l1_ratio,
                self.penalty,
                max_features,
            )
            for class_indicator in self._split_classes(training_set.class_indicator)
        ]


class Lasso(_LogisticPathSelector):
    """L1-penalized logistic regression, one-versus-rest for more than two classes."""

    name = "lasso"
    summary = "The order in which features enter L1-penalized logistic regression."


class ElasticNet(_LogisticPathSelector):
    """Logistic regression with both an L1 and an L2 penalty, one-versus-rest."""

    name = "elastic-net"
    summary = "The lasso with an added ridge penalty, which selects correlated features together."
    largest_default_size = 200

    l1_ratio: float = Field(
        0.5, ge=0.001, le=1, description="The fraction of the penalty that is L1. 1 is the lasso."
    )

    @property
    def _l1_ratio(self) -> float:
        return self.l1_ratio


class Smlr(_LogisticPathSelector):
    """Sparse multinomial logistic regression (SMLR)."""

    name = "smlr"
    summary = "The order in which features enter L1-penalized multinomial logistic regression."
    citation = (
        "Krishnapuram B, Carin L, Figueiredo MAT, Hartemink AJ (2005). Sparse multinomial logistic "
        "regression: fast algorithms and generalization bounds. IEEE Transactions on Pattern "
        "Analysis and Machine Intelligence 27:957-968."
    )

    def _split_classes(self, class_indicator: BoolArray) -> Iterable[BoolArray]:
        """Return a single model of all classes.

        With two classes only the difference of their coefficients matters, which is the lasso.
        """
        return [class_indicator if len(class_indicator) > 2 else class_indicator[-1:]]


class Liknon(_PathSelector):
    """The L1-norm SVM, one-versus-rest, solved as a linear program."""

    name = "liknon"
    summary = "The order in which features enter an L1-penalized linear SVM."
    citation = (
        "Bhattacharyya C, Grate LR, Rizki A, et al. (2003). Simultaneous classification and "
        "relevant feature identification in high-dimensional spaces: application to molecular "
        "profiling data. Signal Processing 83:729-743."
    )
    solver_module = "simplex_kernels"

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return super().estimate_fold_bytes(row_count, feature_count) + 8 * row_count**2

    def _compute_paths(
        self, training_set: LinearTrainingSet, max_features: int
    ) -> list[RegularizationPath]:
        from gingham.plugins.selectors.linear.simplex_kernels import compute_l1_svm_path

        return [
            compute_l1_svm_path(training_set, is_positive, self.penalty, max_features)
            for is_positive in training_set.class_indicator
        ]
