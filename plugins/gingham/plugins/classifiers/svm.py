"""The linear support vector machine."""

from pydantic import Field

from gingham.backends import FloatArray
from gingham.interfaces import FittedModels
from gingham.plugins.classifiers.base import LinearClassifier, recover_primal_model
from gingham.selection import Panel

SVM_TOLERANCE = 1e-3
"""The stopping tolerance of the dual solver, which is LIBSVM's default."""


class LinearSvm(LinearClassifier):
    """A soft-margin linear SVM, one-versus-rest for more than two classes.

    With signs y and sample weights v, it minimizes::

        ||w||^2 / 2 + cost * sum_i v_i * max(0, 1 - y_i * (w . x_i + b))

    The backend solves the dual problem by sequential minimal optimization (SMO).
    """

    name = "linear-svm"
    summary = "The linear support vector machine."
    citation = (
        "Fan RE, Chen PH, Lin CJ (2005). Working set selection using second order information for "
        "training support vector machines. Journal of Machine Learning Research 6:1889-1918."
    )

    cost: float = Field(
        1,
        gt=0,
        le=1000,
        description="The inverse regularization strength, scikit-learn's C. Lower values widen "
        "the margin.",
    )

    def fit(self, panel: Panel) -> FittedModels:
        """Solve the dual problem from the Gram matrix."""
        costs = self.cost * panel.compute_sample_weights(self.balanced)
        # A high cost permits large duals, whose sums lose too much to cancellation in float32.
        gram = panel.compute_gram() if self.cost <= 10 else _compute_float64_gram(panel)
        solution = panel.backend.supervised.solve_svm_dual(
            gram, panel.compute_signs(), costs, SVM_TOLERANCE
        )
        return recover_primal_model(panel, *solution)

    def estimate_fit_bytes(self, row_count: int, feature_count: int) -> int:
        return 16 * row_count**2


def _compute_float64_gram(panel: Panel) -> FloatArray:
    values = panel.values.astype("d")
    return values @ values.swapaxes(1, 2)
