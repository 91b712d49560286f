"""Classifiers based on the distance to each class mean: nearest centroid and LDA."""

from pydantic import Field

from gingham.interfaces import FittedModels
from gingham.plugins.classifiers.base import LinearClassifier, compute_class_means
from gingham.selection import Panel


class NearestCentroid(LinearClassifier):
    """A classifier that scores a class by ``log(prior) - ||sample - class mean||^2 / 2``."""

    name = "nearest-centroid"
    summary = "The class whose mean is nearest."

    def fit(self, panel: Panel) -> FittedModels:
        """Use the class means as weights. ``||sample||^2`` is omitted, as all classes share it."""
        means = compute_class_means(panel).swapaxes(1, 2)
        intercepts = self.compute_log_priors(panel) - (means**2).sum(axis=1, keepdims=True) / 2
        return {"weights": means, "intercepts": intercepts}


class Lda(LinearClassifier):
    """Regularized linear discriminant analysis.

    The pooled covariance S is replaced by ``(1 - shrinkage) S + shrinkage mean(diag(S)) I``.
    """

    name = "lda"
    summary = "Linear discriminant analysis, with the covariance shrunk toward the identity."

    shrinkage: float = Field(
        0.2,
        ge=0.0001,
        le=1,
        description="The weight of the scaled identity matrix in the shrunk covariance.",
    )

    def fit(self, panel: Panel) -> FittedModels:
        """Solve ``covariance @ weights = means``, in sample space if that is smaller."""
        xp, (_, row_count, feature_count) = panel.xp, panel.values.shape
        means = compute_class_means(panel).swapaxes(1, 2)
        row_scales = xp.sqrt(panel.compute_sample_weights(self.balanced) / row_count)[:, None]
        residuals = panel.values.swapaxes(1, 2) - means @ panel.members.swapaxes(1, 2)
        residuals *= row_scales  # Shape (fit_count, feature_count, row_count).
        is_wide, transposed = feature_count > row_count, residuals.swapaxes(1, 2)
        scatter = (transposed @ residuals if is_wide else residuals @ transposed).astype("d")
        mean_variance = xp.trace(scatter, axis1=1, axis2=2)[:, None, None] / feature_count
        ridge, scatter_weight = self.shrinkage * mean_variance + 1e-6, 1 - self.shrinkage
        regularized = scatter_weight * scatter + ridge * xp.eye(scatter.shape[1])
        if is_wide:  # Apply the Woodbury matrix identity.
            solution = xp.linalg.solve(regularized, (transposed @ means).astype("d"))
            weights = (
                (means - scatter_weight * (residuals @ solution.astype("f"))) / ridge
            ).astype("f")
        else:
            weights = xp.linalg.solve(regularized, means.astype("d")).astype("f")
        intercepts = (
            self.compute_log_priors(panel) - (means * weights).sum(axis=1, keepdims=True) / 2
        )
        return {"weights": weights, "intercepts": intercepts}
