"""Ridge logistic regression."""

from pydantic import Field

from gingham.interfaces import FittedModels
from gingham.plugins.classifiers.base import LinearClassifier, recover_primal_model
from gingham.selection import Panel


class Logistic(LinearClassifier):
    """L2-regularized logistic regression, one-versus-rest for more than two classes.

    With signs y and sample weights v, it minimizes::

        ||w||^2 / 2 + cost * sum_i v_i * log(1 + exp(-y_i * (w . x_i + b)))
    """

    name = "logistic"
    summary = "Logistic regression with a strong ridge penalty."

    cost: float = Field(
        0.2,
        gt=0,
        le=1000,
        description="The inverse regularization strength, 1 / scikit-learn's alpha. Lower values "
        "shrink the coefficients more.",
    )

    def fit(self, panel: Panel) -> FittedModels:
        """Solve from the Gram matrix if that is no larger than the matrix of samples."""
        _, row_count, feature_count = panel.values.shape
        is_wide = feature_count >= row_count
        costs = self.cost * panel.compute_sample_weights(self.balanced)
        operand = panel.compute_gram() if is_wide else panel.values
        solution = panel.backend.supervised.solve_logistic_dual(
            operand, is_wide, panel.compute_signs(), costs
        )
        return recover_primal_model(panel, *solution)
