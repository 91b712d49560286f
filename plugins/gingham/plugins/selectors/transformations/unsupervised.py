"""Unsupervised transformations: PCA, kernel PCA and random projection."""

from __future__ import annotations

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import Field

from gingham import Matrix
from gingham.backends import FloatArray, IntArray
from gingham.interfaces import Context, FittedState
from gingham.plugins.selectors.transformations.base import (
    VARIANCE_TOLERANCE,
    PrincipalAxes,
    Projection,
    Transformation,
)
from gingham.selection import Folds

if TYPE_CHECKING:
    from sklearn.decomposition import KernelPCA

_MIN_ARPACK_ROWS_PER_COMPONENT = 20
_MAX_ARPACK_RESTARTS = 50


class Pca(Projection):
    """Principal component analysis. A component's score is its explained variance ratio."""

    name = "pca"
    summary = "Principal component analysis: the directions of highest variance."
    name_prefix = "PC"

    explained: float | None = Field(
        None,
        gt=0,
        le=1,
        description="Retain the smallest number of components that explain this fraction of the "
        "variance.",
    )
    least_share: float = Field(
        0,
        ge=0,
        lt=1,
        description="Drop components that explain less than this fraction of the variance.",
    )

    @property
    def decides_size(self) -> bool:
        return self.explained is not None

    def fit(
        self, values: FloatArray, class_indicator: FloatArray, max_components: int, context: Context
    ) -> FittedState:
        axes = PrincipalAxes(values)
        variance_ratios = axes.eigenvalues / axes.eigenvalues.sum()
        is_needed = variance_ratios.cumsum() - variance_ratios < (self.explained or np.inf)
        keep_mask = is_needed & (variance_ratios >= self.least_share)
        variance_ratios = variance_ratios[keep_mask][:max_components]
        return {
            "weights": axes.to_feature_weights(np.eye(len(variance_ratios))),
            "scores": variance_ratios,
        }


class KernelPca(Transformation):
    """Kernel principal component analysis. Its fitted state includes the training samples."""

    name = "kernel-pca"
    summary = "Kernel PCA: principal components that can capture nonlinear structure."
    citation = (
        "Schölkopf B, Smola A, Müller KR (1999). Kernel principal component analysis. In: "
        "Advances in Kernel Methods: Support Vector Learning, 327-352."
    )
    name_prefix = "KPC"

    kernel: Literal["rbf", "polynomial"] = Field(
        "rbf", description="rbf is exp(-gamma |x - y|^2); polynomial is (gamma x.y + 1)^degree."
    )
    gamma: float | None = Field(
        None,
        gt=0,
        le=1e6,
        description="The kernel coefficient. Defaults to 1 over the sum of the feature variances.",
    )
    degree: int = Field(3, ge=1, le=10, description="The degree of the polynomial kernel.")

    def settled(self, matrix: Matrix) -> Self:
        """Import scikit-learn now, so that worker threads do not import it concurrently."""
        import_module("sklearn.decomposition")
        return self

    def estimate_fold_bytes(self, row_count: int, feature_count: int) -> int:
        return 32 * row_count * (row_count + feature_count)

    def fit(
        self, values: FloatArray, class_indicator: FloatArray, max_components: int, context: Context
    ) -> FittedState:
        return self._fit_transform_rows(values, np.arange(len(values)), max_components)[0]

    def _fit_transform(
        self, fold: Folds, values: FloatArray, max_components: int, context: Context
    ) -> tuple[FittedState, FloatArray]:
        return self._fit_transform_rows(values, fold.row_indices[0], max_components)

    def _fit_transform_rows(
        self, values: FloatArray, train_rows: IntArray, max_components: int
    ) -> tuple[FittedState, FloatArray]:
        """Fit to `values[train_rows]`, and derive the features of all rows.

        A kernel value depends only on its two rows, so one kernel matrix serves both purposes.
        """
        train_values = values[train_rows]
        gamma = self.gamma or len(train_values) / np.vdot(train_values, train_values)
        cross_kernel = self._compute_kernel(values, values, gamma)[:, train_rows]
        train_kernel = cross_kernel[train_rows]
        estimator, variance_ratios = _decompose_kernel(train_kernel, max_components)
        selected_indices = np.flatnonzero(variance_ratios > VARIANCE_TOLERANCE)[:max_components]
        duals = estimator.eigenvectors_[:, selected_indices] / np.sqrt(
            estimator.eigenvalues_[selected_indices]
        )
        # Each column of `duals` sums to 0, so centering the kernel reduces to this offset.
        offsets = train_kernel.mean(axis=0) @ duals
        fitted_state = {"samples": train_values, "gamma": gamma, "duals": duals, "offsets": offsets}
        return (
            fitted_state | {"scores": variance_ratios[selected_indices]},
            cross_kernel @ duals - offsets,
        )

    def derive_features(
        self, values: FloatArray, names: list[str], learned: FittedState
    ) -> FloatArray:
        cross_kernel = self._compute_kernel(values, learned["samples"], float(learned["gamma"]))
        return cross_kernel @ learned["duals"] - learned["offsets"]

    def _compute_kernel(self, values: FloatArray, samples: FloatArray, gamma: float) -> FloatArray:
        """Return the kernel matrix, of shape (len(values), len(samples))."""
        from sklearn.metrics import pairwise

        if self.kernel == "rbf":
            return pairwise.rbf_kernel(values, samples, gamma)
        return pairwise.polynomial_kernel(values, samples, self.degree, gamma)


def _decompose_kernel(
    kernel_matrix: FloatArray, max_components: int
) -> tuple[KernelPCA, FloatArray]:
    """Return a fitted `KernelPCA` and the explained variance ratio of each component.

    The dense solver takes cubic time in `row_count`. ARPACK takes quadratic time, so it is used
    when only a few components are needed.
    """
    from scipy.sparse.linalg import ArpackError
    from sklearn.decomposition import KernelPCA

    row_count, trace = len(kernel_matrix), np.trace(kernel_matrix)
    centered_trace = trace - kernel_matrix.sum() / row_count
    if (
        row_count > _MIN_ARPACK_ROWS_PER_COMPONENT * max(max_components, 20)
        and centered_trace > VARIANCE_TOLERANCE * trace
    ):
        truncated_pca = KernelPCA(
            max_components,
            kernel="precomputed",
            eigen_solver="arpack",
            max_iter=_MAX_ARPACK_RESTARTS,
            random_state=0,
        )
        # ARPACK does not converge on the clustered eigenvalues of a very narrow kernel.
        with suppress(ArpackError):
            return truncated_pca.fit(kernel_matrix), truncated_pca.eigenvalues_ / centered_trace
    full_pca = KernelPCA(kernel="precomputed", eigen_solver="dense").fit(kernel_matrix)
    return full_pca, full_pca.eigenvalues_ / full_pca.eigenvalues_.sum()


class RandomProjection(Projection):
    """A Johnson-Lindenstrauss projection with random weights of +1 and -1."""

    name = "random-projection"
    summary = "Sums of all features with random signs, which approximately preserve distances."
    citation = (
        "Achlioptas D (2001). Database-friendly random projections. Proceedings of the ACM "
        "Symposium on the Principles of Database Systems, 274-281."
    )
    name_prefix = "RP"
    largest_default_size = 200

    def fit(
        self, values: FloatArray, class_indicator: FloatArray, max_components: int, context: Context
    ) -> FittedState:
        feature_count = values.shape[1]
        random_bytes = np.frombuffer(
            context.rng().bytes(-(-max_components * feature_count // 8)), np.uint8
        )
        signs = (
            np.unpackbits(random_bytes, count=max_components * feature_count).view(np.int8) * 2 - 1
        )
        return {
            "weights": signs.reshape(max_components, feature_count).T,
            "scores": np.ones(max_components),
        }
