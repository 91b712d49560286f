"""Base classes and shared computations of the built-in classifiers."""

from pydantic import Field

from gingham.backends import ArrayNamespace, FloatArray
from gingham.interfaces import Classifier, FittedModels
from gingham.selection import Panel


class ClassWeightedClassifier(Classifier):
    """Base class of backend-generic classifiers that can weight all classes equally."""

    accepts_missing = runs_on_gpu = thread_safe = True

    balanced: bool = Field(
        True, description="Assign each class the same total weight, regardless of its size."
    )

    def compute_log_priors(self, panel: Panel) -> FloatArray:
        """Compute the logarithm of each class's fraction of the total sample weight.

        Parameters
        ----------
        panel : Panel
            The training sets.

        Returns
        -------
        FloatArray of shape (fit_count, 1, class_count)
        """
        priors = (
            panel.compute_sample_weights(self.balanced)[:, None]
            @ panel.members
            / panel.values.shape[1]
        )
        return panel.xp.log(panel.xp.maximum(priors, 1e-30))


class LinearClassifier(ClassWeightedClassifier):
    """Base class of classifiers whose scores are ``values @ weights + intercepts``.

    `fit` returns `weights` of shape (fit_count, feature_count, class_count) and `intercepts` of
    shape (fit_count, 1, class_count). A two-class model may have a single column instead, which
    scores the second class against a score of 0 for the first.
    """

    def scores(self, fitted: FittedModels, values: FloatArray, xp: ArrayNamespace) -> FloatArray:
        """Evaluate the linear decision function of each class."""
        scores = values @ fitted["weights"] + fitted["intercepts"]
        if scores.shape[2] > 1:
            return scores
        return xp.concatenate([xp.zeros_like(scores), scores], axis=2)


def recover_primal_model(panel: Panel, duals: FloatArray, intercepts: FloatArray) -> FittedModels:
    """Convert a dual solution to the model of a `LinearClassifier`.

    Parameters
    ----------
    panel : Panel
        The training sets.
    duals : FloatArray of shape (fit_count, problem_count, row_count)
        The signed dual coefficients of each binary problem.
    intercepts : FloatArray of shape (fit_count, problem_count)

    Returns
    -------
    FittedModels
        The float32 arrays `weights` and `intercepts`.
    """
    weights = (duals.astype("f") @ panel.values).swapaxes(1, 2)
    return {"weights": weights, "intercepts": intercepts.astype("f")[:, None]}


def compute_class_means(panel: Panel) -> FloatArray:
    """Compute the mean of each feature in each class.

    Parameters
    ----------
    panel : Panel
        The training sets.

    Returns
    -------
    FloatArray of shape (fit_count, class_count, feature_count)
        The means, which are 0 for a class without training rows.
    """
    class_sizes = panel.xp.maximum(panel.members.sum(axis=1), 1)
    return panel.members.swapaxes(1, 2) @ panel.values / class_sizes[:, :, None]
