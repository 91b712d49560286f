"""Gaussian naive Bayes."""

from pydantic import Field

from gingham.backends import ArrayNamespace, FloatArray
from gingham.interfaces import FittedModels
from gingham.plugins.classifiers.base import ClassWeightedClassifier, compute_class_means
from gingham.selection import Panel


class NaiveBayes(ClassWeightedClassifier):
    """A classifier that models the features as independent and normal within each class."""

    name = "naive-bayes"
    summary = "Gaussian naive Bayes: independent features, with a mean and a variance per class."

    smoothing: float = Field(
        0.01,
        ge=1e-9,
        le=1000,
        description="Added to each within-class variance. Features are standardized to a total "
        "variance of 1.",
    )

    def fit(self, panel: Panel) -> FittedModels:
        """Return the quadratic, linear and constant coefficients of the log joint density."""
        xp, means = panel.xp, compute_class_means(panel)
        squared_residuals = Panel(
            panel.backend, (panel.values - panel.members @ means) ** 2, panel.members
        )
        precisions = 1 / (compute_class_means(squared_residuals).astype("d") + self.smoothing)
        constants = (xp.log(precisions) - precisions * means**2).sum(axis=2)[:, None] / 2
        return {
            "squares": -precisions.swapaxes(1, 2) / 2,
            "weights": (precisions * means).swapaxes(1, 2),
            "intercepts": self.compute_log_priors(panel) + constants,
        }

    def scores(self, fitted: FittedModels, values: FloatArray, xp: ArrayNamespace) -> FloatArray:
        """Return the log joint density of each class, relative to that of the best class."""
        values = values.astype("d")
        log_densities = (
            values**2 @ fitted["squares"] + values @ fitted["weights"] + fitted["intercepts"]
        )
        # Scores are stored as float32, in which a large common offset would cost precision.
        return log_densities - log_densities.max(axis=2, keepdims=True)
