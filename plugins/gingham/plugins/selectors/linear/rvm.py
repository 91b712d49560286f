"""Feature selection by sparse Bayesian learning, as in the relevance vector machine (RVM)."""

import numpy as np
from pydantic import Field

from gingham.backends import FloatArray, IntArray
from gingham.plugins.selectors.linear.base import LinearModelSelector, LinearTrainingSet


class Rvm(LinearModelSelector):
    """Logistic regression with automatic relevance determination, one-versus-rest.

    Each coefficient has a normal prior with a separate variance. The selected features are those
    whose variance is nonzero at the maximum of the evidence (marginal likelihood).
    """

    name = "rvm"
    summary = "The features that a sparse Bayesian logistic model retains at maximum evidence."
    citation = (
        "Tipping ME (2001). Sparse Bayesian learning and the relevance vector machine. "
        "Journal of Machine Learning Research 1:211-244."
    )
    solver_module = "rvm_kernels"

    penalty: float = Field(
        1.0,
        ge=0,
        le=1e6,
        description="The rate of each coefficient's Laplace prior, which results from an "
        "exponential hyperprior on its variance. 0 is Tipping's flat hyperprior, under which the "
        "prior parameter can only exclude features.",
    )

    @property
    def decides_size(self) -> bool:
        return self.size is None

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return (
            2 * super().estimate_fold_bytes(row_count, feature_count)
            + 24 * min(row_count, feature_count) ** 2
        )

    def _rank_features(
        self, training_set: LinearTrainingSet, top_k: int | None
    ) -> tuple[IntArray, FloatArray]:
        """Rank by coefficient magnitude, then fill `top_k` with the features nearest to entry."""
        from gingham.plugins.selectors.linear.rvm_kernels import SparseBayesianModel

        models = [
            SparseBayesianModel(training_set, is_positive, self.penalty).fit()
            for is_positive in training_set.class_indicator
        ]
        scores = np.abs([model.expand_coefficients() for model in models]).max(axis=0)
        if top_k is None:
            return np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)], scores
        entry_ratios = np.array([model.compute_entry_ratios() for model in models]).max(axis=0)
        return np.lexsort((-entry_ratios, -scores)), scores
