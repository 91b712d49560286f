"""The ICA biclusterer: whiten, unmix, and threshold the tails of every component."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field

from gingham import Bicluster, Matrix
from gingham.backends import FloatArray
from gingham.biclusters import CHANCE_SCORE, merged, search_z_scores
from gingham.interfaces import Biclusterer, Context
from gingham.plugins.biclusterers.ica.fastica import Contrast, initialize_unmixing, run_fastica
from gingham.plugins.biclusterers.ica.tails import threshold_tails
from gingham.plugins.biclusterers.svd import (
    compute_truncated_svd,
    estimate_signal_rank,
    import_svd_solver,
)

Threshold = Annotated[float, Field(gt=0, le=1000)]

_MAX_DEFAULT_COMPONENTS = 50
_MAX_EXTRA_COMPONENTS = 10  # A small block's singular value can lie among those of the noise.
_OBSERVATIONS_PER_EXTRA_COMPONENT = 100  # With fewer, FastICA overfits a few noisy observations.


class Ica(Biclusterer):
    """Biclustering by independent component analysis (ICA)."""

    name = "ica"
    summary = "The rows in a tail of an independent component, and the columns that they share."
    citation = (
        "Hyvarinen A (1999). Fast and robust fixed-point algorithms for independent component "
        "analysis. IEEE Transactions on Neural Networks 10:626-634."
    )
    accepts_missing = True
    thread_safe = True
    chance_score = CHANCE_SCORE

    components: Annotated[int, Field(ge=1, le=1000)] | None = Field(
        None,
        description="Number of independent components, limited by the rank of the data. The "
        "default is the number of singular values above the noise level plus up to "
        f"{_MAX_EXTRA_COMPONENTS}, and at most {_MAX_DEFAULT_COMPONENTS}.",
    )
    threshold: Threshold | Annotated[tuple[Threshold, ...], Field(min_length=1)] = Field(
        (2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 7.0, 10.0),
        description="Tail threshold in robust standard deviations: a number, or a list to try.",
    )
    contrast: Contrast = Field(
        "cumulants",
        description="FastICA's measure of non-Gaussianity: skewness and kurtosis together "
        "(cumulants), kurtosis alone (cube), or logcosh.",
    )
    max_iterations: int = Field(
        100,
        ge=1,
        le=10_000,
        description="Maximum number of FastICA iterations. On noise, it always reaches this limit.",
    )
    max_overlap: float = Field(
        0.5,
        ge=0,
        lt=1,
        description="Drop a bicluster if more than this fraction of it overlaps higher-scoring "
        "biclusters.",
    )

    def settled(self, matrix: Matrix) -> Self:
        """Import the SVD solver before threads start."""
        import_svd_solver(matrix.shape)
        return self

    def find(self, matrix: Matrix, context: Context) -> list[Bicluster]:
        """Unmix the z-scores, and make a candidate of every tail at every threshold."""
        z_scores = search_z_scores(matrix.values[None], context.backend)[0]
        # The longer axis contains the observations, because estimating a tail requires many values.
        is_wide = matrix.shape[1] > matrix.shape[0]
        observations = z_scores.T if is_wide else z_scores
        observations -= observations.mean(axis=0)
        sources = self._estimate_sources(observations, context.rng())
        context.details["components"] = len(sources)
        candidates = [
            Bicluster(variable_indices, observation_indices, row_weights=weights)
            if is_wide
            else Bicluster(observation_indices, variable_indices, column_weights=weights)
            for source in (*sources, _compute_complement_source(sources))
            for observation_indices, variable_indices, weights in threshold_tails(
                observations, source, np.ravel(self.threshold)
            )
            if len(variable_indices)
        ]
        return merged(candidates, matrix, context, self.max_overlap)

    def _estimate_sources(self, centered: FloatArray, rng: np.random.Generator) -> FloatArray:
        """Whiten by SVD and run FastICA, for sources of shape (component_count, len(centered))."""
        left_vectors, singular_values, _ = compute_truncated_svd(
            centered, self.components or _MAX_DEFAULT_COMPONENTS, rng
        )
        extra_count = np.clip(
            len(centered) // _OBSERVATIONS_PER_EXTRA_COMPONENT, 1, _MAX_EXTRA_COMPONENTS
        )
        component_count = (
            self.components or estimate_signal_rank(centered, singular_values) + extra_count
        )
        whitened = np.ascontiguousarray(left_vectors.T[:component_count]) * len(centered) ** 0.5
        if not len(whitened):
            return whitened
        return run_fastica(
            whitened, initialize_unmixing(whitened), self.contrast, self.max_iterations
        )


def _compute_complement_source(sources: FloatArray) -> FloatArray:
    """Return a source that is high where no other source is in its long tail.

    If k modules partition the rows, the centered data has only k - 1 sources, and this one
    represents the remaining module.
    """
    return -np.vecdot(sources * sources, sources) @ sources
