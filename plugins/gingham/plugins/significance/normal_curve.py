"""The test of Abdullahi and Coenen.

It compares the global banding score (GBS) with a normal distribution fitted to the GBS of random
matrices. Those matrices are not reordered, so the test does not correct for the search.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, PositiveInt

from gingham import GinghamError
from gingham.backends import Patterns, SparseArray
from gingham.bands import BandFinding, compute_gbs
from gingham.interfaces import Assessment, Context, Finding, Search, SignificanceTest
from gingham.plugins.banders.bpm import ABDULLAHI_COENEN

BANK_SIZES = (100, 141, 173, 200, 224, 245, 265, 283, 300, 316)
"""Side lengths of the square matrices in the paper's bank of normal curves."""
RANGED_DENSITIES = (0.1, 0.2, 0.3, 0.4, 0.5)
"""Densities of the paper's ranged experiments."""
_MAX_NNZ = 200_000_000


def _expand_densities(raw_value: object) -> object:
    """Convert "ranged" or a scalar to a sequence of densities."""
    if raw_value == "ranged":
        return RANGED_DENSITIES
    return [raw_value] if isinstance(raw_value, int | float | str) else raw_value


Densities = Annotated[list[Annotated[float, Field(gt=0, le=1)]], Field(min_length=1)]


class NormalCurve(SignificanceTest):
    """The banding paper's test against a normal curve of random matrices' scores."""

    name = "normal-curve"
    summary = "The banding paper's 1 SD and 2 SD test of the GBS. Bands in noise also pass it."
    citation = ABDULLAHI_COENEN
    accepts_sparse = runs_on_gpu = True

    size: Literal["own", "bank"] | tuple[PositiveInt, PositiveInt] = Field(
        "own",
        description="Shape of the random matrices: own for the data's shape; bank for the nearest "
        "in element count of the paper's ten square shapes, whose sides are 100 to 316; or a row "
        "count and a column count.",
    )
    density: Annotated[
        Densities | None,
        BeforeValidator(
            _expand_densities, json_schema_input_type=Densities | float | Literal["ranged"] | None
        ),
    ] = Field(
        None,
        description="Fraction of nonzeros in the random matrices: one value, a list that is used "
        "cyclically, or ranged for the paper's 0.1 to 0.5. Defaults to the data's density.",
    )
    replicates: int = Field(
        100,
        ge=2,
        le=1_000_000,
        description="Number of random matrices that the curve is fitted to.",
    )

    def settled(self, search: Search) -> Self:
        """Require a bander."""
        if search.method.kind != "bander":
            raise GinghamError(f"{self.name} tests only bands; use the permutation test")
        return self

    def assess(self, search: Search, findings: Sequence[Finding], context: Context) -> Assessment:
        """Measure how many standard deviations the band's GBS is below the null mean."""
        (finding,) = cast(Sequence[BandFinding], findings)
        shape, densities = self._resolve_shape(finding.shape), self.density or [finding.density]
        null_scores = self._sample_null_scores(shape, densities, context)
        mean, sd = float(null_scores.mean()), float(null_scores.std(ddof=1))
        difference = mean - finding.scores["gbs"]
        z_score = difference / sd if sd > 1e-12 else math.copysign(math.inf, difference - 1e-12)
        context.details["normal_curve"] = {"mean": mean, "sd": sd}
        return Assessment(
            p_values=np.array([math.erfc(z_score / math.sqrt(2)) / 2]),
            description=f"the GBS of {len(null_scores)} unbanded random matrices of {shape[0]} x "
            f"{shape[1]} at density {', '.join(f'{density:.3g}' for density in densities)}: "
            f"{mean:.4f} +- {sd:.4f}",
            corrected=False,
            z_scores=np.array([z_score]) if math.isfinite(z_score) else None,
            null_scores=null_scores,
            statistic="gbs",
            verdicts={"1 SD": z_score > 1, "2 SD": z_score > 2},
            limits={"1 SD": mean - sd, "2 SD": mean - 2 * sd},
        )

    def _resolve_shape(self, data_shape: tuple[int, int]) -> tuple[int, int]:
        if self.size == "bank":
            side = min(BANK_SIZES, key=lambda side: abs(side**2 - data_shape[0] * data_shape[1]))
            return side, side
        return data_shape if self.size == "own" else self.size

    def _sample_null_scores(
        self, shape: tuple[int, int], densities: list[float], context: Context
    ) -> NDArray[np.float64]:
        """Return the GBS of `replicates` random Bernoulli matrices."""
        element_count = shape[0] * shape[1]
        if (storage_size := int(max(densities) * element_count) + sum(shape)) > _MAX_NNZ:
            raise GinghamError(
                f"{self.name}: a random matrix would have more than {_MAX_NNZ:,} nonzeros; "
                "decrease density, or set size to bank"
            )

        def score_batch(replicates: range) -> NDArray[np.float64]:
            rng_density_pairs = (
                (context.rng(f"curve {i}"), densities[i % len(densities)]) for i in replicates
            )
            matrices = (
                _sample_binary_matrix(rng.binomial(element_count, density), shape, rng)
                for rng, density in rng_density_pairs
            )
            return compute_gbs(Patterns.from_matrices(context.backend, matrices))

        return np.concatenate(
            list(context.backend.map_batches(score_batch, self.replicates, 80 * storage_size))
        )


def _sample_binary_matrix(
    nnz: int, shape: tuple[int, int], rng: np.random.Generator
) -> SparseArray:
    from scipy import sparse

    flat_indices = np.sort(rng.choice(shape[0] * shape[1], nnz, replace=False, shuffle=False))
    return sparse.csr_array((np.ones(nnz, bool), np.divmod(flat_indices, shape[1])), shape)
