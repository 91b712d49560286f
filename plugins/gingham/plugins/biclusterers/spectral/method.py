"""The spectral biclusterer, which wraps scikit-learn's estimators and scores their tiles."""

import warnings
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from gingham import Bicluster, GinghamError, Matrix
from gingham.backends import FloatArray, limit_openmp_threads
from gingham.biclusters import CHANCE_SCORE, BlockScorer
from gingham.interfaces import Biclusterer, Context
from gingham.plugins.biclusterers.spectral.preprocessing import (
    compute_interactions,
    ensure_positive_sums,
    impute_row_medians,
)

ClusterCount = Annotated[int, Field(ge=2, le=100)]
ClusterCounts = ClusterCount | tuple[ClusterCount, ClusterCount]

_MAX_AXIS_FRACTION = 2 / 3


class SpectralBiclustering(Biclusterer):
    """Spectral biclustering of a checkerboard, or co-clustering of a block diagonal."""

    name = "spectral-biclustering"
    summary = "The tiles of a checkerboard, by scikit-learn's clustering of singular vectors."
    citation = (
        "Kluger Y, Basri R, Chang JT, Gerstein M (2003). Spectral biclustering of microarray data: "
        "coclustering genes and conditions. Genome Research 13:703-716."
    )
    accepts_missing = True
    chance_score = CHANCE_SCORE

    structure: Literal["checkerboard", "diagonal"] = Field(
        "checkerboard",
        description="checkerboard pairs every row cluster with every column cluster "
        "(SpectralBiclustering). diagonal pairs them one to one, as high blocks "
        "(SpectralCoclustering).",
    )
    clusters: ClusterCounts | None = Field(
        None,
        description="Number of clusters, or for a checkerboard the numbers of row and column "
        "clusters. By default they are estimated from the data.",
    )
    components: Annotated[int, Field(ge=1, le=100)] | None = Field(
        None,
        description="Number of singular vectors for a checkerboard. The default is the number "
        "above the noise level.",
    )
    best_components: Annotated[int, Field(ge=1, le=100)] | None = Field(
        None,
        description="Number of singular vectors to cluster on, starting with those closest to "
        "piecewise constant. The default is all.",
    )
    normalization: Literal["bistochastic", "scale", "log"] = Field(
        "bistochastic",
        description="The paper's normalization to apply before a checkerboard's SVD.",
    )
    center: bool = Field(
        True,
        description="Remove row and column effects and clip outliers first. Otherwise "
        "scikit-learn receives the raw values.",
    )
    starts: int = Field(3, ge=1, le=1000, description="Number of k-means initializations.")

    @model_validator(mode="after")
    def _validate_diagonal_clusters(self) -> Self:
        if self.structure == "diagonal" and isinstance(self.clusters, tuple):
            raise ValueError(
                f"clusters is {self.clusters}, but structure='diagonal' has equally many row and "
                "column clusters; pass one number"
            )
        return self

    def settled(self, matrix: Matrix) -> Self:
        """Check `clusters` against the shape of `matrix`, and import scikit-learn."""
        self._check_clusters(matrix)
        import_module("sklearn.cluster")
        return self

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        """Resolve the cluster counts, fit the estimator, and score every tile."""
        self._check_clusters(matrix)  # Preprocessing may have dropped constant rows or columns.
        get_residuals = cache(lambda: compute_interactions(matrix.values))
        values = get_residuals() if self.center else impute_row_medians(matrix.values)
        counts = (
            self._resolve_counts(get_residuals, matrix.shape, context.rng())
            if values.any()
            else None
        )
        if counts is None:
            context.notes.append(
                "No singular value exceeds the noise level, so there are no tiles."
            )
            return []
        cluster_counts, component_count = counts
        # Created before the fit, so that its background computation overlaps with the fit.
        scorer = BlockScorer(matrix.values[None], context.backend)
        estimator = self._create_estimator(cluster_counts, component_count, context.seed % 2**32)
        fitted = _fit_estimator(estimator, ensure_positive_sums(values))
        context.details["clusters"] = np.broadcast_to(cluster_counts, 2).tolist()
        if self.structure == "checkerboard":
            context.details["components"] = component_count
        scores = scorer.score_biclusters(list(map(Bicluster, fitted.rows_, fitted.columns_)))
        # A tile that spans the majority of an axis is the baseline of its rows or columns. It
        # differs from their remaining values only because those deviate.
        is_baseline = (
            np.maximum(fitted.rows_.mean(axis=1), fitted.columns_.mean(axis=1)) > _MAX_AXIS_FRACTION
        )
        scores[is_baseline] = np.minimum(scores[is_baseline], 0)
        return list(map(Bicluster, fitted.rows_, fitted.columns_, scores))

    def _resolve_counts(
        self,
        get_residuals: Callable[[], FloatArray],
        shape: tuple[int, ...],
        rng: np.random.Generator,
    ) -> tuple[ClusterCounts, int] | None:
        """Return the cluster and component counts, estimated if unset, or None for pure noise."""
        from gingham.plugins.biclusterers.spectral.model_selection import (
            estimate_cluster_counts,
            estimate_component_count,
        )

        if self.structure == "diagonal" and self.clusters:
            return self.clusters, 0  # scikit-learn derives the component count.
        component_count = min(
            self.components or estimate_component_count(get_residuals(), rng), min(shape) - 1
        )
        if self.clusters:
            return self.clusters, max(component_count, 1)
        if not component_count or not get_residuals().any():
            return None
        if self.structure == "diagonal":
            return component_count + 1, component_count
        row_cluster_count, column_cluster_count = estimate_cluster_counts(
            get_residuals(), component_count, rng
        )
        return (row_cluster_count, min(column_cluster_count, shape[0])), component_count

    def _check_clusters(self, matrix: Matrix) -> None:
        row_count, column_count = matrix.shape
        # scikit-learn also limits the number of column clusters to `row_count`.
        if (
            self.clusters
            and np.greater(self.clusters, (row_count, min(row_count, column_count))).any()
        ):
            raise GinghamError(
                f"{self.name}: clusters is {self.clusters}, too many for {row_count} rows and "
                f"{column_count} columns; pass at most {row_count} for rows and "
                f"{min(row_count, column_count)} for columns"
            )

    def _create_estimator(
        self, cluster_counts: ClusterCounts, component_count: int, seed: int
    ) -> Any:
        from sklearn import cluster

        if self.structure == "diagonal":
            return cluster.SpectralCoclustering(
                cluster_counts, n_init=self.starts, random_state=seed
            )
        return cluster.SpectralBiclustering(
            cluster_counts,
            method=self.normalization,
            n_components=component_count,
            n_best=min(self.best_components or component_count, component_count),
            n_init=self.starts,
            random_state=seed,
        )


def _fit_estimator(estimator: Any, values: FloatArray) -> Any:
    """Fit `estimator`, ignoring the harmless warning that duplicate points left a cluster empty.

    Warning filters are global to the process, which is why the method is not `thread_safe`.
    """
    from sklearn.exceptions import ConvergenceWarning

    # The rounding of k-means' sums would depend on the number of threads.
    with warnings.catch_warnings(), limit_openmp_threads():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return estimator.fit(values)
