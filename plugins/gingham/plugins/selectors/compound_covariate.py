"""The compound covariate predictor: a selector and its default classifier."""

from pydantic import Field

from gingham.interfaces import FittedModels
from gingham.plugins.classifiers.base import LinearClassifier, compute_class_means
from gingham.plugins.selectors.univariate.parametric import TTest, Variance, compute_pooled_t
from gingham.selection import Moments, Panel

_CITATION = (
    "Hedenfalk I, Duggan D, Chen Y, et al. (2001). Gene-expression profiles in hereditary breast "
    "cancer. New England Journal of Medicine 344:539-548."
)


class CompoundCovariate(TTest):
    """A t-test ranking whose panels are classified by `CompoundCovariateClassifier`."""

    name = "compound-covariate"
    summary = "The features with the largest t statistics, classified by their t-weighted sum."
    citation = _CITATION

    variance: Variance = Field("pooled", description=TTest.model_fields["variance"].description)

    def classifier(self) -> str:
        return CompoundCovariateClassifier.name


class CompoundCovariateClassifier(LinearClassifier):
    """A two-class linear classifier whose coefficients are the pooled t statistics."""

    name = "compound-covariate"
    summary = "A t-weighted sum of z-scores. The default for the selector of this name."
    citation = _CITATION
    two_classes_only = True

    def fit(self, panel: Panel) -> FittedModels:
        """Set the decision threshold between the two class means of the weighted sum.

        The threshold is their midpoint if `balanced`, and otherwise nearer to the smaller class.
        """
        means, class_indicator = compute_class_means(panel), panel.members.swapaxes(1, 2)
        sums_of_squares = class_indicator @ (panel.values - panel.members @ means) ** 2
        moments = Moments(
            panel.xp, class_indicator.sum(axis=2, keepdims=True), means, sums_of_squares
        )
        weights = compute_pooled_t(moments)[:, :, None]
        boundary_point = panel.xp.exp(self.compute_log_priors(panel))[:, :, ::-1] @ means
        return {"weights": weights, "intercepts": -boundary_point @ weights}
