"""Supervised linear projections: Fisher's LDA, PLS and NCA."""

from importlib import import_module
from typing import Self

import numpy as np
from pydantic import Field, StrictInt

from gingham import Matrix
from gingham.backends import FloatArray
from gingham.interfaces import Context, FittedState
from gingham.plugins.selectors.transformations.base import (
    VARIANCE_TOLERANCE,
    PrincipalAxes,
    Projection,
    normalize_signs,
)


class FisherLda(Projection):
    """Regularized linear discriminant analysis.

    Each direction `w` maximizes `(w @ B @ w) / (w @ W @ w)`, where `B` is the between-class
    scatter and `W` is the within-class scatter, shrunk toward a multiple of the identity.
    """

    name = "fisher-lda"
    summary = "Fisher's discriminants, which maximize between-class over within-class variance."
    citation = (
        "Fisher RA (1936). The use of multiple measurements in taxonomic problems. Annals of "
        "Eugenics 7:179-188."
    )
    name_prefix = "LD"

    shrinkage: float = Field(
        0.2,
        ge=1e-6,
        le=1,
        description="The shrinkage of the within-class scatter toward a multiple of the identity "
        "matrix. It allows more features than samples.",
    )

    @property
    def decides_size(self) -> bool:
        return True

    def fit(
        self, values: FloatArray, class_indicator: FloatArray, max_components: int, context: Context
    ) -> FittedState:
        """Solve the eigenproblem in the span of the samples, which contains the class means."""
        axes, class_sizes = PrincipalAxes(values), np.maximum(class_indicator.sum(axis=0), 1)
        # The between-class scatter is offsets @ offsets.T.
        offsets = axes.compute_coordinates().T @ class_indicator / np.sqrt(class_sizes)
        within_scatter = np.diag(axes.eigenvalues) - offsets @ offsets.T
        ridge = (
            self.shrinkage * np.trace(within_scatter) / values.shape[1]
            + VARIANCE_TOLERANCE * axes.eigenvalues[0]
        )
        shrunk_scatter = (1 - self.shrinkage) * within_scatter + ridge * np.eye(len(within_scatter))
        class_directions = np.linalg.solve(shrunk_scatter, offsets)
        fisher_ratios, eigenvectors = np.linalg.eigh(offsets.T @ class_directions)
        selected_indices = np.flatnonzero(
            fisher_ratios > VARIANCE_TOLERANCE * max(fisher_ratios[-1], VARIANCE_TOLERANCE)
        )[::-1]
        selected_indices = selected_indices[: min(max_components, len(class_sizes) - 1)]
        directions = class_directions @ eigenvectors[:, selected_indices]
        directions /= np.linalg.norm(directions, axis=0)
        return {
            "weights": axes.to_feature_weights(directions),
            "scores": fisher_ratios[selected_indices],
        }


class Pls(Projection):
    """Partial least squares discriminant analysis (PLS-DA).

    Each component maximizes the covariance with the one-hot encoded labels, subject to being
    uncorrelated with the previous components. Its score is the label variance that it explains.
    """

    name = "pls"
    summary = "Partial least squares: the directions of highest covariance with the classes."
    citation = (
        "Barker M, Rayens W (2003). Partial least squares for discrimination. Journal of "
        "Chemometrics 17:166-173."
    )
    name_prefix = "PLS"
    largest_default_size = 20

    def fit(
        self, values: FloatArray, class_indicator: FloatArray, max_components: int, context: Context
    ) -> FittedState:
        """Compute NIPALS components, deflating only the covariances (Dayal and MacGregor 1997)."""
        targets = class_indicator - class_indicator.mean(axis=0)
        covariances, target_sum_of_squares = targets.T @ values, np.vdot(targets, targets)
        min_eigenvalue = VARIANCE_TOLERANCE**2 * np.vdot(values, values) * target_sum_of_squares
        weights, loadings = np.zeros((2, max_components, values.shape[1]))
        variance_ratios: list[float] = []
        for k in range(min(max_components, len(values) - 1)):
            eigenvalues, eigenvectors = np.linalg.eigh(covariances @ covariances.T)
            if eigenvalues[-1] <= min_eigenvalue:
                break
            direction = eigenvectors[:, -1] @ covariances / np.sqrt(eigenvalues[-1])
            weights[k] = direction - (loadings[:k] @ direction) @ weights[:k]
            component = values @ weights[k]
            squared_norm, target_covariances = component @ component, component @ targets
            loadings[k] = component @ values / squared_norm
            covariances -= np.outer(target_covariances, loadings[k])
            variance_ratios.append(
                target_covariances @ target_covariances / squared_norm / target_sum_of_squares
            )
        return {
            "weights": normalize_signs(weights[: len(variance_ratios)].T),
            "scores": np.array(variance_ratios),
        }


class Nca(Projection):
    """Neighborhood components analysis, fitted by scikit-learn.

    It maximizes the leave-one-out accuracy of a stochastic nearest-neighbor classifier.
    """

    name = "nca"
    summary = "Neighborhood components analysis: a projection for nearest-neighbor classifiers."
    citation = (
        "Goldberger J, Roweis S, Hinton G, Salakhutdinov R (2005). Neighbourhood components "
        "analysis. Advances in Neural Information Processing Systems 17."
    )
    name_prefix = "NC"

    components: StrictInt = Field(5, ge=1, description="Number of dimensions of the projection.")
    principal: StrictInt = Field(
        30,
        ge=1,
        description="Number of principal components to fit the projection on, which limits "
        "overfitting.",
    )
    iterations: StrictInt = Field(
        30, ge=1, le=10_000, description="The maximum number of optimizer iterations."
    )

    @property
    def decides_size(self) -> bool:
        return True

    def classifier(self) -> str:
        return "knn"

    def settled(self, matrix: Matrix) -> Self:
        """Import scikit-learn now, so that worker threads do not import it concurrently."""
        import_module("sklearn.neighbors")
        return self

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 32 * row_count * (2 * row_count + feature_count)

    def fit(
        self, values: FloatArray, class_indicator: FloatArray, max_components: int, context: Context
    ) -> FittedState:
        """Learn a full-rank metric, and return the principal axes of the transformed rows."""
        from sklearn.neighbors import NeighborhoodComponentsAnalysis

        axes = PrincipalAxes(values)
        coordinates = axes.compute_coordinates()[:, : self.principal]
        # Scale to unit total variance. At a larger scale the softmax saturates on each sample's
        # nearest neighbor, and the gradient vanishes.
        coordinates = coordinates / np.sqrt(coordinates.var(axis=0).sum())
        estimator = NeighborhoodComponentsAnalysis(init="identity", max_iter=self.iterations)
        linear_map = estimator.fit(coordinates, class_indicator.argmax(axis=1)).components_
        _, singular_values, rotation = np.linalg.svd(
            coordinates @ linear_map.T, full_matrices=False
        )
        leading_slice = slice(min(max_components, self.size or self.components))
        directions = linear_map.T @ rotation[leading_slice].T
        variance_ratios = singular_values[leading_slice] ** 2 / (singular_values**2).sum()
        directions /= np.linalg.norm(directions, axis=0)
        return {"weights": axes.to_feature_weights(directions), "scores": variance_ratios}
